//! Spawning, dressing and despawning, as the shown moment reaches each cue.

use super::{
    playback::Playback,
    puppets::{Gait, Puppeteer, RemoteAgent},
    replica::{AgentCue, Cue, Replica},
};
use crate::{
    crowd::map::{Patch, Ways},
    show::Shown,
};
use bevy_ecs::prelude::*;
use bevy_throng::{pose::Puppet, prelude::*};
use bevy_time::{Real, Time};

pub(super) fn follow_script(world: &mut World) {
    let seconds = world.resource::<Time<Real>>().delta_secs_f64();
    world.resource_scope(|world, mut stage: Mut<Puppeteer>| {
        let newest = world.resource::<Replica>().tick();
        stage.playback.advance(seconds, newest);
        loop {
            // A step is told in the tick in which it begins.
            let due = stage.playback.shown + 1.0;
            let is_due = |(tick, cue): &mut (u32, Cue)| {
                f64::from(*tick) <= due || matches!(cue, Cue::Open { .. })
            };
            let mut replica = world.resource_mut::<Replica>();
            let script = replica.bypass_change_detection().script.as_mut();
            match script.and_then(|script| script.pop_front_if(is_due)) {
                Some((tick, cue)) => stage.follow(world, tick, cue),
                None => return,
            }
        }
    });
}

impl Puppeteer {
    fn follow(&mut self, world: &mut World, tick: u32, cue: Cue) {
        match cue {
            Cue::Open {
                grid,
                ways,
                avatar,
                tick_rate,
                name,
                components,
            } => {
                for old in self.puppets.drain(..).flatten().chain(self.zone) {
                    let _ = world.try_despawn(old);
                }
                let mut zone = world.spawn(Zone::new(*grid));
                name.into_iter().for_each(|name| _ = zone.insert(name));
                (self.zone, self.ways) = (Some(zone.id()), Ways::default());
                (self.avatar_id, self.avatar) = (Some(avatar), None);
                let shown = &world.resource::<Shown>().0;
                let dress = |name: &String| Some(shown.iter().find(|known| known.0 == name)?.1);
                self.wardrobe = components.iter().map(dress).collect();
                self.playback = Playback::starting(tick, tick_rate);
                self.edit(world, Vec::new(), Some(ways));
            }
            Cue::Edit(patches, ways) => self.edit(world, patches, ways),
            Cue::Agent(slot, AgentCue::Enter(id)) => {
                let puppet = world
                    .spawn((Puppet, RemoteAgent { id, is_dead: false }, Gait::default()))
                    .id();
                self.puppets.resize(self.puppets.len().max(slot + 1), None);
                self.puppets[slot] = Some(puppet);
                self.avatar = Some(puppet)
                    .filter(|_| self.avatar_id == Some(id))
                    .or(self.avatar);
            }
            Cue::Agent(slot, cue) => {
                let puppet = self.puppets.get(slot).copied().flatten();
                if let Some(puppet) = puppet.and_then(|puppet| world.get_entity_mut(puppet).ok()) {
                    self.direct(puppet, cue);
                }
            }
        }
    }

    fn direct(&mut self, mut puppet: EntityWorldMut, cue: AgentCue) {
        match cue {
            AgentCue::Leave => {
                self.avatar.take_if(|avatar| *avatar == puppet.id());
                puppet.despawn();
            }
            AgentCue::Dead(is_dead) => {
                puppet
                    .get_mut::<RemoteAgent>()
                    .into_iter()
                    .for_each(|mut agent| agent.is_dead = is_dead);
            }
            AgentCue::Component(number, bytes) => {
                if let Some(Some(dress)) = self.wardrobe.get(usize::from(number)) {
                    dress(&mut puppet, bytes.as_deref());
                }
            }
            cue => puppet
                .get_mut::<Gait>()
                .into_iter()
                .for_each(|mut gait| gait.take(&cue)),
        }
    }

    fn edit(&mut self, world: &mut World, patches: Vec<Patch>, ways: Option<Ways>) {
        let Some(zone) = self.zone else { return };
        let fills = patches
            .into_iter()
            .map(|Patch(area, terrain)| MapEdit::Fill(area, terrain));
        let mut edits: Vec<_> = fills.collect();
        if let Some(ways) = ways {
            let old = std::mem::replace(&mut self.ways, ways);
            edits.extend(old.links.into_iter().map(|(a, b)| MapEdit::Unlink(a, b)));
            edits.extend(old.portals.into_iter().map(MapEdit::ClosePortal));
            edits.extend(self.ways.links.iter().map(|&(a, b)| MapEdit::Link(a, b)));
            let portal = |&entrance: &Cell| MapEdit::OpenPortal {
                entrance,
                zone,
                exit: entrance,
            };
            edits.extend(self.ways.portals.iter().map(portal));
        }
        let order = |In((zone, edits)): In<(Entity, Vec<MapEdit>)>, mut orders: Orders| {
            edits.into_iter().for_each(|edit| orders.edit(zone, edit));
        };
        let _ = world.run_system_cached_with(order, (zone, edits));
    }
}
