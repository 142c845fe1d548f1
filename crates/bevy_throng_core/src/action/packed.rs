//! An intent packed into six words. They are atomic only so that threads can share the pool without
//! locks or `unsafe`: an entry has one owner at a time, and a relaxed access is a plain one.

use super::{
    IntentHandle, IntentState,
    handle::{INDEX_BITS, MAX_INTENTS, PoolIndex},
    intent::{Intent, TargetKind},
    kind_id::KindId,
    owner::OwnerId,
};
use bevy_ecs::prelude::*;
use std::{
    num::NonZeroU32,
    sync::atomic::{AtomicU64, Ordering::Relaxed},
};
use throng_nav::{Cell, MapId, Spot};

#[repr(C, align(16))]
pub(super) struct PackedIntent {
    /// The version, which is odd while the intent is alive, above its kind, state, owner and kind of
    /// target.
    status: AtomicU64,
    /// The argument, the priority and the next intent.
    order: AtomicU64,
    aim: AtomicU64,
    /// The deadline and the tick of queueing.
    times: AtomicU64,
    agent: AtomicU64,
    target: AtomicU64,
}

impl PackedIntent {
    pub(super) const fn unused() -> Self {
        Self {
            status: AtomicU64::new(0),
            order: AtomicU64::new(0),
            aim: AtomicU64::new(0),
            times: AtomicU64::new(0),
            agent: AtomicU64::new(Entity::PLACEHOLDER.to_bits()),
            target: AtomicU64::new(Entity::PLACEHOLDER.to_bits()),
        }
    }

    #[inline(always)]
    pub(super) fn version(&self) -> u64 {
        IntentHandle(self.status.load(Relaxed)).version()
    }

    #[inline(always)]
    pub(super) fn next_version(&self) -> u64 {
        let status = self.status.load(Relaxed) + (1 << INDEX_BITS);
        self.status.store(status, Relaxed);
        IntentHandle(status).version()
    }

    pub(super) fn set_version(&self, version: u64) {
        self.status.store(version << INDEX_BITS, Relaxed);
    }

    #[inline(always)]
    pub(super) fn next(&self) -> Option<PoolIndex> {
        next_in(self.order.load(Relaxed))
    }

    #[inline(always)]
    pub(super) fn aim(&self) -> Spot {
        let [map, x, y, level] = bytemuck::cast(self.aim.load(Relaxed));
        Spot {
            map: MapId(map),
            cell: Cell { x, y, level },
        }
    }

    #[inline(always)]
    pub(super) fn read(&self) -> Intent {
        let [status, order, times] =
            [&self.status, &self.order, &self.times].map(|word| word.load(Relaxed));
        let entity = |word: &AtomicU64| {
            Entity::try_from_bits(word.load(Relaxed)).unwrap_or(Entity::PLACEHOLDER)
        };
        Intent {
            agent: entity(&self.agent),
            target: entity(&self.target),
            aim: self.aim(),
            next: next_in(order),
            since: times as u32,
            deadline: (times >> 32) as u32,
            argument: (order >> 32) as u32,
            kind: KindId(status as u16 & KindId::LAST),
            priority: (order >> INDEX_BITS) as i8,
            state: match status >> 14 & 3 {
                0 => IntentState::Ordered,
                1 => IntentState::Queued,
                2 => IntentState::Active,
                _ => IntentState::Held,
            },
            target_kind: match status >> 16 & 3 {
                0 => TargetKind::None,
                1 => TargetKind::Cell,
                2 => TargetKind::Zone,
                _ => TargetKind::Agent,
            },
            owner: OwnerId((status >> 18) as u8 & ((1 << OwnerId::BITS) - 1)),
        }
    }

    /// Keeps the version.
    #[inline(always)]
    pub(super) fn write(&self, intent: &Intent) {
        let status = self.version() << INDEX_BITS
            | u64::from(intent.owner.0) << 18
            | (intent.target_kind as u64) << 16
            | (intent.state as u64) << 14
            | u64::from(intent.kind.0);
        let order = u64::from(intent.argument) << 32
            | u64::from(intent.priority as u8) << INDEX_BITS
            | u64::from(intent.next.map_or(0, |next| next.0.get()));
        let Spot { map, cell } = intent.aim;
        self.status.store(status, Relaxed);
        self.order.store(order, Relaxed);
        self.aim
            .store(bytemuck::cast([map.0, cell.x, cell.y, cell.level]), Relaxed);
        self.times.store(
            u64::from(intent.deadline) << 32 | u64::from(intent.since),
            Relaxed,
        );
        self.agent.store(intent.agent.to_bits(), Relaxed);
        self.target.store(intent.target.to_bits(), Relaxed);
    }
}

#[inline(always)]
fn next_in(order: u64) -> Option<PoolIndex> {
    NonZeroU32::new(order as u32 & MAX_INTENTS).map(PoolIndex)
}
