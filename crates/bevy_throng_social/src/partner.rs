//! Drawing a partner for each new talk.
//!
//! The seekers of one block of cells look their neighbours over once, and then draw one after another.
//! So a draw costs the same however dense the crowd is, and blocks are served side by side.

use super::{Talk, errands::Talks};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    AgentId, ThrongRng,
    action::{IntentHandle, Slot},
    brain::PerThread,
    nav::{Area, Grid, Maps, Spot},
    spatial::{Nearby, Neighbor},
};
use smallvec::SmallVec;

/// The side of a block, as a power of two.
const BLOCK_SHIFT: u16 = 4;
/// From so many seekers on, blocks that touch take turns, or they would often draw the same agents.
const DENSE: usize = 4_096;
/// After so many neighbours who will not do, a seeker looks at them all.
const MOST_GUESSES: usize = 48;

#[derive(Clone, Copy)]
pub(super) struct Seeker {
    pub(super) agent: Entity,
    pub(super) handle: IntentHandle,
    pub(super) talk: Talk,
    /// The partner that it was aimed at.
    pub(super) wanted: Option<Entity>,
    pub(super) spot: Option<Spot>,
    pub(super) id: AgentId,
    pub(super) has_friends: bool,
    /// Whether another may draw it.
    pub(super) is_sociable: bool,
}

/// A host, its guest, and the guest's own talk if that seeks too.
type Pair<'a> = (&'a Seeker, Entity, Option<IntentHandle>);

/// What the matching knows of an agent.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Standing {
    #[default]
    Unknown,
    /// With its position among the seekers, and whether it is sociable.
    Seeks(u32, bool),
    Taken,
}

#[derive(Default)]
pub(super) struct Matches {
    /// By the index of the entity. It is all `Unknown` between batches.
    standings: Standings,
    /// The neighbours of the block in hand in order of id, and whether each has been drawn.
    neighbours: PerThread<Vec<(Neighbor, bool)>>,
}

#[derive(Default)]
struct Standings(Vec<Standing>);

impl Standings {
    #[inline]
    fn of(&self, agent: Entity) -> Standing {
        self.0
            .get(agent.index_u32() as usize)
            .copied()
            .unwrap_or_default()
    }

    fn set(&mut self, agent: Entity, standing: Standing) {
        let index = agent.index_u32() as usize;
        self.0
            .resize(self.0.len().max(index + 1), Standing::Unknown);
        self.0[index] = standing;
    }

    /// Pairs a host with a guest, who keeps its own talk unless that is meant for this host or anyone.
    fn pair<'a>(&mut self, host: &'a Seeker, guest: Entity, seekers: &[Seeker]) -> Pair<'a> {
        self.set(host.agent, Standing::Taken);
        let own = match self.of(guest) {
            Standing::Seeks(position, _) => {
                Some(&seekers[position as usize]).filter(|own| own.agent == guest)
            }
            _ => None,
        };
        let shared = own.filter(|own| own.wanted.is_none_or(|wanted| wanted == host.agent));
        if shared.is_some() || host.wanted.is_none() {
            self.set(guest, Standing::Taken);
        }
        (host, guest, shared.map(|own| own.handle))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Draw {
    Pending,
    Guest(Entity),
    Nobody,
}

impl Matches {
    /// Gives the pairs, and those who have found nobody.
    pub(super) fn pair<'a>(
        &mut self,
        seekers: &'a mut [Seeker],
        all: &Talks,
        nearby: &Nearby,
        seed: u64,
    ) -> (Vec<Pair<'a>>, Vec<&'a Seeker>) {
        let block = |own: &Seeker| {
            let Spot { map, cell } = own.spot.unwrap_or_default();
            (
                map,
                cell.level,
                cell.y >> BLOCK_SHIFT,
                cell.x >> BLOCK_SHIFT,
            )
        };
        // From here on, neighbours lie side by side in memory.
        seekers.sort_by_cached_key(block);
        let seekers = &*seekers;
        let (standings, mut pairs, mut lonely) = (&mut self.standings, Vec::new(), Vec::new());
        for (position, own) in (0..).zip(seekers) {
            standings.set(own.agent, Standing::Seeks(position, own.is_sociable));
        }
        for own in seekers {
            match own
                .wanted
                .filter(|_| standings.of(own.agent) != Standing::Taken)
            {
                Some(guest) if guest != own.agent => {
                    pairs.push(standings.pair(own, guest, seekers))
                }
                Some(_) => {
                    standings.set(own.agent, Standing::Taken);
                    lonely.push(own);
                }
                None => {}
            }
        }
        let open = seekers.iter().filter(|own| own.wanted.is_none());
        let mut open = Vec::from_iter(open.map(|own| (own, Draw::Pending)));
        let seed = seed ^ u64::from(all.clock.tick()) << 32;
        let (mut round, colours) = (0, if open.len() < DENSE { 1 } else { 4 });
        while !open.is_empty() {
            let blocks = open
                .chunk_by_mut(|a, b| block(a.0) == block(b.0))
                .filter(|own| {
                    let (.., y, x) = block(own[0].0);
                    (y % 2 * 2 + x % 2) % colours == round
                });
            let survey = Survey {
                all,
                nearby,
                standings,
                seed,
            };
            self.neighbours
                .for_each(&mut Vec::from_iter(blocks), 4, |block, near| {
                    survey.draw(block, near)
                });
            // On one thread, since it only compares and sets two marks for each.
            open.retain_mut(|(own, draw)| {
                let is_taken = |agent| standings.of(agent) == Standing::Taken;
                match std::mem::replace(draw, Draw::Pending) {
                    _ if is_taken(own.agent) => {}
                    Draw::Guest(guest) if !is_taken(guest) => {
                        pairs.push(standings.pair(own, guest, seekers))
                    }
                    Draw::Nobody => {
                        standings.set(own.agent, Standing::Taken);
                        lonely.push(*own);
                    }
                    _ => return true,
                }
                false
            });
            round = (round + 1) % colours;
        }
        let involved = seekers
            .iter()
            .map(|own| own.agent)
            .chain(pairs.iter().map(|pair| pair.1));
        involved.for_each(|agent| standings.set(agent, Standing::Unknown));
        (pairs, lonely)
    }
}

struct Survey<'a, 'w, 's, 'nw, 'ns> {
    all: &'a Talks<'w, 's>,
    nearby: &'a Nearby<'nw, 'ns>,
    standings: &'a Standings,
    seed: u64,
}

impl Survey<'_, '_, '_, '_, '_> {
    fn draw(&self, block: &mut [(&Seeker, Draw)], near: &mut Vec<(Neighbor, bool)>) {
        let (Self { all, standings, .. }, map) = (self, block[0].0.spot.unwrap_or_default().map);
        let reach = |own: &Seeker| Area::around(own.spot.unwrap_or_default().cell, own.talk.range);
        let area = block
            .iter()
            .fold(reach(block[0].0), |area, own| area.union(reach(own.0)));
        let [social, legs, mind] =
            [Slot::SOCIAL, Slot::LEGS, Slot::MIND].map(|slot| all.kinds.mask(slot));
        let is_free = |other| match standings.of(other) {
            Standing::Taken => false,
            Standing::Seeks(_, is_sociable) => is_sociable,
            Standing::Unknown => all.actors.get(other).is_some_and(|(slots, (.., ties))| {
                ties.is_some() && slots.busy_mask() & (social | legs | mind) == 0
            }),
        };
        near.clear();
        near.extend(
            self.nearby
                .with_faction(map, area, is_free)
                .map(|other| (other, false)),
        );
        near.sort_unstable_by_key(|other| other.0.id);
        let (mut left, mut is_first) = (near.len(), true);
        for (own, draw) in block
            .iter_mut()
            .filter(|own| standings.of(own.0.agent) != Standing::Taken)
        {
            let id = own.id;
            let place = near.binary_search_by_key(&id, |other| other.0.id).ok();
            if place.is_some_and(|place| near[place].1) {
                continue;
            }
            let grid = all.zones.atlas().grid(map);
            let guest = grid.and_then(|grid| self.choose(own, grid, near));
            // After another's draw, which may yet lose to a neighbouring block, nobody is not final.
            *draw = guest.map_or(
                if is_first {
                    Draw::Nobody
                } else {
                    Draw::Pending
                },
                |guest| Draw::Guest(near[guest].0.entity),
            );
            for drawn in guest.into_iter().chain(place.filter(|_| guest.is_some())) {
                (near[drawn].1, left, is_first) = (true, left - 1, false);
            }
            // The rest wait for the next round, or they would mostly guess those who are drawn.
            if left < near.len() / 16 && near.len() > DENSE {
                break;
            }
        }
    }

    /// The position of one among `near` who is in range and in sight, by the weight of a stranger plus
    /// that of the tie.
    fn choose(&self, own: &Seeker, grid: &Grid, near: &[(Neighbor, bool)]) -> Option<usize> {
        let (all, id, from) = (self.all, own.id, own.spot?.cell);
        let will_do = |&place: &usize| {
            let (other, is_drawn) = &near[place];
            !is_drawn
                && other.id != id
                && other.distance(from) <= own.talk.range
                && grid.line_of_sight(from, other.cell)
        };
        let ties = own
            .has_friends
            .then(|| all.actors.get(own.agent)?.1.2)
            .flatten();
        let ties = ties
            .into_iter()
            .flat_map(|ties| ties.iter(all.settings.fading(&all.clock)));
        let friends = ties.filter_map(|tie| {
            let place = near
                .binary_search_by_key(&tie.other, |other| other.0.id)
                .ok();
            Some((place.filter(will_do)?, u32::from(tie.strength)))
        });
        let friends = SmallVec::<[_; super::MAX_TIES]>::from_iter(friends);
        let (mut rng, stranger) = (
            ThrongRng::new(self.seed, id.0),
            u32::from(all.settings.stranger_weight),
        );
        // Each has a stranger's lots, and a friend more. A lot of one who will not do is put back.
        let mut draw = |count: usize| {
            let weights = friends.iter().map(|friend| friend.1);
            let drawn = rng.weighted(
                weights.chain([stranger.saturating_mul(count as u32).min(u32::MAX / 2)]),
            )?;
            Some(
                friends
                    .get(drawn)
                    .map(|friend| friend.0)
                    .ok_or_else(|| rng.below(count as u32) as usize),
            )
        };
        for _ in 0..MOST_GUESSES.min(near.len() / 4) {
            match draw(near.len())? {
                Err(place) if !will_do(&place) => {}
                Ok(place) | Err(place) => return Some(place),
            }
        }
        let suitable = SmallVec::<[_; 64]>::from_iter((0..near.len()).filter(will_do));
        Some(draw(suitable.len())?.unwrap_or_else(|place| suitable[place]))
    }
}
