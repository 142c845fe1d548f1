//! The bytes of a save: magic number, version, length, header, shapes, sections and checksum.

use crate::state::{EntityRef, Identity, LoadError, References, Scope, Shape, encode};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

/// As in PNG, the bytes around the name show whether the file has been handled as text.
const MAGIC: &[u8; 12] = b"\x89THRONG\r\n\x1a\n\0";
/// Version 1 lacks the shapes.
const VERSION: u32 = 2;
/// The magic number, the version and the length.
pub(super) const PREFIX: usize = MAGIC.len() + 4 + 8;
const CHECKSUM: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Header {
    pub(super) scope: Scope,
    pub(super) tick: u32,
    pub(super) tick_rate: u32,
    pub(super) seed: u64,
    pub(super) agents: u32,
    pub(super) others: u32,
    /// The position of the zone or agent that was saved.
    pub(super) subject: EntityRef,
    pub(super) outsiders: Vec<Identity>,
    pub(super) sections: Vec<Section>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Section {
    pub(super) name: String,
    pub(super) version: u32,
    pub(super) length: u64,
    pub(super) references: References,
    /// Those of the game's values in it.
    #[serde(skip)]
    pub(super) shapes: Vec<Arc<Shape>>,
}

/// Each shape once, and for each section the positions of its own.
type Shapes<S> = (Vec<S>, Vec<Vec<u32>>);

fn list_shapes(header: &Header) -> Shapes<&Shape> {
    let mut all = Vec::new();
    let mut number = |shape| {
        all.iter()
            .position(|&known| known == shape)
            .unwrap_or_else(|| {
                all.push(shape);
                all.len() - 1
            }) as u32
    };
    let sections = header.sections.iter();
    let numbers = sections.map(|section| section.shapes.iter().map(|one| number(&**one)).collect());
    let numbers = numbers.collect();
    (all, numbers)
}

/// Gives the sections their shapes, and returns the bytes after those.
fn take_shapes<'a>(header: &mut Header, bytes: &'a [u8]) -> Option<&'a [u8]> {
    let ((all, numbers), rest): (Shapes<Shape>, _) = postcard::take_from_bytes(bytes).ok()?;
    let all: Vec<_> = all.into_iter().map(Arc::new).collect();
    for (section, numbers) in header.sections.iter_mut().zip(&numbers) {
        let own = numbers.iter().map(|&at| all.get(at as usize).cloned());
        section.shapes = own.collect::<Option<_>>()?;
    }
    (numbers.len() == header.sections.len()).then_some(rest)
}

pub(super) fn seal(header: &Header, sections: Vec<Vec<u8>>) -> Vec<u8> {
    let header = encode(&(header, list_shapes(header)));
    let length = PREFIX + header.len() + sections.iter().map(Vec::len).sum::<usize>() + CHECKSUM;
    let mut bytes = Vec::with_capacity(length);
    bytes.extend(MAGIC);
    bytes.extend(VERSION.to_le_bytes());
    bytes.extend((length as u64).to_le_bytes());
    bytes.extend(header);
    sections
        .into_iter()
        .for_each(|section| bytes.extend(section));
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    bytes
}

/// Checks the first bytes, and returns how many there should be in all.
pub(super) fn stated_length(bytes: &[u8]) -> Result<u64, LoadError> {
    let start = &bytes[..bytes.len().min(PREFIX)];
    if start.is_empty() {
        return Err(LoadError::Empty);
    }
    if !start.starts_with(MAGIC) && !MAGIC.starts_with(start) {
        let letters: Vec<_> = start
            .iter()
            .copied()
            .filter(u8::is_ascii_uppercase)
            .collect();
        return Err(
            match letters.starts_with(b"THRONG") && !start.starts_with(b"THRONG") {
                true => LoadError::TreatedAsText,
                false if start.starts_with(super::history::MAGIC) => LoadError::IsAHistory,
                false => LoadError::NotASave,
            },
        );
    }
    let fields = start.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk);
    let fields = fields.and_then(|(&version, rest)| Some((version, *rest.first_chunk()?)));
    let (version, length) = fields.ok_or(LoadError::CutOff {
        found: bytes.len() as u64,
        expected: (PREFIX + CHECKSUM) as u64,
    })?;
    match u32::from_le_bytes(version) {
        0 => Err(LoadError::Damaged),
        1..=VERSION => Ok(u64::from_le_bytes(length)),
        found => Err(LoadError::Newer {
            name: "the format".into(),
            found,
            newest: VERSION,
        }),
    }
}

/// Checks all the bytes, and returns the header.
pub(super) fn open(bytes: &[u8]) -> Result<Header, LoadError> {
    let (expected, found) = (stated_length(bytes)?, bytes.len() as u64);
    if found < expected {
        return Err(LoadError::CutOff { found, expected });
    }
    let is_whole = |&(body, sum): &(&[u8], &[u8; CHECKSUM])| {
        found == expected && body.len() >= PREFIX && xxh3_64(body).to_le_bytes() == *sum
    };
    let (body, _) = bytes
        .split_last_chunk()
        .filter(is_whole)
        .ok_or(LoadError::Damaged)?;
    let (mut header, mut rest): (Header, _) = postcard::take_from_bytes(&body[PREFIX..])
        .map_err(|_| LoadError::malformed("its header cannot be read"))?;
    if !body[MAGIC.len()..].starts_with(&1_u32.to_le_bytes()) {
        let unreadable = || LoadError::malformed("its shapes cannot be read");
        rest = take_shapes(&mut header, rest).ok_or_else(unreadable)?;
    }
    let mut lengths = header.sections.iter().map(|section| section.length);
    let left = lengths.try_fold(rest.len() as u64, u64::checked_sub);
    LoadError::unless(left == Some(0), "its sections do not fill it")?;
    let is_sorted = header.sections.is_sorted_by(|a, b| a.name < b.name);
    LoadError::unless(is_sorted, "its sections are out of order")?;
    Ok(header)
}

/// Each section of a save that is whole, with its bytes.
pub(super) fn sections<'a>(
    header: &'a Header,
    bytes: &'a [u8],
) -> impl Iterator<Item = (&'a Section, &'a [u8])> {
    let mut rest = &bytes[..bytes.len() - CHECKSUM];
    header.sections.iter().rev().map(move |section| {
        let own;
        (rest, own) = rest.split_at(rest.len() - section.length as usize);
        (section, own)
    })
}
