//! Domain and species files, and what is said about bad ones.

use crate::kit::*;
use proptest::prelude::*;

pub const DOMAIN: &str = r#"Domain(
    name: "woodcutter",
    facts: [Number("logs"), Bool("tired"), ZoneBool("rain")],
    tasks: [
        Task(name: "live", methods: [
            Method(name: "work", when: [Not("tired")], steps: [Call("fell", [3])]),
        ]),
        Task(name: "fell", parameters: ["ticks"], methods: [
            Method(name: "chop", steps: [Act(action: "chop", with: "$ticks"), Add("logs", 1)]),
        ]),
    ],
)"#;
pub const SPECIES: &str =
    "(species: [\n(name: \"wolf\",\nview_range: 9,\nslaves: (\"wolf\", 1)),\n])";

fn add(sim: &mut Sim, text: &str) -> Result<(), String> {
    let domain = Domain::from_ron("a.ron", text.as_bytes());
    domain
        .and_then(|domain| sim.app.add_domain(domain).map(drop))
        .map_err(|error| error.to_string())
}

#[test]
fn a_file_runs_however_it_was_saved() {
    for text in [
        DOMAIN.into(),
        format!("\u{feff}{}\r\n\r\n", DOMAIN.replace('\n', " \r\n")),
    ] {
        let mut sim = workshop();
        add(&mut sim, &text).unwrap();
        let agent = sim.spawn(at(0, 0), Mind::new("woodcutter"));
        sim.run(31);
        assert_eq!(
            sim.read(move |minds: Minds| minds.get(agent, Fact::<i32>::new("logs"))),
            Some(10)
        );
    }
}

#[test]
fn errors_give_the_file_the_line_and_the_nearest_name() {
    let mut sim = workshop();
    for (old, new, expected) in [
        (
            "Call(\"fell",
            "Call(\"fel",
            "a.ron:6: unknown task `fel`; the nearest known is `fell`",
        ),
        (
            "Not(\"tired",
            "Not(\"tried",
            "a.ron:6: unknown fact `tried`; the nearest known is `tired`",
        ),
        (
            "action: \"chop",
            "action: \"chip",
            "a.ron:9: unknown action `chip`; the nearest known is `chop`",
        ),
        (
            "Add(\"logs\", 1)",
            "Do(\"live\")",
            "a.ron:8: the task `fell(3)` can never end",
        ),
        (
            "Add(\"logs",
            "Set(\"rain",
            "a.ron:9: `rain` is a fact of the zone",
        ),
        (
            "Not(\"tired",
            "Not(\"logs",
            "a.ron:6: `logs` is a Number fact",
        ),
        ("[3]", "[]", "a.ron:6: the task `fell` takes 1 arguments"),
        ("[3]", "[-3]", "a.ron:9: the data of `chop` does not fit"),
        ("when:", "wen:", "a.ron:6: Unexpected field named `wen`"),
        (
            "[3]",
            &"[".repeat(100_000),
            "a.ron:6: Expected a number, or a name in quotes",
        ),
        (
            "name: \"wood",
            "version: 3, name: \"wood",
            "a.ron: this file has format version 3",
        ),
    ] {
        let message = add(&mut sim, &DOMAIN.replace(old, new)).unwrap_err();
        assert!(message.starts_with(expected), "{message}");
    }
    let (method, line) = (Method::new("m").then(Step::task("lvie")), line!());
    let error = sim
        .app
        .add_domain(Domain::new("d").task(Compound::ordered("live").method(method)))
        .err()
        .unwrap();
    assert!(
        error
            .to_string()
            .contains(&format!("domains.rs:{line}: unknown task `lvie`")),
        "{error}"
    );
}

#[test]
fn a_bad_species_gives_the_file_the_line_and_the_cause() {
    for (old, new, expected) in [
        (
            "9",
            "-9",
            "s.ron:3: a range must be from 0 to 1000, and this is -9",
        ),
        (
            "view_range",
            "veiw_range",
            "s.ron:3: Unexpected field named `veiw_range`",
        ),
        (
            "(\"wolf\", 1)",
            "(\"wulf\", 1)",
            "s.ron:4: unknown species `wulf`; the nearest known is `wolf`",
        ),
        (
            "view_range: 9",
            "speed: 0",
            "s.ron:2: `wolf`: a speed of 0 is not allowed",
        ),
    ] {
        let error =
            SpeciesList::from_ron("s.ron", SPECIES.replace(old, new).as_bytes()).unwrap_err();
        assert!(error.to_string().starts_with(expected), "{error}");
    }
}

#[test]
fn a_damaged_domain_is_refused_in_one_line_or_runs() {
    let sim = std::cell::RefCell::new(workshop());
    sim.borrow_mut().spawn(at(0, 0), Mind::new("woodcutter"));
    proptest!(seeded(2_000), |(at in 0..DOMAIN.len(), removed in 0..6_usize, inserted in "[ -~]{0,2}|[0-9]{1,12}")| {
        let sim = &mut *sim.borrow_mut();
        let text = format!("{}{inserted}{}", &DOMAIN[..at], &DOMAIN[(at + removed).min(DOMAIN.len())..]);
        match add(sim, &text) {
            Ok(()) => sim.run(3),
            Err(message) => prop_assert!(message.starts_with("a.ron") && !message.contains('\n'), "{}", message),
        }
    });
}
