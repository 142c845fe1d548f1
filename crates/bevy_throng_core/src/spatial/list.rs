//! The agents of one block. However many they are, one is taken out without a search, and those who
//! provoke are found without reading the others.

use super::Faction;
use crate::agent::AgentId;
use bevy_ecs::prelude::*;
use smallvec::SmallVec;

/// So many are searched, which is quicker than keeping their places.
const SEARCHED: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Filed {
    pub(super) agent: Entity,
    pub(super) id: AgentId,
    pub(super) faction: Faction,
    pub(super) provokes: bool,
    pub(super) has_faction: bool,
    pub(super) side: u8,
}

/// Where an agent is in its list, by its index, for those that a search would not reach.
#[derive(Default)]
pub(super) struct FarPlaces(Vec<u32>);

impl FarPlaces {
    /// For an agent that has none, any place.
    #[inline]
    fn get(&self, agent: Entity) -> Option<usize> {
        Some(*self.0.get(agent.index_u32() as usize)? as usize)
    }

    #[inline]
    fn set(&mut self, agent: Entity, place: usize) {
        let index = agent.index_u32() as usize;
        self.0.resize(self.0.len().max(index + 1), 0);
        self.0[index] = place as u32;
    }
}

/// Those who provoke come first. The order means nothing else.
#[derive(Clone, Default)]
pub(super) struct BlockList(SmallVec<[Filed; 2]>);

impl BlockList {
    #[inline]
    pub(super) fn all(&self) -> &[Filed] {
        &self.0
    }

    #[inline]
    pub(super) fn provoking(&self) -> &[Filed] {
        &self.0[..self.0.iter().take_while(|entry| entry.provokes).count()]
    }

    #[inline]
    pub(super) fn insert(&mut self, entry: Filed, far: &mut FarPlaces) {
        let mut place = self.0.len();
        self.0.push(entry);
        if entry.provokes {
            let first_other = self.0[..place].partition_point(|other| other.provokes);
            self.shift(first_other, place, far);
            place = first_other;
        }
        self.put(entry, place, far);
    }

    #[inline]
    pub(super) fn remove(&mut self, agent: Entity, far: &mut FarPlaces) -> Option<Filed> {
        let is_meant = |entry: &Filed| entry.agent == agent;
        let is_there = |&place: &usize| self.0.get(place).is_some_and(is_meant);
        let noted = (self.0.len() > SEARCHED)
            .then(|| far.get(agent))
            .flatten()
            .filter(is_there);
        let mut hole = noted.or_else(|| self.0.iter().take(SEARCHED).position(is_meant))?;
        let entry = self.0[hole];
        if entry.provokes {
            let last_provoking = self.0.partition_point(|other| other.provokes) - 1;
            self.shift(last_provoking, hole, far);
            hole = last_provoking;
        }
        self.shift(self.0.len() - 1, hole, far);
        self.0.pop();
        Some(entry)
    }

    #[inline]
    fn shift(&mut self, from: usize, to: usize, far: &mut FarPlaces) {
        if from != to {
            self.put(self.0[from], to, far);
        }
    }

    #[inline]
    fn put(&mut self, entry: Filed, place: usize, far: &mut FarPlaces) {
        self.0[place] = entry;
        if place >= SEARCHED {
            far.set(entry.agent, place);
        }
    }

    /// Takes everyone out.
    pub(super) fn drain(self) -> impl Iterator<Item = Entity> {
        self.0.into_iter().map(|entry| entry.agent)
    }

    pub(super) fn bytes(&self) -> usize {
        size_of::<Self>() + usize::from(self.0.spilled()) * self.0.capacity() * size_of::<Filed>()
    }
}
