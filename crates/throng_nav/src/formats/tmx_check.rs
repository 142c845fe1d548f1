//! Checks Tiled XML before the `tiled` crate sees it. That crate gives no line numbers, recurses,
//! unpacks and allocates without limit, and panics on a layer with too few tiles. The check must
//! read names, attributes and text just as it does, or a file could show each something else.

use super::text::{FileError, line_at};
use crate::GridSize;
use base64::Engine;
use quick_xml::events::{BytesStart, Event};
use std::{borrow::Cow, io::Read};

const MAX_DEPTH: usize = 64;
/// The parser compares each attribute with all before it.
const MAX_ATTRIBUTES: usize = 64;
/// For a chunk's offset, and for sizes in pixels.
const MAX_MEASURE: u64 = 1 << 24;
/// Over all layers. `tiled` takes 16 bytes for each.
pub(super) const MAX_TILES: usize = 1 << 25;
const MAX_TILESETS: usize = 256;
/// Over all tilesets. `tiled` makes room for all that a tileset claims.
const MAX_TILESET_TILES: u64 = 500_000;
/// Each object gets its own copy of its template.
const MAX_TEMPLATE_BYTES: usize = 64 << 20;

const NO_TILES: &str = "this layer has no tile data that can be read: save it as CSV or Base64";

/// Checks the files of one map, and adds up what they ask for.
#[derive(Default)]
pub(super) struct Checker {
    open: Vec<Element>,
    is_infinite: bool,
    encoding: String,
    compression: String,
    tiles: usize,
    tilesets: usize,
    tileset_tiles: u64,
    template_uses: usize,
    longest_template: usize,
}

#[derive(Clone, Copy)]
enum Element {
    /// With the tiles that it must have, or 0 once it has them or if it needs none.
    Layer(usize),
    /// The `data` of a finite layer or a `chunk`, likewise.
    Tiles(usize),
    /// The `data` of an infinite layer.
    Chunks,
    /// With the least width in pixels that its image may have.
    Tileset(Option<u64>),
    Image,
    Other,
}

impl Checker {
    pub(super) fn check(&mut self, xml: &str) -> Result<(), FileError> {
        let mut reader = quick_xml::Reader::from_str(xml);
        reader.expand_empty_elements(true);
        self.open.clear();
        loop {
            let result = match reader.read_event() {
                Ok(Event::Eof) if self.open.is_empty() => return Ok(()),
                Ok(Event::Eof) => Err("the XML ends early: is the file cut off?".into()),
                Ok(Event::Start(tag)) => self.start(&tag, xml.len()),
                Ok(Event::Text(text)) => self.count_tiles(&text),
                Ok(Event::CData(text)) => self.count_tiles(&text),
                Ok(Event::End(_)) => match self.open.pop() {
                    Some(Element::Layer(1..) | Element::Tiles(1..)) => Err(NO_TILES.into()),
                    _ => Ok(()),
                },
                Ok(_) => Ok(()),
                Err(error) => Err(malformed(error)),
            };
            let line = || line_at(xml.as_bytes(), reader.buffer_position());
            result.map_err(|cause| FileError::new(cause).at_line(line()))?;
        }
    }

    fn start(&mut self, tag: &BytesStart, file_bytes: usize) -> Result<(), String> {
        if self.open.len() == MAX_DEPTH {
            return Err(format!("the XML nests more than {MAX_DEPTH} deep"));
        }
        let attributes = Attributes::of(tag)?;
        let element = match (tag.local_name().as_ref(), self.open.last_mut()) {
            (_, Some(Element::Tiles(_))) => return Err(NO_TILES.into()),
            (b"map", None) => {
                self.is_infinite = attributes.text("infinite") == Some("1");
                attributes.size()?;
                Element::Other
            }
            (b"layer", _) if self.is_infinite => Element::Layer(0),
            (b"layer", _) => Element::Layer(attributes.size()?.cell_count()),
            (b"data", Some(Element::Layer(owed))) => {
                let text = |name| attributes.text(name).unwrap_or_default().into();
                (self.encoding, self.compression) = (text("encoding"), text("compression"));
                match std::mem::take(owed) {
                    _ if self.is_infinite => Element::Chunks,
                    0 => return Err("this layer has tile data twice".into()),
                    owed => self.add_tiles(owed).map(|()| Element::Tiles(owed))?,
                }
            }
            (b"chunk", Some(Element::Chunks)) => self.chunk(&attributes)?,
            (b"data", Some(Element::Image)) => Element::Other,
            (b"data" | b"chunk", _) => return Err("this tile data is out of place".into()),
            (b"tileset", _) => self.tileset(&attributes)?,
            (b"image", Some(&mut Element::Tileset(Some(margin)))) => {
                match attributes.number("width")? {
                    width if (margin..=MAX_MEASURE).contains(&width) => Element::Image,
                    width => return Err(format!("this image cannot be {width} pixels wide")),
                }
            }
            (b"image", _) => Element::Image,
            (b"template", None) => {
                self.longest_template = self.longest_template.max(file_bytes);
                Element::Other
            }
            _ => Element::Other,
        };
        self.open.push(element);
        self.template_uses += usize::from(attributes.text("template").is_some());
        match self.template_uses.saturating_mul(self.longest_template) <= MAX_TEMPLATE_BYTES {
            true => Ok(()),
            false => Err("the objects' copies of their templates take over 64 MiB".into()),
        }
    }

    fn chunk(&mut self, attributes: &Attributes) -> Result<Element, String> {
        let size = attributes.size()?;
        // `tiled` stores whole blocks of 16 × 16, however little of one a chunk covers.
        let stored = |axis, length: u16| {
            let start = attributes.text(axis).and_then(|text| text.parse().ok());
            match start.unwrap_or(0_i64) {
                start if start.unsigned_abs() > MAX_MEASURE => {
                    Err("this chunk lies too far from the origin")
                }
                start => {
                    Ok((start.rem_euclid(16) as usize + usize::from(length)).next_multiple_of(16))
                }
            }
        };
        self.add_tiles(stored("x", size.width())? * stored("y", size.height())?)?;
        Ok(Element::Tiles(size.cell_count()))
    }

    fn tileset(&mut self, attributes: &Attributes) -> Result<Element, String> {
        for name in ["tilewidth", "tileheight", "margin", "spacing"] {
            match attributes.number(name)? {
                0 if name.starts_with("tile") && attributes.text(name).is_some() => {
                    return Err("this tileset's tiles have no size".into());
                }
                0..=MAX_MEASURE => {}
                pixels => return Err(format!("this tileset's `{name}` cannot be {pixels}")),
            }
        }
        self.tilesets += usize::from(attributes.text("firstgid").is_some());
        self.tileset_tiles = attributes
            .number("tilecount")?
            .saturating_add(self.tileset_tiles);
        if self.tilesets > MAX_TILESETS {
            return Err(format!("the map has more than {MAX_TILESETS} tilesets"));
        } else if self.tileset_tiles > MAX_TILESET_TILES {
            return Err(format!(
                "the tilesets have more than {MAX_TILESET_TILES} tiles"
            ));
        }
        // Without `columns`, `tiled` subtracts the margin from the image's width.
        let margin = attributes.number("margin")?;
        Ok(Element::Tileset(
            attributes.text("columns").is_none().then_some(margin),
        ))
    }

    fn add_tiles(&mut self, count: usize) -> Result<(), String> {
        self.tiles += count;
        match self.tiles <= MAX_TILES {
            true => Ok(()),
            false => Err(format!(
                "the layers have more than {MAX_TILES} tiles in all"
            )),
        }
    }

    fn count_tiles(&mut self, text: &[u8]) -> Result<(), String> {
        // `tiled` reads the first text only, even if that is blank.
        let Some(Element::Tiles(owed @ 1..)) = self.open.last_mut() else {
            return Ok(());
        };
        let (owed, text) = (std::mem::take(owed), text.trim_ascii());
        let found = match self.encoding.as_str() {
            "csv" if !text.is_empty() => {
                let tiles = text.split(|&byte| byte == b',');
                let is_number = |tile: &[u8]| {
                    str::from_utf8(tile).is_ok_and(|tile| tile.trim().parse::<u32>().is_ok())
                };
                if let Some(position) = tiles.clone().position(|tile| !is_number(tile)) {
                    return Err(format!("tile {} of this layer is no number", position + 1));
                }
                tiles.count()
            }
            "base64" => {
                let unpacked = self.unpacked_len(text, owed as u64 * 4 + 4);
                unpacked.map_err(|error| format!("the tile data is damaged: {error}"))? / 4
            }
            _ => return Err(NO_TILES.into()),
        };
        match owed {
            owed if owed == found => Ok(()),
            owed if owed > found => Err(format!(
                "this layer has {found} tiles and its size needs {owed}: save the map again in Tiled"
            )),
            owed => Err(format!(
                "this layer has more than the {owed} tiles of its size: save the map again in Tiled"
            )),
        }
    }

    fn unpacked_len(&self, text: &[u8], limit: u64) -> std::io::Result<usize> {
        let packed = base64::prelude::BASE64_STANDARD.decode(text);
        let packed = &packed.map_err(std::io::Error::other)?[..];
        let decoder: Box<dyn Read> = match self.compression.as_str() {
            "zlib" => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
            "gzip" => Box::new(flate2::bufread::GzDecoder::new(packed)),
            "zstd" => Box::new(zstd::stream::read::Decoder::with_buffer(packed)?),
            _ => Box::new(packed),
        };
        Ok(std::io::copy(&mut decoder.take(limit), &mut std::io::sink())? as usize)
    }
}

/// By name without its prefix, and unescaped.
struct Attributes<'a>(Vec<(&'a [u8], Cow<'a, str>)>);

impl<'a> Attributes<'a> {
    fn of(tag: &'a BytesStart) -> Result<Self, String> {
        let mut all = Vec::new();
        for attribute in tag.attributes() {
            if all.len() == MAX_ATTRIBUTES {
                return Err(format!(
                    "this tag has more than {MAX_ATTRIBUTES} attributes"
                ));
            }
            let attribute = attribute.map_err(malformed)?;
            let value = attribute.unescape_value().map_err(malformed)?;
            all.push((attribute.key.local_name().into_inner(), value));
        }
        Ok(Self(all))
    }

    fn text(&self, name: &str) -> Option<&str> {
        let last = self.0.iter().rfind(|(key, _)| *key == name.as_bytes());
        last.map(|(_, value)| &**value)
    }

    /// 0 if it is missing.
    fn number(&self, name: &str) -> Result<u64, String> {
        let text = self.text(name).unwrap_or("0");
        text.parse()
            .map_err(|_| format!("the {name} is `{text}`, and must be a whole number, 0 or more"))
    }

    fn size(&self) -> Result<GridSize, String> {
        let size = GridSize::new(self.number("width")?, self.number("height")?, 1);
        size.map_err(|error| error.to_string())
    }
}

fn malformed(error: impl std::fmt::Display) -> String {
    format!("the XML is malformed: {error}")
}
