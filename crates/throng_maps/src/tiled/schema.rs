//! The parts of Tiled's JSON format that bear on terrain and markers, from version 0.9 on. XML is
//! brought into the same shape.

use super::xml;
use crate::{
    FileError, Property,
    editor::{Properties, from_json, plain},
};
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error, IgnoredAny},
};
use serde_json::{Value, value::RawValue};
use throng_text::{check_memory, decode_text};

const BYTES_PER_ELEMENT: u64 = 800;

/// Reads a map, a tileset or a template, in either format.
pub(super) fn read<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, FileError> {
    let text = decode_text(bytes)?;
    let elements = text.bytes().filter(|byte| b"<{".contains(byte)).count() as u64;
    check_memory(
        elements * BYTES_PER_ELEMENT,
        format_args!("{elements} elements"),
    )?;
    match text.trim_start().chars().next() {
        Some('<') => serde_json::from_value(xml::to_json(&text)?).map_err(FileError::new),
        Some('{') => from_json(&text),
        Some(_) => Err(FileError::new("this is no XML or JSON that Tiled wrote")),
        None => Err(FileError::new("the file is empty")),
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Map {
    pub line: Option<usize>,
    pub r#type: String,
    pub orientation: String,
    pub width: f64,
    pub height: f64,
    pub tilewidth: f64,
    pub tileheight: f64,
    pub skewx: f64,
    pub skewy: f64,
    pub infinite: bool,
    pub tilesets: Vec<Tileset>,
    pub layers: Vec<Layer>,
}

/// A layer of any type, or a chunk of a tile layer.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Layer {
    pub line: Option<usize>,
    pub r#type: String,
    pub name: String,
    pub class: String,
    pub visible: Option<bool>,
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub offsetx: f64,
    pub offsety: f64,
    #[serde(deserialize_with = "properties")]
    pub properties: Properties,
    pub encoding: String,
    pub compression: String,
    /// A list of numbers, or a string.
    pub data: Option<Box<RawValue>>,
    pub chunks: Vec<Layer>,
    pub objects: Vec<Object>,
    pub layers: Vec<Layer>,
}

/// What an object leaves out comes from its template.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Object {
    pub line: Option<usize>,
    pub template: Option<String>,
    pub name: Option<String>,
    pub r#type: Option<String>,
    pub class: Option<String>,
    pub gid: Option<i64>,
    pub x: f64,
    pub y: f64,
    pub width: Option<f64>,
    pub height: Option<f64>,
    pub rotation: Option<f64>,
    pub point: bool,
    pub ellipse: bool,
    pub capsule: bool,
    pub text: Option<IgnoredAny>,
    pub polygon: Option<Vec<Xy>>,
    pub polyline: Option<Vec<Xy>>,
    #[serde(deserialize_with = "properties")]
    pub properties: Properties,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Xy {
    pub x: f64,
    pub y: f64,
}

#[derive(Deserialize)]
pub(super) struct Template {
    pub tileset: Option<Tileset>,
    pub object: Object,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tileset {
    pub firstgid: u32,
    pub name: String,
    pub source: Option<String>,
    pub tilewidth: Option<f64>,
    pub tileheight: Option<f64>,
    pub objectalignment: String,
    pub tilerendersize: String,
    pub fillmode: String,
    pub tileoffset: Xy,
    pub grid: TileGrid,
    #[serde(deserialize_with = "tiles")]
    pub tiles: Vec<Tile>,
    /// Where JSON kept the properties of tiles before 1.2.
    pub tileproperties: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TileGrid {
    pub orientation: String,
    pub width: f64,
    pub height: f64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tile {
    pub id: u32,
    pub r#type: Option<String>,
    pub class: Option<String>,
    pub width: Option<f64>,
    pub height: Option<f64>,
    pub imagewidth: Option<f64>,
    pub imageheight: Option<f64>,
    #[serde(deserialize_with = "properties")]
    pub properties: Properties,
    pub objectgroup: Option<Layer>,
}

/// A list, or before 1.2 an object with the ids as keys.
fn tiles<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<Tile>, D::Error> {
    let by_id = |(id, tile): (String, Value)| {
        let id = id.parse().map_err(Error::custom)?;
        Tile::deserialize(tile).map(|tile| Tile { id, ..tile })
    };
    match Value::deserialize(from)? {
        Value::Object(tiles) => tiles.into_iter().map(by_id).collect(),
        tiles => Vec::deserialize(tiles),
    }
    .map_err(Error::custom)
}

fn properties<'de, D: Deserializer<'de>>(from: D) -> Result<Properties, D::Error> {
    Ok(members(&Value::deserialize(from)?))
}

/// From a list of entries, or from an object, as in classes and before 1.2.
pub(super) fn members(all: &Value) -> Properties {
    let named = |entry: &Value| Some((entry["name"].as_str()?.into(), typed(entry)?));
    let member = |(name, value): (&String, _)| Some((name.clone(), plain(value, &item)?));
    match all {
        Value::Array(entries) => entries.iter().filter_map(named).collect(),
        Value::Object(all) => all.iter().filter_map(member).collect(),
        _ => Properties::new(),
    }
}

/// The items of a list say their types, as properties do.
fn item(value: &Value) -> Option<Property> {
    value.get("type").and(value.get("value"))?;
    typed(value)
}

fn typed(entry: &Value) -> Option<Property> {
    let (kind, value) = (entry["type"].as_str().unwrap_or("string"), &entry["value"]);
    let parsed = match (kind, value.as_str().map(str::trim)) {
        ("class", _) if !value.is_object() => Some(Property::Class(members(&entry["properties"]))),
        ("list", _) => {
            let items = value.as_array().into_iter().flatten();
            Some(Property::List(items.filter_map(typed).collect()))
        }
        (kind, Some("")) if kind != "string" => return None,
        ("bool", Some(text)) => text.parse().ok().map(Property::Bool),
        ("int" | "object", Some(text)) => text.parse().ok().map(Property::Int),
        ("float", Some(text)) => text.parse().ok().map(Property::Float),
        ("float", None) => value.as_f64().map(Property::Float),
        _ => None,
    };
    parsed.or_else(|| plain(value, &item))
}
