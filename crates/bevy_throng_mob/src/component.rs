//! A mob's components. What every think reads is eight bytes; the rest lies apart.

use super::{
    life::Lives,
    species::{SpeciesName, SpeciesTable},
};
use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use bevy_reflect::Reflect;
use bevy_throng_core::{
    NameKind, UnknownNames,
    nav::Cell,
    spatial::Faction,
    state::{Loading, Thawed},
};

/// Makes an agent a mob, with the speed of its [`Species`](super::Species). It waits for a species that is
/// loading, and one that never comes is [an error](bevy_throng_core::UnknownNames). It first thinks in the tick after it was spawned.
#[derive(Component, Clone, Copy, Debug, Reflect)]
#[type_path = "bevy_throng::mob::component"]
#[reflect(opaque, Component, Debug)]
#[component(on_insert = note_birth, on_discard = note_loss)]
#[require(MobState, MobTarget, Faction::MOBS)]
pub struct Mob {
    pub(super) species: SpeciesName,
    /// Its tick within the second, for lazy thinks.
    pub(super) phase: u8,
    pub(super) mood: Mood,
    /// When its pause ends.
    pub(super) wake: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mood {
    /// Not yet taken in.
    Unborn,
    /// Pausing until `wake`.
    Calm,
    Strolling,
    /// Has a target, an attacker, an item, a master or slaves: every think is a whole one.
    Busy,
}

impl Mob {
    /// A mob of the species of this name.
    pub fn new(species: &str) -> Self {
        Self::of(SpeciesName::new(species))
    }

    /// The name of its species.
    pub fn species(&self) -> &'static str {
        self.species.name()
    }

    pub(super) fn of(species: SpeciesName) -> Self {
        Self {
            species,
            phase: 0,
            mood: Mood::Unborn,
            wake: 0,
        }
    }
}

/// Spawn it with a [`Mob`] to give that a master. It takes the master's faction, stays within 2
/// cells when idle, teleports from beyond 30 or from another zone, and dies with the master.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[type_path = "bevy_throng::mob::component"]
#[reflect(Component)]
#[component(immutable)]
#[non_exhaustive]
pub enum Servant {
    /// Takes the target of its master, which is a mob.
    Slave(Entity),
    /// Belongs to a player, always thinks hard, and hunts any enemy in view.
    Summon(Entity),
}

impl Servant {
    /// The master.
    pub fn master(self) -> Entity {
        let (Self::Slave(master) | Self::Summon(master)) = self;
        master
    }
}

/// The target. Slaves read their master's during the pass, so it changes only after it.
#[derive(Component, Clone, Copy, Default)]
#[component(clone_behavior = Ignore)]
pub(super) struct MobTarget(pub(super) Option<Entity>);

#[derive(Component, Clone, Copy, Default)]
#[component(clone_behavior = Ignore)]
pub(super) struct MobState {
    pub(super) attacker: Option<Entity>,
    pub(super) item: Option<Entity>,
    pub(super) home_zone: Option<Entity>,
    pub(super) memo: Memo,
}

/// The part of a [`MobState`] that names no entity.
#[derive(Clone, Copy, Default)]
pub(super) struct Memo {
    pub(super) home: Cell,
    /// Where it stood at its last think with a target.
    pub(super) last_cell: Cell,
    pub(super) leash: u16,
    pub(super) next_recruit: u32,
    /// When a master next calls its slaves, or a servant that is cut off tries its way again.
    pub(super) next_call: u32,
    /// The spawn area that replaces it.
    pub(super) origin: Option<u32>,
}

fn note_birth(mut world: DeferredWorld, context: HookContext) {
    // A copy, such as that of a cloned entity, begins a life of its own.
    let is_born = world
        .get::<Mob>(context.entity)
        .is_some_and(|mob| mob.mood != Mood::Unborn);
    if is_born
        && !world.contains_resource::<Loading>()
        && let Some(mut mob) = world.get_mut::<Mob>(context.entity)
    {
        *mob = Mob::of(mob.species);
    }
    if let Some((mob, species_table)) = world
        .get::<Mob>(context.entity)
        .zip(world.get_resource::<SpeciesTable>())
        && species_table.get(mob.species).is_none()
    {
        world
            .resource::<UnknownNames>()
            .mention(&NameKind::SPECIES, mob.species());
    }
    if let Some(mut lives) = world.get_resource_mut::<Lives>() {
        lives.unborn.push(context.entity);
    }
}

fn note_loss(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let origin = world
        .get_mut::<MobState>(entity)
        .and_then(|mut state| state.memo.origin.take());
    if let Some(mut lives) = world.get_resource_mut::<Lives>() {
        lives.lost.extend(origin);
    }
}

pub(super) fn thaw(
    thawed: On<Thawed>,
    mut mobs: Query<(&mut Mob, &mut MobState)>,
    mut lives: ResMut<Lives>,
) {
    if let Ok((mut mob, mut state)) = mobs.get_mut(thawed.entity) {
        lives
            .unborn
            .extend((mob.mood == Mood::Unborn).then_some(thawed.entity));
        mob.wake = thawed.future(mob.wake);
        state.memo.next_recruit = thawed.future(state.memo.next_recruit);
        state.memo.next_call = thawed.future(state.memo.next_call);
    }
}
