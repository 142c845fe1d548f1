//! Telling solid agents which side they are on, and whether they are dead.

use super::{Dead, Faction};
use crate::movement::{Solid, scratch::Walks, solid::SolidFlags};
use bevy_app::App;
use bevy_ecs::{
    entity_disabling::Disabled, lifecycle::HookContext, prelude::*, world::DeferredWorld,
};

fn copy(
    inserted: On<Insert, (Solid, Faction)>,
    mut agents: Query<(&mut Solid, Option<&Faction>, Has<Dead>), Allow<Disabled>>,
    mut walks: ResMut<Walks>,
) {
    if let Ok((mut solid, faction, is_dead)) = agents.get_mut(inserted.entity) {
        solid.faction = faction.copied().unwrap_or_default();
        solid.flags.set(SolidFlags::DEAD, is_dead);
        if is_dead {
            walks.place_later(inserted.entity);
        }
    }
}

fn leave_faction(removed: On<Remove, Faction>, mut agents: Query<&mut Solid, Allow<Disabled>>) {
    if let Ok(mut solid) = agents.get_mut(removed.entity) {
        solid.faction = Faction::default();
    }
}

/// A hook and no observer, which costs twice as much when a whole crowd dies.
pub(super) fn set_dead<const IS_DEAD: bool>(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut solid) = world.get_mut::<Solid>(context.entity) {
        solid.flags.set(SolidFlags::DEAD, IS_DEAD);
        world.resource_mut::<Walks>().place_later(context.entity);
    }
    super::refile_later(world, context);
}

pub(super) fn build(app: &mut App) {
    app.add_observer(copy).add_observer(leave_faction);
}
