//! The game, which knows nothing of the network.

use crate::Options;
use bevy::prelude::*;
use bevy_throng::{
    ThrongRng,
    combat::{Blow, Health, Missile, Weapon},
    life::Dead,
    prelude::*,
    sense::Sight,
    spatial::Faction,
    unit::{Unit, UnitOrder},
};
use serde::{Deserialize, Serialize};
use std::time::Duration;

const SQUADS: u8 = 10;
const WIDTH: u16 = 200;
const RANKS: u16 = 20;

/// A player's input. It names no `Entity`, since those differ between the peers.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, Debug)]
pub struct SquadOrder {
    squad: u8,
    to: Cell,
}

impl SquadOrder {
    /// About every two seconds, a squad is sent somewhere near the middle.
    pub fn of_bot(options: &Options, frame: i32) -> Option<Self> {
        let rng = &mut ThrongRng::new(options.side.into(), frame as u64);
        let middle = Area::new(Cell::new(70, 0), Cell::new(130, height(options) - 1));
        (rng.below(20) == 0).then(|| Self {
            squad: rng.below(SQUADS.into()) as u8,
            to: rng.cell_in(middle),
        })
    }

    pub fn give(&self, side: usize, options: &Options, agents: &Agents, orders: &mut Orders) {
        let army = usize::from(options.units / 2);
        let size = army / usize::from(SQUADS);
        // Agents come in order of id, which is the same everywhere.
        let squad = agents
            .iter()
            .skip(side * army + usize::from(self.squad) * size)
            .take(size);
        orders.command(
            Vec::from_iter(squad.map(|unit| unit.entity)),
            UnitOrder::AttackMove(self.to),
        );
    }
}

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, set_up).add_systems(
        ThrongTick,
        (raise_the_dead, cheat)
            .chain()
            .in_set(ThrongSystems::Commands),
    );
}

fn height(options: &Options) -> u16 {
    (options.units / 2).div_ceil(RANKS) * 2
}

fn set_up(mut commands: Commands, options: Res<Options>) -> Result {
    commands.spawn(Zone::new(Grid::open(WIDTH, height(&options))?));
    let sword = Weapon::new(Blow::new(12), Duration::from_secs(1));
    let bow = Weapon::new(Blow::new(8), Duration::from_secs(2))
        .reaching(9)
        .shooting(Missile::new(20));
    for (faction, left) in [(Faction::PLAYERS, 40), (Faction::MOBS, 120)] {
        for number in 0..options.units / 2 {
            let agent = Agent::at(Cell::new(left + number % RANKS * 2, number / RANKS * 2));
            let arms = (
                if number % 3 == 0 { bow } else { sword },
                Sight::new(10),
                Health::new(60),
            );
            commands.spawn((agent, Solid::default(), Unit::default(), faction, arms));
        }
    }
    Ok(())
}

/// Every half minute, so that the battle never ends.
fn raise_the_dead(dead: Query<(&Agent, Entity), With<Dead>>, mut orders: Orders) {
    if orders.clock().tick().is_multiple_of(300) {
        // The order of a query depends on the rollbacks, which differ between the peers.
        let mut dead = Vec::from_iter(dead.iter().map(|(agent, entity)| (agent.id(), entity)));
        dead.sort();
        dead.into_iter().for_each(|(_, unit)| orders.revive(unit));
    }
}

fn cheat(
    options: Res<Options>,
    clock: Res<TickClock>,
    mut units: Query<&mut Health, Without<Dead>>,
) {
    if options.cheat == Some(clock.tick())
        && let Some(mut health) = units.iter_mut().next()
    {
        health.max += 1;
    }
}
