//! Terrain kinds, movement classes, and what each class pays for each kind.

use crate::MoveClass;
use serde::{Deserialize, Serialize};

/// What a cell is made of. A [`TerrainTable`] says what that means.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[cfg_attr(feature = "bevy_reflect", derive(bevy_reflect::Reflect))]
pub struct Terrain(pub(crate) u8);

impl Terrain {
    /// Open to all at normal cost.
    pub const GROUND: Self = Self(0);
    /// Closed to all; blocks sight.
    pub const WALL: Self = Self(1);
    /// Cost 7 on foot.
    pub const ROAD: Self = Self(2);
    /// Cost 30 on foot.
    pub const MUD: Self = Self(3);
    /// Closed to walkers.
    pub const WATER: Self = Self(4);
    /// Open only to flyers; does not block sight.
    pub const CHASM: Self = Self(5);
    /// Open to the built-in classes; blocks sight.
    pub const DOOR: Self = Self(6);
    /// Open only to flyers; blocks sight.
    pub const TREE: Self = Self(7);
    /// Indoor ground.
    pub const FLOOR: Self = Self(8);
    /// Wet ground at normal cost.
    pub const SHALLOWS: Self = Self(9);
    /// The look of a link's end. The link itself is made by [`Grid::link`](crate::Grid::link).
    pub const STAIRS: Self = Self(10);
    /// The empty air of an upper level: closed to all; does not block sight.
    pub const VOID: Self = Self(11);

    /// The kind's position in its table.
    #[inline]
    pub const fn index(self) -> u8 {
        self.0
    }
}

/// The time that a step into a cell takes, in tenths of normal. Zero closes the cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cost(pub u8);

impl Cost {
    /// The cell cannot be entered.
    pub const CLOSED: Self = Self(0);
    /// Plain ground.
    pub const NORMAL: Self = Self(10);
}

/// The neighbours that a class may step to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Directions {
    /// Along rows and columns.
    Four,
    /// Diagonals too, where both cells beside the diagonal are open.
    #[default]
    Eight,
}

/// Why a [`TerrainTable`] refused a new kind or class.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TerrainError {
    /// The name is in use.
    #[error("`{0}` is already in the terrain table")]
    NameTaken(String),
    /// There are 256 already.
    #[error("no room for `{0}`: a terrain table holds 256 kinds and 256 classes")]
    Full(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Kind {
    name: String,
    blocks_sight: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Class {
    name: String,
    directions: Directions,
    /// By terrain index. Kinds past the end are closed.
    costs: Vec<Cost>,
}

/// The terrain kinds and movement classes of a grid. The default holds the built-in ones.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TerrainTable {
    kinds: Vec<Kind>,
    classes: Vec<Class>,
}

/// Name, whether it blocks sight, and the cost for walkers, swimmers and flyers.
const BUILT_IN: [(&str, bool, [u8; 3]); 12] = [
    ("ground", false, [10, 10, 10]),
    ("wall", true, [0, 0, 0]),
    ("road", false, [7, 7, 10]),
    ("mud", false, [30, 30, 10]),
    ("water", false, [0, 10, 10]),
    ("chasm", false, [0, 0, 10]),
    ("door", true, [10, 10, 10]),
    ("tree", true, [0, 0, 10]),
    ("floor", false, [10, 10, 10]),
    ("shallows", false, [10, 10, 10]),
    ("stairs", false, [10, 10, 10]),
    ("void", false, [0, 0, 0]),
];

impl Default for TerrainTable {
    fn default() -> Self {
        let kinds = BUILT_IN.iter().map(|&(name, blocks_sight, _)| Kind {
            name: name.into(),
            blocks_sight,
        });
        let classes = ["walker", "swimmer", "flyer"].iter().enumerate();
        let classes = classes.map(|(column, &name)| Class {
            name: name.into(),
            directions: Directions::Eight,
            costs: BUILT_IN.iter().map(|row| Cost(row.2[column])).collect(),
        });
        Self {
            kinds: kinds.collect(),
            classes: classes.collect(),
        }
    }
}

impl TerrainTable {
    /// Adds a terrain kind that costs every present class the same.
    pub fn add_terrain(
        &mut self,
        name: &str,
        cost: Cost,
        blocks_sight: bool,
    ) -> Result<Terrain, TerrainError> {
        let terrain = Terrain(next_index(name, self.terrain(name), self.kinds.len())?);
        let name = name.into();
        self.kinds.push(Kind { name, blocks_sight });
        for class in 0..self.classes.len() {
            self.set_cost(MoveClass::at(class as u8), terrain, cost);
        }
        Ok(terrain)
    }

    /// Adds a movement class that starts with the costs of `like`.
    pub fn add_class(&mut self, name: &str, like: MoveClass) -> Result<MoveClass, TerrainError> {
        let class = MoveClass::at(next_index(name, self.class(name), self.classes.len())?);
        self.classes.push(Class {
            name: name.into(),
            directions: self.directions(like),
            costs: self.terrains().map(|kind| self.cost(like, kind)).collect(),
        });
        Ok(class)
    }

    /// Sets what a class pays for a kind. A class of another table is ignored.
    pub fn set_cost(&mut self, class: MoveClass, terrain: Terrain, cost: Cost) {
        if let Some(Class { costs, .. }) = self.classes.get_mut(usize::from(class.0)) {
            let index = usize::from(terrain.0);
            costs.resize(costs.len().max(index + 1), Cost::CLOSED);
            costs[index] = cost;
        }
    }

    /// Sets whether a class may step diagonally. A class of another table is ignored.
    pub fn set_directions(&mut self, class: MoveClass, directions: Directions) {
        if let Some(class) = self.classes.get_mut(usize::from(class.0)) {
            class.directions = directions;
        }
    }

    /// What a class pays for a kind; closed if the table lacks either.
    pub fn cost(&self, class: MoveClass, terrain: Terrain) -> Cost {
        let class = self.classes.get(usize::from(class.0));
        let cost = class.and_then(|class| class.costs.get(usize::from(terrain.0)));
        cost.copied().unwrap_or(Cost::CLOSED)
    }

    /// The neighbours that a class may step to.
    pub fn directions(&self, class: MoveClass) -> Directions {
        let class = self.classes.get(usize::from(class.0));
        class.map_or_else(Directions::default, |class| class.directions)
    }

    /// Whether a kind stops the line of sight.
    #[inline]
    pub fn blocks_sight(&self, terrain: Terrain) -> bool {
        let kind = self.kinds.get(usize::from(terrain.0));
        kind.is_none_or(|kind| kind.blocks_sight)
    }

    /// Every terrain kind, in index order.
    pub fn terrains(&self) -> impl Iterator<Item = Terrain> + use<> {
        (0..=u8::MAX).take(self.kinds.len()).map(Terrain)
    }

    /// Every movement class, in index order.
    pub fn classes(&self) -> impl Iterator<Item = MoveClass> + use<> {
        (0..=u8::MAX).take(self.classes.len()).map(MoveClass::at)
    }

    /// The kind of this name, whatever the letter case.
    pub fn terrain(&self, name: &str) -> Option<Terrain> {
        let matches = |found: &str| found.eq_ignore_ascii_case(name);
        self.terrains()
            .find(|&kind| self.terrain_name(kind).is_some_and(matches))
    }

    /// The class of this name, whatever the letter case.
    pub fn class(&self, name: &str) -> Option<MoveClass> {
        let matches = |found: &str| found.eq_ignore_ascii_case(name);
        self.classes()
            .find(|&class| self.class_name(class).is_some_and(matches))
    }

    /// The name of a kind of this table.
    pub fn terrain_name(&self, terrain: Terrain) -> Option<&str> {
        Some(&self.kinds.get(usize::from(terrain.0))?.name)
    }

    /// The name of a class of this table.
    pub fn class_name(&self, class: MoveClass) -> Option<&str> {
        Some(&self.classes.get(usize::from(class.0))?.name)
    }
}

fn next_index<T>(name: &str, namesake: Option<T>, len: usize) -> Result<u8, TerrainError> {
    match namesake {
        Some(_) => Err(TerrainError::NameTaken(name.into())),
        None => u8::try_from(len).map_err(|_| TerrainError::Full(name.into())),
    }
}
