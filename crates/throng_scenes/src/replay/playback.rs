//! Playing a replay back.

use super::file::{self, Entry, Heading};
use crate::{SceneCommand, SceneCommands, load_scene, start_scene};
use bevy_ecs::prelude::*;
use bevy_throng::{nav::formats::FileError, prelude::*, state::state_hash};
use std::{
    collections::VecDeque,
    fmt,
    path::{Path, PathBuf},
};
use throng_text::read_file;

/// Does what a replay has recorded as the ticks go by, in place of the player's commands, and
/// compares the state hashes.
#[derive(Resource, Debug)]
pub struct Playback {
    path: PathBuf,
    heading: Heading,
    /// With their lines.
    entries: VecDeque<(usize, Entry)>,
    /// For the next tick.
    commands: Vec<SceneCommand>,
    last_match: Option<u32>,
    difference: Option<Difference>,
    error: Option<FileError>,
}

/// Where a playback first parted from its recording.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// The first tick whose hash differs.
    pub tick: u32,
    /// The last tick before it whose hash was recorded.
    pub last_match: Option<u32>,
    /// The stores that differ.
    pub stores: Vec<String>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (tick, stores) = (self.tick, self.stores.join(", "));
        write!(f, "tick {tick} is the first that differs, in: {stores}")?;
        match self.last_match.filter(|&last| last + 1 < tick) {
            Some(last) => write!(f, " (no hash was recorded since tick {last})"),
            None => Ok(()),
        }
    }
}

impl Playback {
    /// Reads a replay file.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Self::parse(path, &read_file(path)?)
    }

    /// Reads the bytes of a replay file. Its saves are looked for beside `path`.
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, FileError> {
        let (heading, entries) = file::parse(bytes).map_err(|error| error.in_file(path))?;
        Ok(Self {
            path: path.into(),
            heading,
            entries: entries.into(),
            commands: Vec::new(),
            last_match: None,
            difference: None,
            error: None,
        })
    }

    /// The seed that the app must be made with.
    pub fn seed(&self) -> u64 {
        self.heading.seed
    }

    /// What to tell the user if another version recorded it.
    pub fn version_warning(&self) -> Option<FileError> {
        let (theirs, ours) = (&self.heading.made_by, super::VERSION);
        let cause =
            format!("version {theirs} recorded this, and version {ours} may play it differently");
        (theirs != ours).then(|| FileError::new(cause).in_file(&self.path))
    }

    /// Starts or loads the first scene, in an app that has had none.
    pub fn begin(self, world: &mut World) -> Result<(), FileError> {
        world.insert_resource(self);
        catch_up(world);
        world.resource::<Self>().error.clone().map_or(Ok(()), Err)
    }

    /// Whether nothing is left to play. The player's commands then count again.
    pub fn is_over(&self) -> bool {
        self.entries.is_empty() && self.commands.is_empty()
    }

    /// The first difference so far. Playback goes on after it.
    pub fn difference(&self) -> Option<&Difference> {
        self.difference.as_ref()
    }

    /// Why it has ended early, if it has.
    pub fn error(&self) -> Option<&FileError> {
        self.error.as_ref()
    }

    fn play(&mut self, world: &mut World, entry: Entry) -> Result<(), FileError> {
        let now = world.resource::<TickClock>().tick();
        match entry {
            _ if entry.tick() < now => Err(FileError::new(format!(
                "this entry is for tick {}, and comes after tick {now}",
                entry.tick()
            ))),
            Entry::Start(_, config) => {
                start_scene(world, &config).map_err(FileError::new)?;
                // Hashing takes the scene in, as it did for the recording.
                state_hash(world);
                Ok(())
            }
            Entry::Load(_, name) if Path::new(&name).file_name() == Some(name.as_ref()) => {
                load_scene(world, &self.path.with_file_name(name)).map_err(FileError::new)
            }
            Entry::Load(..) => Err(FileError::new("a save must lie beside the replay")),
            Entry::Command(_, command) => {
                self.commands.push(command);
                Ok(())
            }
            Entry::Hash(tick, recorded) => {
                let found = state_hash(world);
                let stores: Vec<_> = recorded.differences(&found).map(String::from).collect();
                let last_match = self.last_match.replace(tick);
                if !stores.is_empty() {
                    self.difference.get_or_insert(Difference {
                        tick,
                        last_match,
                        stores,
                    });
                }
                Ok(())
            }
        }
    }
}

/// Plays the entries of the tick that has just run.
pub(super) fn catch_up(world: &mut World) {
    world.try_resource_scope(|world, mut playback: Mut<Playback>| {
        loop {
            let now = world.resource::<TickClock>().tick();
            let Some((line, entry)) = playback
                .entries
                .pop_front_if(|(_, next)| next.tick() <= now)
            else {
                return;
            };
            if let Err(error) = playback.play(world, entry) {
                playback.error = Some(error.at_line(line).in_file(&playback.path));
                playback.entries.clear();
            }
        }
    });
}

pub(super) fn give_commands(mut playback: ResMut<Playback>, mut commands: ResMut<SceneCommands>) {
    if !playback.is_over() {
        commands.0 = std::mem::take(&mut playback.commands);
    }
}
