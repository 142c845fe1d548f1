//! Messages that a game has yet to read when the world is saved.
//!
//! A system in `Act` reads in the next tick what the later stages of this one wrote, and nobody has
//! read what was written after the last stage. Both are sent again in the first tick after a load.
//! The first kind is withdrawn after `Act`, since the later stages have seen it. The intake has seen
//! both, and reads with an [`IntakeReader`].

use super::{Apply, Capture, Incoming, LoadError, OldData, Restore, Store, StoreAppExt};
use crate::tick::{CoreAppExt, ThrongSystems, ThrongTick, TickAppExt, Turn};
use bevy_app::App;
use bevy_ecs::{message::MessageCursor, prelude::*, system::SystemParam};
use serde::{Serialize, de::DeserializeOwned};
use std::{marker::PhantomData, ops::Range};

/// Makes a message once the entities exist.
pub type Revive<M> = Box<dyn FnOnce(&mut Restore) -> M + Send>;

/// A message that writes its own record, as a [`Store`] does. A plain one needs only
/// [`SavedMessage`](super::SavedMessage).
pub trait StoredMessage: Message + Clone {
    /// The version of the values in the record, which [`prepare`](Self::prepare) migrates.
    const VERSION: u32 = 1;
    /// It is stored by position, and so never changes.
    type Record: Serialize + DeserializeOwned + Send;

    /// Its stable name in saves.
    fn name() -> String;
    /// Writes the record of one message.
    fn capture(&self, capture: &mut Capture) -> Self::Record;
    /// Checks a record while the world is still untouched.
    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Revive<Self>, LoadError>;
}

#[derive(Resource)]
struct Unread<M: Message> {
    /// Where the game's readers stand: those in `Act`, and those in the last stage.
    cursors: [MessageCursor<M>; 2],
    /// Loaded and not yet sent again: what only the first have missed, and what all have.
    loaded: [Vec<M>; 2],
    is_resent: bool,
    /// The numbers of the messages that were written between the last load and its first tick, and how far
    /// they have moved back to make room for the loaded ones.
    moved: (Range<usize>, usize),
}

/// A `MessageReader` for a system of the [intake](TickAppExt::add_intake). It passes over the messages that
/// a load sends again, which the intake had answered before the save.
#[derive(SystemParam)]
pub struct IntakeReader<'w, 's, M: Message> {
    messages: Res<'w, Messages<M>>,
    unread: Option<Res<'w, Unread<M>>>,
    next: Local<'s, usize>,
}

impl<M: Message> IntakeReader<'_, '_, M> {
    /// The new messages, which then count as read.
    pub fn read(&mut self) -> impl Iterator<Item = &M> {
        let (numbers, messages) = (self.numbers(), &*self.messages);
        *self.next = numbers.end;
        numbers.filter_map(move |number| Some(messages.get_message(number)?.0))
    }

    /// Whether there is no new message.
    pub fn is_empty(&self) -> bool {
        self.numbers().is_empty()
    }

    fn numbers(&self) -> Range<usize> {
        let next = match self.unread.as_ref().map(|unread| &unread.moved) {
            Some((moved, by)) if *self.next <= moved.end => moved.start.max(*self.next) + by,
            _ => *self.next,
        };
        let kept = kept_numbers(&self.messages);
        next.max(kept.start)..kept.end
    }
}

fn kept_numbers<M: Message>(messages: &Messages<M>) -> Range<usize> {
    let oldest = messages.oldest_message_count();
    oldest..oldest + messages.len()
}

#[derive(Clone, Copy)]
enum Moment {
    Start,
    AfterAct,
    End,
}

#[derive(Resource, Default)]
struct Keepers(Vec<fn(&mut World, Moment)>);

fn keep<M: StoredMessage>(world: &mut World, moment: Moment) {
    let mut unread = world.resource_mut::<Unread<M>>();
    match moment {
        Moment::Start if unread.loaded.iter().all(Vec::is_empty) => {}
        Moment::Start => {
            let [early, late] = std::mem::take(&mut unread.loaded);
            unread.is_resent = true;
            let mut messages = world.resource_mut::<Messages<M>>();
            let moved = (
                kept_numbers(&messages),
                early.len() + late.len() + messages.len(),
            );
            let since_loading: Vec<_> = messages.drain().collect();
            messages.write_batch(early);
            messages.update();
            messages.write_batch(late.into_iter().chain(since_loading));
            world.resource_mut::<Unread<M>>().moved = moved;
        }
        Moment::AfterAct | Moment::End => {
            if std::mem::take(&mut unread.is_resent) {
                world.resource_mut::<Messages<M>>().update();
            }
            let cursor = world.resource::<Messages<M>>().get_cursor_current();
            world.resource_mut::<Unread<M>>().cursors[usize::from(matches!(moment, Moment::End))] =
                cursor;
        }
    }
}

struct UnreadStore<M>(PhantomData<M>);

impl<M: StoredMessage> Store for UnreadStore<M> {
    const IS_STORED_BY_POSITION: bool = true;
    const VERSION: u32 = M::VERSION;
    const IS_HASHED: bool = false;
    const TURN: Turn = Turn::LAST;
    type Record = [Vec<M::Record>; 2];

    fn name() -> String {
        format!("unread/{}", M::name())
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        if !capture.is_whole() {
            return Default::default();
        }
        let (unread, messages): (&Unread<M>, _) =
            (capture.world.resource(), capture.world.resource());
        let [mut after_act, at_end] = unread.cursors.clone();
        let early = after_act.len(messages).saturating_sub(at_end.len(messages));
        let mut written = after_act.read(messages);
        [(&unread.loaded[0], early), (&unread.loaded[1], usize::MAX)].map(|(loaded, count)| {
            let all = loaded.iter().chain(written.by_ref().take(count));
            all.map(|message| message.capture(capture)).collect()
        })
    }

    fn migrate(old: OldData) -> Result<Self::Record, String> {
        old.read()
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        let [early, late] = record.map(|all| {
            let prepared = all.into_iter().map(|record| M::prepare(record, incoming));
            prepared.collect::<Result<Vec<_>, _>>()
        });
        let prepared = [early?, late?];
        Ok(Box::new(|restore| {
            if restore.is_whole() {
                let loaded = prepared.map(|all| all.into_iter().map(|one| one(restore)).collect());
                let cursor = restore.world.resource::<Messages<M>>().get_cursor_current();
                let mut unread = restore.world.resource_mut::<Unread<M>>();
                (unread.loaded, unread.cursors) = (loaded, [cursor.clone(), cursor]);
            }
        }))
    }
}

pub(super) fn carry<M: StoredMessage>(app: &mut App) {
    if app.world().contains_resource::<Unread<M>>() {
        return;
    }
    app.world_mut()
        .get_resource_or_init::<Keepers>()
        .0
        .push(keep::<M>);
    app.add_store::<UnreadStore<M>>()
        .insert_resource(Unread::<M> {
            cursors: Default::default(),
            loaded: Default::default(),
            is_resent: false,
            moved: Default::default(),
        });
}

pub(super) fn build(app: &mut App) {
    let at = |moment| {
        move |world: &mut World| {
            let keepers = std::mem::take(&mut world.resource_mut::<Keepers>().0);
            keepers.iter().for_each(|keep| keep(world, moment));
            world.resource_mut::<Keepers>().0 = keepers;
        }
    };
    app.init_resource::<Keepers>()
        .add_systems(
            ThrongTick,
            at(Moment::Start).before(ThrongSystems::Commands),
        )
        .add_turn(ThrongSystems::Accept, Turn::FIRST, at(Moment::AfterAct))
        .add_closing(Turn::FIRST, at(Moment::End));
}
