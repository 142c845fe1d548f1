//! Recording the recent past, so that the model can go to any tick of it.

mod export;
mod input;

pub(super) use export::MAGIC;

use super::{Checkpoint, Rewound, SaveError};
use crate::{
    agent::{Agent, Position},
    state::LoadError,
    tick::{AfterTick, ThrongTick, TickClock, Witness, messages, parallel, run_tick},
};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use input::{InputMark, Touch};
use std::{collections::VecDeque, ops::RangeInclusive, time::Duration};

/// Between two checkpoints the ticks take so many times as long as a checkpoint does.
const TICKS_PER_COPY: u32 = 16;
const SPACING: RangeInclusive<u32> = 20..=1_000;
/// A long way to a tick leaves a checkpoint so many ticks before it, since the next step is often a short one back.
const RUN_UP: u32 = 20;

/// Insert it to record the game, and remove it to stop. [`go_to`](Self::go_to) then leads to any recorded tick.
///
/// It keeps a [`Checkpoint`] now and then, and one after each input: whatever the game orders, spawns or despawns
/// between two ticks, or changes of what is saved. The ticks in between are run again. From a
/// tick of the past the game goes on as it did, with the same input, until new input replaces what came after.
///
/// ```
/// use bevy_throng::{prelude::*, run_tick, save::History};
///
/// # let mut app = bevy_app::App::new();
/// app.add_plugins(ThrongPlugins::default().with_map(Grid::open(30, 30)?))
///     .init_resource::<History>();
/// let world = app.world_mut();
/// world.spawn((Agent::at(Cell::new(1, 1)), Mind::wander()));
/// (0..500).for_each(|_| run_tick(world));
///
/// History::go_to(world, 123)?;
/// assert_eq!(world.resource::<TickClock>().tick(), 123);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Resource, Debug)]
pub struct History {
    /// The memory that it may hold, in bytes; 500 MB. The oldest ticks go first, and one checkpoint always stays.
    pub limit: usize,
    /// In order of tick.
    moments: VecDeque<RecordedMoment>,
    /// Of where everyone stood after each tick that follows the first moment.
    digests: VecDeque<u64>,
    /// The tick of the moment that the last long way has left.
    run_up: Option<u32>,
    seen: InputMark,
    /// The game wrote to what is saved before the last tick, so it may do so idly before each.
    is_written_to: bool,
    /// Recorded input follows the last tick. It waits for the next, so that a frame can read this one's messages.
    is_input_due: bool,
    difference: Option<u32>,
    error: Option<SaveError>,
    is_seeking: bool,
    /// What the last checkpoint took, and the ticks since.
    copy_cost: Duration,
    tick_cost: Duration,
    tick_began: Instant,
}

#[derive(Debug)]
struct RecordedMoment {
    checkpoint: Checkpoint,
    /// The ticks before do not lead to it by themselves.
    is_input: bool,
}

/// Why a [`History`] cannot do what was asked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum HistoryError {
    /// The world has no [`History`].
    #[error("nothing is recorded: insert the resource `History`")]
    NotRecording,
    /// It was asked in `ThrongTick` or in `AfterTick`.
    #[error("the history runs ticks, so it cannot be used in `ThrongTick` or `AfterTick`")]
    InTick,
    /// The history does not hold this tick.
    #[error("tick {0} is not recorded")]
    NotRecorded(u32),
    /// The bytes are not what [`History::export`] gives.
    #[error("this is not a whole history file: {0}")]
    NotAHistory(&'static str),
    /// The model cannot be copied or saved.
    #[error(transparent)]
    Save(#[from] SaveError),
    /// It cannot be put back.
    #[error(transparent)]
    Load(#[from] LoadError),
}

impl Default for History {
    fn default() -> Self {
        Self {
            limit: 500_000_000,
            moments: VecDeque::new(),
            digests: VecDeque::new(),
            run_up: None,
            seen: InputMark::default(),
            is_written_to: false,
            is_input_due: false,
            difference: None,
            error: None,
            is_seeking: false,
            copy_cost: Duration::ZERO,
            tick_cost: Duration::ZERO,
            tick_began: Instant::now(),
        }
    }
}

impl History {
    /// The ticks that it can go to, or `None` until a tick has run.
    pub fn ticks(&self) -> Option<RangeInclusive<u32>> {
        let first = self.moments.front()?.checkpoint.tick;
        Some(first..=first + self.digests.len() as u32)
    }

    /// The ticks after which the game gave input.
    pub fn inputs(&self) -> impl Iterator<Item = u32> {
        let inputs = self.moments.iter().filter(|moment| moment.is_input);
        inputs.map(|moment| moment.checkpoint.tick)
    }

    /// About how much memory it holds.
    pub fn bytes(&self) -> usize {
        let copies = self.moments.iter().map(|moment| moment.checkpoint.bytes());
        copies.sum::<usize>() + self.digests.len() * size_of::<u64>()
    }

    /// The first tick since it last went back after which some agent stood elsewhere than it had. Then a domain
    /// has changed, or a rule in the tick has read something that is not saved, such as the keyboard.
    pub fn difference(&self) -> Option<u32> {
        self.difference
    }

    /// Why it has stopped recording, if it has.
    pub fn error(&self) -> Option<&SaveError> {
        self.error.as_ref()
    }

    /// Forgets all, and records anew. A load does so by itself.
    pub fn clear(&mut self) {
        *self = Self {
            limit: self.limit,
            ..Self::default()
        };
    }

    /// Makes the model what it was after a recorded tick, with the input that followed that tick. The ticks that
    /// lead there from a checkpoint run as any others do. A frame reads the messages of the last two of them.
    pub fn go_to(world: &mut World, tick: u32) -> Result<(), HistoryError> {
        let (now, history) = (now(world), up_to_date(world)?);
        if !history.ticks().is_some_and(|ticks| ticks.contains(&tick)) {
            return Err(HistoryError::NotRecorded(tick));
        }
        let nearest = history.moments_up_to(tick) - 1;
        // A few ticks cost less than a checkpoint, and leave none out for whoever watches them.
        let is_leap = tick < now || history.moments[nearest].checkpoint.tick > now + 1;
        let run_tick = |world: &mut World| {
            if is_leap {
                messages::age_unread(world);
            }
            run_tick(world);
        };
        if is_leap {
            put_back(world, nearest)?;
            edit(world, |history| history.difference = None);
        }
        edit(world, |history| history.is_seeking = true);
        if tick > self::now(world) + 2 * RUN_UP {
            (self::now(world)..tick - RUN_UP).for_each(|_| run_tick(world));
            leave_run_up(world);
        }
        (self::now(world)..tick).for_each(|_| run_tick(world));
        give_due_input(world);
        edit(world, |history| history.is_seeking = false);
        mark_input_as_seen(world);
        match self::now(world) == tick {
            true => Ok(()),
            false => Err(LoadError::NotBetweenTicks.into()),
        }
    }

    /// For a restore of another checkpoint, which counts as input at its tick.
    pub(super) fn resume_from(&mut self, tick: u32) {
        match self.ticks().is_some_and(|ticks| ticks.contains(&tick)) {
            true => self.branch(tick),
            false => self.clear(),
        }
        self.seen = InputMark::default();
    }

    /// How many moments are at or before a tick.
    fn moments_up_to(&self, tick: u32) -> usize {
        self.moments
            .partition_point(|moment| moment.checkpoint.tick <= tick)
    }

    /// Forgets what came after a tick, and the input that followed it.
    fn branch(&mut self, tick: u32) {
        self.moments.retain(|moment| moment.checkpoint.tick < tick);
        self.is_input_due = false;
        self.run_up = self.run_up.filter(|&own| own < tick);
        let first = self.ticks().map_or(tick, |ticks| *ticks.start());
        self.digests.truncate((tick - first) as usize);
    }

    fn is_copy_due(&self, now: u32) -> bool {
        let Some(last) = self.moments_up_to(now).checked_sub(1) else {
            return true;
        };
        let age = now - self.moments[last].checkpoint.tick;
        let is_paid_for = self.tick_cost >= self.copy_cost * TICKS_PER_COPY;
        let is_newest =
            last + 1 == self.moments.len() && self.ticks().is_some_and(|ticks| *ticks.end() == now);
        is_newest && (age >= *SPACING.end() || age >= *SPACING.start() && is_paid_for)
    }

    fn trim(&mut self) {
        let mut bytes = self.bytes();
        // Room is kept for a run-up.
        let newest = self.moments.back().filter(|_| self.run_up.is_none());
        let spare = newest.map_or(0, |own| own.checkpoint.bytes() * 5 / 4);
        while bytes + spare > self.limit && self.moments.len() > 1 {
            let [oldest, next] = [0, 1].map(|at| &self.moments[at].checkpoint);
            bytes -= oldest.bytes();
            self.digests.drain(..(next.tick - oldest.tick) as usize);
            self.moments.pop_front();
        }
    }
}

fn now(world: &World) -> u32 {
    world.get_resource().map_or(0, TickClock::tick)
}

/// A game may remove the history in any system.
fn edit<T>(world: &mut World, change: impl FnOnce(&mut History) -> T) -> Option<T> {
    Some(change(&mut *world.get_resource_mut::<History>()?))
}

/// The history, with any input that has yet to be recorded.
fn up_to_date(world: &mut World) -> Result<&History, HistoryError> {
    let is_idle = |all: &Schedules| all.contains(ThrongTick) && all.contains(AfterTick);
    if !world.get_resource().is_none_or(is_idle) {
        return Err(HistoryError::InTick);
    }
    record(world);
    world.get_resource().ok_or(HistoryError::NotRecording)
}

fn mark_input_as_seen(world: &mut World) {
    let takes_hash = |own: &History| own.is_written_to && !own.is_seeking;
    let seen = InputMark::set(world, world.get_resource().is_some_and(takes_hash));
    edit(world, |history| history.seen = seen);
}

fn put_back(world: &mut World, moment: usize) -> Result<(), LoadError> {
    restore(world, |world, mut history| {
        history.is_input_due = false;
        history.moments[moment].checkpoint.restore(world)
    })
}

/// The history is out of the world meanwhile, since any other restore counts as input.
fn restore(
    world: &mut World,
    how: impl FnOnce(&mut World, Mut<History>) -> Result<Rewound, LoadError>,
) -> Result<(), LoadError> {
    world.try_resource_scope(how).transpose()?;
    mark_input_as_seen(world);
    Ok(())
}

fn leave_run_up(world: &mut World) {
    let is_true = world
        .get_resource()
        .is_some_and(|own: &History| own.difference.is_none());
    let Some(checkpoint) = is_true.then(|| Checkpoint::take(world).ok()).flatten() else {
        return;
    };
    mark_input_as_seen(world);
    edit(world, |history| {
        let (tick, last) = (checkpoint.tick, history.run_up.take());
        // The first moment is where the digests begin.
        if let Some(place @ 1..) = history
            .moments
            .iter()
            .position(|own| Some(own.checkpoint.tick) == last)
        {
            history.moments.remove(place);
        }
        let place = history.moments_up_to(tick);
        let has_room = history.bytes() + checkpoint.bytes() <= history.limit;
        if has_room && place > 0 && history.moments[place - 1].checkpoint.tick < tick {
            history.moments.insert(
                place,
                RecordedMoment {
                    checkpoint,
                    is_input: false,
                },
            );
            history.run_up = Some(tick);
        }
    });
}

/// Takes a checkpoint of the present, if there has been input or one is due.
fn record(world: &mut World) {
    let now = now(world);
    let Some(history) = world
        .get_resource::<History>()
        .filter(|history| history.error.is_none())
    else {
        return;
    };
    let (seen, is_due, has_begun) = (
        history.seen,
        history.is_copy_due(now),
        !history.moments.is_empty(),
    );
    let touch = seen.touch_since(world);
    let is_input = has_begun && matches!(touch, Touch::Write | Touch::Order);
    edit(world, |history| match touch {
        Touch::Write | Touch::IdleWrite => history.is_written_to = true,
        Touch::None if !history.is_seeking => history.is_written_to = false,
        Touch::None | Touch::Order => {}
    });
    if is_input || is_due {
        begin_branch(world, is_input);
    }
}

fn begin_branch(world: &mut World, is_input: bool) {
    let began = Instant::now();
    match Checkpoint::take(world) {
        Ok(checkpoint) => {
            edit(world, |history| {
                history.branch(checkpoint.tick);
                history.moments.push_back(RecordedMoment {
                    checkpoint,
                    is_input,
                });
                history.trim();
                (history.copy_cost, history.tick_cost) = (began.elapsed(), Duration::ZERO);
            });
            mark_input_as_seen(world);
        }
        Err(SaveError::NotBetweenTicks) => {}
        Err(error) => {
            tracing::error!("the history has stopped recording: {error}");
            edit(world, |history| {
                history.clear();
                history.error = Some(error);
            });
        }
    }
}

fn give_due_input(world: &mut World) {
    let now = now(world);
    let due = world
        .get_resource::<History>()
        .filter(|own| own.is_input_due);
    if let Some(input) = due.and_then(|history| history.moments_up_to(now).checked_sub(1))
        && let Err(error) = put_back(world, input)
    {
        tracing::error!("the recorded input of tick {now} cannot be given again: {error}");
    }
}

fn before_tick(world: &mut World) {
    record(world);
    give_due_input(world);
    edit(world, |history| history.tick_began = Instant::now());
}

fn after_tick(world: &mut World) {
    let Some(ticks) = world.get_resource().and_then(History::ticks) else {
        return;
    };
    mark_input_as_seen(world);
    let (now, digest) = (now(world), digest(world));
    let Some(history) = world.get_resource_mut::<History>().map(Mut::into_inner) else {
        return;
    };
    history.tick_cost += history.tick_began.elapsed();
    if now > *ticks.end() {
        return history.digests.push_back(digest);
    }
    let place = now.checked_sub(ticks.start() + 1);
    if let Some(then) = place.map(|place| &mut history.digests[place as usize])
        && *then != digest
    {
        history.difference.get_or_insert(now);
        if !history.is_seeking {
            *then = digest;
            return begin_branch(world, true);
        }
    }
    let last = history.moments_up_to(now).checked_sub(1);
    let last = last.map(|at| &history.moments[at]);
    history.is_input_due = last.is_some_and(|own| own.is_input && own.checkpoint.tick == now);
}

/// Any difference soon moves somebody, and this costs a fraction of the state hash.
fn digest(world: &mut World) -> u64 {
    fn sum(agents: Query<(&Agent, &Position)>) -> u64 {
        let add = |sum: u64, (agent, position): (&Agent, &Position)| {
            let cell = position.cell();
            let place = u64::from(cell.x) | u64::from(cell.y) << 16 | u64::from(cell.level) << 32;
            let mixed = (agent.id.0.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ place)
                .wrapping_mul(0xbf58_476d_1ce4_e5b9);
            sum.wrapping_add(mixed ^ mixed >> 31)
        };
        let tables = agents.contiguous_iter().into_iter().flatten();
        let jobs = tables
            .flat_map(|table| parallel::chunks(table, table.0.len(), 8 * parallel::CHUNK_ROWS));
        let sums = parallel::map(jobs.collect(), |(agents, positions)| {
            agents.iter().zip(positions).fold(0, add)
        });
        sums.fold(0, u64::wrapping_add)
    }
    world.run_system_cached(sum).unwrap_or(0)
}

pub(super) fn build(app: &mut App) {
    app.insert_resource(Witness {
        before: before_tick,
        after: after_tick,
    });
}
