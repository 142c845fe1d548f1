//! The replay file: one RON value a line, so that a crash loses none that was written.

use crate::{SceneCommand, SceneConfig};
use bevy_throng::{nav::formats::FileError, state::StateHash};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use throng_text::{
    decode_text,
    ron_text::{check_format_version, parse_ron},
};

pub(super) const FORMAT_VERSION: u32 = 3;

/// The first line.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename = "Replay")]
pub(super) struct Heading {
    pub(super) version: u32,
    pub(super) made_by: String,
    pub(super) seed: u64,
}

/// Each happens after the tick that it names.
#[derive(Debug, Serialize, Deserialize)]
#[expect(
    clippy::large_enum_variant,
    reason = "an hour of play has a few megabytes of them"
)]
pub(super) enum Entry {
    Start(u32, SceneConfig),
    /// Names a save beside the replay.
    Load(u32, String),
    Command(u32, SceneCommand),
    Hash(u32, StateHash),
}

impl Entry {
    pub(super) fn tick(&self) -> u32 {
        let (Self::Start(tick, _)
        | Self::Load(tick, _)
        | Self::Command(tick, _)
        | Self::Hash(tick, _)) = self;
        *tick
    }
}

/// The heading, and each entry with its line.
pub(super) fn parse(bytes: &[u8]) -> Result<(Heading, Vec<(usize, Entry)>), FileError> {
    fn value<T: DeserializeOwned>((line, text): (usize, &str)) -> Result<(usize, T), FileError> {
        Ok((line, parse_ron(text).map_err(|error| error.at_line(line))?))
    }
    let text = decode_text(bytes)?;
    let lines = (1..).zip(text.lines().map(str::trim));
    let mut lines = lines.filter(|(_, text)| !text.is_empty() && !text.starts_with("//"));
    let first = lines
        .next()
        .ok_or_else(|| FileError::new("the replay is empty"))?;
    if !first.1.starts_with("Replay") {
        let cause = "this is not a replay, which begins with `Replay(`";
        return Err(FileError::new(cause).at_line(first.0));
    }
    let (line, heading) = value::<Heading>(first)?;
    check_format_version(heading.version, FORMAT_VERSION).map_err(|error| error.at_line(line))?;
    let entries: Vec<_> = lines.map(value).collect::<Result<_, _>>()?;
    match entries.first() {
        Some((_, Entry::Start(0, _) | Entry::Load(0, _))) => Ok((heading, entries)),
        _ => Err(FileError::new(
            "the replay neither starts nor loads a scene at tick 0",
        )),
    }
}
