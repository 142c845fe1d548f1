//! The pictures of the server's agents.

use super::{
    foresight::{Foresight, set_out},
    gait::{Gait, Posture},
    playback::Playback,
    props::Props,
    replica::Replica,
    stagehand::{NextZone, follow_script},
};
use crate::{
    crowd::{map::Ways, piece::Piece},
    show::{Dress, Shown},
};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_math::Vec3Swizzles;
use bevy_throng::{
    SUBTICKS,
    pose::{PoseSettings, Puppets},
    prelude::*,
};
use bevy_time::{Real, Time};
use std::{
    collections::VecDeque,
    f32::consts::{PI, TAU},
};

/// Spawns a `Zone` for the server's map, a [`RemoteAgent`] with a `Pose` for each agent that is seen, and
/// each [`Thing`](crate::Thing). Add it after `ThrongPlugins` and [`ThrongClientPlugin`](super::ThrongClientPlugin).
///
/// The picture trails the [`Replica`] by a tick and a half, and by up to a second more while frames
/// come unevenly. Only the avatar runs ahead, on a [`Course`](crate::Course). A portal of that zone leads to its own entrance.
pub struct PuppetPlugin;

impl Plugin for PuppetPlugin {
    fn build(&self, app: &mut App) {
        app.world_mut().get_resource_or_init::<Replica>().script = Some(VecDeque::new());
        app.init_resource::<Puppeteer>()
            .init_resource::<Shown>()
            .add_systems(
                Update,
                (follow_script, set_out, pose).chain().before(PoseSystems),
            );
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
    pub(super) next: Option<NextZone>,
    /// The pieces that the replica has, and the zone lacks.
    pub(super) unpainted: Vec<Piece>,
    pub(super) props: Props,
    pub(super) foresight: Foresight,
}

impl Puppeteer {
    /// The zone. It is replaced, with all its puppets, when the avatar goes to another: in one frame, and
    /// only when `Zones` has the other's grid.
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

fn pose(
    mut gaits: Query<(Entity, &mut Gait, &RemoteAgent)>,
    mut puppets: ParamSet<(Puppets, Query<&Pose>)>,
    (mut stage, settings, time): (ResMut<Puppeteer>, Res<PoseSettings>, Res<Time<Real>>),
    (zones, grids): (Query<&Zone>, Res<Zones>),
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
    let per_second = stage.playback.rate() * SUBTICKS as f64;
    for (puppet, mut gait, agent) in &mut gaits {
        let is_avatar = stage.avatar == Some(puppet);
        if gait.is_at_rest && !is_avatar {
            continue;
        }
        let Some(stride) = gait.stride_at(now) else {
            continue;
        };
        let ground = (grids.grid(zone), look.level_height);
        let posture_of = |stride, now, runs| gait.posture(stride, (now, per_second), runs, ground);
        let mut posture = posture_of(stride, now, gait.runs);
        if is_avatar {
            let frame = (time.delta_secs(), per_second);
            posture = (stage.foresight).show(posture, agent.is_dead, frame, posture_of);
        }
        let Posture {
            cell,
            translation,
            speed,
            clip,
            facing,
        } = posture;
        let old = puppets.p1().get(puppet).map_or(0.0, Pose::yaw);
        let wanted = facing
            .xz()
            .try_normalize()
            .map_or(old, |way| way.x.atan2(way.y));
        let wrapped = |angle: f32| (angle + PI).rem_euclid(TAU) - PI;
        let to_turn = wrapped(wanted - old);
        let yaw = wrapped(old + to_turn.clamp(-turn, turn));
        gait.is_at_rest = speed == 0.0 && !gait.has_steps_ahead() && to_turn.abs() <= turn;
        let pose = Pose::new(translation, yaw, speed, clip);
        puppets.p0().set(puppet, zone, cell, pose);
    }
}
