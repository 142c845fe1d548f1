//! Who is in sight of each of many clients.

use crate::kit::*;
use bevy_ecs::entity_disabling::Disabled;
use bevy_throng::spatial::{Dead, Interest};
use throng_scenes::Rules;

#[test]
fn a_survey_finds_just_what_a_plain_search_does() {
    let (mut sim, mut rng) = (
        Sim::scene(&config(Rules::Dungeon, 600, 3)),
        ThrongRng::new(3, 0),
    );
    sim.run(2);
    let (agents, zones) = (sim.agents(), sim.zones());
    (0..20).for_each(|x| _ = sim.spawn(at(20 + x, 25), ()));
    sim.world().entity_mut(agents[20]).insert(Disabled);
    let (mut found, mut dead) = (0, 0);
    for round in 0..30 {
        sim.order(|orders| orders.kill(agents[30 + 7 * round]));
        if round == 20 {
            sim.world().despawn(zones[1]);
        }
        sim.run(2);
        // Some reach off the map, lie wholly off it, or are on a level that it lacks.
        let areas = (0..rng.below(40)).map(|_| {
            let centre = rng
                .cell_in(Area::new(at(0, 0), at(110, 110)))
                .on_level((rng.below(9) / 8) as u16);
            (
                zones[rng.below(4) as usize],
                Area::around(centre, rng.below(40) as u16),
            )
        });
        let check = |In(areas): In<Vec<(Entity, Area)>>,
                     mut interest: Interest,
                     zones: Res<Zones>,
                     all: Query<(Entity, &Position, Has<Dead>)>| {
            let (survey, mut seen) = (interest.survey(areas.iter().copied()), Vec::new());
            for (place, &(zone, area)) in areas.iter().enumerate() {
                let is_inside = |at: &Position| {
                    at.zone() == zone && zones.grid(zone).is_some() && area.contains(at.cell())
                };
                let inside = Vec::from_iter(all.iter().filter(|row| is_inside(row.1)));
                let mut wanted = Vec::from_iter(inside.iter().map(|row| (row.0, row.1.cell())));
                let mut own =
                    Vec::from_iter(survey.within(place).map(|one| (one.entity, one.cell)));
                wanted.sort_unstable();
                own.sort_unstable();
                assert_eq!(own, wanted);
                seen.extend(inside.iter().map(|row| row.2));
            }
            assert_eq!(survey.within(areas.len()).count(), 0);
            seen
        };
        let seen = sim
            .world()
            .run_system_cached_with(check, areas.collect())
            .unwrap();
        (found, dead) = (
            found + seen.len(),
            dead + seen.iter().filter(|&&is_dead| is_dead).count(),
        );
    }
    assert!(found > 5_000 && dead > 20, "{found}, of which {dead} dead");
}
