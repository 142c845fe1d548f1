//! Looking into the properties of layers, tiles, objects and entities.

use crate::Property;
use serde_json::Value;
use std::collections::BTreeMap;

pub(crate) type Properties = BTreeMap<String, Property>;

/// `None` for a value that is not set. `special` has the first word on each part.
pub(crate) fn plain(
    value: &Value,
    special: &dyn Fn(&Value) -> Option<Property>,
) -> Option<Property> {
    let member = |(name, value): (&String, _)| Some((name.clone(), plain(value, special)?));
    special(value).or_else(|| match value {
        Value::Null => None,
        Value::Bool(flag) => Some(Property::Bool(*flag)),
        Value::Number(number) => {
            (number.as_i64().map(Property::Int)).or(number.as_f64().map(Property::Float))
        }
        Value::String(text) => Some(Property::Text(text.clone())),
        Value::Array(items) => {
            let items = items.iter().filter_map(|item| plain(item, special));
            Some(Property::List(items.collect()))
        }
        Value::Object(all) => Some(Property::Class(all.iter().filter_map(member).collect())),
    })
}

/// A property as text, whatever its type and the case of its name. An empty one is not set.
pub(super) fn text_of(properties: &Properties, name: &str) -> Option<String> {
    let (_, value) = properties.iter().find(|(key, _)| same(key, name))?;
    text(value).filter(|text| !text.is_empty())
}

/// `None` for a value that has parts.
pub(super) fn text(value: &Property) -> Option<String> {
    match value {
        Property::Bool(flag) => Some(flag.to_string()),
        Property::Int(number) => Some(number.to_string()),
        Property::Float(number) => Some(number.to_string()),
        Property::Text(text) => Some(text.trim().into()),
        _ => None,
    }
}

/// Whether a property is there with an empty text, which some games use as a tag.
pub(super) fn is_blank(properties: &Properties, name: &str) -> bool {
    properties.iter().any(|(key, value)| {
        same(key, name) && matches!(value, Property::Text(text) if text.trim().is_empty())
    })
}

pub(super) fn flag(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" => Some(true),
        "false" | "0" | "no" => Some(false),
        _ => None,
    }
}

pub(super) fn same(a: &str, b: &str) -> bool {
    let letters = |text| str::trim(text).chars().flat_map(char::to_lowercase);
    letters(a).eq(letters(b))
}

/// About the bytes that a copy takes.
pub(crate) fn weight(properties: &Properties) -> usize {
    fn of(value: &Property) -> usize {
        size_of::<Property>()
            + match value {
                Property::Text(text) => text.len(),
                Property::List(items) => items.iter().map(of).sum(),
                Property::Class(members) => weight(members),
                _ => 0,
            }
    }
    let weights = properties
        .iter()
        .map(|(name, value)| name.len() + of(value));
    weights.sum()
}
