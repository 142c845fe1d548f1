//! Decides which animation each clip of a character's table plays.

use bevy_throng::action::Clip;

use super::Miss;
use crate::{character::Playback, model::Animation};

/// One row of the table, with its animation found.
pub(super) struct Choice {
    pub clip: Clip,
    /// `None` is the model at rest.
    pub animation: Option<usize>,
    pub looping: bool,
    pub stride: Option<f32>,
    /// Whether the animation may carry the character along, so that its stride is worth measuring.
    pub is_gait: bool,
}

/// The first choice is always for [`Clip::IDLE`].
pub(super) fn choose(
    animations: &[Animation],
    table: &[(Clip, Playback)],
    misses: &mut Vec<Miss>,
    warnings: &mut Vec<String>,
) -> Vec<Choice> {
    let names: Vec<_> = animations.iter().map(|it| it.name.as_str()).collect();
    let own_animation = |clip: Clip| {
        let (_, playback) = table.iter().find(|(listed, _)| *listed == clip)?;
        let mut wanted = playback.names.iter();
        wanted.find_map(|wanted| best_match(wanted, playback.unless, &names))
    };
    // A model's only animation, if its name says nothing, is most often its walk.
    let is_unclaimed = names.len() == 1 && table.iter().all(|it| own_animation(it.0).is_none());
    let stand_in = |clip: Clip| {
        let other_gait = [(Clip::WALK, Clip::RUN), (Clip::RUN, Clip::WALK)]
            .into_iter()
            .find(|&(gait, _)| gait == clip)
            .and_then(|(_, other)| own_animation(other).or(is_unclaimed.then_some(0)));
        other_gait.or_else(|| own_animation(Clip::IDLE))
    };
    let mut choices = Vec::new();
    let mut missing = Vec::new();
    for (clip, playback) in table {
        let own = own_animation(*clip);
        let animation = own.or_else(|| stand_in(*clip));
        if own.is_none() {
            let typed = playback.names.iter().filter(|_| playback.is_typed);
            misses.extend(typed.map(|name| Miss::new("animation", name, names.iter().copied())));
            missing.push(match animation {
                Some(instead) => format!("{} (plays {:?})", clip.name(), names[instead]),
                None => format!("{} (holds the rest pose)", clip.name()),
            });
        }
        choices.push(Choice {
            clip: *clip,
            animation,
            looping: playback.looping,
            stride: playback.stride.filter(|_| own.is_some()),
            is_gait: playback.looping
                && [Clip::WALK, Clip::RUN].contains(clip)
                && (own.is_some() || animation != own_animation(Clip::IDLE)),
        });
    }
    if names.is_empty() {
        warnings.push("it has no animation, so it is drawn still".into());
    } else if !missing.is_empty() {
        let (missing, names) = (missing.join(", "), names.join(", "));
        warnings.push(format!(
            "it has no animation for {missing}; it has: {names}"
        ));
    }
    match choices.iter().position(|choice| choice.clip == Clip::IDLE) {
        Some(idle) => choices.swap(0, idle),
        None => {
            let animation = stand_in(Clip::IDLE);
            choices.insert(
                0,
                Choice {
                    clip: Clip::IDLE,
                    animation,
                    looping: true,
                    stride: None,
                    is_gait: false,
                },
            );
        }
    }
    choices
}

/// The exact name, or else the name that holds `wanted` at the start of a word with the fewest
/// other words. That prefers `Walking_A` to `Walking_Backwards_A`, and finds no `run` in `drunk`.
fn best_match(wanted: &str, unless: &[&str], names: &[&str]) -> Option<usize> {
    if let Some(exact) = names.iter().position(|&name| name == wanted) {
        return Some(exact);
    }
    let wanted = words(wanted).concat();
    let distance = |name: &str| {
        let words = words(name);
        let found = (0..words.len()).any(|first| words[first..].concat().starts_with(&wanted));
        let is_barred = words.iter().any(|word| unless.contains(&word.as_str()));
        (found && !is_barred && !wanted.is_empty()).then(|| (words.len(), words.concat().len()))
    };
    // Exporters put the names of the rig and the layer around it, as in `Armature|Walk|Layer0`.
    let nearest = |name: &str| name.split('|').filter_map(distance).min();
    let distances = names
        .iter()
        .enumerate()
        .filter_map(|(at, name)| Some((nearest(name)?, at)));
    distances.min().map(|(_, at)| at)
}

/// Lower-case words, split at punctuation and where a capital follows a small letter.
pub(super) fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_small_letter = false;
    for letter in name.chars() {
        if after_small_letter && letter.is_uppercase() {
            spaced.push(' ');
        }
        after_small_letter = letter.is_lowercase();
        spaced.extend(letter.to_lowercase());
    }
    let words = spaced.split(|letter: char| !letter.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}
