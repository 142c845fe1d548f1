//! Editable grids and optimal route search, with no engine attached.
//!
//! ```
//! use throng_nav::{Cell, Grid, Route, RouteQuery, Searcher, Terrain};
//!
//! let mut grid = Grid::open(8, 8)?;
//! grid.set_terrain(Cell::new(1, 0), Terrain::WALL)?;
//!
//! let (mut searcher, mut route) = (Searcher::default(), Route::default());
//! searcher.find(&grid, &RouteQuery::new(Cell::new(0, 0), Cell::new(2, 0)), &mut route)?;
//! assert_eq!(route.steps().count(), 4); // Around the wall: a diagonal never cuts a corner.
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Grid`] holds terrain, stairs, portals, and may have [`Heights`]. An [`Atlas`] holds several grids. A [`Searcher`]
//! finds the cheapest [`Route`] on either, at once or a slice of work at a time. The crate
//! `throng_maps` reads map files.

#![cfg_attr(docsrs, feature(doc_cfg))]

mod atlas;
mod cell;
mod class;
mod grid;
mod heights;
mod lanes;
mod layer;
mod likeness;
mod passages;
mod patch;
mod query;
mod range;
mod route;
mod search;
mod sight;
mod sites;
mod size;
mod steer;
mod terrain;
mod toll;

pub use atlas::{Atlas, MapId, Maps, Spot};
pub use cell::{Area, Cell, Direction};
pub use class::MoveClass;
pub use grid::{Grid, GridError};
pub use heights::{Footing, GridSpace, Heights};
pub use layer::{ClassView, Region};
pub use passages::LinkKind;
pub use patch::GridPatch;
pub use query::{Goal, RouteError, RouteQuery};
pub use route::{Route, RouteStep, Waypoint};
pub use search::{Field, GoalField, SearchStats, Searcher};
pub use sites::{Found, SiteQuery, SiteSearcher, Sites};
pub use size::{GridSize, MAX_CELLS, MAX_LEVELS, MAX_SIDE};
pub use steer::{STEER_STEP, SteerError, SteerQuery, Steered, Steerer};
pub use terrain::{Cost, Directions, Terrain, TerrainError, TerrainTable};
pub use toll::Toll;
