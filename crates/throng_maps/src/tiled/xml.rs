//! Brings Tiled's XML into the shape of its JSON, so that one schema reads both.

use crate::FileError;
use quick_xml::{
    Reader, XmlVersion,
    escape::unescape,
    events::{BytesStart, Event},
};
use serde_json::{Value, json};
use std::fmt::Write;
use throng_text::excerpt;

const MAX_DEPTH: usize = 64;
const NUMBERS: [&str; 14] = [
    "x",
    "y",
    "width",
    "height",
    "tilewidth",
    "tileheight",
    "offsetx",
    "offsety",
    "skewx",
    "skewy",
    "rotation",
    "firstgid",
    "gid",
    "id",
];

struct Element {
    tag: String,
    fields: Value,
    text: String,
}

pub(super) fn to_json(xml: &str) -> Result<Value, FileError> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut line, mut counted) = (Vec::<Element>::new(), 1, 0);
    loop {
        let event = reader.read_event();
        let position = (reader.buffer_position() as usize).clamp(counted, xml.len());
        let passed = xml.as_bytes()[counted..position].iter();
        (line, counted) = (
            line + passed.filter(|&&byte| byte == b'\n').count(),
            position,
        );
        let here = |cause: String| FileError::new(cause).at_line(line);
        let event = event.map_err(|error| here(malformed(error)))?;
        let depth = open.len();
        match (event, open.last_mut()) {
            (Event::Eof, _) => return Err(here("the XML ends early: is the file cut off?".into())),
            (Event::Start(_), _) if depth == MAX_DEPTH => {
                return Err(here(format!("the XML nests more than {MAX_DEPTH} deep")));
            }
            (Event::Start(tag), _) => open.push(begin(&tag, line).map_err(here)?),
            (Event::Text(text), Some(last)) => last.text += &text.xml10_content(),
            (Event::CData(text), Some(last)) => last.text += &text.xml10_content(),
            (Event::GeneralRef(name), Some(last)) => {
                last.text += &unescape(&format!("&{};", &*name)).unwrap_or_default();
            }
            (Event::End(_), _) => match (open.pop(), open.last_mut()) {
                (Some(child), Some(parent)) => attach(child, parent),
                (
                    Some(Element {
                        tag, mut fields, ..
                    }),
                    None,
                ) => {
                    fields["type"] = tag.into();
                    return Ok(fields);
                }
                (None, _) => {}
            },
            _ => {}
        }
    }
}

fn begin(start: &BytesStart, line: usize) -> Result<Element, String> {
    let mut fields = json!({});
    // The check for doubled names compares each with all before it.
    for attribute in start.attributes().with_checks(false) {
        let attribute = attribute.map_err(malformed)?;
        let name = attribute.key.local_name().into_inner();
        let text = attribute.normalized_value(XmlVersion::Implicit1_0);
        let text = text.map_err(malformed)?;
        fields[name] = match name {
            "infinite" | "visible" => (text == "1" || text == "true").into(),
            "points" => (text.split_whitespace().map(point)).collect::<Result<_, _>>()?,
            _ if !NUMBERS.contains(&name) => text.into(),
            _ if text.trim().is_empty() => continue,
            // Only the id of a tile is used, and must be a number.
            "id" => number(name, &text).unwrap_or_else(|_| text.into()),
            _ => number(name, &text)?,
        };
    }
    fields["line"] = line.into();
    let (tag, text) = (start.local_name().into_inner().into(), String::new());
    Ok(Element { tag, fields, text })
}

fn number(name: &str, text: &str) -> Result<Value, String> {
    let decimal = text.trim().parse().ok().filter(|n: &f64| n.is_finite());
    (text.trim().parse::<i64>().ok().map(Value::from))
        .or(decimal.map(Value::from))
        .ok_or_else(|| format!("the {name} is `{}`, and must be a number", excerpt(text)))
}

fn point(text: &str) -> Result<Value, String> {
    let (x, y) = text.split_once(',').unwrap_or((text, ""));
    Ok(json!({ "x": number("x of a point", x)?, "y": number("y of a point", y)? }))
}

/// Puts an element where JSON has it. Unknown elements are dropped, as the format asks.
fn attach(child: Element, parent: &mut Element) {
    let Element {
        tag,
        mut fields,
        text,
    } = child;
    let into = &mut parent.fields;
    let mut push = |list: &str, item: Value| match into[list].as_array_mut() {
        Some(items) => items.push(item),
        None => into[list] = Value::Array(vec![item]),
    };
    match (parent.tag.as_str(), tag.as_str()) {
        ("map" | "group", kind @ ("layer" | "objectgroup" | "imagelayer" | "group")) => {
            fields["type"] = if kind == "layer" { "tilelayer" } else { kind }.into();
            push("layers", fields);
        }
        ("map", "tileset") => push("tilesets", fields),
        ("tileset", "tile") => push("tiles", fields),
        ("objectgroup", "object") => push("objects", fields),
        ("properties", "property") | ("property" | "item", "item") => {
            if fields["value"].is_null() {
                fields["value"] = text.into();
            }
            push(if tag == "item" { "value" } else { "all" }, fields);
        }
        ("data" | "chunk", "tile") => {
            _ = write!(parent.text, "{},", fields["gid"].as_i64().unwrap_or(0));
        }
        ("data", "chunk") => {
            fields["data"] = text.into();
            push("chunks", fields);
        }
        ("layer", "data") => {
            for name in ["encoding", "compression", "chunks", "line"] {
                if let Some(value) = fields.get_mut(name) {
                    into[name] = value.take();
                }
            }
            into["data"] = text.into();
        }
        (_, "properties") => into["properties"] = fields["all"].take(),
        ("object", "point" | "ellipse" | "capsule" | "text") => into[tag] = true.into(),
        ("object", "polygon" | "polyline") => into[tag] = fields["points"].take(),
        ("tile", "image") => {
            into["imagewidth"] = fields["width"].take();
            into["imageheight"] = fields["height"].take();
        }
        ("template", "tileset" | "object")
        | ("tileset", "tileoffset" | "grid")
        | ("tile", "objectgroup") => into[tag] = fields,
        _ => {}
    }
}

fn malformed(error: impl std::fmt::Display) -> String {
    format!("the XML is malformed: {error}")
}
