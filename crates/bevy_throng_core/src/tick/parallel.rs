//! Sharing table columns among the compute threads.

use bevy_ecs::change_detection::ContiguousMut;
use bevy_tasks::{ComputeTaskPool, TaskPool};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Rows per job: enough to hide the hand-over, few enough to balance two threads at 10,000 agents.
pub(crate) const CHUNK_ROWS: usize = 2048;

/// Column slices that can be cut in step.
pub trait Columns: Sized {
    fn split_at(self, rows: usize) -> (Self, Self);
}

impl<T> Columns for &[T] {
    fn split_at(self, rows: usize) -> (Self, Self) {
        <[T]>::split_at(self, rows)
    }
}

impl<T> Columns for &mut [T] {
    fn split_at(self, rows: usize) -> (Self, Self) {
        self.split_at_mut(rows)
    }
}

impl<C: Columns> Columns for Option<C> {
    fn split_at(self, rows: usize) -> (Self, Self) {
        self.map(|columns| columns.split_at(rows)).unzip()
    }
}

/// Implements [`Columns`] for a struct whose every field has it.
macro_rules! impl_columns {
    ($name:ident { $($field:ident),* $(,)? }) => {
        impl $crate::tick::parallel::Columns for $name<'_> {
            fn split_at(self, rows: usize) -> (Self, Self) {
                $(let $field = $crate::tick::parallel::Columns::split_at(self.$field, rows);)*
                (Self { $($field: $field.0),* }, Self { $($field: $field.1),* })
            }
        }
    };
}
pub(crate) use impl_columns;

macro_rules! tuple_columns {
    ($($part:ident $position:tt),*) => {
        impl<$($part: Columns),*> Columns for ($($part,)*) {
            fn split_at(self, _rows: usize) -> (Self, Self) {
                let _halves = ($(self.$position.split_at(_rows),)*);
                (($(_halves.$position.0,)*), ($(_halves.$position.1,)*))
            }
        }
    };
}
tuple_columns!();
tuple_columns!(A 0, B 1);
tuple_columns!(A 0, B 1, C 2);
tuple_columns!(A 0, B 1, C 2, D 3);
tuple_columns!(A 0, B 1, C 2, D 3, E 4);
tuple_columns!(A 0, B 1, C 2, D 3, E 4, F 5);

/// A column without change detection, which would double the memory that a pass touches.
pub(crate) fn untracked<T>(column: ContiguousMut<'_, T>) -> &mut [T] {
    ContiguousMut::bypass_change_detection_split(column).0
}

/// Cuts a table of `rows` rows into jobs.
pub(crate) fn chunks<C: Columns>(
    table: C,
    mut rows: usize,
    per_job: usize,
) -> impl Iterator<Item = C> {
    let mut rest = Some(table);
    std::iter::from_fn(move || {
        let taken = rows.min(per_job);
        rows -= taken;
        let (chunk, others) = rest.take().filter(|_| taken > 0)?.split_at(taken);
        rest = Some(others);
        Some(chunk)
    })
}

/// One value for each compute thread, such as a buffer or a searcher. Keep it in a `Local`.
pub struct PerThread<T>(Vec<Padded<T>>);

#[derive(Default)]
#[repr(align(128))]
struct Padded<T>(T);

impl<T: Default> Default for PerThread<T> {
    fn default() -> Self {
        Self((0..threads()).map(|_| Padded::default()).collect())
    }
}

impl<T> PerThread<T> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.0.iter().map(|padded| &padded.0)
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.0.iter_mut().map(|padded| &mut padded.0)
    }

    /// Takes the values, which must be put back before the next use.
    pub(crate) fn take(&mut self) -> Self {
        Self(std::mem::take(&mut self.0))
    }

    /// The value for work that is not shared out.
    pub fn first(&mut self) -> &mut T {
        &mut self.0[0].0
    }
}

impl<S: Send> PerThread<S> {
    /// As [`par_for_each`], with the value of the thread. No result may depend on what it holds.
    pub fn for_each<T: Send>(
        &mut self,
        items: &mut [T],
        per_job: usize,
        work: impl Fn(&mut T, &mut S) + Sync,
    ) {
        let jobs = items.chunks_mut(per_job.max(1)).collect();
        share(jobs, self.iter_mut(), |job: &mut [T], own| {
            job.iter_mut().for_each(|item| work(item, own))
        });
    }
}

/// Works on every item, on all compute threads, which take `per_job` at a time.
pub fn par_for_each<T: Send>(items: &mut [T], per_job: usize, work: impl Fn(&mut T) + Sync) {
    PerThread::default().for_each(items, per_job, |item, ()| work(item));
}

/// Fewer requests than this are not worth waking another thread for.
pub(crate) const FEW: usize = 96;

/// Items that are sorted into numbered piles, each of which keeps their order.
pub(crate) struct Piles<T> {
    items: Vec<Option<T>>,
    lengths: Vec<usize>,
}

impl<T> Piles<T> {
    /// `piles` has the pile of each item, which is left out if that is `count` or more.
    pub(crate) fn new(items: impl Iterator<Item = T>, piles: &[u32], count: usize) -> Self {
        let mut lengths = vec![0; count];
        for &pile in piles.iter().filter(|&&pile| (pile as usize) < count) {
            lengths[pile as usize] += 1;
        }
        let mut total = 0;
        let mut start = |&length: &usize| (total, total += length).0;
        let mut next = Vec::from_iter(lengths.iter().map(&mut start));
        let mut sorted = Vec::new();
        sorted.resize_with(total, || None);
        for (item, &pile) in items.zip(piles) {
            if let Some(place) = next.get_mut(pile as usize) {
                sorted[*place] = Some(item);
                *place += 1;
            }
        }
        Self {
            items: sorted,
            lengths,
        }
    }

    /// Every place holds an item.
    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut [Option<T>]> {
        let mut rest = &mut self.items[..];
        let lengths = self.lengths.iter();
        lengths.filter_map(move |&length| rest.split_off_mut(..length))
    }
}

/// Does every job, with one thread per worker. Which worker gets which job varies between runs.
pub(crate) fn share<J: Send, W: Send>(
    jobs: Vec<J>,
    workers: impl Iterator<Item = W>,
    work: impl Fn(J, &mut W) + Sync,
) {
    let _span = (jobs.len() > 1).then(|| tracing::info_span!("shared").entered());
    let mut workers = workers.take(jobs.len()).peekable();
    let Some(mut own) = workers.next() else {
        return;
    };
    if workers.peek().is_none() {
        return jobs.into_iter().for_each(|job| work(job, &mut own));
    }
    // The caller takes from the front and the others from the back, so that on two cores a row
    // stays in one core's cache from pass to pass.
    let jobs = Mutex::new(jobs.into_iter());
    let (front, back) = (|| lock(&jobs).next(), || lock(&jobs).next_back());
    ComputeTaskPool::get().scope(|scope| {
        for mut worker in workers {
            let work = &work;
            scope.spawn(async move {
                std::iter::from_fn(back).for_each(|job| work(job, &mut worker));
            });
        }
        std::iter::from_fn(front).for_each(|job| work(job, &mut own));
    });
}

/// What `work` makes of each item, in their order, with the items shared among all threads.
pub(crate) fn map<T: Send, R: Send>(
    items: Vec<T>,
    work: impl Fn(T) -> R + Sync,
) -> impl Iterator<Item = R> {
    let mut results: Vec<_> = items.iter().map(|_| None).collect();
    let jobs = items.into_iter().zip(&mut results).collect();
    share(jobs, 0..threads(), |(item, result), _| {
        *result = Some(work(item))
    });
    results.into_iter().flatten()
}

pub(crate) fn threads() -> usize {
    ComputeTaskPool::get_or_init(TaskPool::default)
        .thread_num()
        .max(1)
}

/// Nothing here is left half-written by a panic, so a poisoned lock is still good.
#[inline]
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
