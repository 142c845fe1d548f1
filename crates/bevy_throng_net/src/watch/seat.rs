//! One client's view, and the frames that keep it up to date.

use super::{Audience, atlas::Atlas, shadow::Shadows};
use crate::{
    crowd::frame::{Change, Head, MapNews, append, write},
    show::Shown,
    wire::Reply,
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng::{prelude::*, zone::ZoneName};

/// So that one who walks along the edge of a view does not come and go with each step.
const MARGIN: u16 = 2;

pub(super) struct Seat {
    pub(super) avatar: Entity,
    range: u16,
    /// The avatar's id, zone and cell, once it has them.
    eye: Option<(AgentId, Entity, Cell)>,
    /// The zone whose map the client has.
    opened: Option<Entity>,
    /// The shadow in each of the client's slots.
    slots: Vec<Option<u32>>,
    /// The shadows that this tick's survey has found for it.
    pub(super) sighted: Vec<u32>,
    pub(super) orders: Vec<(AgentId, Vec<u8>)>,
}

impl Seat {
    pub(super) fn new(avatar: Entity, range: u16) -> Self {
        Self {
            avatar,
            range,
            eye: None,
            opened: None,
            slots: Vec::new(),
            sighted: Vec::new(),
            orders: Vec::new(),
        }
    }

    pub(super) fn look_from(&mut self, id: Option<AgentId>, at: &Position, starts_over: bool) {
        self.eye = id.map(|id| (id, at.zone(), at.cell()));
        self.opened = self
            .opened
            .filter(|&zone| zone == at.zone() && !starts_over);
    }

    pub(super) fn areas(&self) -> impl Iterator<Item = (Entity, Area)> + use<> {
        let range = self.range + MARGIN;
        self.eye.into_iter().flat_map(move |(_, zone, cell)| {
            let levels = cell.level.saturating_sub(1)..=cell.level.saturating_add(1);
            levels.map(move |level| (zone, Area::around(cell.on_level(level), range)))
        })
    }

    /// `frame` is a number that no other frame has.
    fn write_changes(
        &mut self,
        shadows: &mut Shadows,
        (tick, frame): (u32, u64),
        bytes: &mut Vec<u8>,
    ) {
        let Some((_, zone, eye)) = self.eye else {
            return;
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
                let is_near = cell.distance(eye) <= self.range + MARGIN
                    && cell.level.abs_diff(eye.level) <= 1;
                shadow.round == shadows.round && shadow.zone == zone && is_near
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
            if shadow.frame == frame || shadow.walker.cell.distance(eye) > self.range {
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
    names: Query<&ZoneName, Allow<Disabled>>,
    mut frames: Local<u64>,
) {
    let _span = tracing::info_span!("frames").entered();
    let (Audience { seats, outbox }, tick) = (audience.into_inner(), clock.tick());
    for (&client, seat) in seats {
        let Some(((avatar, zone, _), grid)) =
            seat.eye.and_then(|eye| Some((eye, zones.grid(eye.1)?)))
        else {
            seat.opened = None;
            continue;
        };
        let sheet = atlas.sheet(&zones, zone, grid);
        let map = if seat.opened.replace(zone).is_none() || sheet.is_new {
            seat.slots.clear();
            MapNews::Opening {
                avatar,
                tick_rate: clock.rate() as u8,
                name: names.get(zone).ok().cloned(),
                components: shown.0.iter().map(|(name, _)| (*name).into()).collect(),
                map: sheet.packed(grid),
            }
        } else if sheet.patches.is_empty() {
            MapNews::None
        } else {
            MapNews::Edited(
                sheet.patches.clone(),
                sheet.has_new_ways.then(|| sheet.ways.clone()),
            )
        };
        let mut bytes = Vec::with_capacity(128);
        write(&mut bytes, &Head { tick, map });
        *frames += 1;
        seat.write_changes(&mut shadows, (tick, *frames), &mut bytes);
        outbox.push((client, Reply::Frame(bytes)));
    }
}
