//! Spawning, dressing and despawning, as the shown moment reaches each cue.

use super::{
    gait::Gait,
    playback::Playback,
    puppets::{Puppeteer, RemoteAgent},
    replica::Replica,
    script::{AgentCue, Cue, Scene},
};
use crate::{
    crowd::{
        map::{Patch, WayChanges, Ways, patches},
        piece::Piece,
        thing::{LOAD, Load},
    },
    show::{Shown, dress},
};
use bevy_ecs::prelude::*;
use bevy_throng::{pose::Puppet, prelude::*};
use bevy_time::{Real, Time};
use std::cmp::Reverse;

/// The old zone stays no longer, even if the client runs no tick to take the new one in.
const LONGEST_WAIT_SECONDS: f64 = 1.0;

/// In one frame, but for a whole piece. Each has the zone mend its search data.
const MOST_PATCHES: usize = 256;
const MOST_PIECES_WITH_HEIGHTS: usize = 2;

/// A zone that has been spawned, and takes over when a tick has given `Zones` its grid.
pub(super) struct NextZone {
    zone: Entity,
    scene: Scene,
    waited: f64,
}

pub(super) fn follow_script(world: &mut World) {
    let seconds = world.resource::<Time<Real>>().delta_secs_f64();
    world.resource_scope(|world, mut stage: Mut<Puppeteer>| {
        let next_cue = |world: &mut World, due: f64| {
            let mut replica = world.resource_mut::<Replica>();
            let script = replica.bypass_change_detection().script.as_mut()?;
            script
                .pop_front_if(|(tick, cue)| f64::from(*tick) <= due || matches!(cue, Cue::Open(_)))
        };
        if let Some((_, opening)) = next_cue(world, f64::NEG_INFINITY) {
            stage.follow(world, opening);
        }
        let is_first = stage.zone.is_none();
        let is_ready = |next: &mut NextZone| {
            next.waited += seconds;
            let has_grid = world.resource::<Zones>().grid(next.zone).is_some();
            is_first || has_grid || next.waited > LONGEST_WAIT_SECONDS
        };
        let newest = world.resource::<Replica>().tick();
        match stage.next.take_if(is_ready) {
            Some(next) => stage.change_zone(world, next, newest),
            None if stage.next.is_some() => return,
            None => stage.playback.advance(seconds, newest),
        }
        // A step is told in the tick in which it begins.
        while let Some((_, cue)) = next_cue(world, stage.playback.shown + 1.0) {
            stage.follow(world, cue);
        }
        stage.paint(world);
    });
}

impl Puppeteer {
    fn change_zone(
        &mut self,
        world: &mut World,
        NextZone { zone, scene, .. }: NextZone,
        tick: u32,
    ) {
        let old = std::mem::take(self);
        old.props.clear(world);
        for old in old.puppets.into_iter().flatten().chain(old.zone) {
            let _ = world.try_despawn(old);
        }
        let shown = &world.resource::<Shown>().0;
        let dress = |name: &String| Some(shown.iter().find(|known| known.0 == name)?.1);
        self.wardrobe = scene.components.iter().map(dress).collect();
        (self.zone, self.ways, self.avatar_id) = (Some(zone), scene.ways, Some(scene.avatar));
        self.playback = Playback::starting(tick, scene.tick_rate);
    }

    /// Copies some of the pieces that have come, the nearest first.
    fn paint(&mut self, world: &mut World) {
        let replica = world.resource::<Replica>();
        let Some((zone, grid)) = self.zone.zip(replica.grid()) else {
            return;
        };
        if self.unpainted.is_empty() {
            return;
        } else if let Some((_, own)) = replica.own() {
            let here = Piece::of(own.cell);
            (self.unpainted).sort_by_key(|piece| {
                Reverse(piece.distance(here) + piece.level.abs_diff(here.level))
            });
        }
        if grid.heights().is_some() {
            let pieces = std::iter::from_fn(|| self.unpainted.pop()).take(MOST_PIECES_WITH_HEIGHTS);
            let patches =
                pieces.filter_map(|piece| Some(MapEdit::Patch(piece.patch(grid)?.into())));
            let edits = patches.collect();
            return edit(world, zone, edits);
        }
        let mut found = Vec::new();
        // A plain piece is one patch, and costs as much as several small ones.
        for count in (0..).step_by(8) {
            let has_room = |_: &mut _| count + found.len() < MOST_PATCHES;
            match self
                .unpainted
                .pop_if(has_room)
                .and_then(|piece| piece.area(grid.size()))
            {
                Some(area) => patches(grid, area, &mut found),
                None => break,
            }
        }
        edit(world, zone, fills(found));
    }

    fn follow(&mut self, world: &mut World, cue: Cue) {
        match cue {
            Cue::Open(opening) => {
                let (grid, scene) = *opening;
                let mut zone = world.spawn(Zone::new(grid));
                scene
                    .name
                    .iter()
                    .for_each(|name| _ = zone.insert(name.clone()));
                let (zone, waited) = (zone.id(), 0.0);
                let ways = [Ways::default(), scene.ways.clone()];
                edit(world, zone, changes(zone, &ways));
                if let Some(unused) = self.next.replace(NextZone {
                    zone,
                    scene,
                    waited,
                }) {
                    let _ = world.try_despawn(unused.zone);
                }
            }
            Cue::Edit(patches, ways) => {
                let Some(zone) = self.zone else { return };
                let mut edits = fills(patches);
                if let Some(ways) = ways {
                    edits.extend(changes(zone, &ways));
                    self.ways.change(&ways);
                }
                edit(world, zone, edits);
            }
            Cue::Piece(piece) => self.unpainted.push(piece),
            Cue::Things(block, things) => {
                if let Some(zone) = self.zone {
                    self.props.set(world, zone, block, things);
                }
            }
            Cue::Taken(mark) => self.foresight.note_taken(mark),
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
            AgentCue::Component(LOAD, bytes) => dress::<Load>(&mut puppet, bytes.as_deref()),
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
}

fn fills(patches: Vec<Patch>) -> Vec<MapEdit> {
    let fill = |Patch(area, terrain)| MapEdit::Fill(area, terrain);
    patches.into_iter().map(fill).collect()
}

fn changes(zone: Entity, [gone, come]: &WayChanges) -> Vec<MapEdit> {
    let portal = |&entrance: &Cell| MapEdit::OpenPortal {
        entrance,
        zone,
        exit: entrance,
    };
    (gone.links.iter().map(|&(a, b, _)| MapEdit::Unlink(a, b)))
        .chain(gone.portals.iter().copied().map(MapEdit::ClosePortal))
        .chain((come.links.iter()).map(|&(a, b, kind)| MapEdit::LinkAs(a, b, kind)))
        .chain(come.portals.iter().map(portal))
        .collect()
}

fn edit(world: &mut World, zone: Entity, edits: Vec<MapEdit>) {
    let order = |In((zone, edits)): In<(Entity, Vec<MapEdit>)>, mut orders: Orders| {
        edits.into_iter().for_each(|edit| orders.edit(zone, edit));
    };
    let _ = world.run_system_cached_with(order, (zone, edits));
}
