//! What a client is told of a map that has fog.

use crate::{
    lab::*,
    maps::{drawn, lab_with, speckled},
};
use bevy_ecs::prelude::*;
use bevy_throng::{
    mob::Loot,
    nav::{
        Direction,
        formats::{BakeSettings, Baker, LevelMesh},
    },
    prelude::*,
    sense::{Fog, FogOfWar, Seen, Sight},
    spatial::Faction,
};
use bevy_throng_net::Audience;
use std::collections::{BTreeMap, BTreeSet};

fn fogged(grid: Grid, cell: Cell) -> (Lab, Entity, Entity) {
    let (mut lab, zone, avatar) = lab_with(grid, cell);
    lab.world().entity_mut(zone).insert(FogOfWar::default());
    (lab.world().entity_mut(avatar)).insert((Faction::PLAYERS, Sight::new(7)));
    (lab, zone, avatar)
}

/// `Lab::ticks` counts frames, in which a tick may come early or late.
fn one_tick(lab: &mut Lab) {
    let now = |lab: &mut Lab| lab.world().resource::<TickClock>().tick();
    let last = now(lab);
    while now(lab) == last {
        lab.step();
    }
}

fn truth(lab: &Lab, zone: Entity) -> &Grid {
    lab.server.world().resource::<Zones>().grid(zone).unwrap()
}

fn known(lab: &Lab, client: usize) -> &Grid {
    lab.clients[client].replica().grid().unwrap()
}

fn in_sight(lab: &Lab, zone: Entity, faction: Faction) -> BTreeSet<Cell> {
    let fog = lab.server.world().resource::<Fog>();
    let is_seen = |&cell: &Cell| fog.seen(zone, faction, cell) == Seen::Now;
    truth(lab, zone).size().cells().filter(is_seen).collect()
}

#[test]
fn each_side_has_every_cell_as_it_last_saw_it_and_no_other() {
    let (mut lab, zone, avatar) = fogged(speckled(140, 1), Cell::new(60, 5));
    let rival = (
        Agent::at(Cell::new(130, 130)),
        Faction::MOBS,
        Sight::new(12),
    );
    let sides = [
        (avatar, Faction::PLAYERS),
        (lab.world().spawn(rival).id(), Faction::MOBS),
    ];
    for (name, (avatar, _)) in ["ada", "bo"].into_iter().zip(sides) {
        lab.seat(name, avatar, 20);
    }
    let (whole, mut memories) = (truth(&lab, zone).size(), [(); 2].map(|()| BTreeMap::new()));
    for round in 0..160 {
        one_tick(&mut lab);
        for (memory, (_, faction)) in memories.iter_mut().zip(sides) {
            let seen = in_sight(&lab, zone, faction).into_iter();
            memory.extend(seen.map(|cell| (cell, truth(&lab, zone).terrain(cell).unwrap())));
        }
        let [cell, goal] = [(); 2].map(|()| lab.rng.cell_in(whole.area(0)));
        if round >= 140 {
            // The last orders die down.
            lab.order(|orders| {
                sides
                    .iter()
                    .for_each(|side| orders.teleport(side.0, Cell::new(0, 0)))
            });
            continue;
        }
        let kind = [Terrain::MUD, Terrain::ROAD, Terrain::GROUND][round % 3];
        lab.order(|orders| {
            orders.edit(zone, MapEdit::Fill(Area::around(cell, 9), kind));
            match round % 4 {
                0 => orders.teleport(sides[round / 4 % 2].0, goal),
                _ => _ = orders.go_to(sides[round % 2].0, goal),
            }
        });
    }
    for (client, memory) in memories.iter().enumerate() {
        let is_stale =
            |(&cell, &was): (&Cell, &Terrain)| truth(&lab, zone).terrain(cell) != Some(was);
        assert!(memory.iter().filter(|&own| is_stale(own)).count() > 300);
        let last_seen = |cell| memory.get(&cell).copied().unwrap_or(Terrain::VOID);
        let expected = Grid::from_fn(whole, last_seen);
        for grid in [known(&lab, client), drawn(&lab.clients[client]).unwrap()] {
            let differs = |&cell: &Cell| grid.terrain(cell) != expected.terrain(cell);
            assert_eq!(whole.cells().find(differs), None);
        }
    }
}

#[test]
fn what_is_built_out_of_sight_stays_hidden_from_one_who_connects_again_until_it_is_seen() {
    let [home, site, gate] = [(5, 5), (40, 40), (42, 40)].map(|(x, y)| Cell::new(x, y));
    let (mut lab, zone, avatar) = fogged(speckled(64, 2), site.toward(Direction::West, 2));
    let first = lab.seat("ada", avatar, 60);
    let (link, was) = (lab.clients[first].link, known(&lab, first).terrain(site));
    assert_eq!(was, truth(&lab, zone).terrain(site));
    lab.order(|orders| orders.teleport(avatar, home));
    lab.ticks(2);
    lab.world().resource_mut::<Audience>().unseat(link);
    let (stairs, exit) = (site.toward(Direction::West, 1), home);
    lab.order(|orders| {
        orders.edit(zone, MapEdit::Set(site, Terrain::WALL));
        orders.edit(zone, MapEdit::Link(stairs, stairs.on_level(1)));
        let entrance = gate;
        orders.edit(
            zone,
            MapEdit::OpenPortal {
                entrance,
                zone,
                exit,
            },
        );
    });
    lab.ticks(5);
    let second = lab.seat("bo", avatar, 60);
    let knowledge = |lab: &mut Lab| {
        lab.ticks(6);
        let client = &lab.clients[second];
        let has_stairs = !drawn(client).unwrap().links_from(stairs).is_empty();
        let portals = client.replica().portals().to_vec();
        (known(lab, second).terrain(site), has_stairs, portals)
    };
    assert_eq!(knowledge(&mut lab), (was, false, vec![]));
    // The whole map is replaced by itself.
    let same = Zone::new(truth(&lab, zone).clone());
    lab.world().entity_mut(zone).insert(same);
    assert_eq!(knowledge(&mut lab), (was, false, vec![]));
    let built = (Some(Terrain::WALL), true, vec![gate]);
    for cell in [site.toward(Direction::South, 3), home] {
        lab.order(|orders| orders.teleport(avatar, cell));
        assert_eq!(knowledge(&mut lab), built);
    }
    lab.order(|orders| orders.edit(zone, MapEdit::ClosePortal(gate)));
    assert_eq!(knowledge(&mut lab), built);
    lab.world().entity_mut(zone).remove::<FogOfWar>();
    assert_eq!(knowledge(&mut lab).2, []);
    assert!(known(&lab, second).terrains() == truth(&lab, zone).terrains());
}

#[test]
fn a_first_client_gets_what_its_faction_saw_before_it_came_and_nothing_newer() {
    let [site, home] = [Cell::new(40, 40), Cell::new(5, 5)];
    let (mut lab, zone, avatar) = fogged(Grid::open(64, 64).unwrap(), site);
    let loot = lab.world().spawn(Loot::new(zone, site)).id();
    lab.ticks(3);
    lab.order(|orders| orders.teleport(avatar, home));
    lab.ticks(3);
    lab.world().despawn(loot);
    lab.order(|orders| orders.edit(zone, MapEdit::Set(site, Terrain::WALL)));
    let client = lab.seat("ada", avatar, 60);
    assert_eq!(known(&lab, client).terrain(site), Some(Terrain::GROUND));
    let things = lab.clients[client].replica().things();
    assert_eq!(Vec::from_iter(things.map(|thing| thing.cell)), [site]);
}

#[test]
fn a_comrade_who_sees_nothing_is_followed_through_ground_that_nobody_has_seen() {
    let (mut lab, zone, avatar) = lab_with(speckled(100, 1), Cell::new(5, 5));
    lab.world().entity_mut(avatar).insert(Faction::PLAYERS);
    let fast = Agent::at(Cell::new(6, 5)).speed(Speed::new(14.0).unwrap());
    let (comrade, goal) = (
        lab.world().spawn((fast, Faction::PLAYERS)).id(),
        Cell::new(95, 70),
    );
    let client = lab.seat("ada", avatar, 120);
    lab.order(|orders| _ = orders.go_to(comrade, goal));
    let mut trail = vec![Cell::new(5, 5)];
    for tick in 0..150 {
        // The client has its route by then.
        if tick == 5 {
            lab.world().entity_mut(zone).insert(FogOfWar::default());
        }
        one_tick(&mut lab);
        let at = lab.world().get::<Position>(comrade).unwrap().cell();
        let replica = lab.clients[client].replica();
        assert!(replica.agents().any(|seen| seen.cell() == at), "{tick}");
        trail.push(at);
    }
    assert_eq!(trail.last(), Some(&goal));
    let is_known = |&cell: &Cell| known(&lab, client).terrain(cell) != Some(Terrain::VOID);
    let mut cells = truth(&lab, zone).size().cells().filter(is_known);
    assert_eq!(cells.find(|cell| !trail.contains(cell)), None);
}

#[test]
fn heights_are_hidden_with_their_cells() {
    let hill = LevelMesh::height_map([80, 40], 0.6, |x, _| 0.2 * f64::from(x));
    let baker = Baker::new(BakeSettings::default(), [(0, hill)]).unwrap();
    let (mut lab, zone, avatar) = fogged(baker.grid().clone(), Cell::new(10, 5));
    let client = lab.seat("ada", avatar, 20);
    lab.order(|orders| _ = orders.go_to(avatar, Cell::new(30, 5)));
    let mut explored = BTreeSet::new();
    for _ in 0..130 {
        explored.extend(in_sight(&lab, zone, Faction::PLAYERS));
        one_tick(&mut lab);
    }
    assert!(explored.contains(&Cell::new(36, 5)));
    let cell_of = |grid: &Grid, cell| (grid.terrain(cell), grid.heights().unwrap().footing(cell));
    for cell in baker.grid().size().cells() {
        let expected = match explored.contains(&cell) {
            true => cell_of(baker.grid(), cell),
            false => (Some(Terrain::VOID), Default::default()),
        };
        assert_eq!(
            cell_of(drawn(&lab.clients[client]).unwrap(), cell),
            expected
        );
    }
}
