//! The two components of Bevy's that hold a game's own data: names, and where its things lie.

use crate::{
    agent::Agent,
    state::{Apply, Capture, Incoming, LoadError, Rows, Store, StoreCopy},
    tick::Turn,
    zone::{
        Zone,
        layout::{Placing, placing_of, transform_of},
    },
};
use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_transform::prelude::Transform;

pub(super) struct LabelStore;

impl Store for LabelStore {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED: bool = false;
    const TURN: Turn = Turn::LAST;
    /// Saves hold it, so it never changes.
    type Record = (Rows<String>, Rows<Placing>);

    fn name() -> String {
        "labels".into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let names = capture.rows(|_, _, name: &Name| name.to_string());
        // An agent's follows from its pose, and a zone's is in the section `layout`.
        let things = capture.rows(|capture, entity, _: &crate::state::ModelId| {
            let thing = capture.world.get_entity(entity).ok()?;
            let is_ours = thing.contains::<Agent>() || thing.contains::<Zone>();
            thing
                .get::<Transform>()
                .filter(|_| !is_ours)
                .map(placing_of)
        });
        let placed = things
            .into_iter()
            .filter_map(|(thing, at)| Some((thing, at?)));
        (names, placed.collect())
    }

    /// A `Transform` is only for those who come back, since the others are still drawn.
    fn copy(capture: &mut Capture) -> Option<StoreCopy> {
        let (names, placed) = Self::capture(capture);
        capture.notes.components.clear();
        capture.covers::<Name>();
        let bytes = size_of_val(&names[..]) + size_of_val(&placed[..]);
        Some(StoreCopy::new(bytes, move |restore| {
            let returned = EntityHashSet::from_iter(restore.successors.values().copied());
            let has_returned = |at| returned.contains(&restore.entity(at));
            let is_renamed = |(at, name): &&(_, String)| {
                let own = restore.world.get::<Name>(restore.entity(*at));
                own.is_none_or(|own| own.as_str() != name)
            };
            let names = Vec::from_iter(names.iter().filter(is_renamed).cloned());
            let placed = Vec::from_iter(placed.iter().filter(|row| has_returned(row.0)).copied());
            restore.attach(names, |_, name| Name::new(name));
            restore.attach(placed, |_, placing| transform_of(placing));
        }))
    }

    fn prepare((names, placed): Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&names)?;
        incoming.expect_members(&placed)?;
        Ok(Box::new(|restore| {
            restore.attach(names, |_, name| Name::new(name));
            restore.attach(placed, |_, placing| transform_of(placing));
        }))
    }
}
