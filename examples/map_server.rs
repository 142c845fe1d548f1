//! A headless map server. It prints the packets that a network layer would send.

use bevy::{app::ScheduleRunnerPlugin, prelude::*};
use bevy_throng::{mob::*, movement::Stepped, pose::PosePlugin, prelude::*};
use std::time::Duration;

#[derive(Component)]
struct Health(u32);

fn main() -> Result {
    let mut wolf = Species::new("wolf");
    wolf.aggressive = true;
    let runner = ScheduleRunnerPlugin::run_loop(Duration::from_millis(20));
    App::new()
        .add_plugins(MinimalPlugins.set(runner))
        .add_plugins(ThrongPlugins::default().build().disable::<PosePlugin>())
        .add_species(SpeciesList::new([wolf]))?
        .add_systems(Startup, open_map)
        .add_systems(ThrongTick, deal_damage.in_set(ThrongSystems::FirstStep))
        .add_systems(Update, broadcast)
        .run();
    Ok(())
}

fn open_map(mut commands: Commands, mut orders: Orders) -> Result {
    let zone = commands
        .spawn(Zone::new(Grid::open(32, 32)?).reporting_steps())
        .id();
    let den = Area::around(Cell::new(16, 16), 2);
    orders.set_spawns(zone, SpawnList::new([SpawnArea::new("wolf", 3, den)]));
    // What a client's login and its first click would do.
    let player = commands
        .spawn((Agent::at(Cell::new(4, 16)).in_zone(zone), Player, Health(4)))
        .id();
    orders.go_to(player, Cell::new(10, 16))?;
    Ok(())
}

/// The plugin says who attacks whom. What a blow does is the game's.
fn deal_damage(
    mut attacks: MessageReader<Attacked>,
    mut health: Query<&mut Health>,
    mut orders: Orders,
) {
    for attack in attacks.read() {
        if let Ok(mut health) = health.get_mut(attack.target) {
            health.0 = health.0.saturating_sub(1);
            match health.0 {
                0 => orders.kill(attack.target),
                _ => orders.hit(attack.target, attack.attacker),
            }
        }
    }
}

fn broadcast(
    mut steps: MessageReader<Stepped>,
    mut attacks: MessageReader<Attacked>,
    mut deaths: MessageReader<Died>,
    agents: Agents,
    mut exit: MessageWriter<AppExit>,
) {
    let id = |entity| agents.get(entity).map_or(u64::MAX, |agent| agent.id.0);
    for step in steps.read() {
        println!(
            "MOVE {} to {} in {} ms",
            step.id,
            step.to.cell(),
            step.duration.as_millis()
        );
    }
    for attack in attacks.read() {
        println!("ATTACK {} on {}", id(attack.attacker), id(attack.target));
    }
    for death in deaths.read() {
        println!("DEATH {}", id(death.agent));
        exit.write(AppExit::Success);
    }
}
