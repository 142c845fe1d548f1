//! The peer: a glTF scene and an animation player for each agent.

use bevy::{asset::AssetPath, platform::collections::HashSet, prelude::*};
use bevy_throng::prelude::*;
use bevy_throng_render::{CharacterId, CharacterStatus, Characters};

use crate::{BenchError, scene::run_until};

pub fn dress(
    app: &mut App,
    agents: impl ExactSizeIterator<Item = Entity>,
    file: &AssetPath<'static>,
    character: CharacterId,
) -> Result<(), BenchError> {
    let unusable = || BenchError::Model(format!("{file} has no scene with a named walk"));
    crate::scene_types::plugin(app);
    let gltf: Handle<Gltf> = app.world().load_asset(file);
    run_until(app, "Bevy's glTF", |world| {
        let server = world.resource::<AssetServer>();
        server.is_loaded_with_dependencies(&gltf) || server.load_state(&gltf).is_failed()
    })?;
    let world = app.world_mut();
    let CharacterStatus::Ready(baked) = world.resource::<Characters>().status(character) else {
        return Err(unusable());
    };
    let gltf = world
        .resource::<Assets<Gltf>>()
        .get(&gltf)
        .ok_or_else(unusable)?;
    let walk = baked
        .clip(Clip::WALK)
        .animation
        .as_deref()
        .and_then(|it| gltf.named_animations.get(it));
    let (graph, walk) = AnimationGraph::from_clip(walk.ok_or_else(unusable)?.clone());
    let scene = gltf.scenes.first().ok_or_else(unusable)?.clone();
    let size = Transform::from_scale(baked.transform().scale);
    let graph = world.add_asset(graph);
    world.resource_mut::<Characters>().remove(character);

    let count = agents.len();
    world.insert_batch(agents.map(|agent| {
        (
            agent,
            (PoseTransform::Upright, size, WorldAssetRoot(scene.clone())),
        )
    }));
    run_until(app, "the scenes", |world| {
        world.query::<&AnimationPlayer>().iter(world).len() >= count
    })?;
    let world = app.world_mut();
    let mut players = Vec::new();
    for (entity, mut player) in world
        .query::<(Entity, &mut AnimationPlayer)>()
        .iter_mut(world)
    {
        player.play(walk).repeat();
        players.push((entity, AnimationGraphHandle(graph.clone())));
    }
    world.insert_batch(players);
    Ok(())
}

/// The agents that have both a visible mesh and an animation that has advanced.
pub fn count_drawn(world: &mut World) -> usize {
    let mut parts = world.query::<(
        Entity,
        Option<&ViewVisibility>,
        Has<Mesh3d>,
        Option<&AnimationPlayer>,
    )>();
    let (mut visible, mut animated) = (HashSet::new(), HashSet::new());
    for (part, visibility, is_mesh, player) in parts.iter(world) {
        let ancestors = std::iter::successors(Some(part), |&it| {
            world.get::<ChildOf>(it).map(ChildOf::parent)
        });
        if is_mesh && visibility.is_some_and(|it| it.get()) {
            visible.extend(ancestors.clone().last());
        }
        if player.is_some_and(|it| {
            it.playing_animations()
                .any(|(_, playing)| playing.elapsed() > 0.0)
        }) {
            animated.extend(ancestors.last());
        }
    }
    visible.intersection(&animated).count()
}
