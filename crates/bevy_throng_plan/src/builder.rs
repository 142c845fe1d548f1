//! Writing a domain in Rust.

use super::{
    Aim, Argument, Compound, Condition, Domain, Fact, Method, Step,
    fact::{FactType, FactValueType},
    spec::{Choice, FactSpec, StepSpec},
};
use bevy_throng_core::action::Action;
use ron::value::RawValue;
use throng_text::{ron_text::first_version, symbol::Symbol};

impl Domain {
    /// An empty domain.
    #[track_caller]
    pub fn new(name: &str) -> Self {
        Self {
            version: first_version(),
            name: name.into(),
            facts: Vec::new(),
            tasks: Vec::new(),
            source: Default::default(),
        }
    }

    /// Declares a fact that each agent has. It starts as false, 0 or no target.
    #[track_caller]
    pub fn fact<T: FactValueType>(self, fact: Fact<T>) -> Self {
        self.declare(match T::TYPE {
            FactType::Bool => FactSpec::Bool(fact.named()),
            FactType::Number => FactSpec::Number(fact.named()),
            FactType::Target => FactSpec::Target(fact.named()),
        })
    }

    /// Declares a number from 0 to 100 that rises by itself, at no cost per tick.
    #[track_caller]
    pub fn need(self, fact: Fact<i32>, rise_per_minute: f32) -> Self {
        self.declare(FactSpec::Need(fact.named(), rise_per_minute))
    }

    /// Declares a truth that all agents of a zone share. Plans read it, and only the game sets it.
    #[track_caller]
    pub fn zone_bool(self, fact: Fact<bool>) -> Self {
        self.declare(FactSpec::ZoneBool(fact.named()))
    }

    /// The same for a number.
    #[track_caller]
    pub fn zone_number(self, fact: Fact<i32>) -> Self {
        self.declare(FactSpec::ZoneNumber(fact.named()))
    }

    /// Adds a task.
    pub fn task(mut self, task: Compound) -> Self {
        self.tasks.push(task);
        self
    }

    fn declare(mut self, fact: FactSpec) -> Self {
        self.facts.push(fact);
        self
    }
}

impl Compound {
    /// Tries its methods in the order written. An earlier one ranks higher.
    #[track_caller]
    pub fn ordered(name: &str) -> Self {
        Self::new(name.into(), Choice::Ordered)
    }

    /// Tries its methods in a random order, with their scores as weights. All rank the same.
    #[track_caller]
    pub fn random(name: &str) -> Self {
        Self::new(name.into(), Choice::Random)
    }

    /// Tries its methods from the highest score down. A higher score ranks higher.
    #[track_caller]
    pub fn utility(name: &str) -> Self {
        Self::new(name.into(), Choice::Utility)
    }

    /// In a [`utility`](Self::utility) task, adds this to the score of the method that is running, so
    /// that two scores that keep crossing do not keep interrupting each other; 0.
    pub fn inertia(self, score: u32) -> Self {
        let inertia = Some(score);
        Self { inertia, ..self }
    }

    /// Adds a parameter. `$name` then stands for it in any name or number of the task, and as a
    /// whole string in an action's data.
    #[track_caller]
    pub fn parameter(mut self, name: &str) -> Self {
        self.parameters.push(name.into());
        self
    }

    /// Adds a method.
    pub fn method(mut self, method: Method) -> Self {
        self.methods.push(method);
        self
    }

    fn new(name: Symbol, choice: Choice) -> Self {
        Self {
            name,
            parameters: Vec::new(),
            choice,
            inertia: None,
            methods: Vec::new(),
        }
    }
}

impl Method {
    /// A method that always applies and does nothing.
    #[track_caller]
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            when: Vec::new(),
            during: Vec::new(),
            score: None,
            score_per: Vec::new(),
            priority: None,
            steps: Vec::new(),
        }
    }

    /// Must hold when planning, and again when the method begins.
    pub fn when(mut self, condition: Condition) -> Self {
        self.when.push(condition.0);
        self
    }

    /// Must hold when planning and for as long as the method runs, or the plan is dropped.
    pub fn during(mut self, condition: Condition) -> Self {
        self.during.push(condition.0);
        self
    }

    /// The fixed part of the score; 1.
    pub fn score(self, score: i32) -> Self {
        let score = Some(score);
        Self { score, ..self }
    }

    /// Adds the fact's value times `factor` to the score.
    #[track_caller]
    pub fn score_per(mut self, fact: Fact<i32>, factor: i32) -> Self {
        self.score_per.push((fact.named(), factor));
        self
    }

    /// The priority of the method's own actions; −10, so that a game's orders come first.
    pub fn priority(self, priority: i8) -> Self {
        let priority = Some(priority);
        Self { priority, ..self }
    }

    /// Adds a step.
    pub fn then(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }
}

impl Step {
    /// Does another task.
    #[track_caller]
    pub fn task(name: &str) -> Self {
        Self(StepSpec::Do(name.into()))
    }

    /// Does a task that has parameters.
    #[track_caller]
    pub fn call(name: &str, arguments: impl IntoIterator<Item = Argument>) -> Self {
        let values = arguments.into_iter().map(|argument| argument.0);
        Self(StepSpec::Call(name.into(), values.collect()))
    }

    /// Walks there. A move that is aimed at a fact turns when the fact gets another target.
    pub fn go_to(to: Aim) -> Self {
        Self(StepSpec::GoTo {
            to: to.0,
            within: 0,
            run: false,
            in_sight: false,
            timeout: None,
        })
    }

    /// Waits for a random time between two numbers of seconds.
    #[track_caller]
    pub fn wait(min: impl Into<Argument>, max: impl Into<Argument>) -> Self {
        Self(StepSpec::Wait(min.into().0, max.into().0))
    }

    /// Runs an action to its end.
    #[track_caller]
    pub fn act<A: Action>(action: A) -> Self {
        Self::action(&action, false)
    }

    /// Runs an action until it is [`ready`](bevy_throng_core::action::RunningAction::ready), and keeps it
    /// running until the method ends, however that is. [`Aim::held`] names what it found.
    ///
    /// A method that begins with holds interrupts a running plan only once they are all ready.
    #[track_caller]
    pub fn hold<A: Action>(action: A) -> Self {
        Self::action(&action, true)
    }

    /// Goes on only if the action gets ready, and then lets go of it: "is there a free bed?".
    #[track_caller]
    pub fn ask<A: Action>(action: A) -> Self {
        let (action, with) = (A::NAME.into(), written(&action));
        Self(StepSpec::Ask {
            action,
            with,
            at: None,
        })
    }

    /// Does these moves, waits and actions, and does them again until the method's latest hold has
    /// succeeded. That may aim itself elsewhere for each round, as a job does.
    pub fn while_held(steps: impl IntoIterator<Item = Self>) -> Self {
        Self(StepSpec::WhileHeld(steps.into_iter().collect()))
    }

    /// Names a hold, for [`Aim::named`]. It changes no other kind of step.
    #[track_caller]
    pub fn named(mut self, text: &str) -> Self {
        if let StepSpec::Act {
            name, hold: true, ..
        } = &mut self.0
        {
            *name = Some(text.into());
        }
        self
    }

    /// Runs moves, waits and actions side by side, until all have succeeded or one fails.
    pub fn together(steps: impl IntoIterator<Item = Self>) -> Self {
        Self(StepSpec::Together(steps.into_iter().collect()))
    }

    /// Ends a move within this many cells. It changes no other kind of step.
    pub fn within(mut self, range: u16) -> Self {
        if let StepSpec::GoTo { within, .. } = &mut self.0 {
            *within = range;
        }
        self
    }

    /// Ends a move only where its target can be seen. It changes no other kind of step.
    pub fn in_sight(mut self) -> Self {
        if let StepSpec::GoTo { in_sight, .. } = &mut self.0 {
            *in_sight = true;
        }
        self
    }

    /// Makes a move run. It changes no other kind of step.
    pub fn running(mut self) -> Self {
        if let StepSpec::GoTo { run, .. } = &mut self.0 {
            *run = true;
        }
        self
    }

    /// Aims an action. It changes no other kind of step.
    pub fn at(mut self, aim: Aim) -> Self {
        if let StepSpec::Act { at, .. } | StepSpec::Ask { at, .. } = &mut self.0 {
            *at = Some(aim.0);
        }
        self
    }

    /// Fails a move or an action after so many seconds. It changes no other kind of step.
    #[track_caller]
    pub fn timeout(mut self, seconds: impl Into<Argument>) -> Self {
        if let StepSpec::Act { timeout, .. } | StepSpec::GoTo { timeout, .. } = &mut self.0 {
            *timeout = Some(seconds.into().0);
        }
        self
    }

    #[track_caller]
    fn action<A: Action>(action: &A, hold: bool) -> Self {
        Self(StepSpec::Act {
            action: A::NAME.into(),
            with: written(action),
            at: None,
            timeout: None,
            hold,
            name: None,
        })
    }
}

fn written(action: &impl Action) -> Option<Box<RawValue>> {
    let text = throng_text::ron_text::options().to_string(action).ok()?;
    RawValue::from_boxed_ron(text.into()).ok()
}
