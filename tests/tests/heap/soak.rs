//! Random orders, edits, reloads, despawns, saves and loads in every scene, with the invariants
//! checked after every tick. `SOAK_TICKS`, `SOAK_SEED` and `SOAK_SCENE` change it.
//!
//! Two worlds get the same treatment. One is often replaced by a load of its own save, and must
//! still match the one that never is.

use crate::{HEAP, take_turn};
use bevy_ecs::prelude::*;
use bevy_throng::{
    ThrongRng,
    mob::ThinkMode,
    movement::ClaimsCell,
    prelude::*,
    save::{Ids, despawn_zone},
    state::ModelId,
};
use throng_scenes::{Colony, ColonyCommand, Furniture, HeroCommand, Labour, Rules, SceneCommand};
use throng_tests::{Sim, config, secs};

const DOMAIN: &str = include_str!("../../../crates/throng_scenes/data/villager.domain.ron");
const SPECIES: &str = include_str!("../../../crates/throng_scenes/data/dungeon.species.ron");
/// The scene starts again this often, since the treatment wears it down.
const LIFETIME: u32 = 600;

struct Patient {
    sim: Sim,
    rng: ThrongRng,
    /// A zone that is streamed out.
    away: Option<Save>,
}

impl Patient {
    fn pick<T: Copy>(&mut self, among: &[T]) -> Option<T> {
        among
            .get(self.rng.below(among.len() as u32) as usize)
            .copied()
    }

    fn task(&mut self, near: Area, other: Entity, depth: u32) -> Task {
        let (cell, time) = (
            self.rng.cell_in(near),
            secs(self.rng.below(40) as f32 / 10.0),
        );
        let kind = self.rng.below(if depth < 2 { 10 } else { 6 });
        let mut parts = || [(); 2].map(|()| self.task(near, other, depth + 1));
        match kind {
            0 => GoTo::new(cell).into(),
            1 => GoTo::new(other).within(1).running().into(),
            2 => GoTo::nearest_of([cell, near.min]).or_closest().into(),
            3 => Task::new(Follow::new(other, 2)).timeout(time),
            4 => Task::new(Talk::default()).priority(3),
            5 => Wait(time).into(),
            6 => Task::sequence(parts()),
            7 => Task::race(parts()).replacing(),
            8 => Task::all(parts()).until(Criterion::Elapsed(time)),
            _ => Task::all(parts()).until(Criterion::Within(other.into(), 3)),
        }
    }

    fn treat(&mut self) -> Option<()> {
        let (agents, zones) = (self.sim.agents(), self.sim.zones());
        if let Some(save) = self.away.take_if(|_| self.rng.below(4) == 0) {
            save.load_zone(self.sim.world(), Ids::Keep).unwrap();
            return None;
        }
        let (agent, other, zone) = (self.pick(&agents)?, self.pick(&agents)?, self.pick(&zones)?);
        let (here, near) = (
            self.sim.position(agent),
            Area::around(self.sim.cell(agent), 8),
        );
        let (cell, task) = (self.rng.cell_in(near), self.task(near, other, 0));
        let terrain = self.pick(&[Terrain::WALL, Terrain::MUD, Terrain::GROUND])?;
        let is_colony = self.sim.world().contains_resource::<Colony>();
        let labour = self.pick(&[
            Labour::Chop,
            Labour::Mine,
            Labour::Wall,
            Labour::Door,
            Labour::Bed,
            Labour::Sow,
        ])?;
        let ids = Vec::from_iter(self.sim.world().get(agent).and_then(Agent::id));
        let (number, sim) = (self.rng.below(9), &mut self.sim);
        let edit = |sim: &mut Sim, edit| sim.order(|orders| orders.edit(here.zone(), edit));
        match self.rng.below(if is_colony { 56 } else { 44 }) {
            0..14 => _ = sim.start(agent, task),
            14 => sim.order(|orders| orders.stop(agent)),
            15 => sim.order(|orders| orders.stun(agent, secs(number as f32))),
            16 => sim.order(|orders| orders.teleport(agent, Target::InZone(zone, cell))),
            17 => sim.order(|orders| {
                orders.set_speed(agent, Speed::new(0.5 + number as f32 * 3.0).unwrap())
            }),
            18 => sim.order(|orders| orders.hit(agent, other)),
            19 => sim.order(|orders| orders.kill(agent)),
            20 => _ = sim.world().entity_mut(agent).insert(ClaimsCell),
            21 => _ = sim.world().despawn(agent),
            22..26 => edit(
                sim,
                MapEdit::Fill(Area::around(cell, number as u16 / 4), terrain),
            ),
            26 => edit(sim, MapEdit::Link(cell, here.cell())),
            27 => edit(
                sim,
                MapEdit::OpenPortal {
                    entrance: cell,
                    zone,
                    exit: here.cell(),
                },
            ),
            28 => {
                let text = DOMAIN.replace("\"hunger\", 22", &format!("\"hunger\", 2{number}"));
                let domain = Domain::from_ron("soak", text.as_bytes()).unwrap();
                sim.order(|orders| orders.set_domain(&domain)).unwrap();
            }
            29 => {
                let species = SpeciesList::from_ron("soak", SPECIES.as_bytes()).unwrap();
                sim.order(|orders| orders.set_species(&species)).unwrap();
            }
            30 | 31 => {
                let mut places = sim
                    .world()
                    .query_filtered::<(&ModelId, Entity), With<Place>>();
                let mut places: Vec<_> = places
                    .iter(sim.app.world())
                    .map(|(&id, place)| (id, place))
                    .collect();
                places.sort();
                let (_, place) = self.pick(&places)?;
                self.sim.world().despawn(place);
            }
            32 => sim.command(SceneCommand::BuildPlace(Furniture::Seat, cell)),
            33 => sim.command(SceneCommand::Alarm(number == 0)),
            34 => sim.command(SceneCommand::SetAgents(u64::from(30 + number))),
            35 => sim.command(SceneCommand::Hero(HeroCommand::CastSpell)),
            36 => sim.command(SceneCommand::Think(
                [ThinkMode::Near, ThinkMode::Zone][number as usize % 2],
            )),
            37 | 38 => {
                let save = Save::of_agent(sim.world(), agent).unwrap();
                sim.world().despawn(agent);
                // With the same ids, it is refused while its servants are still there.
                let ids = [Ids::New, Ids::Keep][number as usize % 2];
                let _ = save.load_agent(sim.world(), ids, zone, here.cell());
            }
            39 if self.away.is_none() => {
                self.away = Some(Save::of_zone(sim.world(), zone).unwrap());
                despawn_zone(sim.world(), zone).unwrap();
            }
            40 if number == 0 && zones.len() > 1 => _ = sim.world().despawn(zone),
            41 => _ = sim.order(|orders| orders.march([agent, other], March::to(cell))),
            42 => sim.order(|orders| orders.set_side(agent, 1 + number as u8 / 6)),
            order @ 44.. => sim.command(SceneCommand::Colony(
                match (order, Area::around(cell, number as u16 / 3)) {
                    (44, area) => ColonyCommand::Stockpile(area),
                    (45, area) => ColonyCommand::Cancel(area),
                    (46, area) => ColonyCommand::Forbid(area),
                    (47, _) => ColonyCommand::Prioritise(
                        ids,
                        number as u8,
                        [None, Some(3)][number as usize % 2],
                    ),
                    (48 | 49, _) => ColonyCommand::Draft(ids, number < 3),
                    (50, _) => ColonyCommand::Send(ids, cell),
                    (51, _) => ColonyCommand::Overseer(number > 1),
                    (52, _) if number == 0 => ColonyCommand::Raid,
                    (_, area) => ColonyCommand::Plan(labour, area),
                },
            )),
            _ => {}
        }
        None
    }
}

fn soak(rules: Rules, is_solid: bool, ticks: u32, seed: u64) {
    let mut scene = config(rules, 40, seed);
    scene.solid = is_solid;
    let [mut steady, mut reloaded] = [(); 2].map(|()| Patient {
        sim: Sim::scene(&scene),
        rng: ThrongRng::new(seed, 1),
        away: None,
    });
    let (mut rng, mut in_use) = (
        ThrongRng::new(seed, 2),
        Vec::with_capacity(ticks as usize / 100),
    );
    for tick in 1..=ticks {
        let is_treated = rng.below(3) == 0;
        for patient in [&mut steady, &mut reloaded] {
            if tick % LIFETIME == 0 {
                patient.away = None;
                patient.sim.command(SceneCommand::Restart);
            } else if is_treated {
                patient.treat();
            }
        }
        if rng.below(40) == 0 {
            let save = reloaded.sim.save();
            reloaded.sim.load(&save);
            steady.sim.assert_same(&mut reloaded.sim);
        }
        for patient in [&mut steady, &mut reloaded] {
            patient.sim.app.update();
            patient.sim.check();
        }
        in_use.extend((tick % 100 == 0).then(|| HEAP.bytes_in_use()));
    }
    steady.sim.assert_same(&mut reloaded.sim);
    let peak = |quarter: usize| {
        in_use
            .chunks(in_use.len() / 4)
            .nth(quarter)?
            .iter()
            .max()
            .copied()
    };
    let [second, last] = [1, 3].map(|quarter| peak(quarter).unwrap());
    println!(
        "{rules:?}: {ticks} ticks; {second} bytes in use in the second quarter, {last} in the last"
    );
    assert!(last < second + second / 4, "memory grows");
}

#[test]
fn every_scene_bears_random_treatment_with_flat_memory() {
    let _turn = take_turn();
    let number = |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    // The hill town has the village's rules, so it runs only when it is asked for.
    let is_wanted = |name| std::env::var("SOAK_SCENE").map_or(name != "hills", |only| only == name);
    for &(_, rules) in Rules::NAMED.iter().filter(|scene| is_wanted(scene.0)) {
        for is_solid in [false, true] {
            soak(
                rules,
                is_solid,
                number("SOAK_TICKS", 4 * LIFETIME),
                number("SOAK_SEED", 1).into(),
            );
        }
    }
}
