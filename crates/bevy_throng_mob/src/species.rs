//! What the mobs of one kind have in common.

use super::{Mob, component::Mood, life::Lives};
use bevy_app::App;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_reflect::TypePath;
use bevy_throng_ability::combat::Attack;
use bevy_throng_core::{
    NameKind, Orders, TickClock, UnknownNames, interned_name,
    movement::{Motion, Solid, Speed},
    nav::{MoveClass, formats::FileError},
};
use serde::{Deserialize, Deserializer, de::Error};
use std::{
    collections::{HashMap, HashSet},
    path::Path,
    time::Duration,
};
use throng_text::{
    ron_text::{first_version, read_versioned},
    symbol::{SourceFile, Symbol},
    unknown,
};

const LONGEST_RANGE: u16 = 1_000;
pub(super) const LONGEST_SECONDS: f32 = 1e6;
/// In one list. Names are never freed, and one file must not use them all up.
const MAX_SPECIES: usize = 10_000;

interned_name! {
    /// A species' name as a number.
    SpeciesName, &[""]
}

/// One kind of mob. In a file, every field but the name may be left out.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Species {
    name: Symbol,
    /// How far it sees enemies, items and helpers; 10 cells.
    #[serde(deserialize_with = "range")]
    pub view_range: u16,
    /// How far a target can get away, once the leash has shrunk; 12 cells.
    #[serde(deserialize_with = "range")]
    pub chase_range: u16,
    /// How far it hits; 1 cell, from edge to edge. It needs a clear line.
    #[serde(deserialize_with = "range")]
    pub attack_range: u16,
    /// Seconds from one attack to the next; 1.
    pub attack_interval: f32,
    /// Cells a second; 2.5.
    pub speed: f32,
    /// Seconds from its death until its spawn area replaces it; 10.
    pub respawn_delay: f32,
    /// Seconds from its death until it is despawned; 2.
    pub corpse_time: f32,
    /// It walks; true.
    pub can_move: bool,
    /// It attacks its target; true.
    pub can_attack: bool,
    /// It strolls when neither it, a mind nor an order has anything for it to do; true.
    pub wanders: bool,
    /// It takes the nearest visible enemy as its target.
    pub aggressive: bool,
    /// When it attacks, idle mobs of its species in view join in.
    pub assist: bool,
    /// It picks up [`Loot`](super::Loot).
    pub looter: bool,
    /// While chasing, it switches to an enemy that is in attack range.
    pub change_chase: bool,
    /// When hit, it switches to the attacker if that is nearer.
    pub retarget_when_hit: bool,
    /// Its mobs are [`Solid`](bevy_throng_core::movement::Solid).
    pub solid: bool,
    /// Its mobs are squares of so many cells a side, from 1 to 4; 1.
    pub side: u8,
    slaves: Option<(Symbol, u8)>,
}

fn range<'de, D: Deserializer<'de>>(from: D) -> Result<u16, D::Error> {
    let cells = i64::deserialize(from)?;
    let valid = u16::try_from(cells)
        .ok()
        .filter(|&cells| cells <= LONGEST_RANGE);
    valid.ok_or_else(|| {
        D::Error::custom(format!(
            "a range must be from 0 to {LONGEST_RANGE}, and this is {cells}"
        ))
    })
}

impl Default for Species {
    fn default() -> Self {
        Self {
            name: Symbol::default(),
            view_range: 10,
            chase_range: 12,
            attack_range: 1,
            attack_interval: 1.0,
            speed: 2.5,
            respawn_delay: 10.0,
            corpse_time: 2.0,
            can_move: true,
            can_attack: true,
            wanders: true,
            aggressive: false,
            assist: false,
            looter: false,
            change_chase: false,
            retarget_when_hit: false,
            solid: false,
            side: 1,
            slaves: None,
        }
    }
}

impl Species {
    /// A passive species with the default figures.
    #[track_caller]
    pub fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }

    /// Makes it a boss, who calls this many slaves of a species, at most every 10 seconds.
    #[track_caller]
    pub fn with_slaves(self, species: &str, count: u8) -> Self {
        let slaves = Some((species.into(), count));
        Self { slaves, ..self }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name.text
    }
}

/// Species that are added together. As an asset they are added when it loads, and again whenever
/// the file changes; a file that fails changes nothing.
#[cfg_attr(feature = "asset", derive(bevy_asset::Asset))]
#[derive(TypePath, Clone, Debug, Deserialize)]
#[type_path = "bevy_throng::mob::species"]
#[serde(deny_unknown_fields)]
pub struct SpeciesList {
    #[serde(default = "first_version")]
    version: u32,
    species: Vec<Species>,
    #[serde(skip)]
    source: SourceFile,
}

impl SpeciesList {
    /// A list of these.
    pub fn new(species: impl IntoIterator<Item = Species>) -> Self {
        let species = species.into_iter().collect();
        Self {
            version: first_version(),
            species,
            source: SourceFile::default(),
        }
    }

    /// Reads and checks the bytes of a RON file. `path` names it in errors.
    pub fn from_ron(path: impl AsRef<Path>, bytes: &[u8]) -> Result<Self, FileError> {
        let (mut list, source) =
            read_versioned(path.as_ref(), bytes, 2, |list: &Self| list.version)?;
        list.source = source;
        list.check()?;
        Ok(list)
    }

    /// The speed of each, if all are valid.
    fn check(&self) -> Result<Vec<Speed>, FileError> {
        let mut known = HashSet::new();
        for Species { name, .. } in &self.species {
            let cause = if name.text.is_empty() {
                format!("species number {} has no `name`", known.len() + 1)
            } else if !known.insert(name.text.as_str()) {
                format!("the species `{name}` is defined twice")
            } else if known.len() > MAX_SPECIES {
                format!("a list may have {MAX_SPECIES} species")
            } else {
                continue;
            };
            return Err(self.source.error(name, cause));
        }
        let check = |species| self.check_one(species, &known);
        self.species.iter().map(check).collect()
    }

    fn check_one(&self, species: &Species, known: &HashSet<&str>) -> Result<Speed, FileError> {
        let Species {
            name,
            attack_interval,
            respawn_delay,
            corpse_time,
            ..
        } = species;
        let fail = |name: &Symbol, cause: String| Err(self.source.error(name, cause));
        for (field, seconds) in [
            ("attack_interval", attack_interval),
            ("respawn_delay", respawn_delay),
            ("corpse_time", corpse_time),
        ] {
            if !(0.0..=LONGEST_SECONDS).contains(seconds) {
                return fail(
                    name,
                    format!(
                        "the `{field}` of `{name}` is {seconds}, and must be from 0 to a million seconds"
                    ),
                );
            }
        }
        if !(1..=MoveClass::MAX_SIDE).contains(&species.side) {
            return fail(
                name,
                format!(
                    "the `side` of `{name}` is {}, and must be from 1 to 4",
                    species.side
                ),
            );
        }
        if let Some((slave, _)) = &species.slaves
            && !known.contains(slave.text.as_str())
        {
            return fail(
                slave,
                unknown("species", &slave.text, known.iter().copied()),
            );
        }
        Speed::new(species.speed)
            .map_err(|error| self.source.error(name, format!("`{name}`: {error}")))
    }

    pub(super) fn compile(&self, clock: &TickClock) -> Result<Vec<Traits>, FileError> {
        let millis = |seconds: f32| (f64::from(seconds) * 1000.0).round() as u32;
        let number = |name: &Symbol| {
            SpeciesName::try_new(&name.text).map_err(|cause| self.source.error(name, cause))
        };
        let traits = self
            .species
            .iter()
            .zip(self.check()?)
            .map(|(species, speed)| {
                let interval = Duration::from_millis(millis(species.attack_interval).into());
                Ok(Traits {
                    name: number(&species.name)?,
                    speed,
                    respawn_ticks: clock.ticks_in_millis(millis(species.respawn_delay)),
                    corpse_ticks: clock.ticks_in_millis(millis(species.corpse_time)),
                    attack: Attack::new(species.attack_range, interval),
                    slaves: species
                        .slaves
                        .as_ref()
                        .map(|(name, count)| number(name).map(|name| (name, *count)))
                        .transpose()?,
                    species: species.clone(),
                })
            });
        traits.collect()
    }
}

/// What the calm mobs of a species look out for.
#[derive(Clone, Copy, Default)]
pub(super) struct Lookout {
    pub(super) range: u16,
    pub(super) for_enemies: bool,
    pub(super) for_loot: bool,
}

/// A species as the pass reads it.
pub(super) struct Traits {
    pub(super) name: SpeciesName,
    pub(super) species: Species,
    pub(super) speed: Speed,
    pub(super) respawn_ticks: u32,
    pub(super) corpse_ticks: u32,
    pub(super) attack: Attack,
    pub(super) slaves: Option<(SpeciesName, u8)>,
}

#[derive(Resource, Default)]
pub(super) struct SpeciesTable(Vec<Option<Traits>>);

impl SpeciesTable {
    #[inline]
    pub(super) fn get(&self, name: SpeciesName) -> Option<&Traits> {
        self.0.get(name.index())?.as_ref()
    }

    /// What each looks out for, by the index of its name.
    pub(super) fn lookouts(&self) -> impl Iterator<Item = Lookout> {
        self.0.iter().map(|traits| {
            traits
                .as_ref()
                .map_or_else(Lookout::default, |Traits { species, .. }| Lookout {
                    range: species.view_range,
                    for_enemies: species.aggressive,
                    for_loot: species.looter,
                })
        })
    }

    /// Unlike [`SpeciesName::new`], this does not keep a name that is unknown.
    pub(super) fn by_text(&self) -> HashMap<&'static str, SpeciesName> {
        let names = self.0.iter().flatten().map(|traits| traits.name);
        names.map(|name| (name.name(), name)).collect()
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().flatten().map(|traits| traits.name.name())
    }
}

/// Adds [`Species`] to an app.
pub trait SpeciesAppExt {
    /// Checks species and adds them. Add the plugins first.
    fn add_species(&mut self, list: SpeciesList) -> Result<&mut Self, FileError>;
}

impl SpeciesAppExt for App {
    fn add_species(&mut self, list: SpeciesList) -> Result<&mut Self, FileError> {
        let world = self.world_mut();
        if !world.contains_resource::<Lives>() {
            return Err(FileError::new("add `ThrongPlugins` before species"));
        }
        let traits = list.compile(world.resource::<TickClock>())?;
        let _ = world.run_system_cached_with(install, traits);
        Ok(self)
    }
}

pub(super) fn install(
    In(list): In<Vec<Traits>>,
    (mut species_table, mut names): (ResMut<SpeciesTable>, ResMut<UnknownNames>),
    mut mobs: Query<(Entity, &mut Mob, &mut Motion), Allow<Disabled>>,
    (mut orders, mut commands): (Orders, Commands),
) {
    // What each was before. What a game has made of single mobs stays, unless the species changes it.
    let mut bodies = HashMap::new();
    for traits in list {
        names.declare(&NameKind::SPECIES, traits.species.name());
        let (name, count) = (traits.name, species_table.0.len());
        species_table
            .0
            .resize_with(count.max(name.index() + 1), || None);
        let old = species_table.0[name.index()].replace(traits);
        bodies.insert(name, old.map(|old| (old.species.solid, old.species.side)));
    }
    for (entity, mut mob, mut motion) in &mut mobs {
        let Some((traits, body)) = species_table.get(mob.species).zip(bodies.get(&mob.species))
        else {
            continue;
        };
        motion.set_speed(traits.speed);
        if mob.mood == Mood::Calm {
            mob.mood = Mood::Busy;
        }
        let Some((was_solid, old_side)) = body.filter(|_| mob.mood != Mood::Unborn) else {
            continue;
        };
        match (was_solid, traits.species.solid) {
            (false, true) => _ = commands.entity(entity).try_insert_if_new(Solid::default()),
            (true, false) => _ = commands.entity(entity).try_remove::<Solid>(),
            _ => {}
        }
        if old_side != traits.species.side {
            orders.set_side(entity, traits.species.side);
        }
    }
}
