//! What a client knows, as of the newest frame.

use super::script::{AgentCue, Cue, Scene};
use crate::{
    crowd::{
        frame::{Change, Legs, News, Opening},
        map::{Patch, Ways},
        piece::Piece,
        thing::{Block, Goods, LOAD, Load, Thing},
        walker::{Stride, Walker, start_of},
    },
    wire::decode,
};
use bevy_ecs::prelude::*;
use bevy_throng::{
    nav::{GridSize, Heights},
    prelude::*,
    zone::ZoneName,
};
use serde::de::DeserializeOwned;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// The map and the agents that the server has shown, exactly as they were after one of its ticks.
#[derive(Resource, Default)]
pub struct Replica {
    view: Option<View>,
    tick: u32,
    bytes: u64,
    /// Whether pieces of the map have come since it was last cleared.
    pub(super) has_new_pieces: bool,
    /// What has yet to be drawn, by tick. `None` if nothing draws.
    pub(super) script: Option<VecDeque<(u32, Cue)>>,
}

struct View {
    avatar: AgentId,
    name: Option<ZoneName>,
    components: Vec<String>,
    grid: Grid,
    ways: Ways,
    missing: BTreeSet<Piece>,
    piece_count: usize,
    things: BTreeMap<Block, Vec<Thing>>,
    legs: Legs,
    slots: Vec<Option<Known>>,
}

struct Known {
    id: AgentId,
    walker: Walker,
    is_dead: bool,
    gesture: Option<Clip>,
    components: Vec<(u8, Vec<u8>)>,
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
        self.component(number)
    }

    /// The items that it carries.
    pub fn load(self) -> Vec<Goods> {
        let load = self.component(LOAD.into());
        load.map_or(Vec::new(), |Load(goods)| goods)
    }

    fn component<C: DeserializeOwned>(self, number: usize) -> Option<C> {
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

    /// The zone's terrain and heights, without its links, portals and tolls. What the client sees is always there. Cells
    /// further away are `Terrain::VOID` until they have come, or as they were at its last look at this zone.
    /// Under fog, a cell is as the avatar's faction last saw it, and void if it never has.
    pub fn grid(&self) -> Option<&Grid> {
        Some(&self.view.as_ref()?.grid)
    }

    /// How much of the map has come, from 0 to 1.
    pub fn map_progress(&self) -> f32 {
        let share = |view: &View| 1.0 - view.missing.len() as f32 / view.piece_count as f32;
        self.view.as_ref().map_or(0.0, share)
    }

    /// The loot, places and items that are shown.
    pub fn things(&self) -> impl Iterator<Item = &Thing> {
        (self.view.iter()).flat_map(|view| view.things.values().flatten())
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

    /// How the avatar moves, and where it is.
    pub(super) fn own(&self) -> Option<(Legs, &Walker)> {
        let view = self.view.as_ref()?;
        let own = (view.slots.iter().flatten()).find(|known| known.id == view.avatar)?;
        Some((view.legs, &own.walker))
    }

    fn cue(&mut self, make: impl FnOnce() -> Cue) {
        if let Some(script) = &mut self.script {
            script.push_back((self.tick, make()));
        }
    }

    fn take_news(&mut self, view: &mut View, news: News, is_opening: bool) -> Option<()> {
        match news {
            News::End | News::Opening(_) => return None,
            News::Edited(patches, ways) => {
                for &Patch(area, terrain) in &patches {
                    view.grid.fill(area, terrain).ok()?;
                }
                ways.iter().for_each(|changes| view.ways.change(changes));
                self.cue(|| Cue::Edit(patches, ways));
            }
            News::Piece(piece, packed) => {
                if piece.unpack(packed, &mut view.grid)? && !is_opening {
                    self.cue(|| Cue::Piece(piece));
                }
                view.missing.remove(&piece);
                self.has_new_pieces = true;
            }
            News::Window(window) => {
                let gone = (view.things).extract_if(.., |&block, _| !window.contains(block));
                gone.for_each(|(block, _)| self.cue(|| Cue::Things(block, Vec::new())));
            }
            News::Things(block, things) => {
                self.cue(|| Cue::Things(block, things.clone()));
                view.things.insert(block, things);
            }
            News::Legs(legs) => view.legs = legs,
            News::Taken(mark) => self.cue(|| Cue::Taken(mark)),
        }
        Some(())
    }

    /// `None` for bytes that no server sends. Only a frame that opens a view is taken after that.
    pub(super) fn apply(&mut self, bytes: &[u8]) -> Option<()> {
        self.bytes += bytes.len() as u64;
        let old = self.view.take();
        let ((tick, mut news), mut changes): ((u32, News), _) =
            postcard::take_from_bytes(bytes).ok()?;
        let (mut view, tick_rate) = match news {
            News::Opening(opening) => {
                self.script.iter_mut().for_each(VecDeque::clear);
                (news, changes) = postcard::take_from_bytes(changes).ok()?;
                let tick_rate = Some(opening.tick_rate);
                (View::open(*opening, old)?, tick_rate)
            }
            _ if self.tick.checked_add(1) == Some(tick) => (old?, None),
            _ => return None,
        };
        self.tick = tick;
        while !matches!(news, News::End) {
            self.take_news(&mut view, news, tick_rate.is_some())?;
            (news, changes) = postcard::take_from_bytes(changes).ok()?;
        }
        if let Some((script, tick_rate)) = self.script.as_mut().zip(tick_rate) {
            let scene = Scene {
                ways: view.ways.clone(),
                avatar: view.avatar,
                tick_rate,
                name: view.name.clone(),
                components: view.components.clone(),
            };
            script.push_front((tick, Cue::Open(Box::new((view.grid.clone(), scene)))));
        }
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
    fn open(opening: Opening, old: Option<Self>) -> Option<Self> {
        let [width, height, levels] = opening.size.map(u64::from);
        let size = GridSize::new(width, height, levels).ok()?;
        let is_same = |old: &Self| {
            let space = old.grid.heights().map(|heights| *heights.space());
            old.name.is_some()
                && (&old.name, old.grid.size(), space) == (&opening.name, size, opening.space)
        };
        let grid = match old.filter(is_same) {
            Some(old) => old.grid,
            None => {
                let mut grid = Grid::from_fn(size, |_| Terrain::VOID);
                if let Some(space) = opening.space {
                    space.is_sound().then_some(())?;
                    grid.set_heights(Heights::new(size, space)).ok()?;
                }
                grid
            }
        };
        let missing = BTreeSet::from_iter(Piece::all(size));
        Some(Self {
            avatar: opening.avatar,
            name: opening.name,
            components: opening.components,
            grid: grid.with_table(opening.table),
            ways: opening.ways,
            piece_count: missing.len(),
            missing,
            things: BTreeMap::new(),
            legs: Legs::default(),
            slots: Vec::new(),
        })
    }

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
