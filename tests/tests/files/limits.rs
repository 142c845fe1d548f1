//! Small domain, species and spawn files that ask for huge work.

use crate::add_domain;
use bevy_ecs::prelude::*;
use bevy_throng::{
    mob::{SpawnList, SpawnsRefused},
    nav::GridSize,
    plan::Condition,
    prelude::*,
};
use throng_tests::{Sim, at};

fn numbered(count: usize, entry: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| entry(number) + ",").collect()
}

fn task(name: &str, more: &str, method: &str) -> String {
    format!(r#"(name: "{name}", {more} methods: [(name: "m", {method})])"#)
}

fn domain(tasks: &str) -> String {
    format!(r#"(name: "d", facts: [Bool("b")], tasks: [{tasks}])"#)
}

#[test]
fn a_domain_that_would_grow_huge_is_refused() {
    let (mut sim, long) = (Sim::open(4), "x".repeat(200_000));
    let parameters = |count| numbered(count, |number| format!(r#""{number}""#));
    // Each call shifts a bit into its arguments, so there are 2³⁰ lists of them.
    let shifted = numbered(29, |number| format!(r#""${number}""#));
    let doubling = [
        task(
            "root",
            "",
            &format!(r#"steps: [Call("t", [{}])]"#, "0,".repeat(30)),
        ),
        task(
            "t",
            &format!("parameters: [{}],", parameters(30)),
            &format!(r#"steps: [Call("t", [0, {shifted}]), Call("t", [1, {shifted}])]"#),
        ),
    ];
    let copies = [
        task("root", "", &format!(r#"steps: [Call("t", ["{long}"])]"#)),
        task(
            "t",
            r#"parameters: ["x"],"#,
            &format!(
                r#"steps: [Act(action: "reserve", with: [{}])]"#,
                r#""$x","#.repeat(50_000)
            ),
        ),
    ];
    for (text, expected) in [
        (domain(&doubling.join(",")), "the domain is too large"),
        (domain(&copies.join(",")), "takes over 8 MiB"),
        (
            domain(&task(
                "t",
                &format!("parameters: [{}],", parameters(33)),
                "",
            )),
            "more than 32 parameters",
        ),
        (
            domain(&format!(
                r#"(name: "t", methods: [{}])"#,
                r#"(name: "m"),"#.repeat(257)
            )),
            "more than 256 methods",
        ),
        (
            domain(&task(
                "t",
                "",
                &format!("when: [Any([{}])]", r#"Is("b"),"#.repeat(129)),
            )),
            "more than 128 conditions",
        ),
        (
            domain(&task(&long, "", &format!(r#"steps: [Do("y{long}")]"#))),
            "unknown task",
        ),
        (
            domain(&task("t", "", "")).replace("\"b\"", &format!("{long:?}")),
            "over 255 bytes",
        ),
        (
            domain(&task("t", "", "")).replace("\"d\"", &format!("{long:?}")),
            "over 255 bytes",
        ),
        (" ".repeat(5 << 20), "over the limit of 4 MiB"),
    ] {
        let message = add_domain(&mut sim, &text).unwrap_err();
        assert!(
            message.starts_with("a.ron:") && message.contains(expected),
            "{message}"
        );
    }
}

#[test]
fn a_chain_of_thirty_thousand_tasks_compiles_and_its_plan_stops_at_the_depth_limit() {
    const COUNT: usize = 30_000;
    let link = |number: usize| match number {
        1 => task("1", "", ""),
        _ => task(
            &number.to_string(),
            "",
            &format!(r#"steps: [Do("{}")]"#, (number + COUNT - 1) % COUNT),
        ),
    };
    let mut sim = Sim::open(4);
    add_domain(&mut sim, &domain(&numbered(COUNT, link))).unwrap();
    let agent = sim.spawn(at(0, 0), Mind::new("d"));
    sim.run(3);
    assert!(sim.doing(agent).is_empty());
}

#[test]
fn a_domain_that_is_too_deep_to_fingerprint_is_refused() {
    let deep = (0..200).fold(Condition::any([]), |inner, _| Condition::any([inner]));
    let task = Compound::ordered("t").method(Method::new("m").when(deep));
    let error = Sim::open(4)
        .app
        .add_domain(Domain::new("d").task(task))
        .err();
    assert_eq!(error.unwrap().cause, "the domain nests too deep");
}

#[test]
fn deep_nesting_is_refused_wherever_a_domain_can_nest() {
    let act = r#"steps: [Act(action: "a", with: "#;
    for (start, opening) in [
        ("when: [", "Any(["),
        ("steps: [", "Together(["),
        (act, "["),
        (act, "A(a:"),
        (act, "("),
    ] {
        let text = domain(&task(
            "t",
            "",
            &format!("\n{start}{}", opening.repeat(20_000)),
        ));
        let error = Domain::from_ron("a.ron", text.as_bytes()).unwrap_err();
        assert_eq!(
            error.to_string(),
            "a.ron:2: brackets nest too deep",
            "{opening}"
        );
    }
}

#[test]
fn a_name_with_an_escape_has_its_line_too() {
    let text = domain(&task("t", "", "steps: [\n\n Do(\"\\u{e4}\")\n]"));
    let error = Sim::open(4)
        .app
        .add_domain(Domain::from_ron("a.ron", text.as_bytes()).unwrap())
        .err();
    assert_eq!(error.unwrap().line, Some(3));
}

#[test]
fn one_file_cannot_use_up_the_names_of_species() {
    let species = numbered(10_001, |number| format!("\n(name: \"{number}\")"));
    let error = SpeciesList::from_ron("a.ron", format!("(species: [{species}])").as_bytes());
    assert_eq!(
        error.unwrap_err().to_string(),
        "a.ron:10002: a list may have 10000 species"
    );
}

/// The mobs that these areas give on a map with one open cell, or why they are refused.
fn spawn(areas: &str) -> Result<usize, String> {
    let size = GridSize::new(1_024, 1_024, 1).unwrap();
    let mut sim = Sim::new(Grid::from_fn(size, |cell| match cell == at(0, 0) {
        true => Terrain::GROUND,
        false => Terrain::WALL,
    }));
    let species = br#"(species: [(name: "rat"), (name: "king", slaves: ("rat", 255))])"#;
    sim.app
        .add_species(SpeciesList::from_ron("a.ron", species).unwrap())
        .unwrap();
    sim.listen::<SpawnsRefused>();
    let list = SpawnList::from_ron("a.ron", format!("(areas: [\n{areas}])").as_bytes());
    let (list, zone) = (list.map_err(|error| error.to_string())?, sim.zone);
    sim.order(|orders| orders.set_spawns(zone, list));
    sim.hurry(2);
    match sim.heard::<SpawnsRefused>().pop() {
        Some((_, rejection)) => Err(rejection.error.to_string()),
        None => Ok(sim.read(|mobs: Query<&Mob>| mobs.iter().len())),
    }
}

fn area(species: &str, more: &str) -> String {
    format!(r#"(species: "{species}", from: (0, 0), to: (65535, 65535), {more}),"#)
}

#[test]
fn spawn_areas_that_ask_for_too_much_are_refused() {
    for (areas, expected) in [
        (
            area("rat", "count: 4000000000"),
            "a.ron:2: the areas hold more than 8000000",
        ),
        (area("king", "count: 40000"), "a.ron:2: with their slaves"),
        (
            area("rat", "count: 1").repeat(1_025),
            "a.ron:2: the areas cover more than",
        ),
        (
            area("rat", "count: 1, respawn_delay: NaN"),
            "a.ron:2: the `respawn_delay` must",
        ),
    ] {
        let message = spawn(&areas).unwrap_err();
        assert!(message.starts_with(expected), "{message}");
    }
}

#[test]
fn many_mobs_find_the_one_open_cell_of_a_large_area() {
    assert_eq!(spawn(&area("rat", "count: 20000")), Ok(20_000));
}
