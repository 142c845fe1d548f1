//! Version 1 of the section `factions`. Saves hold it, so it never changes.

use super::Faction;
use crate::state::Rows;
use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub(super) factions: Rows<Faction>,
    pub(super) provoking: Rows<()>,
    pub(super) dead: Rows<()>,
}
