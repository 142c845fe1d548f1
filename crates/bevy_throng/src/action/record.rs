//! The record of every agent's intents, with their data and their tasks.

use super::{
    Action, Criterion, Failure, IntentHandle, IntentState, Owner, Slots, Target, Task,
    custom::Store as ActionStore,
    group::Groups,
    intent::{Intent, TargetKind},
    kinds::{ActionKinds, KindId},
    ledger::{GoalLists, Payload},
    pool::IntentPool,
    slot::{PlanVerdict, SlotFlags},
    task::{Body, Mode},
};
use crate::{
    TickClock,
    agent::Agent,
    state::{Capture, EntityRef, IntentRef, NameRef, Store, ensure},
    tick::due::{Due, SlotDue, ThinkDue},
};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};
use std::time::Duration;
use throng_nav::{Cell, Spot};

pub(super) struct IntentStore;

#[derive(Serialize, Deserialize)]
pub(super) struct SlotsRecord {
    held_until: u32,
    last_failure: Option<Failure>,
    failures_in_a_row: u8,
    plan_verdict: PlanVerdict,
    is_new_move: bool,
    slot_due: Due,
    think_due: Due,
    /// How many of the record's intents are this agent's.
    intents: u8,
}

#[derive(Serialize, Deserialize)]
pub(super) struct IntentRecord {
    action: NameRef,
    target: (TargetKind, EntityRef, Spot),
    since: u32,
    deadline: u32,
    argument: u32,
    priority: i8,
    state: IntentState,
    owner: Owner,
    data: Option<Box<Data>>,
}

#[derive(Serialize, Deserialize)]
enum Data {
    /// With the tick in which it started.
    Action(ActionData, Option<u32>),
    Cells(Vec<Cell>),
    Group(GroupRecord, Vec<IntentRef>),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ActionData {
    bytes: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
struct GroupRecord {
    mode: Mode,
    until: Option<CriterionRecord>,
    waiting: Vec<TaskRecord>,
}

#[derive(Serialize, Deserialize)]
enum CriterionRecord {
    Within(TargetRecord, u16),
    Elapsed(Duration),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum TargetRecord {
    Cell(Cell),
    InZone(EntityRef, Cell),
    Agent(EntityRef),
}

#[derive(Serialize, Deserialize)]
struct TaskRecord {
    body: BodyRecord,
    target: Option<TargetRecord>,
    priority: Option<i8>,
    timeout: Option<Duration>,
}

#[derive(Serialize, Deserialize)]
enum BodyRecord {
    Action(NameRef, u32, Option<Data>),
    Wait(Duration),
    Group(GroupRecord),
}

/// Writes the typed data of one action type.
#[derive(Clone, Copy)]
pub(crate) struct Codec {
    of_intent: fn(&World, &mut Capture, IntentHandle) -> Option<(ActionData, Option<u32>)>,
    of_payload: fn(&World, &mut Capture, &Payload) -> Option<ActionData>,
    /// How many intents the store knows.
    len: fn(&World) -> usize,
}

impl Codec {
    pub(super) fn of<A: Action>() -> Self {
        fn data<A: Action>(world: &World, capture: &mut Capture, action: &A) -> ActionData {
            let bytes =
                capture.game_data(world, action.clone(), |a, mapper| a.map_entities(mapper));
            ActionData { bytes }
        }
        Self {
            of_intent: |world, capture, handle| {
                let store = world.resource::<ActionStore<A>>();
                let running = store
                    .positions
                    .get(&handle)
                    .map(|&position| &store.running[position]);
                let action = running
                    .map(|entry| &entry.action)
                    .or(store.queued.get(&handle))?;
                Some((
                    data(world, capture, action),
                    running.map(|entry| entry.started),
                ))
            },
            of_payload: |world, capture, payload| {
                Some(data::<A>(world, capture, payload.downcast_ref()?))
            },
            len: |world| {
                let store = world.resource::<ActionStore<A>>();
                store.queued.len() + store.running.len()
            },
        }
    }
}

impl TargetRecord {
    pub(crate) fn new(world: &World, capture: &mut Capture, target: Target) -> Self {
        match target {
            Target::Cell(cell) => Self::Cell(cell),
            Target::InZone(zone, cell) => Self::InZone(capture.entity(world, zone), cell),
            Target::Agent(agent) => Self::Agent(capture.entity(world, agent)),
        }
    }
}

struct Writer<'a> {
    world: &'a World,
    kinds: &'a ActionKinds,
    capture: &'a mut Capture,
}

impl Writer<'_> {
    fn intent(&mut self, handle: IntentHandle, intent: &Intent) -> IntentRecord {
        let target = self.capture.entity(self.world, intent.target);
        IntentRecord {
            action: self.capture.name(self.kinds.get(intent.kind).name),
            target: (intent.target_kind, target, intent.aim),
            since: intent.since,
            deadline: intent.deadline,
            argument: intent.argument,
            priority: intent.priority,
            state: intent.state,
            owner: intent.owner,
            data: self.data(handle, intent).map(Box::new),
        }
    }

    fn data(&mut self, handle: IntentHandle, intent: &Intent) -> Option<Data> {
        let world = self.world;
        if let Some(store) = self.kinds.get(intent.kind).store {
            let (data, started) = (store.codec.of_intent)(world, self.capture, handle)?;
            Some(Data::Action(data, started))
        } else if intent.kind == KindId::GROUP {
            let run = world.resource::<Groups>().runs.get(&handle)?;
            let parts = run.running.iter();
            let parts = parts
                .filter_map(|&part| self.capture.intent(world, part))
                .collect();
            Some(Data::Group(
                self.group(run.mode, run.until, run.waiting.iter()),
                parts,
            ))
        } else if intent.kind.is_move() && intent.target_kind == TargetKind::None {
            world
                .resource::<GoalLists>()
                .0
                .get(&handle)
                .cloned()
                .map(Data::Cells)
        } else {
            None
        }
    }

    fn group<'t>(
        &mut self,
        mode: Mode,
        until: Option<Criterion>,
        waiting: impl Iterator<Item = &'t Task>,
    ) -> GroupRecord {
        let until = until.map(|until| match until {
            Criterion::Within(target, range) => CriterionRecord::Within(self.target(target), range),
            Criterion::Elapsed(time) => CriterionRecord::Elapsed(time),
        });
        let waiting = waiting.map(|task| self.task(task)).collect();
        GroupRecord {
            mode,
            until,
            waiting,
        }
    }

    fn task(&mut self, task: &Task) -> TaskRecord {
        let body = match &task.body {
            Body::Wait(time) => BodyRecord::Wait(*time),
            Body::Group(group) => {
                BodyRecord::Group(self.group(group.mode, group.until, group.children.iter()))
            }
            Body::Action {
                name,
                argument,
                payload,
            } => {
                let store = self
                    .kinds
                    .find(name)
                    .and_then(|kind| self.kinds.get(kind).store);
                let data = payload.as_ref().and_then(|payload| match store {
                    Some(store) => Some(Data::Action(
                        (store.codec.of_payload)(self.world, self.capture, payload)?,
                        None,
                    )),
                    None => payload.downcast_ref().cloned().map(Data::Cells),
                });
                BodyRecord::Action(self.capture.name(name), *argument, data)
            }
        };
        TaskRecord {
            body,
            target: task.target.map(|target| self.target(target)),
            priority: task.priority,
            timeout: task.timeout,
        }
    }

    fn target(&mut self, target: Target) -> TargetRecord {
        TargetRecord::new(self.world, self.capture, target)
    }
}

impl Store for IntentStore {
    const NAME: &'static str = "intents";
    type Record = (Vec<SlotsRecord>, Vec<IntentRecord>);

    fn capture(world: &World, capture: &mut Capture) -> Self::Record {
        let (pool, kinds, agents) = (
            world.resource::<IntentPool>(),
            world.resource(),
            capture.agents(),
        );
        let mut writer = Writer {
            world,
            kinds,
            capture,
        };
        let mut intents = Vec::with_capacity(agents.len());
        let record = |&agent: &Entity| {
            let (slots, before) = (world.get::<Slots>(agent)?, intents.len());
            let listed = pool.list(slots.head);
            intents.extend(listed.map(|(handle, intent)| writer.intent(handle, &intent)));
            Some(SlotsRecord {
                held_until: slots.held_until,
                last_failure: slots.last_failure,
                failures_in_a_row: slots.failures_in_a_row,
                plan_verdict: slots.plan_verdict,
                is_new_move: slots.flags.has(SlotFlags::NEW_MOVE),
                slot_due: world.get::<SlotDue>(agent)?.0,
                think_due: world.get::<ThinkDue>(agent)?.0,
                intents: (intents.len() - before) as u8,
            })
        };
        (agents.iter().filter_map(record).collect(), intents)
    }

    fn check(world: &mut World) -> Result<(), String> {
        let mut agents = world.query::<(Entity, &Agent, &Slots, &SlotDue)>();
        let (pool, kinds) = (
            world.resource::<IntentPool>(),
            world.resource::<ActionKinds>(),
        );
        let mut listed = 0;
        for (entity, agent, slots, due) in agents.iter(world) {
            listed += check_agent(world, entity, slots, due.0)
                .map_err(|cause| format!("agent {} {cause}", agent.id))?;
        }
        let live = || {
            pool.live()
                .filter(|(_, intent)| intent.state != IntentState::Ordered)
        };
        let count = live().count();
        ensure!(
            count == listed,
            "{count} intents are alive and agents have {listed}"
        );
        let mut by_kind = bevy_platform::collections::HashMap::<KindId, usize>::new();
        live().for_each(|(_, intent)| *by_kind.entry(intent.kind).or_default() += 1);
        let groups = world.resource::<Groups>();
        for (id, kind) in kinds.iter() {
            let stored = kind.store.map(|store| (store.codec.len)(world));
            let stored = stored.or((id == KindId::GROUP).then_some(groups.runs.len()));
            let alive = by_kind.get(&id).copied().unwrap_or(0);
            ensure!(
                stored.unwrap_or(alive) == alive,
                "the data of `{}` does not match its intents",
                kind.name
            );
        }
        for (handle, intent) in live().filter(|(_, intent)| intent.owner == Owner::Task) {
            let parent = groups
                .parents
                .get(&handle)
                .and_then(|&parent| pool.resolve(parent));
            ensure!(
                parent.is_some_and(|task| task.agent == intent.agent),
                "a part outlived its task"
            );
        }
        Ok(())
    }
}

/// Returns how many intents the agent has.
fn check_agent(world: &World, entity: Entity, slots: &Slots, due: Due) -> Result<usize, String> {
    let (pool, kinds) = (
        world.resource::<IntentPool>(),
        world.resource::<ActionKinds>(),
    );
    let now = world.resource::<TickClock>().tick();
    let (mut busy, mut spoken_for, mut priority, mut pending, mut count) = (0, 0, i8::MAX, 0, 0);
    for (handle, intent) in pool.list(slots.head) {
        let (name, needs) = (kinds.get(intent.kind).name, kinds.get(intent.kind).slots);
        count += 1;
        ensure!(count <= super::MAX_QUEUED, "has an endless list of intents");
        ensure!(
            handle.version() % 2 == 1 && intent.agent == entity,
            "lists an intent that is not its own"
        );
        ensure!(intent.priority <= priority, "has its intents out of order");
        if intent.state.is_running() {
            ensure!(
                busy & needs == 0,
                "runs `{name}` on a slot that another action has"
            );
            busy |= needs;
        } else {
            let has_reason = needs & spoken_for != 0 || slots.held_until > now || due == Due::NOW;
            ensure!(has_reason, "keeps `{name}` waiting for no reason");
        }
        let has_timer =
            intent.deadline != u32::MAX || intent.kind == KindId::WAIT && intent.state.is_running();
        ensure!(
            !has_timer || due != Due::NEVER || intent.argument == u32::MAX,
            "will never wake for `{name}`"
        );
        pending += u8::from(intent.owner == Owner::Plan && intent.state != IntentState::Held);
        (spoken_for, priority) = (spoken_for | needs, intent.priority);
    }
    ensure!(
        busy == slots.busy,
        "has a busy mask that its actions do not explain"
    );
    ensure!(
        pending == slots.plan_pending,
        "has a plan that waits for the wrong number of actions"
    );
    Ok(count)
}
