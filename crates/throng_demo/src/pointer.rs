//! The input that is meant for the world, and not for a panel.

use crate::{UiSystems, play::Tool};
use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_egui::{
    EguiContexts, EguiPrimaryContextPass,
    egui::{self, PointerButton, Pos2},
    input::EguiWantsInput,
};

/// A press that moves further than this many points is a drag: of a mouse, and of a finger.
const DRAG_THRESHOLDS: [f32; 2] = [6.0, 10.0];

/// A finger that rests for so many seconds and is lifted is a right click, unless it holds a tool.
const LONG_PRESS: f64 = 0.6;

/// What the mouse or the fingers did to the world in this frame.
#[derive(Resource, Default)]
pub(crate) struct Pointer {
    /// Where it is, unless that is over a panel.
    pub(crate) hover: Option<Pos2>,
    pub(crate) scroll: f32,
    /// Two fingers move the camera. One is the mouse.
    pub(crate) fingers: Option<egui::MultiTouchInfo>,
    strokes: Vec<Stroke>,
}

/// A press that began on the world, as far as it has come.
#[derive(Clone, Copy)]
pub(crate) struct Stroke {
    button: PointerButton,
    began_at: f64,
    is_finger: bool,
    pub(crate) start: Pos2,
    /// Where it was in the last frame, or its start until it has become a drag.
    pub(crate) previous: Pos2,
    pub(crate) now: Pos2,
    pub(crate) is_drag: bool,
    pub(crate) has_ended: bool,
}

impl Pointer {
    pub(crate) fn strokes(&self, button: PointerButton) -> impl Iterator<Item = Stroke> {
        self.strokes
            .iter()
            .copied()
            .filter(move |stroke| stroke.button == button)
    }

    pub(crate) fn clicks(&self, button: PointerButton) -> impl Iterator<Item = Pos2> {
        let clicks = self
            .strokes(button)
            .filter(|stroke| stroke.has_ended && !stroke.is_drag);
        clicks.map(|stroke| stroke.now)
    }

    pub(crate) fn is_pressed(&self) -> bool {
        self.strokes.iter().any(|stroke| !stroke.has_ended)
    }

    fn move_to(&mut self, to: Pos2) {
        for stroke in self.strokes.iter_mut().filter(|stroke| !stroke.has_ended) {
            stroke.now = to;
            let threshold = DRAG_THRESHOLDS[usize::from(stroke.is_finger)];
            stroke.is_drag |= stroke.start.distance(to) > threshold;
        }
    }
}

/// The keyboard, unless a text field has it.
#[derive(SystemParam)]
pub(crate) struct Keys<'w> {
    keys: Res<'w, ButtonInput<KeyCode>>,
    egui: Res<'w, EguiWantsInput>,
}

impl Keys<'_> {
    pub(crate) fn tapped(&self, key: KeyCode) -> bool {
        !self.egui.wants_keyboard_input() && self.keys.just_pressed(key)
    }

    /// From −1 to 1, by which keys of the two sets are held.
    pub(crate) fn axis(&self, less: &[KeyCode], more: &[KeyCode]) -> f32 {
        let held = |keys: &[KeyCode]| {
            !self.egui.wants_keyboard_input() && self.keys.any_pressed(keys.iter().copied())
        };
        f32::from(held(more)) - f32::from(held(less))
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Pointer>()
        .add_systems(EguiPrimaryContextPass, read.in_set(UiSystems::Input));
}

pub(crate) fn is_on_world(context: &egui::Context, at: Pos2) -> bool {
    context
        .layer_id_at(at)
        .is_none_or(|layer| layer.order == egui::Order::Background)
}

/// Goes through the events one by one: in a slow frame the pointer may press on a panel and leave it.
fn read(mut contexts: EguiContexts, mut pointer: ResMut<Pointer>, tool: Res<Tool>) -> Result {
    let context = contexts.ctx_mut()?;

    pointer.strokes.retain(|stroke| !stroke.has_ended);
    pointer
        .strokes
        .iter_mut()
        .filter(|stroke| stroke.is_drag)
        .for_each(|stroke| stroke.previous = stroke.now);
    // egui runs a second pass over the same frame when a layout has to be measured first.
    let is_first_pass = context.current_pass_index() == 0;
    let (events, time) = context.input(|input| (input.events.clone(), input.time));
    let is_finger = events
        .iter()
        .any(|event| matches!(event, egui::Event::Touch { .. }));
    for event in events.into_iter().filter(|_| is_first_pass) {
        match event {
            egui::Event::PointerMoved(to) => pointer.move_to(to),
            egui::Event::Touch {
                phase: egui::TouchPhase::Cancel,
                ..
            } => pointer.strokes.clear(),
            egui::Event::PointerButton {
                pos,
                button,
                pressed,
                ..
            } => {
                pointer.move_to(pos);
                pointer
                    .strokes
                    .iter_mut()
                    .for_each(|stroke| stroke.has_ended |= stroke.button == button);
                if pressed && is_on_world(context, pos) {
                    let (start, previous, now) = (pos, pos, pos);
                    pointer.strokes.push(Stroke {
                        button,
                        began_at: time,
                        is_finger,
                        start,
                        previous,
                        now,
                        is_drag: false,
                        has_ended: false,
                    });
                }
            }
            _ => {}
        }
    }
    let fingers = context.multi_touch();
    pointer.fingers =
        fingers.filter(|fingers| is_first_pass && is_on_world(context, fingers.start_pos));
    pointer.strokes.retain(|_| fingers.is_none());
    for stroke in &mut pointer.strokes {
        let has_rested = stroke.is_finger && !stroke.is_drag && time - stroke.began_at > LONG_PRESS;
        if has_rested && stroke.has_ended && *tool == Tool::Select {
            stroke.button = PointerButton::Secondary;
        }
    }
    pointer.hover = context
        .pointer_hover_pos()
        .filter(|&at| is_on_world(context, at));
    let scrolls = is_first_pass && pointer.hover.is_some();
    pointer.scroll = if scrolls {
        context.input(|input| input.smooth_scroll_delta.y)
    } else {
        0.0
    };
    Ok(())
}
