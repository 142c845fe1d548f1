//! A fact as a mind holds it.

use super::{FactValue, fact::FactName};
use bevy_ecs::prelude::*;
use bevy_throng_core::{action::Target, nav::Cell};

#[derive(Clone, Copy, Debug)]
pub(super) struct StoredFact {
    pub(super) name: FactName,
    pub(super) value: FactValue,
    /// When it was set. A need has risen since.
    pub(super) since: u32,
}

/// The same in 16 bytes. A target has no time, which only needs use.
#[derive(Clone, Copy, Debug)]
pub(super) struct PackedFact {
    /// An entity, or a number above its time.
    bits: u64,
    /// Of a target. For any other value, its level says which that is.
    cell: Cell,
    pub(super) name: FactName,
}

/// No map has so many levels.
const BOOL: u16 = u16::MAX;
const NUMBER: u16 = BOOL - 1;
const NO_TARGET: u16 = BOOL - 2;
const AGENT: u16 = BOOL - 3;

impl StoredFact {
    #[inline]
    pub(super) fn pack(self) -> PackedFact {
        let mark = |level| Cell::default().on_level(level);
        let number = u64::from(self.value.number() as u32) << 32 | u64::from(self.since);
        let off_marks = |cell: Cell| cell.on_level(cell.level.min(AGENT - 1));
        let (bits, cell) = match self.value {
            FactValue::Bool(_) => (number, mark(BOOL)),
            FactValue::Number(_) => (number, mark(NUMBER)),
            FactValue::Target(Some(Target::Cell(cell))) => (0, off_marks(cell)),
            FactValue::Target(Some(Target::InZone(zone, cell))) => {
                (zone.to_bits(), off_marks(cell))
            }
            FactValue::Target(Some(Target::Agent(agent))) => (agent.to_bits(), mark(AGENT)),
            FactValue::Target(_) => (0, mark(NO_TARGET)),
        };
        PackedFact {
            bits,
            cell,
            name: self.name,
        }
    }
}

impl PackedFact {
    #[inline]
    pub(super) fn unpack(self) -> StoredFact {
        let (number, since) = ((self.bits >> 32) as i32, self.bits as u32);
        // No entity has the bits 0.
        let entity = || Entity::try_from_bits(self.bits);
        let (value, since) = match self.cell.level {
            NUMBER => (FactValue::Number(number), since),
            BOOL => (FactValue::Bool(number != 0), since),
            NO_TARGET => (FactValue::Target(None), 0),
            AGENT => (FactValue::Target(entity().map(Target::Agent)), 0),
            _ => {
                let in_zone = entity().map(|zone| Target::InZone(zone, self.cell));
                (FactValue::Target(in_zone.or(Some(self.cell.into()))), 0)
            }
        };
        StoredFact {
            name: self.name,
            value,
            since,
        }
    }
}
