//! Measures how far one cycle of a walk or run carries a character.

use bevy::prelude::*;

use super::frames::Frame;

/// As shares of the character's height: how near the lowest point a vertex counts as planted, the
/// least drift that counts as root motion, and the least stride that is believed.
const SOLE: f32 = 0.015;
const LEAST_DRIFT: f32 = 0.1;
const LEAST_STRIDE: f32 = 0.1;

/// Holds a clip with root motion in place, since the agent supplies the movement. Returns how far
/// it used to travel.
pub(super) fn remove_root_motion(frames: &mut [Frame], height: f32) -> Option<f32> {
    let centre = |frame: &Frame| {
        frame.pose.positions.iter().sum::<Vec3>() / frame.pose.positions.len() as f32
    };
    let (first, last) = (frames.first()?, frames.last()?);
    let drift = (centre(last) - centre(first)).with_y(0.0);
    let (start, duration) = (first.time, last.time - first.time);
    // A cycle ends in the pose that it began with, so root motion moves every vertex alike.
    let mut paths = first.pose.positions.iter().zip(&last.pose.positions);
    let is_a_cycle = paths.all(|(from, to)| (to - from).distance(drift) < drift.length() / 4.0);
    if drift.length() < LEAST_DRIFT * height || !is_a_cycle {
        return None;
    }
    for frame in frames {
        let travelled = drift * (frame.time - start) / duration;
        frame
            .pose
            .positions
            .iter_mut()
            .for_each(|position| *position -= travelled);
    }
    Some(drift.length())
}

/// The ground passes under a character as fast as its planted foot moves backward. Only the first
/// `body` vertices count, since a prop may hang lower than the feet.
pub(super) fn measure_from_feet(frames: &[Frame], body: usize, height: f32) -> Option<f32> {
    let duration = frames.last()?.time - frames.first()?.time;
    let lowest = |frame: &Frame| {
        frame.pose.positions[..body]
            .iter()
            .map(|position| position.y)
            .fold(f32::INFINITY, f32::min)
    };
    let ground = frames.iter().map(lowest).fold(f32::INFINITY, f32::min);
    let mut speeds = Vec::new();
    for [from, to] in frames.array_windows() {
        let sole = lowest(from).max(lowest(to));
        let paths = from.pose.positions[..body].iter().zip(&to.pose.positions);
        let planted = paths.filter(|(a, b)| a.y.max(b.y) <= sole + SOLE * height && b.z < a.z);
        let (count, moved) =
            planted.fold((0.0, 0.0), |(n, sum), (a, b)| (n + 1.0, sum + a.z - b.z));
        if count > 0.0 {
            // A runner's lowest foot is often in the air, where its speed says little.
            let contact = 1.0 / (1.0 + ((sole - ground) / (2.0 * SOLE * height)).powi(4));
            let seconds = to.time - from.time;
            speeds.push((moved / count / seconds, contact * seconds));
        }
    }
    let stride = weighted_median(speeds)? * duration;
    (stride.is_finite() && stride >= LEAST_STRIDE * height).then_some(stride)
}

/// Of (value, weight) pairs. Unlike a mean, it ignores the moments of landing and leaving.
fn weighted_median(mut samples: Vec<(f32, f32)>) -> Option<f32> {
    samples.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut to_go = samples.iter().map(|(_, weight)| weight).sum::<f32>() / 2.0;
    samples.into_iter().find_map(|(value, weight)| {
        to_go -= weight;
        (to_go <= 0.0).then_some(value)
    })
}
