//! The game's characters, and their baking in the background.

use std::sync::Arc;

use bevy::{
    asset::{AssetLoadError, LoadState},
    prelude::*,
    render::renderer::RenderDevice,
    tasks::{AsyncComputeTaskPool, Task, futures::check_ready},
};
use bevy_throng::{UnknownNames, action::Clip};
use thiserror::Error;

use crate::{
    bake::Miss,
    bake::{BakeError, BakedCharacter},
    character::{Character, file_name},
    components::CharacterId,
    model::CharacterModel,
    settings::CrowdSettings,
};

/// Every kind of character that the crowd can draw.
#[derive(Resource, Default)]
pub struct Characters {
    /// Indexed by [`CharacterId`], which is never reused.
    entries: Vec<Option<Entry>>,
}

struct Entry {
    character: Character,
    progress: Progress,
    /// Stays while a changed file is baked again.
    baked: Option<Arc<BakedCharacter>>,
}

enum Progress {
    WaitingForFiles,
    Baking(Task<Result<BakedCharacter, BakeError>>),
    Done,
    Failed(CharacterError),
}

/// How far a character has come.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum CharacterStatus<'a> {
    /// Its files are being read or baked.
    Loading,
    /// It can be drawn.
    Ready(&'a BakedCharacter),
    /// It will not be drawn until one of its files changes. The error has been logged.
    Failed(&'a CharacterError),
    /// It was removed, or comes from another app.
    Unknown,
}

/// Why a character is not drawn. Both kinds name the file.
#[derive(Clone, Debug, Error)]
#[non_exhaustive]
pub enum CharacterError {
    /// One of its files is missing or broken.
    #[error(transparent)]
    Load(Arc<AssetLoadError>),
    /// The file was read, and cannot be baked.
    #[error("cannot bake {file}: {cause}")]
    Bake {
        /// The model's asset path.
        file: String,
        /// What stood in the way.
        cause: BakeError,
    },
}

impl Characters {
    /// Starts baking a character as soon as its files have loaded. Agents can be given the id at
    /// once, and appear when it is ready.
    pub fn add(&mut self, character: Character) -> CharacterId {
        let progress = Progress::WaitingForFiles;
        self.entries.push(Some(Entry {
            character,
            progress,
            baked: None,
        }));
        CharacterId::from_index(self.entries.len() - 1)
    }

    /// Frees a character's memory. Agents that still have its id are no longer drawn.
    pub fn remove(&mut self, id: CharacterId) -> Option<Character> {
        Some(self.entries.get_mut(id.index())?.take()?.character)
    }

    /// Whether a character is ready, and if not, why.
    pub fn status(&self, id: CharacterId) -> CharacterStatus<'_> {
        let Some(Some(entry)) = self.entries.get(id.index()) else {
            return CharacterStatus::Unknown;
        };
        match (&entry.progress, &entry.baked) {
            (Progress::Failed(error), _) => CharacterStatus::Failed(error),
            (Progress::Done, Some(baked)) => CharacterStatus::Ready(baked),
            _ => CharacterStatus::Loading,
        }
    }

    /// Every character that has not been removed, with its status.
    pub fn iter(&self) -> impl Iterator<Item = (CharacterId, CharacterStatus<'_>)> {
        let ids = (0..self.entries.len()).map(CharacterId::from_index);
        let statuses = ids.map(|id| (id, self.status(id)));
        statuses.filter(|(_, status)| !matches!(status, CharacterStatus::Unknown))
    }

    /// What to draw for each id, in order.
    pub(crate) fn baked(&self) -> impl ExactSizeIterator<Item = Option<&Arc<BakedCharacter>>> {
        self.entries
            .iter()
            .map(|entry| entry.as_ref()?.baked.as_ref())
    }

    /// Reports a clip that an agent plays and that its character's table lacks.
    pub(crate) fn report_clip(&self, id: CharacterId, clip: Clip, names: &mut UnknownNames) {
        if let Some(Some(Entry { character, .. })) = self.entries.get(id.index()) {
            let known = character.clips.iter().map(|(listed, _)| listed.name());
            Miss::new("clip", clip.name(), known).report(&file_name(&character.model), names);
        }
    }
}

pub(crate) fn bake_characters(
    mut characters: ResMut<Characters>,
    mut model_events: MessageReader<AssetEvent<CharacterModel>>,
    models: Res<Assets<CharacterModel>>,
    server: Res<AssetServer>,
    settings: Res<CrowdSettings>,
    device: Option<Res<RenderDevice>>,
    mut names: ResMut<UnknownNames>,
) {
    for event in model_events.read() {
        for entry in characters.entries.iter_mut().flatten() {
            let has_failed = matches!(entry.progress, Progress::Failed(_));
            let calls_for_baking =
                |file: &Handle<_>| event.is_modified(file) || has_failed && event.is_added(file);
            if entry.character.files().any(calls_for_baking) {
                entry.progress = Progress::WaitingForFiles;
            }
        }
    }
    let mut limits = settings.bake_limits;
    if let Some(device) = &device {
        let device_side = device.limits().max_texture_dimension_2d;
        limits.max_texture_side = limits.max_texture_side.min(device_side);
    }
    for entry in characters.entries.iter_mut().flatten() {
        match &mut entry.progress {
            Progress::WaitingForFiles => {
                if let Ok(bake) = entry.character.bake_later(&models, limits) {
                    entry.progress =
                        Progress::Baking(AsyncComputeTaskPool::get().spawn(async { bake() }));
                    continue;
                }
                // The asset server has logged it.
                for file in entry.character.files().filter(|&it| !models.contains(it)) {
                    if let LoadState::Failed(error) = server.load_state(file) {
                        entry.progress = Progress::Failed(CharacterError::Load(error));
                    }
                }
            }
            Progress::Baking(task) => {
                if let Some(outcome) = check_ready(task) {
                    entry.finish(outcome, &mut names);
                }
            }
            Progress::Done | Progress::Failed(_) => {}
        }
    }
}

impl Entry {
    fn finish(&mut self, outcome: Result<BakedCharacter, BakeError>, names: &mut UnknownNames) {
        let file = file_name(&self.character.model);
        (self.progress, self.baked) = match outcome {
            Ok(baked) => {
                for warning in baked.warnings() {
                    warn!("{file}: {warning}");
                }
                baked
                    .misses
                    .iter()
                    .for_each(|miss| miss.report(&file, names));
                (Progress::Done, Some(Arc::new(baked)))
            }
            Err(cause) => {
                let error = CharacterError::Bake { file, cause };
                error!("{error}");
                (Progress::Failed(error), None)
            }
        };
    }
}
