//! Giving an order to a group.

use crate::{GroupOrder, Unit, UnitOrder, component::Duty, trail::Trail};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_platform::collections::HashSet;
use bevy_throng_core::{
    Agent, AgentId, OrderError, Orders, Position, SUBTICKS, TickClock,
    brain::{Actors, Alarm, Refusals},
    movement::{Formation, Motion},
    nav::{Cell, ClassView, Goal, MoveClass, RouteQuery, Spot},
    route::Routes,
    zone::Zones,
};
use std::{cmp::Reverse, sync::Arc};

/// So many units of one order begin in each tick.
const WOKEN_PER_TICK: usize = 8_192;
/// A group that would need longer to form up goes to its places as it is.
const LONGEST_FORMING_SECONDS: u32 = 30;

/// The orders for units.
pub trait UnitOrders {
    /// Gives units an order, in place of those that they have unless it is [queued](UnitOrder::queued). Where it
    /// names a place to go to, each gets a cell of its own there.
    fn command(&mut self, units: impl IntoIterator<Item = Entity>, order: impl Into<GroupOrder>);
}

impl UnitOrders for Orders<'_> {
    fn command(&mut self, units: impl IntoIterator<Item = Entity>, order: impl Into<GroupOrder>) {
        self.push(command, (Vec::from_iter(units), order.into()));
    }
}

struct Member {
    id: Option<AgentId>,
    entity: Entity,
    /// Where it will be when the order's turn comes.
    start: Spot,
    class: MoveClass,
    /// The subticks of a step.
    pace: u32,
    duty: Duty,
}

type Units<'w, 's> = Query<
    'w,
    's,
    (
        &'static Agent,
        &'static Position,
        &'static Motion,
        Option<&'static Unit>,
    ),
    Allow<Disabled>,
>;

fn command(
    In((units, given)): In<(Vec<Entity>, GroupOrder)>,
    mut agents: ParamSet<(
        Units,
        Actors<Unit, &mut Unit>,
        Query<&mut Alarm, Allow<Disabled>>,
    )>,
    (zones, clock): (Res<Zones>, Res<TickClock>),
    (mut routes, mut refusals): (Routes, Refusals),
) {
    let (mut members, known) = (Vec::with_capacity(units.len()), agents.p0());
    for entity in units {
        match enlist(entity, given, &known, &clock) {
            Ok(member) => members.push(member),
            Err(error) => refusals.report(entity, Err(error)),
        }
    }
    members.sort_unstable_by_key(|member| {
        (
            member.start.map,
            Reverse(member.class.side()),
            member.class,
            member.id,
        )
    });
    members.dedup_by_key(|member| member.entity);
    if let Some(goal) = given.order.place() {
        let mut taken = HashSet::new();
        for alike in members.chunk_by_mut(|a, b| (a.start.map, a.class) == (b.start.map, b.class)) {
            let Some(view) = zones.view(alike[0].start.map, alike[0].class) else {
                continue;
            };
            // Those who cannot reach each other form up apart.
            let mut rest = Vec::from_iter(alike);
            while let Some(region) = rest.first().map(|lead| view.region(lead.start.cell)) {
                let mut band = Vec::from_iter(
                    rest.extract_if(.., |member| view.region(member.start.cell) == region),
                );
                if let Some(centre) = view.closest(goal, region).filter(|_| region.is_some()) {
                    form_up(&mut band, (view, centre), given, &mut taken);
                    lay_trail(&mut band, (view, centre), given, (&mut routes, &clock));
                }
            }
        }
    }
    agents.p1().par_for_each(
        &mut members,
        |member| Some(member.entity),
        |actor, unit, member| {
            if !given.is_queued || unit.duties.is_empty() {
                actor.cancel(|_| true);
                actor.take_setback();
                unit.duties.clear();
                unit.begin_next();
            }
            enqueue(unit, member.duty.clone(), member.start.cell);
        },
    );
    let mut alarms = agents.p2();
    for (number, member) in members.iter().enumerate() {
        if let Ok(mut alarm) = alarms.get_mut(member.entity) {
            alarm.ring_within((number / WOKEN_PER_TICK) as u32, &clock);
        }
    }
}

fn enlist(
    entity: Entity,
    given: GroupOrder,
    units: &Units,
    clock: &TickClock,
) -> Result<Member, OrderError> {
    let (agent, position, motion, unit) = units.get(entity).map_err(|_| OrderError::NoSuchAgent)?;
    let unit = unit.ok_or_else(|| OrderError::Game("the agent is no `Unit`".into()))?;
    let earlier = &unit.duties[..if given.is_queued {
        unit.duties.len()
    } else {
        0
    }];
    if earlier.len() >= Unit::MAX_ORDERS {
        return Err(OrderError::Game(format!(
            "a unit can have {} orders",
            Unit::MAX_ORDERS
        )));
    }
    let last_place = earlier
        .iter()
        .rev()
        .filter(|duty| !duty.is_way_back)
        .find_map(|duty| duty.order.place());
    let hundredths = (motion.speed().walk() * 100.0).round() as u32;
    Ok(Member {
        id: agent.id(),
        entity,
        start: Spot {
            cell: last_place.unwrap_or(position.cell()),
            ..position.spot()
        },
        class: motion.class(),
        pace: SUBTICKS as u32 * 100 * clock.rate() / hundredths.max(1),
        duty: given.order.into(),
    })
}

fn middle(band: &[&mut Member]) -> Cell {
    let mean = |along: fn(Cell) -> u16| {
        (band
            .iter()
            .map(|member| u64::from(along(member.start.cell)))
            .sum::<u64>()
            / band.len() as u64) as u16
    };
    Cell {
        x: mean(|cell| cell.x),
        y: mean(|cell| cell.y),
        ..band[0].start.cell
    }
}

/// Gives each its own place.
fn form_up(
    band: &mut [&mut Member],
    (view, centre): (ClassView, Cell),
    given: GroupOrder,
    taken: &mut HashSet<Spot>,
) {
    let (from, map) = (middle(band), band[0].start.map);
    let way = (
        i32::from(centre.x) - i32::from(from.x),
        i32::from(centre.y) - i32::from(from.y),
    );
    let cells = Vec::from_iter(band.iter().map(|member| member.start.cell));
    let places = given.formation.places(
        view,
        (centre, given.facing.unwrap_or(way)),
        &cells,
        |cell| taken.contains(&Spot { map, cell }),
    );
    let is_cut_off = given
        .order
        .place()
        .is_some_and(|goal| view.is_open(goal) && goal != centre);
    for (member, place) in band.iter_mut().zip(places) {
        taken.extend(
            view.class()
                .footprint(place)
                .cells()
                .map(|cell| Spot { map, cell }),
        );
        member.duty.order = given.order.with_place(place);
        member.duty.is_cut_off = is_cut_off;
    }
}

fn lay_trail(
    band: &mut [&mut Member],
    (view, centre): (ClassView, Cell),
    given: GroupOrder,
    (routes, clock): (&mut Routes, &TickClock),
) {
    if band.len() < 2
        || given.formation == Formation::Blob
        || matches!(given.order, UnitOrder::Patrol(_))
    {
        return;
    }
    let Some(cell) = view.closest(middle(band), view.region(centre)) else {
        return;
    };
    let start = Spot {
        cell,
        ..band[0].start
    };
    let Ok(route) = routes.find(&RouteQuery::new(start, Goal::cell(centre)).class(view.class()))
    else {
        return;
    };
    let ticks_to_form = |member: &&mut Member| {
        let place = member.duty.order.place().unwrap_or(centre);
        let [x, y] = [
            (member.start.cell.x, cell.x, place.x, centre.x),
            (member.start.cell.y, cell.y, place.y, centre.y),
        ]
        .map(|(own, start, place, end)| {
            (i64::from(own) - i64::from(start) - i64::from(place) + i64::from(end)).unsigned_abs()
        });
        (x.max(y) + x.min(y) / 2) * u64::from(member.pace) / SUBTICKS
    };
    let forming = band.iter().map(ticks_to_form).max().unwrap_or(0);
    if forming <= u64::from(LONGEST_FORMING_SECONDS * clock.rate()) {
        let slowest = band.iter().map(|member| member.pace).max().unwrap_or(0);
        let trail = Arc::new(Trail::along(&route, (view, start), slowest, forming as u32));
        band.iter_mut()
            .for_each(|member| member.duty.trail = Some(trail.clone()));
    }
}

fn enqueue(unit: &mut Unit, duty: Duty, start: Cell) {
    match (
        duty.order,
        unit.duties.iter().position(|own| own.is_way_back),
    ) {
        (UnitOrder::Stop, _) => {}
        (UnitOrder::Patrol(_), Some(0)) => unit.duties.push(duty),
        (UnitOrder::Patrol(_), Some(way_back)) => unit.duties.insert(way_back, duty),
        (UnitOrder::Patrol(_), None) => {
            unit.duties.extend([
                duty,
                Duty {
                    is_way_back: true,
                    ..UnitOrder::Patrol(start).into()
                },
            ]);
        }
        _ => unit.duties.push(duty),
    }
}
