//! Players, with a companion and a summon each. All follow a script, until the user steers the hero.

use super::combat::Wounds;
use crate::{Role, solidity::BOSS_SIDE};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_throng::{
    ThrongRng,
    mob::{Attack, Player, Servant},
    prelude::*,
    spatial::{Dead, Faction, Nearby, Neighbor, Provokes},
    state::Remap,
    travel::TravelsWith,
};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// How far the area spell reaches.
pub const SPELL_RANGE: u16 = 5;
const SPELL_DAMAGE: u16 = 60;
const SPELL_SECONDS: u32 = 12;
const SUMMON_SECONDS: u32 = 30;
const REVIVAL_SECONDS: u32 = 8;

/// What the user can have the hero do. The first of these ends the hero's script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum HeroCommand {
    /// Stands still. From now on the hero only hits back by itself, and is not revived.
    Stand,
    /// Runs to a cell of its zone.
    MoveTo(Cell),
    /// Chases and attacks a mob.
    Attack(AgentId),
    /// Casts the area spell, if it is ready.
    CastSpell,
    /// Calls a summon, if that is ready.
    Summon,
    /// Runs through the nearest portal.
    TakePortal,
    /// Runs through the portal that is nearest to this cell.
    TakePortalAt(Cell),
}

/// A player's state.
#[derive(Component, Clone, Debug, Serialize, Deserialize)]
pub struct Adventurer {
    /// The tick from which the spell can be cast again.
    pub spell_ready: u32,
    /// The tick from which a summon can be called again.
    pub summon_ready: u32,
    /// The tick and the cell of the last spell.
    pub last_spell: Option<(u32, Cell)>,
    /// Whether the user steers it.
    pub is_steered: bool,
    foe: Option<AgentId>,
    /// When it next makes for another zone.
    leaves_at: u32,
    rng: ThrongRng,
}

impl Saved for Adventurer {
    const NAME: &'static str = "adventurer";

    fn remap(&mut self, remap: &mut Remap) {
        let ticks = [
            &mut self.spell_ready,
            &mut self.summon_ready,
            &mut self.leaves_at,
        ];
        let last_spell = self.last_spell.as_mut().map(|(tick, _)| tick);
        ticks
            .into_iter()
            .chain(last_spell)
            .for_each(|tick| remap.tick(tick));
    }
}

/// A companion of this player.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Escort(Entity);

impl Saved for Escort {
    const NAME: &'static str = "escort";
}

/// For how many ticks it has lain dead.
#[derive(Component, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Downtime(u32);

impl Saved for Downtime {
    const NAME: &'static str = "downtime";
}

/// Returns the player and its companion.
pub(super) fn spawn(
    world: &mut World,
    zone: Entity,
    cell: Cell,
    role: Role,
    rng: &mut ThrongRng,
) -> [Entity; 2] {
    let (now, rate) = (
        world.resource::<TickClock>().tick(),
        world.resource::<TickClock>().rate(),
    );
    let adventurer = Adventurer {
        spell_ready: 0,
        summon_ready: 0,
        last_spell: None,
        is_steered: false,
        foe: None,
        leaves_at: now + rng.between(15 * rate, 90 * rate),
        rng: ThrongRng::new(rng.below(u32::MAX).into(), 0),
    };
    let agent = || (Agent::at(cell).in_zone(zone), Downtime::default());
    let player = world
        .spawn((agent(), Player, adventurer, role.with_health()))
        .id();
    let companion = (
        agent(),
        Provokes,
        Escort(player),
        Role::Companion.with_health(),
    );
    [player, world.spawn(companion).id()]
}

/// A scripted player whose companion goes with it to other worlds.
pub(super) fn spawn_traveller(
    world: &mut World,
    zone: Entity,
    cell: Cell,
    rng: &mut ThrongRng,
) -> Entity {
    let [player, companion] = spawn(world, zone, cell, Role::Player, rng);
    world.entity_mut(companion).insert(TravelsWith(player));
    player
}

/// The same, steered by a client.
pub(crate) fn spawn_guest(
    world: &mut World,
    zone: Entity,
    cell: Cell,
    rng: &mut ThrongRng,
) -> Entity {
    let guest = spawn_traveller(world, zone, cell, rng);
    world
        .get_mut::<Adventurer>(guest)
        .into_iter()
        .for_each(|mut own| own.is_steered = true);
    guest
}

#[derive(SystemParam)]
pub(crate) struct Deeds<'w, 's> {
    wounds: Wounds<'w, 's>,
    agents: Agents<'w, 's>,
    nearby: Nearby<'w, 's>,
    zones: Res<'w, Zones>,
    motions: Query<'w, 's, &'static Motion>,
    dead: Query<'w, 's, (), With<Dead>>,
    summons: Query<'w, 's, &'static Servant, Without<Dead>>,
}

impl Deeds<'_, '_> {
    fn after(&self, seconds: u32) -> u32 {
        self.wounds.clock.tick() + seconds * self.wounds.clock.rate()
    }

    fn run_to(&mut self, agent: Entity, go_to: GoTo) {
        let _ = self
            .wounds
            .orders
            .start(agent, Task::new(go_to.running()).replacing());
    }

    /// Hits a mob that is beside the agent, and says whether there is one.
    fn strike(&mut self, agent: Entity, at: &Position, preferred: Option<Entity>) -> bool {
        let is_beside = |other: &Neighbor| {
            let class = self
                .motions
                .get(other.entity)
                .map(Motion::class)
                .unwrap_or_default();
            let near = class.footprint(other.cell).nearest_to(at.cell());
            let sees = |grid: &Grid| grid.line_of_sight(at.cell(), near);
            near.distance(at.cell()) <= 1 && self.zones.grid(at.zone()).is_some_and(sees)
        };
        let beside = self
            .nearby
            .within(at.zone(), at.cell(), BOSS_SIDE.into())
            .into_iter()
            .filter(|other| other.faction == Faction::MOBS && is_beside(other));
        let foe = beside.min_by_key(|mob| Some(mob.entity) != preferred);
        if let Some(foe) = foe.filter(|_| !self.agents.is_busy(agent, Slot::HANDS)) {
            let blow = Attack::new(1, Duration::from_millis(600));
            let _ = self
                .wounds
                .orders
                .start(agent, Task::new(blow).target(foe.entity));
        }
        foe.is_some()
    }

    fn cast(&mut self, agent: Entity, at: &Position, own: &mut Adventurer, fewest: usize) {
        if own.spell_ready > self.after(0) {
            return;
        }
        let mut mobs = self.nearby.within(at.zone(), at.cell(), SPELL_RANGE);
        mobs.retain(|other| other.faction == Faction::MOBS);
        if mobs.len() >= fewest {
            (own.spell_ready, own.last_spell) =
                (self.after(SPELL_SECONDS), Some((self.after(0), at.cell())));
            mobs.into_iter()
                .for_each(|mob| self.wounds.hurt(mob.entity, agent, SPELL_DAMAGE));
        }
    }

    fn summon(&mut self, agent: Entity, at: &Position, own: &mut Adventurer, most: usize) {
        if own.summon_ready <= self.after(0) {
            own.summon_ready = self.after(SUMMON_SECONDS);
            if self
                .summons
                .iter()
                .filter(|&&servant| servant == Servant::Summon(agent))
                .count()
                < most
            {
                let body = Agent::at(at.cell()).in_zone(at.zone());
                self.wounds
                    .commands
                    .spawn((body, Mob::new("spirit"), Servant::Summon(agent)));
            }
        }
    }

    fn take_portal(&mut self, agent: Entity, at: &Position, near: Cell) {
        if let Some(way_out) = crate::realm::way_out(&self.zones, at) {
            let _ = self.wounds.orders.start(agent, way_out);
            return;
        }
        let portals = self
            .zones
            .grid(at.zone())
            .into_iter()
            .flat_map(Grid::portals);
        if let Some((_, exit)) = portals.min_by_key(|(entrance, _)| entrance.distance(near))
            && let Some(zone) = self.zones.zone(exit.map)
        {
            self.run_to(agent, GoTo::new(Target::InZone(zone, exit.cell)));
        }
    }

    /// Brings the dead back after a while, and mends the living. Returns whether it can act.
    fn recover(&mut self, agent: Entity, downtime: &mut Downtime, may_revive: bool) -> bool {
        let (is_dead, rate) = (self.dead.contains(agent), self.wounds.clock.rate());
        downtime.0 = if is_dead {
            downtime.0.saturating_add(1)
        } else {
            0
        };
        if downtime.0 == REVIVAL_SECONDS * rate && may_revive {
            self.wounds.orders.revive(agent);
            self.wounds.heal(agent, u16::MAX);
        } else if !is_dead && self.after(0).is_multiple_of(rate) {
            self.wounds.heal(agent, 3);
        }
        !is_dead
    }
}

/// In order of id, since the order of a query is no part of the model.
fn by_id<T>(
    rows: impl Iterator<Item = (Option<AgentId>, T)>,
) -> impl Iterator<Item = (AgentId, T)> {
    let mut rows: Vec<_> = rows.filter_map(|(id, row)| Some((id?, row))).collect();
    rows.sort_by_key(|row| row.0);
    rows.into_iter()
}

pub(super) fn play(
    mut players: Query<(
        Entity,
        &Agent,
        &Position,
        &mut Adventurer,
        &mut Downtime,
        Option<&Role>,
    )>,
    mut deeds: Deeds,
) {
    for (id, (agent, _, at, mut own, mut downtime, role)) in
        by_id(players.iter_mut().map(|row| (row.1.id(), row)))
    {
        let now = deeds.after(0);
        let may_revive = !own.is_steered || role != Some(&Role::Hero);
        if !deeds.recover(agent, &mut downtime, may_revive) || (u64::from(now) + id.0) % 3 != 0 {
            continue;
        }
        let foe = own.foe.and_then(|foe| deeds.agents.by_id(foe));
        let foe = foe.filter(|foe| foe.zone == at.zone() && !deeds.dead.contains(foe.entity));
        own.foe = foe.map(|foe| foe.id);
        let is_fighting = deeds.strike(agent, at, foe.map(|foe| foe.entity));
        let is_walking = deeds.agents.is_busy(agent, Slot::LEGS);
        if let Some(foe) = foe.filter(|foe| {
            !is_walking
                && own.is_steered
                && (!is_fighting || foe.cell.distance(at.cell()) > BOSS_SIDE.into())
        }) {
            deeds.run_to(agent, GoTo::new(foe.entity).within(1));
        }
        if own.is_steered {
            continue;
        }
        deeds.cast(agent, at, &mut own, 4);
        deeds.summon(agent, at, &mut own, 1);
        if now >= own.leaves_at {
            own.leaves_at = deeds.after(own.rng.between(40, 120));
            deeds.take_portal(agent, at, at.cell());
        } else if !is_walking && !is_fighting {
            let go_to = match deeds.nearby.nearest(at.zone(), at.cell(), 8, Faction::MOBS) {
                Some(mob) => GoTo::new(mob.entity).within(1),
                None => GoTo::new(own.rng.cell_in(Area::around(at.cell(), 24))).or_closest(),
            };
            let _ = deeds.wounds.orders.start(agent, go_to);
        }
    }
}

pub(super) fn guard(
    mut companions: Query<(Entity, &Agent, &Position, &mut Downtime, &Escort)>,
    mut deeds: Deeds,
) {
    for (id, (agent, _, at, mut downtime, &Escort(leader))) in
        by_id(companions.iter_mut().map(|row| (row.1.id(), row)))
    {
        if deeds.recover(agent, &mut downtime, true) && (u64::from(deeds.after(0)) + id.0) % 3 == 0
        {
            deeds.strike(agent, at, None);
            if let Some(leader) = deeds
                .agents
                .get(leader)
                .filter(|_| !deeds.agents.is_busy(agent, Slot::LEGS))
            {
                let _ = deeds
                    .wounds
                    .orders
                    .start(agent, Follow::new(leader.entity, 2).running());
            }
        }
    }
}

pub(crate) fn steer(
    In(command): In<HeroCommand>,
    players: Query<(Entity, &Role), With<Adventurer>>,
    mut commands: Commands,
) {
    for (hero, _) in players.iter().filter(|row| *row.1 == Role::Hero) {
        commands.run_system_cached_with(steer_one, (hero, command));
    }
}

pub(crate) fn steer_one(
    In((hero, command)): In<(Entity, HeroCommand)>,
    mut players: Query<(&Position, &mut Adventurer), Without<Dead>>,
    mut deeds: Deeds,
) {
    if let Ok((at, mut own)) = players.get_mut(hero) {
        own.is_steered = true;
        let foe = own.foe.take();
        match command {
            HeroCommand::Stand => deeds.wounds.orders.stop(hero),
            HeroCommand::MoveTo(cell) => deeds.run_to(hero, GoTo::new(cell).or_closest()),
            HeroCommand::TakePortal => deeds.take_portal(hero, at, at.cell()),
            HeroCommand::TakePortalAt(cell) => deeds.take_portal(hero, at, cell),
            HeroCommand::Attack(id) => {
                if let Some(mob) = deeds.agents.by_id(id) {
                    own.foe = Some(id);
                    deeds.run_to(hero, GoTo::new(mob.entity).within(1));
                }
            }
            HeroCommand::CastSpell => {
                own.foe = foe;
                deeds.cast(hero, at, &mut own, 0);
            }
            HeroCommand::Summon => {
                own.foe = foe;
                deeds.summon(hero, at, &mut own, 3);
            }
        }
    }
}
