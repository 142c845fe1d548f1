//! What is painted over a fight: health, spells, loot, and the way onward.

use super::Board;
use bevy::prelude::*;
use bevy_egui::egui::{self, Color32, Pos2};
use bevy_throng::{
    mob::Loot,
    prelude::*,
    spatial::{Faction, Nearby},
};
use bevy_throng_debug::ZoneView;
use bevy_throng_net::RemoteAgent;
use throng_scenes::{Adventurer, Health, Role, SPELL_RANGE};

const FRIEND: Color32 = Color32::from_rgb(110, 215, 120);
const FOE: Color32 = Color32::from_rgb(235, 80, 70);
const MAGIC: Color32 = Color32::from_rgb(190, 160, 255);
const GOLD: Color32 = Color32::from_rgb(255, 210, 80);
const SPELL_SECONDS: f32 = 0.9;
/// When a cell is narrower than this many points, bars would hide the fight.
const LEAST_CELL_WIDTH: f32 = 8.0;

pub(super) fn health_bars(
    mut board: Board,
    nearby: Nearby,
    bodies: Query<(&Health, &Role, &Pose, &Faction)>,
    puppets: Query<(Entity, &RemoteAgent)>,
) {
    let Some((area, view, painter)) = board
        .open()
        .and_then(|(view, painter)| Some((view.visible_area(board.stage.level)?, view, painter)))
    else {
        return;
    };
    if view.cell_width(view.center(area.max).midpoint(view.center(area.min))) < LEAST_CELL_WIDTH {
        return;
    }
    let remote = puppets
        .iter()
        .filter(|(_, remote)| !remote.is_dead)
        .map(|(puppet, _)| puppet);
    for body in nearby
        .in_area(view.zone(), area)
        .into_iter()
        .map(|near| near.entity)
        .chain(remote)
    {
        let Ok((health, role, pose, &faction)) = bodies.get(body) else {
            continue;
        };
        let (height, width) = match role {
            Role::Boss => (3.2, 70.0),
            _ if board.stage.hero == Some(body) => (1.9, 44.0),
            _ if health.now < health.max => (1.4, 26.0),
            _ => continue,
        };
        if let Some(at) = view.project(pose.translation() + Vec3::Y * height) {
            let bar = egui::Rect::from_center_size(at, egui::vec2(width, 4.0));
            let (left, _) =
                bar.split_left_right_at_fraction(f32::from(health.now) / f32::from(health.max));
            painter.rect_filled(bar.expand(1.0), 2.0, Color32::BLACK);
            painter.rect_filled(
                left,
                1.0,
                if faction == Faction::MOBS {
                    FOE
                } else {
                    FRIEND
                },
            );
        }
    }
}

pub(super) fn spells(
    mut board: Board,
    clock: Res<TickClock>,
    casters: Query<(&Adventurer, &Position)>,
) {
    let Some((view, painter)) = board.open() else {
        return;
    };
    let here = casters
        .iter()
        .filter(|(_, position)| position.zone() == view.zone());
    for (tick, cell) in here.filter_map(|(caster, _)| caster.last_spell) {
        let age = (board.stage.tick.saturating_sub(tick) + 1) as f32
            / clock.rate() as f32
            / SPELL_SECONDS;
        let radius = (f32::from(SPELL_RANGE) + 0.5) * (age * 3.0).min(1.0);
        if let Some(ring) = circle(&view, view.center(cell), radius).filter(|_| age < 1.0) {
            let [fill, edge] =
                [0.4, 1.0].map(|strength| MAGIC.gamma_multiply(strength * (1.0 - age)));
            painter.add(egui::Shape::convex_polygon(ring, fill, (4.0, edge)));
        }
    }
}

pub(super) fn loot(mut board: Board, items: Query<&Loot>) {
    let Some((view, painter)) = board.open() else {
        return;
    };
    for item in items
        .iter()
        .filter(|item| item.zone == view.zone() && view.shows(item.cell.level))
    {
        let centre = view.center(item.cell);
        if let Some(at) = view
            .project(centre)
            .filter(|&at| painter.clip_rect().contains(at))
        {
            painter.circle(
                at,
                view.cell_width(centre) * 0.15,
                GOLD,
                (1.0, Color32::BLACK),
            );
        }
    }
}

/// An arrow beside the hero, toward the boss if it is in this zone, or else the nearest portal.
pub(super) fn compass(
    mut board: Board,
    zones: Res<Zones>,
    bodies: Query<(&Role, &Position, &Pose)>,
    mut boss: Local<Option<Entity>>,
    newcomers: Query<(Entity, &Role), Added<Role>>,
) {
    *boss = newcomers
        .iter()
        .find(|(_, role)| **role == Role::Boss)
        .map(|(boss, _)| boss)
        .or(*boss);
    let (Some((view, painter)), Some(Ok((_, position, pose)))) =
        (board.open(), board.stage.hero.map(|hero| bodies.get(hero)))
    else {
        return;
    };
    let boss = boss
        .and_then(|boss| bodies.get(boss).ok())
        .filter(|(_, at, _)| at.zone() == view.zone());
    let portals = zones
        .grid(view.zone())
        .into_iter()
        .flat_map(Grid::portals)
        .map(|(entrance, _)| entrance);
    let portal = portals.min_by_key(|entrance| entrance.distance(position.cell()));
    let (name, colour, goal) = match (boss, portal) {
        _ if position.zone() != view.zone() => return,
        (Some((.., boss)), _) => ("Boss", FOE, boss.translation()),
        (None, Some(portal)) => ("Portal", MAGIC, view.center(portal)),
        (None, None) => return,
    };
    let way = goal - pose.translation();
    let [from, to, label] = [2.2, 3.2, 4.2]
        .map(|cells| view.project(pose.translation() + way.normalize_or_zero() * cells));
    if let (Some(from), Some(to), Some(label), true) = (from, to, label, way.length() > 6.0) {
        painter.arrow(from, to - from, (3.0, colour));
        painter.text(
            label,
            egui::Align2::CENTER_CENTER,
            name,
            egui::FontId::proportional(14.0),
            colour,
        );
    }
}

fn circle(view: &ZoneView, centre: Vec3, radius: f32) -> Option<Vec<Pos2>> {
    let around =
        (0..40u8).map(|part| Vec2::from_angle(f32::from(part) / 40.0 * std::f32::consts::TAU));
    around
        .map(|offset| view.project(centre + offset.extend(0.0).xzy() * radius))
        .collect()
}
