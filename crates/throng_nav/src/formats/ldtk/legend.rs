//! What a project's layers, IntGrid values and enum tags mean.

use super::schema::{Definitions, LayerDefinition};
use crate::formats::{
    FileError,
    editor::{LayerRule, Meaning, Properties, Rules},
    text::excerpt,
};
use std::collections::HashMap;

pub(super) struct Legend<'a> {
    /// By uid.
    pub layers: HashMap<i64, LayerLegend<'a>>,
    /// By the uid of a tileset and the id of a tile: an index in `tag_meanings`.
    pub tags: HashMap<(i64, i64), usize>,
    pub tag_meanings: Vec<Option<Meaning>>,
    /// The side of a cell in pixels.
    pub cell: u32,
}

pub(super) struct LayerLegend<'a> {
    pub name: &'a str,
    pub rule: LayerRule,
    /// A meaning, or in words that there is none.
    pub values: HashMap<u32, Result<Meaning, String>>,
}

impl<'a> Legend<'a> {
    pub fn new(
        all: &'a Definitions,
        default_grid: u32,
        rules: &mut Rules,
    ) -> Result<Self, FileError> {
        let (mut layers, mut grids) = (HashMap::new(), Vec::new());
        for layer in &all.layers {
            let rule = rules.layer(&layer.identifier, &Properties::new(), &LayerRule::default())?;
            let values = values(layer, &rule, rules);
            let has_meaning = rule.meaning.is_some() || values.values().any(Result::is_ok);
            let is_terrain = has_meaning && rules.counts(&rule);
            rules.marks_terrain |= is_terrain;
            if is_terrain || layer.kind == "IntGrid" {
                grids.push((!is_terrain, layer.grid_size));
            }
            let name = layer.identifier.as_str();
            layers.insert(layer.uid, LayerLegend { name, rule, values });
        }
        // The finest grid among the layers that give terrain, or else among the IntGrids.
        let cell = grids
            .into_iter()
            .min()
            .map_or(default_grid, |(_, size)| size);
        if cell == 0 {
            return Err(FileError::new("the project's grid has no size"));
        }
        let (mut tags, mut tag_meanings) = (HashMap::new(), Vec::<Option<Meaning>>::new());
        for set in &all.tilesets {
            for tag in &set.enum_tags {
                let name = tag.enum_value_id.as_str();
                let reason = format!("the tag `{}`", excerpt(name));
                let Some(meaning) = said(&[name], reason, rules) else {
                    continue;
                };
                // Of two tags on one tile, one that closes it holds.
                let closes =
                    |meaning: &Option<Meaning>| meaning.as_ref().is_some_and(|it| it.is_closed);
                for &tile in &tag.tile_ids {
                    let index = tags.entry((set.uid, tile)).or_insert(tag_meanings.len());
                    if closes(&meaning) && !tag_meanings.get(*index).is_some_and(closes) {
                        *index = tag_meanings.len();
                    }
                }
                tag_meanings.push(meaning);
            }
        }
        Ok(Self {
            layers,
            tags,
            tag_meanings,
            cell,
        })
    }
}

fn values(
    layer: &LayerDefinition,
    rule: &LayerRule,
    rules: &mut Rules,
) -> HashMap<u32, Result<Meaning, String>> {
    let groups = layer.int_grid_values_groups.iter();
    let groups: HashMap<_, _> = groups
        .map(|group| (Some(group.uid), group.identifier.as_deref().map(excerpt)))
        .collect();
    let values = (1..).zip(&layer.int_grid_values).map(|(place, value)| {
        let (number, name) = (value.value.unwrap_or(place), value.identifier.as_deref());
        let (in_full, alone) = (
            format!("{}:{number}", excerpt(&layer.identifier)),
            number.to_string(),
        );
        let group = groups.get(&value.group_uid).copied().flatten();
        let names = [Some(in_full.as_str()), name, group, Some(&alone)];
        let names: Vec<_> = names.into_iter().flatten().collect();
        let words = match name {
            Some(name) => format!("the value {number} `{}`", excerpt(name)),
            None => format!("the value {number}"),
        };
        let meaning = said(&names, words.clone(), rules).unwrap_or_else(|| {
            let of_layer = rule.meaning.clone()?;
            let reason = format!("{words}, by {}", of_layer.reason);
            Some(Meaning { reason, ..of_layer })
        });
        (
            number,
            meaning.ok_or_else(|| format!("{words} means no terrain")),
        )
    });
    values.collect()
}

/// What the settings say of a thing that goes by these names, or else what the names say.
/// `Some(None)` is for a thing that the settings ignore.
fn said(names: &[&str], reason: String, rules: &mut Rules) -> Option<Option<Meaning>> {
    let ignored = &rules.settings.ignored_values;
    let given = names
        .iter()
        .find_map(|name| match rules.is_listed(ignored, name) {
            true => Some(None),
            false => rules.value(name).map(Some),
        });
    given.or_else(|| {
        let terrain = names.iter().find_map(|name| rules.namesake(name))?;
        // A name is only a hint, so a floor that is drawn over a wall leaves the wall.
        Some(Some(Meaning {
            is_weak: true,
            ..rules.meaning(terrain, reason)
        }))
    })
}
