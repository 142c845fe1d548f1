//! Loot, places and items, beside the server's own.

use crate::lab::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng::{
    job::{Items, Job, Storage, Stow},
    mob::Loot,
    prelude::*,
};
use bevy_throng_net::*;
use throng_scenes::Rules;

const RANGE: u16 = 12;

type Row = (Cell, String, u32);

fn row(thing: &Thing) -> Row {
    match &thing.kind {
        ThingKind::Place(kind, capacity) => (thing.cell, kind.to_string(), (*capacity).into()),
        ThingKind::Items(goods) => (thing.cell, goods.kind.to_string(), goods.amount),
        _ => (thing.cell, "loot".into(), 1),
    }
}

fn sorted(rows: impl IntoIterator<Item = Row>) -> Vec<Row> {
    let mut rows = Vec::from_iter(rows);
    rows.sort();
    rows
}

/// The loot and the places of a zone.
fn fixtures(world: &mut World, zone: Entity) -> Vec<Row> {
    let mut query = world.query::<AnyOf<(&Loot, &Place)>>();
    let rows = query.iter(world).filter_map(|found| match found {
        (Some(loot), _) => (loot.zone == zone).then(|| (loot.cell, "loot".into(), 1)),
        (_, place) => place
            .filter(|place| place.zone == zone)
            .map(|place| (place.cell, place.kind.name().into(), place.capacity.into())),
    });
    sorted(rows)
}

#[test]
fn a_replica_has_the_items_near_it_and_what_workers_carry_after_every_tick() {
    let mut lab = Lab::scene(Rules::Colony, 12, true);
    let first = |agents: Agents| agents.iter().next().unwrap().entity;
    let avatar = lab.world().run_system_cached(first).unwrap();
    lab.seat("ada", avatar, 60);
    let (mut lying, mut carried, mut loads_drawn) = (0, 0, 0);
    for _ in 0..400 {
        lab.ticks(1);
        let (world, replica) = (lab.server.world_mut(), lab.clients[0].replica());
        let eye = *world.get::<Position>(avatar).unwrap();
        let mut holders = world.query::<AnyOf<(&Storage, &Job)>>();
        let mut agents = world.query::<(Entity, &Agent)>();
        let items = world.resource::<Items>();
        let real = items.iter().filter(|(_, stack)| stack.amount > 0);
        let real = real.filter_map(|(stow, stack)| {
            let cell = match stow {
                Stow::Cell(_, cell) => cell,
                Stow::In(holder) => match holders.get(world, holder).unwrap() {
                    (Some(container), _) => container.area().min,
                    (_, job) => job?.cell()?.1,
                },
                _ => return None,
            };
            Some((cell, stack.kind.name().to_owned(), stack.amount))
        });
        let is_near = |row: &Row| row.0.distance(eye.cell()) <= 60;
        let seen = (replica.things()).filter(|thing| matches!(thing.kind, ThingKind::Items(_)));
        let seen = sorted(seen.map(row).filter(is_near));
        assert_eq!(seen, sorted(real.filter(is_near)));
        lying += seen.len();
        for seen in replica.agents() {
            let mut all = agents.iter(world);
            let (worker, _) = all
                .find(|(_, agent)| agent.id() == Some(seen.id()))
                .unwrap();
            let real = items.at(Stow::Carried(worker)).iter();
            let load = seen.load();
            let shown = load.iter().map(|goods| (&*goods.kind, goods.amount));
            assert!(shown.eq(real.map(|stack| (stack.kind.name(), stack.amount))));
            carried += load.len();
        }
        let client = lab.clients[0].app.world_mut();
        loads_drawn += client.query::<&Load>().iter(client).len();
    }
    assert!(
        lying > 400 && carried > 50 && loads_drawn > 50,
        "{lying} {carried}"
    );
}

#[test]
fn loot_and_places_come_and_go_with_the_view_and_with_the_servers() {
    let mut lab = Lab::new(Admission::Anyone);
    let [zone, other] = [(); 2].map(|()| {
        lab.world()
            .spawn(Zone::new(Grid::open(90, 90).unwrap()))
            .id()
    });
    let avatar = lab
        .world()
        .spawn(Agent::at(Cell::new(5, 5)).in_zone(zone))
        .id();
    lab.seat("ada", avatar, RANGE);
    let (mut all, mut compared) = (Vec::new(), 0);
    for round in 0..60 {
        let mut anywhere = || {
            let cell = lab
                .rng
                .cell_in(Area::new(Cell::new(0, 0), Cell::new(89, 89)));
            ([zone, other][lab.rng.below(2) as usize], cell)
        };
        let [loot, place, moved, goal] = [(); 4].map(|()| anywhere());
        let victim = lab.rng.below(2 * round + 2) as usize;
        let world = lab.world();
        all.push(world.spawn(Loot::new(loot.0, loot.1)).id());
        all.push(world.spawn(Place::new("bed", place.0, place.1, 2)).id());
        if let Ok(mut one) = world.get_entity_mut(all[victim]) {
            match round % 4 {
                0 => one.despawn(),
                1 if one.contains::<Loot>() => _ = one.insert(Loot::new(moved.0, moved.1)),
                _ if one.contains::<Disabled>() => _ = one.remove::<Disabled>(),
                _ => _ = one.insert(Disabled),
            }
        }
        if round % 3 == 0 {
            lab.order(|orders| orders.teleport(avatar, Target::InZone(goal.0, goal.1)));
        }
        lab.ticks(4);
        let eye = *lab.world().get::<Position>(avatar).unwrap();
        let real = fixtures(lab.world(), eye.zone());
        let client = &mut lab.clients[0];
        let seen = sorted(client.replica().things().map(row));
        let distance = |row: &Row| row.0.distance(eye.cell());
        assert!(
            real.iter()
                .all(|row| distance(row) > RANGE || seen.contains(row))
        );
        assert!(
            seen.iter()
                .all(|row| distance(row) <= RANGE + 15 && real.contains(row))
        );
        let shown = client.stage().zone().unwrap();
        let world = client.app.world_mut();
        assert_eq!(fixtures(world, shown), seen);
        assert_eq!(sorted(world.query::<&Thing>().iter(world).map(row)), seen);
        compared += seen.len();
    }
    assert!(compared > 100, "{compared}");
}
