//! The planner against a plain recursive one, on random domains.

use crate::kit::*;
use proptest::{collection::vec, prelude::*};

const FACTS: [Fact<i32>; 3] = [Fact::new("a"), Fact::new("b"), Fact::new("c")];
const TASKS: usize = 4;

#[derive(Clone, Copy, Debug)]
enum PlainStep {
    Task(usize),
    Set(usize, i32),
    Add(usize, i32),
}

#[derive(Clone, Debug)]
struct PlainMethod {
    /// The fact, whether it must be at least or below, and the value.
    when: Vec<(usize, bool, i32)>,
    score_by: usize,
    steps: Vec<PlainStep>,
}

/// Whether each task goes by utility, and its methods.
type PlainDomain = Vec<(bool, Vec<PlainMethod>)>;

/// The methods chosen, depth first. `Err` if the search nears the planner's limits.
fn plan(
    domain: &PlainDomain,
    todo: &[(PlainStep, u8)],
    mut facts: [i32; 3],
    tries: &mut u32,
) -> Result<Option<Vec<String>>, ()> {
    let Some((&(step, depth), rest)) = todo.split_first() else {
        return Ok(Some(Vec::new()));
    };
    match step {
        PlainStep::Set(fact, value) => facts[fact] = value,
        PlainStep::Add(fact, value) => facts[fact] += value,
        PlainStep::Task(task) => {
            let mut methods: Vec<_> = domain[task].1.iter().enumerate().collect();
            methods.sort_by_key(|(_, method)| -facts[method.score_by] * i32::from(domain[task].0));
            for (number, method) in methods {
                *tries += 1;
                if *tries > 90 {
                    return Err(());
                }
                if depth < 32
                    && method
                        .when
                        .iter()
                        .all(|&(fact, at_least, value)| (facts[fact] >= value) == at_least)
                {
                    let steps = method.steps.iter().map(|&step| (step, depth + 1));
                    let todo: Vec<_> = steps.chain(rest.iter().copied()).collect();
                    if let Some(chosen) = plan(domain, &todo, facts, tries)? {
                        return Ok(Some([vec![format!("{task}.{number}")], chosen].concat()));
                    }
                }
            }
            return Ok(None);
        }
    }
    plan(domain, rest, facts, tries)
}

fn translate(plain: &PlainDomain) -> Domain {
    // The wait keeps the plan from being carried out before it is read.
    let root = Method::new("root")
        .then(Step::wait(9, 9))
        .then(Step::task("0"));
    let domain = FACTS
        .into_iter()
        .fold(Domain::new("test"), Domain::fact)
        .task(Compound::ordered("root").method(root));
    plain
        .iter()
        .enumerate()
        .fold(domain, |domain, (task, (is_utility, methods))| {
            let compound = if *is_utility {
                Compound::utility
            } else {
                Compound::ordered
            }(&task.to_string());
            domain.task(
                methods
                    .iter()
                    .enumerate()
                    .fold(compound, |compound, (number, plain)| {
                        let method = Method::new(&format!("{task}.{number}"))
                            .score_per(FACTS[plain.score_by], 1);
                        let tests = plain.when.iter().map(|&(fact, at_least, value)| {
                            if at_least {
                                FACTS[fact].at_least(value)
                            } else {
                                FACTS[fact].below(value)
                            }
                        });
                        let steps = plain.steps.iter().map(|step| match *step {
                            PlainStep::Task(task) => Step::task(&task.to_string()),
                            PlainStep::Set(fact, value) => FACTS[fact].set(value),
                            PlainStep::Add(fact, value) => FACTS[fact].increase(value),
                        });
                        compound.method(steps.fold(tests.fold(method, Method::when), Method::then))
                    }),
            )
        })
}

fn domains() -> impl Strategy<Value = PlainDomain> {
    let step = prop_oneof![
        (0..TASKS).prop_map(PlainStep::Task),
        (0..3_usize, 0..4).prop_map(|(fact, value)| PlainStep::Set(fact, value)),
        (0..3_usize, -1..3).prop_map(|(fact, value)| PlainStep::Add(fact, value)),
    ];
    let method = (
        vec((0..3_usize, any::<bool>(), 0..4), 0..3),
        0..3_usize,
        vec(step, 0..4),
    );
    let method = method.prop_map(|(when, score_by, steps)| PlainMethod {
        when,
        score_by,
        steps,
    });
    vec((any::<bool>(), vec(method, 2..4)), TASKS)
}

#[test]
fn the_planner_chooses_what_a_plain_recursive_one_does() {
    let sim = std::cell::RefCell::new(Sim::open(2));
    let mut config = seeded(2_000);
    config.max_global_rejects = u32::MAX;
    proptest!(config, |(plain in domains(), facts in [0..4, 0..4, 0..4])| {
        let sim = &mut *sim.borrow_mut();
        let expected = plan(&plain, &[(PlainStep::Task(0), 1)], facts, &mut 0);
        prop_assume!(expected.is_ok() && sim.app.add_domain(translate(&plain)).is_ok());
        let mind = FACTS.into_iter().zip(facts).fold(Mind::new("test"), |mind, (fact, value)| mind.with(fact, value));
        let agent = sim.spawn(at(0, 0), mind);
        sim.run(1);
        let lines = sim.read(move |minds: Minds| minds.explain(agent)).unwrap().lines;
        sim.world().despawn(agent);
        let chosen: Vec<_> = lines.into_iter().filter_map(|line| line.method).collect();
        prop_assert_eq!(Ok(chosen.split_first().map(|(_, below_root)| below_root.to_vec())), expected);
    });
}
