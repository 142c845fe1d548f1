//! Which zone and level are shown, and how the zone is turned.

use crate::FrameSystems;
use bevy::prelude::*;
use bevy_throng::{pose::TopLevel, prelude::*, zone::ZoneName};
use bevy_throng_debug::DebugUi;
use bevy_throng_net::Puppeteer;
use throng_scenes::{ActiveScene, Plot, Role, Rules};

/// In radians a second.
const TURN_RATE: f32 = 0.2;

/// The demo shows one zone at a time, and with a level of an LDtk project all the others.
#[derive(Resource, Default)]
pub(crate) struct Stage {
    /// `None` until a server has shown a zone.
    pub(crate) rules: Option<Rules>,
    /// The one that is shown.
    pub(crate) tick: u32,
    /// The one that the camera and the tools work on.
    pub(crate) zone: Option<Entity>,
    pub(crate) shown: Vec<Entity>,
    /// Around all that is shown, in the space of `zone`.
    pub(crate) bounds: Rect,
    pub(crate) level: u16,
    pub(crate) levels: u16,
    pub(crate) is_turning: bool,
    /// The agent that the user steers.
    pub(crate) hero: Option<Entity>,
    /// The agent that the view stays on.
    pub(crate) star: Option<Entity>,
    turn: f32,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Stage>().add_systems(
        Update,
        (follow_scene, choose, arrange)
            .chain()
            .in_set(FrameSystems::Stage),
    );
}

fn follow_scene(
    mut stage: ResMut<Stage>,
    (scene, clock): (Option<Res<ActiveScene>>, Res<TickClock>),
    (puppeteer, names): (Option<Res<Puppeteer>>, Query<&ZoneName>),
) {
    let Some(puppeteer) = puppeteer else {
        (stage.rules, stage.tick) = (scene.map(|scene| scene.config.rules), clock.tick());
        return;
    };
    // A server names each zone after its scene.
    stage.rules = puppeteer.zone().map(|zone| {
        let name = names.get(zone).map_or("", ZoneName::as_str);
        let named = Rules::NAMED
            .iter()
            .find(|(scene, _)| name.starts_with(scene));
        named.map_or(Rules::Wander, |&(_, rules)| rules)
    });
    (stage.tick, stage.hero) = (puppeteer.tick() as u32, puppeteer.avatar());
}

fn choose(
    mut stage: ResMut<Stage>,
    (zones, debug): (Res<Zones>, Res<DebugUi>),
    cast: Query<(Entity, &Role), Changed<Role>>,
    positions: Query<&Position>,
    alive: Query<(), With<Zone>>,
) {
    let newcomer = cast
        .iter()
        .find(|(_, role)| **role == Role::Hero)
        .map(|(hero, _)| hero);
    stage.hero = newcomer
        .or(stage.hero)
        .filter(|&hero| positions.contains(hero));
    stage.star = debug.followed().or(stage.hero);
    let star = stage.star.and_then(|star| positions.get(star).ok());
    let candidates = star.map(Position::zone).into_iter().chain(stage.zone);
    let mut candidates = candidates.chain(zones.iter().map(|(zone, _)| zone));
    let zone = candidates.find(|&zone| alive.contains(zone) && zones.grid(zone).is_some());
    // Where there are heights, a floor goes on from level to level, so all are shown at first.
    let is_baked = zone.is_some_and(|zone| zones.grid(zone).and_then(Grid::heights).is_some());
    if zone != stage.zone {
        (stage.zone, stage.level, stage.turn) = (zone, u16::MAX * u16::from(is_baked), 0.0);
    }
    stage.levels = zone
        .and_then(|zone| zones.grid(zone))
        .map_or(1, |grid| grid.size().levels());
    stage.level = star
        .filter(|_| !is_baked)
        .map_or(stage.level, |star| star.cell().level)
        .min(stage.levels - 1);
}

fn arrange(
    mut commands: Commands,
    mut stage: ResMut<Stage>,
    (zones, time): (Res<Zones>, Res<Time<Real>>),
    mut pictures: Query<
        (
            Entity,
            &mut Transform,
            Option<&Visibility>,
            Option<&TopLevel>,
            Option<&Plot>,
        ),
        With<Zone>,
    >,
) {
    if stage.is_turning {
        stage.turn = (stage.turn + TURN_RATE * time.delta_secs()) % std::f32::consts::TAU;
    }
    let corner = |plot: Option<&Plot>| plot.map_or(Vec2::ZERO, |at| vec2(at.0 as f32, at.1 as f32));
    let extent = |grid: &Grid| vec2(grid.size().width().into(), grid.size().height().into());
    let own_plot = stage
        .zone
        .and_then(|zone| pictures.get(zone).ok()?.4.copied());
    let own_extent = stage.zone.and_then(|zone| zones.grid(zone)).map(extent);
    stage.shown.clear();
    stage.bounds = Rect::default();
    for (zone, mut transform, visibility, top, plot) in &mut pictures {
        let is_shown = stage.zone == Some(zone) || (plot.is_some() && own_plot.is_some());
        let grid = zones.grid(zone).filter(|_| is_shown);
        let wanted = if grid.is_some() {
            Visibility::Visible
        } else {
            Visibility::Hidden
        };
        if visibility != Some(&wanted) || top != Some(&TopLevel(stage.level)) {
            commands
                .entity(zone)
                .try_insert((wanted, TopLevel(stage.level)));
        }
        if let Some((grid, own_extent)) = grid.zip(own_extent) {
            let offset = corner(plot) - corner(own_plot.as_ref());
            stage.shown.push(zone);
            stage.bounds = (stage.bounds.union_point(offset)).union_point(offset + extent(grid));
            let middle = (own_extent / 2.0 - offset).extend(0.0).xzy();
            let rotation = Quat::from_rotation_y(stage.turn);
            transform.set_if_neq(
                Transform::from_translation(rotation * -middle).with_rotation(rotation),
            );
        }
    }
    stage.shown.sort_unstable();
}
