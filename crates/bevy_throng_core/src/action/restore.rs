//! Putting intents and tasks back.

use super::{
    Criterion, IntentHandle, IntentState, MAX_QUEUED, Slots, Task, Timeline,
    alarm::{Alarm, PoseDue, SlotDue},
    codec::Revived,
    goals::GoalLists,
    group::{GroupRun, Groups},
    hold::Hold,
    intent::Intent,
    kept_handles::KeptHandles,
    kind_id::KindId,
    kinds::ActionKinds,
    owner::{OwnerId, WELL_KNOWN},
    pool::IntentPool,
    record_v1::{
        ActionData, ActionRecord, ActionRef, BodyRecord, CriterionRecord, DataRecord, GroupRecord,
        SetbackRecord, SlotsRecord, StateRecord, TaskRecord,
    },
    record_v2::{IntentRecord, Record},
    references::LoadedHandles,
    slots::{Setback, SlotFlags},
    task::{Body, MAX_DEPTH},
};
use crate::{
    agent::AgentId,
    state::{Apply, Incoming, LoadError, OldData, Restore, Wake},
    tick::due::Due,
};
use bevy_ecs::prelude::*;
use std::{collections::VecDeque, sync::Arc};

impl Restore<'_> {
    fn criterion(&self, criterion: CriterionRecord) -> Criterion {
        match criterion {
            CriterionRecord::Within(target, range) => Criterion::Within(self.target(target), range),
            CriterionRecord::Elapsed(time) => Criterion::Elapsed(time),
            CriterionRecord::Game(name) => {
                let known = self.world.resource::<ActionKinds>().condition(&name);
                Criterion::Game(known.map_or("", |(name, _)| name))
            }
        }
    }
}

/// The saved actions as this app knows them.
struct SavedActions<'a> {
    kinds: &'a ActionKinds,
    /// With the version and the shape that each was saved in.
    found: Vec<(KindId, OldData<'a>)>,
}

impl SavedActions<'_> {
    fn get(&self, action: ActionRef) -> Result<(KindId, OldData<'_>), LoadError> {
        let found = self.found.get(usize::from(action.0)).copied();
        found.ok_or_else(|| LoadError::malformed("an action has no name"))
    }

    fn decode(&self, action: ActionRef, data: &mut ActionData) -> Result<(), LoadError> {
        let (kind, saved) = self.get(action)?;
        let table = self.kinds.get(kind).table;
        let table = table.ok_or_else(|| LoadError::malformed("a built-in action has data"))?;
        let bytes = &data.bytes;
        data.decoded = Some((table.codec.decode)(OldData { bytes, ..saved })?);
        Ok(())
    }

    fn expect_condition(&self, criterion: &Option<CriterionRecord>) -> Result<(), LoadError> {
        match criterion {
            Some(CriterionRecord::Game(name)) if self.kinds.condition(name).is_none() => {
                Err(LoadError::UnknownData(format!("condition/{name}")))
            }
            _ => Ok(()),
        }
    }

    fn prepare(&self, intent: &mut IntentRecord) -> Result<(), LoadError> {
        let kind = self.get(intent.action)?.0;
        let fits = match &mut intent.data {
            Some(DataRecord::Action(data, run)) => {
                self.decode(intent.action, data)?;
                run.is_some() == IntentState::from(intent.state).is_running()
            }
            Some(DataRecord::Group(group)) => {
                self.expect_condition(&group.until)?;
                self.prepare_tasks(&mut group.waiting)?;
                kind == KindId::GROUP
            }
            Some(DataRecord::Cells(_)) => kind.is_move(),
            None => kind.is_move() || kind == KindId::WAIT,
        };
        let is_taken_in = !matches!(intent.state, StateRecord::Ordered);
        LoadError::unless(fits && is_taken_in, "an intent does not fit its data")
    }

    fn prepare_tasks(&self, tasks: &mut [TaskRecord]) -> Result<(), LoadError> {
        let mut depths = Vec::new();
        for task in tasks {
            let mut depth = 0;
            match &mut task.body {
                BodyRecord::Typed(action, data) => self.decode(*action, data)?,
                BodyRecord::Move(action, ..) => {
                    LoadError::unless(self.get(*action)?.0.is_move(), "a task lacks its data")?;
                }
                BodyRecord::Wait(_) => {}
                BodyRecord::Group(_, until, parts) => {
                    self.expect_condition(until)?;
                    LoadError::unless(*parts as usize <= depths.len(), "a task lacks its parts")?;
                    let parts = depths.drain(depths.len() - *parts as usize..);
                    depth = parts.max().map_or(0, |deepest| deepest + 1);
                }
            }
            LoadError::unless(depth <= MAX_DEPTH, "a task nests too deep")?;
            depths.push(depth);
        }
        Ok(())
    }
}

/// The owner of each number that the record uses.
fn owners(record: &Record, incoming: &Incoming) -> Result<Vec<Option<OwnerId>>, LoadError> {
    let names = || {
        WELL_KNOWN
            .iter()
            .copied()
            .chain(incoming.names.iter().map(String::as_str))
    };
    let register = &incoming.world.resource::<ActionKinds>().owners;
    let owners: Vec<_> = names().map(|name| register.find(name)).collect();
    let mut numbers = record.intents.iter().map(|intent| intent.owner.0 as usize);
    let unknown = numbers.find(|&number| owners.get(number).is_none_or(Option::is_none));
    match unknown.map(|number| names().nth(number)) {
        None => Ok(owners),
        Some(Some(name)) => Err(LoadError::UnknownData(format!("brain/{name}"))),
        Some(None) => Err(LoadError::malformed("an intent has no owner")),
    }
}

pub(super) fn prepare(mut record: Record, incoming: &Incoming) -> Result<Apply, LoadError> {
    let (kinds, pool): (&ActionKinds, &IntentPool) =
        (incoming.world.resource(), incoming.world.resource());
    let (mut found, mut is_reshaped) = (Vec::new(), false);
    for action in &record.actions {
        let kind = kinds.find(&action.name);
        let kind = kind.ok_or_else(|| LoadError::UnknownAction(action.name.clone()))?;
        is_reshaped |= ActionRecord::new(kinds, kind).slots != action.slots;
        let (version, saved) = (action.version, incoming.game_data(&action.name, &[]));
        found.push((kind, OldData { version, ..saved }));
    }
    let actions = SavedActions { kinds, found };
    record
        .intents
        .iter_mut()
        .try_for_each(|intent| actions.prepare(intent))?;
    let counts = || record.agents.iter().map(|agent| usize::from(agent.intents));
    let is_counted = record.agents.len() == incoming.agents()
        && counts().all(|count| count <= MAX_QUEUED)
        && counts().sum::<usize>() == record.intents.len();
    LoadError::unless(is_counted, "the intents do not match the agents")?;
    let staying = if incoming.is_whole() {
        0
    } else {
        pool.outstanding()
    };
    if staying + record.intents.len() > pool.limit() {
        return Err(LoadError::PoolFull);
    }
    let owners = owners(&record, incoming)?;
    let kinds: Vec<_> = actions.found.into_iter().map(|(kind, _)| kind).collect();
    Ok(Box::new(move |restore| {
        // What was waiting for a slot may be able to start now.
        if is_reshaped || !restore.is_whole() {
            record
                .agents
                .iter_mut()
                .for_each(|agent| agent.review = Wake::Now);
        }
        queue_intents(restore, &mut record, &kinds, &owners);
        install_data(restore, record.intents, &kinds);
        restore.finally(move |restore| set_alarms(restore, &record.agents));
    }))
}

/// Fills the pool, and stages each agent's [`Slots`].
fn queue_intents(
    restore: &mut Restore,
    record: &mut Record,
    kinds: &[KindId],
    owners: &[Option<OwnerId>],
) {
    let kept = restore.staged::<KeptHandles>();
    let mut rest = &mut record.intents[..];
    let mut handles = Vec::with_capacity(rest.len());
    let (mut firsts, mut all_slots) = (Vec::new(), Vec::with_capacity(record.agents.len()));
    let (pool, known): (&IntentPool, &ActionKinds) =
        (restore.world.resource(), restore.world.resource());
    for (row, saved) in record.agents.iter().enumerate() {
        let mut slots = Slots {
            held_until: restore.future(saved.held_until),
            last_failure: saved.last_failure,
            failures_in_a_row: saved.failures_in_a_row,
            setback: match saved.setback {
                SetbackRecord::None => None,
                SetbackRecord::Disturbed => Some(Setback::Disturbed),
                SetbackRecord::Failed => Some(Setback::Failed),
            },
            ..Slots::default()
        };
        let first = handles.len();
        firsts.push(first as u32);
        for saved in rest
            .split_off_mut(..saved.intents.into())
            .into_iter()
            .flatten()
        {
            let kind = kinds[usize::from(saved.action.0)];
            // The game has given it a slot that an action of higher priority has.
            if known.get(kind).slots & slots.busy != 0 {
                saved.state = StateRecord::Queued;
            }
            let state = IntentState::from(saved.state);
            let owner = owners[saved.owner.0 as usize].unwrap_or(OwnerId::ORDER);
            slots.busy |= known.get(kind).slots * u64::from(state.is_running());
            let is_bid = Hold::of(kind, saved.argument).is_bid();
            slots.awaited +=
                u8::from(known.owners.sleeps(owner) && state != IntentState::Held && !is_bid);
            let intent = Intent {
                agent: restore.agent(row),
                target: restore.entity(saved.target.1),
                aim: restore.spot(saved.target.2),
                next: None,
                since: restore.past(saved.since),
                deadline: restore.future(saved.deadline.unwrap_or(u32::MAX)),
                argument: saved.argument,
                kind,
                priority: saved.priority,
                state,
                owner,
                target_kind: saved.target.0.into(),
            };
            handles.extend(match kept {
                Some(kept) => kept
                    .0
                    .get(handles.len())
                    .map(|&own| pool.insert_as(own, intent)),
                None => pool.insert_one(intent),
            });
        }
        slots.head = handles.get(first).map(|handle| handle.index());
        for pair in handles[first..].windows(2) {
            pool.update(pair[0].index(), |intent| {
                intent.next = Some(pair[1].index())
            });
        }
        all_slots.push(slots);
    }
    if kept.is_some() {
        pool.restock();
    }
    firsts.push(handles.len() as u32);
    restore.stage(all_slots);
    restore.stage(LoadedHandles {
        all: handles,
        firsts,
    });
}

fn install_data(restore: &mut Restore, intents: Vec<IntentRecord>, kinds: &[KindId]) {
    let mut typed: Vec<Vec<Revived>> = kinds.iter().map(|_| Vec::new()).collect();
    let mut groups = Vec::new();
    let (mut row, handles) = (0, restore.unstage::<LoadedHandles>());
    for (number, (saved, &handle)) in (0..).zip(intents.into_iter().zip(&handles.all)) {
        while handles.firsts[row + 1] <= number {
            row += 1;
        }
        match saved.data {
            Some(DataRecord::Action(ActionData { decoded, .. }, run)) => {
                typed[usize::from(saved.action.0)].extend(decoded.map(|action| Revived {
                    agent: restore.agent(row),
                    handle,
                    action,
                    run: run.filter(|_| IntentState::from(saved.state).is_running()),
                }));
            }
            Some(DataRecord::Cells(cells)) => {
                restore
                    .world
                    .resource_mut::<GoalLists>()
                    .0
                    .insert(handle, Arc::new(cells));
            }
            Some(DataRecord::Group(group)) => {
                groups.push((restore.agents[row].0.id, handle, *group))
            }
            None => {}
        }
    }
    restore.stage(handles);
    for (&kind, revived) in kinds.iter().zip(typed) {
        if let Some(table) = restore.world.resource::<ActionKinds>().get(kind).table {
            (table.codec.install)(restore, revived);
        }
    }
    groups.sort_by_key(|(.., group)| group.rank);
    groups
        .into_iter()
        .for_each(|group| install_group(restore, group, kinds));
}

fn install_group(
    restore: &mut Restore,
    (id, handle, group): (AgentId, IntentHandle, GroupRecord),
    kinds: &[KindId],
) {
    let running = group.running.iter();
    let run = GroupRun {
        mode: group.mode.into(),
        running: running.filter_map(|&part| restore.intent(part)).collect(),
        until: group.until.map(|until| restore.criterion(until)),
        waiting: tasks(restore, group.waiting, kinds),
    };
    restore
        .world
        .resource_mut::<Groups>()
        .insert(id, handle, run);
}

fn tasks(restore: &mut Restore, saved: Vec<TaskRecord>, kinds: &[KindId]) -> VecDeque<Task> {
    let mut tasks = VecDeque::new();
    for saved in saved {
        let known = restore.world.resource::<ActionKinds>();
        let kind = |action: ActionRef| kinds[usize::from(action.0)];
        let mut task = match saved.body {
            BodyRecord::Wait(time) => Task::of(Body::Wait(time)),
            BodyRecord::Move(action, argument, cells) => {
                Task::of(Body::Move(kind(action), argument, cells.map(Arc::new)))
            }
            BodyRecord::Typed(action, data) => {
                let kind = known.get(kind(action));
                let typed = kind.table.zip(data.decoded);
                let payload = typed.and_then(|(table, data)| (table.codec.payload)(restore, data));
                Task::of(Body::Typed(
                    kind.name,
                    payload.unwrap_or_else(|| Arc::new(())),
                ))
            }
            BodyRecord::Group(mode, until, parts) => {
                let parts = tasks.split_off(tasks.len() - parts as usize);
                Task::group(
                    mode.into(),
                    parts,
                    until.map(|until| restore.criterion(until)),
                )
            }
        };
        task.target = saved.target.map(|target| restore.target(target));
        (task.priority, task.timeout) = (saved.priority, saved.timeout);
        tasks.push_back(task);
    }
    tasks
}

/// Last, since adding a brain or a claim sets these too.
fn set_alarms(restore: &mut Restore, agents: &[SlotsRecord]) {
    let mut columns = restore.world.query::<(
        &mut Slots,
        &mut SlotDue,
        &mut Alarm,
        Option<&mut PoseDue>,
        Has<Timeline>,
    )>();
    for (row, saved) in agents.iter().enumerate() {
        let (review, think) = (restore.due(saved.review), restore.due(saved.think));
        let agent = restore.agent(row);
        if let Ok((mut slots, mut slot_due, mut think_due, pose_due, is_watched)) =
            columns.get_mut(restore.world, agent)
        {
            slots.flags.set(SlotFlags::NEW_MOVE, saved.is_new_move);
            slots.flags.set(SlotFlags::WATCHED, is_watched);
            (slot_due.0, think_due.0) = (review, think);
            pose_due.into_iter().for_each(|mut due| due.0 = Due::NOW);
        }
    }
}
