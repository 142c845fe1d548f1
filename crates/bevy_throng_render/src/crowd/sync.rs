//! Turns this frame's changes into updates for the GPU.

use std::sync::{Mutex, PoisonError};

use bevy::{
    ecs::{entity_disabling::Disabled, query::QueryData},
    platform::collections::HashSet,
    prelude::*,
    render::renderer::RenderDevice,
    utils::Parallel,
};
use bevy_throng::{
    Position, UnknownNames,
    action::Clip,
    pose::{Pose, PoseChanges},
};

use super::{
    slots::{Crowd, Crowds, Reseat},
    zones::{NO_ZONE, ZoneTable},
};
use crate::{
    bake::BakedCharacter,
    characters::Characters,
    components::{AgentScale, CharacterId, Notices, Seat, Tint},
    instance::{Clock, SlotUpdate, most_slots},
    settings::CrowdSettings,
};

/// When more than one agent in this many has changed, a parallel sweep beats looking each one up.
const SWEEP_ONE_IN: usize = 8;
/// Under this many changes, waking other threads costs more than it saves.
const LEAST_TO_SWEEP: usize = 2048;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Drawn {
    entity: Entity,
    character: &'static CharacterId,
    pose: Ref<'static, Pose>,
    position: &'static Position,
    tint: Option<&'static Tint>,
    scale: Option<&'static AgentScale>,
    disabled: Has<Disabled>,
    seat: &'static mut Seat,
}

/// Clips that agents have shown and that their character's table lacks.
#[derive(Resource, Default)]
pub(super) struct UnlistedClips {
    seen: HashSet<(CharacterId, Clip)>,
    fresh: Mutex<HashSet<(CharacterId, Clip)>>,
}

/// What is the same for every agent in a frame.
struct Frame<'a> {
    clock: Clock,
    /// The clock's period, if it wrapped in this frame.
    wrapped_after: Option<f32>,
    most_slots: u32,
    zones: &'a ZoneTable,
    unlisted: &'a UnlistedClips,
}

pub(super) fn sync_crowds(
    mut crowds: ResMut<Crowds>,
    mut notices: ResMut<Notices>,
    mut agents: Query<Drawn>,
    mut per_thread: Local<Parallel<Vec<Vec<SlotUpdate>>>>,
    mut last_time: Local<f32>,
    changes: Res<PoseChanges>,
    zones: Res<ZoneTable>,
    unlisted: Res<UnlistedClips>,
    settings: Res<CrowdSettings>,
    time: Res<Time>,
    device: Option<Res<RenderDevice>>,
) {
    let now = time.elapsed_secs_wrapped();
    let frame = Frame {
        clock: Clock {
            now,
            cross_fade: settings.cross_fade.max(0.0),
        },
        wrapped_after: (now < *last_time).then(|| time.wrap_period().as_secs_f32()),
        most_slots: device.map_or(u32::MAX, |device| most_slots(&device)),
        zones: &zones,
        unlisted: &unlisted,
    };
    *last_time = now;
    if frame.wrapped_after.is_some() {
        crowds.resend();
    }
    let seated = crowds.agents() as usize;
    let crowds = &mut crowds.by_character[..];
    crowds.iter_mut().for_each(|crowd| crowd.updates.clear());

    // Arrivals come before departures, so that a slot is never emptied and filled in one frame.
    let mut found = agents.iter_many_mut(std::mem::take(&mut notices.changed));
    while let Some(mut agent) = found.fetch_next() {
        let crowd = crowds.get_mut(agent.character.index());
        if let Some(crowd) = crowd.filter(|crowd| crowd.reseat.is_none()) {
            frame.seat(&mut agent, crowd);
        }
    }
    for (character, slot) in std::mem::take(&mut notices.vacated) {
        crowds
            .get_mut(character.index())
            .into_iter()
            .for_each(|crowd| crowd.vacate(slot));
    }
    if crowds.iter().any(|crowd| crowd.reseat.is_some()) {
        frame.reseat(&mut agents, crowds);
    }

    if changes.len() < LEAST_TO_SWEEP.max(seated / SWEEP_ONE_IN) {
        let mut found = agents.iter_many_mut(changes.iter());
        while let Some(mut agent) = found.fetch_next() {
            if let Some(update) = frame.follow(&mut agent, crowds) {
                crowds[agent.character.index()].updates.push(update);
            }
        }
        return;
    }
    let lists = || {
        let mut lists = per_thread.borrow_local_mut();
        lists.resize_with(crowds.len(), Vec::new);
        lists
    };
    agents
        .par_iter_mut()
        .for_each_init(lists, |lists, mut agent| {
            if agent.pose.is_changed()
                && let Some(update) = frame.follow(&mut agent, crowds)
            {
                lists[agent.character.index()].push(update);
            }
        });
    for lists in per_thread.iter_mut() {
        for (crowd, list) in crowds.iter_mut().zip(lists) {
            crowd.updates.append(list);
        }
    }
}

impl Frame<'_> {
    /// Gives every agent of the crowds that asked for it a new slot, from the first one on.
    fn reseat(&self, agents: &mut Query<Drawn>, crowds: &mut [Crowd]) {
        crowds
            .iter_mut()
            .filter(|crowd| crowd.reseat.is_some())
            .for_each(Crowd::clear);
        for mut agent in agents {
            let Some(crowd) = crowds.get_mut(agent.character.index()) else {
                continue;
            };
            match (crowd.reseat, agent.seat.slot, crowd.baked.clone()) {
                (None, ..) => {}
                (Some(Reseat::Resend), Some(_), Some(baked)) => {
                    if let Some(period) = self.wrapped_after {
                        agent.seat.instance.rebase(&baked.clips, self.clock, period);
                    }
                    agent.seat.slot = crowd.take_slot(self.most_slots);
                    self.dress_and_send(&mut agent, crowd, true);
                }
                (Some(_), ..) => {
                    agent.seat.slot = None;
                    self.seat(&mut agent, crowd);
                }
            }
        }
        crowds.iter_mut().for_each(|crowd| crowd.reseat = None);
    }

    /// Handles an agent that is new, or has a new tint or scale.
    fn seat(&self, agent: &mut DrawnItem, crowd: &mut Crowd) {
        let is_new = agent.seat.slot.is_none();
        if is_new {
            let Some(baked) = &crowd.baked else {
                return;
            };
            let clip = self.clip_index(agent, baked);
            agent
                .seat
                .instance
                .begin(&baked.clips, clip, self.clock, agent.entity);
            agent.seat.slot = crowd.take_slot(self.most_slots);
            if agent.seat.slot.is_none() {
                let most = self.most_slots;
                bevy::log::error_once!("this device draws at most {most} agents of one character");
            }
        }
        self.dress_and_send(agent, crowd, is_new);
    }

    fn dress_and_send(&self, agent: &mut DrawnItem, crowd: &mut Crowd, slot_is_new: bool) {
        let (Some(slot), Some(baked)) = (agent.seat.slot, &crowd.baked) else {
            return;
        };
        let before = agent.seat.instance;
        let scale = if agent.disabled {
            0.0
        } else {
            agent.scale.map_or(1.0, |scale| scale.0)
        };
        agent
            .seat
            .instance
            .dress(agent.tint.map(|tint| tint.0), scale);
        // The rate depends on the scale too.
        agent.seat.playing = None;
        self.pose(agent, baked);
        let instance = agent.seat.instance;
        if slot_is_new || !instance.is_same_as(&before) {
            crowd.updates.push(SlotUpdate { slot, instance });
        }
    }

    /// An agent that was already sent in this frame is up to date, and so is not sent twice.
    #[inline]
    fn follow(&self, agent: &mut DrawnItem, crowds: &[Crowd]) -> Option<SlotUpdate> {
        let slot = agent.seat.slot?;
        let before = agent.seat.instance;
        self.pose(
            agent,
            crowds.get(agent.character.index())?.baked.as_deref()?,
        );
        let instance = agent.seat.instance;
        (!instance.is_same_as(&before)).then_some(SlotUpdate { slot, instance })
    }

    #[inline]
    fn pose(&self, agent: &mut DrawnItem, baked: &BakedCharacter) {
        // An agent spawned late in a frame has no pose yet, and must not flash at the zone's corner.
        let has_pose = agent.pose.translation() != Vec3::ZERO;
        let zone = if has_pose {
            self.zones.row_of(agent.position.zone())
        } else {
            NO_ZONE
        };
        agent.seat.instance.place(&agent.pose, zone);
        let speed = agent.pose.speed();
        let wanted = (agent.pose.clip(), speed);
        if agent.seat.playing.replace(wanted) != Some(wanted) {
            let clip = self.clip_index(agent, baked);
            agent
                .seat
                .instance
                .play(&baked.clips, clip, speed, self.clock, agent.entity);
        }
    }

    fn clip_index(&self, agent: &DrawnItem, baked: &BakedCharacter) -> usize {
        let is_leap = [Clip::CLIMB, Clip::JUMP, Clip::FALL].contains(&agent.pose.clip());
        let stand_in = || baked.clip_index(Clip::WALK).filter(|_| is_leap);
        baked
            .clip_index(agent.pose.clip())
            .or_else(stand_in)
            .unwrap_or_else(|| {
                let key = (*agent.character, agent.pose.clip());
                if !self.unlisted.seen.contains(&key) {
                    self.unlisted
                        .fresh
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .insert(key);
                }
                0
            })
    }
}

pub(super) fn report_unlisted_clips(
    mut unlisted: ResMut<UnlistedClips>,
    characters: Res<Characters>,
    mut names: ResMut<UnknownNames>,
) {
    let UnlistedClips { seen, fresh } = &mut *unlisted;
    for (character, clip) in fresh
        .get_mut()
        .unwrap_or_else(PoisonError::into_inner)
        .drain()
    {
        seen.insert((character, clip));
        characters.report_clip(character, clip, &mut names);
    }
}
