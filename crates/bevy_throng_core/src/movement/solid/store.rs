//! The store of the room that agents take.

use super::{
    Solid, SolidFlags, SolidSettings,
    floor::{LONGEST_TRAIL, Occupancy},
    knots::{Knot, Knots},
    record_v1::{self, SolidRecord},
    record_v2::{self, StallRecord},
    record_v3::{KnotRecord, Record},
};
use crate::{
    agent::{Agent, Position},
    movement::{Motion, motion::MotionFlags, scratch::Walks},
    state::{
        Apply, Capture, Incoming, LoadError, OldData, Restore, Rows, Store, component_bytes, ensure,
    },
    tick::{TickClock, Turn},
    zone::Zones,
};
use bevy_ecs::{entity::EntityHashSet, prelude::*};
use throng_nav::{Direction, MoveClass, Spot};

pub(super) struct SolidStore;

impl Store for SolidStore {
    const IS_STORED_BY_POSITION: bool = true;
    const VERSION: u32 = 3;
    const IS_HASHED_IN_STRETCHES: bool = true;
    /// Before the walkers are put on open cells, which depends on their sides.
    const TURN: Turn = Turn::SOLIDS;
    type Record = Record;

    fn name() -> String {
        "bodies".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let (world, has_all) = (
            capture.world,
            capture.is_whole() && capture.is_first_stretch(),
        );
        let next = world.resource::<TickClock>().tick().saturating_add(1);
        let floors = world.resource::<Walks>().floors.iter().filter(|_| has_all);
        let trails = floors.flat_map(|(map, floor)| {
            let marked = floor.marked();
            marked.filter_map(move |(cell, occupancy)| {
                Some((
                    Spot { map, cell },
                    occupancy.trail_left(next)? as u16,
                    occupancy.heading() as u8,
                ))
            })
        });
        let sides = capture.agents().iter().filter_map(|&agent| {
            let side = world.get::<Motion>(agent)?.class.side();
            Some((capture.member(agent).filter(|_| side > 1)?, side))
        });
        let bodies = record_v1::Record {
            forbids_trading: has_all && !world.resource::<SolidSettings>().trading,
            sides: sides.collect(),
            trails: trails.collect(),
            solids: capture.rows(|_, agent, solid: &Solid| SolidRecord {
                beat: world.get(agent).map(Position::spot).and_then(|spot| {
                    let occupancy = world
                        .resource::<Walks>()
                        .floors
                        .get(spot.map)?
                        .at(spot.cell);
                    occupancy.is_of(agent).then(|| occupancy.beat())
                }),
                holds_ground: solid.holds_ground(),
                is_queued: solid.flags.contains(SolidFlags::QUEUED),
                trip_since: Some(solid.trip_since).filter(|&tick| tick != Solid::NO_TRIP),
                waiting_since: Some(solid.waiting_since).filter(|&tick| tick != 0),
                march: solid.march,
            }),
        };
        let (mut progress, mut detoured) = (Vec::new(), Vec::new());
        for (agent, solid) in capture.rows(|_, _, solid: &Solid| solid) {
            let stall = StallRecord {
                stalled_since: solid.stalled_since,
                steps_lost: solid.steps_lost,
                is_cornered: solid.flags.contains(SolidFlags::CORNERED),
                is_leaving: solid.flags.contains(SolidFlags::LEAVING),
                insists: solid.flags.contains(SolidFlags::INSISTS),
            };
            progress.extend((stall != StallRecord::default()).then_some((agent, stall)));
            detoured.extend(
                solid
                    .flags
                    .contains(SolidFlags::DETOURED)
                    .then_some((agent, ())),
            );
        }
        let rest = record_v2::Record { bodies, progress };
        let knots = world.resource::<Knots>().0.iter().filter(|_| has_all);
        let knots = Vec::from_iter(knots.map(|knot| {
            KnotRecord {
                members: Vec::from_iter(
                    knot.members
                        .iter()
                        .map(|&(agent, cell)| (capture.entity(agent), cell)),
                ),
                slides: Vec::from_iter(knot.slides.iter().map(|&(body, way)| (body, way as u8))),
                delay: knot.delay,
            }
        }));
        Record {
            rest,
            detoured,
            knots,
        }
    }

    fn migrate(old: OldData) -> Result<Record, String> {
        let rest = match old.version() {
            1 => record_v2::Record {
                bodies: old.read()?,
                progress: Vec::new(),
            },
            2 => old.read()?,
            _ => return old.refuse(),
        };
        Ok(Record {
            rest,
            ..Record::default()
        })
    }

    fn prepare(
        Record {
            rest,
            detoured,
            knots,
        }: Record,
        incoming: &Incoming,
    ) -> Result<Apply, LoadError> {
        let (record, progress) = (rest.bodies, rest.progress);
        incoming.expect_members(&detoured)?;
        incoming.expect_members(&progress)?;
        incoming.expect_members(&record.sides)?;
        incoming.expect_members(&record.solids)?;
        let fits = record
            .sides
            .iter()
            .all(|(_, side)| (2..=MoveClass::MAX_SIDE).contains(side));
        LoadError::unless(fits, "an agent has an impossible size")?;
        let are_short = record
            .trails
            .iter()
            .all(|&(_, ticks, _)| u32::from(ticks) + 1 < LONGEST_TRAIL);
        LoadError::unless(are_short, "a cell is left too slowly")?;
        Ok(Box::new(|restore| {
            apply(restore, record);
            // A part that is loaded begins its trips again.
            if restore.is_whole() {
                restore.finally(|restore| apply_progress(restore, progress, detoured));
                let knots = Vec::from_iter(knots.into_iter().map(|saved| knot(restore, saved)));
                restore.world.insert_resource(Knots(knots));
            }
        }))
    }

    fn bytes(world: &World) -> usize {
        component_bytes::<Solid>(world, |_| 0) + world.resource::<Walks>().floors.bytes()
    }

    fn check(world: &mut World) -> Result<(), String> {
        let mut agents = world.query::<(Entity, &Agent, &Position, &Motion, Option<&Solid>)>();
        let (floors, mut covered) = (&world.resource::<Walks>().floors, 0);
        for (entity, Agent { id, .. }, position, motion, solid) in agents.iter(world) {
            if !motion.is_solid() {
                continue;
            }
            let marks = SolidFlags::DEAD
                | SolidFlags::HAS_ASKED
                | SolidFlags::IN_HAND
                | SolidFlags::CANNOT_GO_ON
                | SolidFlags::CANNOT_BE_PUSHED;
            ensure!(
                solid.is_some_and(|solid| !solid.flags.intersects(marks)),
                "agent {id} should take no room"
            );
            for cell in motion.class.footprint(position.cell()).cells() {
                let occupancy = floors.get(position.spot.map).map(|floor| floor.at(cell));
                ensure!(
                    occupancy.is_some_and(|occupancy| occupancy.is_of(entity)),
                    "agent {id} does not have {cell} to itself"
                );
                covered += 1;
            }
        }
        let marked = floors.iter().flat_map(|(_, floor)| floor.marked());
        let held = marked
            .filter(|(_, occupancy)| occupancy.is_held() || occupancy.is_asked_for())
            .count();
        ensure!(
            held == covered,
            "{held} cells are held, and solid agents cover {covered}"
        );
        Ok(())
    }
}

fn knot(restore: &Restore, saved: KnotRecord) -> Knot {
    let (members, slides) = (saved.members.into_iter(), saved.slides.into_iter());
    Knot {
        members: members
            .map(|(agent, cell)| (restore.entity(agent), cell))
            .collect(),
        slides: slides
            .map(|(body, turn)| (body, Direction::East.turned(turn % 8)))
            .collect(),
        delay: saved.delay.min(u16::MAX.into()),
    }
}

fn apply_progress(restore: &mut Restore, progress: Rows<StallRecord>, detoured: Rows<()>) {
    for (agent, ()) in detoured {
        if let Some(mut solid) = restore.world.get_mut::<Solid>(restore.entity(agent)) {
            solid.flags.insert(SolidFlags::DETOURED);
        }
    }
    for (agent, saved) in progress {
        if let Some(mut solid) = restore.world.get_mut::<Solid>(restore.entity(agent)) {
            (solid.stalled_since, solid.steps_lost) = (saved.stalled_since, saved.steps_lost);
            solid.flags.set(SolidFlags::CORNERED, saved.is_cornered);
            solid.flags.set(SolidFlags::LEAVING, saved.is_leaving);
            solid.flags.set(SolidFlags::INSISTS, saved.insists);
        }
    }
}

fn apply(restore: &mut Restore, record: record_v1::Record) {
    let is_whole = restore.is_whole();
    if is_whole {
        restore.world.resource_mut::<Walks>().floors = Default::default();
        restore.world.resource_mut::<SolidSettings>().trading = !record.forbids_trading;
    }
    let standing = record
        .solids
        .iter()
        .map(|(at, saved)| (restore.entity(*at), saved.beat));
    let standing: Vec<_> = standing.collect();
    restore.attach(record.solids, move |restore, saved| {
        let mut flags = SolidFlags::empty();
        flags.set(SolidFlags::HOLDS_GROUND, saved.holds_ground);
        flags.set(SolidFlags::QUEUED, saved.is_queued);
        Solid {
            trip_since: saved
                .trip_since
                .map_or(Solid::NO_TRIP, |tick| restore.past(tick)),
            waiting_since: saved.waiting_since.filter(|_| is_whole).unwrap_or(0),
            march: saved.march,
            flags,
            ..Solid::default()
        }
    });
    restore.finally(move |restore| {
        for (agent, side) in record.sides {
            if let Some(mut motion) = restore.world.get_mut::<Motion>(restore.entity(agent)) {
                motion.class = motion.class.with_side(side);
            }
        }
        let next = restore.now.saturating_add(1);
        restore
            .world
            .resource_scope(|world, mut walks: Mut<Walks>| {
                // What the save says of these holds, even that there was no room for one.
                let known = EntityHashSet::from_iter(standing.iter().map(|&(agent, _)| agent));
                walks
                    .threads
                    .first()
                    .solids
                    .unplaced
                    .retain(|agent| !known.contains(agent));
                walks.floors.expect(world.resource::<Zones>().id_count());
                for (spot, ticks, turn) in record.trails.into_iter().filter(|_| is_whole) {
                    let trail = Occupancy::trail(
                        next.wrapping_add(ticks.into()),
                        Direction::East.turned(turn),
                    );
                    walks
                        .floors
                        .lay(spot.map, world.resource())
                        .inspect(|floor| floor.set(spot.cell, trail));
                }
                for (agent, beat) in standing
                    .into_iter()
                    .filter(|(_, beat)| beat.is_some() || !is_whole)
                {
                    let is_dead = world
                        .get::<Solid>(agent)
                        .is_some_and(|solid| solid.flags.contains(SolidFlags::DEAD));
                    if let Some(spot) = world
                        .get(agent)
                        .map(Position::spot)
                        .filter(|_| is_whole && !is_dead)
                        && let Some(floor) = walks.floors.lay(spot.map, world.resource())
                        && let Some(mut motion) = world.get_mut::<Motion>(agent)
                        && floor.size.contains(motion.class.footprint(spot.cell).max)
                        && floor.has_room(agent, spot.cell, motion.class)
                    {
                        floor.cover(
                            spot.cell,
                            motion.class,
                            Occupancy::of(agent, beat.unwrap_or(0)),
                        );
                        motion.flags.insert(MotionFlags::SOLID);
                    } else {
                        walks.place_later(agent);
                    }
                }
            });
    });
}
