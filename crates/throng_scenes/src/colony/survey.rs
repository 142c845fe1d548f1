//! Looking over the player's settlement for what is stuck, and for what to do next. It only reads.

use super::{
    Advice, Colony, Fate, Labour, Mark, Marks, Snag, counted,
    verdict::{HOME_RANGE, LARGEST_ROOM, check_bed},
};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_throng::{
    job::{Items, Jobs, Stow},
    prelude::*,
    spatial::Dead,
};
use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

/// One cell of field feeds so many.
const FED_BY_A_FIELD: u32 = 2;

/// A plan that nobody can work on, or a bed that does not count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holdup {
    /// Where.
    pub cell: Cell,
    /// What is planned or stands there.
    pub labour: Labour,
    /// Why.
    pub snag: Snag,
    /// Whether other work that is under way will end it, so that the player need do nothing.
    pub is_passing: bool,
}

impl fmt::Display for Holdup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self.labour.subject();
        match (self.is_passing, &self.snag) {
            (true, &Snag::Lacks(good, amount)) => {
                let goods = counted(amount, good);
                write!(f, "{subject} waits for {goods}, and more is on the way.")
            }
            (true, _) => write!(f, "{subject} waits for the work around it."),
            (false, snag) => write!(f, "{subject} {snag}"),
        }
    }
}

/// The state of the player's settlement, as a player needs to know it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Survey {
    /// In the order of their cells.
    pub holdups: Vec<Holdup>,
    /// What to do next.
    pub advice: Advice,
}

/// Makes a [`Survey`]. It needs the resource [`Colony`].
#[derive(SystemParam)]
pub struct Surveyor<'w, 's> {
    colony: Res<'w, Colony>,
    marks: Res<'w, Marks>,
    zones: Res<'w, Zones>,
    items: Res<'w, Items>,
    jobs: Jobs<'w, 's>,
    plans: Query<'w, 's, (Entity, &'static Mark)>,
    living: Query<'w, 's, (Entity, &'static Position, Has<Drafted>), Without<Dead>>,
}

impl Surveyor<'_, '_> {
    /// It asks each colonist about each of the player's plans, so call it a few times a second at most.
    pub fn survey(&self) -> Survey {
        let Some((grid, camp)) = self.zones.grid(self.colony.zone).zip(self.colony.camp()) else {
            return Survey::default();
        };
        let plans = Vec::from_iter(self.plans.iter().filter(|(_, mark)| mark.settlement == 0));
        let colonists = self.living.iter_many(self.colony.colonists());
        let colonists = Vec::from_iter(colonists.map(|(_, at, _)| at.cell()));
        let (mut holdups, mut going) = (BTreeMap::new(), Vec::new());
        for &(job, mark) in &plans {
            let Mark { labour, cell, .. } = *mark;
            let snag = match labour {
                Labour::Rest => check_bed(grid, cell, camp, &colonists).err(),
                _ => self.snag(job),
            };
            let holdup = snag.map(|snag| Holdup {
                cell,
                labour,
                snag,
                is_passing: false,
            });
            match holdup {
                Some(holdup) => _ = holdups.insert(cell, holdup),
                None => going.push(*mark),
            }
        }
        excuse_what_is_dug_toward(&mut holdups, &going);
        let mut holdups = Vec::from_iter(holdups.into_values());
        self.excuse_what_is_coming(&mut holdups, &going, camp);
        let count = |labours: &[Labour]| {
            let meant = plans.iter().filter(|plan| labours.contains(&plan.1.labour));
            meant.count() as u32
        };
        let advice = self.advise(grid, camp, &holdups, count);
        Survey { holdups, advice }
    }

    fn snag(&self, job: Entity) -> Option<Snag> {
        let mut first: Option<Snag> = None;
        for (colonist, _, is_drafted) in self.living.iter_many(self.colony.colonists()) {
            let snag = Snag::of(self.jobs.why_not(colonist, job)?, is_drafted)?;
            first = first.into_iter().chain([snag]).min();
        }
        first
    }

    /// Goods that are being gathered will come, and so will the walls round a bed.
    fn excuse_what_is_coming(&self, holdups: &mut [Holdup], going: &[Mark], camp: Cell) {
        let is_going = |labour| going.iter().any(|mark| mark.labour == labour);
        let is_coming = |good| match Labour::source_of(good) {
            Some(Labour::Reap) => Labour::FIELDS.into_iter().any(is_going),
            source => source.is_some_and(is_going),
        };
        let stacks = Area::around(camp, HOME_RANGE)
            .cells()
            .flat_map(|cell| self.items.at(Stow::Cell(self.colony.zone, cell)));
        let forbidden = stacks.filter(|stack| stack.is_forbidden && stack.amount > 0);
        let forbidden = Vec::from_iter(forbidden.map(|stack| stack.kind.name()));
        for holdup in &mut *holdups {
            match holdup.snag {
                Snag::Lacks(good, _) if is_coming(good) => holdup.is_passing = true,
                Snag::Lacks(good, _) if forbidden.contains(&good) => {
                    holdup.snag = Snag::Forbidden(good)
                }
                _ => {}
            }
        }
        let [walls, doors] = [Labour::Wall, Labour::Door]
            .map(|labour| is_going(labour) || holdups.iter().any(|own| own.labour == labour));
        for holdup in holdups {
            holdup.is_passing |= match holdup.snag {
                Snag::Outdoors => walls || doors,
                Snag::NoDoor | Snag::ShutsIn => doors,
                Snag::NoWay => holdup.labour != Labour::Door && is_going(Labour::Door),
                _ => false,
            };
        }
    }

    fn advise(
        &self,
        grid: &Grid,
        camp: Cell,
        holdups: &[Holdup],
        count: impl Fn(&[Labour]) -> u32,
    ) -> Advice {
        let (standing, alive) = (self.colony.standing, self.colony.colonists().len() as u32);
        let is_housed = standing.beds_indoors >= alive;
        let (floor, has_door) = self.rooms(grid, camp);
        let fields = (alive.div_ceil(FED_BY_A_FIELD)).saturating_sub(count(&Labour::FIELDS));
        let beds = alive.saturating_sub(count(&[Labour::Bed, Labour::Rest]));
        let stuck = holdups
            .iter()
            .filter(|own| !(own.is_passing || is_housed && own.labour == Labour::Rest))
            .min_by_key(|own| own.labour != Labour::Cook);
        match (self.colony.seconds_to_raid(), stuck) {
            _ if alive == 0 => Advice::BeginAgain,
            _ if self.colony.has_overseer() => Advice::TakeOver,
            (None, _) => Advice::Fight,
            _ if fields > 0 => Advice::Sow(fields),
            _ if floor > 0 && !has_door => Advice::Door,
            (_, Some(holdup)) => Advice::Mend(holdup.clone()),
            _ if standing.fate == Some(Fate::Won) => Advice::PlayOn,
            (Some(seconds), _) if is_housed && standing.raids_survived == 0 => {
                Advice::Raid(seconds)
            }
            _ if floor < alive && !is_housed => Advice::Wall,
            _ if beds > 0 => Advice::Beds(beds),
            _ => self.shortfall(count).unwrap_or(Advice::Wait),
        }
    }

    /// How many cells lie in rooms once all walls and doors are built, and whether any room has a door.
    fn rooms(&self, grid: &Grid, camp: Cell) -> (u32, bool) {
        let home = Area::around(camp, HOME_RANGE);
        let to_be = |cell| match self.marks.at(cell) {
            Some((_, Labour::Wall)) => Some(Terrain::WALL),
            Some((_, Labour::Door)) => Some(Terrain::DOOR),
            _ => grid.terrain(cell),
        };
        let is_built = |cell| matches!(to_be(cell), Some(Terrain::WALL | Terrain::DOOR));
        let is_floor = |cell| grid.is_open(MoveClass::WALKER, cell) && !is_built(cell);
        let (mut seen, mut floor, mut has_door) = (BTreeSet::new(), 0, false);
        let beside = |cell: Cell| {
            let ways = [(1, 0), (0, 1), (-1, 0), (0, -1)].into_iter();
            ways.filter_map(move |(right, down)| cell.offset(right, down))
        };
        for start in home.cells().filter(|&cell| is_built(cell)).flat_map(beside) {
            if !is_floor(start) || !seen.insert(start) {
                continue;
            }
            let (mut open, mut size, mut is_entered) = (vec![start], 0, false);
            while let Some(cell) = open.pop() {
                size += if home.contains(cell) {
                    1
                } else {
                    LARGEST_ROOM + 1
                };
                for near in beside(cell).filter(|_| home.contains(cell)) {
                    is_entered |= to_be(near) == Some(Terrain::DOOR);
                    open.extend(Some(near).filter(|&near| is_floor(near) && seen.insert(near)));
                }
            }
            if size <= LARGEST_ROOM {
                floor += size as u32;
                has_door |= is_entered;
            }
        }
        (floor, has_door)
    }

    fn shortfall(&self, count: impl Fn(&[Labour]) -> u32) -> Option<Advice> {
        [Labour::Chop, Labour::Mine].into_iter().find_map(|source| {
            let (good, gain) = source.gain()?;
            let costs = [Labour::Wall, Labour::Door, Labour::Bed].map(|labour| {
                let cost = labour.cost().filter(|cost| cost.0 == good);
                cost.map_or(0, |cost| cost.1 * count(&[labour]))
            });
            let supply = self.colony.stock(good, &self.items, &self.marks)
                + u64::from(gain * count(&[source]));
            let lack = u64::from(costs.into_iter().sum::<u32>()).saturating_sub(supply);
            (lack > 0).then_some(Advice::Gather(good, lack as u32))
        })
    }
}

/// Rock or trees behind others that are being cleared will be reached.
fn excuse_what_is_dug_toward(holdups: &mut BTreeMap<Cell, Holdup>, going: &[Mark]) {
    let clears = |labour| matches!(labour, Labour::Chop | Labour::Mine);
    let faces = going.iter().filter(|mark| clears(mark.labour));
    let mut open = Vec::from_iter(faces.map(|mark| mark.cell));
    while let Some(cell) = open.pop() {
        for near in Area::around(cell, 1).cells() {
            if let Some(holdup) = holdups.get_mut(&near)
                && holdup.snag == Snag::NoWay
                && !std::mem::replace(&mut holdup.is_passing, true)
                && clears(holdup.labour)
            {
                open.push(near);
            }
        }
    }
}
