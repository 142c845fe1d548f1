//! What a game says about one kind of character.

use bevy::prelude::*;
use bevy_throng::action::Clip;

use crate::model::CharacterModel;

/// One kind of character: a model, how big it is, and which animation shows each [`Clip`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_throng::action::Clip;
/// # use bevy_throng_render::*;
/// fn setup(assets: Res<AssetServer>, mut characters: ResMut<Characters>) {
///     let miner = Character::new(assets.load("miner.glb"))
///         .with_fit(Fit::Height(1.4))
///         .with_clip(Clip::WORK, Playback::looping("Swing pick"))
///         .with_clip(Clip::new("faint"), Playback::once("Fall"));
///     characters.add(miner);
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Character {
    pub(crate) model: Handle<CharacterModel>,
    pub(crate) fit: Fit,
    pub(crate) turn: f32,
    pub(crate) clips: Vec<(Clip, Playback)>,
    pub(crate) tinted_materials: Vec<String>,
    pub(crate) clip_files: Vec<Handle<CharacterModel>>,
    /// Names of parts and whether they are shown. A later one overrules an earlier.
    pub(crate) parts: Vec<(String, bool)>,
    pub(crate) props: Vec<Prop>,
}

#[derive(Clone, Debug)]
pub(crate) struct Prop {
    pub joint: String,
    pub model: Handle<CharacterModel>,
    pub offset: Transform,
}

/// Words that make an idle something other than standing still, as in `Jump_Idle` or `Lie_StandUp`.
const NOT_STANDING: &[&str] = &[
    "attack", "death", "fall", "falling", "jump", "lie", "sit", "sitting", "swim", "up",
];

impl Character {
    /// A character that fits a cell, with the seven built-in clips matched loosely to the model's
    /// animations: `Armature|Walking_A` is a walk, and `sprint` a run.
    pub fn new(model: Handle<CharacterModel>) -> Self {
        let looping = Playback::any_of;
        let dying = looping(&["die", "death", "dying", "dead", "defeat"]);
        let clips = vec![
            (
                Clip::IDLE,
                Playback {
                    unless: NOT_STANDING,
                    ..looping(&["idle", "stand", "breath", "survey", "wait"])
                },
            ),
            (Clip::WALK, looping(&["walk"])),
            (Clip::RUN, looping(&["run", "sprint", "jog", "gallop"])),
            (
                Clip::TALK,
                looping(&["talk", "speak", "chat", "yes", "wave", "cheer"]),
            ),
            (
                Clip::WORK,
                looping(&["work", "interact", "use", "pick", "chop", "eat"]),
            ),
            (
                Clip::ATTACK,
                looping(&[
                    "melee attack",
                    "attack melee",
                    "attack",
                    "slash",
                    "punch",
                    "bite",
                    "shoot",
                ]),
            ),
            (
                Clip::DIE,
                Playback {
                    looping: false,
                    ..dying
                },
            ),
        ];
        Self {
            model,
            fit: Fit::Cell,
            turn: 0.0,
            clips,
            tinted_materials: vec!["tint".into()],
            clip_files: Vec::new(),
            parts: Vec::new(),
            props: Vec::new(),
        }
    }

    /// Sets how the model is scaled.
    pub fn with_fit(mut self, fit: Fit) -> Self {
        self.fit = fit;
        self
    }

    /// Turns the model about +Y, for one that does not face +Z as glTF asks.
    pub fn with_turn(mut self, radians: f32) -> Self {
        self.turn = radians;
        self
    }

    /// Adds a clip to the table, or changes what it plays. Only what the table names is baked.
    pub fn with_clip(self, clip: Clip, playback: Playback) -> Self {
        let mut character = self.without_clip(clip);
        character.clips.push((clip, playback));
        character
    }

    /// Takes a clip that the game never shows out of the table, which saves its memory.
    pub fn without_clip(mut self, clip: Clip) -> Self {
        self.clips.retain(|(listed, _)| *listed != clip);
        self
    }

    /// Adds the animations of another file of the same rig, whose joints are matched by name. Its
    /// meshes are not drawn. If it has a single animation, that also answers to the file's name.
    pub fn with_clips_from(mut self, file: Handle<CharacterModel>) -> Self {
        self.clip_files.push(file);
        self
    }

    /// Hides a part and whatever hangs from it. `name` is one of the model's
    /// [`part_names`](CharacterModel::part_names), or else a piece of several in any case, such as
    /// `helmet`, or else a joint.
    pub fn without_part(mut self, name: &str) -> Self {
        self.parts.push((name.into(), false));
        self
    }

    /// Shows a part again that an earlier [`without_part`](Self::without_part) has hidden, such as
    /// one of the weapons in a hand.
    pub fn with_part(mut self, name: &str) -> Self {
        self.parts.push((name.into(), true));
        self
    }

    /// Hangs another model from a joint, where a child of that joint with the transform `offset`
    /// would be. It is baked into the character.
    pub fn with_prop(
        mut self,
        joint: &str,
        model: Handle<CharacterModel>,
        offset: Transform,
    ) -> Self {
        let joint = joint.into();
        self.props.push(Prop {
            joint,
            model,
            offset,
        });
        self
    }

    /// Makes only the materials whose names contain one of `names` take an agent's
    /// [`Tint`](crate::Tint), whatever the case. The default is `tint`. If no material matches, all
    /// of them take it.
    pub fn with_tinted_materials(mut self, names: &[&str]) -> Self {
        self.tinted_materials = names.iter().map(|name| name.to_lowercase()).collect();
        self
    }

    /// The model, and every file that adds to it.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Handle<CharacterModel>> {
        let props = self.props.iter().map(|prop| &prop.model);
        [&self.model]
            .into_iter()
            .chain(&self.clip_files)
            .chain(props)
    }
}

/// For messages.
pub(crate) fn file_name(model: &Handle<CharacterModel>) -> String {
    let path = model.path();
    path.map_or_else(|| "a model made in memory".into(), ToString::to_string)
}

/// How a model is scaled. It is measured in the first frame of its idle clip, with all of its parts
/// and no prop, so that a helmet or a spear does not change the size of the body.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Fit {
    /// Its longest side is one cell, and it stands on the ground.
    Cell,
    /// It is this many cells tall, and it stands on the ground.
    Height(f32),
    /// One unit of the file is one cell, and its origin is on the ground.
    AsAuthored,
}

/// Which of a model's animations a clip plays, and how.
#[derive(Clone, Debug, PartialEq)]
pub struct Playback {
    /// Candidates, best first.
    pub(crate) names: Vec<String>,
    /// The game has named the animation, so its lack is an error.
    pub(crate) is_typed: bool,
    /// Words that rule an animation out.
    pub(crate) unless: &'static [&'static str],
    pub(crate) looping: bool,
    pub(crate) stride: Option<f32>,
}

impl Playback {
    /// Repeats the animation of this name, or else the one whose name is most like it.
    pub fn looping(animation: &str) -> Self {
        Self {
            is_typed: true,
            ..Self::any_of(&[animation])
        }
    }

    /// Plays the animation once, and holds its last frame.
    pub fn once(animation: &str) -> Self {
        Self {
            looping: false,
            ..Self::looping(animation)
        }
    }

    /// Makes one cycle cover this many cells, so that the rate follows the agent's speed. Zero plays
    /// it at its own rate. Without this, the strides of walk and run are measured from their feet.
    pub fn with_stride(mut self, cells: f32) -> Self {
        self.stride = Some(cells);
        self
    }

    fn any_of(names: &[&str]) -> Self {
        Self {
            names: names.iter().map(|&name| name.into()).collect(),
            is_typed: false,
            unless: &[],
            looping: true,
            stride: None,
        }
    }
}
