//! What happens at each stop of an errand: picking up, putting down and working.

use super::{
    DoJob, JobDone, Stow,
    board::Reminder,
    dispatcher::Dispatcher,
    enclosure::{Cut, cut_by},
    errand::{Purpose, Stop},
    stack::Lot,
    worker::Ticket,
};
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use bevy_throng_core::{
    action::{Failure, IntentHandle, IntentState, Stopped, Target},
    nav::{Cell, Cost},
    zone::MapEdit,
};

const HANDLING_MILLIS: u32 = 300;
/// Several workers add up their work after so long.
const SHARED_WORK_MILLIS: u32 = 1_000;
/// A job that would shut somebody in is offered again after so long.
const PAUSE_MILLIS: u32 = 5_000;

enum Enclosure {
    Harmless,
    /// With a cell outside.
    ShutsInBuilder(Cell),
    ShutsInOthers,
}

impl Dispatcher<'_, '_> {
    /// Returns how many ticks it takes. It ends one that cannot be done.
    pub(super) fn begin_work(&mut self, agent: Entity, handle: IntentHandle) -> Option<u32> {
        let aimed_at = self.actors.intent(handle)?.target();
        let tickets = self.board.tickets(agent);
        let busy = tickets
            .into_iter()
            .filter(|&ticket| self.board.errand(ticket).is_some());
        let hold = |ticket| self.actors.intent(self.board.request(ticket)?.handle);
        let fit = |ticket| {
            hold(ticket).map(|hold| (hold.target() == aimed_at, hold.state() == IntentState::Held))
        };
        let Some(ticket) = busy.rev().max_by_key(|&ticket| fit(ticket)) else {
            self.end(handle, Err(Failure::game("the agent has no job")));
            return None;
        };
        if self.board.errand(ticket)?.work == Some(handle) {
            return None;
        } else if !self.is_at_stop(ticket) {
            self.end(handle, Err(Failure::OutOfRange));
            return None;
        }
        let errand = self.board.errand_mut(ticket)?;
        (errand.work, errand.failures) = (Some(handle), 0);
        let (stop, purpose) = (errand.stop(), errand.purpose);
        let is_last_load = errand.lots.iter().all(Lot::is_in_hand);
        let handling = self.clock.ticks_in_millis(HANDLING_MILLIS);
        Some(match (stop, purpose) {
            (Stop::WayOut(_), _) => 1,
            (Stop::Destination, Purpose::Consume(ticks)) => ticks,
            (Stop::Destination, Purpose::Job(job)) if is_last_load => {
                self.deliver(ticket, job)?;
                let posting = self.board.postings.get(&job)?;
                let left = self
                    .clock
                    .ticks_in_millis(posting.job.millis)
                    .saturating_sub(posting.progress);
                let longest = if posting.job.room > 1 {
                    self.clock.ticks_in_millis(SHARED_WORK_MILLIS)
                } else {
                    left
                };
                left.min(longest)
            }
            _ => handling,
        })
    }

    fn is_at_stop(&self, ticket: Ticket) -> bool {
        self.board_view()
            .worker(ticket.agent)
            .zip(self.target(ticket))
            .is_some_and(|(own, (zone, cell, target))| {
                // An agent may have taken a step since its worker arrived.
                let range = if matches!(target, Target::Agent(_)) {
                    2
                } else {
                    1
                };
                zone == own.zone && own.view.is_in_range(own.cell, cell, range)
            })
    }

    /// Puts what is in hand into a job.
    fn deliver(&mut self, ticket: Ticket, job: Entity) -> Option<()> {
        let lots = &mut self.board.errand_mut(ticket)?.lots;
        let mut in_hand = lots.clone();
        in_hand.retain(|lot| lot.is_in_hand());
        lots.retain(|lot| !lot.is_in_hand());
        for &lot in &in_hand {
            let amount = self.items.take_reserved(lot, ticket, lot.amount);
            self.items.put_down(Stow::In(job), lot.kind, amount, None);
        }
        if !in_hand.is_empty() {
            self.board.amend(job, &self.items, |_| ());
        }
        Some(())
    }

    pub(super) fn end_work(&mut self, stop: &Stopped<DoJob>) -> Option<()> {
        let mut tickets = self.board.tickets(stop.agent).into_iter();
        let ticket = tickets.find(|&ticket| {
            self.board
                .errand(ticket)
                .is_some_and(|errand| errand.work == Some(stop.handle))
        })?;
        let is_complete = stop.outcome.is_ok() && stop.action.done >= stop.action.ticks.max(1);
        let errand = self.board.errand_mut(ticket)?;
        errand.work = None;
        let has_lots = !errand.lots.is_empty();
        match (errand.stop(), errand.purpose) {
            (Stop::Destination, Purpose::Job(job)) if !has_lots => {
                let posting = self.board.postings.get_mut(&job)?;
                posting.progress = posting.progress.saturating_add(stop.action.done);
                if is_complete && posting.progress >= self.clock.ticks_in_millis(posting.job.millis)
                {
                    return self.complete(ticket, job);
                }
            }
            _ if !is_complete => {}
            (Stop::WayOut(_), _) => errand.way_out = None,
            (Stop::Fetch(place), _) => {
                let (lot, spare) = (errand.lots[place], errand.spare());
                let amount = lot.amount.min(spare);
                let stow = Stow::Carried(ticket.agent);
                errand.lots[place] = Lot {
                    stow,
                    amount,
                    ..lot
                };
                if lot.amount > amount {
                    let amount = lot.amount - amount;
                    errand.lots.insert(place + 1, Lot { amount, ..lot });
                }
                self.items
                    .pick_up(Lot { amount, ..lot }, ticket, lot.amount == amount);
            }
            (Stop::Destination, Purpose::Job(job)) => self.deliver(ticket, job)?,
            (Stop::Destination, purpose) => {
                for lot in std::mem::take(&mut errand.lots) {
                    let amount = self.items.take_reserved(lot, ticket, lot.amount);
                    match purpose {
                        Purpose::Store(room) => self.items.put_down(
                            room.stow,
                            lot.kind,
                            amount,
                            Some((room.amount, ticket)),
                        ),
                        _ => self.items.write_off(lot.kind, amount),
                    }
                }
                self.counters
                    .add("hauls", matches!(purpose, Purpose::Store(_)).into());
                self.board.reset_request(ticket);
                self.close_request(ticket, Ok(()));
                return Some(());
            }
        }
        self.aim(ticket);
        Some(())
    }

    fn complete(&mut self, ticket: Ticket, entity: Entity) -> Option<()> {
        let (zone, cell, _) = self.target(ticket)?;
        let posting = self.board.postings.get(&entity)?;
        let (job, id, workers) = (posting.job.clone(), posting.id, posting.workers.clone());
        let own = self.board_view().worker(ticket.agent)?;
        let (grid, feet) = (own.view.grid(), Stow::Cell(own.zone, own.cell));
        let terrain = job.leaves.or(grid.terrain(cell))?;
        let is_open = grid.table().cost(own.view.class(), terrain) != Cost::CLOSED;
        if job.leaves.is_some() && !is_open && own.view.is_open(cell) {
            match self.enclosure(ticket, zone, cell)? {
                Enclosure::Harmless => self.closing.push((zone, cell)),
                Enclosure::ShutsInBuilder(outside) => {
                    self.board.errand_mut(ticket)?.way_out = Some(outside);
                    self.aim(ticket);
                    return Some(());
                }
                Enclosure::ShutsInOthers => {
                    let until = self
                        .clock
                        .tick()
                        .saturating_add(self.clock.ticks_in_millis(PAUSE_MILLIS));
                    self.board.amend(entity, &self.items, |posting| {
                        posting.paused_until = Some(until)
                    });
                    self.board
                        .reminders
                        .insert((until, Reminder::PauseEnds(id, entity)));
                    workers.into_iter().for_each(|worker| self.call_off(worker));
                    return Some(());
                }
            }
        }
        job.needs
            .iter()
            .for_each(|&(kind, amount)| self.items.use_up(Stow::In(entity), kind, amount));
        let ground = if is_open {
            Stow::Cell(zone, cell)
        } else {
            feet
        };
        if let Some(terrain) = job.leaves {
            self.orders.edit(zone, MapEdit::Set(cell, terrain));
            if !is_open && ground != Stow::Cell(zone, cell) {
                self.call_off_users(Stow::Cell(zone, cell));
                self.items.spill(Stow::Cell(zone, cell), ground);
            }
        }
        job.yields
            .iter()
            .for_each(|&(kind, amount)| self.items.make(ground, kind, amount));
        self.board.postings.get_mut(&entity)?.progress = 0;
        if !job.repeats {
            self.board.withdraw(entity, &self.items);
            self.items.spill(Stow::In(entity), ground);
            self.board.finished.push(entity);
        }
        for worker in workers {
            match worker == ticket {
                true => self.close_request(worker, Ok(())),
                false => self.call_off(worker),
            }
        }
        self.done.write(JobDone {
            job: entity,
            kind: job.kind,
            worker: ticket.agent,
            zone,
            cell,
        });
        self.counters.add("jobs_done", 1);
        Some(())
    }

    /// It reads every position, but only for a cell that does cut something off.
    fn enclosure(&self, ticket: Ticket, zone: Entity, cell: Cell) -> Option<Enclosure> {
        let own = self.board_view().worker(ticket.agent)?;
        let is_closing = |other| self.closing.contains(&(zone, other));
        let Cut::Encloses { cells, outside } = cut_by(own.view, cell, is_closing) else {
            return Some(Enclosure::Harmless);
        };
        let Some(outside) = outside.filter(|_| !cells.is_empty()) else {
            return Some(Enclosure::Harmless);
        };
        // One who stands on the cell itself could be put down on either side.
        let inside: HashSet<_> = cells.into_iter().chain([cell]).collect();
        let is_inside = |at: &&bevy_throng_core::Position| {
            at.zone() == zone
                && at.cell().distance(cell) as usize <= inside.len()
                && inside.contains(&at.cell())
        };
        Some(match inside.contains(&own.cell) {
            true => Enclosure::ShutsInBuilder(outside),
            false if self.positions.iter().any(|at| is_inside(&at)) => Enclosure::ShutsInOthers,
            false => Enclosure::Harmless,
        })
    }
}
