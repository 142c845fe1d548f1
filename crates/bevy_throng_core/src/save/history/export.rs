//! A stretch of history as bytes: magic number, version, saves and digests, and a checksum.

use super::{
    History, HistoryError, RecordedMoment, edit, mark_input_as_seen, put_back, restore, up_to_date,
};
use crate::{
    save::{Checkpoint, Save},
    state::{LoadError, encode},
};
use bevy_ecs::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

pub(in crate::save) const MAGIC: &[u8; 12] = b"\x89HISTORY\r\n\x1a\n";
const VERSION: u32 = 1;

impl History {
    /// The recorded ticks from `from` on, as the bytes of a file. It begins at the last checkpoint that is not later,
    /// and holds a save of that and one for each input. To make them the model goes there, and then comes back.
    pub fn export(world: &mut World, from: u32) -> Result<Vec<u8>, HistoryError> {
        let history = up_to_date(world)?;
        let is_input_due = history.is_input_due;
        let ticks = history
            .ticks()
            .filter(|ticks| from <= *ticks.end())
            .ok_or(HistoryError::NotRecorded(from))?;
        let first = history.moments_up_to(from).saturating_sub(1);
        let skipped = history.moments[first].checkpoint.tick - ticks.start();
        let digests = Vec::from_iter(history.digests.range(skipped as usize..).copied());
        let moments = (first..history.moments.len())
            .filter(|&at| at == first || history.moments[at].is_input);
        let moments = Vec::from_iter(moments);

        let present = Checkpoint::take(world)?;
        let saves = moments.into_iter().map(|moment| {
            put_back(world, moment)?;
            Ok(Save::of_world(world)?.into_bytes())
        });
        let saves = saves.collect::<Result<Vec<_>, HistoryError>>();
        restore(world, |world, _| present.restore(world))?;
        edit(world, |history| history.is_input_due = is_input_due);

        let mut bytes = [
            &MAGIC[..],
            &VERSION.to_le_bytes(),
            &encode(&(saves?, digests)),
        ]
        .concat();
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        Ok(bytes)
    }

    /// Replaces the model and its history with an exported one, and goes to its first tick. As for a save, the app
    /// must have the same plugins, saved types and domains. On an error the model is what it was.
    pub fn import(world: &mut World, bytes: &[u8]) -> Result<(), HistoryError> {
        let (saves, digests) = read(bytes)?;
        let present = Checkpoint::take(world)?;
        let own = world.remove_resource::<Self>();
        let mut history = Self {
            digests: digests.into(),
            ..Self::default()
        };
        // Backwards, so that the first is the one that stays.
        let loaded = saves.iter().rev().try_for_each(|save| {
            save.load_world(world)?;
            let checkpoint = Checkpoint::take(world)?;
            history.moments.push_front(RecordedMoment {
                checkpoint,
                is_input: true,
            });
            Ok(())
        });
        if loaded.is_err() {
            if !history.moments.is_empty() {
                present.restore(world)?;
            }
            own.into_iter().for_each(|own| world.insert_resource(own));
        } else {
            history.limit = own.map_or(history.limit, |own| own.limit);
            world.insert_resource(history);
            edit(world, |history| history.moments[0].is_input = false);
        }
        mark_input_as_seen(world);
        loaded
    }
}

fn read(bytes: &[u8]) -> Result<(Vec<Save>, Vec<u64>), HistoryError> {
    let refused = HistoryError::NotAHistory;
    let rest = bytes
        .strip_prefix(MAGIC)
        .ok_or(refused("it does not begin as one does"))?;
    let (&version, rest) = rest.split_first_chunk().ok_or(refused("it is cut off"))?;
    let found = u32::from_le_bytes(version);
    if found > VERSION {
        let name = "the history's format".into();
        return Err(LoadError::Newer {
            name,
            found,
            newest: VERSION,
        }
        .into());
    }
    let is_whole =
        |&(_, sum): &(&[u8], &[u8; 8])| xxh3_64(&bytes[..bytes.len() - 8]).to_le_bytes() == *sum;
    let (body, _) = rest
        .split_last_chunk()
        .filter(is_whole)
        .ok_or(refused("it is cut off or damaged"))?;
    let (saves, digests): (Vec<&[u8]>, Vec<u64>) =
        postcard::from_bytes(body).map_err(|_| refused("it cannot be read"))?;
    let saves = saves
        .into_iter()
        .map(|save| Save::from_bytes(save.to_vec()));
    let saves = saves.collect::<Result<Vec<_>, _>>()?;
    let is_covered = |(first, last): (&Save, &Save)| {
        let end = u32::try_from(digests.len())
            .ok()
            .and_then(|count| first.tick().checked_add(count));
        end.is_some_and(|end| last.tick() <= end)
    };
    match saves.is_sorted_by(|a, b| a.tick() < b.tick())
        && saves.first().zip(saves.last()).is_some_and(is_covered)
    {
        true => Ok((saves, digests)),
        false => Err(refused("its ticks are out of order")),
    }
}
