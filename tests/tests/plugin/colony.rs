//! The colony as a game.

use crate::kit::*;
use bevy_throng::job::{Items, Storage};
use throng_scenes::{Colony, ColonyCommand, Fate, Labour, Mark, Marks, Rules, SceneCommand};

fn colony(sim: &Sim) -> &Colony {
    sim.app.world().resource()
}

fn order(sim: &mut Sim, command: ColonyCommand) {
    sim.command(SceneCommand::Colony(command));
}

fn run_to_the_end(sim: &mut Sim, seconds: u32) -> Option<Fate> {
    while colony(sim).standing().fate.is_none() && sim.tick() < seconds * 10 {
        sim.hurry(50);
    }
    colony(sim).standing().fate
}

#[test]
fn left_alone_it_houses_and_feeds_everyone_and_wins() {
    let mut survivors = 0;
    for seed in 0..3 {
        let mut sim = Sim::scene(&config(Rules::Colony, 12, seed));
        assert_eq!(
            run_to_the_end(&mut sim, 600),
            Some(Fate::Won),
            "{:?}",
            colony(&sim).standing()
        );
        sim.hurry(6_000);
        survivors += colony(&sim).colonists().len();
        assert!(sim.world().resource::<Items>().total("meal") > 0);
        assert!(
            sim.count("hauls") > 50 && sim.count("conversations") > 0 && sim.count("deaths") >= 4
        );
    }
    // Whom a raid kills is chance, so the three colonies are counted together.
    assert!(survivors >= 27, "{survivors} of 36");
}

#[test]
fn with_no_orders_it_starves() {
    let mut sim = Sim::scene(&config(Rules::Colony, 12, 0));
    order(&mut sim, ColonyCommand::Overseer(false));
    assert_eq!(run_to_the_end(&mut sim, 2_000), Some(Fate::Lost));
}

#[test]
fn a_player_can_win_from_an_empty_field() {
    let mut sim = Sim::scene(&config(Rules::Colony, 4, 1));
    let camp = colony(&sim).camp().unwrap();
    let area = |[left, top, right, bottom]: [i32; 4]| {
        Area::new(
            camp.offset(left, top).unwrap(),
            camp.offset(right, bottom).unwrap(),
        )
    };
    order(&mut sim, ColonyCommand::Overseer(false));
    let plans = [
        (Labour::Chop, [-17, -9, -12, -3]),
        (Labour::Mine, [11, -9, 13, -2]),
        (Labour::Wall, [-3, -7, 2, -3]),
        (Labour::Door, [0, -3, 0, -3]),
        (Labour::Bed, [-2, -6, 1, -6]),
        (Labour::Sow, [-6, 3, -4, 4]),
    ];
    plans
        .into_iter()
        .for_each(|(labour, sides)| order(&mut sim, ColonyCommand::Plan(labour, area(sides))));
    order(&mut sim, ColonyCommand::Stockpile(area([3, 1, 5, 3])));
    assert_eq!(
        run_to_the_end(&mut sim, 900),
        Some(Fate::Won),
        "{:?}",
        colony(&sim).standing()
    );
}

/// Left, top, right and bottom, from the fire.
fn plot(sim: &Sim, [left, top, right, bottom]: [i32; 4]) -> Area {
    let camp = colony(sim).camp().unwrap();
    Area::new(
        camp.offset(left, top).unwrap(),
        camp.offset(right, bottom).unwrap(),
    )
}

fn stockpiled(sim: &mut Sim) -> Vec<Cell> {
    let mut cells = sim.read(|all: Query<&Storage>| {
        all.iter()
            .flat_map(|one| one.area().cells())
            .collect::<Vec<_>>()
    });
    cells.sort_by_key(|cell| (cell.y, cell.x));
    cells
}

fn marked(sim: &mut Sim, is_meant: fn(Labour) -> bool) -> Vec<Cell> {
    let mut cells = sim.read(move |marks: Query<&Mark>| {
        marks
            .iter()
            .filter(|mark| is_meant(mark.labour))
            .map(|mark| mark.cell)
            .collect::<Vec<_>>()
    });
    cells.sort_by_key(|cell| (cell.y, cell.x));
    cells
}

#[test]
fn dismissing_the_overseer_takes_back_only_its_own_plans() {
    let mut sim = Sim::scene(&config(Rules::Colony, 12, 0));
    let [field, stockpile, hut] =
        [[0, 5, 1, 6], [3, 6, 4, 7], [6, 5, 8, 7]].map(|sides| plot(&sim, sides));
    order(&mut sim, ColonyCommand::Plan(Labour::Sow, field));
    order(&mut sim, ColonyCommand::Stockpile(stockpile));
    // Long enough for fields to be sown and to ripen.
    sim.hurry(1_500);
    let save = sim.save();
    sim.load(&save);
    order(&mut sim, ColonyCommand::Plan(Labour::Wall, hut));
    sim.run(1);
    let (beds, walls) = (
        marked(&mut sim, |own| own == Labour::Rest),
        marked(&mut sim, |own| own == Labour::Wall),
    );
    let walls = Vec::from_iter(walls.into_iter().filter(|&cell| hut.contains(cell)));
    order(&mut sim, ColonyCommand::Overseer(false));
    sim.run(1);
    assert_eq!(
        marked(&mut sim, |own| matches!(
            own,
            Labour::Sow | Labour::Grow | Labour::Reap
        )),
        Vec::from_iter(field.cells())
    );
    assert_eq!(stockpiled(&mut sim), Vec::from_iter(stockpile.cells()));
    assert_eq!(
        (walls.len(), marked(&mut sim, |own| own == Labour::Wall)),
        (8, walls)
    );
    assert_eq!(marked(&mut sim, |own| own == Labour::Rest), beds);
    assert_eq!(
        marked(&mut sim, |own| matches!(
            own,
            Labour::Chop | Labour::Mine | Labour::Bed
        )),
        []
    );
}

#[test]
fn cancel_leaves_finished_beds_and_mining_one_gives_its_logs_back() {
    let mut sim = Sim::scene(&config(Rules::Colony, 12, 0));
    while marked(&mut sim, |own| own == Labour::Rest).is_empty() {
        sim.hurry(50);
    }
    let (beds, all) = (
        marked(&mut sim, |own| own == Labour::Rest),
        plot(&sim, [-18, -18, 18, 18]),
    );
    order(&mut sim, ColonyCommand::Overseer(false));
    order(&mut sim, ColonyCommand::Cancel(all));
    sim.run(1);
    assert_eq!(marked(&mut sim, |own| own == Labour::Rest), beds);
    let logs = sim.world().resource::<Items>().total("log");
    order(
        &mut sim,
        ColonyCommand::Plan(Labour::Mine, Area::around(beds[0], 0)),
    );
    sim.run(1);
    assert_eq!(sim.world().resource::<Marks>().at(beds[0]), None);
    assert_eq!(sim.world().resource::<Items>().total("log"), logs + 5);
}

#[test]
fn cancel_takes_only_the_cells_of_a_stockpile_that_it_covers() {
    for hole in [
        [6, 2, 6, 2],
        [0, 0, 5, 1],
        [7, 0, 9, 9],
        [4, 2, 9, 2],
        [4, 0, 9, 9],
    ] {
        let mut sim = Sim::scene(&config(Rules::Colony, 12, 0));
        let (hole, yard) = (plot(&sim, hole), plot(&sim, [5, 1, 7, 3]));
        let mut left = stockpiled(&mut sim);
        left.retain(|&cell| !hole.contains(cell));
        order(&mut sim, ColonyCommand::Cancel(hole));
        sim.run(2);
        assert_eq!(stockpiled(&mut sim), left);
        sim.read(move |all: Query<&Storage>| {
            let mut parts = all.iter().filter(|one| yard.contains(one.area().min));
            assert!(parts.all(|part| part.accepts("log".into()) && !part.accepts("meal".into())));
        });
    }
}
