//! Version 1 of the section `social`. Saves hold it, so it never changes.

use bevy_throng_core::{
    AgentId,
    state::{IntentRef, Rows},
};
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) ties: Rows<Vec<TieRecord>>,
    pub(super) aloof: Rows<()>,
    /// Oldest first.
    pub(super) conversations: Vec<ConversationRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ConversationRecord {
    /// `None` for one who is not in the save.
    pub(super) sides: [Option<IntentRef>; 2],
    pub(super) errand: Option<IntentRef>,
    pub(super) course: CourseRecord,
    pub(super) turns: u8,
    pub(super) due: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct TieRecord {
    pub(super) other: AgentId,
    pub(super) strength: u16,
    pub(super) since: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum CourseRecord {
    Invited,
    Meeting(u32),
    Talking(u8),
}
