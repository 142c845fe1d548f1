//! Checking that an order is for the client's own agent.

use super::Audience;
use crate::wire::{Order, Refusal, Reply, decode};
use bevy_ecs::prelude::*;
use bevy_throng::{mob::Servant, prelude::*, travel::TravelsWith};
use serde::de::DeserializeOwned;

/// A pet of a pet is still of the party. The bound ends a ring of them.
const LONGEST_CHAIN: usize = 8;

/// An order that a client may give: the agent is its avatar, or of that one's party. Read it in
/// `ThrongSystems::Commands`. What is in the order is the game's to check.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct ClientOrder<O> {
    /// The entity of its [`Session`](crate::Session), in the server's world.
    pub client: Entity,
    /// Who is to obey.
    pub agent: Entity,
    /// What the client sent.
    pub order: O,
}

pub(super) fn check<O: DeserializeOwned + Send + Sync + 'static>(
    audience: ResMut<Audience>,
    agents: Agents,
    ties: Query<(Option<&Servant>, Option<&TravelsWith>)>,
    mut accepted: MessageWriter<ClientOrder<O>>,
) {
    let leader = |&agent: &Entity| {
        let (servant, pet) = ties.get(agent).ok()?;
        servant
            .map(|servant| servant.master())
            .or(pet.map(|pet| pet.0))
    };
    let Audience { seats, outbox } = audience.into_inner();
    for (&client, seat) in seats {
        for Order {
            agent: id,
            bytes,
            mark,
        } in seat.orders.drain(..)
        {
            seat.taken = mark.or(seat.taken);
            let is_own = |&agent: &Entity| {
                let mut chain = std::iter::successors(Some(agent), leader).take(LONGEST_CHAIN);
                chain.any(|one| one == seat.avatar)
            };
            let agent = agents.by_id(id).map(|agent| agent.entity).filter(is_own);
            match (agent, decode(&bytes)) {
                (Some(agent), Some(order)) => {
                    _ = accepted.write(ClientOrder {
                        client,
                        agent,
                        order,
                    })
                }
                (None, _) => outbox.push((client, Reply::Refused(Refusal::NotYours(id)))),
                (_, None) => outbox.push((client, Reply::Refused(Refusal::Unreadable))),
            }
        }
    }
}
