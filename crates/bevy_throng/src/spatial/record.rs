//! The record of who is on which side.

use super::{Dead, Faction, Provokes};
use crate::state::{Capture, Rows, Store};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

pub(super) struct FactionStore;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    factions: Rows<Faction>,
    provoking: Rows<()>,
    dead: Rows<()>,
}

impl Store for FactionStore {
    type Record = Record;

    fn name() -> Cow<'static, str> {
        "factions".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        Record {
            factions: capture.rows(|_, _, &faction: &Faction| faction),
            provoking: capture.marked::<Provokes>(),
            dead: capture.marked::<Dead>(),
        }
    }

    fn check(world: &mut World) -> Result<(), String> {
        super::index::check(world)
    }
}

#[cfg(feature = "save")]
mod restore {
    use super::{Dead, FactionStore, Provokes, Record};
    use crate::{
        save::{Apply, LoadError, Restorable, Source},
        tick::Turn,
    };

    impl Restorable for FactionStore {
        const TURN: Turn = Turn::Spatial;

        fn prepare(record: Record, source: &Source) -> Result<Apply, LoadError> {
            source.expect_members(&record.factions)?;
            source.expect_members(&record.provoking)?;
            source.expect_members(&record.dead)?;
            Ok(Box::new(|restore| {
                restore.attach_early(record.factions, |_, faction| faction);
                restore.attach(record.provoking, |_, ()| Provokes);
                restore.attach(record.dead, |_, ()| Dead);
            }))
        }
    }
}
