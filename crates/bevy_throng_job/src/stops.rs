//! What happens at each stop of an errand: picking up, putting down and working.

use super::{
    DoJob, JobDone, Stow,
    areas::{rim, stands},
    closure::closes,
    dispatcher::Dispatcher,
    errand::{Purpose, Stop},
    hold_ups::holds_up_finishing,
    saving::Saving,
    stack::{Goods, Lot},
    worker::Ticket,
};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    action::{Failure, IntentHandle, IntentState, Stopped},
    zone::MapEdit,
};

const HANDLING_MILLIS: u32 = 300;
/// Several workers add up their work after so long.
const SHARED_WORK_MILLIS: u32 = 1_000;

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
            // The stop may have moved, or the worker have been put where another way leads to it.
            let is_misled = hold(ticket)?.target() != self.target(ticket);
            self.end(
                handle,
                if is_misled {
                    Ok(())
                } else {
                    Err(Failure::OutOfRange)
                },
            );
            is_misled.then(|| self.aim(ticket));
            return None;
        }
        let errand = self.board.errand_mut(ticket)?;
        (errand.work, errand.failures) = (Some(handle), 0);
        let (stop, purpose) = (errand.stop(), errand.purpose);
        let is_last_load = errand.lots.iter().all(Lot::is_in_hand);
        let handling = self.world.clock.ticks_in_millis(HANDLING_MILLIS);
        Some(match (stop, purpose) {
            (Stop::Destination, Purpose::Consume(ticks)) => ticks,
            (Stop::Destination, Purpose::Job(job)) if is_last_load => {
                self.deliver(ticket, job)?;
                let (posting, job) = self.board_view().posted(job)?;
                let left = self
                    .world
                    .clock
                    .ticks_in_millis(job.millis)
                    .saturating_sub(posting.progress);
                let longest = if job.room > 1 {
                    self.world.clock.ticks_in_millis(SHARED_WORK_MILLIS)
                } else {
                    left
                };
                left.min(longest)
            }
            _ => handling,
        })
    }

    fn is_at_stop(&self, ticket: Ticket) -> bool {
        let pair = self
            .world
            .staff
            .get(ticket.agent)
            .ok()
            .zip(self.next_stop(ticket));
        pair.is_some_and(|((_, at, motion, _), ((zone, site), agent))| {
            // An agent may have taken a step since its worker arrived.
            let range = 1 + u16::from(agent.is_some());
            let view = self.world.zones.view(at.spot().map, motion.class());
            zone == at.zone()
                && view.is_some_and(|view| {
                    rim(site).any(|cell| view.is_in_range(at.cell(), cell, range))
                })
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
            self.items.put_down(Stow::In(job), lot.goods, amount, None);
        }
        if !in_hand.is_empty() {
            self.amend(job, |_| ());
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
                if is_complete
                    && posting.progress
                        >= self
                            .world
                            .clock
                            .ticks_in_millis(self.world.jobs.get(job).ok()?.millis)
                {
                    return self.complete(ticket, job);
                }
            }
            _ if !is_complete => {}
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
                            room.goods,
                            amount,
                            Some((room.amount, ticket)),
                        ),
                        _ => self.items.write_off(lot.goods.kind, amount),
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
        if holds_up_finishing(self, ticket, entity) {
            return Some(());
        }
        let (((zone, site), _), job) = (
            self.next_stop(ticket)?,
            self.world.jobs.get(entity).ok()?.clone(),
        );
        let (worker, at, motion, faction) = self.world.staff.get(ticket.agent).ok()?;
        let view = self.world.zones.view(at.spot().map, motion.class())?;
        let (owner, terrain) = (
            worker.faction(faction),
            job.leaves.or(view.grid().terrain(site.min))?,
        );
        let is_closed = closes(view.grid(), view.class(), terrain);
        let ground = match () {
            () if !is_closed => Stow::Cell(zone, site.nearest_to(at.cell())),
            () if !site.contains(at.cell()) => Stow::Cell(at.zone(), at.cell()),
            () => {
                let mut beside = stands(view, site)
                    .filter(|&cell| !site.contains(cell) && view.connected(at.cell(), cell));
                Stow::Cell(zone, beside.next().unwrap_or(at.cell()))
            }
        };
        for &(kind, amount) in &job.needs {
            self.items.use_up(Stow::In(entity), kind, amount);
        }
        if let Some(terrain) = job.leaves {
            self.orders.edit(zone, MapEdit::Fill(site, terrain));
            for cell in site.cells() {
                self.edits.insert((zone, cell), terrain);
                if is_closed && ground != Stow::Cell(zone, cell) {
                    self.call_off_users(Stow::Cell(zone, cell));
                    self.items.spill(Stow::Cell(zone, cell), ground);
                }
            }
        }
        for &(kind, amount) in &job.yields {
            self.items.make(ground, Goods::new(kind, owner), amount);
        }
        let posting = self.board.postings.get_mut(&entity)?;
        let (workers, mut saving) = (posting.workers.clone(), posting.saving);
        if job.repeats {
            (saving.is_yielding, saving.supply) = (false, 0);
            let review_at = Some(Saving::default().due(&self.world.clock, posting.place));
            self.reschedule(entity, |posting| {
                (posting.progress, posting.has_had_turn) = (0, true);
                (posting.saving, posting.review_at) = (saving, review_at);
            });
        } else {
            self.withdraw(entity);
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
            cell: site.min,
        });
        self.counters.add("jobs_done", 1);
        Some(())
    }
}
