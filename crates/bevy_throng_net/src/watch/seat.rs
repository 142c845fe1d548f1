//! One client's view, and the frames that keep it up to date.

use super::{
    Audience,
    atlas::{Atlas, SheetKey},
    delivery::Delivery,
    scenery::Scenery,
    shadow::{Shadow, Shadows},
};
use crate::{
    crowd::{
        frame::{Change, Legs, News, Opening, append, write},
        thing::Window,
    },
    show::Shown,
    wire::{Order, Reply},
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng::{prelude::*, sense::Fog, spatial::Faction, zone::ZoneName};
use std::ops::RangeInclusive;

/// So that one who walks along the edge of a view does not come and go with each step.
const MARGIN: u16 = 2;

pub(super) struct Seat {
    pub(super) avatar: Entity,
    range: u16,
    /// The avatar's id, zone and cell, once it has them.
    eye: Option<(AgentId, Entity, Cell)>,
    /// The highest level of that zone, if it has heights.
    top_level: Option<u16>,
    /// The map that the client has.
    opened: Option<SheetKey>,
    /// The shadow in each of the client's slots.
    slots: Vec<Option<u32>>,
    /// The shadows that this tick's survey has found for it.
    pub(super) sighted: Vec<u32>,
    delivery: Delivery,
    /// The blocks whose things the client has.
    window: Option<Window>,
    /// As the client knows them.
    legs: Option<Legs>,
    pub(super) orders: Vec<Order>,
    /// The last mark among this tick's orders.
    pub(super) taken: Option<u16>,
    /// The frames that the client has yet to acknowledge.
    pub(super) unanswered: u32,
    /// The client looks at nothing, and gets a new view when it does again.
    pub(super) is_resting: bool,
}

impl Seat {
    pub(super) fn new(avatar: Entity, range: u16) -> Self {
        Self {
            avatar,
            range,
            eye: None,
            top_level: None,
            opened: None,
            slots: Vec::new(),
            sighted: Vec::new(),
            delivery: Delivery::default(),
            window: None,
            legs: None,
            orders: Vec::new(),
            taken: None,
            unanswered: 0,
            is_resting: false,
        }
    }

    pub(super) fn look_from(
        &mut self,
        id: Option<AgentId>,
        (at, zones): (&Position, &Zones),
        starts_over: bool,
    ) {
        let heights = zones.grid(at.zone()).and_then(Grid::heights);
        self.top_level = heights.map(|heights| heights.size().levels() - 1);
        let id = id.filter(|_| !self.is_resting);
        self.eye = id.map(|id| (id, at.zone(), at.cell()));
        self.opened = self
            .opened
            .filter(|&(zone, _)| zone == at.zone() && !starts_over);
    }

    /// Where a zone has heights, its floors go on from level to level, so all are shown.
    fn levels(&self, eye: Cell) -> RangeInclusive<u16> {
        let beside = eye.level.saturating_sub(1)..=eye.level.saturating_add(1);
        self.top_level.map_or(beside, |top| 0..=top)
    }

    pub(super) fn areas(&self) -> impl Iterator<Item = (Entity, Area)> + use<> {
        let range = self.range + MARGIN;
        let eye = self
            .eye
            .map(|(_, zone, cell)| (zone, cell, self.levels(cell)));
        eye.into_iter().flat_map(move |(zone, cell, levels)| {
            levels.map(move |level| (zone, Area::around(cell.on_level(level), range)))
        })
    }

    /// `frame` is a number that no other frame has.
    fn write_changes(
        &mut self,
        shadows: &mut Shadows,
        (tick, frame): (u32, u64),
        (fog, faction): (&Fog, Faction),
        bytes: &mut Vec<u8>,
    ) {
        let Some((_, zone, eye)) = self.eye else {
            return;
        };
        let (fog, levels) = (fog.view(zone, faction), self.levels(eye));
        let perceives = |shadow: &Shadow| {
            fog.is_none_or(|fog| shadow.is_perceived_by((self.avatar, faction), fog))
        };
        let (mut last, mut scratch) = (0, Vec::new());
        let mut emit = |slot: usize, changes: &[u8]| {
            if !changes.is_empty() {
                write(
                    bytes,
                    &(slot as i32 - std::mem::replace(&mut last, slot as i32)),
                );
                bytes.extend_from_slice(changes);
            }
        };
        append(&mut scratch, Change::Leave);
        for (slot, held) in self.slots.iter_mut().enumerate() {
            let Some(number) = *held else { continue };
            let shadow = shadows.all[number as usize].as_mut().filter(|shadow| {
                let cell = shadow.walker.cell;
                let is_near =
                    cell.distance(eye) <= self.range + MARGIN && levels.contains(&cell.level);
                shadow.round == shadows.round && shadow.zone == zone && is_near && perceives(shadow)
            });
            match shadow {
                Some(shadow) => {
                    shadow.frame = frame;
                    emit(slot, &shadow.news);
                }
                None => {
                    *held = None;
                    emit(slot, &scratch);
                }
            }
        }
        let mut slot = 0;
        for &number in &self.sighted {
            let Some(shadow) = &shadows.all[number as usize] else {
                continue;
            };
            if shadow.frame == frame
                || shadow.walker.cell.distance(eye) > self.range
                || !perceives(shadow)
            {
                continue;
            }
            slot += self.slots[slot..]
                .iter()
                .take_while(|held| held.is_some())
                .count();
            self.slots.resize(self.slots.len().max(slot + 1), None);
            self.slots[slot] = Some(number);
            scratch.clear();
            shadow.introduce(tick, &mut scratch);
            emit(slot, &scratch);
        }
    }
}

pub(super) fn write_frames(
    (audience, mut shadows, mut atlas): (ResMut<Audience>, ResMut<Shadows>, ResMut<Atlas>),
    (zones, clock, shown): (Res<Zones>, Res<TickClock>, Res<Shown>),
    (scenery, fog): (Res<Scenery>, Res<Fog>),
    factions: Query<&Faction, Allow<Disabled>>,
    bodies: Query<(&Motion, Has<Solid>)>,
    names: Query<&ZoneName, Allow<Disabled>>,
    mut frames: Local<u64>,
) {
    let _span = tracing::info_span!("frames").entered();
    let (Audience { seats, outbox }, tick) = (audience.into_inner(), clock.tick());
    let faction_of = |seat: &Seat| factions.get(seat.avatar).copied().unwrap_or_default();
    // A client times and draws each step by its ground, so it learns that of whomever it is shown.
    for seat in seats.values() {
        let faction = faction_of(seat);
        if let Some((_, zone, _)) = seat.eye
            && let Some((grid, own_fog)) = zones.grid(zone).zip(fog.view(zone, faction))
        {
            let sheet = atlas.sheet((zone, Some(faction)), (&zones, &fog), grid);
            let sighted = (seat.sighted.iter()).flat_map(|&number| &shadows.all[number as usize]);
            let shown = sighted.filter(|own| own.is_perceived_by((seat.avatar, faction), own_fog));
            sheet.uncover(grid, shown.map(|shadow| shadow.walker.cell));
        }
    }
    for (&client, seat) in seats {
        let Some(((avatar, zone, eye), grid)) =
            seat.eye.and_then(|eye| Some((eye, zones.grid(eye.1)?)))
        else {
            seat.opened = None;
            continue;
        };
        let faction = faction_of(seat);
        let key = (zone, fog.view(zone, faction).map(|_| faction));
        let sheet = atlas.sheet(key, (&zones, &fog), grid);
        let mut bytes = Vec::with_capacity(128);
        write(&mut bytes, &tick);
        if seat.opened.replace(key) != Some(key) || sheet.is_new {
            seat.slots.clear();
            seat.delivery.start_over(grid);
            (seat.window, seat.legs) = (None, None);
            let size = grid.size();
            let opening = Opening {
                avatar,
                tick_rate: clock.rate() as u8,
                name: names.get(zone).ok().cloned(),
                components: shown.0.iter().map(|(name, _)| (*name).into()).collect(),
                size: [size.width(), size.height(), size.levels()],
                space: grid.heights().map(|heights| *heights.space()),
                table: grid.table().clone(),
                ways: sheet.ways.clone(),
            };
            write(&mut bytes, &News::Opening(opening.into()));
        } else if !sheet.patches.is_empty() || sheet.way_changes.is_some() {
            let ways = sheet.way_changes.clone();
            write(&mut bytes, &News::Edited(sheet.patches.clone(), ways));
        }
        let view = (eye, seat.range);
        (seat.delivery).write((sheet, grid), view, seat.unanswered, &mut bytes);
        seat.unanswered += 1;
        let window = Window::around(eye, seat.range, seat.levels(eye));
        scenery.write(key, seat.window.replace(window), window, &mut bytes);
        if let Ok((motion, is_solid)) = bodies.get(seat.avatar) {
            let speed = motion.speed();
            let legs = Legs { speed, is_solid };
            if seat.legs.replace(legs) != Some(legs) {
                write(&mut bytes, &News::Legs(legs));
            }
        }
        if let Some(mark) = seat.taken.take() {
            write(&mut bytes, &News::Taken(mark));
        }
        write(&mut bytes, &News::End);
        *frames += 1;
        seat.write_changes(&mut shadows, (tick, *frames), (&fog, faction), &mut bytes);
        outbox.push((client, Reply::Frame(bytes)));
    }
}
