//! Which scene to run, and with what.

use bevy_throng::{
    MAX_AGENTS,
    mob::ThinkMode,
    nav::formats::{FileError, MapSettings, MapWorld},
};
use serde::{Deserialize, Deserializer, Serialize, de::Error};
use std::{
    num::NonZeroU16,
    path::{Path, PathBuf},
};
use throng_text::{
    check_memory, decode_text, read_file,
    ron_text::{check_format_version, parse_ron},
};

const FORMAT_VERSION: u32 = 3;
/// Stands for the version of a scene file that states none, and so may be of any age.
const UNSTATED: u32 = 0;
/// While a zone is prepared on the worst map, a chessboard.
const PEAK_BYTES_PER_CELL: u64 = 24;
/// The allocator reserves a heap for each thread once that has work. A small scene does without.
const THREAD_HEAPS: u64 = 320 << 20;

/// The built-in sets of rules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Rules {
    /// Everyone walks to one random cell after another.
    Wander,
    /// Villagers work, trade, eat, talk and sleep.
    Village,
    /// Players fight through zones of monsters.
    Dungeon,
    /// Colonists chop, mine, haul, build and farm.
    Colony,
    /// A horde storms a walled town.
    Siege,
    /// Villagers in a town of hills, with a bridge, stairs and a cave.
    Hills,
}

impl Rules {
    /// Each with its name on the command line.
    pub const NAMED: &[(&str, Self)] = &[
        ("wander", Self::Wander),
        ("village", Self::Village),
        ("dungeon", Self::Dungeon),
        ("colony", Self::Colony),
        ("siege", Self::Siege),
        ("hills", Self::Hills),
    ];
}

/// A scene. A scene file is this in RON, where only `rules` is required.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename = "Scene", deny_unknown_fields)]
#[non_exhaustive]
pub struct SceneConfig {
    /// It stays that of an older file only where that names a map, and says how the map is read.
    #[serde(default)]
    version: u32,
    /// The game rules.
    pub rules: Rules,
    /// A map file, in place of the built-in map. In a scene file it is relative to that file.
    #[serde(default)]
    pub map: Option<PathBuf>,
    /// How many wanderers, villagers, mobs, colonists or besiegers there are; 5,000, or 12 colonists,
    /// 10,000 besiegers or 2,400 in the hill town.
    #[serde(default = "default_agents", deserialize_with = "agents")]
    pub agents: u64,
    /// Seeds the map and the agents.
    #[serde(default)]
    pub seed: u64,
    /// Village: the hour of the day at the start; 12, the busiest.
    #[serde(default = "default_hour", deserialize_with = "hour")]
    pub hour: u8,
    /// Dungeon: how many players; one for every 1,000 mobs, and at least one for each zone.
    #[serde(default, deserialize_with = "players")]
    pub players: Option<u64>,
    /// Dungeon: whether mobs use the presence grid; true.
    #[serde(default = "yes")]
    pub presence_grid: bool,
    /// Dungeon: which mobs think hard; `Zone`.
    #[serde(default)]
    pub think: ThinkMode,
    /// Whether agents take up room; only in the colony and the siege.
    #[serde(default)]
    pub solid: bool,
    /// Whether solid friends may trade places; true.
    #[serde(default = "yes")]
    pub trading: bool,
    /// Wander: how far away a goal may be; 10. 65,535 is anywhere.
    #[serde(default = "default_range")]
    pub range: NonZeroU16,
    /// How a Tiled or LDtk map is read, or a mesh is baked.
    #[serde(default)]
    pub map_settings: MapSettings,
}

/// By which version's rules a scene's map is read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum MapAge {
    Present,
    /// The scene was stored by 0.2 or before, and must begin as it did then.
    Old,
    Unknown,
}

/// What a scene file says of its version, and of the values whose default depends on its rules.
#[derive(Deserialize)]
#[serde(rename = "Scene")]
struct Given {
    version: Option<u32>,
    agents: Option<u64>,
    solid: Option<bool>,
}

fn default_hour() -> u8 {
    12
}

pub(crate) fn default_range() -> NonZeroU16 {
    const { NonZeroU16::new(10).unwrap() }
}

fn yes() -> bool {
    true
}

fn default_agents() -> u64 {
    5_000
}

/// Why a scene cannot be run.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    /// A file cannot be used.
    #[error(transparent)]
    File(#[from] FileError),
    /// The name is neither a scene nor a file.
    #[error(
        "`{0}` is no scene: name wander, village, dungeon, colony, siege, hills or a scene file"
    )]
    Unknown(String),
    /// The count is over the limit.
    #[error("{0} agents are too many: the limit is {MAX_AGENTS}")]
    TooManyAgents(u64),
    /// Every cell of this map is closed.
    #[error("{}: the map has no open cell to stand on", .0.display())]
    NoOpenCell(PathBuf),
    /// There are more solid agents than open cells.
    #[error("{}: {} solid agents do not fit on its {} open cells", .0.display(), .1, .2)]
    NoRoom(PathBuf, u64, u64),
    /// A key or its value is wrong.
    #[error("{0}")]
    Setting(String),
}

impl SceneConfig {
    /// A built-in scene with its defaults.
    pub fn new(rules: Rules) -> Self {
        Self {
            version: FORMAT_VERSION,
            rules,
            map: None,
            agents: match rules {
                Rules::Colony => crate::colony::COLONISTS,
                Rules::Siege => crate::siege::HORDE,
                Rules::Hills => crate::hills::TOWNSFOLK,
                _ => default_agents(),
            },
            seed: 0,
            hour: default_hour(),
            players: None,
            presence_grid: true,
            think: ThinkMode::Zone,
            solid: matches!(rules, Rules::Colony | Rules::Siege),
            trading: true,
            range: default_range(),
            map_settings: MapSettings::default(),
        }
    }

    /// Puts another map in place of the scene's own, with no settings.
    pub fn set_map(&mut self, path: PathBuf) {
        (self.map, self.map_settings) = (Some(path), MapSettings::default());
        self.version = FORMAT_VERSION;
    }

    /// Takes the map of another scene, and how it is read, if that names one.
    pub fn keep_map_of(&mut self, other: &Self) {
        if other.map.is_some() {
            (self.map, self.map_settings) = (other.map.clone(), other.map_settings.clone());
            self.version = other.version;
        }
    }

    pub(crate) fn come_from_version(&mut self, version: u32) {
        self.version = match self.map {
            Some(_) => version,
            None => FORMAT_VERSION,
        };
    }

    pub(crate) fn map_age(&self) -> MapAge {
        match self.version {
            _ if self.map_settings != MapSettings::default() => MapAge::Present,
            UNSTATED => MapAge::Unknown,
            1 | 2 => MapAge::Old,
            _ => MapAge::Present,
        }
    }

    /// A built-in scene by name, or a scene file by path.
    pub fn resolve(name_or_file: &str) -> Result<Self, SceneError> {
        let mut named = Rules::NAMED.iter();
        let path = Path::new(name_or_file);
        match named.find(|(name, _)| name.eq_ignore_ascii_case(name_or_file)) {
            Some(&(_, rules)) => Ok(Self::new(rules)),
            None if path.exists() || path.extension().is_some() => {
                Ok(Self::from_ron(path, &read_file(path)?)?)
            }
            None => Err(SceneError::Unknown(name_or_file.into())),
        }
    }

    /// Overrides one value by its name in a scene file.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), SceneError> {
        let invalid =
            |wanted| SceneError::Setting(format!("`{key}` is `{value}`, and must be {wanted}"));
        let whole = || {
            value
                .trim()
                .parse()
                .map_err(|_| invalid("a whole number, 0 or more"))
        };
        let word = value.trim().to_lowercase();
        let switch = || match word.as_str() {
            "on" | "true" => Ok(true),
            "off" | "false" => Ok(false),
            _ => Err(invalid("on or off")),
        };
        match (key.trim(), self.rules) {
            ("solid", _) => self.solid = switch()?,
            ("trading", _) => self.trading = switch()?,
            ("range", Rules::Wander) if word == "all" => self.range = NonZeroU16::MAX,
            ("range", Rules::Wander) => {
                self.range = word
                    .parse()
                    .map_err(|_| invalid("all, or a number from 1 to 65535"))?;
            }
            ("agents", _) => self.agents = whole()?,
            ("seed", _) => self.seed = whole()?,
            ("hour", Rules::Village | Rules::Hills) => {
                self.hour = whole()?.min(u8::MAX.into()) as u8
            }
            ("players", Rules::Dungeon) => self.players = Some(whole()?),
            ("presence_grid", Rules::Dungeon) => self.presence_grid = switch()?,
            ("think", Rules::Dungeon) => match word.as_str() {
                "zone" => self.think = ThinkMode::Zone,
                "near" => self.think = ThinkMode::Near,
                _ => return Err(invalid("near or zone")),
            },
            (_, rules) => {
                let own = match rules {
                    Rules::Colony | Rules::Siege => "",
                    Rules::Wander => ", range",
                    Rules::Village | Rules::Hills => ", hour",
                    Rules::Dungeon => ", players, presence_grid, think",
                };
                let cause = format!(
                    "this scene has no setting `{key}`: it has agents, seed, solid, trading{own}"
                );
                return Err(SceneError::Setting(cause));
            }
        }
        Ok(())
    }

    pub(crate) fn check(&self) -> Result<(), SceneError> {
        if self.map.is_none() && self.map_settings != MapSettings::default() {
            let cause = "there are settings for reading a map, and no map file";
            return Err(SceneError::Setting(cause.into()));
        }
        check_hour(self.hour)?;
        check_players(self.players)?;
        check_agents(self.agents).map(drop)
    }

    /// A few bytes of scene or of map can ask for gigabytes.
    pub(crate) fn check_memory(&self, map: Option<&MapWorld>) -> Result<(), FileError> {
        // Peak address space for each further agent, just after the tables have doubled, with a save.
        let (bytes_per_agent, zones) = match self.rules {
            Rules::Wander => (1_000, 1),
            Rules::Village => (3_400, 1),
            Rules::Hills => (10_000, 1),
            Rules::Colony => (16_000, 1),
            Rules::Siege => (2_400, 1),
            Rules::Dungeon => (2_200, crate::dungeon::ZONES),
        };
        let maps = map.iter().flat_map(|world| &world.maps);
        let cells = maps
            .map(|map| map.grid.size().cell_count() as u64)
            .sum::<u64>()
            * zones;
        let what = match cells {
            0 => format!("{} agents", self.agents),
            _ => format!("{} agents on {cells} cells", self.agents),
        };
        let bytes = self.agents * bytes_per_agent
            + cells * (PEAK_BYTES_PER_CELL + 4 * u64::from(self.solid));
        check_memory(bytes + bytes.min(THREAD_HEAPS), what)
    }

    /// Reads the bytes of a scene file. `path` names it in errors, and says where its map lies.
    pub fn from_ron(path: impl AsRef<Path>, bytes: &[u8]) -> Result<Self, FileError> {
        let path = path.as_ref();
        let read = || {
            let text = decode_text(bytes)?;
            let (mut scene, given): (Self, Given) = (parse_ron(&text)?, parse_ron(&text)?);
            let usual = Self::new(scene.rules);
            (scene.agents, scene.solid) = (
                given.agents.unwrap_or(usual.agents),
                given.solid.unwrap_or(usual.solid),
            );
            check_format_version(given.version.unwrap_or(1), FORMAT_VERSION)?;
            scene.come_from_version(scene.version);
            let folder = path.parent().unwrap_or(Path::new(""));
            scene.map = scene.map.map(|map| folder.join(map));
            Ok(scene)
        };
        read().map_err(|error: FileError| error.in_file(path))
    }
}

fn check_hour(hour: u8) -> Result<u8, SceneError> {
    match hour <= 23 {
        true => Ok(hour),
        false => Err(SceneError::Setting("`hour` must be from 0 to 23".into())),
    }
}

fn check_players(players: Option<u64>) -> Result<Option<u64>, SceneError> {
    match players <= Some(100_000) {
        true => Ok(players),
        false => Err(SceneError::Setting(
            "`players` must be 100,000 at most".into(),
        )),
    }
}

fn check_agents(agents: u64) -> Result<u64, SceneError> {
    match agents <= MAX_AGENTS as u64 {
        true => Ok(agents),
        false => Err(SceneError::TooManyAgents(agents)),
    }
}

// Checked as they are read, so that an error has its line.
fn hour<'de, D: Deserializer<'de>>(from: D) -> Result<u8, D::Error> {
    check_hour(Deserialize::deserialize(from)?).map_err(D::Error::custom)
}

fn players<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
    check_players(Deserialize::deserialize(from)?).map_err(D::Error::custom)
}

fn agents<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
    check_agents(Deserialize::deserialize(from)?).map_err(D::Error::custom)
}
