//! Crowds that would lock if each agent thought only of itself.

use crate::kit::*;
use bevy_throng::{
    action::Outcome,
    movement::{FellShort, SolidSettings},
    nav::GridSize,
    spatial::Faction,
};

pub fn body(sim: &mut Sim, cell: Cell, side: u8) -> Entity {
    let agent = Agent::at(cell).side(side).in_zone(sim.zone);
    sim.world().spawn((agent, Solid::default())).id()
}

/// So many columns and rows of bodies, side by side.
pub fn block(sim: &mut Sim, corner: Cell, [columns, rows]: [u16; 2], side: u8) -> Vec<Entity> {
    let places = Area::new(at(0, 0), at(columns - 1, rows - 1)).cells();
    let step = u16::from(side);
    let places = places.map(|place| at(corner.x + place.x * step, corner.y + place.y * step));
    places.map(|cell| body(sim, cell, side)).collect()
}

/// A field with a wall down one column, in which these rows are open.
pub fn walled([width, height]: [u16; 2], column: u16, gates: &[u16]) -> Sim {
    let mut grid = Grid::open(width, height).unwrap();
    for y in (0..height).filter(|y| !gates.contains(y)) {
        grid.set_terrain(at(column, y), Terrain::WALL).unwrap();
    }
    Sim::new(grid)
}

pub fn march(sim: &mut Sim, troop: &[Entity], goal: Cell) -> Vec<IntentHandle> {
    let order = |orders: &mut Orders| orders.march(troop.to_vec(), March::to(goal));
    sim.order(order).unwrap()
}

/// Runs until all have ended, which must be within so many ticks. `watch` sees every tick.
#[track_caller]
pub fn finish_all(
    sim: &mut Sim,
    moves: &[IntentHandle],
    most_ticks: u32,
    mut watch: impl FnMut(&mut Sim),
) -> Vec<Outcome> {
    let (last, mut ended) = (sim.tick() + most_ticks, 0);
    while ended < moves.len() {
        let left = || {
            moves
                .iter()
                .filter(|&&one| sim.ended(one).is_none())
                .count()
        };
        assert!(sim.tick() < last, "{} moves have not ended", left());
        bevy_throng::run_tick(sim.world());
        watch(sim);
        if sim.tick().is_multiple_of(50) {
            sim.check();
        }
        let more = moves[ended..]
            .iter()
            .take_while(|&&one| sim.ended(one).is_some());
        ended += more.count();
    }
    moves.iter().map(|&one| sim.ended(one).unwrap().1).collect()
}

#[track_caller]
pub fn all_arrive(sim: &mut Sim, moves: &[IntentHandle], most_ticks: u32) {
    let outcomes = finish_all(sim, moves, most_ticks, |_| {});
    assert_eq!(outcomes.iter().filter(|end| end.is_err()).count(), 0);
}

#[track_caller]
fn all_stand_still(sim: &mut Sim) {
    sim.hurry(300);
    let steps = sim.count("steps");
    sim.hurry(100);
    assert_eq!(sim.count("steps"), steps);
}

fn enemy(sim: &mut Sim, cell: Cell) -> Entity {
    sim.spawn(cell, (Solid::default(), Faction::PLAYERS))
}

fn raiders(sim: &mut Sim, corner: Cell, size: [u16; 2]) -> Vec<Entity> {
    let troop = block(sim, corner, size, 1);
    for &one in &troop {
        sim.world().entity_mut(one).insert(Faction::MOBS);
    }
    troop
}

#[test]
fn a_gate_that_an_enemy_holds_is_left_for_one_150_cells_away() {
    for size in [[1, 1], [10, 20]] {
        let mut sim = walled([300, 300], 150, &[50, 200, 201, 202]);
        enemy(&mut sim, at(150, 50));
        let troop = raiders(&mut sim, at(130, 41), size);
        let moves = march(&mut sim, &troop, at(175, 50));
        all_arrive(&mut sim, &moves, 2_500);
        assert!(troop.iter().all(|&one| sim.cell(one).x > 150));
    }
}

#[test]
fn nobody_succeeds_outside_the_only_gate_that_an_enemy_holds() {
    let mut sim = walled([160, 80], 80, &[40]);
    enemy(&mut sim, at(80, 40));
    let troop = raiders(&mut sim, at(30, 28), [20, 25]);
    let moves = march(&mut sim, &troop, at(140, 40));
    let outcomes = finish_all(&mut sim, &moves, 1_000, |_| {});
    assert!(
        outcomes
            .iter()
            .all(|end| matches!(end, Err(Failure::Blocked(_))))
    );
    all_stand_still(&mut sim);
}

#[test]
fn a_move_that_came_as_close_as_it_could_is_told_from_one_that_arrived() {
    let mut sim = walled([20, 9], 10, &[]);
    sim.listen::<FellShort>();
    sim.spawn(at(5, 8), Solid::holding_ground());
    let ways = [
        (GoTo::new(at(15, 0)), true),
        (GoTo::new(at(5, 1)), false),
        (GoTo::new(at(11, 2)).within(2), true),
        (GoTo::new(at(10, 3)).within(1), false),
        (GoTo::nearest_of([at(15, 4), at(8, 4)]), false),
        (GoTo::nearest_of([at(15, 5), at(16, 5)]), true),
        (GoTo::new(at(5, 8)), true),
    ];
    let mut moves = Vec::new();
    for (y, (way, is_short)) in (0..).zip(ways) {
        let agent = solid(&mut sim, at(0, y));
        moves.push((sim.start(agent, way.or_closest()), is_short));
    }
    for (y, goal, is_short) in [(7, at(3, 7), false), (8, at(15, 7), true)] {
        let agent = solid(&mut sim, at(0, y));
        moves.push((march(&mut sim, &[agent], goal)[0], is_short));
    }
    for (walk, is_short) in moves {
        assert_eq!(sim.finish(walk), Ok(()));
        let news = sim.heard::<FellShort>();
        let tick = news
            .iter()
            .find(|(_, one)| one.handle == walk)
            .map(|one| one.0);
        assert_eq!(tick, sim.ended(walk).map(|end| end.0).filter(|_| is_short));
    }
}

#[test]
fn the_wide_march_on_open_ground_and_then_stand_still() {
    for (size, side) in [([4, 4], 3), ([3, 3], 2), ([6, 6], 2), ([5, 5], 4)] {
        for goal in [at(70, 20), at(60, 70), at(25, 75)] {
            let mut sim = Sim::open(100);
            let troop = block(&mut sim, at(5, 10), size, side);
            let moves = march(&mut sim, &troop, goal);
            all_arrive(&mut sim, &moves, 1_200);
            all_stand_still(&mut sim);
        }
    }
}

#[test]
fn a_hundred_of_three_by_three_pass_a_gate_four_wide() {
    let mut sim = walled([140, 80], 60, &[38, 39, 40, 41]);
    let troop = block(&mut sim, at(10, 25), [10, 10], 3);
    let moves = march(&mut sim, &troop, at(105, 40));
    all_arrive(&mut sim, &moves, 6_000);
    assert!(troop.iter().all(|&one| sim.cell(one).x > 60));
}

#[test]
fn a_wide_one_gets_through_a_ford_past_the_idle() {
    let bank = "......~~~~......";
    let mut sim = Sim::new(ascii(
        &[bank, "................", "................", bank].join("\n"),
    ));
    let walker = body(&mut sim, at(2, 1), 2);
    for (cell, side) in [(at(4, 2), 2), (at(4, 1), 1), (at(5, 0), 1)] {
        body(&mut sim, cell, side);
    }
    let walk = sim.start(walker, GoTo::new(at(14, 0)));
    all_arrive(&mut sim, &[walk], 300);
    all_stand_still(&mut sim);
}

#[test]
fn one_who_enters_a_dead_end_lets_out_one_who_leaves_it() {
    for side in 1..=4 {
        for is_leaver_older in [false, true] {
            let (mut grid, wide) = (Grid::open(34, 20).unwrap(), u16::from(side));
            for rows in [[0, 7], [8 + wide, 19]] {
                let wall = Area::new(at(14, rows[0]), at(33, rows[1]));
                grid.fill(wall, Terrain::WALL).unwrap();
            }
            let mut sim = Sim::new(grid);
            sim.world().resource_mut::<SolidSettings>().trading = false;
            let mut trips = [[at(8, 8), at(34 - wide, 8)], [at(29, 8), at(1, 8)]];
            trips.rotate_left(is_leaver_older.into());
            let moves = trips.map(|[from, to]| {
                let agent = body(&mut sim, from, side);
                sim.start(agent, GoTo::new(to))
            });
            all_arrive(&mut sim, &moves, 600);
        }
    }
}

#[test]
fn one_who_never_stops_working_in_a_lane_lets_another_pass() {
    for trading in [true, false] {
        let mut sim = Sim::new(ascii("...######...\n............\n...######..."));
        add_chop(&mut sim);
        sim.world().resource_mut::<SolidSettings>().trading = trading;
        let [worker, hauler] = [at(5, 1), at(0, 1)].map(|cell| solid(&mut sim, cell));
        let work = sim.start(worker, Chop(u32::MAX));
        let walk = sim.start(hauler, GoTo::new(at(11, 1)));
        all_arrive(&mut sim, &[walk], 120);
        sim.run(50);
        assert_eq!((sim.cell(worker), sim.ended(work)), (at(5, 1), None));
    }
}

#[test]
fn a_hundred_archers_all_find_room_in_range() {
    for corner in [at(5, 25), at(8, 6), at(40, 45)] {
        let mut sim = Sim::open(60);
        add_chop(&mut sim);
        let foe = enemy(&mut sim, at(30, 30));
        let archers = raiders(&mut sim, corner, [10, 10]);
        for &archer in &archers {
            let approach = GoTo::new(foe).within(6).in_sight();
            sim.start(
                archer,
                Task::sequence([approach.into(), Chop(u32::MAX).into()]),
            );
        }
        sim.hurry(900);
        for archer in archers {
            assert!(sim.doing(archer).contains(&"chop"));
            assert!(sim.cell(archer).distance(at(30, 30)) <= 6);
        }
    }
}

/// Friends of mixed sizes and speeds on a random map. Half have somewhere to go.
fn scramble(seed: u64) {
    let mut rng = ThrongRng::new(seed, 0);
    let size = GridSize::new(rng.between(8, 36).into(), rng.between(5, 24).into(), 1).unwrap();
    let walls = rng.below(16);
    let grid = Grid::from_fn(size, |_| match rng.below(100) {
        roll if roll < walls => Terrain::WALL,
        97.. => Terrain::MUD,
        _ => Terrain::GROUND,
    });
    let mut sim = Sim::new(grid.clone());
    let trading = rng.below(2) == 0;
    sim.world().resource_mut::<SolidSettings>().trading = trading;
    let (mut taken, mut trips) = (Vec::<Area>::new(), Vec::new());
    for _ in 0..size.cell_count() as u32 / rng.between(4, 20) {
        let side = [1, 1, 1, 1, 2, 2, 3, 4][rng.below(8) as usize];
        let (class, cell) = (MoveClass::WALKER.with_side(side), rng.cell_in(size.area(0)));
        let (view, own) = (grid.view(class).unwrap(), class.footprint(cell));
        if !view.is_open(cell) || taken.iter().any(|other| other.intersection(own).is_some()) {
            continue;
        }
        taken.push(own);
        let speed = Speed::new([1.5, 3.0, 3.0, 14.0][rng.below(4) as usize]).unwrap();
        let agent = Agent::at(cell).side(side).speed(speed);
        let agent = sim.world().spawn((agent, Solid::default())).id();
        let goal = rng.cell_where(size.area(0), |goal| view.connected(cell, goal));
        if let Some(goal) = goal.filter(|_| rng.below(2) == 0) {
            trips.push((agent, goal, sim.start(agent, GoTo::new(goal))));
        }
    }
    // Whoever has arrived may be pushed off later in the same tick.
    let (moves, mut before) = (Vec::from_iter(trips.iter().map(|trip| trip.2)), Vec::new());
    finish_all(&mut sim, &moves, 6_000, |sim| {
        for (number, &(agent, goal, walk)) in trips.iter().enumerate() {
            if sim.ended(walk) == Some((sim.tick(), Ok(()))) {
                let cells = [before.get(number).copied(), Some(sim.cell(agent))];
                assert!(
                    cells.contains(&Some(goal)) || sim.tick() == 1,
                    "seed {seed}"
                );
            }
        }
        before = trips.iter().map(|trip| sim.cell(trip.0)).collect();
    });
    all_stand_still(&mut sim);
}

#[test]
fn every_move_ends_success_means_arrival_and_the_idle_stand_still() {
    for seed in 0..seeded(40).cases {
        println!("seed {seed}");
        scramble(seed.into());
    }
}

#[test]
fn friends_who_fill_a_block_of_cells_in_any_order_all_arrive() {
    let mut rng = ThrongRng::new(1, 0);
    for round in 0..40 {
        let (mut sim, side) = (Sim::open(20), 2 + round % 3);
        let corner = at(round % 2 * 2, 7);
        let mut goals =
            Vec::from_iter(Area::new(corner, at(corner.x + side - 1, 6 + side)).cells());
        let moves = block(&mut sim, at(12, 7), [side; 2], 1)
            .into_iter()
            .map(|agent| {
                let goal = goals.swap_remove(rng.below(goals.len() as u32) as usize);
                sim.start(agent, GoTo::new(goal))
            });
        let moves = Vec::from_iter(moves);
        all_arrive(&mut sim, &moves, 600);
    }
}

#[test]
fn friends_back_out_of_a_passage_so_that_a_wide_one_can_let_another_by() {
    let map = "#########....\n.............\n##...........\n#########....";
    let play = |saves_at: u32| {
        let mut sim = Sim::new(ascii(map));
        let (wide, walker) = (body(&mut sim, at(2, 1), 2), body(&mut sim, at(4, 1), 1));
        body(&mut sim, at(4, 2), 1);
        let trip = sim.start(walker, GoTo::new(at(0, 1)));
        sim.run(saves_at);
        assert_goes_on_alike(&mut sim, Sim::open(1), 30);
        all_arrive(&mut sim, &[trip], 300);
        assert_ne!(sim.cell(wide), at(2, 1));
    };
    [20, 60, 80].into_iter().for_each(play);
}

#[test]
fn no_walker_goes_to_and_fro_between_an_enemy_and_idle_friends() {
    for seed in 0..150 {
        let (mut sim, rng) = (Sim::open(12), &mut ThrongRng::new(seed, 0));
        let walker = sim.spawn(at(0, 6), (Solid::default(), Faction::PLAYERS));
        for cell in Area::new(at(3, 1), at(8, 11)).cells() {
            match rng.below(10) {
                0..2 => sim.edit(MapEdit::Set(cell, Terrain::WALL)),
                2 => _ = enemy(&mut sim, cell),
                3 | 4 => _ = sim.spawn(cell, (Solid::default(), Faction::PLAYERS)),
                _ => {}
            }
        }
        let trip = sim.start(walker, GoTo::new(at(11, 6)));
        all_arrive(&mut sim, &[trip], 400);
    }
}
