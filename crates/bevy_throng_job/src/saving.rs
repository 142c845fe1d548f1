//! Saving up items for a job, so that a less urgent one does not take each as it comes.
//!
//! A job saves while its supply grows. When that stops it yields, so one that can never be supplied
//! starves no other. Each time that it has yielded in vain it is twice as patient, so a slow trickle
//! fills it too.

use super::{
    ItemKind, Stack, Stow, areas::stands, dispatcher::Dispatcher, offers::break_if, reach::Reach,
    shelves::stow, view::BoardView,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    TickClock,
    nav::{Area, Cell, MoveClass},
};

const PATIENCE_MILLIS: u32 = 30_000;
const MOST_DOUBLINGS: u8 = 6;
/// Jobs that are posted together are reviewed over so long.
const SPREAD_MILLIS: u32 = 10_000;

#[derive(Clone, Copy, Default)]
pub(super) struct Saving {
    pub(super) is_yielding: bool,
    pub(super) doublings: u8,
    /// How much of what it lacks was there at the last review.
    pub(super) supply: u32,
}

impl Saving {
    fn review(self, supply: u32, missing: u32) -> Self {
        let has_stalled = supply > 0 && supply <= self.supply;
        // With all that it lacks at hand, it waits for a worker, and takes turns with the others meanwhile.
        let is_yielding = has_stalled && (!self.is_yielding || supply < missing);
        let doublings = self
            .doublings
            .saturating_add((self.is_yielding && !is_yielding).into());
        Self {
            is_yielding,
            doublings: doublings.min(MOST_DOUBLINGS),
            supply,
        }
    }

    /// The tick of the next review.
    pub(super) fn due(self, clock: &TickClock, place: Option<(Entity, Area)>) -> u32 {
        let doublings = if self.is_yielding {
            0
        } else {
            self.doublings.min(MOST_DOUBLINGS)
        };
        let [x, y] = place.map_or([0; 2], |(_, area)| [area.min.x, area.min.y].map(u32::from));
        let millis = (PATIENCE_MILLIS << doublings) + (x * 1_327 + y * 2_113) % SPREAD_MILLIS;
        clock
            .tick()
            .saturating_add(clock.ticks_in_millis(millis).max(1))
    }
}

pub(super) fn review(dispatcher: &mut Dispatcher, job: Entity) -> Option<()> {
    let posting = dispatcher.board.postings.get(&job)?;
    let (mut saving, place, was_yielding) =
        (posting.saving, posting.place, posting.saving.is_yielding);
    let mut has_stalled = posting.is_frozen;
    if let Some((place @ (zone, area), terms)) = place.zip(
        posting
            .listed
            .clone()
            .filter(|terms| !terms.missing.is_empty()),
    ) {
        let classes = dispatcher.board.census.classes(&dispatcher.bodies, zone);
        let view = dispatcher.board_view();
        let supplies = classes
            .iter()
            .map(|&class| supply(view, class, place, &terms.missing));
        let missing = terms
            .missing
            .iter()
            .fold(0_u32, |sum, need| sum.saturating_add(need.1));
        let supply = supplies.max().unwrap_or(0);
        has_stalled = supply < missing && supply <= saving.supply;
        saving = saving.review(supply, missing);
        if saving.is_yielding && !was_yielding {
            dispatcher.board.release(zone, area.min, &terms);
        }
    }
    if let Some((zone, area)) = place.filter(|_| has_stalled) {
        give_back(dispatcher, job, (zone, area.min));
    }
    let review_at = Some(saving.due(&dispatcher.world.clock, place));
    dispatcher.reschedule(job, |posting| {
        (posting.saving, posting.review_at, posting.has_had_turn) = (saving, review_at, false)
    });
    Some(())
}

/// Puts down what has been brought to a job that cannot go on, if another lacks it. Two that are half
/// supplied would otherwise both stay so.
fn give_back(dispatcher: &mut Dispatcher, job: Entity, (zone, cell): (Entity, Cell)) {
    let own = dispatcher
        .board
        .postings
        .get(&job)
        .and_then(|own| own.listed.as_deref());
    let is_lacked = |stack: &Stack| {
        let mut lists = dispatcher.board.lists(zone);
        lists.any(|(terms, sites)| {
            terms.lacks(stack.kind).is_some() && (own != Some(terms) || sites.len() > 1)
        })
    };
    if dispatcher.items.at(Stow::In(job)).iter().any(is_lacked) {
        dispatcher
            .items
            .spill(Stow::In(job), Stow::Cell(zone, cell));
    }
}

/// How much of what is missing a class could bring from the best side of a site, whoever owns it.
fn supply(
    board: BoardView,
    class: MoveClass,
    (zone, site): (Entity, Area),
    missing: &[(ItemKind, u32)],
) -> u32 {
    let zones = &*board.world.zones;
    let Some(view) = zones.grid(zone).and_then(|grid| grid.view(class)) else {
        return 0;
    };
    let (mut most, mut last) = (0, None);
    for cell in stands(view, site) {
        if last
            .replace(cell)
            .is_some_and(|last| view.connected(last, cell))
        {
            continue;
        }
        let (reaches, mut sum) = (Reach::all(zones, (zone, cell), view, None), 0_u32);
        for &(kind, amount) in missing {
            let mut short = amount;
            for reach in &reaches {
                for (goods, sites) in board.items.shelves.supplies(reach.zone, kind) {
                    sites.in_reach(reach.query, |cell, shelf| {
                        short = short
                            .saturating_sub(board.items.free(stow(reach.zone, cell, shelf), goods));
                        break_if(short == 0)
                    });
                }
            }
            sum = sum.saturating_add(amount - short);
        }
        most = most.max(sum);
    }
    most
}
