//! Version 1 of the section `minds`. Saves hold it, so it never changes.

use bevy_throng_core::{
    action::TargetRecord,
    state::{EntityRef, Few, NameRef, Rows},
};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// The fingerprints of the domains in use. A plan means something only with its own.
    pub(super) domains: Vec<(NameRef, u64)>,
    /// Of the facts whose version is not 1.
    pub(super) versions: BTreeMap<String, u32>,
    pub(super) zone_facts: Rows<Vec<(NameRef, i32)>>,
    pub(super) minds: Rows<MindRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MindRecord {
    pub(super) domain: NameRef,
    pub(super) plan: Few<u16, 20>,
    pub(super) cursor: u16,
    pub(super) is_bound: bool,
    pub(super) is_stale: bool,
    pub(super) is_resting: bool,
    pub(super) put_off: u8,
    pub(super) memory: Option<MemoryRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct MemoryRecord {
    /// Each with the tick in which it was set.
    pub(super) facts: Few<(NameRef, ValueRecord, u32), 10>,
    pub(super) read: u64,
    pub(super) wake: u32,
    pub(super) zone: Option<EntityRef>,
    pub(super) cooldowns: Vec<CooldownRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum ValueRecord {
    Bool(bool),
    Number(i32),
    Target(Option<TargetRecord>),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct CooldownRecord {
    pub(super) method: u16,
    pub(super) strikes: u8,
    pub(super) until: u32,
    pub(super) retry: RetryRecord,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum RetryRecord {
    Open,
    Granted,
    Denied,
}
