//! The store of who is on which side.

use super::{Dead, Enmity, Faction, Provokes, record_v1::Record};
use crate::{
    state::{Apply, Capture, Incoming, LoadError, Store, component_bytes},
    tick::Turn,
};
use bevy_ecs::prelude::*;

pub(super) struct FactionStore;

impl Store for FactionStore {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = super::TURN;
    type Record = Record;

    fn name() -> String {
        "factions".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        Record {
            factions: capture.rows(|_, _, &faction: &Faction| faction),
            provoking: capture.marked::<Provokes>(),
            dead: capture.marked::<Dead>(),
        }
    }

    fn forget(world: &mut World) {
        world.resource_mut::<super::SpatialIndex>().clear();
    }

    fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record.factions)?;
        incoming.expect_members(&record.provoking)?;
        incoming.expect_members(&record.dead)?;
        Ok(Box::new(|restore| {
            restore.attach_early(record.factions, |_, faction| faction);
            restore.attach(record.provoking, |_, ()| Provokes);
            restore.attach(record.dead, |_, ()| Dead);
        }))
    }

    fn bytes(world: &World) -> usize {
        component_bytes::<Faction>(world, |_| 0) + world.resource::<super::SpatialIndex>().bytes()
    }

    fn check(world: &mut World) -> Result<(), String> {
        super::index::check(world)
    }
}

pub(super) struct EnmityStore;

impl Store for EnmityStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = super::TURN;
    /// Version 1: whether peace is the rule, and the pairs that are exceptions. A save of the world that
    /// has none is from the time when only players and mobs were enemies by default.
    type Record = Option<(bool, Vec<(Faction, Faction)>)>;

    fn name() -> String {
        "enmity".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let enmity = capture
            .is_whole()
            .then(|| capture.world.resource::<Enmity>());
        enmity.map(|enmity| (enmity.is_peaceful, enmity.exceptions.clone()))
    }

    fn prepare(record: Self::Record, _: &Incoming) -> Result<Apply, LoadError> {
        let (is_peaceful, exceptions) =
            record.unwrap_or((true, vec![(Faction::PLAYERS, Faction::MOBS)]));
        let is_valid =
            exceptions.is_sorted_by(|a, b| a < b) && exceptions.iter().all(|(a, b)| a <= b);
        LoadError::unless(is_valid, "the enemies are out of order")?;
        Ok(Box::new(move |restore| {
            if restore.is_whole() {
                restore.world.insert_resource(Enmity {
                    is_peaceful,
                    exceptions,
                });
            }
        }))
    }
}
