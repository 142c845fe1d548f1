//! Picks the moments of an animation that are worth storing.
//!
//! The GPU moves each vertex in a straight line between two frames. Frames are therefore spaced by
//! the error of that line: dense in a fast swing, sparse in a held pose, and doubled at a jump.

use bevy::prelude::*;

use super::figure::{Figure, Posed};
use crate::model::Animation;

/// Spans this short, in seconds, are not split: they hold a jump.
const SHORTEST_SPAN: f32 = 2.5e-4;

#[derive(Clone)]
pub(super) struct Frame {
    pub time: f32,
    pub pose: Posed,
}

pub(super) struct Sampler<'a> {
    pub figure: &'a Figure<'a>,
    pub animation: Option<&'a Animation>,
    pub placement: Mat4,
    /// How far a vertex may stray from its true path at the moments that are probed.
    pub tolerance: f32,
}

impl Sampler<'_> {
    /// At least two frames, or `None` if more than `most` are needed.
    pub fn frames(&self, most: usize) -> Option<Vec<Frame>> {
        let (start, end) = self.animation.map_or((0.0, 0.0), |it| (it.start, it.end));
        let keys = self.animation.map(Animation::key_times).unwrap_or_default();
        let mut frames = vec![self.frame(start)];
        let mut ahead = vec![self.frame(end)];
        while let (Some(from), Some(to)) = (frames.last(), ahead.last()) {
            if frames.len() + ahead.len() > most {
                return None;
            }
            match self.split_time(from, to, &keys) {
                Some(time) => ahead.push(self.frame(time)),
                None => frames.extend(ahead.pop()),
            }
        }
        Some(frames)
    }

    fn frame(&self, time: f32) -> Frame {
        Frame {
            time,
            pose: self.figure.pose(self.animation, time, self.placement),
        }
    }

    /// Where to put another frame, unless a straight line between these two will do.
    fn split_time(&self, from: &Frame, to: &Frame, keys: &[f32]) -> Option<f32> {
        let middle = from.time.midpoint(to.time);
        if to.time - from.time <= SHORTEST_SPAN || middle <= from.time || middle >= to.time {
            return None;
        }
        let keys = &keys[keys.partition_point(|&key| key <= from.time)..];
        let keys = &keys[..keys.partition_point(|&key| key < to.time)];
        let quarters = [0.5, 0.25, 0.75].map(|share| from.time.lerp(to.time, share));
        let bounds = || {
            [from.time]
                .into_iter()
                .chain(keys.iter().copied())
                .chain([to.time])
        };
        // A spline can swing out and back between two keys, and be on the line halfway.
        let between_keys = bounds()
            .zip(bounds().skip(1))
            .filter(|_| !keys.is_empty())
            .flat_map(|(a, b)| [a.lerp(b, 0.3), a.lerp(b, 0.7)]);
        let mut probes = quarters
            .into_iter()
            .chain(keys.iter().copied())
            .chain(between_keys);
        let strays = probes.any(|time| self.strays(from, to, time));
        strays.then(|| keys.get(keys.len() / 2).copied().unwrap_or(middle))
    }

    fn strays(&self, from: &Frame, to: &Frame, time: f32) -> bool {
        let share = (time - from.time) / (to.time - from.time);
        let lines = from.pose.positions.iter().zip(&to.pose.positions);
        let truth = self.figure.positions(self.animation, time, self.placement);
        lines
            .zip(truth)
            .any(|((a, b), truth)| a.lerp(*b, share).distance(truth) > self.tolerance)
    }
}
