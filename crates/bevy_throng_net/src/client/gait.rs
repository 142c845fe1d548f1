//! The steps of one puppet, and where they have it at any moment.

use super::script::AgentCue;
use crate::crowd::walker::Stride;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_throng::{nav::LinkKind, pose::cell_center, prelude::*, zone::floor_center};
use std::collections::VecDeque;

/// A move of more cells within one tick is shown as a jump, unless it took time.
const LONGEST_SLIDE: u16 = 64;

#[derive(Component, Default)]
pub(super) struct Gait {
    /// The last is kept when it is over.
    strides: VecDeque<Stride>,
    pub(super) runs: bool,
    side: u8,
    gesture: (Option<Clip>, Option<Cell>),
    pub(super) is_at_rest: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Posture {
    pub(super) cell: Cell,
    pub(super) translation: Vec3,
    /// Zero unless it is between two cells.
    pub(super) speed: f32,
    pub(super) clip: Clip,
    pub(super) facing: Vec3,
}

impl Gait {
    pub(super) fn take(&mut self, cue: &AgentCue) {
        self.is_at_rest = false;
        match *cue {
            AgentCue::Stride(mut stride) => {
                match self.strides.back() {
                    Some(last)
                        if stride.from.distance(stride.to) <= LONGEST_SLIDE
                            && stride.end > stride.start =>
                    {
                        // A correction may begin before the last step has ended.
                        stride.start = stride.start.max(last.end.min(stride.end - 1));
                    }
                    _ => stride.from = stride.to,
                }
                self.strides.push_back(stride);
            }
            AgentCue::Runs(runs) => self.runs = runs,
            AgentCue::Side(side) => self.side = side,
            AgentCue::Gesture(clip, aim) => self.gesture = (clip, aim),
            _ => {}
        }
    }

    /// The last that has begun by a subtick. Those before it are forgotten.
    pub(super) fn stride_at(&mut self, now: f64) -> Option<Stride> {
        while (self.strides.get(1)).is_some_and(|next| next.start as f64 <= now) {
            self.strides.pop_front();
        }
        self.strides.front().copied()
    }

    pub(super) fn has_steps_ahead(&self) -> bool {
        self.strides.len() > 1
    }

    /// At a subtick, of which so many make a second.
    pub(super) fn posture(
        &self,
        stride: Stride,
        (now, per_second): (f64, f64),
        runs: bool,
        (grid, level_height): (Option<&Grid>, f32),
    ) -> Posture {
        let middle = Vec3::new(0.5, 0.0, 0.5) * f32::from(self.side.saturating_sub(1));
        let [from, to] =
            [stride.from, stride.to].map(|cell| floor_center(grid, cell, level_height) + middle);
        let (left, duration) = (
            (stride.end as f64 - now) as f32,
            stride.end.saturating_sub(stride.start) as f32,
        );
        if left > 0.0 && from != to {
            Posture {
                cell: stride.to,
                translation: to.lerp(from, (left / duration).min(1.0)),
                speed: from.distance(to) / duration * per_second as f32,
                clip: match grid.and_then(|grid| grid.link_kind(stride.from, stride.to)) {
                    Some(LinkKind::Ladder) => Clip::CLIMB,
                    Some(LinkKind::Jump) => Clip::JUMP,
                    Some(LinkKind::Drop) => Clip::FALL,
                    _ if runs => Clip::RUN,
                    _ => Clip::WALK,
                },
                facing: to - from,
            }
        } else {
            let (clip, aim) = self.gesture;
            Posture {
                cell: stride.to,
                translation: to,
                speed: 0.0,
                clip: clip.unwrap_or(Clip::IDLE),
                facing: aim.map_or(to - from, |aim| cell_center(aim, 0.0) - to),
            }
        }
    }
}
