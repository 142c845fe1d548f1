//! Version 1 of the section `agents`. Saves hold it, so it never changes.

use crate::{
    agent::{AgentId, ThrongRng},
    state::{EntityRef, ModelId, Rows},
};
use serde::{Deserialize, Serialize};
use throng_nav::Cell;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Record {
    /// For the hash. A load sets the clock from the header, which must agree.
    pub(super) tick: u32,
    pub(super) next_agent_id: u64,
    pub(super) next_model_id: u64,
    pub(super) agents: Vec<AgentRecord>,
    pub(super) model_ids: Rows<ModelId>,
    /// Agents whose zone has no grid yet.
    pub(super) waiting: Vec<EntityRef>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct AgentRecord {
    pub(super) id: AgentId,
    pub(super) rng: ThrongRng,
    pub(super) zone: EntityRef,
    pub(super) cell: Cell,
    pub(super) is_placed: bool,
}
