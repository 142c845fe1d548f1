//! The players in a zone.

use super::RunningZone;
use crate::{
    Resident,
    ledger::{Fate, Parcel},
};
use bevy_ecs::prelude::*;
use bevy_throng::{prelude::*, travel::TravelsWith};

impl RunningZone {
    /// Each player that it has, in order of name, with its agent.
    pub fn residents(&self) -> impl Iterator<Item = (&str, Entity)> {
        let residents = self.residents.iter();
        residents
            .filter(|&(_, &agent)| self.world.get_entity(agent).is_ok())
            .map(|(name, &agent)| (name.as_str(), agent))
    }

    /// Takes a player and its party out of the zone. They wait in storage at no cost, until
    /// [`Node::find_player`](crate::Node::find_player) brings them back to the same cell.
    ///
    /// Returns `false`, with nothing changed, if the player is not here, if another player is in its
    /// party, or if the party cannot be saved, which is logged.
    pub fn set_aside(&mut self, player: &str) -> bool {
        let Some(agent) = self.resident(player) else {
            return false;
        };
        let Some(cell) = self.world.get(agent).map(Position::cell) else {
            return false;
        };
        let party = Save::of_agent(&mut self.world, agent).ok();
        let party = party.and_then(|save| save.agent_ids().ok());
        let is_in_party = |agent| {
            let id = self.world.get(agent).and_then(Agent::id);
            id.zip(party.as_ref())
                .is_some_and(|(id, party)| party.contains(&id))
        };
        if (self.residents()).any(|(_, other)| other != agent && is_in_party(other)) {
            return false;
        }
        match Save::take_agent(&mut self.world, agent) {
            Ok(save) => {
                let parcel = Parcel::Party {
                    save: save.into_bytes(),
                    cell,
                    players: vec![player.into()],
                    origin: None,
                };
                self.residents.remove(player);
                let fate = Fate::Absent(parcel.encode());
                self.traffic.players.insert(player.into(), fate);
                true
            }
            Err(error) => {
                self.complain(format!("a player cannot be set aside, and stays: {error}"));
                false
            }
        }
    }

    pub(crate) fn resident(&self, player: &str) -> Option<Entity> {
        let agent = *self.residents.get(player)?;
        self.world.get_entity(agent).is_ok().then_some(agent)
    }

    /// Removes a player's agent for good.
    pub(crate) fn delete(&mut self, agent: Entity) {
        self.remove_party(agent);
        self.note_lost_residents(|| Fate::Gone);
    }

    /// Other players who travel with it stay.
    pub(super) fn remove_party(&mut self, agent: Entity) {
        let others = self.residents().map(|(_, other)| other);
        let is_led = |other| self.world.get(other) == Some(&TravelsWith(agent));
        for follower in Vec::from_iter(others.filter(|&other| is_led(other))) {
            self.world.entity_mut(follower).remove::<TravelsWith>();
        }
        if Save::take_agent(&mut self.world, agent).is_err() {
            let _ = self.world.try_despawn(agent);
        }
    }

    /// Notes the fate of the players whose agents are gone, and names them.
    pub(super) fn note_lost_residents(&mut self, fate: impl Fn() -> Fate) -> Vec<String> {
        let lost = self.residents.extract_if(.., |_, &mut agent| {
            self.world.get::<Resident>(agent).is_none()
        });
        let lost: Vec<_> = lost.map(|(name, _)| name).collect();
        self.traffic
            .players
            .extend(lost.iter().map(|name| (name.clone(), fate())));
        lost
    }
}
