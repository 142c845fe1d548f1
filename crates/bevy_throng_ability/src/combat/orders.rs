//! The orders of combat.

use super::{
    Blow, Breakable, Health, Missile, Projectile, Projectiles,
    impact::{Impact, Impacts, Landing, Strike},
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_core::{
    OrderError, Orders, Position, TickClock,
    diagnostics::Counters,
    nav::Cell,
    spatial::{Dead, Faction},
    zone::Zones,
};

/// The orders of combat, for what no [`Weapon`](super::Weapon) does, such as a trap or a spell. A blow that is
/// `by` an agent spares its friends, and one by nobody spares no one.
pub trait CombatOrders {
    /// Lands a blow on an agent.
    fn hurt(&mut self, victim: Entity, blow: Blow, by: Option<Entity>);

    /// Lands a blow on a cell. It damages [`Breakable`] walls too.
    fn blast(&mut self, zone: Entity, cell: Cell, blow: Blow, by: Option<Entity>);

    /// Sends a blow flying from one cell exactly to another of its level.
    fn shoot(
        &mut self,
        zone: Entity,
        path: (Cell, Cell),
        shot: (Missile, Blow),
        by: Option<Entity>,
    );

    /// Gives a living agent some of its [`Health`] back.
    fn heal(&mut self, agent: Entity, points: u32);

    /// Takes some of its damage off a wall that still stands.
    fn mend(&mut self, zone: Entity, cell: Cell, points: u32);
}

impl CombatOrders for Orders<'_> {
    fn hurt(&mut self, victim: Entity, blow: Blow, by: Option<Entity>) {
        self.push_fallible(victim, hurt, (victim, blow, by));
    }

    fn blast(&mut self, zone: Entity, cell: Cell, blow: Blow, by: Option<Entity>) {
        self.push_fallible(zone, blast, (zone, cell, blow, by));
    }

    fn shoot(
        &mut self,
        zone: Entity,
        path: (Cell, Cell),
        shot: (Missile, Blow),
        by: Option<Entity>,
    ) {
        self.push_fallible(zone, shoot, (zone, path, shot, by));
    }

    fn heal(&mut self, agent: Entity, points: u32) {
        self.push_fallible(agent, heal, (agent, points));
    }

    fn mend(&mut self, zone: Entity, cell: Cell, points: u32) {
        self.push_fallible(zone, mend, (zone, cell, points));
    }
}

type Attackers<'w, 's> = Query<'w, 's, (&'static Position, Option<&'static Faction>)>;

/// A blow on a cell, which comes from where the attacker stands if that is in the zone.
fn strike(
    (zone, cell): (Entity, Cell),
    blow: Blow,
    by: Option<Entity>,
    agents: &Attackers,
) -> Strike {
    let found = by.and_then(|by| agents.get(by).ok());
    let faction = found
        .and_then(|(_, faction)| faction.copied())
        .unwrap_or_default();
    let from = found
        .filter(|(at, _)| at.zone() == zone)
        .map_or(cell, |(at, _)| at.cell());
    Strike {
        zone,
        from,
        attacker: by.map(|by| (by, faction)),
        blow,
        breaks: true,
    }
}

fn expect_on_map(zones: &Zones, zone: Entity, cell: Cell) -> Result<(), OrderError> {
    let grid = zones.grid(zone).ok_or(OrderError::NoSuchZone)?;
    grid.terrain(cell).map(drop).ok_or(OrderError::OffMap(cell))
}

fn hurt(
    In((victim, blow, by)): In<(Entity, Blow, Option<Entity>)>,
    agents: Attackers,
    (mut landing, mut impacts): (Landing, ResMut<Impacts>),
) -> Result<(), OrderError> {
    let (at, _) = agents.get(victim).map_err(|_| OrderError::NoSuchAgent)?;
    let strike = Strike {
        breaks: false,
        ..strike((at.zone(), at.cell()), blow, by, &agents)
    };
    let impact = Impact {
        strike,
        cell: at.cell(),
        victim: Some(victim),
    };
    // An area waits until the index has followed the orders before it.
    match blow.radius {
        0 => landing.deal(impact),
        _ => impacts.0.push(impact),
    }
    Ok(())
}

fn blast(
    In((zone, cell, blow, by)): In<(Entity, Cell, Blow, Option<Entity>)>,
    (agents, zones): (Attackers, Res<Zones>),
    mut impacts: ResMut<Impacts>,
) -> Result<(), OrderError> {
    expect_on_map(&zones, zone, cell)?;
    impacts.0.push(Impact {
        strike: strike((zone, cell), blow, by, &agents),
        cell,
        victim: None,
    });
    Ok(())
}

fn shoot(
    In((zone, (from, to), (missile, blow), by)): In<(
        Entity,
        (Cell, Cell),
        (Missile, Blow),
        Option<Entity>,
    )>,
    (agents, zones, clock): (Attackers, Res<Zones>, Res<TickClock>),
    (mut projectiles, mut counters): (ResMut<Projectiles>, ResMut<Counters>),
) -> Result<(), OrderError> {
    expect_on_map(&zones, zone, from).and(expect_on_map(&zones, zone, to))?;
    if from.level != to.level {
        return Err(OrderError::Game("a projectile keeps to one level".into()));
    }
    let strike = Strike {
        from,
        ..strike((zone, from), blow, by, &agents)
    };
    projectiles.0.push(Projectile::new(
        strike,
        (to, None),
        missile,
        (clock.tick(), missile.ticks(from, to, &clock)),
    ));
    counters.add("projectiles", 1);
    Ok(())
}

fn heal(
    In((agent, points)): In<(Entity, u32)>,
    mut agents: Query<(Option<&mut Health>, Has<Dead>), (With<Position>, Allow<Disabled>)>,
) -> Result<(), OrderError> {
    let (health, is_dead) = agents.get_mut(agent).map_err(|_| OrderError::NoSuchAgent)?;
    let mut health = health.ok_or_else(|| OrderError::Game("the agent has no `Health`".into()))?;
    if !is_dead && (1..health.max).contains(&health.now) {
        health.now = health.now.saturating_add(points).min(health.max);
    }
    Ok(())
}

fn mend(
    In((zone, cell, points)): In<(Entity, Cell, u32)>,
    mut walls: Query<&mut Breakable>,
    zones: Res<Zones>,
) -> Result<(), OrderError> {
    expect_on_map(&zones, zone, cell)?;
    let mut walls = walls
        .get_mut(zone)
        .map_err(|_| OrderError::Game("the zone is not `Breakable`".into()))?;
    walls.mend(cell, points);
    Ok(())
}
