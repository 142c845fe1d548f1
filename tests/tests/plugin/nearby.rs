//! `Nearby` finds everyone, whatever their faction and size, in every stage.

use crate::kit::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_throng::{
    brain::{Brain, BrainAppExt, Thinkers, Turn},
    spatial::{Dead, Faction, Nearby},
};

fn found(sim: &mut Sim, cell: Cell, range: u16) -> Vec<Entity> {
    let zone = sim.zone;
    sim.read(move |nearby: Nearby| {
        Vec::from_iter(
            nearby
                .within(zone, cell, range)
                .iter()
                .map(|one| one.entity),
        )
    })
}

#[test]
fn an_agent_without_a_faction_is_found_from_the_first_question_on() {
    let mut sim = Sim::open(30);
    let first = sim.spawn(at(3, 3), ());
    sim.run(1);
    assert_eq!(found(&mut sim, at(4, 4), 1), [first]);
    let second = sim.spawn(at(5, 5), ());
    sim.run(1);
    assert_eq!(found(&mut sim, at(4, 4), 1), [first, second]);
}

#[test]
fn a_wide_agent_is_found_by_every_cell_that_it_covers() {
    let mut sim = Sim::open(30);
    let (zone, giant) = (sim.zone, Agent::at(at(7, 7)).side(3));
    let giant = sim.world().spawn((giant, Faction::MOBS)).id();
    sim.spawn(at(12, 9), Faction::MOBS);
    sim.run(1);
    for cell in Area::new(at(4, 4), at(11, 11)).cells() {
        let is_covered = Area::new(at(7, 7), at(9, 9)).contains(cell);
        assert_eq!(found(&mut sim, cell, 0) == [giant], is_covered, "{cell}");
    }
    let nearest = sim.read(move |nearby: Nearby| nearby.nearest(zone, at(10, 9), 5, Faction::MOBS));
    assert_eq!(nearest.map(|one| one.entity), Some(giant));
}

#[test]
fn a_brain_sees_those_without_a_faction_in_its_first_think() {
    #[derive(Component)]
    struct Sheep(usize);

    impl Brain for Sheep {
        const NAME: &'static str = "sheep";
        type Decision = ();
        type Scratch = ();
    }

    let mut sim = Sim::open(30);
    let count = |mut flock: Thinkers<Sheep>, nearby: Nearby| {
        flock.think_due(|agent, sheep, ()| {
            sheep.0 = nearby.scan(agent.position, 2, |_| true).count();
            None
        });
    };
    sim.app.add_brain::<Sheep>().add_think(Turn::GAME, count);
    let flock = [6, 8, 10].map(|x| sim.spawn(at(x, 8), Sheep(0)));
    sim.run(1);
    assert_eq!(
        flock.map(|one| sim.world().get::<Sheep>(one).unwrap().0),
        [2, 3, 2]
    );
}

#[test]
fn every_stage_agrees_with_a_look_at_everyone_whatever_happens_to_them() {
    type Everyone<'w, 's> =
        Query<'w, 's, (&'static Agent, &'static Position, &'static Motion), Without<Dead>>;
    fn compare(nearby: Nearby, everyone: Everyone, zones: Res<Zones>, clock: Res<TickClock>) {
        let mut rng = ThrongRng::new(clock.tick().into(), 0);
        let (cell, range) = (
            rng.cell_in(Area::around(at(20, 20), 24)),
            rng.below(14) as u16,
        );
        let near = everyone.iter().filter(|(_, position, motion)| {
            let mut cells = motion.class().footprint(position.cell()).cells();
            cells.any(|own| own.distance(cell) <= range)
        });
        let mut expected = Vec::from_iter(near.filter_map(|(agent, ..)| agent.id()));
        expected.sort();
        let found = nearby.within(zones.iter().next().unwrap().0, cell, range);
        assert_eq!(Vec::from_iter(found.iter().map(|one| one.id)), expected);
    }

    let (mut sim, mut rng) = (Sim::open(40), ThrongRng::new(9, 0));
    for &stage in ThrongSystems::ALL {
        let is_due = |clock: Res<TickClock>| clock.tick() > 20;
        sim.app
            .add_systems(ThrongTick, compare.run_if(is_due).in_set(stage));
    }
    let mut agents = Vec::new();
    for tick in 0..300 {
        agents.push(sim.spawn(rng.cell_in(Area::around(at(18, 18), 17)), Mind::wander()));
        let place = rng.below(agents.len() as u32) as usize;
        let (agent, side) = (agents[place], 1 + rng.below(4) as u8);
        match rng.below(8) {
            0 => sim.order(|orders| orders.set_side(agent, side)),
            1 => _ = sim.world().entity_mut(agent).insert(Faction::MOBS),
            2 => _ = sim.world().entity_mut(agent).remove::<Faction>(),
            3 => _ = sim.world().entity_mut(agent).insert(Disabled),
            4 => _ = sim.world().entity_mut(agent).remove::<Disabled>(),
            5 => _ = sim.world().despawn(agents.swap_remove(place)),
            6 => _ = sim.world().entity_mut(agent).insert(Solid::default()),
            _ => sim.order(|orders| orders.teleport(agent, at(20, 20))),
        }
        sim.run(1);
        if tick == 150 {
            let save = sim.save();
            agents = sim.load(&save);
        }
    }
}

#[test]
fn block_bits_know_whether_an_area_of_any_shape_touches_a_counted_block() {
    use bevy_throng::{
        nav::GridSize,
        spatial::{BlockBits, Blocks},
    };
    let (size, rng) = (
        GridSize::new(603, 141, 2).unwrap(),
        &mut bevy_throng::ThrongRng::new(7, 0),
    );
    let (blocks, mut bits) = (Blocks::new(size), BlockBits::default());
    let counted = [0, 1, 1].map(|level| rng.cell_in(size.area(level)));
    counted
        .iter()
        .for_each(|&cell| bits.add(blocks, blocks.of(cell).unwrap()));
    let mut hits = 0;
    for level in (0..3).cycle().take(3_000) {
        let [a, b] = [(); 2].map(|()| {
            rng.cell_in(Area::new(at(0, 0), at(700, 200)))
                .on_level(level)
        });
        let area @ Area { min, max } = Area::new(a, b);
        let is_touched = counted.iter().any(|cell| {
            cell.level == level
                && (min.x / 8..=max.x / 8).contains(&(cell.x / 8))
                && (min.y / 8..=max.y / 8).contains(&(cell.y / 8))
        });
        assert_eq!(bits.any_in(blocks, area), is_touched, "{area:?}");
        hits += u32::from(is_touched);
    }
    assert!(hits > 100);
}
