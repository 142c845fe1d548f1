//! The straight line along which a visual walks, while its model goes from cell to cell.
//!
//! With each step the line is drawn anew, from where the visual is to a far cell of the route, and timed
//! so that both get there together.

use super::floor_center;
use crate::{
    agent::Position,
    movement::{Motion, solid::floor::Floors, walk::time_over},
};
use bevy_ecs::prelude::*;
use bevy_math::{Vec2, Vec3};
use smallvec::SmallVec;
use throng_nav::{Cell, ClassView, LinkKind, RouteStep, Spot, Waypoint};

/// How far a solid agent's visual may be from its steps, in cells.
const SOLID_STRAY: f32 = 0.75;
/// With another body so near, it keeps to its steps, or the two could brush.
const ELBOW_ROOM: u16 = 3;
/// A visual that has to catch up goes so much faster than its model.
const HASTE: f32 = 1.3;
/// The height of a jump's arc, as a share of its length.
const ARC: f32 = 0.25;

#[derive(Component, Clone, Copy, Default)]
pub(super) struct Beeline {
    /// When it leaves `from`, in subticks. The times of both ends count from then.
    since: f64,
    /// The end and the cell of the step for which it was drawn. `None` before the first.
    step: Option<(u64, Spot)>,
    from: Waypoint,
    to: Waypoint,
    /// The zones' revision when it was found clear.
    revision: u16,
    /// Where in its cell the agent was to stand, if that step was its last.
    nook: Option<u8>,
    /// Whether `to` lies beyond that step, so that the visual must wait there for the next.
    looks_ahead: bool,
    /// The link that it follows through the air.
    leap: Option<LinkKind>,
    /// How far from the line the visual still is, since the model has gone back in time.
    pub(super) lag: Vec3,
}

/// What a line is drawn from.
#[derive(Clone, Copy)]
pub(super) struct Glimpse<'a> {
    pub(super) view: Option<ClassView<'a>>,
    pub(super) floors: &'a Floors,
    pub(super) revision: u16,
    pub(super) level_height: f32,
    pub(super) position: &'a Position,
    pub(super) motion: &'a Motion,
    /// The moment that is shown, in subticks.
    pub(super) shown: f64,
}

/// Where a line has its visual.
pub(super) struct Progress {
    pub(super) point: Vec3,
    /// From the line's start to its end, across the grid.
    pub(super) way: Vec2,
    /// Of the whole line, in cells a subtick.
    pub(super) speed: f32,
    pub(super) is_under_way: bool,
    pub(super) leap: Option<LinkKind>,
}

impl Beeline {
    /// Draws the line anew if the model has moved on.
    #[inline]
    pub(super) fn follow(&mut self, now: Glimpse) {
        let (stride, spot) = (now.motion.stride, now.position.spot);
        let (end, nook) = (stride.end, now.motion.final_nook());
        let Some((old_end, old)) = self.step.filter(|(_, old)| old.map == spot.map) else {
            return self.begin(now);
        };
        if (old_end, old) == (end, spot) {
            let is_held_up = self.looks_ahead && now.shown > end as f64;
            if is_held_up || nook.is_some() && nook != self.nook {
                let since = if is_held_up { end as f64 } else { now.shown };
                self.draw(now, self.place(now, since), since);
            }
            return;
        }
        let start = end.saturating_sub(stride.duration.into());
        let since = start.saturating_sub(stride.lead.into()).max(old_end) as f64;
        if stride.from == spot.cell {
            self.begin(now);
        } else if old == spot && (self.since..=old_end as f64).contains(&now.shown) {
            // The same step, at another pace.
            self.draw(now, self.place(now, now.shown), now.shown);
        } else if old_end > end || old == spot && now.shown < self.since {
            // The model has gone back in time, or the line has yet to begin.
            self.begin(now);
        } else if ![stride.from, stride.before].contains(&old.cell) {
            self.rejoin(now, since);
        } else if now.shown >= since {
            self.draw(now, self.place(now, since), since);
        }
    }

    /// Sets out from where the model has been.
    fn begin(&mut self, now: Glimpse) {
        let stride = now.motion.stride;
        let since =
            { stride.end }.saturating_sub(u64::from(stride.duration) + u64::from(stride.lead));
        let mut from = Waypoint::center(stride.before, 0.0);
        if stride.duration == 0 {
            from = own_waypoint(now, now.position.cell(), 0.0, true);
        }
        self.step = None;
        self.draw(now, from, since as f64);
    }

    /// After steps that no frame has shown, it keeps to its line if the model has.
    fn rejoin(&mut self, now: Glimpse, since: f64) {
        let stride = now.motion.stride;
        let at = self.from.on_the_way(self.to, (since - self.since) as f32);
        let apart = Vec2::from(at).distance(Waypoint::center(stride.before, 0.0).at.into());
        let is_on_line = self.looks_ahead && stride.lead > 0 && apart <= stray(now);
        match now.view.filter(|_| is_on_line && since <= now.shown) {
            Some(view) => {
                let cell = view.cell_after(self.from, at);
                self.draw(
                    now,
                    Waypoint {
                        cell,
                        at,
                        time: 0.0,
                    },
                    since,
                );
            }
            None => self.begin(now),
        }
    }

    /// The time on the line at a moment.
    #[inline]
    fn time_at(&self, moment: f64) -> f32 {
        let waits_from = self.step.filter(|_| self.looks_ahead);
        (waits_from.map_or(moment, |(end, _)| moment.min(end as f64)) - self.since) as f32
    }

    /// Where it is at a moment, as the start of another line.
    #[inline]
    fn place(&self, now: Glimpse, moment: f64) -> Waypoint {
        let time = self.time_at(moment);
        let at = self.from.on_the_way(self.to, time);
        let cell = match now.view {
            Some(view) if time < self.to.time && self.leap.is_none() => {
                view.cell_after(self.from, at)
            }
            _ => self.to.cell,
        };
        Waypoint {
            cell,
            at,
            time: 0.0,
        }
    }

    fn draw(&mut self, now: Glimpse, from: Waypoint, since: f64) {
        let (motion, spot) = (now.motion, now.position.spot);
        let (stride, end) = (motion.stride, (motion.stride.end as f64 - since) as f32);
        let is_beside =
            stride.from.level == spot.cell.level && stride.from.distance(spot.cell) <= 1;
        let link = RouteStep::Link(spot.cell);
        let leap = now
            .view
            .filter(|view| !is_beside && end > 0.0 && view.walked_to(stride.from, link).is_none());
        let leap = leap.map(|view| {
            view.grid()
                .link_kind(stride.from, spot.cell)
                .unwrap_or_default()
        });
        let mut ahead = SmallVec::<[Waypoint; Waypoint::LOOK_AHEAD + 1]>::new();
        let start = end - stride.duration as f32;
        if start > 1.0 && leap.is_none() {
            ahead.push(Waypoint::center(stride.from, start));
        }
        let own = ahead.len();
        ahead.push(own_waypoint(now, spot.cell, end, motion.route.is_empty()));
        let mut corner = own;
        if let Some(view) = now
            .view
            .filter(|_| leap.is_none() && now.shown <= stride.end as f64)
            && let stray = stray(now)
            && stray > 0.0
        {
            let mut steps = motion.route.steps().peekable();
            while ahead.len() < own + Waypoint::LOOK_AHEAD
                && let Some(step) = steps.next()
                && let last = ahead[ahead.len() - 1]
                && let Some(cell) = view.walked_to(last.cell, step)
            {
                let time = last.time + time_over(view, motion.pace, last.cell, step) as f32;
                ahead.push(own_waypoint(now, cell, time, steps.peek().is_none()));
            }
            let last = ahead[ahead.len() - 1];
            let is_known = self.step.is_some()
                && (self.to.cell, self.to.at, self.revision) == (last.cell, last.at, now.revision)
                && (self.since + f64::from(self.to.time) - since - f64::from(last.time)).abs()
                    < 2.0;
            corner = match is_known {
                true => ahead.len() - 1,
                false => view.beeline(from, &ahead, stray).max(own),
            };
        }
        let mut to = ahead[corner];
        let length = Vec2::from(from.at).distance(to.at.into());
        let step = Vec2::from(Waypoint::center(stride.from, 0.0).at).distance(ahead[own].at.into());
        let pace = (stride.duration as f32 / step.max(1.0)).min(motion.pace as f32);
        let pace = if pace > 0.0 { pace } else { motion.pace as f32 };
        to.time = to.time.max(length * pace / HASTE);
        *self = Self {
            since,
            step: Some((stride.end, spot)),
            from,
            to,
            revision: now.revision,
            nook: motion.final_nook(),
            looks_ahead: corner > own,
            leap,
            lag: self.lag,
        };
    }

    /// `middle` is that of a wide agent's square, from the centre of its cell.
    #[inline]
    pub(super) fn progress(&self, now: Glimpse, middle: Vec2) -> Progress {
        let (time, grid) = (self.time_at(now.shown), now.view.map(ClassView::grid));
        let (at, way) = (
            Vec2::from(self.from.on_the_way(self.to, time)) + middle,
            Vec2::from(self.to.at) - Vec2::from(self.from.at),
        );
        let height_of = |cell: Cell| floor_center(grid, cell, now.level_height).y;
        // The picture trails the model, so it can show a moment before an agent was set down.
        let is_under_way = time.max(0.0) < self.to.time;
        let (mut length, mut point) = (way.length(), Vec3::new(at.x, 0.0, at.y));
        match self.leap.filter(|_| is_under_way) {
            Some(kind) => {
                let (low, share) = (height_of(self.from.cell), (time / self.to.time).max(0.0));
                let climb = height_of(self.to.cell) - low;
                point.y = low
                    + match kind {
                        LinkKind::Drop => climb * share * share,
                        LinkKind::Jump => (climb + 4.0 * ARC * length * (1.0 - share)) * share,
                        _ => climb * share,
                    };
                length = way.extend(climb).length();
            }
            None => match grid.and_then(|grid| grid.heights()) {
                Some(heights) => {
                    point.y = height_of(self.place(now, now.shown).cell);
                    point.y = heights.ground(point.into()).unwrap_or(point.y);
                }
                None => point.y = height_of(self.to.cell),
            },
        }
        Progress {
            point,
            way,
            speed: if self.to.time > 0.0 {
                length / self.to.time
            } else {
                0.0
            },
            is_under_way,
            leap: self.leap.filter(|_| is_under_way),
        }
    }
}

fn stray(now: Glimpse) -> f32 {
    if !now.motion.is_solid() {
        return Waypoint::STRAY;
    }
    let own = now.motion.class.footprint(now.position.cell());
    let is_crowded = now.floors.get(now.position.spot.map).is_some_and(|floor| {
        let mut near = own.widened(ELBOW_ROOM).cells();
        near.any(|cell| !own.contains(cell) && floor.at(cell).is_held())
    });
    if is_crowded { 0.0 } else { SOLID_STRAY }
}

#[inline]
fn own_waypoint(now: Glimpse, cell: Cell, time: f32, is_last: bool) -> Waypoint {
    let mut waypoint = Waypoint::center(cell, time);
    if is_last {
        waypoint.at = (Vec2::from(waypoint.at) + now.motion.offset_in_cell()).into();
    }
    waypoint
}
