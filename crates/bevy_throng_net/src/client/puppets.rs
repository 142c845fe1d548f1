//! The pictures of the server's agents.

use super::{
    playback::Playback,
    replica::{AgentCue, Replica},
    stagehand::follow_script,
};
use crate::{
    crowd::{map::Ways, walker::Stride},
    show::{Dress, Shown},
};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::{Vec3, Vec3Swizzles};
use bevy_throng::{
    SUBTICKS,
    pose::{PoseSettings, Puppets, cell_center},
    prelude::*,
};
use bevy_time::{Real, Time};
use std::{
    collections::VecDeque,
    f32::consts::{PI, TAU},
};

/// A move of more cells within one tick is shown as a jump, unless it took time.
const LONGEST_SLIDE: u16 = 64;

/// Spawns a `Zone` for the server's map, and a [`RemoteAgent`] with a `Pose` for each agent that is
/// seen. Add it after `ThrongPlugins` and [`ThrongClientPlugin`](super::ThrongClientPlugin).
///
/// The picture trails the [`Replica`] by a tick and a half, and by up to a second more while frames
/// come unevenly. A portal of that zone leads to its own entrance.
pub struct PuppetPlugin;

impl Plugin for PuppetPlugin {
    fn build(&self, app: &mut App) {
        app.world_mut().get_resource_or_init::<Replica>().script = Some(VecDeque::new());
        app.init_resource::<Puppeteer>()
            .init_resource::<Shown>()
            .add_systems(Update, (follow_script, pose).chain().before(PoseSystems));
    }
}

/// What is being shown.
#[derive(Resource, Default)]
pub struct Puppeteer {
    pub(super) zone: Option<Entity>,
    pub(super) ways: Ways,
    pub(super) avatar_id: Option<AgentId>,
    pub(super) avatar: Option<Entity>,
    /// By slot.
    pub(super) puppets: Vec<Option<Entity>>,
    /// By the server's number of each component.
    pub(super) wardrobe: Vec<Option<Dress>>,
    pub(super) playback: Playback,
}

impl Puppeteer {
    /// The zone. It is replaced, with all its puppets, when the avatar goes to another.
    pub fn zone(&self) -> Option<Entity> {
        self.zone
    }

    /// The puppet of the client's own agent.
    pub fn avatar(&self) -> Option<Entity> {
        self.avatar
    }

    /// The moment that is shown, in the ticks of the server's zone.
    pub fn tick(&self) -> f64 {
        self.playback.shown
    }
}

/// On the puppet of an agent that the server shows. It is despawned when that is out of sight.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RemoteAgent {
    /// Its id on the server, by which orders name it.
    pub id: AgentId,
    /// Whether it has been killed.
    pub is_dead: bool,
}

#[derive(Component, Default)]
pub(super) struct Gait {
    /// The last is kept when it is over.
    strides: VecDeque<Stride>,
    runs: bool,
    side: u8,
    gesture: (Option<Clip>, Option<Cell>),
    is_at_rest: bool,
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
}

fn pose(
    mut gaits: Query<(Entity, &mut Gait)>,
    mut puppets: ParamSet<(Puppets, Query<&Pose>)>,
    (stage, settings, time): (Res<Puppeteer>, Res<PoseSettings>, Res<Time<Real>>),
    zones: Query<&Zone>,
) {
    let Some((zone, look)) = stage
        .zone
        .and_then(|zone| Some((zone, zones.get(zone).ok()?)))
    else {
        return;
    };
    let (now, turn) = (
        stage.playback.shown * SUBTICKS as f64,
        (settings.turn_rate * time.delta_secs()).max(0.0),
    );
    let per_second = (stage.playback.rate() * SUBTICKS as f64) as f32;
    for (puppet, mut gait) in gaits.iter_mut().filter(|(_, gait)| !gait.is_at_rest) {
        while gait
            .strides
            .get(1)
            .is_some_and(|next| next.start as f64 <= now)
        {
            gait.strides.pop_front();
        }
        let Some(&stride) = gait.strides.front() else {
            continue;
        };
        let middle = Vec3::new(0.5, 0.0, 0.5) * f32::from(gait.side.saturating_sub(1));
        let [from, to] =
            [stride.from, stride.to].map(|cell| cell_center(cell, look.level_height) + middle);
        let (left, duration) = (
            (stride.end as f64 - now) as f32,
            stride.end.saturating_sub(stride.start) as f32,
        );
        let is_moving = left > 0.0 && from != to;
        let (translation, speed, clip, facing) = if is_moving {
            let clip = if gait.runs { Clip::RUN } else { Clip::WALK };
            (
                to.lerp(from, (left / duration).min(1.0)),
                from.distance(to) / duration * per_second,
                clip,
                to - from,
            )
        } else {
            let facing = gait
                .gesture
                .1
                .map_or(to - from, |aim| cell_center(aim, 0.0) - to);
            (to, 0.0, gait.gesture.0.unwrap_or(Clip::IDLE), facing)
        };
        let old = puppets.p1().get(puppet).map_or(0.0, Pose::yaw);
        let wanted = facing
            .xz()
            .try_normalize()
            .map_or(old, |way| way.x.atan2(way.y));
        let wrapped = |angle: f32| (angle + PI).rem_euclid(TAU) - PI;
        let to_turn = wrapped(wanted - old);
        let yaw = wrapped(old + to_turn.clamp(-turn, turn));
        gait.is_at_rest = !is_moving && gait.strides.len() == 1 && to_turn.abs() <= turn;
        puppets.p0().set(
            puppet,
            zone,
            stride.to,
            Pose::new(translation, yaw, speed, clip),
        );
    }
}
