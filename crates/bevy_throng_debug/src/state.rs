//! What the user has switched and selected.

use crate::Overlay;
use bevy::{input::InputSystems, prelude::*};
use bevy_throng::{action::Timeline, prelude::*};
use std::{collections::BTreeSet, path::PathBuf, time::Duration};

/// The state of the debug UI. A game may read and change any of it, at any time.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct DebugUi {
    /// Whether it is shown. While closed it records and draws nothing.
    pub is_open: bool,
    /// Opens and closes it; F3.
    pub toggle_key: Option<KeyCode>,
    /// The page that is shown.
    pub tab: Tab,
    /// The agent in the inspector. It is cleared when the agent is despawned, and set again if it comes back.
    pub selected: Option<Entity>,
    /// The job that the board and the inspector explain.
    pub selected_job: Option<Entity>,
    /// Whether a click on an agent selects it. Turn it off while the game needs the clicks.
    pub selects_on_click: bool,
    /// Whether the camera follows the selected agent.
    pub follows: bool,
    /// Whether following moves the camera's `Transform`. A game that writes it every frame turns
    /// this off, and follows [`followed`](Self::followed) itself.
    pub moves_camera: bool,
    /// Whether time stops when an action of the selected agent fails.
    pub pauses_on_failure: bool,
    /// Time stops when this fact of the selected agent changes.
    pub pauses_on_fact: Option<&'static str>,
    /// Time stops when anyone enters this cell of this zone.
    pub pauses_on_cell: Option<(Entity, Cell)>,
    /// The past is recorded while the UI is open and there are at most so many agents; 20,000. The checkpoints of a
    /// larger crowd would show in the profiler. A [`History`](bevy_throng::save::History) of the game's own is left alone.
    pub records_up_to: usize,
    /// The domain that is shown in a window of its own.
    pub domain: Option<String>,
    /// Where the last minute is written and read; `throng.history`.
    pub history_path: PathBuf,
    /// What is drawn over the world.
    pub overlays: BTreeSet<Overlay>,
    /// The line in the plot of frame times; a sixtieth of a second.
    pub frame_budget: Duration,
    /// Where the profiler writes its CSV; `throng-profile.csv`.
    pub export_path: PathBuf,
}

/// A page of the debug UI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Tab {
    /// Times, counters and memory.
    Profiler,
    /// The selected agent.
    Inspector,
    /// Every agent, paged and filtered.
    Agents,
    /// Agents that keep failing or waiting.
    Trouble,
    /// The switches of the overlays.
    Overlays,
    /// The job board, and why nobody does a job.
    Jobs,
    /// The recording, the selected agent's marks in it, and what stops time.
    Past,
}

impl Default for DebugUi {
    fn default() -> Self {
        Self {
            is_open: false,
            toggle_key: Some(KeyCode::F3),
            tab: Tab::Profiler,
            selected: None,
            selected_job: None,
            selects_on_click: true,
            follows: false,
            moves_camera: true,
            pauses_on_failure: false,
            pauses_on_fact: None,
            pauses_on_cell: None,
            records_up_to: 20_000,
            domain: None,
            history_path: "throng.history".into(),
            overlays: BTreeSet::new(),
            frame_budget: Duration::from_secs(1) / 60,
            export_path: "throng-profile.csv".into(),
        }
    }
}

impl DebugUi {
    /// Opens the inspector on an agent.
    pub fn inspect(&mut self, agent: Entity) {
        (self.is_open, self.tab, self.selected) = (true, Tab::Inspector, Some(agent));
    }

    /// Opens the board on a job.
    pub fn inspect_job(&mut self, job: Entity) {
        (self.is_open, self.tab, self.selected_job) = (true, Tab::Jobs, Some(job));
    }

    /// The agent that the camera should be on, if any.
    pub fn followed(&self) -> Option<Entity> {
        self.selected.filter(|_| self.is_open && self.follows)
    }
}

/// The agent whose timeline is being recorded.
#[derive(Resource, Default)]
pub(crate) struct Watched {
    agent: Option<Entity>,
    /// A timeline that the game inserted is left in place.
    owns_timeline: bool,
    /// That of the selected agent, or of the one that has vanished.
    pub(crate) id: Option<AgentId>,
    /// The last selection ended because the agent was despawned.
    pub(crate) has_vanished: bool,
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<DebugUi>()
        .init_resource::<Watched>()
        .add_systems(
            PreUpdate,
            (toggle, watch_selected).chain().after(InputSystems),
        );
}

pub(crate) fn is_open(debug: Res<DebugUi>) -> bool {
    debug.is_open
}

fn toggle(keys: Res<ButtonInput<KeyCode>>, mut debug: ResMut<DebugUi>) {
    if debug.toggle_key.is_some_and(|key| keys.just_pressed(key)) {
        debug.is_open ^= true;
    }
}

pub(crate) fn watch_selected(
    mut commands: Commands,
    mut debug: ResMut<DebugUi>,
    mut watched: ResMut<Watched>,
    (agents, everyone): (Query<Has<Timeline>, With<Agent>>, Agents),
) {
    match debug.selected {
        Some(agent) if agents.contains(agent) => {
            (watched.has_vanished, watched.id) = (false, everyone.get(agent).map(|agent| agent.id))
        }
        Some(_) => (watched.has_vanished, debug.selected) = (true, None),
        None if !watched.has_vanished => watched.id = None,
        None => {}
    }
    let wanted = debug.selected.filter(|_| debug.is_open);
    if wanted == watched.agent {
        return;
    }
    if let Some(old) = watched.agent.filter(|_| watched.owns_timeline)
        && let Ok(mut old) = commands.get_entity(old)
    {
        old.try_remove::<Timeline>();
    }
    watched.agent = wanted;
    watched.owns_timeline = wanted.is_some_and(|agent| agents.get(agent) == Ok(false));
    if let Some(agent) = wanted.filter(|_| watched.owns_timeline) {
        commands.entity(agent).try_insert(Timeline::default());
    }
}

/// An agent that comes back from the dead has another entity.
pub(crate) fn select_returned(mut debug: ResMut<DebugUi>, watched: Res<Watched>, agents: Agents) {
    let is_lost = debug
        .selected
        .map_or(watched.has_vanished, |agent| agents.get(agent).is_none());
    if let Some(agent) = watched
        .id
        .filter(|_| is_lost)
        .and_then(|id| agents.by_id(id))
    {
        debug.selected = Some(agent.entity);
    }
}
