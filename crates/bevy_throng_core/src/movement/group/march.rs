//! One order for a group.

use super::formation::{Formation, Layout};
use crate::{
    action::{IntentHandle, OrderError, Orders, Slots, Target, Task, pool::IntentPool},
    agent::{Agent, AgentId, Position},
    movement::{GoTo, Motion, MoveArgument, scratch::Walks},
    tick::TickClock,
    zone::Zones,
};
use bevy_ecs::{entity::Entities, entity_disabling::Disabled, prelude::*, system::SystemParam};
use bevy_platform::collections::HashSet;
use std::{cmp::Reverse, collections::BTreeMap};
use throng_nav::{Cell, Direction, MapId, MoveClass, Spot};

/// Where a group goes, and how. See [`Orders::march`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct March {
    target: Target,
    formation: Formation,
    facing: Option<(i32, i32)>,
    runs: bool,
    keeps_pace: bool,
}

impl March {
    /// To a cell, a cell of another zone, or where an agent is now.
    pub fn to(target: impl Into<Target>) -> Self {
        Self {
            target: target.into(),
            formation: Formation::default(),
            facing: None,
            runs: false,
            keeps_pace: false,
        }
    }

    /// Ends in this shape, and not in a blob.
    pub fn formation(self, formation: Formation) -> Self {
        Self { formation, ..self }
    }

    /// The formation faces this way, in columns and rows. By default it faces along the row or the column
    /// that is nearest to the way that the group comes.
    pub fn facing(self, columns: i32, rows: i32) -> Self {
        Self {
            facing: Some((columns, rows)),
            ..self
        }
    }

    /// Runs.
    pub fn running(self) -> Self {
        Self { runs: true, ..self }
    }

    /// Nobody goes faster than the slowest does when the order is given.
    pub fn keeping_pace(self) -> Self {
        Self {
            keeps_pace: true,
            ..self
        }
    }
}

impl Orders<'_> {
    /// Sends agents to a place, each to a cell of its own, in place of any earlier order to move.
    ///
    /// Each gets a [`GoTo`] that ends as close as it can. The handles are in the order of `agents`.
    /// If the pool fills up, those before that point march and the error is returned.
    pub fn march(
        &mut self,
        agents: impl IntoIterator<Item = Entity>,
        march: March,
    ) -> Result<Vec<IntentHandle>, OrderError> {
        let go_to = GoTo::new(march.target).or_closest();
        let task = Task::new(if march.runs { go_to.running() } else { go_to }).replacing();
        let mut handles = Vec::new();
        let mut agents = agents.into_iter();
        let started = agents
            .try_for_each(|agent| self.start(agent, task.clone()).map(|one| handles.push(one)));
        let enlist = |In(order), mut marches: ResMut<PendingMarches>| marches.0.push(order);
        self.push(enlist, (handles.clone(), march));
        started.map(|()| handles)
    }
}

#[derive(Clone, Copy)]
struct Marcher {
    id: AgentId,
    handle: IntentHandle,
    spot: Spot,
}

/// The marches of this intake. They get their places after all its orders, when it is known who is
/// about to leave them.
#[derive(Resource, Default)]
pub(crate) struct PendingMarches(Vec<(Vec<IntentHandle>, March)>);

#[derive(SystemParam)]
pub(crate) struct MarchContext<'w, 's> {
    agents: Query<
        'w,
        's,
        (
            &'static Agent,
            &'static Position,
            &'static Motion,
            &'static Slots,
        ),
        Allow<Disabled>,
    >,
    pool: Res<'w, IntentPool>,
    zones: Res<'w, Zones>,
    clock: Res<'w, TickClock>,
    walks: Res<'w, Walks>,
    entities: &'w Entities,
}

pub(crate) fn assign_places(mut marches: ResMut<PendingMarches>, context: MarchContext) {
    for (handles, march) in marches.0.drain(..) {
        form_up(handles, march, &context);
    }
}

/// Aims each move at its own place.
fn form_up(handles: Vec<IntentHandle>, march: March, context: &MarchContext) {
    let MarchContext {
        agents,
        pool,
        zones,
        clock,
        walks,
        entities,
    } = context;
    let mut slowest = u16::MAX;
    let (zone, centre) = match march.target {
        Target::Cell(cell) => (None, cell),
        Target::InZone(zone, cell) => (Some(zone), cell),
        Target::Agent(other) => match agents.get(other) {
            Ok((_, position, ..)) => (Some(position.zone), position.cell()),
            Err(_) => return,
        },
    };
    // The widest go first, and those who cannot reach each other's places each have their own.
    let mut squads = BTreeMap::<(MapId, Reverse<u8>, MoveClass), Vec<Marcher>>::new();
    for handle in handles {
        let Some(entity) = pool.resolve(handle).map(|intent| intent.agent) else {
            continue;
        };
        let Ok((&Agent { id, .. }, &Position { spot, .. }, motion, _)) = agents.get(entity) else {
            continue;
        };
        slowest = slowest.min(motion.speed.hundredths_when(march.runs));
        let map = zone
            .map_or(Some(spot.map), |zone| zones.map(zone))
            .unwrap_or(Position::NO_MAP);
        let squad = squads.entry((map, Reverse(motion.class.side()), motion.class));
        squad.or_default().push(Marcher { id, handle, spot });
    }
    let first = squads
        .values()
        .flatten()
        .map(|marcher| marcher.id.0)
        .min()
        .unwrap_or(0);
    let argument = MoveArgument {
        runs: march.runs,
        or_closest: true,
        speed_limit: if march.keeps_pace { slowest } else { 0 },
        tag: ((u64::from(clock.tick()) * 61 + first) % u64::from(MoveArgument::LAST_TAG)) as u16
            + 1,
        is_march: true,
        ..MoveArgument::default()
    };
    let (mut given, mut last_map) = (HashSet::new(), None);
    for ((map, _, class), mut squad) in squads {
        let Some(view) = zones.view(map, class) else {
            continue;
        };
        if last_map.replace(map) != Some(map) {
            given.clear();
        }
        let is_taken = |cell| {
            let holder = walks
                .floors
                .get(map)
                .and_then(|floor| floor.at(cell).holder(entities));
            let holder = holder.and_then(|holder| agents.get(holder).ok());
            holder.is_some_and(|(.., slots)| pool.list(slots.head).all(|(_, own)| !own.is_move()))
        };
        let region = |marcher: &Marcher| {
            view.region(marcher.spot.cell)
                .filter(|_| marcher.spot.map == map)
        };
        // Regions are numbered by the history of edits, so they are taken in the order of their members.
        squad.sort_unstable_by_key(|marcher| marcher.id);
        while let Some(&lead) = squad.first() {
            let band: Vec<_> = squad
                .extract_if(.., |other| region(other) == region(&lead))
                .collect();
            let Some(start) = view.closest(centre, region(&lead)) else {
                continue;
            };
            let ahead = march
                .facing
                .unwrap_or_else(|| facing(&band, Spot { map, cell: start }).offset());
            let layout = Layout::new(march.formation, (start, ahead), band.len(), class);
            let cells = Vec::from_iter(band.iter().map(|marcher| marcher.spot.cell));
            let places = layout.assign(view, &cells, is_taken, &mut given);
            let is_cut_off =
                start.level != centre.level || start.distance(centre) >= class.side().into();
            for (marcher, cell) in band.iter().zip(places) {
                let target = zone.map_or(Target::Cell(cell), |zone| Target::InZone(zone, cell));
                pool.update(marcher.handle.index(), |entry| {
                    *entry = entry.aimed_at(Some(target));
                    entry.argument = MoveArgument {
                        is_cut_off,
                        ..argument
                    }
                    .pack();
                });
            }
        }
    }
}

fn facing(band: &[Marcher], goal: Spot) -> Direction {
    let here = band
        .iter()
        .filter(|marcher| marcher.spot.map == goal.map)
        .map(|marcher| marcher.spot.cell);
    let (dx, dy) = here.fold((0, 0), |(dx, dy): (i64, i64), Cell { x, y, .. }| {
        (
            dx + i64::from(goal.cell.x) - i64::from(x),
            dy + i64::from(goal.cell.y) - i64::from(y),
        )
    });
    match dx.abs() >= dy.abs() {
        true => Direction::from_signs(dx.signum() as i32, 0),
        false => Direction::from_signs(0, dy.signum() as i32),
    }
}
