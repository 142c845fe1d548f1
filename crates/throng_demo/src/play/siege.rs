//! Building in the siege, commanding its defenders, and what is painted over the battle.

use super::{Board, Squad, Tool, colony::shade, findings::label};
use crate::pointer::Pointer;
use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_egui::egui::{self, Color32, PointerButton};
use bevy_throng::{
    combat::{Health, Projectiles},
    life::Dead,
    prelude::*,
    sense::{Fog, Seen},
    spatial::{Faction, Nearby},
};
use bevy_throng_debug::AgentPicker;
use throng_scenes::{Role, SceneCommand, SceneCommands, Siege, SiegeCommand, SquadOrder, Work};

const PLANNED: Color32 = Color32::from_rgb(143, 200, 255);
const BREACH: Color32 = Color32::from_rgb(255, 80, 60);
const ARROW: Color32 = Color32::from_rgb(255, 240, 190);
const STONE: Color32 = Color32::from_rgb(255, 150, 50);
const HEALTH: Color32 = Color32::from_rgb(110, 215, 120);
/// Of each kind of mark, no more are painted.
const MOST_PAINTED: usize = 3_000;

/// What a right click on the ground orders.
#[derive(Resource, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Stance {
    #[default]
    AttackMove,
    Move,
    Patrol,
}

/// Gives the selected defenders orders.
#[derive(SystemParam)]
pub(crate) struct Captain<'w, 's> {
    pub(crate) squad: ResMut<'w, Squad>,
    pub(crate) stance: ResMut<'w, Stance>,
    commands: ResMut<'w, SceneCommands>,
    keys: Res<'w, ButtonInput<KeyCode>>,
    agents: Query<'w, 's, (&'static Agent, &'static Role, &'static Position), Without<Dead>>,
}

impl Captain<'_, '_> {
    pub(crate) fn order(&mut self, order: SquadOrder) {
        let squad = Vec::from_iter(
            self.agents
                .iter_many(&self.squad.0)
                .filter_map(|own| own.0.id()),
        );
        let (formation, is_queued) = (
            self.squad.1,
            self.keys
                .any_pressed([KeyCode::ShiftLeft, KeyCode::ShiftRight]),
        );
        if !squad.is_empty() {
            self.commands.push(SceneCommand::Siege(SiegeCommand::Order {
                squad,
                order,
                formation,
                is_queued,
            }));
        }
    }
}

pub(super) fn command(
    mut board: Board,
    mut captain: Captain,
    (pointer, picker, fog): (Res<Pointer>, AgentPicker, Res<Fog>),
) {
    let Captain { squad, agents, .. } = &mut captain;
    squad.0.retain(|&agent| {
        matches!(
            agents.get(agent),
            Ok((_, Role::Archer | Role::Swordsman, _))
        )
    });
    let Some((view, _)) = board.open() else {
        return;
    };
    for at in pointer.clicks(PointerButton::Secondary) {
        let is_seen = |at: &Position| fog.seen(at.zone(), Faction::PLAYERS, at.cell()) == Seen::Now;
        let is_other = |agent| {
            captain.agents.get(agent).is_ok_and(|own| is_seen(own.2))
                && !captain.squad.0.contains(&agent)
        };
        let picked = picker
            .at(at, is_other)
            .filter(|_| *captain.stance == Stance::AttackMove);
        let picked = picked.and_then(|agent| captain.agents.get(agent).ok());
        let order = match (picked, *captain.stance) {
            (Some((foe, Role::Ghoul | Role::Brute, _)), _) => foe.id().map(SquadOrder::Attack),
            (Some((friend, ..)), _) => friend.id().map(SquadOrder::Guard),
            (None, Stance::AttackMove) => view.cell_at(at, 0).map(SquadOrder::AttackMove),
            (None, Stance::Move) => view.cell_at(at, 0).map(SquadOrder::Move),
            (None, Stance::Patrol) => view.cell_at(at, 0).map(SquadOrder::Patrol),
        };
        order.into_iter().for_each(|order| captain.order(order));
    }
}

pub(super) fn fortify(
    mut board: Board,
    mut commands: ResMut<SceneCommands>,
    (pointer, tool, siege): (Res<Pointer>, Res<Tool>, Res<Siege>),
) {
    let (Some((view, painter)), Tool::Fortify(work)) = (board.open(), *tool) else {
        return;
    };
    let hovered = pointer
        .hover
        .filter(|_| !pointer.is_pressed())
        .map(|at| (at, at, false));
    let drags = pointer
        .strokes(PointerButton::Primary)
        .map(|stroke| (stroke.start, stroke.now, stroke.has_ended));
    for (start, now, has_ended) in drags.chain(hovered) {
        let Some((from, to)) = view.cell_at(start, 0).zip(view.cell_at(now, 0)) else {
            continue;
        };
        let cells = line(if work == Work::Tower { to } else { from }, to);
        if has_ended {
            commands.push(SceneCommand::Siege(SiegeCommand::Build(work, cells)));
            continue;
        }
        for (number, &cell) in (1..).zip(&cells).take(MOST_PAINTED) {
            let colour = if number * work.price() <= siege.gold() {
                PLANNED
            } else {
                BREACH
            };
            shade(&view, &painter, work.footprint(cell), colour, 0.45);
        }
        let price = format!("{} gold", cells.len() as u32 * work.price());
        label(
            &painter,
            now - egui::Vec2::Y * 36.0,
            &price,
            Color32::from_black_alpha(220),
        );
    }
}

/// Nobody slips between two cells that meet at a corner, so a slanting line is a wall too.
fn line(from: Cell, to: Cell) -> Vec<Cell> {
    let steps = from.distance(to);
    let along = |from: u16, to: u16, step: u16| {
        f32::from(from)
            .lerp(to.into(), f32::from(step) / f32::from(steps.max(1)))
            .round() as u16
    };
    (0..=steps)
        .map(|step| Cell::new(along(from.x, to.x, step), along(from.y, to.y, step)))
        .collect()
}

pub(super) fn projectiles(
    mut board: Board,
    (projectiles, clock, time): (Res<Projectiles>, Res<TickClock>, Res<Time<Virtual>>),
    mut ticked: Local<(u32, f64)>,
) {
    let Some((view, painter)) = board.open() else {
        return;
    };
    if ticked.0 != clock.tick() {
        *ticked = (clock.tick(), time.elapsed_secs_f64());
    }
    let fraction = ((time.elapsed_secs_f64() - ticked.1) as f32 * clock.rate() as f32).min(1.0);
    let marks = projectiles.iter().filter_map(|shot| {
        let [from, to] = [shot.path().0, shot.path().1].map(|cell| view.center(cell));
        let (length, flown) = (
            from.distance(to).max(1.0),
            clock.tick().saturating_sub(shot.launched()) as f32 + fraction,
        );
        let (start, arc) = if shot.is_lobbed() {
            (3.5, 0.35)
        } else {
            (1.1, 0.08)
        };
        let point = |share: f32| {
            from.lerp(to, share)
                + Vec3::Y * (start.lerp(0.6, share) + 4.0 * arc * length * share * (1.0 - share))
        };
        let share = (flown / shot.ticks() as f32).min(1.0);
        let ends = [
            view.project(point(share))?,
            view.project(point((share - 1.6 / length).max(0.0)))?,
        ];
        painter
            .clip_rect()
            .contains(ends[0])
            .then(|| (ends, view.cell_width(to), shot.is_lobbed()))
    });
    for (ends, cell_width, is_stone) in marks.take(MOST_PAINTED) {
        painter.line_segment(
            ends,
            (
                (cell_width * 0.08).max(1.2),
                if is_stone { STONE } else { ARROW },
            ),
        );
        if is_stone {
            painter.circle_filled(ends[0], (cell_width * 0.3).max(2.5), STONE);
        }
    }
}

/// The breaches, and the health of the defenders and buildings that are hurt.
pub(super) fn wounds(
    mut board: Board,
    (siege, zones, nearby): (Res<Siege>, Res<Zones>, Nearby),
    bodies: Query<(&Health, &Pose)>,
) {
    let Some((view, painter)) = board.open() else {
        return;
    };
    for breach in siege.breaches().take(MOST_PAINTED) {
        shade(&view, &painter, Area::around(breach, 0), BREACH, 0.2);
    }
    let seen = zones
        .map(siege.zone())
        .zip(view.visible_area(0))
        .into_iter();
    let own = seen
        .flat_map(|(map, area)| nearby.members(map, area, |faction| faction == Faction::PLAYERS));
    let hurt = own.filter_map(|one| {
        Some((
            f32::from(one.side),
            bodies
                .get(one.entity)
                .ok()
                .filter(|own| own.0.now < own.0.max)?,
        ))
    });
    for (side, (health, pose)) in hurt.take(MOST_PAINTED) {
        let width = view.cell_width(pose.translation()) * side;
        if let Some(at) = view
            .project(pose.translation() + Vec3::Y * (2.4 * side - 0.7))
            .filter(|_| width > 10.0)
        {
            let bar = egui::Rect::from_center_size(at, egui::vec2(width.min(70.0), 3.0));
            painter.rect_filled(bar.expand(1.0), 1.0, Color32::BLACK);
            painter.rect_filled(
                bar.split_left_right_at_fraction(health.now as f32 / health.max as f32)
                    .0,
                0.0,
                HEALTH,
            );
        }
    }
}
