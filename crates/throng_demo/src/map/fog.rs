//! The siege's fog of war: a dark sheet over the map, and the foes that it hides.

use super::OnLevel;
use crate::{FrameSystems, cast::scale_of, stage::Stage};
use bevy::{
    asset::RenderAssetUsages,
    light::NotShadowCaster,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};
use bevy_throng::{
    prelude::*,
    sense::{Fog, Seen},
    spatial::Faction,
};
use bevy_throng_render::AgentScale;
use throng_scenes::{Role, Siege};

/// Over the trees.
const HEIGHT: f32 = 2.4;
const SHADE: [u8; 3] = [8, 10, 26];
/// No larger a texture is sure to work in a browser.
const MOST_TEXELS: u16 = 1_024;

#[derive(Component)]
#[require(OnLevel(0), NotShadowCaster)]
struct Sheet(Handle<Image>);

pub(super) fn plugin(app: &mut App) {
    let has_ticked = |stage: Res<Stage>, mut shown: Local<(u32, Option<Entity>)>| {
        std::mem::replace(&mut *shown, (stage.tick, stage.zone)) != (stage.tick, stage.zone)
    };
    let systems = (shade, hide_foes)
        .run_if(resource_exists::<Siege>)
        .run_if(has_ticked);
    app.declare_rebuilt::<Sheet>()
        .add_systems(Update, systems.in_set(FrameSystems::Scenery));
}

fn shade(
    (siege, fog, zones): (Res<Siege>, Res<Fog>, Res<Zones>),
    sheet: Query<&Sheet>,
    (mut images, mut meshes, mut materials): (
        ResMut<Assets<Image>>,
        ResMut<Assets<Mesh>>,
        ResMut<Assets<StandardMaterial>>,
    ),
    mut commands: Commands,
) {
    let Some((size, fog)) = zones
        .grid(siege.zone())
        .map(Grid::size)
        .zip(fog.view(siege.zone(), Faction::PLAYERS))
    else {
        return;
    };
    let stride = size.width().max(size.height()).div_ceil(MOST_TEXELS);
    let [width, height] = [size.width(), size.height()].map(|side| side.div_ceil(stride));
    let cells =
        (0..height).flat_map(|y| (0..width).map(move |x| Cell::new(x * stride, y * stride)));
    let texels = cells.flat_map(|cell| {
        let cover = match (fog.seen(cell), siege.has_steward()) {
            (Seen::Now, _) => 0,
            (_, true) => 110,
            (Seen::Before, false) => 170,
            (Seen::Never, false) => 245,
        };
        [SHADE[0], SHADE[1], SHADE[2], cover]
    });
    if let Ok(Sheet(image)) = sheet.single() {
        return images
            .get_mut(image)
            .into_iter()
            .for_each(|mut image| image.data = Some(texels.clone().collect()));
    }
    let extent = Extent3d {
        width: width.into(),
        height: height.into(),
        depth_or_array_layers: 1,
    };
    let image = images.add(Image::new(
        extent,
        TextureDimension::D2,
        texels.collect(),
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::all(),
    ));
    let material = StandardMaterial {
        base_color_texture: Some(image.clone()),
        alpha_mode: AlphaMode::Blend,
        unlit: true,
        ..default()
    };
    let half = vec2(size.width().into(), size.height().into()) / 2.0;
    commands.spawn((
        Sheet(image),
        Mesh3d(meshes.add(Plane3d::new(Vec3::Y, half))),
        MeshMaterial3d(materials.add(material)),
        Transform::from_xyz(half.x, HEIGHT, half.y),
        ChildOf(siege.zone()),
    ));
}

/// While the town plays itself, the horde is in full view.
fn hide_foes(
    (siege, fog): (Res<Siege>, Res<Fog>),
    agents: Query<(Entity, &Agent, &Role, &Position, &AgentScale)>,
    mut commands: Commands,
) {
    let fog = fog
        .view(siege.zone(), Faction::PLAYERS)
        .filter(|_| !siege.has_steward());
    let foes = agents
        .iter()
        .filter(|own| matches!(own.2, Role::Ghoul | Role::Brute));
    let changes = foes.filter_map(|(foe, agent, &role, position, scale)| {
        let is_seen = fog.is_none_or(|fog| fog.seen(position.cell()) == Seen::Now);
        let wanted = if is_seen {
            scale_of(role, agent.id()?)
        } else {
            0.0
        };
        (scale.0 != wanted).then_some((foe, AgentScale(wanted)))
    });
    commands.try_insert_batch(Vec::from_iter(changes));
}
