//! What a client holds, beside the server's own model.

use crate::lab::*;
use bevy_ecs::prelude::*;
use bevy_throng::{prelude::*, spatial::Dead};
use std::collections::BTreeMap;
use throng_scenes::{Health, Role, Rules};

const RANGE: u16 = 20;

/// Returns how many the client sees, and how many of those are dead.
fn assert_agrees(lab: &mut Lab, client: usize, avatar: Entity) -> [usize; 2] {
    let (world, replica) = (lab.server.world_mut(), lab.clients[client].replica());
    let (tick, eye) = (
        world.resource::<TickClock>().tick(),
        *world.get::<Position>(avatar).unwrap(),
    );
    assert_eq!(replica.tick(), tick);
    let grid = world.resource::<Zones>().grid(eye.zone()).unwrap();
    assert!(
        replica.grid().unwrap().terrains() == grid.terrains(),
        "tick {tick}: the map differs"
    );
    let seen = replica
        .agents()
        .map(|seen| (seen.id(), (seen.cell(), seen.is_dead(), seen.get("health"))));
    let mut seen = BTreeMap::from_iter(seen);
    let counts = [seen.len(), seen.values().filter(|row| row.1).count()];
    for (agent, at, is_dead, health) in world
        .query::<(&Agent, &Position, Has<Dead>, Option<&Health>)>()
        .iter(world)
    {
        let is_here = at.zone() == eye.zone() && at.cell().level.abs_diff(eye.cell().level) <= 1;
        let distance = if is_here {
            at.cell().distance(eye.cell())
        } else {
            u16::MAX
        };
        match agent.id().map(|id| seen.remove(&id)) {
            Some(Some(seen)) => assert!(
                seen == (at.cell(), is_dead, health.copied()) && distance <= RANGE + 2,
                "tick {tick}: {seen:?} is at {at:?}"
            ),
            Some(None) => assert!(
                distance > RANGE,
                "tick {tick}: {agent:?} at {at:?} is not seen"
            ),
            None => {}
        }
    }
    assert!(seen.is_empty(), "tick {tick}: {seen:?} are gone");
    counts
}

#[test]
fn a_replica_has_the_servers_cells_after_every_tick_of_every_scene() {
    for (rules, agents, is_solid) in [
        (Rules::Wander, 1500, false),
        (Rules::Wander, 1500, true),
        (Rules::Village, 300, false),
        (Rules::Colony, 12, true),
        (Rules::Dungeon, 600, false),
    ] {
        let mut lab = Lab::scene(rules, agents, is_solid);
        let listed =
            |agents: Agents| Vec::from_iter(agents.iter().take(3).map(|agent| agent.entity));
        let avatars = lab.world().run_system_cached(listed).unwrap();
        for (number, &avatar) in avatars.iter().enumerate() {
            lab.seat(&format!("player {number}"), avatar, RANGE);
        }
        let (mut seen, mut dead, mut save) = (0, 0, None);
        for tick in 0..400 {
            let at = *lab.world().get::<Position>(avatars[0]).unwrap();
            let near = lab.rng.cell_in(Area::around(at.cell(), 12));
            match tick % 50 {
                10 => lab.order(|orders| {
                    orders.edit(
                        at.zone(),
                        MapEdit::Fill(Area::around(near, 2), Terrain::MUD),
                    )
                }),
                20 => lab.order(|orders| {
                    orders.edit(
                        at.zone(),
                        MapEdit::Fill(Area::around(near, 0), Terrain::WALL),
                    )
                }),
                30 => lab.order(|orders| {
                    orders.teleport(avatars[1], Target::InZone(at.zone(), at.cell()))
                }),
                40 => lab.order(|orders| orders.stun(avatars[1], FRAME * 20)),
                45 => save = Some(Save::of_world(lab.world()).unwrap()),
                _ => {}
            }
            lab.ticks(1);
            for (client, &avatar) in avatars.iter().enumerate() {
                let counts = assert_agrees(&mut lab, client, avatar);
                (seen, dead) = (seen + counts[0], dead + counts[1]);
            }
        }
        assert!(
            seen > 3_000 && (dead > 0 || rules != Rules::Dungeon),
            "{rules:?}: {seen} seen, {dead} dead"
        );

        // A load despawns the avatar, so its client is seated anew, at an earlier tick.
        let avatar = save.unwrap().load_world(lab.world()).unwrap().agents[0];
        let link = lab.clients[0].link;
        lab.world()
            .resource_mut::<bevy_throng_net::Audience>()
            .seat(link, avatar, RANGE);
        lab.ticks(2);
        assert_agrees(&mut lab, 0, avatar);
    }
}

#[test]
fn a_thousand_wanderers_take_under_8_kb_a_second() {
    let mut lab = Lab::scene(Rules::Wander, 5_000, false);
    let avatar = lab
        .world()
        .spawn((Agent::at(Cell::new(80, 80)), Role::Player))
        .id();
    let client = lab.seat("ada", avatar, 35);
    lab.ticks(50);
    lab.clients[client].bytes = 0;
    lab.ticks(100);
    let (seen, bytes) = (
        lab.clients[client].replica().agents().count(),
        lab.clients[client].bytes / 10,
    );
    assert!(
        seen >= 1_000 && bytes <= 8_000,
        "{bytes} bytes a second for {seen}"
    );
}

#[test]
fn a_client_takes_damaged_frames_without_a_panic_and_says_so() {
    let mut lab = Lab::scene(Rules::Dungeon, 300, false);
    let first = |agents: Agents| agents.iter().next().unwrap().entity;
    let (avatar, mut refused) = (lab.world().run_system_cached(first).unwrap(), 0);
    lab.delay = 1;
    for _ in 0..40 {
        let client = lab.connect("ada");
        let link = lab.clients[client].link;
        for round in 0..12 * FRAMES_PER_TICK {
            if round % 15 == 0 {
                lab.world()
                    .resource_mut::<bevy_throng_net::Audience>()
                    .seat(link, avatar, RANGE);
            }
            lab.step();
            for (.., bytes) in lab.clients[client]
                .inbox
                .iter_mut()
                .filter(|next| next.2.len() > 4)
            {
                let mut damaged = bytes.to_vec();
                // Most often near the end, where the changes are.
                let reach = if lab.rng.below(3) == 0 {
                    damaged.len() - 3
                } else {
                    damaged.len().min(60) - 3
                };
                damaged[bytes.len() - 1 - lab.rng.below(reach as u32) as usize] =
                    lab.rng.below(256) as u8;
                *bytes = damaged.into();
            }
        }
        refused += usize::from(lab.clients[client].status() != bevy_throng_net::Status::Joined);
        lab.clients[client].is_hung = true;
    }
    assert!(refused > 10, "{refused}");
}
