//! An app that renders to an image, a step at a time. Any shader or validation error is a panic.

use std::{
    path::Path,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use bevy::{
    asset::UnapprovedPathMode,
    camera::{RenderTarget, ScalingMode},
    core_pipeline::tonemapping::{DebandDither, Tonemapping},
    ecs::system::SystemState,
    log::LogPlugin,
    pbr::PbrPlugin,
    prelude::*,
    render::{
        RenderApp, RenderPlugin,
        error_handler::RenderErrorHandler,
        pipelined_rendering::PipelinedRenderingPlugin,
        render_resource::{CachedPipelineState, PipelineCache, PollType, TextureFormat},
        renderer::RenderDevice,
        settings::WgpuSettings,
        view::screenshot::{Screenshot, ScreenshotCaptured},
    },
    shader::ShaderCacheError,
    time::TimeUpdateStrategy,
    window::ExitCondition,
    winit::WinitPlugin,
};
use bevy_throng::prelude::*;
use bevy_throng_render::*;
use image::RgbImage;

use crate::{files::demo_folder, game::*};

pub const SIDE: u32 = 256;
pub const FRAME: Duration = Duration::from_millis(20);

/// Software rendering uses every core, so studios take turns.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

pub struct Studio {
    pub app: App,
    pub camera: Entity,
    pub zone: Entity,
    target: Handle<Image>,
    _turn: MutexGuard<'static, ()>,
}

impl Studio {
    /// A zone of 16 × 16 cells on two levels, seen from straight above against black, in even light.
    pub fn new() -> Self {
        Self::on_device(WgpuSettings::default())
    }

    pub fn on_device(device: WgpuSettings) -> Self {
        let turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let plugins = DefaultPlugins
            .set(WindowPlugin {
                primary_window: None,
                exit_condition: ExitCondition::DontExit,
                ..default()
            })
            .set(AssetPlugin {
                unapproved_path_mode: UnapprovedPathMode::Allow,
                watch_for_changes_override: Some(false),
                ..default()
            })
            // Bevy's own compute pass needs 8 storage buffers too.
            .set(PbrPlugin {
                use_gpu_instance_buffer_builder: device.constrained_limits.is_none(),
                ..default()
            })
            .set(RenderPlugin {
                render_creation: device.into(),
                synchronous_pipeline_compilation: true,
                ..default()
            })
            .disable::<WinitPlugin>()
            .disable::<LogPlugin>()
            .disable::<PipelinedRenderingPlugin>();
        let mut app = App::new();
        app.add_plugins((plugins, ThrongPlugins::default(), CrowdRenderPlugin))
            .add_action::<Collapse>()
            .insert_resource(RenderErrorHandler(|error, _, _| panic!("{error:#?}")))
            .insert_resource(ClearColor(Color::BLACK))
            .insert_resource(GlobalAmbientLight {
                brightness: 1000.0,
                ..default()
            });
        app.finish();
        app.cleanup();
        let world = app.world_mut();
        let image = Image::new_target_texture(SIDE, SIDE, TextureFormat::Rgba8UnormSrgb, None);
        let target = world.add_asset(image);
        let output = RenderTarget::Image(target.clone().into());
        let camera = world
            .spawn((
                Camera3d::default(),
                output,
                Msaa::Off,
                Tonemapping::None,
                DebandDither::Disabled,
            ))
            .id();
        let zone = world.spawn(Zone::new(two_floors(16))).id();
        let mut studio = Self {
            app,
            camera,
            zone,
            target,
            _turn: turn,
        };
        studio.look(vec3(8.0, 0.0, 8.0), Vec3::Y, 16.0);
        studio
    }

    pub fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.app.world_mut().entity_mut(entity)
    }

    pub fn stats(&self) -> CrowdStats {
        *self.app.world().resource()
    }

    /// Aims the camera at a point from a direction, so that it sees `cells` across.
    pub fn look(&mut self, at: Vec3, from: Vec3, cells: f32) {
        let up = if from == Vec3::Y {
            Vec3::NEG_Z
        } else {
            Vec3::Y
        };
        let scaling_mode = ScalingMode::Fixed {
            width: cells,
            height: cells,
        };
        self.entity(self.camera).insert((
            Transform::from_translation(at + 20.0 * from).looking_at(at, up),
            Projection::from(OrthographicProjection {
                scaling_mode,
                ..OrthographicProjection::default_3d()
            }),
        ));
    }

    pub fn load(
        &mut self,
        file: &Path,
        adjust: impl FnOnce(Character) -> Character,
    ) -> CharacterId {
        let model = self.app.world().load_asset(file.to_path_buf());
        let id = self
            .app
            .world_mut()
            .resource_mut::<Characters>()
            .add(adjust(Character::new(model)));
        self.settle();
        assert!(matches!(
            self.app.world().resource::<Characters>().status(id),
            CharacterStatus::Ready(_)
        ));
        id
    }

    /// Small enough that, seen from above, it stays inside its cell.
    pub fn villager(&mut self) -> CharacterId {
        self.load(&demo_folder().join("villager.glb"), |villager| villager)
    }

    pub fn spawn(&mut self, cell: Cell, looks: impl Bundle) -> Entity {
        self.app
            .world_mut()
            .spawn((Agent::at(cell).in_zone(self.zone), looks))
            .id()
    }

    pub fn order<T>(&mut self, give: impl FnOnce(&mut Orders) -> T) -> T {
        let mut state = SystemState::<Orders>::new(self.app.world_mut());
        give(&mut state.get_mut(self.app.world_mut()).unwrap())
    }

    pub fn frame(&mut self, duration: Duration) {
        self.app
            .insert_resource(TimeUpdateStrategy::ManualDuration(duration))
            .update();
        let world = self.app.sub_app(RenderApp).world();
        world
            .resource::<RenderDevice>()
            .poll(PollType::wait_indefinitely())
            .unwrap();
        for pipeline in world.resource::<PipelineCache>().pipelines() {
            if let CachedPipelineState::Err(
                error @ (ShaderCacheError::ProcessShaderError(_)
                | ShaderCacheError::CreateShaderModule(_)),
            ) = &pipeline.state
            {
                panic!("{error:?}");
            }
        }
    }

    /// Runs frames of a tick each.
    pub fn ticks(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.frame(Duration::from_millis(100)));
    }

    /// Runs frames in which no time passes, until everything is drawn and the statistics have caught up.
    pub fn settle(&mut self) {
        let (start, mut calm_frames) = (Instant::now(), 0);
        while calm_frames < 3 {
            assert!(
                start.elapsed() < Duration::from_secs(90),
                "never ready: {:?}",
                self.stats()
            );
            self.frame(Duration::ZERO);
            let stats = self.stats();
            calm_frames = if stats.ready && stats.pipelines_waiting == 0 {
                calm_frames + 1
            } else {
                0
            };
        }
    }

    pub fn picture(&mut self) -> Picture {
        self.settle();
        let taken = Arc::new(Mutex::new(None));
        let slot = taken.clone();
        let keep =
            move |shot: On<ScreenshotCaptured>| *slot.lock().unwrap() = Some(shot.image.clone());
        self.app
            .world_mut()
            .spawn(Screenshot::image(self.target.clone()))
            .observe(keep);
        for _ in 0..1000 {
            self.frame(Duration::ZERO);
            if let Some(image) = taken.lock().unwrap().take() {
                return Picture(image.try_into_dynamic().unwrap().into_rgb8());
            }
        }
        panic!("the screenshot never came");
    }
}

#[derive(PartialEq)]
pub struct Picture(pub RgbImage);

impl Picture {
    /// The pixels that are not background.
    pub fn covered(&self) -> Vec<UVec2> {
        let lit = self
            .0
            .enumerate_pixels()
            .filter(|(.., pixel)| pixel.0 != [0; 3]);
        lit.map(|(x, y, _)| uvec2(x, y)).collect()
    }

    /// In the studio's first view, the cells in which anything is drawn, sorted.
    pub fn cells(&self) -> Vec<(u32, u32)> {
        let mut cells: Vec<_> = self
            .covered()
            .into_iter()
            .map(|pixel| (pixel * 16 / SIDE).into())
            .collect();
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    pub fn mean_color(&self) -> Vec3 {
        let colors = self
            .0
            .pixels()
            .map(|pixel| Vec3::from(pixel.0.map(f32::from)));
        colors.sum::<Vec3>() / self.covered().len() as f32
    }

    /// How many pixels differ clearly.
    pub fn difference(&self, other: &Self) -> usize {
        let pairs = self.0.pixels().zip(other.0.pixels());
        pairs
            .filter(|(a, b)| (0..3).any(|channel| a[channel].abs_diff(b[channel]) > 16))
            .count()
    }
}
