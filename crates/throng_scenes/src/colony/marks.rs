//! What is planned on each cell, and the job that goes with it.

use super::{Colony, counted, refusal::check_ground};
use bevy_app::App;
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_platform::collections::HashMap;
use bevy_throng::{
    job::{ItemKind, Job, JobKind},
    prelude::*,
    state::ModelId,
};
use serde::{Deserialize, Serialize};
use std::{sync::LazyLock, time::Duration};

/// The kinds of job, for which a colonist has priorities.
pub const TRADES: [&str; 6] = ["cook", "farm", "build", "haul", "chop", "mine"];
/// The kinds of item.
pub const GOODS: [&str; 4] = ["log", "stone", "grain", "meal"];

/// What the fire takes for one round of cooking.
const INGREDIENTS: [(&str, u32); 2] = [("grain", 4), ("log", 1)];

/// What can be planned on a cell.
// Saves hold the position of a variant, so new ones go last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Labour {
    /// Felling a tree.
    Chop,
    /// Breaking rock or a wall, or taking a bed apart.
    Mine,
    /// Building a wall.
    Wall,
    /// Building a door.
    Door,
    /// Building a bed.
    Bed,
    /// A field that is bare.
    Sow,
    /// A field that is growing, and has no job.
    Grow,
    /// A field that is ripe.
    Reap,
    /// The fire.
    Cook,
    /// A bed that stands, and has no job.
    Rest,
}

/// A plan on one cell. Its entity is also the job.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[component(immutable)]
#[require(ModelId)]
pub struct Mark {
    /// What is planned.
    pub labour: Labour,
    /// Where.
    pub cell: Cell,
    pub(super) settlement: u32,
}

impl Saved for Mark {
    const NAME: &'static str = "mark";
}

/// On a mark or a stockpile of the player's settlement that its overseer has made, and may take back.
#[derive(Component, Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Overseen;

impl Saved for Overseen {
    const NAME: &'static str = "overseen";
    // It shows in the hash as soon as it matters, by the marks that go.
    const IS_HASHED: bool = false;
}

/// The [`Mark`] of each cell.
#[derive(Resource, Default)]
pub struct Marks(HashMap<Cell, (Entity, Labour)>);

impl Marks {
    /// The entity and what is planned.
    pub fn at(&self, cell: Cell) -> Option<(Entity, Labour)> {
        self.0.get(&cell).copied()
    }
}

impl Labour {
    /// A field, at each of its stages.
    pub const FIELDS: [Self; 3] = [Self::Sow, Self::Grow, Self::Reap];

    /// The goods that building it takes.
    pub fn cost(self) -> Option<(&'static str, u32)> {
        match self {
            Self::Wall => Some(("stone", 2)),
            Self::Door => Some(("log", 3)),
            Self::Bed => Some(("log", 5)),
            _ => None,
        }
    }

    /// The goods that it brings.
    pub fn gain(self) -> Option<(&'static str, u32)> {
        match self {
            Self::Chop => Some(("log", 4)),
            Self::Mine => Some(("stone", 4)),
            Self::Reap => Some(("grain", 2)),
            Self::Cook => Some(("meal", 2)),
            _ => None,
        }
    }

    /// What a meal is made of, as a sentence.
    pub fn recipe() -> String {
        let words = |(good, amount): (&str, u32)| counted(amount, good);
        let meals = Self::Cook.gain().map(words).unwrap_or_default();
        let ingredients = INGREDIENTS.map(words).join(" and ");
        format!("The fire cooks {meals} from {ingredients}.")
    }

    /// What a sentence about it begins with.
    pub fn subject(self) -> &'static str {
        match self {
            Self::Chop => "A tree to chop",
            Self::Mine => "A place to mine",
            Self::Wall => "A planned wall",
            Self::Door => "A planned door",
            Self::Bed => "A planned bed",
            Self::Sow => "A bare field",
            Self::Grow => "A growing field",
            Self::Reap => "A ripe field",
            Self::Cook => "The cooking fire",
            Self::Rest => "A bed",
        }
    }

    /// Whether it can be planned on a cell that has no mark.
    pub fn suits(self, grid: &Grid, cell: Cell) -> bool {
        check_ground(self, cell, grid).is_ok()
    }

    pub(super) fn source_of(good: &str) -> Option<Self> {
        [Self::Chop, Self::Mine, Self::Reap]
            .into_iter()
            .find(|labour| labour.gain().is_some_and(|gain| gain.0 == good))
    }

    pub(super) fn job(self, zone: Entity, cell: Cell) -> Option<Job> {
        // Looking a name up takes a lock, and a large colony posts many jobs.
        static KINDS: LazyLock<([JobKind; 6], [ItemKind; 4])> =
            LazyLock::new(|| (TRADES.map(Into::into), GOODS.map(Into::into)));
        let ([cook, farm, build, _, chop, mine], goods) = *KINDS;
        let kind = |good: &str| goods.into_iter().find(|kind| kind.name() == good);
        let job = |kind, seconds| Job::new(kind, zone, cell).taking(Duration::from_secs(seconds));
        let mut job = match self {
            Self::Chop => job(chop, 14).leaving(Terrain::GROUND),
            Self::Mine => job(mine, 16).leaving(Terrain::GROUND),
            Self::Wall => job(build, 8).leaving(Terrain::WALL).with_priority(1),
            Self::Door => job(build, 8).leaving(Terrain::DOOR).with_priority(1),
            Self::Bed => job(build, 12).with_priority(1),
            Self::Sow => job(farm, 6),
            Self::Reap => job(farm, 5).with_priority(1),
            Self::Cook => job(cook, 10).repeating().with_priority(2),
            Self::Grow | Self::Rest => return None,
        };
        let ingredients = INGREDIENTS.into_iter().filter(|_| self == Self::Cook);
        for (good, amount) in ingredients.chain(self.cost()) {
            job = job.needing(kind(good)?, amount);
        }
        if let Some((good, amount)) = self.gain() {
            job = job.yielding(kind(good)?, amount);
        }
        Some(job)
    }
}

/// Posts and cancels marks.
#[derive(SystemParam)]
pub(crate) struct Office<'w, 's> {
    pub(super) colony: ResMut<'w, Colony>,
    pub(super) marks: ResMut<'w, Marks>,
    pub(super) commands: Commands<'w, 's>,
    pub(super) overseen: Query<'w, 's, (), With<Overseen>>,
}

impl Office<'_, '_> {
    /// Plans on a cell, if that suits and is free. Returns whether it did.
    pub(super) fn plan(
        &mut self,
        grid: &Grid,
        labour: Labour,
        cell: Cell,
        settlement: usize,
    ) -> bool {
        let is_free = labour.suits(grid, cell) && self.marks.at(cell).is_none();
        is_free
            .then(|| self.post(labour, cell, settlement))
            .is_some()
    }

    pub(super) fn post(&mut self, labour: Labour, cell: Cell, settlement: usize) -> Entity {
        let mark = Mark {
            labour,
            cell,
            settlement: settlement as u32,
        };
        let entity = match labour.job(self.colony.zone, cell) {
            Some(job) => self.commands.spawn((mark, job)).id(),
            None => self.commands.spawn(mark).id(),
        };
        // At once, so that one run of a system does not plan twice on a cell.
        self.marks.0.insert(cell, (entity, labour));
        entity
    }

    /// Posts what comes next on a field, which stays the player's or the overseer's.
    pub(super) fn post_after(&mut self, earlier: Entity, mark: Mark, labour: Labour) -> Entity {
        let next = self.post(labour, mark.cell, mark.settlement as usize);
        if self.overseen.contains(earlier) {
            self.commands.entity(next).insert(Overseen);
        }
        next
    }

    pub(super) fn cancel(&mut self, cell: Cell) {
        if let Some((entity, _)) = self.marks.at(cell).filter(|mark| mark.1 != Labour::Cook) {
            self.forget(cell);
            self.commands.entity(entity).try_despawn();
        }
    }

    pub(super) fn forget(&mut self, cell: Cell) {
        self.marks.0.remove(&cell);
    }
}

pub(super) fn build(app: &mut App) {
    app.init_resource::<Marks>()
        .save_component::<Mark>()
        .save_component::<Overseen>()
        .add_observer(
            |new: On<Insert, Mark>, all: Query<&Mark>, mut marks: ResMut<Marks>| {
                marks.0.extend(
                    all.get(new.entity)
                        .map(|mark| (mark.cell, (new.entity, mark.labour))),
                );
            },
        )
        .add_observer(
            |old: On<Remove, Mark>, all: Query<&Mark>, mut marks: ResMut<Marks>| {
                if let Ok(mark) = all.get(old.entity)
                    && marks.at(mark.cell).is_some_and(|own| own.0 == old.entity)
                {
                    marks.0.remove(&mark.cell);
                }
            },
        );
}
