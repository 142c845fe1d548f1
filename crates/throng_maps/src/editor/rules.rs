//! Which layers, names and values mean which terrain, by the settings or by themselves.

use super::{
    Doubt, Findings, Hindsight, Sense,
    properties::{Properties, same},
};
use crate::{FileError, MapReader, MapSettings};
use std::collections::BTreeSet;
use throng_nav::{Cost, MoveClass, Terrain, TerrainTable};
use throng_text::excerpt;

/// All that version 0.2 took for a layer of walls.
const WALL_LAYERS: [&str; 5] = ["wall", "walls", "collision", "collisions", "obstacles"];

/// A terrain that something in a file asks for.
#[derive(Clone)]
pub(crate) struct Meaning {
    pub terrain: Terrain,
    pub is_closed: bool,
    pub reason: String,
    pub basis: Basis,
    /// It does not open a cell that is closed already.
    pub is_weak: bool,
    /// It comes from `cost`, which on an object may well be a price.
    pub is_cost: bool,
    /// What to ask if it opens a closed cell.
    pub if_it_opens: Option<Doubt>,
}

/// What a meaning rests on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Basis {
    /// A setting, a shape from the collision editor, or one of the reader's own properties.
    Stated,
    /// A property or a class that many games have, such as `solid`.
    Flag,
    /// A name that says what a thing is, and not what it does.
    Hint,
    /// A layer that exists to close cells.
    CollisionLayer,
    ObstacleLayer,
    WallLayer,
}

impl Basis {
    /// Whether the layer could also be a mere picture.
    pub fn may_be_a_picture(self) -> bool {
        matches!(self, Self::ObstacleLayer | Self::WallLayer)
    }
}

/// What a layer says of all that is on it, and a group of all its layers.
#[derive(Clone, Default)]
pub(crate) struct LayerRule {
    pub meaning: Option<Meaning>,
    /// Of what has no meaning.
    pub doubt: Option<Doubt>,
    /// Its name tells that it holds no walls, or the settings do.
    pub is_harmless: bool,
    /// The settings name it as one that gives terrain.
    pub is_chosen: bool,
    is_ignored: bool,
}

pub(crate) struct Rules<'a> {
    reader: &'a MapReader,
    pub settings: &'a MapSettings,
    /// The reader's, and a kind for each `cost` so far.
    pub table: TerrainTable,
    /// The settings that have named something in the file.
    used: BTreeSet<&'a str>,
    pub findings: Findings,
    pub hindsight: Hindsight,
}

impl<'a> Rules<'a> {
    pub fn new(reader: &'a MapReader) -> Result<Self, FileError> {
        let settings = &reader.settings;
        let rules = Self {
            reader,
            settings,
            table: reader.table.clone(),
            used: BTreeSet::new(),
            findings: Findings::default(),
            hindsight: Hindsight::default(),
        };
        let pairs = rules
            .pairs()
            .map(|(name, kind)| (format!("`{name}`"), kind));
        let empty = settings.empty_cells.iter();
        for (name, terrain) in pairs.chain(empty.map(|kind| ("empty cells".into(), kind))) {
            if rules.table.terrain(terrain).is_none() {
                return Err(FileError::new(format!(
                    "the settings make {name} `{terrain}`, and a terrain is one of {}",
                    rules.kinds()
                )));
            }
        }
        Ok(rules)
    }

    pub(super) fn begin_file(&mut self) {
        (self.table, self.findings) = (self.reader.table.clone(), Findings::default());
    }

    pub fn meaning(&self, terrain: Terrain, reason: impl Into<String>) -> Meaning {
        Meaning {
            terrain,
            is_closed: self.table.cost(MoveClass::WALKER, terrain) == Cost::CLOSED,
            reason: reason.into(),
            // That a lake is water says nothing of whether the fence beside it is a wall.
            basis: match terrain {
                Terrain::WALL => Basis::Stated,
                _ => Basis::Hint,
            },
            is_weak: false,
            is_cost: false,
            if_it_opens: None,
        }
    }

    pub fn sense(&self, name: &str) -> Sense {
        match self.settings.reads_as_0_2 {
            true => Sense::Unknown,
            false => Sense::of(name),
        }
    }

    pub fn bare_sense(&self, name: &str) -> Sense {
        match self.settings.reads_as_0_2 {
            true => Sense::Unknown,
            false => Sense::of_bare(name),
        }
    }

    /// `class` is Tiled's, and speaks as a name does.
    pub fn layer(
        &mut self,
        (name, class): (&str, &str),
        has_tiles: bool,
        properties: &Properties,
        group: &LayerRule,
    ) -> Result<LayerRule, FileError> {
        let settings = self.settings;
        let mut rule = LayerRule {
            is_ignored: self.is_listed(&settings.ignored_layers, name) | group.is_ignored,
            is_chosen: self.is_listed(&settings.only_layers, name) | group.is_chosen,
            ..LayerRule::default()
        };
        let given = self.given(&settings.layers, name, "layer");
        let is_unnamed = self.is_listed(&settings.ignored_layer_names, name);
        rule.is_chosen |= given.is_some();
        if rule.is_ignored {
            return Ok(rule);
        }
        let own = match given {
            None => self.properties(properties, self.counts(&rule))?,
            given => given,
        };
        let own = own.map(|own| match own.basis {
            Basis::Flag => Meaning {
                basis: Basis::CollisionLayer,
                ..own
            },
            _ => own,
        });
        let sense = self.sense(name);
        let is_picture = has_tiles && self.hindsight.pictures.contains(name);
        let by_name = self.layer_by_name(name, &rule);
        let by_name = by_name.or_else(|| {
            self.layer_by_name(class, &rule)
                .filter(|_| !settings.reads_as_0_2)
        });
        let mut implied = by_name.or_else(|| group.meaning.clone());
        let basis = implied.as_ref().map(|implied| implied.basis);
        let is_by_name =
            basis.is_some_and(|it| it.may_be_a_picture() || it == Basis::CollisionLayer);
        let is_at_odds = is_by_name
            && group.meaning.is_some()
            && matches!(sense, Sense::Harmless | Sense::Unsure);
        if is_by_name && (is_unnamed || is_picture || is_at_odds) {
            implied = None;
        }
        rule.is_harmless = is_unnamed
            || is_picture
            || group.is_harmless
            || matches!(sense, Sense::Harmless | Sense::Ground | Sense::Walkable);
        rule.doubt = match sense {
            _ if is_unnamed || is_picture => None,
            _ if is_at_odds => Some(Doubt::of_layer(name)),
            Sense::Unsure => Some(Doubt::of_layer(name)),
            Sense::Scenery => Some(Doubt::of_layer(name).slight_if(true)),
            _ => group.doubt.clone().filter(|_| !rule.is_harmless),
        };
        rule.doubt = self.doubt_of_properties(properties).or(rule.doubt);
        rule.meaning = self.over(own, implied.as_ref());
        if self.counts(&rule) {
            self.findings.note_layer(name, rule.meaning.as_ref());
        }
        Ok(rule)
    }

    fn layer_by_name(&self, name: &str, rule: &LayerRule) -> Option<Meaning> {
        let basis = match self.sense(name) {
            Sense::Collisions => Basis::CollisionLayer,
            sense if sense.closes() && rule.is_chosen => Basis::Stated,
            Sense::Obstacles => Basis::ObstacleLayer,
            Sense::Walls => Basis::WallLayer,
            _ if is_wall_name(name) => Basis::WallLayer,
            _ => return None,
        };
        let reason = format!("the name `{}`", excerpt(name.trim()));
        Some(Meaning {
            basis,
            ..self.meaning(Terrain::WALL, reason)
        })
    }

    /// A thing's own meaning, or else the one that it inherits. A cost opens no wall.
    pub fn over(&self, own: Option<Meaning>, inherited: Option<&Meaning>) -> Option<Meaning> {
        let is_among_walls = inherited.is_some_and(|inherited| inherited.is_closed);
        let own = own.filter(|own| !(own.is_cost && own.is_weak && is_among_walls));
        own.or_else(|| inherited.cloned())
    }

    /// Whether the settings let a layer give terrain.
    pub fn counts(&self, layer: &LayerRule) -> bool {
        !layer.is_ignored && (layer.is_chosen || self.settings.only_layers.is_empty())
    }

    /// What the settings make of a class, an entity, an enum tag or an IntGrid value.
    pub fn value(&mut self, name: &str) -> Option<Meaning> {
        self.given(&self.settings.values, name, "value")
    }

    /// What the settings make of the tile of this global id: `7`, `7-9` or `Layer:7`.
    pub fn numbered_tile(&mut self, layer: &str, id: u32) -> Option<Meaning> {
        let is_meant = |setting: &str| {
            let (on, ids) = setting.rsplit_once(':').unwrap_or((layer, setting));
            let (first, last) = ids.split_once('-').unwrap_or((ids, ids));
            let [first, last] = [first, last].map(|id| id.trim().parse::<u32>().ok());
            first
                .zip(last)
                .is_some_and(|(first, last)| (first..=last).contains(&id))
                && same(on, layer)
        };
        let values = &self.settings.values;
        let (name, _) = values.iter().rfind(|(name, _)| is_meant(name))?;
        self.value(name).filter(|_| !self.settings.reads_as_0_2)
    }

    /// A wall, if the name of an object or a class says that it is one and nothing more.
    pub fn wall_by_name(&mut self, name: &str) -> Option<Meaning> {
        self.findings.values.add(name);
        let basis = match self.bare_sense(name) {
            _ if self.is_listed(&self.settings.ignored_values, name) => return None,
            Sense::Collisions | Sense::Obstacles => Basis::Flag,
            Sense::Walls => Basis::Hint,
            _ => return None,
        };
        let reason = format!("the name or class `{}`", excerpt(name));
        Some(Meaning {
            basis,
            ..self.meaning(Terrain::WALL, reason)
        })
    }

    /// Of a name that has given no terrain. `what` says what it is the name of.
    pub fn doubt_of_name(&mut self, what: &str, name: &str) -> Option<Doubt> {
        let is_slight = match self.sense(name) {
            _ if self.is_listed(&self.settings.ignored_values, name) => return None,
            Sense::Collisions => false,
            Sense::Obstacles | Sense::Walls | Sense::Unsure | Sense::Scenery => true,
            _ => return None,
        };
        let what = format!("the {what} `{}`", excerpt(name));
        Some(Doubt::of_value(&what, name).slight_if(is_slight))
    }

    /// The terrain that an enum tag or an IntGrid value is named after.
    pub fn namesake(&self, name: &str) -> Option<Terrain> {
        let singular = name.strip_suffix(['s', 'S']).unwrap_or(name);
        let is_one_of = |names: &[&str]| names.iter().any(|known| same(known, singular));
        let is_wall = is_wall_name(name)
            || is_one_of(&["obstacle", "solid", "block", "blocked", "collider"])
            || self.sense(name).closes();
        (self.table.terrain(name).or(self.table.terrain(singular)))
            .or(is_wall.then_some(Terrain::WALL))
            .or(is_one_of(&["ladder", "stair"]).then_some(Terrain::STAIRS))
            .or((self.bare_sense(name) == Sense::Walkable).then_some(Terrain::GROUND))
    }

    /// What the settings make of the cells on which nothing lies.
    pub fn empty_cells(&self) -> Option<Meaning> {
        let terrain = self.table.terrain(self.settings.empty_cells.as_ref()?)?;
        Some(self.meaning(terrain, "the setting for empty cells"))
    }

    pub fn is_listed(&mut self, list: &'a [String], name: &str) -> bool {
        let mut found = list.iter().filter(|one| same(one, name)).peekable();
        let is_listed = found.peek().is_some();
        self.used.extend(found.map(String::as_str));
        is_listed
    }

    pub fn has_used(&self, setting: &str) -> bool {
        self.used.iter().any(|used| same(used, setting))
    }

    pub(super) fn given(
        &mut self,
        list: &'a [(String, String)],
        name: &str,
        what: &str,
    ) -> Option<Meaning> {
        let (name, terrain) = list.iter().rfind(|(one, _)| same(one, name))?;
        self.used.insert(name);
        let reason = format!("the setting for the {what} `{name}`");
        Some(self.meaning(self.table.terrain(terrain)?, reason))
    }

    fn pairs(&self) -> impl Iterator<Item = &'a (String, String)> + use<'a> {
        let settings = self.settings;
        let lists = [&settings.layers, &settings.properties, &settings.values];
        lists.into_iter().flatten()
    }

    /// Whether the game has said itself what is terrain.
    pub(super) fn gives_terrain(&self) -> bool {
        self.pairs().next().is_some()
    }

    pub(super) fn kinds(&self) -> String {
        let table = &self.reader.table;
        let names = table.terrains().filter_map(|kind| table.terrain_name(kind));
        names.collect::<Vec<_>>().join(", ")
    }

    pub(super) fn unused_settings(&self) -> impl Iterator<Item = &'a String> {
        let settings = self.settings;
        let lists = [
            &settings.ignored_layers,
            &settings.ignored_layer_names,
            &settings.only_layers,
            &settings.ignored_values,
        ];
        let named = self.pairs().map(|(name, _)| name);
        let named = named.chain(lists.into_iter().flatten());
        named.filter(|name| !self.has_used(name))
    }
}

fn is_wall_name(name: &str) -> bool {
    WALL_LAYERS.into_iter().any(|wall| same(wall, name))
}
