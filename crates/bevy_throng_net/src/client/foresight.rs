//! Showing the player's own move before the server has heard of it.
//!
//! The client finds the route by itself and walks it at once. The server's avatar then follows the same
//! way, later by the delay. For as long as it does, the guess is shown; otherwise the puppet glides over.

use super::{
    Connection, Puppeteer, RemoteAgent, Replica,
    gait::{Gait, Posture},
};
use crate::crowd::walker::Stride;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_throng::{
    SUBTICKS,
    movement::step_time,
    nav::{Goal, Route, RouteQuery, RouteStep, Searcher},
    prelude::*,
};
use std::{collections::VecDeque, task::Poll};

/// A route that takes more work to find is left to the server.
const SEARCH_BUDGET: u64 = 100_000;

/// How long an order may go unanswered, in seconds.
const PATIENCE: f64 = 2.0;

/// How far the server's avatar may be from the guess's trail, in cells.
const STRAY: u16 = 2;

/// How much later than expected it may pass there, in seconds.
const SLACK: f64 = 0.3;

/// After it has stood for so many ticks, it is not coming.
const STANDSTILL: f64 = 3.0;

/// A wrong guess shrinks by a factor of e in so many seconds.
const GLIDE: f32 = 0.15;

/// While it moves, a gap of up to so many cells closes without its turning back.
const GENTLE_GAP: f32 = 4.0;

/// A wider gap is a teleport.
const WIDEST_GAP: f32 = 12.0;

/// Where an order will send an agent. See [`Connection::order_move`].
#[derive(Clone, Debug)]
pub struct Course {
    goal: Goal,
    runs: bool,
}

impl Course {
    /// A walk to a cell, or to any `Goal`.
    pub fn to(goal: impl Into<Goal>) -> Self {
        let (goal, runs) = (goal.into(), false);
        Self { goal, runs }
    }

    /// The same as a run.
    #[must_use]
    pub fn running(self) -> Self {
        Self { runs: true, ..self }
    }
}

#[derive(Default)]
pub(super) struct Foresight {
    guess: Option<Guess>,
    /// What is left of a wrong guess.
    gap: Vec3,
}

/// Its times are subticks of a clock of its own, which never waits for the server.
struct Guess {
    /// From a little before where the server's avatar should be.
    strides: VecDeque<Stride>,
    now: f64,
    runs: bool,
    /// The orders that the picture of the server has yet to take, and when each was given.
    awaited: VecDeque<(u16, f64)>,
    /// How long the last took.
    delay: Option<f64>,
    stood: f64,
}

impl Guess {
    fn current(&self) -> usize {
        let begun = (self.strides).partition_point(|stride| stride.start as f64 <= self.now);
        begun.saturating_sub(1)
    }

    /// Lets time pass, and says whether the server's avatar still follows.
    fn advance(&mut self, truth: Posture, passed: f64, per_second: f64) -> bool {
        self.now += passed;
        let oldest = self.awaited.front().map(|&(_, given)| given);
        let is_standing = oldest.is_none() && truth.speed == 0.0;
        self.stood = if is_standing {
            self.stood + passed
        } else {
            0.0
        };
        let is_near = self.delay.is_none_or(|delay| {
            let since = self.now - delay - SLACK * per_second;
            while (self.strides.get(1)).is_some_and(|next| next.start as f64 <= since) {
                self.strides.pop_front();
            }
            let mut trail = self.strides.range(..=self.current());
            trail.any(|stride| {
                stride.to.level == truth.cell.level && stride.to.distance(truth.cell) <= STRAY
            })
        });
        is_near
            && self.stood < STANDSTILL * SUBTICKS as f64
            && oldest.is_none_or(|given| self.now - given < PATIENCE * per_second)
    }
}

impl Foresight {
    pub(super) fn note_taken(&mut self, mark: u16) {
        if let Some(guess) = &mut self.guess
            && let Some(place) = guess.awaited.iter().position(|order| order.0 == mark)
        {
            guess.delay = Some(guess.now - guess.awaited[place].1);
            guess.awaited.drain(..=place);
        }
    }

    /// The avatar's posture after a frame of so many seconds, from the one that the server gives it.
    pub(super) fn show(
        &mut self,
        truth: Posture,
        is_dead: bool,
        (seconds, per_second): (f32, f64),
        posture_of: impl Fn(Stride, f64, bool) -> Posture,
    ) -> Posture {
        let mut shown = truth;
        if let Some(guess) = &mut self.guess {
            let holds = guess.advance(truth, f64::from(seconds) * per_second, per_second);
            let guessed = posture_of(guess.strides[guess.current()], guess.now, guess.runs);
            if holds && !is_dead {
                shown = guessed;
            } else {
                self.gap += guessed.translation - truth.translation;
                self.guess = None;
            }
        }
        let width = self.gap.length();
        let rate = match shown.speed > 0.0 {
            true => (shown.speed / 2.0).max((width - GENTLE_GAP) / GLIDE),
            false => (width / GLIDE).max(1.0),
        };
        self.gap = match width < WIDEST_GAP {
            true => self.gap.move_towards(Vec3::ZERO, rate * seconds),
            false => Vec3::ZERO,
        };
        shown.translation += self.gap;
        shown
    }
}

/// Begins a guess for each move that has been ordered, or bends the one that there is.
pub(super) fn set_out(
    (mut connection, mut stage): (If<ResMut<Connection>>, ResMut<Puppeteer>),
    (replica, zones): (Res<Replica>, Res<Zones>),
    mut gaits: Query<(&mut Gait, &RemoteAgent)>,
    mut searcher: Local<Searcher>,
) {
    let courses = std::mem::take(&mut connection.bypass_change_detection().courses);
    let is_own = |order: &(AgentId, _, _)| Some(order.0) == stage.avatar_id;
    let Some((_, mark, Course { goal, runs })) = courses.into_iter().rfind(is_own) else {
        return;
    };
    let (now, rate) = (
        stage.playback.shown * SUBTICKS as f64,
        stage.playback.rate(),
    );
    let (Some(grid), Some((legs, own)), Some(Ok((mut gait, agent)))) = (
        stage.zone.and_then(|zone| zones.grid(zone)),
        replica.own().filter(|_| stage.next.is_none()),
        stage.avatar.map(|avatar| gaits.get_mut(avatar)),
    ) else {
        return;
    };
    let (last, now) = match (&stage.foresight.guess, gait.stride_at(now)) {
        (Some(guess), _) => (guess.strides[guess.current()], guess.now),
        (None, Some(stride)) if !agent.is_dead => (stride, now),
        _ => return,
    };
    let (query, mut route) = (
        RouteQuery::new(last.to, goal).class(own.class),
        Route::default(),
    );
    if searcher.start(grid, &query, SEARCH_BUDGET, &mut route) != Poll::Ready(Ok(())) {
        return;
    } else if legs.is_solid {
        route.straighten(grid, own.class, query.from, 0);
    }
    let guess = stage.foresight.guess.get_or_insert_with(|| Guess {
        strides: [last].into(),
        now,
        runs,
        awaited: VecDeque::new(),
        delay: None,
        stood: 0.0,
    });
    guess.strides.truncate(guess.current() + 1);
    guess.awaited.push_back((mark, now));
    guess.runs = runs;
    let speed = if runs {
        legs.speed.run()
    } else {
        legs.speed.walk()
    };
    let pace = (SUBTICKS as f64 * rate / f64::from(speed.max(0.01))) as u32;
    let (mut from, mut start) = (last.to, last.end.max(now as u64));
    for step in route.steps() {
        let RouteStep::Walk(way) = step else { break };
        let to = from.toward(way, 1);
        let cost = crate::crowd::walker::step_cost(grid, own.class, to);
        let end = start + u64::from(step_time(pace, from, step, cost));
        guess.strides.push_back(Stride {
            from,
            to,
            start,
            end,
        });
        (from, start) = (to, end);
    }
}
