//! Making sure that a save loses nothing that a game has put on the entities in it.

use super::SaveError;
use crate::{agent::Agent, state::Members, zone::Zone};
use bevy_ecs::{
    archetype::Archetype, component::ComponentId, prelude::*, relationship::RelationshipAccessor,
};

/// Bevy's crates that have components, each without its `bevy_`. Many plugins have that prefix too.
const BEVY_CRATES: &str = "a11y animation anti_alias app asset audio camera camera_controller \
    core_pipeline dev_tools ecs feathers gizmos gizmos_render gltf input input_focus light material \
    mesh pbr picking post_process remote render scene solari sprite sprite_render state text time \
    transform ui ui_render ui_widgets window winit world_serialization";
const OUR_CRATES: &str = "throng_core throng_debug throng_job throng_mob throng_net throng_place \
    throng_plan throng_render throng_social";

/// Whoever has a component of these crates has had children spawned from a scene file.
const SCENE_CRATES: [&str; 2] = ["bevy_scene", "bevy_world_serialization"];

/// What the game has said that it makes again.
#[derive(Resource, Default)]
pub(super) struct Rebuilt {
    pub(super) components: Vec<ComponentId>,
    pub(super) crates: Vec<String>,
}

struct Coverage<'a> {
    world: &'a World,
    rebuilt: &'a Rebuilt,
    saved: &'a [ComponentId],
}

/// Fails at the first component or child of a member that would be lost. `saved` are the components
/// that some store has written.
pub(super) fn check(
    world: &World,
    members: &Members,
    saved: &[ComponentId],
) -> Result<(), SaveError> {
    let rebuilt = world.resource::<Rebuilt>();
    let coverage = Coverage {
        world,
        rebuilt,
        saved,
    };
    let children = world.component_id::<Children>();
    let children = children.filter(|children| !rebuilt.components.contains(children));
    // By archetype: whether it has been looked at, and then whether its children must be.
    let mut has_children = vec![None; world.archetypes().len()];
    let mut harmless_children = Vec::new();
    for member in members
        .entities
        .iter()
        .flat_map(|&one| world.get_entity(one))
    {
        let archetype = member.archetype();
        let known = &mut has_children[archetype.id().index()];
        if known.is_none() {
            coverage.check_components(member.id(), archetype)?;
            *known = Some(children.is_some_and(|children| archetype.contains(children)));
        }
        if *known != Some(true) {
            continue;
        }
        let own = member.get::<Children>().into_iter().flatten();
        for child in own.flat_map(|&child| world.get_entity(child)) {
            let pair = (archetype.id(), child.archetype().id());
            if members.position(child.id()).is_none() && !harmless_children.contains(&pair) {
                coverage.check_child(member, child)?;
                harmless_children.push(pair);
            }
        }
    }
    let things = &members.entities[members.agents..];
    things
        .iter()
        .try_for_each(|&thing| check_parent(world, members, thing))
}

/// A saved entity that hangs from another by one that is not saved would come back loose.
fn check_parent(world: &World, members: &Members, entity: Entity) -> Result<(), SaveError> {
    let parent_of = |&child: &Entity| world.get(child).map(ChildOf::parent);
    let is_member = |one: Entity| members.position(one).is_some();
    match parent_of(&entity).filter(|&parent| !is_member(parent)) {
        Some(parent) if std::iter::successors(Some(parent), parent_of).any(is_member) => {
            Err(SaveError::UnsavedParent { entity, parent })
        }
        _ => Ok(()),
    }
}

/// For the list at the far end of a relationship, the component from which Bevy fills it.
pub(super) fn near_end(world: &World, component: ComponentId) -> Option<ComponentId> {
    match world
        .components()
        .get_info(component)?
        .relationship_accessor()?
    {
        &RelationshipAccessor::RelationshipTarget { relationship, .. } => Some(relationship),
        _ => None,
    }
}

impl Coverage<'_> {
    fn check_components(&self, entity: Entity, archetype: &Archetype) -> Result<(), SaveError> {
        let is_required = |component| {
            let rebuilt = archetype
                .iter_components()
                .filter(|&one| self.is_rebuilt(one));
            let mut infos = rebuilt.filter_map(|one| self.world.components().get_info(one));
            infos.any(|info| {
                info.required_components()
                    .iter_ids()
                    .any(|id| id == component)
            })
        };
        let is_covered = |&component: &ComponentId| {
            self.saved.contains(&component)
                || self.is_known(component)
                || self.is_rebuilt(component)
                || is_required(component)
        };
        let all = archetype
            .iter_components()
            .filter(|&one| !self.is_rebuilt(one));
        let mut all = all.map(|one| near_end(self.world, one).unwrap_or(one));
        match all.find(|one| !is_covered(one)) {
            None => Ok(()),
            Some(lost) => {
                let component = self.name(lost);
                Err(SaveError::UndeclaredComponent { entity, component })
            }
        }
    }

    fn check_child(&self, parent: EntityRef, child: EntityRef) -> Result<(), SaveError> {
        let parts = || child.archetype().iter_components();
        let is_scene = |component| SCENE_CRATES.contains(&crate_of(&self.name(component)));
        // A loaded zone sends `MapChanged`, and Bevy spawns a scene by itself.
        let is_drawn_again =
            || parent.contains::<Zone>() || parent.archetype().iter_components().any(is_scene);
        let foreign = parts().find(|&part| !self.is_known(part));
        // An agent is saved with the zone that it stands in, whoever its parent is.
        if child.contains::<Agent>()
            || parts().any(|part| self.is_rebuilt(part))
            || foreign.is_none() && is_drawn_again()
        {
            return Ok(());
        }
        let plumbing = ["bevy_ecs", "bevy_transform", "bevy_camera", "bevy_render"];
        let telling = || parts().find(|&part| !plumbing.contains(&crate_of(&self.name(part))));
        Err(SaveError::UndeclaredChild {
            parent: parent.id(),
            child: child.id(),
            component: foreign.or_else(telling).map(|part| self.name(part)),
        })
    }

    fn is_rebuilt(&self, component: ComponentId) -> bool {
        let Rebuilt { components, crates } = self.rebuilt;
        let name = self.name(component);
        components.contains(&component) || crates.iter().any(|one| one == crate_of(&name))
    }

    /// Whether it is Bevy's or ours.
    fn is_known(&self, component: ComponentId) -> bool {
        let name = self.name(component);
        let mut known = BEVY_CRATES.split(' ').chain(OUR_CRATES.split(' '));
        let own = crate_of(&name).strip_prefix("bevy_");
        known.any(|known| Some(known) == own)
    }

    fn name(&self, component: ComponentId) -> String {
        let name = self.world.components().get_name(component);
        name.map(|name| name.to_string()).unwrap_or_default()
    }
}

/// The first part of a type's path.
pub(super) fn crate_of(type_name: &str) -> &str {
    type_name.split("::").next().unwrap_or_default()
}
