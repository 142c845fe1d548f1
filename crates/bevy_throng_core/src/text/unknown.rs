//! Names that a game has typed and that nothing has.

use crate::tick::{CoreAppExt, TickClock, Turn, parallel::lock};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashSet;
use std::{borrow::Cow, collections::BTreeMap, fmt, sync::Mutex};
use throng_text::{nearest, unknown};

/// Of one kind. Names may come from files and from other machines.
const MOST_DOUBTS: usize = 256;

/// What a name is the name of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NameKind {
    what: &'static str,
    owner: Option<Cow<'static, str>>,
    is_open: bool,
}

impl NameKind {
    /// The domain of a mind.
    pub const DOMAIN: Self = Self::new("domain");
    /// A fact of any domain.
    pub const FACT: Self = Self::new("fact");
    /// A fact that a domain reads from its zone.
    pub const ZONE_FACT: Self = Self::new("zone fact");
    /// The species of a mob.
    pub const SPECIES: Self = Self::new("species");
    /// The kind of a place.
    pub const PLACE: Self = Self::open("kind of place");
    /// The kind of a job.
    pub const JOB: Self = Self::open("kind of job");
    /// The kind of an item.
    pub const ITEM: Self = Self::open("kind of item");
    /// A worker's skill.
    pub const SKILL: Self = Self::open("skill");
    /// The zone that a portal leads to.
    pub const ZONE: Self = Self::open("zone");
    /// A slot of an action.
    pub const SLOT: Self = Self::open("slot");

    /// A kind whose names are all declared once the game has loaded. Any other is an error.
    pub const fn new(what: &'static str) -> Self {
        Self {
            what,
            owner: None,
            is_open: false,
        }
    }

    /// A kind that gains names in play: beds are looked for before the first is built. An unknown
    /// name is an error only if it is a slip of the finger away from a known one.
    pub const fn open(what: &'static str) -> Self {
        Self {
            what,
            owner: None,
            is_open: true,
        }
    }

    /// The same within one domain, file or the like. Nothing is an error there before
    /// [`UnknownNames::set_known`].
    pub fn within(self, owner: impl Into<Cow<'static, str>>) -> Self {
        let owner = Some(owner.into());
        Self { owner, ..self }
    }
}

/// One of the [`UnknownNames`]. It prints as the error that was logged.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownName {
    /// What it should be the name of.
    pub kind: NameKind,
    /// As it was typed.
    pub name: String,
    /// The known name that is most like it, if any is known.
    pub nearest: Option<String>,
}

impl fmt::Display for UnknownName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(owner) = &self.kind.owner {
            write!(f, "{owner}: ")?;
        }
        f.write_str(&unknown(
            self.kind.what,
            &self.name,
            self.nearest.as_deref().into_iter(),
        ))
    }
}

/// The names that a game has used and that nothing has, such as that of `Mind::new("gaurd")`.
///
/// Each is logged once as an error, after a second in which no domain or species has been loading.
/// It is listed here, and in the debug UI, until it becomes known. A game can have names of its own
/// checked, and can [`declare`](Self::declare) one that is right and only looks like another.
#[derive(Resource, Default)]
pub struct UnknownNames {
    known: BTreeMap<NameKind, HashSet<Box<str>>>,
    doubts: Mutex<Doubts>,
    listed: Vec<UnknownName>,
    /// Each says whether files are on their way that may bring names.
    pub(crate) loaders: Vec<fn(&World) -> bool>,
}

#[derive(Default)]
struct Doubts {
    /// With whether each has seen a review while nothing was loading.
    names: BTreeMap<NameKind, BTreeMap<Box<str>, bool>>,
    needs_review: bool,
}

impl UnknownNames {
    /// Those that are unknown now, by kind and name.
    pub fn iter(&self) -> impl Iterator<Item = &UnknownName> {
        self.listed.iter()
    }

    /// Says that something has this name, or will have.
    pub fn declare(&mut self, kind: &NameKind, name: &str) {
        if !self.knows(kind, name) {
            self.known
                .entry(kind.clone())
                .or_default()
                .insert(name.into());
            lock(&self.doubts).needs_review = true;
        }
    }

    /// Says that these names exist, and no others of their kind.
    pub fn set_known<'a>(&mut self, kind: &NameKind, names: impl IntoIterator<Item = &'a str>) {
        self.known
            .insert(kind.clone(), names.into_iter().map(Box::from).collect());
        lock(&self.doubts).needs_review = true;
    }

    /// Says that the game has used this name. It costs a lookup, so call it where a name first appears.
    pub fn mention(&self, kind: &NameKind, name: &str) {
        if self.knows(kind, name) {
            return;
        }
        let doubts = &mut *lock(&self.doubts);
        let names = doubts.names.entry(kind.clone()).or_default();
        if names.len() < MOST_DOUBTS && !names.contains_key(name) {
            names.insert(name.into(), false);
            doubts.needs_review = true;
        }
    }

    fn knows(&self, kind: &NameKind, name: &str) -> bool {
        self.known
            .get(kind)
            .is_some_and(|known| known.contains(name))
    }

    fn judge(&self, kind: &NameKind, name: &str) -> Option<UnknownName> {
        let known = self.known.get(kind);
        let all = known.into_iter().flatten().map(|known| &**known);
        let nearest = nearest(
            name,
            all.filter(|known| !kind.is_open || is_slip(name, known)),
        );
        let is_error = match kind.is_open {
            true => nearest.is_some(),
            false => known.is_some() || kind.owner.is_none(),
        };
        is_error.then(|| UnknownName {
            kind: kind.clone(),
            name: name.into(),
            nearest: nearest.map(|(_, nearest)| nearest.into()),
        })
    }

    fn review(&mut self, is_loading: bool) {
        let (mut doubts, mut listed) = (lock(&self.doubts), Vec::new());
        let mut is_any_waiting = false;
        for (kind, names) in &mut doubts.names {
            names.retain(|name, _| !self.knows(kind, name));
            for (name, has_waited) in names {
                let was_listed = self
                    .iter()
                    .any(|old| old.kind == *kind && old.name == **name);
                let is_due = std::mem::replace(has_waited, !is_loading) && !is_loading;
                if !is_due && !was_listed {
                    is_any_waiting = true;
                } else if let Some(error) = self.judge(kind, name) {
                    if !was_listed {
                        tracing::error!("{error}");
                    }
                    listed.push(error);
                }
            }
        }
        doubts.needs_review = is_any_waiting;
        drop(doubts);
        self.listed = listed;
    }
}

/// `wood` is no slip for `food`, nor is one of a series, such as `ore2` or `wing_b`, for another.
fn is_slip(name: &str, known: &str) -> bool {
    let [name, known] = [name, known].map(str::to_lowercase);
    let stem = |name: &str| {
        let words = name.split(|letter: char| !letter.is_alphabetic());
        String::from_iter(words.filter(|word| word.chars().count() > 1))
    };
    let numbering = |name: &str| name.replace(['_', '-', ' '], "");
    let is_series = stem(&name) == stem(&known) && numbering(&name) != numbering(&known);
    let edits = nearest(&name, [known.as_str()].into_iter()).map_or(0, |(edits, _)| edits);
    name.chars().next() == known.chars().next() && edits <= 1 + name.len().min(48) / 8 && !is_series
}

fn review(world: &mut World) {
    let (clock, names) = (
        world.resource::<TickClock>(),
        world.resource::<UnknownNames>(),
    );
    if clock.tick().is_multiple_of(clock.rate()) && lock(&names.doubts).needs_review {
        let is_loading = names.loaders.iter().any(|is_loading| is_loading(world));
        world.resource_mut::<UnknownNames>().review(is_loading);
    }
}

pub(crate) fn build(app: &mut App) {
    app.init_resource::<UnknownNames>()
        .add_closing(Turn::NAMES, review);
}
