//! Checks Tiled XML before the `tiled` crate sees it. That crate gives no line numbers, recurses
//! and unpacks without limit, and panics on a layer with too few tiles.

use super::text::{FileError, line_at};
use crate::GridSize;
use base64::Engine;
use quick_xml::events::{BytesStart, Event};
use std::io::Read;

const MAX_DEPTH: usize = 64;
const MAX_CHUNK_OFFSET: u32 = 1 << 24;

pub(super) fn check(xml: &str) -> Result<(), FileError> {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.expand_empty_elements(true);
    let mut checker = Checker::default();
    loop {
        let result = match reader.read_event() {
            Ok(Event::Eof) if checker.depth == 0 => return Ok(()),
            Ok(Event::Eof) => Err("the XML ends early: is the file cut off?".into()),
            Ok(event) => checker.take(event),
            Err(error) => Err(format!("the XML is malformed: {error}")),
        };
        let line = || line_at(xml.as_bytes(), reader.buffer_position());
        result.map_err(|cause| FileError::new(cause).at_line(line()))?;
    }
}

#[derive(Default)]
struct Checker {
    depth: usize,
    is_infinite: bool,
    encoding: String,
    compression: String,
    /// The tiles that the open layer or chunk still owes.
    owed: usize,
}

impl Checker {
    fn take(&mut self, event: Event) -> Result<(), String> {
        match event {
            Event::Start(tag) => self.open(&tag),
            Event::Text(text) => self.count_tiles(text.trim_ascii()),
            Event::CData(text) => self.count_tiles(text.trim_ascii()),
            Event::End(tag) => {
                self.depth = self.depth.saturating_sub(1);
                match tag.name().as_ref() {
                    b"data" | b"chunk" | b"layer" if self.owed > 0 => Err(
                        "this layer has no tile data that can be read: save it as CSV or Base64"
                            .into(),
                    ),
                    b"data" => {
                        self.encoding.clear();
                        Ok(())
                    }
                    _ => Ok(()),
                }
            }
            _ => Ok(()),
        }
    }

    fn open(&mut self, tag: &BytesStart) -> Result<(), String> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("the XML nests more than {MAX_DEPTH} deep"));
        }
        let text = |name: &str| match tag.try_get_attribute(name) {
            Ok(Some(found)) => String::from_utf8_lossy(&found.value).into_owned(),
            _ => String::new(),
        };
        let cells = || {
            let [width, height] = ["width", "height"].map(|side| text(side).parse().unwrap_or(0));
            let size = GridSize::new(width, height, 1).map_err(|error| error.to_string())?;
            Ok::<_, String>(size.cell_count())
        };
        match tag.name().as_ref() {
            b"map" => {
                self.is_infinite = text("infinite") == "1";
                cells()?;
            }
            b"layer" if !self.is_infinite => self.owed = cells()?,
            b"chunk" => {
                self.owed = cells()?;
                let offsets =
                    ["x", "y"].map(|axis| text(axis).parse().map_or(0, i32::unsigned_abs));
                if offsets.iter().any(|&offset| offset > MAX_CHUNK_OFFSET) {
                    return Err("this chunk lies too far from the origin".into());
                }
            }
            b"data" => (self.encoding, self.compression) = (text("encoding"), text("compression")),
            b"tileset" if text("tilewidth") == "0" || text("tileheight") == "0" => {
                return Err("this tileset's tiles have no size".into());
            }
            _ => {}
        }
        Ok(())
    }

    fn count_tiles(&mut self, text: &[u8]) -> Result<(), String> {
        let found = match self.encoding.as_str() {
            _ if text.is_empty() => return Ok(()),
            "csv" => text.split(|&byte| byte == b',').count(),
            "base64" => {
                let unpacked = self.unpacked_len(text);
                unpacked.map_err(|error| format!("the tile data is damaged: {error}"))? / 4
            }
            _ => return Ok(()),
        };
        match std::mem::take(&mut self.owed) {
            owed if owed == found => Ok(()),
            owed if owed > found => Err(format!(
                "this layer has {found} tiles and its size needs {owed}: save the map again in Tiled"
            )),
            owed => Err(format!(
                "this layer has more than the {owed} tiles of its size: save the map again in Tiled"
            )),
        }
    }

    fn unpacked_len(&self, text: &[u8]) -> std::io::Result<usize> {
        let packed = base64::prelude::BASE64_STANDARD.decode(text);
        let packed = &packed.map_err(std::io::Error::other)?[..];
        let decoder: Box<dyn Read> = match self.compression.as_str() {
            "zlib" => Box::new(flate2::read::ZlibDecoder::new(packed)),
            "gzip" => Box::new(flate2::read::GzDecoder::new(packed)),
            "zstd" => Box::new(zstd::stream::read::Decoder::with_buffer(packed)?),
            _ => Box::new(packed),
        };
        let mut limited = decoder.take(self.owed as u64 * 4 + 4);
        Ok(std::io::copy(&mut limited, &mut std::io::sink())? as usize)
    }
}
