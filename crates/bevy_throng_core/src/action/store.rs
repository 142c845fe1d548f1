//! The store of every agent's intents, with their data and their tasks.

use super::{
    Criterion, IntentHandle, IntentState, Slots, Task,
    alarm::{Alarm, SlotDue},
    goals::GoalLists,
    group::Groups,
    intent::{Intent, TargetKind},
    kind_id::KindId,
    kinds::ActionKinds,
    ledger::Ledger,
    owner::{OwnerId, WELL_KNOWN},
    pool::IntentPool,
    record_v1::{
        self, ActionRecord, ActionRef, BodyRecord, CriterionRecord, DataRecord, GroupRecord,
        ModeRecord, SetbackRecord, SlotsRecord, StateRecord, TargetKindRecord, TaskRecord,
    },
    record_v2::{IntentRecord, OwnerRef, Record},
    slots::{Setback, SlotFlags},
    task::{Body, Mode},
};
use crate::{
    state::{Apply, Capture, Incoming, LoadError, OldData, Store, component_bytes, same_variants},
    tick::Turn,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;

pub(super) struct IntentStore;

same_variants!(
    TargetKind,
    TargetKindRecord {
        None,
        Cell,
        Zone,
        Agent
    }
);
same_variants!(
    IntentState,
    StateRecord {
        Ordered,
        Queued,
        Active,
        Held
    }
);

macro_rules! convert_mode {
    ($from:ident, $to:ident) => {
        impl From<$from> for $to {
            fn from(mode: $from) -> Self {
                match mode {
                    $from::Sequence => Self::Sequence,
                    $from::All => Self::All,
                    $from::Race => Self::Race,
                    $from::Fallback => Self::Fallback,
                    $from::Repeat(left) => Self::Repeat(left),
                    $from::Resume => Self::Resume,
                    $from::While => Self::While,
                }
            }
        }
    };
}
convert_mode!(Mode, ModeRecord);
convert_mode!(ModeRecord, Mode);

impl ActionRecord {
    pub(super) fn new(kinds: &ActionKinds, id: KindId) -> Self {
        let kind = kinds.get(id);
        let slots = kinds.slots_in(kind.slots);
        let mut slots: Vec<String> = slots.map(|slot| slot.name().into()).collect();
        slots.sort_unstable();
        Self {
            name: kind.name.into(),
            version: kind.table.map_or(1, |table| table.codec.version),
            slots,
        }
    }
}

struct Writer<'a, 'w> {
    capture: &'a mut Capture<'w>,
    kinds: &'w ActionKinds,
    used: Vec<KindId>,
    /// By id. `None` until it is first used.
    owners: Vec<Option<OwnerRef>>,
    criterion_ranks: HashMap<IntentHandle, u32>,
}

impl Writer<'_, '_> {
    fn action(&mut self, kind: KindId) -> ActionRef {
        let known = self.used.iter().position(|&used| used == kind);
        ActionRef(known.unwrap_or_else(|| {
            self.used.push(kind);
            self.used.len() - 1
        }) as u16)
    }

    fn owner(&mut self, owner: OwnerId) -> OwnerRef {
        *self.owners[usize::from(owner.0)].get_or_insert_with(|| {
            let name = self.kinds.owners.name(owner);
            let known = WELL_KNOWN.iter().position(|&known| known == name);
            let other = || WELL_KNOWN.len() + self.capture.name(name).0 as usize;
            OwnerRef(known.unwrap_or_else(other) as u32)
        })
    }

    fn intent(&mut self, handle: IntentHandle, intent: &Intent) -> IntentRecord {
        let target = self.capture.entity(intent.target);
        IntentRecord {
            action: self.action(intent.kind),
            target: (intent.target_kind.into(), target, intent.aim),
            since: intent.since,
            deadline: (intent.deadline != u32::MAX).then_some(intent.deadline),
            argument: intent.argument,
            priority: intent.priority,
            state: intent.state.into(),
            owner: self.owner(intent.owner),
            data: self.data(handle, intent),
        }
    }

    fn data(&mut self, handle: IntentHandle, intent: &Intent) -> Option<DataRecord> {
        let world = self.capture.world;
        if let Some(table) = &self.kinds.get(intent.kind).table {
            let (data, run) = (table.codec.of_intent)(self.capture, handle)?;
            Some(DataRecord::Action(data, run))
        } else if intent.kind == KindId::GROUP {
            let run = world.resource::<Groups>().runs.get(&handle)?;
            let (parts, mut waiting) = (run.running.iter(), Vec::new());
            run.waiting
                .iter()
                .for_each(|task| _ = self.task(task, &mut waiting));
            Some(DataRecord::Group(Box::new(GroupRecord {
                mode: run.mode.into(),
                until: run.until.map(|until| self.criterion(until)),
                rank: self.criterion_ranks.get(&handle).copied().unwrap_or(0),
                running: parts
                    .filter_map(|&part| self.capture.intent(part))
                    .collect(),
                waiting,
            })))
        } else if intent.kind.is_move() && intent.target_kind == TargetKind::None {
            let cells = world.resource::<GoalLists>().0.get(&handle);
            cells.map(|cells| DataRecord::Cells(cells.to_vec()))
        } else {
            None
        }
    }

    fn criterion(&mut self, criterion: Criterion) -> CriterionRecord {
        match criterion {
            Criterion::Within(target, range) => {
                CriterionRecord::Within(self.capture.target(target), range)
            }
            Criterion::Elapsed(time) => CriterionRecord::Elapsed(time),
            Criterion::Game(name) => CriterionRecord::Game(name.into()),
        }
    }

    fn task(&mut self, task: &Task, tasks: &mut Vec<TaskRecord>) -> Option<()> {
        let body = match &task.body {
            Body::Wait(time) => BodyRecord::Wait(*time),
            Body::Group(group) => {
                let parts = group.children.iter();
                let parts = parts.filter_map(|part| self.task(part, tasks)).count();
                let until = group.until.map(|until| self.criterion(until));
                BodyRecord::Group(group.mode.into(), until, parts as u32)
            }
            Body::Move(kind, argument, cells) => {
                BodyRecord::Move(self.action(*kind), *argument, cells.as_deref().cloned())
            }
            Body::Typed(name, action) => {
                let kind = self.kinds.find(name)?;
                let data = (self.kinds.get(kind).table?.codec.of_payload)(self.capture, action)?;
                BodyRecord::Typed(self.action(kind), data)
            }
        };
        tasks.push(TaskRecord {
            body,
            target: task.target.map(|target| self.capture.target(target)),
            priority: task.priority,
            timeout: task.timeout,
        });
        Some(())
    }
}

impl Store for IntentStore {
    const IS_STORED_BY_POSITION: bool = true;
    const VERSION: u32 = 3;
    const IS_HASHED_IN_STRETCHES: bool = true;
    const TURN: Turn = super::TURN;
    type Record = Record;

    fn name() -> String {
        "intents".into()
    }

    fn capture(capture: &mut Capture) -> Record {
        let (world, agents) = (capture.world, capture.agents());
        let (pool, groups) = (world.resource::<IntentPool>(), world.resource::<Groups>());
        let mut checked = groups.checked.clone();
        checked.retain(|(_, handle)| groups.runs.contains_key(handle));
        checked.sort_by_key(|&(id, _)| id);
        let mut writer = Writer {
            capture,
            kinds: world.resource(),
            used: Vec::new(),
            owners: vec![None; 1 << OwnerId::BITS],
            criterion_ranks: checked.iter().map(|task| task.1).zip(0..).collect(),
        };
        let mut intents = Vec::with_capacity(agents.len());
        let agents = agents.iter().filter_map(|&agent| {
            let (agent, before) = (world.get_entity(agent).ok()?, intents.len());
            let slots = agent.get::<Slots>()?;
            let listed = pool.list(slots.head);
            intents.extend(listed.map(|(handle, intent)| writer.intent(handle, &intent)));
            Some(SlotsRecord {
                held_until: slots.held_until,
                last_failure: slots.last_failure,
                failures_in_a_row: slots.failures_in_a_row,
                setback: match slots.setback {
                    None => SetbackRecord::None,
                    Some(Setback::Disturbed) => SetbackRecord::Disturbed,
                    Some(Setback::Failed) => SetbackRecord::Failed,
                },
                is_new_move: slots.flags.contains(SlotFlags::NEW_MOVE),
                review: writer.capture.wake(agent.get::<SlotDue>()?.0),
                think: writer.capture.wake(agent.get::<Alarm>()?.0),
                intents: (intents.len() - before) as u8,
            })
        });
        let agents = agents.collect();
        let actions = writer.used.iter();
        Record {
            actions: actions
                .map(|&id| ActionRecord::new(writer.kinds, id))
                .collect(),
            agents,
            intents,
        }
    }

    fn migrate(old: OldData) -> Result<Record, String> {
        match old.version() {
            1 => old.read::<record_v1::Record>().map(Record::from),
            2 => old.read(),
            _ => old.refuse(),
        }
    }

    fn forget(world: &mut World) {
        world.resource::<IntentPool>().expire_all();
        world
            .resource_mut::<Ledger>()
            .threads
            .iter_mut()
            .for_each(|thread| thread.free.clear());
        *world.resource_mut() = Groups::default();
        *world.resource_mut() = GoalLists::default();
        let tables = world.resource::<ActionKinds>().tables_by_name();
        for clear in Vec::from_iter(tables.map(|table| table.codec.clear)) {
            clear(world);
        }
    }

    fn prepare(record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        super::restore::prepare(record, incoming)
    }

    fn bytes(world: &World) -> usize {
        // Each agent also has three alarms of a byte, and their change ticks.
        let tables = world.resource::<ActionKinds>().tables_by_name();
        tables
            .map(|table| (table.codec.bytes)(world))
            .sum::<usize>()
            + world.resource::<IntentPool>().memory()
            + component_bytes::<Slots>(world, |_| 3 * (1 + 8))
    }

    fn check(world: &mut World) -> Result<(), String> {
        super::check::check(world)
    }
}
