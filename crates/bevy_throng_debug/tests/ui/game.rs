//! A small game whose screen can be read and clicked.

use bevy::{
    ecs::system::{RunSystemOnce, SystemState},
    input::{
        ButtonState,
        keyboard::{Key, KeyboardInput},
        mouse::MouseButtonInput,
    },
    log::LogPlugin,
    prelude::*,
    render::{RenderPlugin, settings::WgpuSettings},
    time::TimeUpdateStrategy,
    window::{PrimaryWindow, WindowEvent},
    winit::WinitPlugin,
};
use bevy_egui::{
    EguiFullOutput, EguiPlugin, EguiPostUpdateSet,
    egui::{self, Pos2, Shape},
};
use bevy_throng::{nav::GridSize, prelude::*};
use bevy_throng_debug::{DebugUi, Tab, ThrongDebugPlugin};
use std::time::Duration;

pub const SIDE: u16 = 32;
pub const TICK: Duration = Duration::from_millis(100);

/// What egui painted in the last frame.
#[derive(Resource, Default)]
struct Screen(Vec<Shape>);

pub struct Game {
    pub app: App,
    pub zone: Entity,
    pub camera: Entity,
    window: Entity,
}

impl Game {
    /// Two open levels, seen at a slant, with the UI open.
    pub fn new() -> Self {
        Self::with(|app| _ = app.add_plugins(ThrongPlugins::default()))
    }

    /// `add_plugins` must add the throng's plugins.
    pub fn with(add_plugins: impl FnOnce(&mut App)) -> Self {
        let no_gpu = WgpuSettings {
            backends: None,
            ..default()
        };
        let bevy = DefaultPlugins
            .set(RenderPlugin {
                render_creation: no_gpu.into(),
                ..default()
            })
            .set(AssetPlugin {
                watch_for_changes_override: Some(false),
                ..default()
            })
            .disable::<WinitPlugin>()
            .disable::<LogPlugin>();
        let mut app = App::new();
        add_plugins(app.add_plugins(bevy));
        let read = read_screen
            .after(EguiPostUpdateSet::EndPass)
            .before(EguiPostUpdateSet::ProcessOutput);
        app.add_plugins(ThrongDebugPlugin)
            .init_resource::<Screen>()
            .add_systems(PostUpdate, read);
        assert!(app.is_plugin_added::<EguiPlugin>());
        app.finish();
        app.cleanup();
        let world = app.world_mut();
        let size = GridSize::new(SIDE.into(), SIDE.into(), 2).unwrap();
        let zone = world
            .spawn(Zone::new(Grid::from_fn(size, |_| Terrain::GROUND)))
            .id();
        let eye = Transform::from_xyz(16.0, 30.0, 46.0).looking_at(vec3(16.0, 0.0, 16.0), Vec3::Y);
        let camera = world.spawn((Camera3d::default(), eye)).id();
        let window = world
            .query_filtered::<Entity, With<PrimaryWindow>>()
            .single(world)
            .unwrap();
        let mut game = Self {
            app,
            zone,
            camera,
            window,
        };
        game.ui().is_open = true;
        game.ticks(3);
        game
    }

    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    pub fn ui(&mut self) -> Mut<'_, DebugUi> {
        self.world().resource_mut()
    }

    pub fn tick(&self) -> u32 {
        self.app.world().resource::<TickClock>().tick()
    }

    pub fn spawn(&mut self, cell: Cell, extra: impl Bundle) -> Entity {
        let agent = Agent::at(cell).in_zone(self.zone);
        self.world().spawn((agent, Pose::default(), extra)).id()
    }

    pub fn order<T>(&mut self, give: impl FnOnce(&mut Orders) -> T) -> T {
        let mut state = SystemState::<Orders>::new(self.world());
        give(&mut state.get_mut(self.world()).unwrap())
    }

    pub fn run<T: 'static, M>(&mut self, system: impl IntoSystem<(), T, M>) -> T {
        self.world().run_system_once(system).unwrap()
    }

    pub fn frame(&mut self, duration: Duration) {
        self.app
            .insert_resource(TimeUpdateStrategy::ManualDuration(duration))
            .update();
    }

    /// Runs frames that are a tick long.
    pub fn ticks(&mut self, count: u32) {
        (0..count).for_each(|_| self.frame(TICK));
    }

    /// Lets the layout come to rest, while no time passes.
    pub fn settle(&mut self) {
        (0..3).for_each(|_| self.frame(Duration::ZERO));
    }

    pub fn open(&mut self, tab: Tab) {
        self.ui().tab = tab;
        self.settle();
    }

    pub fn shapes(&self) -> &[Shape] {
        &self.app.world().resource::<Screen>().0
    }

    fn labels(&self) -> impl Iterator<Item = (&str, egui::Rect)> {
        self.shapes().iter().filter_map(|shape| match shape {
            Shape::Text(text) => Some((text.galley.text(), text.visual_bounding_rect())),
            _ => None,
        })
    }

    /// Every label, one on each line.
    pub fn text(&self) -> String {
        self.labels().map(|(text, _)| format!("{text}\n")).collect()
    }

    #[track_caller]
    pub fn assert_shows(&self, text: &str) {
        assert!(
            self.text().contains(text),
            "no {text:?} in:\n{}",
            self.text()
        );
    }

    #[track_caller]
    pub fn find(&self, label: &str) -> Pos2 {
        let found = self.labels().find(|(text, _)| *text == label);
        found
            .unwrap_or_else(|| panic!("no {label:?} in:\n{}", self.text()))
            .1
            .center()
    }

    #[track_caller]
    pub fn press(&mut self, label: &str) {
        self.click(self.find(label));
    }

    pub fn click(&mut self, at: Pos2) {
        let (window, position) = (self.window, vec2(at.x, at.y));
        self.world().write_message(WindowEvent::from(CursorMoved {
            window,
            position,
            delta: None,
        }));
        for state in [ButtonState::Pressed, ButtonState::Released] {
            self.frame(Duration::ZERO);
            let input = MouseButtonInput {
                button: MouseButton::Left,
                state,
                window,
            };
            self.world().write_message(WindowEvent::from(input));
        }
        self.settle();
    }

    pub fn key(&mut self, key_code: KeyCode, logical_key: Key) {
        for state in [ButtonState::Pressed, ButtonState::Released] {
            let (window, logical_key) = (self.window, logical_key.clone());
            let text = if let Key::Character(text) = &logical_key {
                Some(text.clone())
            } else {
                None
            };
            self.world().write_message(KeyboardInput {
                key_code,
                logical_key,
                state,
                text,
                repeat: false,
                window,
            });
            self.frame(Duration::ZERO);
        }
        self.settle();
    }

    /// Where a point of zone space is on the screen, by Bevy's own projection.
    pub fn on_screen(&self, point: Vec3) -> Pos2 {
        let world = self.app.world();
        let [zone, eye] =
            [self.zone, self.camera].map(|entity| world.get::<GlobalTransform>(entity).unwrap());
        let camera = world.get::<Camera>(self.camera).unwrap();
        camera
            .world_to_viewport(eye, zone.transform_point(point))
            .unwrap()
            .to_array()
            .into()
    }
}

fn read_screen(output: Single<&EguiFullOutput>, mut screen: ResMut<Screen>) {
    fn flatten(shape: &Shape, shapes: &mut Vec<Shape>) {
        match shape {
            Shape::Vec(parts) => parts.iter().for_each(|part| flatten(part, shapes)),
            other => shapes.push(other.clone()),
        }
    }
    screen.0.clear();
    for clipped in output.0.iter().flat_map(|output| &output.shapes) {
        flatten(&clipped.shape, &mut screen.0);
    }
}
