//! Keyframed channels and their three kinds of interpolation.

use bevy::prelude::*;
use gltf::json::{
    self,
    animation::{Interpolation, Property},
    validation::Checked::Valid,
};

use super::{
    document::Document,
    error::ModelError,
    nodes::{NodeTree, unit_rotation},
};

/// A stepped channel gets one more key this long before each jump, in seconds.
const STEP_LEAD: f32 = 1e-4;

#[derive(Clone)]
pub(crate) struct Animation {
    pub name: String,
    /// Where the first key lies. Clips cut from one long take do not start at zero.
    pub start: f32,
    pub end: f32,
    pub channels: Vec<Channel>,
}

#[derive(Clone)]
pub(crate) struct Channel {
    pub node: usize,
    property: Property,
    interpolation: Interpolation,
    times: Vec<f32>,
    /// `width` numbers a key; a cubic spline has in-tangent, value and out-tangent.
    values: Vec<f32>,
    width: usize,
}

impl Animation {
    pub(super) fn read(
        document: &Document,
        tree: &NodeTree,
        index: usize,
    ) -> Result<Self, ModelError> {
        let animation = &document.root.animations[index];
        let name = animation.name.clone().filter(|name| !name.is_empty());
        let name = name.unwrap_or_else(|| format!("Animation{index}"));
        let mut channels = Vec::new();
        for channel in &animation.channels {
            channels.extend(Channel::read(document, tree, animation, channel, &name)?);
        }
        let times = || channels.iter().flat_map(|channel| &channel.times).copied();
        let start = times().reduce(f32::min).unwrap_or(0.0);
        let end = times().reduce(f32::max).unwrap_or(0.0);
        Ok(Self {
            name,
            start,
            end,
            channels,
        })
    }

    /// The sorted times at which the motion may change direction or jump.
    pub fn key_times(&self) -> Vec<f32> {
        let mut times = Vec::new();
        for channel in &self.channels {
            times.extend(&channel.times);
            if channel.interpolation == Interpolation::Step {
                times.extend(channel.times.iter().skip(1).map(|time| time - STEP_LEAD));
            }
        }
        times.sort_by(f32::total_cmp);
        times.dedup();
        times
    }

    /// Overwrites whatever this animation drives. Both slices are indexed by node.
    pub fn apply(&self, time: f32, transforms: &mut [Transform], weights: &mut [Vec<f32>]) {
        for channel in &self.channels {
            let transform = &mut transforms[channel.node];
            let number = |component| channel.number_at(time, component);
            match channel.property {
                Property::Translation => transform.translation = [0, 1, 2].map(number).into(),
                Property::Scale => transform.scale = [0, 1, 2].map(number).into(),
                Property::Rotation => transform.rotation = channel.rotation_at(time),
                Property::MorphTargetWeights => {
                    weights[channel.node] = (0..channel.width).map(number).collect();
                }
            }
        }
    }
}

impl Channel {
    /// `None` for a channel that drives nothing that is drawn.
    fn read(
        document: &Document,
        tree: &NodeTree,
        animation: &json::Animation,
        channel: &json::animation::Channel,
        name: &str,
    ) -> Result<Option<Self>, ModelError> {
        let broken = |cause| ModelError::broken(format!("a channel of animation {name:?} {cause}"));
        let Valid(property) = channel.target.path else {
            return Ok(None);
        };
        document.get(channel.target.node)?;
        let node = channel.target.node.value();
        let sampler = animation.samplers.get(channel.sampler.value());
        let sampler = sampler.ok_or_else(|| broken("has no sampler"))?;
        let Valid(interpolation) = sampler.interpolation else {
            return Err(broken("has an unknown interpolation"));
        };
        let times = document.elements::<1>(sampler.input)?.into_flattened();
        let width = match property {
            Property::Translation | Property::Scale => 3,
            Property::Rotation => 4,
            Property::MorphTargetWeights => tree.nodes[node].rest_weights.len(),
        };
        if times.is_empty() || width == 0 {
            return Ok(None);
        }
        if !times.is_sorted() {
            return Err(broken("goes back in time"));
        }
        let (values, _) = document.numbers(sampler.output)?;
        let is_cubic = interpolation == Interpolation::CubicSpline;
        if values.len() != times.len() * width * if is_cubic { 3 } else { 1 } {
            return Err(broken("does not have one value for each key"));
        }
        Ok(Some(Self {
            node,
            property,
            interpolation,
            times,
            values,
            width,
        }))
    }

    /// The keys on either side of `time`, and how far it is from the first to the second.
    fn keys_around(&self, time: f32) -> (usize, usize, f32) {
        let after = self.times.partition_point(|&key| key <= time);
        let (from, to) = (after.saturating_sub(1), after.min(self.times.len() - 1));
        if from == to {
            return (from, to, 0.0);
        }
        let span = self.times[to] - self.times[from];
        (from, to, (time - self.times[from]) / span)
    }

    fn number_at(&self, time: f32, component: usize) -> f32 {
        let (from, to, t) = self.keys_around(time);
        let value = |row: usize| self.values[row * self.width + component];
        match self.interpolation {
            Interpolation::Step => value(from),
            Interpolation::Linear => value(from).lerp(value(to), t),
            Interpolation::CubicSpline => {
                let span = self.times[to] - self.times[from];
                let (leaving, arriving) = (value(3 * from + 2) * span, value(3 * to) * span);
                let eased = value(3 * from + 1).lerp(value(3 * to + 1), t * t * (3.0 - 2.0 * t));
                eased + t * (1.0 - t) * (leaving * (1.0 - t) - arriving * t)
            }
        }
    }

    fn rotation_at(&self, time: f32) -> Quat {
        if self.interpolation != Interpolation::Linear {
            return unit_rotation([0, 1, 2, 3].map(|it| self.number_at(time, it)).into());
        }
        let (from, to, t) = self.keys_around(time);
        let key = |key: usize| unit_rotation(Vec4::from_slice(&self.values[4 * key..]));
        key(from).slerp(key(to), t)
    }
}
