//! Finding the marked meshes, and which of them have changed.

use crate::{BakedZone, LevelGeometry, MeshTerrain, NotBaked, ovens::Ovens, shape};
use bevy_asset::prelude::*;
use bevy_ecs::{
    entity::{EntityHashMap, EntityHashSet},
    prelude::*,
    system::SystemParam,
};
use bevy_mesh::{Mesh, Mesh3d};
use bevy_throng::{
    nav::formats::{LevelMesh, terrain_by_name},
    prelude::*,
    zone::ZoneName,
};
use bevy_transform::prelude::GlobalTransform;
use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

/// One mesh of a level, as it was last given to the oven.
#[derive(Clone)]
pub(crate) struct Piece {
    zone: Entity,
    shape: Arc<LevelMesh>,
    transform: GlobalTransform,
    terrain: Terrain,
    name: Option<String>,
}

impl Piece {
    fn is_same(&self, other: &Self) -> bool {
        // By bits, so that a NaN is no change in every frame.
        let bits = |piece: &Self| piece.transform.affine().to_cols_array().map(f32::to_bits);
        (self.zone, self.terrain, bits(self)) == (other.zone, other.terrain, bits(other))
            && Arc::ptr_eq(&self.shape, &other.shape)
    }

    pub(crate) fn in_world(&self) -> LevelMesh {
        let columns = self.transform.affine().to_cols_array_2d();
        let mut mesh = LevelMesh::clone(&self.shape).with_terrain(self.terrain);
        mesh.names.extend(self.name.clone());
        mesh.transformed(columns.map(|column| column.map(f64::from)))
    }
}

#[derive(Resource, Default)]
pub(crate) struct Known {
    pieces: EntityHashMap<Piece>,
    /// Copies, since the renderer may take a mesh's vertices away.
    shapes: HashMap<AssetId<Mesh>, Arc<LevelMesh>>,
    /// The assets that marked entities name, whether or not they have come.
    wanted: HashSet<AssetId<Mesh>>,
    /// Whether the marked meshes must be gone through.
    is_outdated: bool,
}

type Moved = Or<(Changed<GlobalTransform>, Changed<Mesh3d>, Changed<ChildOf>)>;
type Remarked = Or<(
    Changed<LevelGeometry>,
    Changed<NotBaked>,
    Changed<MeshTerrain>,
    Changed<BakedZone>,
    Changed<ZoneName>,
)>;

pub(crate) fn notice_changes(
    mut known: ResMut<Known>,
    (moved, remarked): (Query<Entity, (With<Mesh3d>, Moved)>, Query<(), Remarked>),
    (parents, marks): (Query<&ChildOf>, Query<(), With<LevelGeometry>>),
    mut gone: RemovedComponents<Mesh3d>,
    mut unmarked: (
        RemovedComponents<LevelGeometry>,
        RemovedComponents<NotBaked>,
        RemovedComponents<MeshTerrain>,
    ),
    mut events: MessageReader<AssetEvent<Mesh>>,
) {
    for event in events.read() {
        if let AssetEvent::Added { id } | AssetEvent::Modified { id } = event {
            known.is_outdated |= known.wanted.contains(id);
        }
        if let AssetEvent::Modified { id } = event {
            known.shapes.remove(id);
        }
    }
    let is_piece = |entity: &Entity| known.pieces.contains_key(entity);
    let is_marked = |entity| {
        let mut line = parents.iter_ancestors(entity).chain([entity]);
        line.any(|elder| marks.contains(elder))
    };
    let losses = gone.read().filter(is_piece).count()
        + unmarked.0.read().count()
        + unmarked.1.read().count()
        + unmarked.2.read().count();
    let has_moved = || moved.iter().any(|one| is_piece(&one) || is_marked(one));
    known.is_outdated |= losses > 0 || !remarked.is_empty() || !marks.is_empty() && has_moved();
}

#[derive(SystemParam)]
pub(crate) struct Hierarchy<'w, 's> {
    roots: Query<'w, 's, (Entity, &'static LevelGeometry)>,
    nodes: Query<
        'w,
        's,
        (
            Option<&'static Children>,
            Option<(&'static Mesh3d, &'static GlobalTransform)>,
            Option<&'static MeshTerrain>,
            Option<&'static Name>,
        ),
        Without<NotBaked>,
    >,
}

/// Tells the ovens of every mesh that differs from what they have.
pub(crate) fn gather(
    (known, mut ovens): (ResMut<Known>, ResMut<Ovens>),
    hierarchy: Hierarchy,
    zones: Query<(Entity, Ref<BakedZone>, Option<&ZoneName>)>,
    (meshes, server): (Res<Assets<Mesh>>, Option<Res<AssetServer>>),
    mut commands: Commands,
) {
    let known = known.into_inner();
    if !std::mem::take(&mut known.is_outdated) {
        return;
    }
    for (zone, baked, _) in &zones {
        if ovens.light(zone, &baked) {
            known.pieces.retain(|_, piece| piece.zone != zone);
        }
    }
    if zones.is_empty() && hierarchy.roots.iter().any(|(_, mark)| mark.0.is_none()) {
        commands.spawn(BakedZone::default());
    }
    known.wanted.clear();
    let (mut seen, mut is_loading) = (EntityHashSet::new(), false);
    for (root, LevelGeometry(wanted)) in &hierarchy.roots {
        let named = zones.iter().find(|(.., name)| *name == wanted.as_ref());
        let only = || zones.single().ok().filter(|_| wanted.is_none());
        let Some((zone, ..)) = named.or_else(only) else {
            continue;
        };
        let mut unread = vec![(root, Terrain::GROUND)];
        while let Some((entity, inherited)) = unread.pop() {
            let is_own = entity == root || !hierarchy.roots.contains(entity);
            let Some((children, mesh, terrain, name)) =
                hierarchy.nodes.get(entity).ok().filter(|_| is_own)
            else {
                continue;
            };
            let by_name = || name?.rsplit('.').find_map(terrain_by_name);
            let terrain = terrain
                .map(|own| own.0)
                .or_else(by_name)
                .unwrap_or(inherited);
            unread.extend(
                children
                    .into_iter()
                    .flatten()
                    .map(|&child| (child, terrain)),
            );
            let Some((Mesh3d(handle), &transform)) = mesh else {
                continue;
            };
            known.wanted.insert(handle.id());
            let Some(shape) = known.shape(handle.id(), &meshes, entity) else {
                is_loading |= (server.iter()).any(|server| server.load_state(handle).is_loading());
                continue;
            };
            let name = name.map(Name::to_string);
            let piece = Piece {
                zone,
                shape,
                transform,
                terrain,
                name,
            };
            seen.insert(entity);
            let old = known.pieces.insert(entity, piece.clone());
            if let Some(old) = old.as_ref().filter(|old| old.zone != zone) {
                ovens.note(old.zone, entity, None);
            }
            if old.is_none_or(|old| !old.is_same(&piece)) {
                ovens.note(zone, entity, Some(piece));
            }
        }
    }
    for (entity, piece) in known.pieces.extract_if(|entity, _| !seen.contains(entity)) {
        ovens.note(piece.zone, entity, None);
    }
    known.shapes.retain(|id, _| known.wanted.contains(id));
    // Half a level would put agents on the wrong floors. A load that fails sends no event.
    (ovens.are_waiting, known.is_outdated) = (is_loading, is_loading);
}

impl Known {
    fn shape(
        &mut self,
        id: AssetId<Mesh>,
        meshes: &Assets<Mesh>,
        user: Entity,
    ) -> Option<Arc<LevelMesh>> {
        if let Some(shape) = self.shapes.get(&id) {
            return Some(shape.clone());
        }
        let shape = shape::of(meshes.get(id)?).unwrap_or_else(|cause| {
            tracing::error!("the mesh of {user} is left out of its level: it {cause}");
            LevelMesh::default()
        });
        Some(self.shapes.entry(id).or_insert(Arc::new(shape)).clone())
    }
}
