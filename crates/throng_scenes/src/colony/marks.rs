//! What is planned on each cell, and the job that goes with it.

use super::{Colony, map::rock};
use bevy_app::App;
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_platform::collections::HashMap;
use bevy_throng::{job::Job, prelude::*, state::ModelId};
use serde::{Deserialize, Serialize};
use std::{sync::LazyLock, time::Duration};

/// The kinds of job, for which a colonist has priorities.
pub const TRADES: [&str; 6] = ["cook", "farm", "build", "haul", "chop", "mine"];
/// The kinds of item.
pub const GOODS: [&str; 4] = ["log", "stone", "grain", "meal"];

/// What a bed takes, and gives back when it is taken apart.
pub(super) const LOGS_OF_A_BED: u32 = 5;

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
    pub(super) fn job(self, zone: Entity, cell: Cell) -> Option<Job> {
        type Names = (
            [bevy_throng::job::JobKind; 6],
            [bevy_throng::job::ItemKind; 4],
        );
        static NAMES: LazyLock<Names> =
            LazyLock::new(|| (TRADES.map(Into::into), GOODS.map(Into::into)));
        let ([cook, farm, build, _, chop, mine], [log, stone, grain, meal]) = *NAMES;
        let job = |kind, seconds| Job::new(kind, zone, cell).taking(Duration::from_secs(seconds));
        Some(match self {
            Self::Chop => job(chop, 14).yielding(log, 4).leaving(Terrain::GROUND),
            Self::Mine => job(mine, 16).yielding(stone, 4).leaving(Terrain::GROUND),
            Self::Wall => job(build, 8)
                .needing(stone, 2)
                .leaving(Terrain::WALL)
                .with_priority(1),
            Self::Door => job(build, 8)
                .needing(log, 3)
                .leaving(Terrain::DOOR)
                .with_priority(1),
            Self::Bed => job(build, 12).needing(log, LOGS_OF_A_BED).with_priority(1),
            Self::Sow => job(farm, 6),
            Self::Reap => job(farm, 5).yielding(grain, 2).with_priority(1),
            Self::Cook => job(cook, 10)
                .needing(grain, 4)
                .needing(log, 1)
                .yielding(meal, 2)
                .repeating()
                .with_priority(2),
            Self::Grow | Self::Rest => return None,
        })
    }

    /// Whether it can be planned on a cell that has no mark.
    pub fn suits(self, grid: &Grid, cell: Cell) -> bool {
        grid.terrain(cell).is_some_and(|terrain| match self {
            Self::Chop => terrain == Terrain::TREE,
            Self::Mine => {
                terrain == Terrain::WALL || terrain == Terrain::DOOR || Some(terrain) == rock(grid)
            }
            Self::Wall | Self::Door | Self::Bed => {
                terrain != Terrain::DOOR && grid.is_open(MoveClass::WALKER, cell)
            }
            Self::Sow => terrain == Terrain::GROUND,
            Self::Grow | Self::Reap | Self::Cook | Self::Rest => false,
        })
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
