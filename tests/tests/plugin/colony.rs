//! The colony as a game.

use crate::kit::*;
use bevy_throng::job::{Items, JobOrders, Storage, Stow};
use throng_scenes::{
    Advice, Colony, ColonyCommand, ColonyNews, Fate, HUNGER, Holdup, Labour, Mark, Marks, News,
    Refusal, Rules, SceneCommand, Snag, Survey, Surveyor,
};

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
fn with_no_orders_it_starves_and_says_so_in_time() {
    let (mut sim, mut told) = (taken_over(12, 0), Vec::new());
    while colony(&sim).standing().fate.is_none() && sim.tick() < 20_000 {
        sim.hurry(50);
        told.extend(news(&mut sim));
    }
    assert_eq!(colony(&sim).standing().fate, Some(Fate::Lost));
    let first = |is_meant: fn(&News) -> bool| told.iter().position(is_meant).unwrap();
    let hungry = first(|news| matches!(news, News::Hungry(_)));
    let starving = first(|news| matches!(news, News::Starving(_)));
    assert!(hungry < starving && starving < first(|news| matches!(news, News::Starved(_))));
    let is_death = |news: &&News| matches!(news, News::Starved(_) | News::Killed(_));
    assert_eq!(told.iter().filter(is_death).count(), 12);
    assert_eq!(survey(&mut sim).advice, Advice::BeginAgain);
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

fn taken_over(colonists: u64, seed: u64) -> Sim {
    let mut sim = Sim::scene(&config(Rules::Colony, colonists, seed));
    order(&mut sim, ColonyCommand::Overseer(false));
    sim.run(2);
    sim
}

fn news(sim: &mut Sim) -> Vec<News> {
    sim.world().resource_mut::<ColonyNews>().drain().collect()
}

fn survey(sim: &mut Sim) -> Survey {
    sim.read(|surveyor: Surveyor| surveyor.survey())
}

/// Gives a command the one tick that it gets in a pause, and returns what the player is told.
fn answer(sim: &mut Sim, command: ColonyCommand) -> Vec<News> {
    order(sim, command);
    sim.run(1);
    news(sim)
}

fn plan(sim: &mut Sim, labour: Labour, sides: [i32; 4]) -> Vec<News> {
    answer(sim, ColonyCommand::Plan(labour, plot(sim, sides)))
}

fn paint(sim: &mut Sim, terrain: Terrain, sides: [i32; 4]) {
    sim.edit(MapEdit::Fill(plot(sim, sides), terrain));
    sim.run(1);
}

fn wall_round(sim: &mut Sim, [left, top, right, bottom]: [i32; 4]) {
    for side in [
        [left, top, right, top],
        [left, bottom, right, bottom],
        [left, top, left, bottom],
        [right, top, right, bottom],
    ] {
        paint(sim, Terrain::WALL, side);
    }
}

fn give(sim: &mut Sim, good: &'static str, amount: u32) {
    let stow = Stow::Cell(sim.zone, plot(sim, [3, 3, 3, 3]).min);
    sim.order(|orders| orders.add_items(stow, good, amount));
}

fn ids(sim: &mut Sim) -> Vec<AgentId> {
    sim.read(|agents: Agents, colony: Res<Colony>| {
        Vec::from_iter(
            colony
                .colonists()
                .iter()
                .map(|&one| agents.get(one).unwrap().id),
        )
    })
}

/// What holds up the cell so far right of the fire and down from it, and whether that will pass.
fn holdup(sim: &mut Sim, right: i32, down: i32) -> Option<(Snag, bool)> {
    let cell = plot(sim, [right, down, right, down]).min;
    let found = survey(sim).holdups.into_iter().find(|own| own.cell == cell);
    found.map(|own| (own.snag, own.is_passing))
}

#[test]
fn every_command_that_comes_to_nothing_says_why() {
    let mut sim = taken_over(12, 0);
    paint(&mut sim, Terrain::TREE, [-8, -8, -8, -8]);
    paint(&mut sim, Terrain::WATER, [-6, -8, -6, -8]);
    paint(&mut sim, Terrain::WALL, [-4, -8, -4, -8]);
    paint(&mut sim, Terrain::DOOR, [-2, -8, -2, -8]);
    paint(&mut sim, Terrain::FLOOR, [0, -8, 0, -8]);
    assert_eq!(plan(&mut sim, Labour::Sow, [2, -8, 2, -8]), []);
    assert_eq!(plan(&mut sim, Labour::Wall, [5, -8, 8, -5]), []);
    let marks = marked(&mut sim, |_| true);
    for (labour, (x, y), why) in [
        (Labour::Bed, (-8, -8), Refusal::Tree),
        (Labour::Wall, (13, -13), Refusal::Rock),
        (Labour::Wall, (-6, -8), Refusal::NoFooting),
        (Labour::Bed, (-4, -8), Refusal::Wall),
        (Labour::Bed, (-2, -8), Refusal::Door),
        (Labour::Sow, (0, -8), Refusal::NoSoil),
        (Labour::Wall, (2, -8), Refusal::Field),
        (Labour::Wall, (0, 0), Refusal::Fire),
        (Labour::Bed, (6, -8), Refusal::OtherPlan),
        (Labour::Door, (5, -8), Refusal::Corner),
        (Labour::Wall, (5, -8), Refusal::Already),
        (Labour::Wall, (-4, -8), Refusal::Already),
        (Labour::Chop, (3, 3), Refusal::NoTree),
        (Labour::Mine, (-8, -8), Refusal::NothingToMine),
        (Labour::Wall, (99, 99), Refusal::OffMap),
    ] {
        assert_eq!(plan(&mut sim, labour, [x, y, x, y]), [News::Refused(why)]);
    }
    let [bare, tree] = [[6, 6, 7, 7], [-8, -8, -8, -8]].map(|sides| plot(&sim, sides));
    let everyone = ids(&mut sim);
    for (command, why) in [
        (ColonyCommand::Stockpile(tree), Refusal::Tree),
        (ColonyCommand::Cancel(bare), Refusal::NothingToCancel),
        (ColonyCommand::Forbid(bare), Refusal::NoGoods),
        (ColonyCommand::Send(vec![], bare.min), Refusal::NobodyChosen),
        (ColonyCommand::Send(everyone, bare.min), Refusal::NotDrafted),
    ] {
        assert_eq!(answer(&mut sim, command), [News::Refused(why)]);
    }
    assert_eq!(
        (marked(&mut sim, |_| true), stockpiled(&mut sim)),
        (marks, vec![])
    );
}

#[test]
fn a_wall_tells_of_its_gaps_and_chopping_passes_over_bare_ground() {
    let mut sim = taken_over(12, 0);
    paint(&mut sim, Terrain::TREE, [-7, -8, -6, -8]);
    let told = plan(&mut sim, Labour::Wall, [-8, -8, -4, -5]);
    assert_eq!(told, [News::LeftOut(2, Refusal::Tree)]);
    assert_eq!(marked(&mut sim, |own| own == Labour::Wall).len(), 12);
    assert_eq!(plan(&mut sim, Labour::Chop, [-9, -9, 0, 0]), []);
    assert_eq!(marked(&mut sim, |own| own == Labour::Chop).len(), 2);
}

#[test]
fn a_bed_counts_only_behind_a_door_that_a_colonist_can_reach() {
    let mut sim = taken_over(2, 0);
    let beds = |sim: &mut Sim, seconds: u32| {
        sim.hurry(seconds * 10);
        (colony(sim).standing().beds_indoors, holdup(sim, -7, -7))
    };
    give(&mut sim, "log", 30);
    plan(&mut sim, Labour::Bed, [-7, -7, -6, -7]);
    assert_eq!(beds(&mut sim, 90), (0, Some((Snag::Outdoors, false))));
    wall_round(&mut sim, [-8, -8, -5, -6]);
    assert_eq!(beds(&mut sim, 5), (0, Some((Snag::NoDoor, false))));
    // A door that leads only into a closet.
    wall_round(&mut sim, [-5, -8, -3, -6]);
    paint(&mut sim, Terrain::DOOR, [-5, -7, -5, -7]);
    assert_eq!(beds(&mut sim, 5), (0, Some((Snag::NoWay, false))));
    assert_eq!(plan(&mut sim, Labour::Door, [-4, -6, -4, -6]), []);
    assert_eq!(beds(&mut sim, 40), (2, None));
}

#[test]
fn wolves_come_whatever_is_walled_in() {
    for (walls, can_bite) in [([-1, -1, 1, 1], true), ([-8, -8, 8, 8], false)] {
        let mut sim = taken_over(12, 0);
        wall_round(&mut sim, walls);
        order(&mut sim, ColonyCommand::Raid);
        sim.run(2);
        assert_eq!(survey(&mut sim).advice, Advice::Fight);
        sim.hurry(610);
        assert_eq!(colony(&sim).standing().raids_survived, 1);
        assert!(news(&mut sim).contains(&News::RaidOver));
        assert_eq!(sim.count("deaths") > 0, can_bite);
    }
}

#[test]
fn a_death_by_wolves_is_told() {
    let mut sim = taken_over(1, 0);
    let (id, colonist) = (ids(&mut sim)[0], colony(&sim).colonists()[0]);
    let mut health = sim
        .world()
        .get_mut::<throng_scenes::Health>(colonist)
        .unwrap();
    (health.now, health.max) = (1, 1);
    order(&mut sim, ColonyCommand::Raid);
    assert_eq!(run_to_the_end(&mut sim, 600), Some(Fate::Lost));
    assert!(news(&mut sim).contains(&News::Killed(id)));
}

#[test]
fn the_drafted_leave_to_eat_and_nobody_starves_beside_meals() {
    let mut sim = taken_over(12, 0);
    give(&mut sim, "meal", 44);
    let everyone = ids(&mut sim);
    order(&mut sim, ColonyCommand::Draft(everyone, true));
    let mut released = 0;
    for _ in 0..100 {
        sim.hurry(50);
        for news in news(&mut sim) {
            match news {
                News::LeftDraft(count) => released += count,
                News::Starving(_) | News::Starved(_) => panic!("{news}"),
                _ => {}
            }
        }
    }
    let hungers = sim.read(|minds: Minds, colony: Res<Colony>| {
        Vec::from_iter(colony.colonists().iter().map(|&one| minds.get(one, HUNGER)))
    });
    assert!(released as usize >= hungers.len() && hungers.len() >= 9);
    assert!(
        hungers.iter().all(|&hunger| hunger < Some(80)),
        "{hungers:?}"
    );
}

#[test]
fn an_order_to_nobody_is_for_all_who_are_drafted() {
    let mut sim = taken_over(12, 0);
    let (five, goal) = (ids(&mut sim)[..5].to_vec(), plot(&sim, [9, 7, 9, 7]).min);
    answer(&mut sim, ColonyCommand::Draft(five, true));
    assert_eq!(answer(&mut sim, ColonyCommand::Send(vec![], goal)), []);
    sim.hurry(100);
    let five = &colony(&sim).colonists()[..5];
    assert!(five.iter().all(|&one| sim.cell(one).distance(goal) <= 2));
}

#[test]
fn a_stuck_plan_gives_its_reason_and_one_that_only_waits_is_told_apart() {
    let mut sim = taken_over(12, 0);
    let everyone = ids(&mut sim);
    plan(&mut sim, Labour::Bed, [6, -6, 6, -6]);
    assert_eq!(
        holdup(&mut sim, 6, -6),
        Some((Snag::Lacks("log", 5), false))
    );
    let send = ColonyCommand::Send(everyone.clone(), plot(&sim, [6, -6, 6, -6]).min);
    assert_eq!(
        answer(&mut sim, send),
        [News::CannotWork(Snag::Lacks("log", 5))]
    );

    // The middle tree of nine is out of reach, unless one of the others is to be felled.
    paint(&mut sim, Terrain::TREE, [-9, -9, -7, -7]);
    plan(&mut sim, Labour::Chop, [-8, -8, -8, -8]);
    assert_eq!(holdup(&mut sim, -8, -8), Some((Snag::NoWay, false)));
    assert_eq!(
        holdup(&mut sim, 6, -6),
        Some((Snag::Lacks("log", 5), false))
    );
    plan(&mut sim, Labour::Chop, [-8, -7, -8, -7]);
    assert_eq!(holdup(&mut sim, -8, -8), Some((Snag::NoWay, true)));
    assert_eq!(holdup(&mut sim, -8, -7), None);
    assert_eq!(holdup(&mut sim, 6, -6), Some((Snag::Lacks("log", 5), true)));

    answer(&mut sim, ColonyCommand::Draft(everyone.clone(), true));
    assert_eq!(holdup(&mut sim, -8, -7), Some((Snag::Drafted, false)));
    answer(&mut sim, ColonyCommand::Prioritise(everyone, 4, None));
    assert_eq!(holdup(&mut sim, -8, -7), Some((Snag::NobodyMay, false)));
    give(&mut sim, "log", 9);
    sim.run(1);
    let logs = plot(&sim, [3, 3, 3, 3]);
    answer(&mut sim, ColonyCommand::Forbid(logs));
    assert_eq!(
        holdup(&mut sim, 6, -6),
        Some((Snag::Forbidden("log"), false))
    );
}

#[test]
fn the_advice_counts_what_the_plans_still_lack() {
    let mut sim = taken_over(2, 0);
    paint(&mut sim, Terrain::TREE, [-9, 0, -7, 0]);
    give(&mut sim, "stone", 20);
    for (labour, sides) in [
        (Labour::Sow, [5, 5, 5, 5]),
        (Labour::Wall, [-8, -8, -5, -6]),
        (Labour::Door, [-7, -6, -7, -6]),
        (Labour::Bed, [-7, -7, -6, -7]),
        (Labour::Chop, [-9, 0, -7, 0]),
    ] {
        plan(&mut sim, labour, sides);
    }
    // A door and two beds take 13 logs, and three trees bring 12.
    assert_eq!(survey(&mut sim).advice, Advice::Gather("log", 1));
    give(&mut sim, "log", 1);
    sim.run(1);
    assert_eq!(survey(&mut sim).advice, Advice::Wait);
}

#[test]
fn the_advice_takes_no_stray_walls_for_a_house() {
    let mut sim = taken_over(4, 0);
    give(&mut sim, "log", 20);
    give(&mut sim, "stone", 60);
    paint(&mut sim, Terrain::WALL, [5, -8, 8, -8]);
    plan(&mut sim, Labour::Sow, [5, 5, 6, 5]);
    assert_eq!(survey(&mut sim).advice, Advice::Wall);
    plan(&mut sim, Labour::Wall, [-8, -8, -5, -5]);
    plan(&mut sim, Labour::Door, [6, -8, 6, -8]);
    assert_eq!(survey(&mut sim).advice, Advice::Door);
    plan(&mut sim, Labour::Door, [-7, -5, -7, -5]);
    assert_eq!(survey(&mut sim).advice, Advice::Beds(4));
}

#[test]
fn one_who_only_follows_the_advice_wins() {
    for seed in 0..2 {
        let mut sim = Sim::scene(&config(Rules::Colony, 12, seed));
        // Each time that goods run out, a few more cells are marked.
        let (mut chopped, mut mined) = (0, 0);
        while colony(&sim).standing().fate.is_none() {
            let advice = survey(&mut sim).advice;
            assert!(sim.tick() < 9_000, "seed {seed} is stuck at: {advice}");
            match advice {
                Advice::TakeOver => answer(&mut sim, ColonyCommand::Overseer(false)),
                Advice::Sow(_) => plan(&mut sim, Labour::Sow, [-6, 3, -4, 4]),
                Advice::Wall => plan(&mut sim, Labour::Wall, [-4, -8, 3, -4]),
                Advice::Door => plan(&mut sim, Labour::Door, [0, -4, 0, -4]),
                Advice::Beds(_) => plan(&mut sim, Labour::Bed, [-3, -7, 2, -6]),
                Advice::Raid(_) => answer(&mut sim, ColonyCommand::Raid),
                Advice::Mend(Holdup {
                    snag: Snag::Lacks("log", _),
                    ..
                })
                | Advice::Gather("log", _) => {
                    chopped += 3;
                    plan(&mut sim, Labour::Chop, [-18, -10, -11, -10 + chopped])
                }
                Advice::Mend(Holdup {
                    snag: Snag::Lacks("stone", _),
                    ..
                })
                | Advice::Gather("stone", _) => {
                    mined += 2;
                    plan(&mut sim, Labour::Mine, [10, -10, 13, -10 + mined])
                }
                _ => Vec::new(),
            };
            sim.hurry(20);
        }
        assert_eq!(colony(&sim).standing().fate, Some(Fate::Won));
    }
}
