//! Why a command of the player does nothing, and what a plan on an area would come to.

use super::{Labour, Marks, map::rock};
use bevy_throng::prelude::*;

/// The longest side of what one command covers.
const LONGEST_SIDE: u16 = 128;

/// Why a command does nothing, in a player's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Refusal {
    #[error("That is off the map.")]
    OffMap,
    #[error("No tree stands there.")]
    NoTree,
    #[error("There is no rock, wall, door or bed to mine there.")]
    NothingToMine,
    #[error("A tree is in the way. Chop it first.")]
    Tree,
    #[error("Rock is in the way. Mine it first.")]
    Rock,
    #[error("A wall is in the way. Mine it first.")]
    Wall,
    #[error("A door is in the way. Mine it first.")]
    Door,
    #[error("A bed is in the way. Mine takes it apart.")]
    Bed,
    #[error("A field is in the way. Cancel it first.")]
    Field,
    #[error("The fire is in the way.")]
    Fire,
    #[error("Another plan is in the way. Cancel it first.")]
    OtherPlan,
    #[error("That needs dry, firm ground.")]
    NoFooting,
    #[error("Grain grows only on grass.")]
    NoSoil,
    #[error("A door in a corner leads nowhere. Put it in a side.")]
    Corner,
    #[error("That is there already, or planned.")]
    Already,
    #[error("No plan, field or stockpile is there. Mine takes away what is built.")]
    NothingToCancel,
    #[error("No goods lie there.")]
    NoGoods,
    #[error("Select or draft some colonists first.")]
    NobodyChosen,
    #[error("No work is planned there. Draft colonists to send them anywhere.")]
    NotDrafted,
}

/// What planning a labour on an area comes to.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Estimate {
    /// The cells that get the plan.
    pub new: Vec<Cell>,
    /// Those that have it already, or what it would build.
    pub kept: Vec<Cell>,
    /// Those that cannot have it.
    pub refused: Vec<(Cell, Refusal)>,
}

impl Estimate {
    /// Walls go round the area's edge. Chopping and mining pass over bare cells, unless all are bare.
    pub fn of(labour: Labour, area: Area, grid: &Grid, marks: &Marks) -> Self {
        let mut estimate = Self::default();
        let Some(area @ Area { min, max }) = covered(grid, area) else {
            estimate.refused.push((area.min, Refusal::OffMap));
            return estimate;
        };
        let is_on_edge =
            |cell: &Cell| [min.x, max.x].contains(&cell.x) || [min.y, max.y].contains(&cell.y);
        for cell in area
            .cells()
            .filter(|cell| labour != Labour::Wall || is_on_edge(cell))
        {
            match check(labour, cell, grid, marks) {
                Ok(()) => estimate.new.push(cell),
                Err(Refusal::Already) => estimate.kept.push(cell),
                Err(refusal) => estimate.refused.push((cell, refusal)),
            }
        }
        let is_bare =
            |&(_, why): &(Cell, _)| matches!(why, Refusal::NoTree | Refusal::NothingToMine);
        if estimate.new.len() + estimate.kept.len() > 0 || !estimate.refused.iter().all(is_bare) {
            estimate.refused.retain(|cell| !is_bare(cell));
        }
        estimate
    }
}

/// The part of an area that a command works on.
pub(super) fn covered(grid: &Grid, Area { min, max }: Area) -> Option<Area> {
    let area = grid.size().clip(Area::new(min, max))?;
    area.intersection(Area::around(area.min, LONGEST_SIDE - 1))
}

fn check(labour: Labour, cell: Cell, grid: &Grid, marks: &Marks) -> Result<(), Refusal> {
    use Labour::*;
    let planned = marks.at(cell).map(|mark| mark.1);
    match (labour, planned, grid.terrain(cell)) {
        (Mine, Some(Rest), _) => return Ok(()),
        (Wall, Some(Door), _)
        | (Wall, None, Some(Terrain::WALL))
        | (Wall | Door, None, Some(Terrain::DOOR))
        | (Bed, Some(Rest), _)
        | (Sow, Some(Grow | Reap), _) => return Err(Refusal::Already),
        _ if planned == Some(labour) => return Err(Refusal::Already),
        _ => check_ground(labour, cell, grid)?,
    }
    match planned {
        None | Some(Wall) if labour == Door && is_corner(cell, grid, marks) => Err(Refusal::Corner),
        Some(Wall) if labour == Door => Ok(()),
        None => Ok(()),
        Some(Rest) => Err(Refusal::Bed),
        Some(Cook) => Err(Refusal::Fire),
        Some(Sow | Grow | Reap) => Err(Refusal::Field),
        Some(Chop | Mine | Wall | Door | Bed) => Err(Refusal::OtherPlan),
    }
}

/// Whether a labour suits the terrain of a cell.
pub(super) fn check_ground(labour: Labour, cell: Cell, grid: &Grid) -> Result<(), Refusal> {
    let terrain = grid.terrain(cell).ok_or(Refusal::OffMap)?;
    let is_rock = Some(terrain) == rock(grid);
    match (labour, terrain) {
        (Labour::Chop, Terrain::TREE)
        | (Labour::Mine, Terrain::WALL | Terrain::DOOR)
        | (Labour::Door, Terrain::WALL)
        | (Labour::Sow, Terrain::GROUND) => Ok(()),
        (Labour::Mine, _) if is_rock => Ok(()),
        (Labour::Chop, _) => Err(Refusal::NoTree),
        (Labour::Mine, _) => Err(Refusal::NothingToMine),
        (Labour::Grow | Labour::Reap | Labour::Cook | Labour::Rest, _) => Err(Refusal::Already),
        (_, Terrain::TREE) => Err(Refusal::Tree),
        (_, Terrain::WALL) => Err(Refusal::Wall),
        (_, Terrain::DOOR) => Err(Refusal::Door),
        _ if is_rock => Err(Refusal::Rock),
        (Labour::Sow, _) => Err(Refusal::NoSoil),
        _ if grid.is_open(MoveClass::WALKER, cell) => Ok(()),
        _ => Err(Refusal::NoFooting),
    }
}

/// Whether a wall turns here, built or planned.
fn is_corner(cell: Cell, grid: &Grid, marks: &Marks) -> bool {
    let is_wall = |near: Cell| {
        grid.terrain(near) == Some(Terrain::WALL)
            || marks.at(near).is_some_and(|mark| mark.1 == Labour::Wall)
    };
    let is_beside = |right, down| cell.offset(right, down).is_some_and(is_wall);
    is_wall(cell) && is_beside(-1, 0) != is_beside(1, 0) && is_beside(0, -1) != is_beside(0, 1)
}
