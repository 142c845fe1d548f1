//! What a client knows, as of the newest frame.

use crate::{
    crowd::{
        frame::{Change, Head, MapNews},
        map::{Patch, Ways, unpack},
        walker::{Stride, Walker, start_of},
    },
    wire::decode,
};
use bevy_ecs::prelude::*;
use bevy_throng::{prelude::*, zone::ZoneName};
use serde::de::DeserializeOwned;
use std::collections::VecDeque;

/// The map and the agents that the server has shown, exactly as they were after one of its ticks.
#[derive(Resource, Default)]
pub struct Replica {
    view: Option<View>,
    tick: u32,
    bytes: u64,
    /// What has yet to be drawn, by tick. `None` if nothing draws.
    pub(super) script: Option<VecDeque<(u32, Cue)>>,
}

struct View {
    avatar: AgentId,
    name: Option<ZoneName>,
    components: Vec<String>,
    grid: Grid,
    ways: Ways,
    slots: Vec<Option<Known>>,
}

struct Known {
    id: AgentId,
    walker: Walker,
    is_dead: bool,
    gesture: Option<Clip>,
    components: Vec<(u8, Vec<u8>)>,
}

pub(super) enum Cue {
    Open {
        grid: Box<Grid>,
        ways: Ways,
        avatar: AgentId,
        tick_rate: u8,
        name: Option<ZoneName>,
        components: Vec<String>,
    },
    Edit(Vec<Patch>, Option<Ways>),
    Agent(usize, AgentCue),
}

pub(super) enum AgentCue {
    Enter(AgentId),
    Leave,
    Stride(Stride),
    Runs(bool),
    Side(u8),
    Gesture(Option<Clip>, Option<Cell>),
    Dead(bool),
    Component(u8, Option<Vec<u8>>),
}

/// An agent in a [`Replica`].
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    known: &'a Known,
    components: &'a [String],
}

impl Seen<'_> {
    /// Its id on the server.
    pub fn id(self) -> AgentId {
        self.known.id
    }

    /// Its model cell.
    pub fn cell(self) -> Cell {
        self.known.walker.cell
    }

    /// Whether it has been killed.
    pub fn is_dead(self) -> bool {
        self.known.is_dead
    }

    /// What it plays while it stands.
    pub fn clip(self) -> Clip {
        self.known.gesture.unwrap_or(Clip::IDLE)
    }

    /// The component that is [shown](crate::ShowAppExt::show) under a name.
    pub fn get<C: DeserializeOwned>(self, name: &str) -> Option<C> {
        let number = self.components.iter().position(|known| known == name)?;
        let mut components = self.known.components.iter();
        decode(&components.find(|own| usize::from(own.0) == number)?.1)
    }
}

impl Replica {
    /// The tick of the zone's world.
    pub fn tick(&self) -> u32 {
        self.tick
    }

    /// The client's own agent, once it has a seat.
    pub fn avatar(&self) -> Option<AgentId> {
        Some(self.view.as_ref()?.avatar)
    }

    /// The name of the zone, if it has one.
    pub fn zone_name(&self) -> Option<&ZoneName> {
        self.view.as_ref()?.name.as_ref()
    }

    /// The zone's terrain, without its links, portals and tolls.
    pub fn grid(&self) -> Option<&Grid> {
        Some(&self.view.as_ref()?.grid)
    }

    /// The entrances of the zone's portals.
    pub fn portals(&self) -> &[Cell] {
        self.view.as_ref().map_or(&[], |view| &view.ways.portals)
    }

    /// Every agent that is shown, in no fixed order.
    pub fn agents(&self) -> impl Iterator<Item = Seen<'_>> {
        self.view.iter().flat_map(|view| {
            let components = &view.components;
            view.slots
                .iter()
                .flatten()
                .map(move |known| Seen { known, components })
        })
    }

    /// The bytes of all frames so far. Each has a few more around it on the way.
    pub fn bytes_received(&self) -> u64 {
        self.bytes
    }

    /// `None` for bytes that no server sends. Only a frame that opens a view is taken after that.
    pub(super) fn apply(&mut self, bytes: &[u8]) -> Option<()> {
        self.bytes += bytes.len() as u64;
        let old = self.view.take();
        let (Head { tick, map }, mut changes) = postcard::take_from_bytes(bytes).ok()?;
        if matches!(map, MapNews::Opening { .. }) {
            self.script.iter_mut().for_each(VecDeque::clear);
        } else if self.tick.checked_add(1) != Some(tick) {
            return None;
        }
        self.tick = tick;
        let mut cue = |make: &mut dyn FnMut() -> Cue| {
            self.script
                .iter_mut()
                .for_each(|script| script.push_back((tick, make())));
        };
        let mut view = match map {
            MapNews::None => old?,
            MapNews::Edited(patches, ways) => {
                let mut view = old?;
                for &Patch(area, terrain) in &patches {
                    view.grid.fill(area, terrain).ok()?;
                }
                cue(&mut || Cue::Edit(patches.clone(), ways.clone()));
                view.ways = ways.unwrap_or(view.ways);
                view
            }
            MapNews::Opening {
                avatar,
                tick_rate,
                name,
                components,
                map,
            } => {
                let (grid, ways) = unpack(map)?;
                cue(&mut || Cue::Open {
                    grid: Box::new(grid.clone()),
                    ways: ways.clone(),
                    avatar,
                    tick_rate,
                    name: name.clone(),
                    components: components.clone(),
                });
                View {
                    avatar,
                    name,
                    components,
                    grid,
                    ways,
                    slots: Vec::new(),
                }
            }
        };
        let mut cue = |slot, cue| {
            if let Some(script) = &mut self.script {
                script.push_back((tick, Cue::Agent(slot, cue)));
            }
        };
        let mut slot = 0_usize;
        while !changes.is_empty() {
            let (distance, change): (i32, Change);
            ((distance, change), changes) = postcard::take_from_bytes(changes).ok()?;
            slot = slot.checked_add_signed(distance as isize)?;
            view.change(slot, change, tick)?
                .into_iter()
                .for_each(|own| cue(slot, own));
        }
        for (slot, known) in view.slots.iter_mut().enumerate() {
            if let Some(known) = known {
                known.walker.walk(tick, &view.grid, |stride| {
                    cue(slot, AgentCue::Stride(stride))
                });
            }
        }
        self.view = Some(view);
        Some(())
    }
}

impl View {
    /// `None` for a slot that cannot be meant.
    fn change(&mut self, slot: usize, change: Change, tick: u32) -> Option<Option<AgentCue>> {
        if let Change::Enter(id) = change {
            self.slots
                .extend((slot == self.slots.len()).then_some(None));
            let walker = Walker::default();
            let known = Known {
                id,
                walker,
                is_dead: false,
                gesture: None,
                components: Vec::new(),
            };
            let is_free = self.slots.get_mut(slot)?.replace(known).is_none();
            return is_free.then_some(Some(AgentCue::Enter(id)));
        }
        let known = self.slots.get_mut(slot)?.as_mut()?;
        let from = known.walker.cell;
        known.walker.apply(change, tick);
        Some(Some(match change {
            Change::Enter(_) | Change::Step(_) | Change::Route(_) => return Some(None),
            Change::Leave => {
                self.slots[slot] = None;
                AgentCue::Leave
            }
            Change::Place(to, ..) => AgentCue::Stride(Stride {
                from,
                to,
                start: start_of(tick),
                end: known.walker.end,
            }),
            Change::Pace { runs, .. } => AgentCue::Runs(runs),
            Change::Body(..) => AgentCue::Side(known.walker.class.side()),
            Change::Gesture(clip, aim) => {
                known.gesture = clip;
                AgentCue::Gesture(clip, aim)
            }
            Change::Dead(is_dead) => {
                known.is_dead = is_dead;
                AgentCue::Dead(is_dead)
            }
            Change::Component(number, bytes) => {
                known.components.retain(|own| own.0 != number);
                known
                    .components
                    .extend(bytes.map(|bytes| (number, bytes.into())));
                AgentCue::Component(number, bytes.map(Vec::from))
            }
        }))
    }
}
