//! The chores that a worker has failed at, and is not offered for a while.

use super::{board::Reminder, dispatcher::Dispatcher, errand::Chore, worker::Ticket};

/// The first pause after a failure, which doubles with each further one.
const BACKOFF_MILLIS: u32 = 10_000;
const MOST_DOUBLINGS: u8 = 6;
/// With so many more to leave alone, each is left as long again. Or trying them would fill its day.
const CHORES_PER_SPAN: usize = 4;
const MOST_BACKOFFS: usize = 4_096;

#[derive(Clone, Copy)]
pub(super) struct Backoff {
    pub(super) chore: Chore,
    pub(super) until: u32,
    pub(super) strikes: u8,
}

/// Sorted by chore.
#[derive(Default)]
pub(super) struct Backoffs(Vec<Backoff>);

impl FromIterator<Backoff> for Backoffs {
    fn from_iter<I: IntoIterator<Item = Backoff>>(backoffs: I) -> Self {
        let mut all = Vec::from_iter(backoffs);
        all.sort_by_key(|own| own.chore);
        Self(all)
    }
}

impl Backoffs {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &Backoff> {
        self.0.iter()
    }

    pub(super) fn get(&self, chore: Chore) -> Option<&Backoff> {
        self.0
            .get(self.0.binary_search_by_key(&chore, |own| own.chore).ok()?)
    }
}

pub(super) fn back_off(
    dispatcher: &mut Dispatcher,
    Ticket { id, agent, .. }: Ticket,
    chore: Chore,
) -> Option<()> {
    let (board, world) = (&mut *dispatcher.board, &dispatcher.world);
    let (all, now) = (
        &mut board.workers.get_mut(&agent)?.backoffs,
        world.clock.tick(),
    );
    let strikes = all.get(chore).map_or(0, |earlier| {
        earlier.strikes.saturating_add(1).min(MOST_DOUBLINGS)
    });
    let memory = world
        .clock
        .ticks_in_millis(BACKOFF_MILLIS << MOST_DOUBLINGS);
    let exists = |chore| match chore {
        Chore::Job(_, job) => world.ids.contains(job),
        Chore::Haul((_, zone), _, shelf, _) => world.ids.contains(shelf.map_or(zone, |own| own.1)),
    };
    all.0.iter().for_each(|own| {
        _ = board
            .reminders
            .remove(&(own.until, Reminder::BackoffEnds(id, agent)))
    });
    all.0.retain(|own| {
        own.chore != chore && own.until.saturating_add(memory) > now && exists(own.chore)
    });
    if all.0.len() >= MOST_BACKOFFS {
        let first_over = (0..all.0.len()).min_by_key(|&place| all.0[place].until)?;
        all.0.remove(first_over);
    }
    let spans = 1 + (all.0.len() / CHORES_PER_SPAN) as u32;
    let until = now.saturating_add(
        world
            .clock
            .ticks_in_millis(BACKOFF_MILLIS << strikes)
            .saturating_mul(spans),
    );
    all.0.insert(
        all.0.partition_point(|own| own.chore < chore),
        Backoff {
            chore,
            until,
            strikes,
        },
    );
    let coming = all.0.iter().filter(|own| own.until > now);
    board
        .reminders
        .extend(coming.map(|own| (own.until, Reminder::BackoffEnds(id, agent))));
    Some(())
}
