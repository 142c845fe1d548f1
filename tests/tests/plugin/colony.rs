//! The colony as a game.

use crate::kit::*;
use bevy_throng::job::Items;
use throng_scenes::{Colony, ColonyCommand, Fate, Labour, Rules, SceneCommand};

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
    for seed in 0..3 {
        let mut sim = Sim::scene(&config(Rules::Colony, 12, seed));
        assert_eq!(
            run_to_the_end(&mut sim, 600),
            Some(Fate::Won),
            "{:?}",
            colony(&sim).standing()
        );
        sim.hurry(6_000);
        assert!(
            colony(&sim).colonists().len() >= 9
                && sim.world().resource::<Items>().total("meal") > 0
        );
        assert!(
            sim.count("hauls") > 50 && sim.count("conversations") > 0 && sim.count("deaths") >= 4
        );
    }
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
