//! Random valid files against plain oracles.

use crate::add_domain;
use bevy_throng::mob::{SpawnArea, Species, SpeciesList, ThinkMode};
use proptest::prelude::*;
use serde::de::IgnoredAny;
use throng_scenes::{Rules, SceneConfig};
use throng_tests::{Sim, config, seeded};
use throng_text::ron_text::parse_ron;

/// Literals that hold brackets, quotes and the starts of comments.
const LITERALS: &[&str] = &[
    r#""(((""#,
    r#""]]]""#,
    r#""\\""#,
    r#""\"(""#,
    "\"(\n(\"",
    r#""//""#,
    r#""/*""#,
    "'('",
    "')'",
    "'\"'",
    r"'\''",
    "'''",
    r"'\\'",
    r#"r"\""#,
    r##"r#""("#"##,
    r###"r##""#)"##"###,
    r#"b"(""#,
    "b'['",
    "r#far",
    "'ä'",
];
const GAPS: &[&str] = &[
    "",
    " ",
    "\r\n",
    "// ((\"\n",
    "/* )) ' */",
    "/* /* ( */ \" */",
    "/*/ ( */",
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn only_real_brackets_count_as_nesting(
        levels in prop::collection::vec((prop::sample::select(LITERALS), prop::sample::select(GAPS)), 60..70),
    ) {
        let opening: String = levels.iter().map(|(value, gap)| format!("[{gap}{value},")).collect();
        let error = parse_ron::<IgnoredAny>(&(opening + &"]".repeat(levels.len()))).err();
        let expected = (levels.len() > 64).then_some("brackets nest too deep".into());
        prop_assert_eq!(error.map(|error| error.cause), expected);
    }

    #[test]
    fn a_scene_reads_back(
        (agents, seed, hour) in (0..=8_000_000_u64, any::<u64>(), 0..24_u8),
        (players, presence_grid) in (prop::option::of(0..=100_000_u64), any::<bool>()),
        rules in prop::sample::select(&[Rules::Wander, Rules::Village, Rules::Dungeon, Rules::Colony][..]),
        think in prop::sample::select(&[ThinkMode::Near, ThinkMode::Zone][..]),
        map in "[a-zö地( \"']{1,9}",
        gap in prop::sample::select(GAPS),
    ) {
        let text = format!(
            "Scene({gap}version: 3, rules: {rules:?}, agents: {agents},{gap}seed: {seed}, hour: {hour}, map: {map:?}, \
             players: {players:?}, presence_grid: {presence_grid}, think: {think:?}){gap}"
        );
        let mut scene = config(rules, agents, seed);
        (scene.hour, scene.players, scene.think) = (hour, players, think);
        (scene.presence_grid, scene.map) = (presence_grid, Some(format!("in/{map}").into()));
        prop_assert_eq!(SceneConfig::from_ron("in/a.ron", text.as_bytes()), Ok(scene));
    }

    #[test]
    fn a_species_reads_back_exactly_when_its_figures_are_in_range(
        (range, seconds, speed, assist) in (-99..1_200_i32, -9.0..99_f32, 0.5..700_f32, any::<bool>()),
    ) {
        let text = format!(
            "(name: \"Bär\", view_range: {range}, corpse_time: {seconds:?}, speed: {speed:?}, assist: {assist})"
        );
        let is_valid = (0..=1_000).contains(&range) && seconds >= 0.0 && speed <= 600.0;
        let list = SpeciesList::from_ron("a.ron", format!("(species: [{text}])").as_bytes());
        prop_assert_eq!(list.is_ok(), is_valid);
        if is_valid {
            let read: Species = parse_ron(&text).unwrap();
            let figures = (read.view_range.into(), read.corpse_time, read.speed, read.assist);
            prop_assert_eq!(figures, (range, seconds, speed, assist));
        }
    }

    #[test]
    fn a_spawn_area_reads_back(count: u32, from: (u16, u16), to: (u16, u16), level: u16) {
        let text = format!("(species: \"wolf\", count: {count}, from: {from:?}, to: {to:?}, level: {level})");
        let read: SpawnArea = parse_ron(&text).unwrap();
        prop_assert_eq!((read.count, read.from, read.to, read.level), (count, from, to, level));
    }
}

#[test]
fn a_domain_is_accepted_exactly_when_all_its_tasks_can_end() {
    const TASKS: usize = 5;
    let sim = std::cell::RefCell::new(Sim::open(4));
    let methods = prop::collection::vec(prop::collection::vec(0..TASKS, 0..3), 1..3);
    proptest!(seeded(300), |(tasks in prop::collection::vec(methods, TASKS))| {
        let method = |calls: &Vec<usize>| {
            let steps: String = calls.iter().map(|task| format!("Do(\"{task}\"),")).collect();
            format!("(name: \"m\", steps: [{steps}]),")
        };
        let written: String = tasks.iter().enumerate().map(|(name, methods)| {
            format!("(name: \"{name}\", methods: [{}]),", methods.iter().map(method).collect::<String>())
        }).collect();
        let mut ends = [false; TASKS];
        for task in (0..TASKS * TASKS).map(|turn| turn % TASKS) {
            ends[task] = tasks[task].iter().any(|calls| calls.iter().all(|&called| ends[called]));
        }
        let added = add_domain(&mut sim.borrow_mut(), &format!("(name: \"d\", tasks: [{written}])"));
        let expected = ends.contains(&false).then_some(true);
        prop_assert_eq!(added.err().map(|error| error.contains("can never end")), expected);
    });
}
