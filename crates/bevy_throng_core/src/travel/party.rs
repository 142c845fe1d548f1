//! Who goes along when an agent leaves.

use crate::{
    state::{Apply, Capture, EntityRef, Incoming, LoadError, Rows, Scope, Store},
    tick::Turn,
};
use bevy_ecs::prelude::*;

/// On a pet, a mount or a companion: it is saved with this agent, and leaves the world with it from
/// wherever it is. A `Servant` does so without it. It is saved.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = Entourage)]
pub struct TravelsWith(pub Entity);

/// Those who [travel with](TravelsWith) this agent. Bevy keeps it, in an order that is no part of the
/// model.
#[derive(Component, Debug)]
#[relationship_target(relationship = TravelsWith)]
pub struct Entourage(Vec<Entity>);

pub(super) struct PartyStore;

impl Store for PartyStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = super::TURN;
    /// Version 1: the leader of each.
    type Record = Rows<EntityRef>;

    fn name() -> String {
        "parties".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        capture.rows(|capture, _, &TravelsWith(leader)| capture.entity(leader))
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        Ok(Box::new(|restore| {
            let rows = record
                .into_iter()
                .map(|(at, leader)| (at, restore.entity(leader)));
            let rows = rows.filter(|&(_, leader)| restore.world.get_entity(leader).is_ok());
            restore.attach(Vec::from_iter(rows), |_, leader| TravelsWith(leader));
        }))
    }

    fn belongings(world: &mut World, scope: Scope, subject: Entity) -> Vec<Entity> {
        let entourage = world
            .get::<Entourage>(subject)
            .filter(|_| scope == Scope::Agent);
        entourage.map_or_else(Vec::new, |entourage| entourage.0.clone())
    }
}
