//! Which names, properties and values mean which terrain.

use super::properties::{Properties, flag, is_blank, same, text_of};
use crate::{
    Cost, MoveClass, Terrain, TerrainTable,
    formats::{
        FileError, MapFile, MapReader, MapSettings, NOTHING_MARKS_WALLS, Property, Reading,
        WALL_LAYERS, text::excerpt,
    },
};
use std::collections::BTreeSet;

/// A terrain that something in a file asks for.
#[derive(Clone)]
pub(in crate::formats) struct Meaning {
    pub terrain: Terrain,
    pub is_closed: bool,
    pub reason: String,
    /// It does not open a cell that is closed already.
    pub is_weak: bool,
    /// It comes from `cost`, which on an object may well be a price.
    pub is_cost: bool,
}

/// What a layer says of all that is on it, and a group of all its layers.
#[derive(Clone, Default)]
pub(in crate::formats) struct LayerRule {
    pub meaning: Option<Meaning>,
    is_ignored: bool,
    is_chosen: bool,
}

pub(in crate::formats) struct Rules<'a> {
    reader: &'a MapReader,
    pub settings: &'a MapSettings,
    /// The reader's, and a kind for each `cost` so far.
    pub table: TerrainTable,
    /// The settings that have named something in the file.
    used: BTreeSet<&'a str>,
    pub marks_terrain: bool,
}

impl<'a> Rules<'a> {
    pub fn new(reader: &'a MapReader) -> Result<Self, FileError> {
        let settings = &reader.settings;
        let rules = Self {
            reader,
            settings,
            table: reader.table.clone(),
            used: BTreeSet::new(),
            marks_terrain: false,
        };
        for (name, terrain) in rules.pairs() {
            if rules.table.terrain(terrain).is_none() {
                return Err(FileError::new(format!(
                    "the settings make `{name}` `{terrain}`, and a terrain is one of {}",
                    rules.kinds()
                )));
            }
        }
        Ok(rules)
    }

    pub fn meaning(&self, terrain: Terrain, reason: impl Into<String>) -> Meaning {
        Meaning {
            terrain,
            is_closed: self.table.cost(MoveClass::WALKER, terrain) == Cost::CLOSED,
            reason: reason.into(),
            is_weak: false,
            is_cost: false,
        }
    }

    pub fn layer(
        &mut self,
        name: &str,
        properties: &Properties,
        group: &LayerRule,
    ) -> Result<LayerRule, FileError> {
        let settings = self.settings;
        let mut rule = LayerRule {
            meaning: None,
            is_ignored: self.is_listed(&settings.ignored_layers, name) | group.is_ignored,
            is_chosen: self.is_listed(&settings.only_layers, name) | group.is_chosen,
        };
        let given = self.given(&settings.layers, name, "layer");
        rule.is_chosen |= given.is_some();
        if !rule.is_ignored {
            let own = match given {
                None => self.properties(properties, self.counts(&rule))?,
                given => given,
            };
            let reason = || named(name);
            let by_name = (self.is_wall_name(name)).then(|| self.meaning(Terrain::WALL, reason()));
            rule.meaning = own.or(by_name).or_else(|| group.meaning.clone());
        }
        self.marks_terrain |= self.counts(&rule) && rule.meaning.is_some();
        Ok(rule)
    }

    /// Whether the settings let a layer give terrain.
    pub fn counts(&self, layer: &LayerRule) -> bool {
        !layer.is_ignored && (layer.is_chosen || self.settings.only_layers.is_empty())
    }

    /// The level that a Tiled layer asks for. A `level` that is no number is the game's own.
    pub fn level(&mut self, properties: &Properties) -> Result<Option<u16>, FileError> {
        let text = self.built_in(properties, "level");
        let number = text.filter(|text| text.parse::<f64>().is_ok());
        let level = |text: String| text.parse().map_err(|_| bad("level", &text, "0 or more"));
        number.map(level).transpose()
    }

    /// What the settings make of a class, an entity, an enum tag or an IntGrid value.
    pub fn value(&mut self, name: &str) -> Option<Meaning> {
        self.given(&self.settings.values, name, "value")
    }

    /// The terrain that an enum tag or an IntGrid value is named after.
    pub fn namesake(&self, name: &str) -> Option<Terrain> {
        let singular = name.strip_suffix(['s', 'S']).unwrap_or(name);
        let is_one_of = |names: &[&str]| names.iter().any(|known| same(known, singular));
        let is_wall = self.is_wall_name(name)
            || is_one_of(&["obstacle", "solid", "block", "blocked", "collider"]);
        (self.table.terrain(name).or(self.table.terrain(singular)))
            .or(is_wall.then_some(Terrain::WALL))
            .or(is_one_of(&["ladder", "stair"]).then_some(Terrain::STAIRS))
    }

    /// The terrain that properties, or the members of class properties, ask for. Unless
    /// `is_strict`, a value that makes no sense as terrain is the game's own.
    pub fn properties(
        &mut self,
        properties: &Properties,
        is_strict: bool,
    ) -> Result<Option<Meaning>, FileError> {
        let own = match self.given_property(properties) {
            None if is_strict => self.built_in_meaning(properties)?,
            None => self.built_in_meaning(properties).unwrap_or(None),
            given => given,
        };
        Ok(own.or_else(|| {
            properties.values().find_map(|value| match value {
                Property::Class(members) => self.properties(members, false).ok()?,
                _ => None,
            })
        }))
    }

    fn given_property(&mut self, properties: &Properties) -> Option<Meaning> {
        let has = |wanted: &str| match wanted.split_once('=') {
            Some((name, "")) => is_blank(properties, name),
            Some((name, value)) => text_of(properties, name).is_some_and(|text| same(&text, value)),
            None => text_of(properties, wanted).is_some_and(|text| flag(&text) == Some(true)),
        };
        let settings = &self.settings.properties;
        let (name, _) = settings.iter().rfind(|(name, _)| has(name))?;
        self.given(settings, name, "property")
    }

    fn built_in_meaning(&mut self, properties: &Properties) -> Result<Option<Meaning>, FileError> {
        let mut flag_of = |name| match self.built_in(properties, name) {
            Some(text) => (flag(&text).map(Some)).ok_or_else(|| bad(name, &text, "true or false")),
            None => Ok(None),
        };
        let (walkable, collides) = (flag_of("walkable")?, flag_of("collides")?);
        Ok(if let Some(name) = self.built_in(properties, "terrain") {
            let unknown = || bad("terrain", &name, &format!("one of {}", self.kinds()));
            let terrain = self.table.terrain(&name).ok_or_else(unknown)?;
            Some(self.meaning(terrain, format!("`terrain` = {name}")))
        } else if walkable == Some(false) {
            Some(self.meaning(Terrain::WALL, "`walkable` = false"))
        } else if walkable.is_none() && collides == Some(true) {
            Some(self.meaning(Terrain::WALL, "`collides` = true"))
        } else if let Some(text) = self.built_in(properties, "cost") {
            Some(self.cost(&text)?)
        } else if walkable.is_some() {
            Some(self.meaning(Terrain::GROUND, "`walkable` = true"))
        } else {
            // That a rug does not collide says nothing of the wall beneath it.
            collides.map(|_| Meaning {
                is_weak: true,
                ..self.meaning(Terrain::GROUND, "`collides` = false")
            })
        })
    }

    fn cost(&mut self, text: &str) -> Result<Meaning, FileError> {
        let tenths = text.parse().map_or(0.0, |cost: f32| (cost * 10.0).round());
        if !(1.0..=255.0).contains(&tenths) {
            return Err(bad("cost", text, "a number from 0.1 to 25.5"));
        }
        let name = format!("cost {}", tenths / 10.0);
        let known = self.table.terrain(&name).ok_or(());
        let kind = known.or_else(|()| self.table.add_terrain(&name, Cost(tenths as u8), false));
        let reason = format!("`cost` = {}", tenths / 10.0);
        Ok(Meaning {
            is_cost: true,
            ..self.meaning(kind.map_err(FileError::new)?, reason)
        })
    }

    fn built_in(&mut self, properties: &Properties, name: &str) -> Option<String> {
        let ignored = &self.settings.ignored_properties;
        text_of(properties, name).filter(|_| !self.is_listed(ignored, name))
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

    fn given(&mut self, list: &'a [(String, String)], name: &str, what: &str) -> Option<Meaning> {
        let (name, terrain) = list.iter().rfind(|(one, _)| same(one, name))?;
        self.used.insert(name);
        let reason = format!("the setting for the {what} `{name}`");
        Some(self.meaning(self.table.terrain(terrain)?, reason))
    }

    fn is_wall_name(&self, name: &str) -> bool {
        self.reader.wall_layers.iter().any(|wall| same(wall, name))
    }

    fn pairs(&self) -> impl Iterator<Item = &'a (String, String)> + use<'a> {
        let settings = self.settings;
        let lists = [&settings.layers, &settings.properties, &settings.values];
        lists.into_iter().flatten()
    }

    fn kinds(&self) -> String {
        let table = &self.reader.table;
        let names = table.terrains().filter_map(|kind| table.terrain_name(kind));
        names.collect::<Vec<_>>().join(", ")
    }

    /// Tells, on the first map, what concerns the whole file. `cure` is how to mark walls.
    pub fn warn(&self, maps: &mut [MapFile], cure: &str) {
        let settings = self.settings;
        let lists = [
            &settings.ignored_layers,
            &settings.only_layers,
            &settings.ignored_values,
        ];
        let named = self.pairs().map(|(name, _)| name);
        let named = named.chain(lists.into_iter().flatten());
        let unused = named.filter(|name| !self.has_used(name));
        let unused =
            unused.map(|name| format!("the settings name `{name}`, and nothing is so named"));
        let mut warnings: Vec<_> = unused.collect();

        let readings = || maps.iter().flat_map(|map| &map.readings);
        let is_closed = |kind| self.table.cost(MoveClass::WALKER, kind) == Cost::CLOSED;
        if !self.marks_terrain && readings().all(|reading| reading.terrain.is_none()) {
            let layers: BTreeSet<_> = readings().map(|reading| reading.layer.as_str()).collect();
            let layers = Vec::from_iter(layers).join(", ");
            warnings.push(format!(
                "{NOTHING_MARKS_WALLS}: {cure}, or say in the settings what is wall (the layers \
                 are: {layers})"
            ));
        } else if !readings().any(|one| one.cells > 0 && one.terrain.is_some_and(is_closed)) {
            warnings.push("nothing closes any cell".into());
        }
        warnings.extend(self.doubt(readings()));
        if let Some(first) = maps.first_mut() {
            first.warnings.extend(warnings);
        }
    }

    /// Beside a layer of collisions, one that is named `walls` is most often only their picture.
    fn doubt<'r>(&self, readings: impl Iterator<Item = &'r Reading> + Clone) -> Option<String> {
        let is_collisions = |name| same(name, "collision") || same(name, "collisions");
        let is_vouched_for = |name| {
            let added = self.reader.wall_layers.iter().skip(WALL_LAYERS.len());
            added
                .chain(&self.settings.only_layers)
                .any(|one| same(one, name))
        };
        let mut walls = readings.filter(|one| one.terrain == Some(Terrain::WALL));
        let collisions = walls.clone().find(|one| is_collisions(&one.layer))?;
        let picture = walls.find(|one| {
            let name = &one.layer;
            one.cells > 0
                && one.reason == named(name)
                && !is_collisions(name)
                && !is_vouched_for(name)
        })?;
        Some(format!(
            "the layer `{}` closes cells by its name alone, and there is also `{}`: have the \
             settings ignore it if it is only a picture, or else make it `wall`",
            picture.layer, collisions.layer
        ))
    }
}

/// The reason of a wall that comes from the name of its layer.
fn named(layer: &str) -> String {
    format!("the name `{}`", excerpt(layer.trim()))
}

fn bad(name: &str, value: &str, wanted: &str) -> FileError {
    FileError::new(format!(
        "the property `{name}` is `{}`, and must be {wanted}; if it is the game's own, have the \
         settings ignore it",
        excerpt(value)
    ))
}
