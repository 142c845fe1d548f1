//! A thousand views among a million wanderers, beside asking the spatial index for each.

use crate::millis;
use bevy_ecs::prelude::*;
use bevy_throng::{
    prelude::*,
    spatial::{Faction, Interest, Nearby},
};
use throng_scenes::{Rules, SceneConfig, every_core, headless_app};
use throng_server::Fault;

fn both_ways(
    In(range): In<u16>,
    agents: Agents,
    mut interest: Interest,
    nearby: Nearby,
) -> ([f64; 2], [usize; 2]) {
    let areas = Vec::from_iter(
        agents
            .iter()
            .step_by(1_000)
            .map(|eye| (eye.zone, Area::around(eye.cell, range))),
    );
    let mut found = [0; 2];
    let surveying = millis(|| {
        let survey = interest.survey(areas.iter().copied());
        found[0] = (0..areas.len())
            .map(|place| survey.within(place).map(std::hint::black_box).count())
            .sum();
    });
    let asking = millis(|| {
        found[1] = areas
            .iter()
            .map(|&(zone, area)| nearby.in_area(zone, area).len())
            .sum()
    });
    ([surveying, asking], found)
}

pub fn run() -> Result<(), Fault> {
    let mut config = SceneConfig::new(Rules::Wander);
    config.agents = 1_000_000;
    let mut app = headless_app(&config, every_core())?;
    let world = app.world_mut();
    let agents = Vec::from_iter(world.query_filtered::<Entity, With<Agent>>().iter(world));
    world.insert_batch(agents.into_iter().map(|agent| (agent, Faction::MOBS)));
    println!(
        "| range | found by each | `Interest`, ms | `Nearby`, ms | ÷ `Interest` |\n|--:|--:|--:|--:|--:|"
    );
    for range in [14, 32] {
        let (mut runs, mut each) = (Vec::new(), 0);
        for _ in 0..21 {
            app.update();
            let (times, found) = app.world_mut().run_system_cached_with(both_ways, range)?;
            (found[0] == found[1])
                .then_some(())
                .ok_or("the two find different numbers")?;
            each = found[0] / 1_000;
            runs.push(times);
        }
        runs.sort_by(|a, b| a[0].total_cmp(&b[0]));
        let [own, peer] = runs[runs.len() / 2];
        println!(
            "| {range} | {each} | {own:.1} | {peer:.1} | {:.1} |",
            peer / own
        );
    }
    Ok(())
}
