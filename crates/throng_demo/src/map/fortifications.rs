//! The looks of towers, gates and the keep, which are agents.

use super::{
    OnLevel,
    shapes::{Paint, Shapes},
    surface::{
        Surface::{Glow, Plain},
        Surfaces,
    },
    tile::STONE,
};
use crate::{FrameSystems, stage::Stage};
use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_throng::{
    life::Dead,
    prelude::*,
    spatial::{Faction, Nearby},
};
use bevy_throng_net::RemoteAgent;
use throng_scenes::Role;

/// A gate is drawn shut while an enemy is so near.
const WARY_RANGE: u16 = 4;
const ROOF: Paint = Paint(Plain, 0x2f6fd0);
const WOOD: Paint = Paint(Plain, 0x6e4a2f);

#[derive(Clone, Copy, PartialEq)]
enum Look {
    Tower,
    Keep,
    OpenGate,
    ShutGate,
    Ruin,
}

/// By agent: how and where it is drawn, and the scenery that does so.
#[derive(Default)]
struct Drawn(EntityHashMap<Option<(Look, Vec3, Entity)>>);

pub(super) fn plugin(app: &mut App) {
    app.add_systems(Update, draw.in_set(FrameSystems::Scenery));
}

fn draw(
    newcomers: Query<(Entity, &Role), Added<Role>>,
    agents: Query<(
        &Role,
        Option<&Pose>,
        Option<&Position>,
        Has<Dead>,
        Option<&RemoteAgent>,
    )>,
    (stage, surfaces, mut meshes): (Res<Stage>, Res<Surfaces>, ResMut<Assets<Mesh>>),
    nearby: Nearby,
    mut drawn: Local<Drawn>,
    mut commands: Commands,
) {
    let is_threatened = |at: &Position| {
        nearby
            .nearest(at.zone(), at.cell(), WARY_RANGE, Faction::MOBS)
            .is_some()
    };
    let built = newcomers
        .iter()
        .filter(|(_, role)| matches!(role, Role::Tower | Role::Gate | Role::Keep));
    drawn.0.extend(built.map(|(agent, _)| (agent, None)));
    drawn.0.retain(|&agent, shown| {
        let wanted = agents
            .get(agent)
            .ok()
            .and_then(|(role, pose, position, is_dead, remote)| {
                let look = match role {
                    _ if is_dead || remote.is_some_and(|remote| remote.is_dead) => Look::Ruin,
                    Role::Tower => Look::Tower,
                    Role::Keep => Look::Keep,
                    _ if position.is_some_and(is_threatened) => Look::ShutGate,
                    _ => Look::OpenGate,
                };
                // A new pose is at the origin until it has been worked out.
                Some((look, pose?.translation())).filter(|own| own.1 != Vec3::ZERO)
            });
        if let Some((.., old)) = shown.take_if(|&mut (look, foot, _)| Some((look, foot)) != wanted)
        {
            commands.entity(old).try_despawn();
        }
        if let (None, Some((look, foot)), Some(zone)) = (*shown, wanted, stage.zone) {
            let scenery = commands.spawn((OnLevel(0), ChildOf(zone))).id();
            for (surface, mesh) in shape(look, foot).into_meshes() {
                commands.spawn((
                    Mesh3d(meshes.add(mesh)),
                    surfaces.material(surface),
                    ChildOf(scenery),
                ));
            }
            *shown = Some((look, foot, scenery));
        }
        agents.contains(agent)
    });
}

fn shape(look: Look, foot: Vec3) -> Shapes {
    let mut shapes = Shapes::default();
    let turret = |shapes: &mut Shapes, foot: Vec3, radius: f32, height: f32| {
        let wall = [
            (0.0, radius),
            (height - 0.5, radius * 0.85),
            (height - 0.3, radius),
            (height, radius),
        ];
        shapes.turned(STONE, foot, 0.0, &wall);
        shapes.turned(
            Paint(Glow, 0xffd98a),
            foot,
            0.0,
            &[(height, radius * 0.8), (height + 0.25, radius * 0.8)],
        );
        shapes.turned(
            ROOF,
            foot,
            0.0,
            &[(height + 0.25, radius * 1.15), (height + 1.7 * radius, 0.0)],
        );
    };
    match look {
        Look::Tower => turret(&mut shapes, foot, 1.0, 3.0),
        Look::Keep => {
            shapes.block(STONE, foot, vec3(3.4, 3.4, 3.4));
            turret(&mut shapes, foot, 1.3, 6.0);
            for (x, z) in [(-1.5, -1.5), (-1.5, 1.5), (1.5, -1.5), (1.5, 1.5)] {
                turret(&mut shapes, foot + vec3(x, 0.0, z), 0.65, 4.2);
            }
        }
        Look::OpenGate | Look::ShutGate => {
            shapes.block(STONE, foot + Vec3::Y * 1.6, vec3(1.0, 0.4, 1.0));
            let gap = if look == Look::OpenGate { 1.3 } else { 0.0 };
            shapes.block(WOOD, foot + Vec3::Y * gap, vec3(0.96, 1.6 - gap, 0.96));
        }
        Look::Ruin => shapes.turned(STONE, foot, 0.4, &[(0.0, 0.9), (0.35, 0.45), (0.45, 0.0)]),
    }
    shapes
}
