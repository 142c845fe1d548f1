//! Writing a replay.

use super::file::{Entry, FORMAT_VERSION, Heading};
use crate::{SceneCommands, SceneConfig};
use bevy_ecs::prelude::*;
use bevy_throng::{nav::formats::FileError, prelude::*, save::Rewound, state::state_hash};
use ron::{Options, extensions::Extensions};
use serde::Serialize;
use std::{
    fmt::Display,
    fs::File,
    io::Write,
    num::NonZeroU32,
    path::{Path, PathBuf},
};

/// Records every scene that is started or loaded, every command, and state hashes. Insert it
/// before the first scene.
#[derive(Resource)]
pub struct Recorder {
    path: PathBuf,
    file: File,
    hash_every: NonZeroU32,
    saves: u32,
    error: Option<FileError>,
}

impl Recorder {
    /// Begins a file for an app of this seed, with a hash after every so many ticks.
    pub fn create(path: &Path, seed: u64, hash_every: NonZeroU32) -> Result<Self, FileError> {
        let file = File::create(path).map_err(|error| unwritable(path, error))?;
        let mut recorder = Self {
            path: path.into(),
            file,
            hash_every,
            saves: 0,
            error: None,
        };
        let (version, made_by) = (FORMAT_VERSION, super::VERSION.into());
        recorder.write(
            "Replay",
            &Heading {
                version,
                made_by,
                seed,
            },
        );
        recorder.error.take().map_or(Ok(recorder), Err)
    }

    /// Why recording has stopped, if it has. What was written until then can be played.
    pub fn error(&self) -> Option<&FileError> {
        self.error.as_ref()
    }

    /// Writes a hash now, so that playback runs up to this tick.
    pub fn mark(world: &mut World) {
        if world.contains_resource::<Self>() {
            let entry = Entry::Hash(world.resource::<TickClock>().tick(), state_hash(world));
            world.resource_mut::<Self>().write("", &entry);
        }
    }

    fn write(&mut self, name: &str, value: &impl Serialize) {
        if self.error.is_none() {
            // As `parse_ron` reads it.
            let options = Options::default().with_default_extension(Extensions::UNWRAP_NEWTYPES);
            let line = options.to_string(value).map_err(std::io::Error::other);
            let written =
                line.and_then(|line| self.file.write_all(format!("{name}{line}\n").as_bytes()));
            self.error = written.err().map(|error| unwritable(&self.path, error));
        }
    }
}

fn unwritable(path: &Path, error: impl Display) -> FileError {
    FileError::new(format!("cannot write the replay: {error}")).in_file(path)
}

pub(crate) fn note_start(world: &mut World, config: &SceneConfig) {
    let tick = world.resource::<TickClock>().tick();
    if let Some(mut recorder) = world.get_resource_mut::<Recorder>() {
        let mut config = config.clone();
        config.map = config
            .map
            .map(|map| std::path::absolute(&map).unwrap_or(map));
        recorder.write("", &Entry::Start(tick, config));
    }
    // Hashing takes the scene in, so that a save before the next tick changes nothing.
    Recorder::mark(world);
}

/// Keeps a copy of the save, since a quick save is soon overwritten.
pub(crate) fn note_load(world: &mut World, tick: u32, save: &Save) {
    if let Some(mut recorder) = world.get_resource_mut::<Recorder>() {
        recorder.saves += 1;
        let own = recorder
            .path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let name = format!("{own}.{}.save", recorder.saves);
        match save.write(recorder.path.with_file_name(&name)) {
            Ok(()) => recorder.write("", &Entry::Load(tick, name)),
            Err(error) => _ = recorder.error.get_or_insert(error),
        }
    }
    Recorder::mark(world);
}

/// In a replay, going back is a load.
pub(super) fn note_rewind(rewound: On<Rewound>, mut commands: Commands) {
    let tick = rewound.from_tick;
    commands.queue(move |world: &mut World| {
        if !world.contains_resource::<Recorder>() {
            return;
        }
        match Save::of_world(world) {
            Ok(save) => note_load(world, tick, &save),
            Err(error) => {
                let recorder = world.resource_mut::<Recorder>().into_inner();
                recorder
                    .error
                    .get_or_insert(unwritable(&recorder.path, error));
            }
        }
    });
}

pub(super) fn note_commands(
    mut recorder: ResMut<Recorder>,
    commands: Res<SceneCommands>,
    clock: Res<TickClock>,
) {
    for command in &commands.0 {
        recorder.write("", &Entry::Command(clock.tick() - 1, command.clone()));
    }
}

pub(super) fn note_tick(world: &mut World) {
    let tick = world.resource::<TickClock>().tick();
    let recorder = world.get_resource::<Recorder>();
    if recorder.is_some_and(|recorder| tick % recorder.hash_every == 0) {
        Recorder::mark(world);
    }
}
