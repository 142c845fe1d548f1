//! The stores of steered routes and of danger. The traffic is the sum of the bookings, and is not saved.

use super::{
    layers::{Booking, CostLayers, ZoneDanger},
    queue::{SteeredRoute, Steering},
    read::Detour,
    record_v1::{DangerRecord, DangerRun, SteeredRecord},
    sheet::Sheet,
};
use crate::{
    agent::Agent,
    movement::{Motion, motion::MotionFlags, scratch::Walks},
    state::{Apply, Capture, Incoming, LoadError, Restore, Rows, Store, ensure},
    tick::Turn,
    zone::Zone,
};
use bevy_ecs::prelude::*;
use throng_nav::{Cell, MAX_LEVELS, MAX_SIDE, MoveClass, Route};

pub(super) struct SteeringStore;

impl Store for SteeringStore {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = Turn::MOVEMENT.then("steering");
    type Record = Rows<SteeredRecord>;

    fn name() -> String {
        "steering".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let routes = &capture.world.resource::<Steering>().routes;
        // A part that is loaded finds its routes again.
        let agents = if capture.is_whole() && !routes.is_empty() {
            capture.agents()
        } else {
            &[]
        };
        let rows = agents.iter().filter_map(|agent| {
            let own = routes.get(agent)?;
            let record = SteeredRecord {
                occasion: own.occasion,
                due: own.due,
                calm_until: own.calm_until,
                changes: own.changes,
                booking: (
                    own.booking.from,
                    (&own.booking.route).into(),
                    own.booking.side,
                ),
                detour: own.detour.map(|own| (own.cause, own.near, own.extra_steps)),
            };
            Some((capture.member(*agent)?, record))
        });
        rows.collect()
    }

    fn forget(world: &mut World) {
        *world.resource_mut() = Steering::default();
        world.resource_mut::<Walks>().layers.flows.clear();
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        let mut routes = Vec::new();
        for (agent, saved) in record.into_iter().filter(|_| incoming.is_whole()) {
            let (from, route, side) = saved.booking;
            let route = Route::from(route);
            let is_sound =
                side <= MoveClass::MAX_SIDE && route.spots(from).all(|spot| is_possible(spot.cell));
            LoadError::unless(is_sound, "a route is booked off every map")?;
            let (booking, queued) = (Booking { from, route, side }, (saved.occasion, saved.due));
            routes.push((
                agent,
                booking,
                queued,
                (saved.calm_until, saved.changes, saved.detour),
            ));
        }
        Ok(Box::new(move |restore: &mut Restore| {
            restore.finally(move |restore| {
                for (agent, booking, (occasion, due), (calm_until, changes, detour)) in routes {
                    let agent = restore.entity(agent);
                    let Some(&Agent { id, .. }) = restore.world.get(agent) else {
                        continue;
                    };
                    if let Some(mut motion) = restore.world.get_mut::<Motion>(agent) {
                        motion.flags.insert(MotionFlags::STEERED);
                    }
                    restore
                        .world
                        .resource_mut::<Walks>()
                        .layers
                        .book(&booking, 1);
                    let detour = detour.map(|(cause, near, extra_steps)| Detour {
                        cause,
                        near,
                        extra_steps,
                    });
                    let route = SteeredRoute {
                        id,
                        occasion,
                        due,
                        calm_until,
                        changes,
                        booking,
                        detour,
                    };
                    restore
                        .world
                        .resource_mut::<Steering>()
                        .insert(agent, route);
                }
            });
        }))
    }

    fn bytes(world: &World) -> usize {
        let routes = world.resource::<Steering>().routes.values();
        let own =
            routes.map(|own| size_of::<(Entity, SteeredRoute)>() + own.booking.route.heap_bytes());
        let flows = world.resource::<Walks>().layers.flows.values();
        own.chain(flows.map(Sheet::bytes)).sum()
    }

    fn check(world: &mut World) -> Result<(), String> {
        let (steering, mut sum) = (world.resource::<Steering>(), CostLayers::default());
        for (&agent, own) in &steering.routes {
            let is_marked = |motion: &Motion| motion.flags.contains(MotionFlags::STEERED);
            ensure!(
                world.get(agent).is_some_and(is_marked)
                    && steering.queues[own.occasion as usize].get(&(own.due, own.id))
                        == Some(&agent),
                "the steered route of agent {} is stale",
                own.id
            );
            sum.book(&own.booking, 1);
        }
        let queued: usize = steering.queues.iter().map(|queue| queue.len()).sum();
        ensure!(
            queued == steering.routes.len(),
            "a route is queued to be steered twice"
        );
        let cells = |layers: &CostLayers| {
            let flows = layers.flows.iter();
            Vec::from_iter(
                flows.flat_map(|(&map, sheet)| sheet.iter().map(move |cell| (map, cell))),
            )
        };
        ensure!(
            cells(&sum) == cells(&world.resource::<Walks>().layers),
            "the traffic is not the sum of the bookings"
        );
        Ok(())
    }
}

fn is_possible(cell: Cell) -> bool {
    cell.x < MAX_SIDE && cell.y < MAX_SIDE && cell.level < MAX_LEVELS
}

pub(super) struct DangerStore;

impl Store for DangerStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = Turn::MOVEMENT.then("danger");
    type Record = Rows<DangerRecord>;

    fn name() -> String {
        "danger".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let dangers = &capture.world.resource::<Walks>().layers.dangers;
        let rows = capture.rows(|_, zone, _: &Zone| dangers.get(&zone));
        let rows = rows.into_iter().filter_map(|(zone, danger)| {
            let ZoneDanger { sheets, raised } = danger?;
            let sheets = sheets.iter().map(|(&whose, sheet)| (whose, runs(sheet)));
            Some((
                zone,
                DangerRecord {
                    raised: *raised,
                    sheets: sheets.collect(),
                },
            ))
        });
        rows.collect()
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        let sheets = record.iter().flat_map(|(_, zone)| &zone.sheets);
        let fits = |(first, run): &DangerRun| {
            is_possible(*first) && run.len() <= usize::from(MAX_SIDE - first.x)
        };
        LoadError::unless(
            sheets.flat_map(|(_, runs)| runs).all(fits),
            "danger lies off every map",
        )?;
        Ok(Box::new(|restore| {
            if restore.is_whole() {
                restore.world.resource_mut::<Walks>().layers.dangers.clear();
            }
            for (zone, saved) in record {
                let mut danger = ZoneDanger {
                    raised: restore.past(saved.raised),
                    ..ZoneDanger::default()
                };
                for (whose, runs) in saved.sheets {
                    let sheet = danger.sheets.entry(whose).or_default();
                    for (first, run) in runs {
                        (first.x..)
                            .zip(run)
                            .for_each(|(x, own)| sheet.update(Cell { x, ..first }, |_| own));
                    }
                }
                let zone = restore.entity(zone);
                restore
                    .world
                    .resource_mut::<Walks>()
                    .layers
                    .dangers
                    .insert(zone, danger);
            }
        }))
    }

    fn bytes(world: &World) -> usize {
        let zones = world.resource::<Walks>().layers.dangers.values();
        zones
            .flat_map(|zone| zone.sheets.values())
            .map(Sheet::bytes)
            .sum()
    }
}

fn runs(sheet: &Sheet<u8>) -> Vec<DangerRun> {
    let mut runs = Vec::<DangerRun>::new();
    for (cell, danger) in sheet.iter() {
        match runs.last_mut() {
            Some((first, run)) if first.offset(run.len() as i32, 0) == Some(cell) => {
                run.push(danger)
            }
            _ => runs.push((cell, vec![danger])),
        }
    }
    runs
}
