//! How maps reach a client, and what it is told when its zone is away or changes.

use crate::lab::*;
use bevy_ecs::prelude::*;
use bevy_throng::{ThrongRng, nav::GridSize, prelude::*};
use bevy_throng_net::*;

/// Open cells of four kinds at random, which LZ4 shrinks little.
pub fn speckled(side: u16, levels: u16) -> Grid {
    let size = GridSize::new(side.into(), side.into(), levels.into()).unwrap();
    let kinds = [Terrain::GROUND, Terrain::ROAD, Terrain::MUD, Terrain::FLOOR];
    let mut rng = ThrongRng::new(side.into(), 0);
    Grid::from_fn(size, |_| kinds[rng.below(4) as usize])
}

pub fn lab_with(grid: Grid, cell: Cell) -> (Lab, Entity, Entity) {
    let mut lab = Lab::new(Admission::Anyone);
    let zone = lab.world().spawn(Zone::new(grid)).id();
    let avatar = lab.world().spawn(Agent::at(cell).in_zone(zone)).id();
    (lab, zone, avatar)
}

pub fn drawn(client: &Client) -> Option<&Grid> {
    (client.app.world().resource::<Zones>()).grid(client.stage().zone()?)
}

fn agree(one: &Grid, other: &Grid, area: Area) -> bool {
    (area.cells()).all(|cell| one.terrain(cell) == other.terrain(cell))
}

#[test]
fn a_map_of_over_8_mb_arrives_at_2_mbit_a_second_nearest_first_while_play_goes_on() {
    let (grid, eye) = (speckled(2_048, 4), Cell::new(1_500, 300).on_level(1));
    let (mut lab, _, avatar) = lab_with(grid.clone(), eye);
    (lab.delay, lab.delay_up, lab.bytes_per_frame) = (2, 2, 5_000.0);
    lab.draws = false;
    lab.seat("ada", avatar, 32);
    let (mut ticks, mut has_neighbourhood) = (0, false);
    while lab.clients[0].replica().map_progress() < 1.0 {
        lab.ticks(1);
        ticks += 1;
        let now = lab.world().resource::<TickClock>().tick();
        let (status, replica) = (lab.clients[0].status(), lab.clients[0].replica());
        assert!(
            status == Status::Joined && ticks < 700,
            "{status:?} after {ticks}"
        );
        if ticks >= 10 {
            assert!(now - replica.tick() <= 5, "frames are late at {ticks}");
            assert!(agree(&grid, replica.grid().unwrap(), Area::around(eye, 34)));
        }
        if replica.map_progress() > 0.1 && !std::mem::replace(&mut has_neighbourhood, true) {
            let known = replica.grid().unwrap();
            assert!(agree(&grid, known, Area::around(eye, 200)));
            assert_eq!(known.terrain(Cell::new(0, 2_000)), Some(Terrain::VOID));
        }
    }
    let bytes = lab.clients[0].bytes;
    assert!(
        bytes > 8 << 20 && bytes > ticks * 20_000,
        "{bytes} in {ticks} ticks"
    );
    assert!(lab.clients[0].replica().grid().unwrap().terrains() == grid.terrains());
}

#[test]
fn the_widest_view_opens_on_a_line_that_needs_over_4_seconds_for_it() {
    let (mut lab, _, avatar) = lab_with(speckled(640, 1), Cell::new(320, 320));
    (lab.bytes_per_frame, lab.draws) = (800.0, false);
    lab.seat("ada", avatar, Audience::MAX_RANGE);
    lab.ticks(42);
    assert!(lab.clients[0].replica().grid().is_none());
    lab.ticks(100);
    assert_eq!(lab.clients[0].status(), Status::Joined);
    assert_eq!(lab.clients[0].replica().map_progress(), 1.0);
}

#[test]
fn edits_and_jumps_while_a_map_is_on_its_way_leave_replica_and_picture_right() {
    let size = GridSize::new(700, 500, 1).unwrap();
    let mut rng = ThrongRng::new(3, 0);
    let rocky = Grid::from_fn(size, |_| {
        [Terrain::GROUND, Terrain::WALL][usize::from(rng.below(12) == 0)]
    });
    let (mut lab, zone, avatar) = lab_with(rocky, Cell::new(5, 5));
    (lab.delay, lab.bytes_per_frame) = (1, 1_500.0);
    lab.seat("ada", avatar, 20);
    assert!(lab.clients[0].replica().map_progress() < 1.0);
    let truth = |lab: &Lab| {
        lab.server
            .world()
            .resource::<Zones>()
            .grid(zone)
            .unwrap()
            .clone()
    };
    for round in 0..30 {
        let [cell, other] = [(); 2].map(|()| lab.rng.cell_in(size.area(0)));
        lab.order(|orders| {
            let terrain = [Terrain::MUD, Terrain::ROAD][round % 2];
            orders.edit(zone, MapEdit::Fill(Area::around(cell, 40), terrain));
            orders.teleport(avatar, cell);
            // More than are sent one by one.
            for cell in Area::around(other, 15).cells().filter(|_| round % 10 == 0) {
                orders.edit(zone, MapEdit::Set(cell, Terrain::FLOOR));
            }
        });
        lab.ticks(1);
    }
    lab.ticks(60);
    let (client, truth) = (&lab.clients[0], truth(&lab));
    assert!(client.replica().grid().unwrap().terrains() == truth.terrains());
    assert!(drawn(client).unwrap().terrains() == truth.terrains());
}

#[test]
fn every_frame_of_a_change_of_zone_shows_one_whole_zone_with_the_avatar_on_it() {
    for phase in 0..FRAMES_PER_TICK {
        let (mut lab, _, avatar) = lab_with(speckled(100, 1), Cell::new(5, 5));
        let (grid, cell) = (speckled(200, 1), Cell::new(150, 150));
        let other = lab.world().spawn(Zone::new(grid.clone())).id();
        // So that the client's ticks fall anywhere between the server's.
        (0..phase).for_each(|_| lab.step());
        lab.seat("ada", avatar, 20);
        lab.ticks(3);
        lab.order(|orders| orders.teleport(avatar, Target::InZone(other, cell)));
        for _ in 0..5 * FRAMES_PER_TICK {
            lab.step();
            let client = &lab.clients[0];
            let shown = drawn(client).expect("the zone has no grid");
            let puppet = client.stage().avatar().expect("the avatar is not shown");
            let at = client.app.world().get::<Position>(puppet).unwrap();
            assert_eq!(Some(at.zone()), client.stage().zone());
            let mut around = Area::around(at.cell(), 22).cells();
            assert!(around.all(|cell| shown.terrain(cell) != Some(Terrain::VOID)));
        }
        assert!(agree(
            drawn(&lab.clients[0]).unwrap(),
            &grid,
            Area::around(cell, 22)
        ));
        let world = lab.clients[0].app.world_mut();
        assert_eq!(world.query::<&Zone>().iter(world).len(), 1);
    }
}

#[test]
fn a_client_is_told_while_its_zone_is_away_and_keeps_its_picture() {
    let (mut lab, _, avatar) = lab_with(speckled(50, 1), Cell::new(5, 5));
    lab.seat("ada", avatar, 20);
    let (link, is_away) = (lab.clients[0].link, |lab: &Lab| {
        lab.clients[0].connection().is_zone_away()
    });
    lab.ticks(30);
    assert!(!is_away(&lab));
    lab.world().resource_mut::<Audience>().unseat(link);
    lab.ticks(20);
    assert!(is_away(&lab));
    lab.ticks(200);
    assert!(is_away(&lab) && drawn(&lab.clients[0]).is_some());
    (lab.world().resource_mut::<Audience>()).seat(link, avatar, 20);
    lab.ticks(2);
    assert!(!is_away(&lab) && lab.clients[0].status() == Status::Joined);
}

#[test]
fn heights_reach_a_client_with_their_patches_and_puppets_stand_on_them() {
    use bevy_throng::nav::formats::{BakeSettings, Baker, LevelMesh, Rebaked};
    let hill = LevelMesh::height_map([80, 40], 0.6, |x, _| 0.2 * f64::from(x));
    let settings = BakeSettings {
        drop: 5.0,
        ..BakeSettings::default()
    };
    let mut baker = Baker::new(settings, [(0, hill)]).unwrap();
    let (mut lab, zone, avatar) = lab_with(baker.grid().clone(), Cell::new(10, 5));
    lab.seat("ada", avatar, 20);
    lab.order(|orders| _ = orders.go_to(avatar, Cell::new(30, 5)));
    // The first deck adds a level, and the second does not.
    for z in [10.0, 15.0] {
        lab.ticks(40);
        let deck = LevelMesh::cuboid([3.0, 4.0, z], [13.0, 4.2, z + 4.0]);
        let Ok(Rebaked::Patch(patch)) = baker.update([(1, Some(deck))]) else {
            panic!("the deck is within the level");
        };
        lab.order(|orders| orders.edit(zone, MapEdit::Patch(patch.into())));
        lab.ticks(10);
        let (own, shown) = (baker.grid(), drawn(&lab.clients[0]).unwrap());
        assert!(shown.heights() == own.heights() && shown.terrains() == own.terrains());
        assert!(own.link_kinds().count() > 0 && shown.link_kinds().eq(own.link_kinds()));
    }
    let (world, puppet) = (lab.clients[0].app.world(), lab.clients[0].stage().avatar());
    let feet = world.get::<Pose>(puppet.unwrap()).unwrap().translation();
    assert!(
        feet.abs_diff_eq(
            baker
                .grid()
                .heights()
                .unwrap()
                .center(Cell::new(30, 5))
                .into(),
            0.01
        )
    );
}
