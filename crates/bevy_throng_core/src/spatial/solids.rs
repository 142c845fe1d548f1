//! Telling solid agents which side they are on, and whether they are dead.

use super::{Dead, Faction};
use crate::movement::{Solid, scratch::Walks, solid::SolidFlags};
use bevy_app::App;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};

fn copy(
    inserted: On<Insert, (Solid, Faction, Dead)>,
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

fn revive(
    removed: On<Remove, Dead>,
    mut agents: Query<&mut Solid, Allow<Disabled>>,
    mut walks: ResMut<Walks>,
) {
    if let Ok(mut solid) = agents.get_mut(removed.entity) {
        solid.flags.remove(SolidFlags::DEAD);
        walks.place_later(removed.entity);
    }
}

pub(super) fn build(app: &mut App) {
    app.add_observer(copy)
        .add_observer(leave_faction)
        .add_observer(revive);
}
