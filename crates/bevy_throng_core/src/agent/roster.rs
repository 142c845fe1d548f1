//! Agents by id.

use super::AgentId;
use bevy_ecs::prelude::*;
use std::collections::BTreeMap;

const PAGE: u64 = 64;

/// Ids are handed out in a row, so pages of them cost eight bytes an agent. A page is freed with
/// its last agent.
#[derive(Resource)]
pub(crate) struct Roster {
    pages: BTreeMap<u64, Box<[Option<Entity>; PAGE as usize]>>,
    len: usize,
    pub(crate) next_id: u64,
}

impl Roster {
    pub(crate) fn starting_at(next_id: u64) -> Self {
        Self {
            pages: BTreeMap::new(),
            len: 0,
            next_id,
        }
    }

    pub(crate) fn new_id(&mut self) -> AgentId {
        self.next_id += 1;
        AgentId(self.next_id - 1)
    }

    pub(crate) fn insert(&mut self, AgentId(id): AgentId, entity: Entity) {
        let page = self.pages.entry(id / PAGE);
        let page = page.or_insert_with(|| Box::new([None; PAGE as usize]));
        self.len += usize::from(page[(id % PAGE) as usize].replace(entity).is_none());
    }

    pub(crate) fn remove(&mut self, AgentId(id): AgentId) {
        if let Some(page) = self.pages.get_mut(&(id / PAGE)) {
            self.len -= usize::from(page[(id % PAGE) as usize].take().is_some());
            if page.iter().all(Option::is_none) {
                self.pages.remove(&(id / PAGE));
            }
        }
    }

    pub(crate) fn get(&self, AgentId(id): AgentId) -> Option<Entity> {
        self.pages.get(&(id / PAGE))?[(id % PAGE) as usize]
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// In order of id.
    pub(crate) fn iter(&self) -> impl DoubleEndedIterator<Item = (AgentId, Entity)> {
        self.pages.iter().flat_map(|(&page, entities)| {
            let entities = entities.iter().enumerate();
            entities
                .filter_map(move |(at, &entity)| Some((AgentId(page * PAGE + at as u64), entity?)))
        })
    }
}
