//! Which properties mean which terrain.

use super::{
    Basis, Doubt, Meaning, Rules, Sense,
    properties::{Properties, flag, is_blank, same, text, text_of},
};
use crate::{FileError, Property};
use throng_nav::{Cost, Terrain};
use throng_text::excerpt;

/// Properties that games use in place of a class.
const KINDS: [&str; 6] = ["type", "kind", "class", "tag", "category", "tiletype"];

impl Rules<'_> {
    /// The level that a Tiled layer asks for. A `level` that is no number is the game's own.
    pub fn level(&mut self, properties: &Properties) -> Result<Option<u16>, FileError> {
        let text = self.built_in(properties, "level");
        let number = text.filter(|text| text.parse::<f64>().is_ok());
        let level = |text: String| text.parse().map_err(|_| bad("level", &text, "0 or more"));
        number.map(level).transpose()
    }

    /// The terrain that properties, or the members of class properties, ask for. Unless
    /// `is_strict`, a value that makes no sense as terrain is the game's own.
    pub fn properties(
        &mut self,
        properties: &Properties,
        is_strict: bool,
    ) -> Result<Option<Meaning>, FileError> {
        (properties.keys()).for_each(|name| self.findings.properties.add(name));
        if let Some(given) = self.given_property(properties) {
            return Ok(Some(given));
        }
        let own = match self.built_in_meaning(properties) {
            Err(_) if !is_strict => None,
            own => own?,
        };
        let own = match own {
            Some(own) if !own.is_weak => Some(own),
            own => match self.usual_flags(properties) {
                Some(usual) if usual.is_closed => Some(usual),
                usual => own.or(usual),
            },
        };
        Ok(own.or_else(|| {
            properties.values().find_map(|value| match value {
                Property::Class(members) => self.properties(members, false).ok()?,
                _ => None,
            })
        }))
    }

    /// Of properties that have given no terrain: one that speaks of walls in a way of its own.
    pub fn doubt_of_properties(&mut self, properties: &Properties) -> Option<Doubt> {
        properties.iter().find_map(|(name, value)| {
            if self.is_ignored(name) {
                return None;
            }
            let shown = text(value).unwrap_or_default();
            if is_kind(name) {
                let doubt = self.doubt_of_name("", &shown)?;
                return Some(Doubt::of_property(name, &shown).slight_if(doubt.is_slight));
            }
            let is_slight = match (self.sense(name), flag(&shown)) {
                (Sense::Walkable, Some(false)) => false,
                (Sense::Collisions, None | Some(true)) => false,
                (Sense::Obstacles | Sense::Walls, None | Some(true)) => {
                    !self.bare_sense(name).closes()
                }
                (Sense::Unsure | Sense::Scenery, Some(true)) => true,
                _ => match value {
                    Property::Class(members) => return self.doubt_of_properties(members),
                    _ => return None,
                },
            };
            Some(Doubt::of_property(name, &shown).slight_if(is_slight))
        })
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
            Some(Meaning {
                is_weak: walkable.is_none() && !self.settings.reads_as_0_2,
                ..self.cost(&text)?
            })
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

    /// `solid`, `isBlocked`, `passable` and their like. One that closes holds over one that opens.
    fn usual_flags(&mut self, properties: &Properties) -> Option<Meaning> {
        let meanings = properties.iter().filter_map(|(name, value)| {
            let shown = text(value).filter(|_| !self.is_ignored(name))?;
            if is_kind(name) {
                return self.wall_by_name(&shown);
            }
            let sense = self.bare_sense(name);
            let closes = match flag(&shown) {
                Some(is_set) if sense == Sense::Walkable => !is_set,
                Some(is_set) if sense.closes() => is_set,
                // A property with no value is a tag.
                None if sense.closes() && shown.is_empty() => true,
                _ => return None,
            };
            let terrain = if closes {
                Terrain::WALL
            } else {
                Terrain::GROUND
            };
            let reason = match shown.is_empty() {
                true => format!("the property `{}`", excerpt(name)),
                false => format!("`{}` = {shown}", excerpt(name)),
            };
            Some(Meaning {
                basis: Basis::Flag,
                is_weak: !closes,
                ..self.meaning(terrain, reason)
            })
        });
        meanings.min_by_key(|meaning| !meaning.is_closed)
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
        text_of(properties, name).filter(|_| !self.is_ignored(name))
    }

    fn is_ignored(&mut self, name: &str) -> bool {
        self.is_listed(&self.settings.ignored_properties, name)
    }
}

fn is_kind(name: &str) -> bool {
    KINDS.iter().any(|kind| same(kind, name))
}

fn bad(name: &str, value: &str, wanted: &str) -> FileError {
    FileError::new(format!(
        "the property `{name}` is `{}`, and must be {wanted}; if it is the game's own, set \
         ignore_property({name:?})",
        excerpt(value)
    ))
}
