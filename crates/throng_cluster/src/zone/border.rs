//! Agents coming into a zone and leaving it. Either is noted in the same breath, for the next snapshot.

use super::RunningZone;
use crate::{
    Game, Resident,
    ledger::{Fate, Parcel},
};
use bevy_ecs::prelude::*;
use bevy_throng::{
    prelude::*,
    save::Ids,
    state::LoadError,
    travel::Leaving,
    zone::{Address, ZoneName},
};
use std::collections::BTreeSet;

/// In one tick. The others wait, so that a rush cannot stall the zone.
const MOST_ARRIVALS: usize = 128;

/// What every zone's border needs to know.
pub(crate) struct Border<'a> {
    pub(crate) game: &'a dyn Game,
    /// Every zone of the cluster.
    pub(crate) zones: &'a BTreeSet<ZoneName>,
}

impl RunningZone {
    pub(super) fn admit_arrivals(&mut self, border: &Border) {
        let Some(zone) = self.world.resource::<Zones>().named(self.name()) else {
            return;
        };
        for _ in 0..MOST_ARRIVALS {
            let Some((id, bytes)) = self.inbox.pop_front() else {
                return;
            };
            match Parcel::decode(&bytes).and_then(|parcel| self.admit(parcel, zone, border)) {
                Ok(()) => self.traffic.consumed.push(id),
                Err(cause) => tracing::error!(
                    "hand-over {id} stays in transit to zone `{}`: {cause}",
                    self.name()
                ),
            }
        }
    }

    fn admit(&mut self, parcel: Parcel, zone: Entity, border: &Border) -> Result<(), String> {
        let agents = match parcel {
            Parcel::Newcomer(player) => {
                let agent = border.game.spawn_player(&player, zone, &mut self.world);
                let mut entity = self
                    .world
                    .get_entity_mut(agent)
                    .map_err(|_| "the game has spawned no agent")?;
                vec![entity.insert(Resident(player)).id()]
            }
            Parcel::Party {
                save,
                cell,
                players,
                origin,
            } => match (self.land(save.clone(), zone, cell), origin) {
                (Ok(agents), _) => agents,
                (Err(error), None) => return Err(error.to_string()),
                (Err(error), Some(Address { zone, cell })) => {
                    tracing::error!(
                        "zone `{}` sends an agent back to `{zone}`: {error}",
                        self.name()
                    );
                    self.traffic.players.extend(
                        players
                            .iter()
                            .map(|name| (name.clone(), Fate::Moved(zone.clone()))),
                    );
                    self.traffic.sent.push((
                        zone,
                        Parcel::Party {
                            save,
                            cell,
                            players,
                            origin: None,
                        }
                        .encode(),
                    ));
                    return Ok(());
                }
            },
        };
        let residents = agents
            .into_iter()
            .filter_map(|agent| Some((self.world.get::<Resident>(agent)?.0.clone(), agent)));
        self.residents.extend(residents);
        self.stats.arrivals += 1;
        tracing::debug!(step = "arrived", zone = %self.name());
        Ok(())
    }

    /// On the cell, or if that has been built over on the nearest that is open.
    fn land(&mut self, save: Vec<u8>, zone: Entity, cell: Cell) -> Result<Vec<Entity>, LoadError> {
        let save = Save::from_bytes(save)?;
        let loaded = match save.load_agent(&mut self.world, Ids::Keep, zone, cell) {
            Err(error @ (LoadError::Closed(_) | LoadError::OffMap(_))) => {
                let view = self
                    .world
                    .resource::<Zones>()
                    .grid(zone)
                    .and_then(|grid| grid.view(MoveClass::WALKER));
                let open = view
                    .and_then(|view| view.closest(cell, None))
                    .ok_or(error)?;
                save.load_agent(&mut self.world, Ids::Keep, zone, open)
            }
            loaded => loaded,
        };
        Ok(loaded?.agents)
    }

    pub(super) fn see_off_leavers(&mut self, border: &Border) {
        let messages = self.world.get_resource::<Messages<Leaving>>();
        let leaving: Vec<_> = messages
            .map(|all| self.leaving.read(all).cloned().collect())
            .unwrap_or_default();
        for Leaving { agent, to, .. } in leaving {
            // It may have left with an earlier party.
            let Some(cell) = self.world.get(agent).map(Position::cell) else {
                continue;
            };
            if !border.zones.contains(&to.zone) {
                self.complain(format!("a portal leads to `{}`, which is no zone", to.zone));
                continue;
            }
            self.note_lost_residents(|| Fate::Gone);
            match Save::take_agent(&mut self.world, agent) {
                Ok(save) => {
                    let players = self.note_lost_residents(|| Fate::Moved(to.zone.clone()));
                    let origin = Some(Address {
                        zone: self.name().clone(),
                        cell,
                    });
                    let parcel = Parcel::Party {
                        save: save.into_bytes(),
                        cell: to.cell,
                        players,
                        origin,
                    };
                    self.traffic.sent.push((to.zone, parcel.encode()));
                    self.stats.departures += 1;
                    tracing::debug!(step = "left", zone = %self.name());
                }
                Err(error) => self.complain(format!("an agent cannot leave, and stays: {error}")),
            }
        }
    }
}
