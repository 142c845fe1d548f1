//! A game's own costs over a map, which may change in every tick.

use super::{layers::walking_steps, queue::Steering, review::HORIZON};
use crate::{
    action::{OrderError, Orders},
    agent::{Agent, Faction, Position},
    movement::{Motion, scratch::Walks},
    tick::{TickClock, elapsed, parallel::lock},
    zone::{CellsMoved, Zone, Zones},
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use std::sync::Mutex;
use throng_nav::{Area, Cell, MAX_SIDE};

/// How much agents would rather keep off each cell of an area. See [`Orders::set_danger`].
///
/// A cell's danger is in tenths of a step: a step on a cell of 50 counts as six when a route
/// is chosen. It slows nobody, and closes nothing.
#[derive(Clone, Debug)]
#[must_use]
pub struct DangerMap {
    area: Area,
    /// Row by row, or one for all.
    dangers: Vec<u8>,
    faction: Option<Faction>,
}

impl DangerMap {
    /// The same on every cell. 0 clears the area.
    pub fn even(area: Area, danger: u8) -> Self {
        Self {
            area: Area::new(area.min, area.max),
            dangers: vec![danger],
            faction: None,
        }
    }

    /// Each cell's own.
    pub fn from_fn(area: Area, danger: impl FnMut(Cell) -> u8) -> Self {
        let Area { min, max } = Area::new(area.min, area.max);
        let max = Area::around(min, MAX_SIDE).nearest_to(max);
        let area = Area { min, max };
        Self {
            area,
            dangers: area.cells().map(danger).collect(),
            faction: None,
        }
    }

    /// Only this faction heeds it, on top of the danger that is set for everybody.
    pub fn for_faction(self, faction: Faction) -> Self {
        let faction = Some(faction);
        Self { faction, ..self }
    }

    fn at(&self, cell: Cell) -> u8 {
        let Area { min, max } = self.area;
        let row = usize::from(cell.y - min.y) * (usize::from(max.x - min.x) + 1);
        let own = self.dangers.get(row + usize::from(cell.x - min.x));
        own.or(self.dangers.first()).copied().unwrap_or(0)
    }
}

impl Orders<'_> {
    /// Sets the danger of an area of a zone, in place of what it had. It is no edit of the map, and is
    /// cheap enough for every tick. Those under way, solid or not, notice it within a second.
    ///
    /// It is refused with [`OrderError::OffMap`] if none of the area is on the map.
    pub fn set_danger(&mut self, zone: Entity, danger: DangerMap) {
        self.push_fallible(zone, set_danger, (zone, danger));
    }
}

fn set_danger(
    In((zone, danger)): In<(Entity, DangerMap)>,
    (zones, clock): (Res<Zones>, Res<TickClock>),
    mut walks: ResMut<Walks>,
) -> Result<(), OrderError> {
    let size = zones.grid(zone).ok_or(OrderError::NoSuchZone)?.size();
    let area = size
        .clip(danger.area)
        .ok_or(OrderError::OffMap(danger.area.min))?;
    let own = walks.layers.dangers.entry(zone).or_default();
    let sheet = own.sheets.entry(danger.faction).or_default();
    for cell in area.cells() {
        sheet.update(cell, |old| {
            let new = danger.at(cell);
            own.raised = if new > old { clock.tick() } else { own.raised };
            new
        });
    }
    own.sheets.retain(|_, sheet| !sheet.is_empty());
    if own.sheets.is_empty() {
        walks.layers.dangers.remove(&zone);
    }
    Ok(())
}

pub(super) fn follow_cells(moved: On<CellsMoved>, mut walks: ResMut<Walks>) {
    let own = walks.layers.dangers.get_mut(&moved.zone);
    for sheet in own.into_iter().flat_map(|own| own.sheets.values_mut()) {
        for (cell, danger) in std::mem::take(sheet).iter() {
            sheet.update(moved.cell(cell), |other| other.max(danger));
        }
    }
}

/// For a second after danger has risen, has a share of the zone's walkers look ahead in each tick.
pub(super) fn warn_walkers(
    mut walks: ResMut<Walks>,
    mut steering: ResMut<Steering>,
    (zones, clock): (Query<(), (With<Zone>, Allow<Disabled>)>, Res<TickClock>),
    mut walkers: Query<(Entity, &Agent, &Position, &mut Motion, Option<&Faction>)>,
) {
    if walks.layers.dangers.is_empty() {
        return;
    }
    walks.layers.dangers.retain(|&zone, _| zones.contains(zone));
    let (layers, now, rate) = (&walks.layers, clock.tick(), clock.rate());
    let is_new = |raised| elapsed(raised, now) <= rate;
    if !layers.dangers.values().any(|zone| is_new(zone.raised)) {
        return;
    }
    let _span = tracing::info_span!("danger").entered();
    let warned = Mutex::new(Vec::new());
    walkers
        .par_iter()
        .for_each(|(entity, agent, position, motion, faction)| {
            let has_turn = agent.id.0 % u64::from(rate) == u64::from(now % rate);
            if !has_turn
                || layers
                    .dangers
                    .get(&position.zone)
                    .is_none_or(|zone| !is_new(zone.raised))
            {
                return;
            }
            let who = (motion.class, faction.copied().unwrap_or_default());
            let (surcharges, mut at) = (layers.surcharges(position, who, false), position.cell());
            let steps = walking_steps(&motion.route).take(HORIZON).position(|way| {
                at = at.toward(way, 1);
                surcharges.danger(at) > 0
            });
            steps.inspect(|&steps| lock(&warned).push((entity, steps)));
        });
    for (entity, steps) in lock(&warned).drain(..) {
        if let Ok((_, agent, _, mut motion, _)) = walkers.get_mut(entity) {
            let deadline = now.saturating_add(motion.ticks_for(steps));
            steering.warn(
                (entity, agent.id),
                motion.bypass_change_detection(),
                deadline,
            );
        }
    }
}
