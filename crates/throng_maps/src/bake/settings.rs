//! For whom a level is baked, and why it may not be.

use serde::{Deserialize, Serialize};
use throng_nav::{Footing, GridError, MAX_SIDE};

/// The most cells' sides that an agent's height, a step or a drop may be.
const LONGEST: f64 = 100.0;

/// How triangles become cells. Lengths are in the units of the mesh. An agent is one cell wide.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BakeSettings {
    /// The side of a cell; 0.6.
    pub cell_size: f64,
    /// How much air an agent needs over a floor; 2.
    pub agent_height: f64,
    /// The highest step that it climbs; 0.9.
    pub step: f64,
    /// The steepest slope that it walks, in degrees; 45.
    pub slope: f64,
    /// The highest ledge that it drops from, one way; 0, for none.
    pub drop: f64,
}

impl Default for BakeSettings {
    fn default() -> Self {
        Self {
            cell_size: 0.6,
            agent_height: 2.0,
            step: 0.9,
            slope: 45.0,
            drop: 0.0,
        }
    }
}

/// Why a level was not baked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum BakeError {
    /// A setting is out of its range.
    #[error("`{name}` is {value}, and must be {wanted}")]
    Setting {
        /// The field of [`BakeSettings`].
        name: &'static str,
        /// What it is.
        value: f64,
        /// What it may be.
        wanted: &'static str,
    },
    /// There is no triangle at all.
    #[error("the level has no faces")]
    NoFaces,
    /// A mesh, which is named if it has a name, has a corner that is NaN or infinite.
    #[error("{0} has a vertex that is not a finite number")]
    NotFinite(String),
    /// A triangle of a mesh names a corner that the mesh lacks.
    #[error("{0} has a face with a vertex that it lacks")]
    NoSuchVertex(String),
    /// It is far too large for the size of a cell, or lies too far out for that.
    #[error(
        "the level spans {:.0} × {:.0} × {:.0} units, which is too large for cells of {cell_size}: a map has \
         {MAX_SIDE} cells a side at most. Set a larger cell size, or leave out {largest}",
        extent[0], extent[1], extent[2]
    )]
    TooLarge {
        /// Along X, Y and Z.
        extent: [f64; 3],
        /// That of the settings.
        cell_size: f64,
        /// The widest mesh.
        largest: String,
    },
    /// Its faces lie so many deep that baking would take too long.
    #[error("the level's faces cover too many cells: set a larger cell size")]
    TooDense,
    /// It needs more memory than there is.
    #[error("{0}")]
    Memory(String),
    /// Its floors need more levels or cells than a grid has.
    #[error(transparent)]
    Grid(#[from] GridError),
    /// Nothing can be stood on.
    #[error(
        "the level has no floor that is a cell wide, level enough and with room above: Y must be up, the \
         faces must point up, and the cell size must suit its units"
    )]
    NoFloor,
}

/// The settings in the units of a [`Footing`].
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) height: i32,
    pub(super) step: i32,
    /// The most by which neighbouring samples of one floor differ.
    pub(super) sample_rise: i32,
    /// The same for the centres of neighbouring cells.
    pub(super) rise: i32,
    pub(super) drop: i32,
    /// The least upward part of the unit normal of a floor.
    pub(super) flatness: f64,
}

impl BakeSettings {
    pub(super) fn limits(&self) -> Result<Limits, BakeError> {
        let Self {
            cell_size,
            agent_height,
            step,
            slope,
            drop,
        } = *self;
        let in_cells = |length: f64| length / cell_size;
        let rules = [
            (
                "cell_size",
                cell_size,
                "above 0",
                (1e-9..1e12).contains(&cell_size),
            ),
            (
                "agent_height",
                agent_height,
                "from a hundredth of a cell to 100 cells",
                (0.01..=LONGEST).contains(&in_cells(agent_height)),
            ),
            (
                "step",
                step,
                "0 or more, and less than `agent_height`",
                (0.0..agent_height).contains(&step),
            ),
            (
                "slope",
                slope,
                "from 0 to 85 degrees",
                (0.0..=85.0).contains(&slope),
            ),
            (
                "drop",
                drop,
                "from 0 to 100 cells",
                (0.0..=LONGEST).contains(&in_cells(drop)),
            ),
        ];
        if let Some(&(name, value, wanted, _)) = rules.iter().find(|rule| !rule.3) {
            return Err(BakeError::Setting {
                name,
                value,
                wanted,
            });
        }
        let units = |cells: f64| (cells * f64::from(Footing::PER_CELL)).round() as i32;
        // Each height is rounded, so a step of just the limit may come out a unit higher.
        let (step, climb) = (units(in_cells(step)) + 1, units(slope.to_radians().tan()));
        Ok(Limits {
            height: units(in_cells(agent_height)) - 1,
            step,
            sample_rise: step.max(climb / super::SAMPLES as i32 + 2),
            rise: step + climb + 1,
            drop: units(in_cells(drop)),
            flatness: slope.to_radians().cos() - 1e-6,
        })
    }
}
