//! Making a zone that has been put back agree with the rest of the world.

use super::RunningZone;
use crate::ledger::{Fate, Repair};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng::prelude::*;

impl RunningZone {
    pub(crate) fn repair(&mut self, repair: &Repair) {
        let mut fates = Vec::new();
        for name in &repair.players {
            let agent = self.residents.get(name);
            let id = agent.and_then(|&agent| self.world.get::<Agent>(agent)?.id());
            match id.map(|id| repair.double(id)) {
                Some(None) => {}
                Some(Some(twin)) => fates.push((name.clone(), Fate::Doubled(twin.clone()))),
                None => fates.push((name.clone(), Fate::Gone)),
            }
        }
        let strangers = self.residents.iter();
        let strangers = strangers.filter(|(name, _)| repair.players.binary_search(name).is_err());
        for stranger in Vec::from_iter(strangers.map(|(_, &agent)| agent)) {
            self.remove_party(stranger);
        }
        self.remove_doubles(repair);
        self.note_lost_residents(|| Fate::Gone);
        self.traffic.players.extend(fates);
        if let Some(last) = repair.last_id {
            self.pass_id(last);
        }
        self.stats.agents = super::count_agents(&mut self.world);
    }

    fn remove_doubles(&mut self, repair: &Repair) {
        let is_double = |id| repair.double(id).is_some();
        let world = &mut self.world;
        let mut agents = world.query_filtered::<(&Agent, Entity), Allow<Disabled>>();
        let agents = agents.iter(world);
        let doubles = agents.filter_map(|(own, agent)| Some((own.id()?, agent)));
        let mut doubles = Vec::from_iter(doubles.filter(|&(id, _)| is_double(id)));
        doubles.sort_unstable();
        for (_, agent) in doubles {
            // What it carries is with its twin too, and a despawn would drop it here.
            let party = Save::of_agent(world, agent).ok();
            let party = party.and_then(|save| save.agent_ids().ok());
            if !party.is_some_and(|ids| ids.into_iter().all(is_double))
                || Save::take_agent(world, agent).is_err()
            {
                let _ = world.try_despawn(agent);
            }
        }
    }

    /// Uses up the ids until this one, which were given after the snapshot and are still in use elsewhere.
    fn pass_id(&mut self, last: AgentId) {
        const BATCH: u64 = 1 << 16;
        let Some(zone) = self.world.resource::<Zones>().named(self.name()) else {
            return;
        };
        let mut count = 1;
        while count > 0 {
            let stand_in = |_| Agent::at(Cell::default()).in_zone(zone);
            let agents = Vec::from_iter(self.world.spawn_batch((0..count).map(stand_in)));
            // A save takes in whatever has been spawned, and so gives the ids.
            let _ = Save::of_agent(&mut self.world, agents[0]);
            let ids = agents.iter();
            let given = ids.filter_map(|&agent| self.world.get::<Agent>(agent)?.id());
            count = given
                .max()
                .map_or(0, |id| last.0.saturating_sub(id.0).min(BATCH));
            for agent in agents {
                let _ = self.world.try_despawn(agent);
            }
        }
    }
}
