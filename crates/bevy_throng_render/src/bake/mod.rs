//! Turns a model and a character's table of clips into what the GPU draws.

mod assembly;
mod baked;
mod choice;
mod figure;
mod frames;
mod images;
mod limits;
mod mesh;
mod misses;
mod simplify;
mod speck;
mod stride;
mod texels;
mod tracks;

use bevy::prelude::*;
pub(crate) use misses::Miss;

use {
    assembly::{Assembly, Loaded},
    choice::Choice,
    figure::Figure,
    images::Encoding,
    limits::MAX_CLIPS,
    mesh::CrowdMesh,
    speck::Speck,
    texels::{AnimationTexture, bounds},
    tracks::{TrackBaker, Tracks},
};
pub use {
    baked::{BakedCharacter, BakedClip},
    limits::{BakeError, BakeLimits},
};
pub(crate) use {images::MipChain, mesh::MeshVertex, simplify::MESH_LEVELS};

use crate::{
    character::{Character, Fit, file_name},
    model::{CharacterModel, Texture},
};

impl Character {
    /// Bakes this character on the calling thread, with its files looked up in `models`.
    /// [`Characters`](crate::Characters) does so in the background, so only tools and tests need it.
    pub fn bake_from(
        &self,
        models: &Assets<CharacterModel>,
        limits: BakeLimits,
    ) -> Result<BakedCharacter, BakeError> {
        self.bake_later(models, limits)?()
    }

    /// Takes what baking needs out of `models`, so that another thread can do it.
    pub(crate) fn bake_later(
        &self,
        models: &Assets<CharacterModel>,
        limits: BakeLimits,
    ) -> Result<impl FnOnce() -> Result<BakedCharacter, BakeError> + use<>, BakeError> {
        let get = |file: &Handle<CharacterModel>| {
            models
                .get(file)
                .cloned()
                .ok_or_else(|| BakeError::NotLoaded(file_name(file)))
        };
        let files = self.files().map(|file| Ok((file.id(), get(file)?)));
        let others: Loaded = files.collect::<Result<_, BakeError>>()?;
        let (character, body) = (self.clone(), get(&self.model)?);
        Ok(move || character.bake_with(&body, &others, limits))
    }

    fn bake_with(
        &self,
        body: &CharacterModel,
        others: &Loaded,
        limits: BakeLimits,
    ) -> Result<BakedCharacter, BakeError> {
        let body = &*body.0;
        let assembly = Assembly {
            character: self,
            body,
            others,
        };
        let mut warnings = body.warnings.clone();
        let mut misses = Vec::new();
        let figure = &assembly.figure(&mut misses, &mut warnings)?;
        let animations = &*assembly.animations(&mut warnings)?;
        let choices = choice::choose(animations, &self.clips, &mut misses, &mut warnings);
        if choices.len() > MAX_CLIPS {
            return Err(BakeError::TooManyClips(choices.len()));
        }
        let idle = choices[0].animation.map(|index| &animations[index]);
        let start = idle.map_or(0.0, |it| it.start);
        let unchanged = Figure::new(body, |_| true).pose(idle, start, Mat4::IDENTITY);
        let transform = self.placement(&unchanged.positions)?;
        let placement = transform.to_matrix();
        let standing = figure.pose(idle, start, placement);
        let tinted = self.which_are_tinted(figure, &mut misses);
        let speck = Speck::measure(figure, &standing, &tinted);
        // A flat model, such as a rug or a ray, is judged by its width.
        let height = speck.height.max(speck.width / 10.0);
        let baker = TrackBaker {
            figure,
            animations,
            choices: &choices,
            placement,
            height,
        };
        let Tracks { tracks, frames } = baker.bake(limits, &mut warnings)?;
        if !frames
            .iter()
            .flat_map(|frame| &frame.pose.positions)
            .all(|it| it.is_finite())
        {
            return Err(BakeError::NoSize);
        }
        let clip = |choice: &Choice| {
            let track = tracks
                .iter()
                .find(|track| track.animation == choice.animation)?;
            let stride = choice.stride.or(track.stride.filter(|_| choice.is_gait));
            Some(BakedClip {
                clip: choice.clip,
                animation: choice.animation.map(|index| animations[index].name.clone()),
                seconds: track.seconds,
                looping: choice.looping,
                stride: stride.filter(|stride| *stride > 0.0),
                frames: track.frames.clone(),
            })
        };
        let mesh = CrowdMesh::build(figure, &standing, &tinted);
        let mips = |texture: &Option<Texture>, encoding| {
            texture
                .as_ref()
                .map(|it| MipChain::new(&it.pixels, encoding, limits.max_texture_side))
        };
        let part_images = mesh.parts.iter().map(|part| {
            [
                mips(&part.surface.color, Encoding::Srgb),
                mips(&part.surface.emissive, Encoding::Srgb),
                mips(&part.surface.metallic_roughness, Encoding::Linear),
            ]
        });
        Ok(BakedCharacter {
            clips: choices.iter().filter_map(clip).collect(),
            frame_phases: frames.iter().map(|frame| frame.time).collect(),
            animation: AnimationTexture::encode(&frames, limits.max_texture_side),
            part_images: part_images.collect(),
            mesh,
            speck,
            transform,
            warnings,
            misses,
        })
    }

    /// From the file's space to the agent's.
    fn placement(&self, standing: &[Vec3]) -> Result<Transform, BakeError> {
        let (min, max) = bounds(standing);
        let size = max - min;
        if !size.is_finite() || size.max_element() <= 0.0 {
            return Err(BakeError::NoSize);
        }
        let scale = match self.fit {
            Fit::Cell => 1.0 / size.max_element(),
            Fit::Height(height) => height / size.y,
            Fit::AsAuthored => 1.0,
        };
        if !(scale.is_finite() && scale > 0.0 && self.turn.is_finite()) {
            return Err(BakeError::BadFit(self.fit, self.turn));
        }
        // A rig's origin is between its feet, and beats the middle of a box that a tail or a spear
        // stretches. It is only replaced if the model stands somewhere else entirely.
        let over_origin = min.xz().cmple(Vec2::ZERO).all() && max.xz().cmpge(Vec2::ZERO).all();
        let feet = match self.fit {
            Fit::AsAuthored => Vec3::ZERO,
            // A blade or a toe that dips a little under the origin is not what it stands on.
            _ if over_origin && (-0.1 * size.y..0.0).contains(&min.y) => Vec3::ZERO,
            _ if over_origin => Vec3::Y * min.y,
            _ => min.midpoint(max).with_y(min.y),
        };
        let rotation = Quat::from_rotation_y(self.turn);
        Ok(Transform {
            translation: rotation * -feet * scale,
            rotation,
            scale: Vec3::splat(scale),
        })
    }

    fn which_are_tinted(&self, figure: &Figure, misses: &mut Vec<Miss>) -> Vec<bool> {
        let known = || figure.materials.iter().map(|it| it.name.as_str());
        for wanted in self.tinted_materials.iter().filter(|it| *it != "tint") {
            if !known().any(|name| name.to_lowercase().contains(wanted)) {
                misses.push(Miss::new("material", wanted, known()));
            }
        }
        let names = figure
            .materials
            .iter()
            .map(|material| material.name.to_lowercase());
        let is_listed = |name: String| self.tinted_materials.iter().any(|it| name.contains(it));
        let listed: Vec<_> = names.map(is_listed).collect();
        if listed.contains(&true) {
            listed
        } else {
            vec![true; listed.len()]
        }
    }
}
