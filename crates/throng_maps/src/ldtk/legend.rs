//! What a project's layers, IntGrid values and enum tags mean.

use super::schema::{Definitions, LayerDefinition};
use crate::{
    FileError,
    editor::{Basis, Doubt, LayerRule, Meaning, Properties, Rules, Sense},
};
use std::{collections::HashMap, rc::Rc};
use throng_nav::Terrain;
use throng_text::excerpt;

pub(super) struct Legend<'a> {
    /// By uid.
    pub layers: HashMap<i64, LayerLegend<'a>>,
    /// By the uid of a tileset and the id of a tile: an index in `tag_meanings`.
    pub tags: HashMap<(i64, i64), usize>,
    pub tag_meanings: Vec<Option<Meaning>>,
    /// By the same keys, for tiles whose tags give no terrain.
    pub tag_doubts: HashMap<(i64, i64), Rc<Doubt>>,
    /// The side of a cell in pixels.
    pub cell: u32,
}

pub(super) struct LayerLegend<'a> {
    pub name: &'a str,
    pub rule: LayerRule,
    pub values: HashMap<u32, Value>,
    /// What the empty cells of an IntGrid mean, if anything.
    pub empty: Option<Value>,
}

/// What an IntGrid value means.
pub(super) struct Value {
    /// The value in words.
    pub words: String,
    pub meaning: Option<Meaning>,
    pub doubt: Option<Doubt>,
}

impl<'a> Legend<'a> {
    pub fn new(
        all: &'a Definitions,
        default_grid: u32,
        rules: &mut Rules,
    ) -> Result<Self, FileError> {
        let (mut layers, mut grids) = (HashMap::new(), Vec::new());
        let int_grids = all
            .layers
            .iter()
            .filter(|layer| layer.kind == "IntGrid")
            .count();
        for layer in &all.layers {
            let rule = rules.layer(
                (&layer.identifier, ""),
                true,
                &Properties::new(),
                &LayerRule::default(),
            )?;
            let values = values(layer, &rule, rules);
            let empty = empty(layer, &values, int_grids == 1, rules);
            let has_meaning = rule.meaning.is_some()
                || values.values().chain(&empty).any(|it| it.meaning.is_some());
            let is_terrain = has_meaning && rules.counts(&rule);
            if is_terrain || layer.kind == "IntGrid" {
                grids.push((!is_terrain, layer.grid_size));
            }
            let name = layer.identifier.as_str();
            layers.insert(
                layer.uid,
                LayerLegend {
                    name,
                    rule,
                    values,
                    empty,
                },
            );
        }
        // The finest grid among the layers that give terrain, or else among the IntGrids.
        let cell = grids
            .into_iter()
            .min()
            .map_or(default_grid, |(_, size)| size);
        let cell = cell.min(rules.hindsight.tile_grid.unwrap_or(cell));
        if cell == 0 {
            return Err(FileError::new("the project's grid has no size"));
        }
        let (mut tags, mut tag_meanings) = (HashMap::new(), Vec::<Option<Meaning>>::new());
        let mut tag_doubts = HashMap::new();
        for set in &all.tilesets {
            let own = set.enum_tags.iter();
            let own = own.map(|tag| (tag.enum_value_id.as_str(), &tag.tile_ids[..]));
            // Some games write a tag as a tile's custom data.
            let written = set
                .custom_data
                .iter()
                .filter(|_| !rules.settings.reads_as_0_2);
            let written =
                written.map(|it| (excerpt(it.data.trim()), std::slice::from_ref(&it.tile_id)));
            for (name, tiles) in own.chain(written.collect::<Vec<_>>()) {
                let reason = format!("the tag `{}`", excerpt(name));
                rules.findings.values.add(name);
                let Some(meaning) =
                    given(&[name], rules).or_else(|| namesake(&[name], reason, rules).map(Some))
                else {
                    if let Some(doubt) = rules.doubt_of_name("tag", name).map(Rc::new) {
                        tag_doubts
                            .extend(tiles.iter().map(|&tile| ((set.uid, tile), doubt.clone())));
                    }
                    continue;
                };
                // Of two tags on one tile, one that closes it holds.
                let closes =
                    |meaning: &Option<Meaning>| meaning.as_ref().is_some_and(|it| it.is_closed);
                for &tile in tiles {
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
            tag_doubts,
            cell,
        })
    }
}

fn values(layer: &LayerDefinition, rule: &LayerRule, rules: &mut Rules) -> HashMap<u32, Value> {
    let groups = layer.int_grid_values_groups.iter();
    let groups: HashMap<_, _> = groups
        .map(|group| (Some(group.uid), group.identifier.as_deref().map(excerpt)))
        .collect();
    let mut names = layer
        .int_grid_values
        .iter()
        .filter_map(|value| value.identifier.as_deref());
    let has_walls =
        names.any(|name| namesake(&[name], String::new(), rules).is_some_and(|it| it.is_closed));
    let values = (1..).zip(&layer.int_grid_values).map(|(place, value)| {
        let (number, name) = (value.value.unwrap_or(place), value.identifier.as_deref());
        let (in_full, alone) = (
            format!("{}:{number}", excerpt(&layer.identifier)),
            number.to_string(),
        );
        let group = groups.get(&value.group_uid).copied().flatten();
        let own: Vec<_> = name.into_iter().chain(group).collect();
        let words = match name {
            Some(name) => format!("the value {number} `{}`", excerpt(name)),
            None => format!("the value {number}"),
        };
        let called = name.unwrap_or(&in_full);
        if rules.counts(rule) {
            rules.findings.values.add(called);
        }
        let (meaning, doubt) = match given(&[&[&*in_full], &own[..], &[&*alone]].concat(), rules) {
            Some(meaning) => (meaning, None),
            None => {
                let what = format!("{words} of the layer `{}`", excerpt(&layer.identifier));
                let (meaning, is_slight) = guess(&own, &words, (rule, has_walls), rules);
                let doubt = |is_slight| Doubt::of_value(&what, called).slight_if(is_slight);
                (meaning, is_slight.map(doubt))
            }
        };
        (
            number,
            Value {
                words,
                meaning,
                doubt,
            },
        )
    });
    values.collect()
}

/// What a value means by its names and its layer. If that is in doubt, also whether only slightly.
fn guess(
    names: &[&str],
    words: &str,
    (rule, has_walls): (&LayerRule, bool),
    rules: &Rules,
) -> (Option<Meaning>, Option<bool>) {
    let mut senses = names.iter().map(|name| rules.sense(name));
    let sense = senses.find(|&sense| sense != Sense::Unknown);
    let of_layer = rule.meaning.as_ref();
    let is_among_walls = of_layer.is_some_and(|it| it.is_closed) && !rule.is_chosen;
    if let Some(mut own) = namesake(names, words.into(), rules) {
        if let Some(layer) = of_layer.filter(|it| it.basis == Basis::CollisionLayer) {
            own.basis = layer.basis;
        }
        // Seen from the side, the ground is what stops one.
        let is_ground = matches!(own.terrain, Terrain::GROUND | Terrain::FLOOR);
        let is_unsure = is_among_walls && is_ground && sense == Some(Sense::Ground);
        return (Some(own), is_unsure.then_some(false));
    }
    match (of_layer, sense) {
        (Some(_), Some(Sense::Harmless | Sense::Unsure | Sense::Walkable)) if is_among_walls => {
            (None, Some(false))
        }
        (Some(_), Some(Sense::Ground)) if is_among_walls && has_walls => (None, Some(false)),
        (Some(of_layer), _) => {
            let reason = format!("{words}, by {}", of_layer.reason);
            (
                Some(Meaning {
                    reason,
                    ..of_layer.clone()
                }),
                None,
            )
        }
        (None, Some(Sense::Harmless | Sense::Ground | Sense::Walkable)) => (None, None),
        (None, None) if rule.is_harmless && !has_walls => (None, None),
        (None, _) => {
            let is_grave = rule.doubt.as_ref().is_some_and(|doubt| !doubt.is_slight);
            (
                None,
                Some(!has_walls && !is_grave && sense != Some(Sense::Unsure)),
            )
        }
    }
}

/// Where a value says that one may walk, the cells that have none may be the walls. They are, if
/// no other value of the project could be.
fn empty(
    layer: &LayerDefinition,
    values: &HashMap<u32, Value>,
    is_only_int_grid: bool,
    rules: &mut Rules,
) -> Option<Value> {
    let name = format!("{}:0", excerpt(&layer.identifier));
    let words = "the empty cells".to_owned();
    if let Some(meaning) = given(&[&name], rules) {
        return Some(Value {
            words,
            meaning,
            doubt: None,
        });
    }
    let names = layer
        .int_grid_values
        .iter()
        .filter_map(|value| value.identifier.as_deref());
    let mut names = names
        .chain([&*layer.identifier])
        .filter(|_| !values.is_empty());
    let walkable = excerpt(names.find(|name| rules.bare_sense(name) == Sense::Walkable)?);
    if rules.settings.empty_cells.is_some() {
        return None;
    }
    let may_close = |value: &Value| {
        value.doubt.is_some() || value.meaning.as_ref().is_some_and(|it| it.is_closed)
    };
    let what = format!(
        "beside `{walkable}`, an empty cell of the layer `{}`",
        excerpt(&layer.identifier)
    );
    let (meaning, doubt) = match is_only_int_grid && !values.values().any(may_close) {
        true => (
            Some(rules.meaning(Terrain::WALL, format!("it is not `{walkable}`"))),
            None,
        ),
        false => (None, Some(Doubt::of_value(&what, &name))),
    };
    Some(Value {
        words,
        meaning,
        doubt,
    })
}

/// What the settings say of a thing that goes by these names. `Some(None)` is for one that they
/// ignore.
fn given(names: &[&str], rules: &mut Rules) -> Option<Option<Meaning>> {
    let ignored = &rules.settings.ignored_values;
    names
        .iter()
        .find_map(|name| match rules.is_listed(ignored, name) {
            true => Some(None),
            false => rules.value(name).map(Some),
        })
}

fn namesake(names: &[&str], reason: String, rules: &Rules) -> Option<Meaning> {
    let (name, terrain) = names
        .iter()
        .find_map(|name| Some((name, rules.namesake(name)?)))?;
    Some(Meaning {
        // A name is only a hint, so a floor that is drawn over a wall leaves the wall.
        is_weak: true,
        basis: match rules.sense(name) {
            Sense::Collisions | Sense::Obstacles => Basis::Flag,
            _ => Basis::Hint,
        },
        ..rules.meaning(terrain, reason)
    })
}
