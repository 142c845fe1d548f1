//! The bytes of a log: a preamble, and then records.
//!
//! A record is a head, any number of blobs, a [`Change`] in JSON that says where they are, and the
//! checksum of that. The blobs are on disk before the rest is, so only the last record can be torn.

use super::state::Change;
use serde::{Deserialize, Serialize};
use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write},
};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The version follows it, in four little-endian bytes.
pub(super) const MAGIC: &[u8; 16] = b"\x89THRONG WORLD\r\n\x1a";
pub(super) const PREAMBLE: u64 = MAGIC.len() as u64 + 4;

const MARK: u64 = u64::from_le_bytes(*b"\xffRECORD\xff");
/// The mark, the lengths of the blobs and of the change, and a checksum.
const HEAD: u64 = 32;

/// Where some bytes are in a log, their length and their checksum.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Blob(u64, u64, u64);

impl Blob {
    pub(super) fn len(self) -> u64 {
        self.1
    }

    /// `None` if they are damaged.
    pub(super) fn read(self, file: &File) -> io::Result<Option<Vec<u8>>> {
        let bytes = read_at(file, self.0, self.1)?;
        Ok((xxh3_64(&bytes) == self.2).then_some(bytes))
    }
}

/// Fewer bytes, if the file ends before.
pub(super) fn read_at(mut file: &File, at: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(at))?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The checksum covers its place too, so a head inside a blob is not taken for one.
fn head(at: u64, blobs: u64, change: u64) -> Vec<u8> {
    let mut head = [MARK, blobs, change].map(u64::to_le_bytes).concat();
    head.extend(xxh3_64_with_seed(&head, at).to_le_bytes());
    head
}

fn read_head(file: &File, at: u64) -> io::Result<Option<(u64, u64)>> {
    let bytes = read_at(file, at, HEAD)?;
    let &[_, blobs, change, _] = bytes.as_chunks().0 else {
        return Ok(None);
    };
    let [blobs, change] = [blobs, change].map(u64::from_le_bytes);
    Ok((head(at, blobs, change) == bytes).then_some((blobs, change)))
}

/// The record there, and where it ends; `None` unless it is whole within `length`.
pub(super) fn read(file: &File, at: u64, length: u64) -> io::Result<Option<(Change, u64)>> {
    let Some((blobs, change)) = read_head(file, at)? else {
        return Ok(None);
    };
    let end = (at + HEAD + 8).saturating_add(blobs).saturating_add(change);
    if end > length {
        return Ok(None);
    }
    let bytes = read_at(file, at + HEAD + blobs, change + 8)?;
    match bytes.split_last_chunk() {
        Some((json, &sum)) if xxh3_64(json).to_le_bytes() == sum => {
            Ok(Some((serde_json::from_slice(json)?, end)))
        }
        _ => Ok(None),
    }
}

/// Whether another record begins after this place, which is then damaged and not only torn.
pub(super) fn has_later(mut file: &File, at: u64, length: u64) -> io::Result<bool> {
    file.seek(SeekFrom::Start(at))?;
    let (mut window, mut marks) = (0_u64, Vec::new());
    for (place, byte) in (at..length).zip(BufReader::new(file).bytes()) {
        window = window >> 8 | u64::from(byte?) << 56;
        if window == MARK && place > at + 7 {
            marks.push(place - 7);
        }
    }
    for mark in marks {
        if read_head(file, mark)?.is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A record that is being written.
pub(super) struct Writer<'a> {
    file: BufWriter<&'a File>,
    start: u64,
    at: u64,
}

impl<'a> Writer<'a> {
    pub(super) fn begin(mut file: &'a File, start: u64) -> io::Result<Self> {
        let at = file.seek(SeekFrom::Start(start + HEAD))?;
        let file = BufWriter::new(file);
        Ok(Self { file, start, at })
    }

    pub(super) fn add(&mut self, bytes: &[u8]) -> io::Result<Blob> {
        self.file.write_all(bytes)?;
        let blob = Blob(self.at, bytes.len() as u64, xxh3_64(bytes));
        self.at += blob.len();
        Ok(blob)
    }

    /// Returns where it ends, once it is on disk.
    pub(super) fn finish(self, change: &Change) -> io::Result<u64> {
        let mut file = self.file.into_inner()?;
        let blobs = self.at - self.start - HEAD;
        if blobs > 0 {
            file.sync_data()?;
        }
        let mut json = serde_json::to_vec(change)?;
        let head = head(self.start, blobs, json.len() as u64);
        json.extend(xxh3_64(&json).to_le_bytes());
        file.write_all(&json)?;
        file.seek(SeekFrom::Start(self.start))?;
        file.write_all(&head)?;
        file.sync_data()?;
        Ok(self.at + json.len() as u64)
    }
}
