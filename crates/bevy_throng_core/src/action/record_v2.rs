//! Version 2 of the section `intents`, in which any brain can own one. Saves hold it, so it never
//! changes.

use super::record_v1 as v1;
use serde::{Deserialize, Serialize};

pub(super) type Record = v1::Record<OwnerRef>;
pub(super) type IntentRecord = v1::IntentRecord<OwnerRef>;

/// The five owners of version 1 in their order, and after them those of the section's table of
/// names.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct OwnerRef(pub(super) u32);

impl Default for Record {
    fn default() -> Self {
        Self {
            actions: Vec::new(),
            agents: Vec::new(),
            intents: Vec::new(),
        }
    }
}

impl From<v1::Record> for Record {
    fn from(old: v1::Record) -> Self {
        let intents = old.intents.into_iter().map(|old| IntentRecord {
            action: old.action,
            target: old.target,
            since: old.since,
            deadline: old.deadline,
            argument: old.argument,
            priority: old.priority,
            state: old.state,
            owner: OwnerRef(old.owner as u32),
            data: old.data,
        });
        Self {
            actions: old.actions,
            agents: old.agents,
            intents: intents.collect(),
        }
    }
}
