//! Buildings, and hordes that break in.

use crate::kit::*;
use bevy_throng::{
    combat::{
        Blow, Breached, Breakable, Building, Gate, Health, Missile, StormFields, StormGoal, Wall,
        Weapon,
    },
    nav::{Goal, GridSize},
    spatial::Faction,
    unit::{Unit, UnitOrder, UnitOrderEnded},
};
use std::collections::BTreeSet;

fn is_open(sim: &mut Sim, cell: Cell) -> bool {
    let zone = sim.zone;
    sim.world()
        .resource::<Zones>()
        .grid(zone)
        .unwrap()
        .is_open(MoveClass::WALKER, cell)
}

fn build(sim: &mut Sim, cell: Cell, more: impl Bundle) -> Entity {
    sim.world()
        .spawn((Agent::at(cell).side(3), Building, more))
        .id()
}

#[test]
fn a_tower_stays_is_walked_round_shoots_and_leaves_its_cells_open_when_it_falls() {
    let mut sim = Sim::open(30);
    let idler = solid(&mut sim, at(11, 11));
    let catapult = Weapon::new(Blow::new(10), secs(1.0))
        .reaching(6)
        .shooting(Missile::new(20));
    let tower = build(
        &mut sim,
        at(10, 10),
        (Unit::default(), catapult, Health::new(30)),
    );
    let (walker, body) = (solid(&mut sim, at(5, 11)), Area::around(at(11, 11), 1));
    let walk = sim.start(walker, GoTo::new(at(17, 11)));
    for _ in 0..60 {
        sim.run(1);
        assert!(
            sim.cell(tower) == at(10, 10)
                && !body.contains(sim.cell(walker))
                && !body.contains(sim.cell(idler))
        );
    }
    assert_eq!(sim.finish(walk), Ok(()));
    let club = Weapon::new(Blow::new(10).knocking_back(2), secs(1.0));
    let ogre = sim.spawn(
        at(20, 14),
        (
            Unit::default(),
            Faction::MOBS,
            club,
            Health::new(500),
            Solid::default(),
        ),
    );
    assert_goes_on_alike(&mut sim, Sim::open(1), 70);
    assert!(
        is_dead(&sim, tower)
            && sim.cell(tower) == at(10, 10)
            && sim.world().get::<Health>(ogre).unwrap().now < 500
    );
    assert!(body.cells().all(|cell| is_open(&mut sim, cell)));
    sim.order(|orders| orders.revive(tower));
    sim.run(1);
    assert!(body.cells().all(|cell| !is_open(&mut sim, cell)));
}

#[test]
fn the_closed_cells_are_those_of_the_buildings_whatever_becomes_of_them() {
    let (mut sim, rng, area) = (
        Sim::open(16),
        &mut ThrongRng::new(1, 0),
        Area::new(at(0, 0), at(13, 13)),
    );
    for _ in 0..150 {
        for _ in 0..2 {
            let (agents, cell) = (sim.agents(), rng.cell_in(area));
            let agent = agents
                .get(rng.below(agents.len() as u32) as usize)
                .copied()
                .unwrap_or(Entity::PLACEHOLDER);
            match rng.below(9) {
                0 | 1 if agents.len() < 6 => _ = build(&mut sim, cell, ()),
                2 => _ = sim.world().try_despawn(agent),
                3 => sim.order(|orders| orders.kill(agent)),
                4 => sim.order(|orders| orders.revive(agent)),
                5 => sim.order(|orders| orders.teleport(agent, cell)),
                6 => sim.order(|orders| orders.set_side(agent, 2)),
                7 => sim.edit(MapEdit::Replace(Grid::open(16, 16).unwrap().into())),
                _ => {
                    let save = sim.save();
                    sim.load(&save);
                }
            }
        }
        sim.run(1);
        let mut covered = BTreeSet::new();
        for agent in sim.agents() {
            let body = sim
                .world()
                .get::<Motion>(agent)
                .unwrap()
                .class()
                .footprint(sim.cell(agent));
            covered.extend(body.cells().filter(|_| !is_dead(&sim, agent)));
        }
        let closed = Area::new(at(0, 0), at(15, 15))
            .cells()
            .filter(|&cell| !is_open(&mut sim, cell));
        assert_eq!(BTreeSet::from_iter(closed), covered, "tick {}", sim.tick());
    }
}

/// A wall down the middle, with a gap at its top if that is asked for.
fn walled(height: u16, has_gap: bool, wall: Wall) -> Sim {
    let mut grid = Grid::open(60, height).unwrap();
    grid.fill(
        Area::new(at(35, has_gap.into()), at(35, height - 1)),
        Terrain::WALL,
    )
    .unwrap();
    let mut sim = Sim::new(grid);
    let zone = sim.zone;
    sim.world().entity_mut(zone).insert(Breakable::new([wall]));
    sim.listen::<Breached>();
    sim
}

fn storm(sim: &mut Sim, camp: Area, goal: Cell) -> Vec<Entity> {
    let claws = Weapon::new(Blow::new(10), secs(1.0));
    let horde = Vec::from_iter(camp.cells().map(|cell| {
        sim.spawn(
            cell,
            (Unit::default(), Faction::MOBS, claws, Solid::default()),
        )
    }));
    sim.order(|orders| orders.command(horde.clone(), UnitOrder::Storm(goal)));
    horde
}

#[test]
fn a_horde_goes_round_a_wall_or_through_it_by_what_that_is_worth() {
    for (steps, breaches) in [(20, 1), (200, 0)] {
        let mut sim = walled(40, true, Wall::new(Terrain::WALL, 50).worth(steps));
        let raider = storm(&mut sim, Area::around(at(25, 35), 0), at(45, 35))[0];
        sim.hurry(350);
        assert_eq!(
            (sim.count("breaches"), sim.cell(raider)),
            (breaches, at(45, 35))
        );
    }
}

#[test]
fn a_horde_spreads_along_a_wall_and_pours_through_with_no_new_order() {
    let mut sim = walled(60, false, Wall::new(Terrain::WALL, 200));
    let horde = storm(&mut sim, Area::new(at(0, 20), at(19, 39)), at(52, 30));
    sim.hurry(230);
    let battered = sim.read(|walls: Single<&Breakable>| walls.damaged().count());
    assert!(battered >= 20 && sim.count("breaches") == 0, "{battered}");
    assert_goes_on_alike(&mut sim, Sim::open(1), 40);
    sim.hurry(600);
    let inside = horde
        .iter()
        .filter(|&&agent| sim.cell(agent).x > 35)
        .count();
    assert_eq!(inside, horde.len());
}

#[test]
fn a_wide_one_breaks_a_gap_that_it_fits_and_one_that_has_no_way_says_so() {
    let mut sim = walled(12, false, Wall::new(Terrain::WALL, 20));
    sim.listen::<UnitOrderEnded>();
    let giant = storm(&mut sim, Area::around(at(25, 5), 0), at(45, 5))[0];
    sim.order(|orders| orders.set_side(giant, 3));
    sim.hurry(200);
    assert_eq!((sim.count("breaches"), sim.cell(giant)), (3, at(45, 5)));
    sim.edit(MapEdit::Fill(
        Area::new(at(20, 0), at(20, 11)),
        Terrain::WATER,
    ));
    let castaway = storm(&mut sim, Area::around(at(5, 5), 0), at(45, 5))[0];
    sim.run(30);
    let ends = Vec::from_iter(
        sim.heard::<UnitOrderEnded>()
            .into_iter()
            .map(|(_, end)| (end.unit, end.outcome)),
    );
    assert_eq!(
        ends,
        [(giant, Ok(())), (castaway, Err(Failure::Unreachable))]
    );
}

#[test]
fn a_horde_breaks_a_gate_and_takes_stairs_and_more_goals_than_fields_are_reached() {
    let mut grid = Grid::from_fn(GridSize::new(30, 20, 2).unwrap(), |cell| {
        if cell.x == 12 && cell.y != 9 {
            Terrain::WALL
        } else {
            Terrain::GROUND
        }
    });
    grid.link(at(25, 2), at(25, 2).on_level(1)).unwrap();
    let mut sim = Sim::new(grid);
    let gate = sim.spawn(at(12, 9), (Gate, Health::new(50)));
    let goals = Vec::from_iter((0..18).map(|y| at(20, y).on_level(1)));
    let horde = Vec::from_iter(
        goals
            .iter()
            .map(|&goal| storm(&mut sim, Area::around(at(2, goal.y), 0), goal)[0]),
    );
    sim.hurry(700);
    assert!(is_dead(&sim, gate));
    assert!(horde.iter().zip(goals).all(|(&agent, goal)| sim.cell(agent).level == 1 && sim.cell(agent).distance(goal) <= 1));
}

#[test]
fn a_storm_field_with_no_walls_to_break_costs_what_routes_do_and_is_saved_half_done() {
    let rng = &mut ThrongRng::new(5, 0);
    let kinds = [
        Terrain::GROUND,
        Terrain::GROUND,
        Terrain::GROUND,
        Terrain::MUD,
        Terrain::WATER,
    ];
    let size = GridSize::new(600, 500, 1).unwrap();
    let mut sim = Sim::new(Grid::from_fn(size, |cell| {
        kinds[if cell.distance(at(9, 9)) < 3 {
            0
        } else {
            rng.below(5) as usize
        }]
    }));
    let goal = StormGoal {
        zone: sim.zone,
        cell: at(9, 9),
        class: MoveClass::WALKER,
        faction: Faction::MOBS,
    };
    sim.run(1);
    sim.read(
        move |mut fields: ResMut<StormFields>, clock: Res<TickClock>| fields.request(goal, &clock),
    );
    for _ in 0..2 {
        sim.run(1);
        assert!(sim.world().resource::<StormFields>().get(goal).is_none());
        let (save, mut later) = (sim.save(), Sim::open(1));
        later.load(&save);
        sim.assert_same(&mut later);
    }
    assert_goes_on_alike(&mut sim, Sim::open(1), 4);
    sim.read(
        move |storms: Res<StormFields>, mut fields: bevy_throng::movement::Fields| {
            let (storm, exact) = (
                storms.get(goal).unwrap(),
                fields
                    .get(goal.zone, Goal::cell(goal.cell), goal.class)
                    .unwrap(),
            );
            for cell in size.cells().step_by(7) {
                let [own, other] = [storm.cost(cell), exact.cost(goal.zone, cell)];
                // It pays for the cell that it leaves and a route for the one that it enters, and its diagonal is 1.4.
                assert!(
                    own.zip(other)
                        .map_or(own == other, |(own, other)| own.abs_diff(other)
                            <= 30 + other / 30),
                    "{cell}: {own:?} {other:?}"
                );
            }
        },
    );
}
