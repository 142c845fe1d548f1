//! Moving and turning each visual after its model.

use super::{
    Clip, Pose, PoseChanges, PoseFocus, PoseSettings, PoseTransform, PosedInFocus,
    beeline::{Beeline, Glimpse},
    cell_center,
};
use crate::{
    action::{
        Gesture, Slots,
        alarm::{MoveDue, PoseDue},
        kinds::ActionKinds,
        pool::IntentPool,
    },
    agent::Position,
    movement::{Motion, motion::MotionFlags, scratch::Walks},
    tick::{
        SUBTICKS, TickClock,
        due::{Due, Wanted},
        parallel::{self, PerThread, impl_columns, untracked},
    },
    zone::{Zone, Zones},
};
use bevy_ecs::{
    change_detection::{ContiguousMut, Tick},
    lifecycle::HookContext,
    prelude::*,
    system::SystemChangeTick,
    world::DeferredWorld,
};
use bevy_math::{Rect, Vec2, Vec3, Vec3Swizzles};
use bevy_time::{Fixed, Real, Time};
use std::{
    f32::consts::{PI, TAU},
    ops::RangeInclusive,
};
use throng_nav::LinkKind;

/// Agents out of focus are spread over this many spokes, of which a tick turns one.
const PARKING_SPOKES: u32 = 8;
/// How far a solid agent's visual trails its straight way, in cells. That rounds its corners.
const ROUNDING: f32 = 0.4;
/// How far each of two who trade places swings out to its right, in cells.
const SWING: f32 = 0.45;
const FOCUS_MARGIN: f32 = 16.0;
/// When time goes back, a visual glides to its new place if that is so many cells off.
const GLIDE: RangeInclusive<f32> = 0.2..=6.0;
/// The time in which it covers half of that, in seconds.
const GLIDE_HALF_LIFE: f32 = 0.06;

struct PoseColumns<'a> {
    entities: &'a [Entity],
    positions: &'a [Position],
    motions: &'a [Motion],
    slots: &'a [Slots],
    move_due: &'a [MoveDue],
    poses: &'a mut [Pose],
    lines: &'a mut [Beeline],
    changed: &'a mut [Tick],
    due: &'a mut [PoseDue],
}
impl_columns!(PoseColumns {
    entities,
    positions,
    motions,
    slots,
    move_due,
    poses,
    lines,
    changed,
    due
});

/// How one zone is seen.
#[derive(Clone, Copy, Default)]
pub(super) struct View {
    level_height: f32,
    /// With its margin.
    focus: Option<Rect>,
}

impl View {
    #[inline]
    fn hides(self, point: Vec3) -> bool {
        self.focus.is_some_and(|focus| !focus.contains(point.xz()))
    }
}

#[derive(Default)]
pub(super) struct LastFrame {
    /// By map id.
    views: Vec<View>,
    tick: u32,
    jumps: u32,
    shown: f64,
    rows: PerThread<Vec<usize>>,
}

struct Frame<'a> {
    pool: &'a IntentPool,
    kinds: &'a ActionKinds,
    /// In subticks.
    shown: f64,
    subticks_per_second: f32,
    turn: f32,
    /// Since the last frame, in subticks.
    elapsed: f32,
    has_gone_back: bool,
    /// The share of a glide that is left after this frame.
    lag_left: f32,
}

pub(super) fn update_poses(
    mut agents: Query<(
        Entity,
        &Position,
        &Motion,
        &Slots,
        &MoveDue,
        &mut Pose,
        (&mut PoseDue, &mut Beeline),
        (Option<&PosedInFocus>, Option<&PoseTransform>),
    )>,
    zone_looks: Query<(Entity, &Zone, Option<&PoseFocus>)>,
    (zones, clock, pool, kinds): (
        Res<Zones>,
        Res<TickClock>,
        Res<IntentPool>,
        Res<ActionKinds>,
    ),
    (fixed, real): (Option<Res<Time<Fixed>>>, Option<Res<Time<Real>>>),
    settings: Res<PoseSettings>,
    walks: Res<Walks>,
    mut changes: ResMut<PoseChanges>,
    mut memory: Local<LastFrame>,
    change_tick: SystemChangeTick,
) {
    let _span = tracing::info_span!("poses").entered();
    let (memory, tick) = (&mut *memory, clock.tick());
    let (has_jumped, is_restacked) = refresh_views(&mut memory.views, &zones, &zone_looks);
    let shown = clock.shown_time(fixed.as_deref());
    let elapsed = (shown - std::mem::replace(&mut memory.shown, shown)).abs() as f32;
    let wanted = match tick.abs_diff(std::mem::replace(&mut memory.tick, tick)) {
        0 if !has_jumped => Some(Wanted::NOW),
        1 if !has_jumped => Some(Wanted::now_or_at(tick % PARKING_SPOKES)),
        _ => None,
    };
    let frame = Frame {
        pool: &pool,
        kinds: &kinds,
        shown: shown * SUBTICKS as f64,
        subticks_per_second: (SUBTICKS * u64::from(clock.rate())) as f32,
        elapsed: elapsed * SUBTICKS as f32,
        has_gone_back: std::mem::replace(&mut memory.jumps, clock.jumps) != clock.jumps,
        // By real time, so that it ends while the game is paused.
        lag_left: real.map_or(0.0, |real| (-real.delta_secs() / GLIDE_HALF_LIFE).exp2()),
        turn: (settings.turn_rate * elapsed / clock.rate() as f32).max(0.0),
    };
    let tables = agents.contiguous_iter_mut().into_iter().flatten();
    let mut tables: Vec<_> = tables
        .map(
            |(
                entities,
                positions,
                motions,
                slots,
                move_due,
                poses,
                (due, lines),
                (in_focus, driven),
            )| {
                let poses = ContiguousMut::bypass_change_detection_split(poses);
                (
                    entities,
                    positions,
                    motions,
                    slots,
                    move_due,
                    poses,
                    (untracked(due), untracked(lines)),
                    in_focus.is_some() && driven.is_none(),
                )
            },
        )
        .collect();
    let chunks =
        tables.iter_mut().flat_map(|table| {
            let (
                entities,
                positions,
                motions,
                slots,
                move_due,
                (poses, ticks),
                (due, lines),
                may_rest,
            ) = table;
            let changed = ticks.changed_mut();
            let table = PoseColumns {
                entities,
                positions,
                motions,
                slots,
                move_due,
                poses,
                lines,
                changed,
                due,
            };
            let may_rest = *may_rest;
            parallel::chunks(table, entities.len(), parallel::CHUNK_ROWS)
                .map(move |chunk| (chunk, may_rest))
        });
    let jobs = chunks.filter(|(chunk, _)| wanted.is_none_or(|wanted| wanted.is_in(chunk.due)));
    changes.0.iter_mut().for_each(Vec::clear);
    let workers = changes.0.iter_mut().zip(memory.rows.iter_mut());
    let (views, this_run) = (&memory.views, change_tick.this_run());
    parallel::share(
        jobs.collect(),
        workers,
        |(chunk, may_rest), (changed, rows)| {
            match wanted {
                Some(wanted) => wanted.find(chunk.due, rows),
                None => {
                    let is_due = |&row: &usize| is_restacked || chunk.due[row].0 != Due::NEVER;
                    rows.clear();
                    rows.extend((0..chunk.due.len()).filter(is_due));
                }
            }
            for &row in rows.iter() {
                let parked = Due::at(row as u32 % PARKING_SPOKES);
                let position = &chunk.positions[row];
                let mut view = views
                    .get(usize::from(position.spot.map.0))
                    .copied()
                    .unwrap_or_default();
                view.focus = view.focus.filter(|_| may_rest);
                let old = chunk.poses[row];
                let is_walking = chunk.move_due[row].0 != Due::NEVER;
                // A new pose is at the origin, and must be worked out once wherever it belongs.
                let is_hidden = view.hides(old.translation) && old.translation != Vec3::ZERO;
                if is_walking && is_hidden && view.hides(cell_center(position.cell(), 0.0)) {
                    chunk.due[row].0 = parked;
                    continue;
                }
                let motion = &chunk.motions[row];
                let now = Glimpse {
                    view: zones.view(position.spot.map, motion.class),
                    floors: &walks.floors,
                    revision: zones.revision as u16,
                    level_height: view.level_height,
                    position,
                    motion,
                    shown: frame.shown,
                };
                let (pose, is_still) =
                    frame.gliding_pose(old, &mut chunk.lines[row], now, &chunk.slots[row]);
                chunk.due[row].0 = if is_still && !is_walking {
                    Due::NEVER
                } else if view.hides(pose.translation) {
                    parked
                } else {
                    Due::NOW
                };
                // An agent that has changed zone may have the very pose that it had.
                if pose != old || is_still {
                    (chunk.poses[row], chunk.changed[row]) = (pose, this_run);
                    changed.push(chunk.entities[row]);
                }
            }
        },
    );
}

/// For one that may have been left alone out of focus.
pub(super) fn wake(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut due) = world.get_mut::<PoseDue>(context.entity) {
        due.0 = Due::NOW;
    }
}

/// Returns whether agents that were left alone need a look: those out of focus, and all.
fn refresh_views(
    views: &mut Vec<View>,
    zones: &Zones,
    looks: &Query<(Entity, &Zone, Option<&PoseFocus>)>,
) -> (bool, bool) {
    let (mut has_jumped, mut is_restacked) = (false, false);
    for (entity, zone, focus) in looks {
        let Some(map) = zones.map(entity).map(|map| usize::from(map.0)) else {
            continue;
        };
        views.resize(views.len().max(map + 1), View::default());
        let focus = focus.map(|&PoseFocus { min, max }| Rect { min, max });
        let widened = |by: f32| {
            focus.map(|Rect { min, max }| Rect {
                min: min - by,
                max: max + by,
            })
        };
        // The margin stays where it is while the view moves inside it, and may only shrink.
        let (old, needed) = (views[map].focus, widened(FOCUS_MARGIN / 2.0));
        let covers = |old: Rect| needed.is_some_and(|new| new.is_empty() || old.union(new) == old);
        has_jumped |= old.is_some_and(|old| !covers(old));
        is_restacked |= views[map].level_height != zone.level_height;
        let focus = match old.filter(|&old| covers(old)) {
            Some(old) => widened(FOCUS_MARGIN).map(|new| old.intersect(new)),
            None => widened(FOCUS_MARGIN),
        };
        views[map] = View {
            level_height: zone.level_height,
            focus,
        };
    }
    (has_jumped || is_restacked, is_restacked)
}

impl Frame<'_> {
    /// The pose in this frame, and whether it has come to rest.
    #[inline]
    fn gliding_pose(
        &self,
        mut old: Pose,
        line: &mut Beeline,
        now: Glimpse,
        slots: &Slots,
    ) -> (Pose, bool) {
        let seen = old.translation;
        old.translation -= line.lag;
        let (mut pose, is_still) = self.pose(old, line, now, slots);
        if self.has_gone_back && seen != Vec3::ZERO {
            let lag = seen - pose.translation;
            line.lag = if GLIDE.contains(&lag.length()) {
                lag
            } else {
                Vec3::ZERO
            };
        }
        if line.lag == Vec3::ZERO {
            return (pose, is_still);
        }
        line.lag *= self.lag_left * f32::from(line.lag.length() > 0.02);
        pose.translation += line.lag;
        (pose, false)
    }

    #[inline]
    fn pose(&self, old: Pose, line: &mut Beeline, now: Glimpse, slots: &Slots) -> (Pose, bool) {
        let (at, motion, stride) = (now.position, now.motion, now.motion.stride);
        line.follow(now);
        let middle = Vec2::splat(0.5 * f32::from(motion.class.side() - 1));
        let progress = line.progress(now, middle);
        let (left, duration) = (
            (stride.end as f64 - self.shown) as f32,
            stride.duration as f32,
        );
        let mut pose = Pose {
            translation: progress.point,
            level: at.cell().level,
            ..old
        };
        let gait = match progress.leap {
            Some(LinkKind::Ladder) => Clip::CLIMB,
            Some(LinkKind::Jump) => Clip::JUMP,
            Some(LinkKind::Drop) => Clip::FALL,
            _ if motion.is_running() => Clip::RUN,
            _ => Clip::WALK,
        };
        let mut facing = progress.way;
        if progress.is_under_way {
            (pose.speed, pose.clip) = (progress.speed * self.subticks_per_second, gait);
            if motion.flags.contains(MotionFlags::PASSING) && (0.0..=duration).contains(&left) {
                let [from, to] = [stride.from, at.cell()].map(|cell| cell_center(cell, 0.0));
                let right = (to - from).cross(Vec3::Y).normalize_or_zero();
                pose.translation +=
                    right * SWING * ((PI * left / duration).sin().max(0.0) * 2.0).min(1.0);
            }
        } else {
            let Gesture { clip, aim } = Gesture::of(self.pool, self.kinds, at, slots);
            (pose.speed, pose.clip) = (0.0, clip);
            facing = aim.map_or(facing, |aim| {
                (cell_center(aim, 0.0) - pose.translation).xz()
            });
        }
        let mut has_caught_up = !progress.is_under_way;
        if motion.is_solid() && duration > 0.0 && stride.from != at.cell() {
            let speed = progress.speed.max(0.5 / duration);
            if let Some(rounded) = self.trail(old.translation, pose.translation, speed) {
                let (moved, seconds) = (
                    rounded - old.translation,
                    self.elapsed / self.subticks_per_second,
                );
                (pose.translation, pose.clip, has_caught_up) = (rounded, gait, false);
                pose.speed = if seconds > 0.0 {
                    moved.length() / seconds
                } else {
                    old.speed
                };
                facing = moved.xz();
            }
            let heights = now.view.and_then(|view| view.grid().heights());
            let ground = heights.and_then(|heights| heights.ground(pose.translation.into()));
            // Not while it still trails the end of a leap.
            let is_near = |height: &f32| (height - pose.translation.y).abs() < ROUNDING + SWING;
            if let Some(height) = ground.filter(|_| progress.leap.is_none()).filter(is_near) {
                pose.translation.y = height;
            }
        }
        let mut still_to_turn = 0.0;
        if facing != Vec2::ZERO {
            let wanted = facing.x.atan2(facing.y);
            still_to_turn = wrapped(wanted - old.yaw);
            pose.yaw = match still_to_turn.abs() <= self.turn {
                true => wanted,
                false => wrapped(old.yaw + self.turn.copysign(still_to_turn)),
            };
        }
        (
            pose,
            left <= 0.0 && has_caught_up && still_to_turn.abs() <= self.turn,
        )
    }

    /// Where a visual gets to that trails its way at so many cells a subtick; `None` if all the way.
    fn trail(&self, from: Vec3, to: Vec3, speed: f32) -> Option<Vec3> {
        let (gap, walked) = (from.distance(to), speed * self.elapsed);
        // It never slows below half its speed, so that it does come to rest.
        let step = (gap * walked / (walked + ROUNDING)).max(walked / 2.0);
        let is_jump = gap > 2.0;
        (step < gap && !is_jump).then(|| from.lerp(to, step / gap))
    }
}

#[inline]
fn wrapped(angle: f32) -> f32 {
    angle - TAU * (f32::from(angle > PI) - f32::from(angle < -PI))
}
