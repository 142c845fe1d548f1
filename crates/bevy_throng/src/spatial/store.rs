//! The store of who is on which side.

use super::{Dead, Faction, Provokes, record_v1::Record};
use crate::{
    state::{Apply, Capture, Incoming, LoadError, Store},
    tick::Turn,
};
use bevy_ecs::prelude::*;

pub(super) struct FactionStore;

impl Store for FactionStore {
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

    fn check(world: &mut World) -> Result<(), String> {
        super::index::check(world)
    }
}
