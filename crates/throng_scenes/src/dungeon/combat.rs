//! Health, damage and drops, which the plugin leaves to the game.

use super::Dungeon;
use crate::Role;
use bevy_ecs::prelude::*;
use bevy_throng::{
    mob::{Attacked, Loot, Looted},
    prelude::*,
    state::{ModelId, Remap},
};
use serde::{Deserialize, Serialize};

const LOOT_SECONDS: u32 = 45;

/// Hit points.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Health {
    /// What is left.
    pub now: u16,
    /// The most that it can be.
    pub max: u16,
}

impl Saved for Health {
    const NAME: &'static str = "health";
}

/// The tick in which a dropped item disappears.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Decay(u32);

impl Saved for Decay {
    const NAME: &'static str = "decay";

    fn remap(&mut self, remap: &mut Remap) {
        remap.tick(&mut self.0);
    }
}

impl Role {
    /// Hit points and the damage of a blow.
    pub(crate) fn strength(self) -> (u16, u16) {
        match self {
            Self::Hero => (300, 14),
            Self::Player => (200, 12),
            Self::Companion => (150, 6),
            Self::Summon => (60, 8),
            Self::Grazer | Self::Looter | Self::Villager => (20, 1),
            Self::Hunter => (30, 3),
            Self::PackBeast | Self::Minion => (24, 2),
            Self::Boss => (700, 12),
            Self::Colonist => (100, 5),
            Self::Wolf => (45, 3),
            // These fight with weapons, and have the health of the plugin.
            Self::Archer
            | Self::Swordsman
            | Self::Tower
            | Self::Gate
            | Self::Keep
            | Self::Ghoul
            | Self::Brute => (0, 0),
        }
    }

    pub(crate) fn with_health(self) -> (Self, Health) {
        let max = self.strength().0;
        (self, Health { now: max, max })
    }
}

pub(super) fn equip_mob(
    event: On<Add, Mob>,
    mobs: Query<&Mob, Without<Role>>,
    colony: Option<Res<crate::Colony>>,
    mut commands: Commands,
) {
    let role = match mobs.get(event.entity).map(Mob::species) {
        Ok("grazer") => Role::Grazer,
        Ok("hunter") => Role::Hunter,
        Ok("pack beast") => Role::PackBeast,
        Ok("looter") => Role::Looter,
        Ok("boss") => Role::Boss,
        Ok("minion") => Role::Minion,
        Ok("wolf") if colony.is_some() => Role::Wolf,
        Ok("spirit") => Role::Summon,
        _ => return,
    };
    commands
        .entity(event.entity)
        .try_insert_if_new(role.with_health());
}

/// Hurts whoever can be hurt, and tells the plugin what came of it.
#[derive(bevy_ecs::system::SystemParam)]
pub(crate) struct Wounds<'w, 's> {
    victims: Query<'w, 's, (&'static mut Health, &'static Role, &'static Position)>,
    pub(super) dungeon: ResMut<'w, Dungeon>,
    pub(super) clock: Res<'w, TickClock>,
    pub(super) orders: Orders<'w>,
    pub(super) commands: Commands<'w, 's>,
}

impl Wounds<'_, '_> {
    pub(super) fn hurt(&mut self, victim: Entity, attacker: Entity, damage: u16) {
        let Some((mut health, &role, position)) = self
            .victims
            .get_mut(victim)
            .ok()
            .filter(|row| row.0.now > 0)
        else {
            return;
        };
        health.now = health.now.saturating_sub(damage);
        if health.now > 0 {
            return self.orders.hit(victim, attacker);
        }
        self.orders.kill(victim);
        self.dungeon.is_boss_beaten |= role == Role::Boss;
        if self.dungeon.rng.below(3) == 0 {
            let decay = Decay(self.clock.tick() + LOOT_SECONDS * self.clock.rate());
            self.commands
                .spawn((Loot::new(position.zone(), position.cell()), decay));
        }
    }

    pub(super) fn heal(&mut self, agent: Entity, points: u16) {
        if let Ok((mut health, ..)) = self.victims.get_mut(agent) {
            health.now = health.now.saturating_add(points).min(health.max);
        }
    }
}

pub(super) fn deal_damage(
    mut attacks: MessageReader<Attacked>,
    roles: Query<&Role>,
    mut wounds: Wounds,
) {
    for attack in attacks.read() {
        let damage = roles
            .get(attack.attacker)
            .map_or(1, |role| role.strength().1);
        wounds.hurt(attack.target, attack.attacker, damage);
    }
}

pub(crate) fn clear_loot(
    mut looted: MessageReader<Looted>,
    items: Query<(Entity, &Decay), With<ModelId>>,
    clock: Res<TickClock>,
    mut commands: Commands,
) {
    let decayed = items
        .iter()
        .filter(|(_, decay)| decay.0 <= clock.tick())
        .map(|(item, _)| item);
    for item in looted.read().map(|looted| looted.item).chain(decayed) {
        commands.entity(item).try_despawn();
    }
}
