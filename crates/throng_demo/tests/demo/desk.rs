//! The demo in a real window, worked with `xdotool`. The test looks into the running app between
//! frames, and changes it only through the mouse, the keyboard and the messages of a touch screen.

use bevy::{
    ecs::system::RunSystemOnce,
    input::touch::TouchPhase,
    prelude::*,
    render::view::screenshot::{Screenshot, save_to_disk},
};
use bevy_egui::{
    EguiContexts, EguiFullOutput, EguiPostUpdateSet,
    egui::{self, Pos2, Shape},
};
use clap::Parser;
use std::{
    path::Path,
    process::Command,
    sync::mpsc::{Sender, channel},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

/// Only a broken test waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// Longer than a finger must rest for a right click.
const REST: Duration = Duration::from_millis(800);

type Look = Box<dyn FnOnce(&mut World) + Send>;

/// Each text that egui painted in the last frame, and where.
#[derive(Resource, Default)]
struct Labels(Vec<(String, egui::Rect)>);

pub struct Desk {
    looks: Sender<Look>,
    demo: Option<JoinHandle<AppExit>>,
    window: String,
    pub is_by_touch: bool,
}

impl Desk {
    pub fn open(arguments: String) -> Self {
        let (looks, waiting) = channel::<Look>();
        let title = format!("throng test {}", std::process::id());
        let own_title = title.clone();
        let demo = thread::spawn(move || {
            let mut app = throng_demo::app(&Parser::parse_from(arguments.split(' '))).unwrap();
            let world = app.world_mut();
            world
                .query::<&mut Window>()
                .single_mut(world)
                .unwrap()
                .title = own_title;
            let waiting = std::sync::Mutex::new(waiting);
            // One a frame, so that two looks in a row see different frames.
            let answer = move |world: &mut World| {
                waiting
                    .lock()
                    .unwrap()
                    .try_recv()
                    .into_iter()
                    .for_each(|look| look(world))
            };
            let read = read_labels
                .after(EguiPostUpdateSet::EndPass)
                .before(EguiPostUpdateSet::ProcessOutput);
            app.init_resource::<Labels>()
                .add_systems(PostUpdate, read)
                .add_systems(Last, answer)
                .run()
        });
        let mut desk = Self {
            looks,
            demo: Some(demo),
            window: String::new(),
            is_by_touch: false,
        };
        desk.find("Pause");
        desk.window = xdotool(&["search", "--sync", "--onlyvisible", "--name", &title])
            .trim()
            .into();
        xdotool(&["windowfocus", "--sync", &desk.window]);
        desk
    }

    /// A finger takes the place of the mouse.
    pub fn by_touch(mut self) -> Self {
        self.is_by_touch = true;
        self
    }

    /// Runs a system at the end of the next frame.
    pub fn look<T: Send + 'static, M>(
        &self,
        system: impl IntoSystem<(), T, M> + Send + 'static,
    ) -> T {
        let (sender, answer) = channel();
        let look = move |world: &mut World| _ = sender.send(world.run_system_once(system).unwrap());
        self.looks.send(Box::new(look)).expect("the demo has ended");
        answer
            .recv_timeout(PATIENCE)
            .expect("the demo does not answer")
    }

    /// Looks until the system gives something.
    #[track_caller]
    pub fn wait_for<T: Send + 'static, M>(
        &self,
        what: &str,
        system: impl IntoSystem<(), Option<T>, M> + Clone + Send + 'static,
    ) -> T {
        let start = Instant::now();
        loop {
            if let Some(found) = self.look(system.clone()) {
                return found;
            }
            assert!(
                start.elapsed() < PATIENCE,
                "waited in vain for {what}; the screen says {:?}",
                self.labels()
            );
        }
    }

    #[track_caller]
    pub fn wait_until<M>(
        &self,
        what: &str,
        holds: impl IntoSystem<(), bool, M> + Clone + Send + 'static,
    ) {
        let start = Instant::now();
        while !self.look(holds.clone()) {
            assert!(
                start.elapsed() < PATIENCE,
                "waited in vain for {what}; the screen says {:?}",
                self.labels()
            );
        }
    }

    fn labels(&self) -> Vec<String> {
        self.look(|labels: Res<Labels>| {
            labels
                .0
                .iter()
                .map(|(text, _)| text.clone())
                .collect::<Vec<_>>()
        })
    }

    /// Waits for a label that is this text, or else the first that starts with it.
    #[track_caller]
    pub fn find(&self, start: &str) -> Pos2 {
        let wanted = start.to_owned();
        self.wait_for(start, move |labels: Res<Labels>| {
            let found = labels.0.iter().filter(|label| label.0.starts_with(&wanted));
            Some(found.min_by_key(|label| label.0 != wanted)?.1.center())
        })
    }

    #[track_caller]
    pub fn wait_for_text(&self, is_meant: fn(&str) -> bool) -> String {
        self.wait_for("a text", move |labels: Res<Labels>| {
            Some(labels.0.iter().find(|label| is_meant(&label.0))?.0.clone())
        })
    }

    /// Keeps one if `THRONG_PICTURES` names a folder.
    pub fn keep_picture(&self, name: &str) {
        if let Some(folder) = std::env::var_os("THRONG_PICTURES") {
            let name = name.to_owned();
            self.look(move |mut commands: Commands, window: Single<&Window>| {
                let file = Path::new(&folder).join(format!("{}-{name}.png", window.width()));
                commands
                    .spawn(Screenshot::primary_window())
                    .observe(save_to_disk(file));
            });
        }
        // A panel takes its place by its size in the frame before, and a picture is written some frames later.
        (0..3).for_each(|_| self.look(|| ()));
    }

    /// Keeps a picture, and fails if panels overlap or leave the screen.
    #[track_caller]
    pub fn check_layout(&self, name: &str) {
        self.keep_picture(name);
        let (screen, panels) = self.look(|mut contexts: EguiContexts| {
            let context = contexts.ctx_mut().unwrap();
            let panels = context.memory(|memory| {
                let layers = memory.areas().visible_layer_ids().into_iter();
                let panels = layers.filter(|layer| layer.order == egui::Order::Middle);
                Vec::from_iter(panels.filter_map(|layer| memory.area_rect(layer.id)))
            });
            (context.content_rect(), panels)
        });
        assert!(!panels.is_empty());
        for panel in &panels {
            let covering = panels
                .iter()
                .filter(|other| other.intersects(panel.shrink(1.0)));
            assert!(
                screen.contains_rect(*panel) && covering.count() == 1,
                "{name}: {panels:?}"
            );
        }
    }

    #[track_caller]
    pub fn press(&self, label: &str) {
        self.click(self.find(label), 1);
    }

    /// Returns when the demo has seen the pointer there, and so all input before it.
    pub fn point_at(&self, at: Pos2) {
        let at = at.round();
        xdotool(&[
            "mousemove",
            "--window",
            &self.window,
            &at.x.to_string(),
            &at.y.to_string(),
        ]);
        self.wait_until("the pointer", move |window: Single<&Window>| {
            window.cursor_position() == Some(vec2(at.x, at.y))
        });
    }

    /// Returns when the demo has seen the click.
    pub fn click(&self, at: Pos2, button: u8) {
        if self.is_by_touch && button == 1 {
            return self.touch(&[TouchPhase::Started, TouchPhase::Ended], at);
        } else if self.is_by_touch {
            self.touch(&[TouchPhase::Started], at);
            thread::sleep(REST);
            return self.touch(&[TouchPhase::Ended], at);
        }
        self.point_at(at);
        // egui takes a press that lasts over a slow frame for no click, so the demo is held
        // between two frames until both halves are queued.
        self.look(move || _ = xdotool(&["click", &button.to_string()]));
        self.point_at(at + egui::Vec2::X);
    }

    /// Returns when the demo has seen it.
    fn touch(&self, phases: &'static [TouchPhase], at: Pos2) {
        self.look(
            move |window: Single<Entity, With<Window>>, mut touches: MessageWriter<TouchInput>| {
                touches.write_batch(phases.iter().map(|&phase| TouchInput {
                    phase,
                    position: vec2(at.x, at.y),
                    window: *window,
                    force: None,
                    id: 0,
                }));
            },
        );
        self.look(|| ());
    }

    pub fn drag(&self, from: Pos2, to: Pos2) {
        self.drag_and(from, to, || {});
    }

    /// Calls back before it lets go. A finger rests before it moves, as a careful one does.
    pub fn drag_and(&self, from: Pos2, to: Pos2, meanwhile: impl FnOnce()) {
        if self.is_by_touch {
            self.touch(&[TouchPhase::Started], from);
            thread::sleep(REST);
            self.touch(&[TouchPhase::Moved], to);
            meanwhile();
            return self.touch(&[TouchPhase::Ended], to);
        }
        self.point_at(from);
        xdotool(&["mousedown", "1"]);
        self.wait_until("the press", |buttons: Res<ButtonInput<MouseButton>>| {
            buttons.pressed(MouseButton::Left)
        });
        self.point_at(to);
        meanwhile();
        xdotool(&["mouseup", "1"]);
        self.point_at(to + egui::Vec2::X);
    }

    pub fn key(&self, key: &str) {
        xdotool(&["key", key]);
    }
}

impl Drop for Desk {
    fn drop(&mut self) {
        let _ = self
            .looks
            .send(Box::new(|world| _ = world.write_message(AppExit::Success)));
        let exit = self.demo.take().map(JoinHandle::join);
        assert!(thread::panicking() || matches!(exit, Some(Ok(AppExit::Success))));
    }
}

fn xdotool(arguments: &[&str]) -> String {
    let output = Command::new("xdotool")
        .args(arguments)
        .output()
        .expect("xdotool must be installed");
    assert!(output.status.success(), "xdotool {arguments:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn read_labels(output: Single<&EguiFullOutput>, mut labels: ResMut<Labels>) {
    let shapes = output.0.iter().flat_map(|output| &output.shapes);
    let texts = shapes.filter_map(|clipped| match &clipped.shape {
        Shape::Text(text) => Some((text.galley.text().into(), text.visual_bounding_rect())),
        _ => None,
    });
    labels.0 = texts.collect();
}
