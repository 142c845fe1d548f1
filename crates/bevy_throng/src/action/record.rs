//! The record of every agent's intents, with their data and their tasks.

use super::{
    Criterion, Failure, IntentHandle, IntentState, Owner, Slots, Target, Task,
    group::Groups,
    intent::{Intent, TargetKind},
    kinds::{ActionKinds, KindId},
    ledger::GoalLists,
    pool::IntentPool,
    slot::{PlanVerdict, SlotFlags},
    task::{Body, Mode},
};
use crate::{
    state::{Capture, EntityRef, GameBytes, IntentRef, Store, Wake},
    tick::due::{SlotDue, ThinkDue},
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use serde::{Deserialize, Serialize};
use std::{borrow::Cow, time::Duration};
use throng_nav::{Cell, Spot};

pub(super) struct IntentStore;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// In order of first use.
    pub(super) actions: Vec<ActionRecord>,
    pub(super) agents: Vec<SlotsRecord>,
    /// Agent by agent.
    pub(super) intents: Vec<IntentRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct ActionRecord {
    pub(super) name: String,
    pub(super) version: u32,
    /// Sorted.
    pub(super) slots: Vec<String>,
}

/// A position in [`Record::actions`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct ActionRef(pub(super) u16);

#[derive(Serialize, Deserialize)]
pub(super) struct SlotsRecord {
    pub(super) held_until: u32,
    pub(super) last_failure: Option<Failure>,
    pub(super) failures_in_a_row: u8,
    pub(super) plan_verdict: PlanVerdict,
    pub(super) is_new_move: bool,
    pub(super) review: Wake,
    pub(super) think: Wake,
    /// How many of the record's intents are this agent's.
    pub(super) intents: u8,
}

#[derive(Serialize, Deserialize)]
pub(super) struct IntentRecord {
    pub(super) action: ActionRef,
    pub(super) target: (TargetKind, EntityRef, Spot),
    pub(super) since: u32,
    pub(super) deadline: Option<u32>,
    pub(super) argument: u32,
    pub(super) priority: i8,
    pub(super) state: IntentState,
    pub(super) owner: Owner,
    pub(super) data: Option<Data>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Data {
    Action(ActionData, Option<Run>),
    Cells(Vec<Cell>),
    Group(Box<GroupRecord>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct ActionData {
    pub(super) bytes: GameBytes,
    /// The value, once a load has read the bytes.
    #[cfg(feature = "save")]
    #[serde(skip)]
    pub(super) decoded: Option<super::typed::Decoded>,
}

/// What a typed action has once it has started.
#[derive(Serialize, Deserialize)]
pub(super) struct Run {
    pub(super) started: u32,
    /// Its place among the running actions of its type.
    pub(super) rank: u32,
    pub(super) target: Option<TargetRecord>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct GroupRecord {
    pub(super) mode: Mode,
    pub(super) until: Option<CriterionRecord>,
    /// Its place among the tasks that have a criterion.
    pub(super) rank: u32,
    pub(super) running: Vec<IntentRef>,
    /// Each task comes after its parts, so that reading needs no recursion.
    pub(super) waiting: Vec<TaskRecord>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum CriterionRecord {
    Within(TargetRecord, u16),
    Elapsed(Duration),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum TargetRecord {
    Cell(Cell),
    InZone(EntityRef, Cell),
    Agent(EntityRef),
}

#[derive(Serialize, Deserialize)]
pub(super) struct TaskRecord {
    pub(super) body: BodyRecord,
    pub(super) target: Option<TargetRecord>,
    pub(super) priority: Option<i8>,
    pub(super) timeout: Option<Duration>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum BodyRecord {
    Typed(ActionRef, ActionData),
    /// With its argument, and the cells of a move to the nearest of several.
    Move(ActionRef, u32, Option<Vec<Cell>>),
    Wait(Duration),
    /// Of so many of the tasks before it.
    Group(Mode, Option<CriterionRecord>, u32),
}

impl TargetRecord {
    pub(crate) fn new(capture: &mut Capture, target: Target) -> Self {
        match target {
            Target::Cell(cell) => Self::Cell(cell),
            Target::InZone(zone, cell) => Self::InZone(capture.entity(zone), cell),
            Target::Agent(agent) => Self::Agent(capture.entity(agent)),
        }
    }
}

impl ActionRecord {
    pub(super) fn new(kinds: &ActionKinds, id: KindId) -> Self {
        let kind = kinds.get(id);
        let slots = kinds.slots_in(kind.slots);
        let mut slots: Vec<String> = slots.map(|slot| slot.name().into()).collect();
        slots.sort_unstable();
        Self {
            name: kind.name.into(),
            version: kind.store.map_or(1, |store| store.codec.version),
            slots,
        }
    }
}

struct Writer<'a, 'w> {
    capture: &'a mut Capture<'w>,
    kinds: &'w ActionKinds,
    used: Vec<KindId>,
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

    fn intent(&mut self, handle: IntentHandle, intent: &Intent) -> IntentRecord {
        let target = self.capture.entity(intent.target);
        IntentRecord {
            action: self.action(intent.kind),
            target: (intent.target_kind, target, intent.aim),
            since: intent.since,
            deadline: (intent.deadline != u32::MAX).then_some(intent.deadline),
            argument: intent.argument,
            priority: intent.priority,
            state: intent.state,
            owner: intent.owner,
            data: self.data(handle, intent),
        }
    }

    fn data(&mut self, handle: IntentHandle, intent: &Intent) -> Option<Data> {
        let world = self.capture.world;
        if let Some(store) = self.kinds.get(intent.kind).store {
            let (data, run) = (store.codec.of_intent)(self.capture, handle)?;
            Some(Data::Action(data, run))
        } else if intent.kind == KindId::GROUP {
            let run = world.resource::<Groups>().runs.get(&handle)?;
            let (parts, mut waiting) = (run.running.iter(), Vec::new());
            run.waiting
                .iter()
                .for_each(|task| _ = self.task(task, &mut waiting));
            Some(Data::Group(Box::new(GroupRecord {
                mode: run.mode,
                until: run.until.map(|until| self.criterion(until)),
                rank: self.criterion_ranks.get(&handle).copied().unwrap_or(0),
                running: parts
                    .filter_map(|&part| self.capture.intent(part))
                    .collect(),
                waiting,
            })))
        } else if intent.kind.is_move() && intent.target_kind == TargetKind::None {
            let cells = world.resource::<GoalLists>().0.get(&handle);
            cells.cloned().map(Data::Cells)
        } else {
            None
        }
    }

    fn criterion(&mut self, criterion: Criterion) -> CriterionRecord {
        match criterion {
            Criterion::Within(target, range) => {
                CriterionRecord::Within(TargetRecord::new(self.capture, target), range)
            }
            Criterion::Elapsed(time) => CriterionRecord::Elapsed(time),
        }
    }

    fn task(&mut self, task: &Task, tasks: &mut Vec<TaskRecord>) -> Option<()> {
        let body = match &task.body {
            Body::Wait(time) => BodyRecord::Wait(*time),
            Body::Group(group) => {
                let parts = group.children.iter();
                let parts = parts.filter_map(|part| self.task(part, tasks)).count();
                let until = group.until.map(|until| self.criterion(until));
                BodyRecord::Group(group.mode, until, parts as u32)
            }
            Body::Action {
                name,
                argument,
                payload,
            } => {
                let kind = self.kinds.find(name)?;
                match self.kinds.get(kind).store {
                    Some(store) => {
                        let data = (store.codec.of_payload)(self.capture, payload.as_ref()?)?;
                        BodyRecord::Typed(self.action(kind), data)
                    }
                    None => {
                        let cells = payload.as_ref().and_then(|cells| cells.downcast_ref());
                        BodyRecord::Move(self.action(kind), *argument, cells.cloned())
                    }
                }
            }
        };
        tasks.push(TaskRecord {
            body,
            target: task
                .target
                .map(|target| TargetRecord::new(self.capture, target)),
            priority: task.priority,
            timeout: task.timeout,
        });
        Some(())
    }
}

impl Store for IntentStore {
    type Record = Record;

    fn name() -> Cow<'static, str> {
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
                plan_verdict: slots.plan_verdict,
                is_new_move: slots.flags.contains(SlotFlags::NEW_MOVE),
                review: writer.capture.wake(agent.get::<SlotDue>()?.0),
                think: writer.capture.wake(agent.get::<ThinkDue>()?.0),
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

    fn check(world: &mut World) -> Result<(), String> {
        super::check::check(world)
    }
}
