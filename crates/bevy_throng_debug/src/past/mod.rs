//! Recording while the UI is open, and going to a tick of the recording.

mod marks;
mod page;
mod strip;

pub(crate) use page::show;
pub(crate) use strip::show as strip;

use crate::{
    DebugUi, Tab,
    state::{is_open, select_returned, watch_selected},
};
use bevy::{platform::time::Instant, prelude::*};
use bevy_egui::egui;
use bevy_throng::{
    prelude::*,
    save::{History, HistoryError, Rewound, replace_file},
};
use marks::Marks;
use std::{error::Error, ops::RangeInclusive, time::Duration};

const SEARCHED: Duration = Duration::from_secs(300);
const EXPORTED: Duration = Duration::from_secs(60);
/// A search gives way to drawing after this, or after half of a frame where frames are slow.
const SLICE: Duration = Duration::from_millis(40);

/// What the user has asked of the past. It is done before the next poses are worked out.
#[derive(Resource, Default)]
pub(crate) struct Travel {
    errand: Option<Errand>,
    /// What came of the last.
    news: Option<Result<String, String>>,
    /// A history that the game inserted is left in place.
    owns_history: bool,
}

#[derive(Clone)]
enum Errand {
    GoTo(u32),
    /// Runs the past again with the selected agent watched. `ticks` is set once it has begun.
    Search {
        ticks: Option<RangeInclusive<u32>>,
        asks_why: bool,
    },
    Export,
    Import,
}

impl Travel {
    pub(crate) fn go_to(&mut self, tick: u32) {
        self.errand = Some(Errand::GoTo(tick));
    }

    /// Draws the button that leads to the decision behind the selected agent's last failure, or its death.
    pub(crate) fn offer_why(&mut self, ui: &mut egui::Ui) -> bool {
        let is_asked = ui.small_button("Why did this happen?").clicked();
        if is_asked {
            self.errand = Some(Errand::Search {
                ticks: None,
                asks_why: true,
            });
        }
        is_asked
    }
}

pub(crate) fn plugin(app: &mut App) {
    let has_errand = |travel: Res<Travel>| travel.errand.is_some();
    app.init_resource::<Travel>()
        .init_resource::<Marks>()
        .add_systems(PreUpdate, record_while_open.after(watch_selected))
        .add_systems(
            Update,
            run_errand
                .run_if(has_errand)
                .before(crate::time::step)
                .before(PoseSystems),
        )
        .add_systems(
            AfterTick,
            marks::note.run_if(is_open.and_then(resource_exists::<History>)),
        )
        .add_observer(|_: On<Rewound>, mut commands: Commands| {
            commands.run_system_cached(select_returned);
            commands.run_system_cached(watch_selected);
        });
}

fn record_while_open(
    mut commands: Commands,
    (debug, agents): (Res<DebugUi>, Agents),
    (history, mut travel): (Option<Res<History>>, ResMut<Travel>),
) {
    let is_wanted = debug.is_open && agents.len() <= debug.records_up_to;
    if is_wanted && history.is_none() {
        commands.init_resource::<History>();
        travel.owns_history = true;
    } else if !is_wanted && travel.owns_history {
        commands.remove_resource::<History>();
        commands.insert_resource(Marks::default());
        *travel = Travel::default();
    }
}

fn run_errand(world: &mut World) {
    let Some(errand) = world.resource_mut::<Travel>().errand.take() else {
        return;
    };
    world.resource_mut::<Time<Virtual>>().pause();
    let news = match errand {
        Errand::GoTo(tick) => History::go_to(world, tick)
            .map(|()| None)
            .map_err(Box::from),
        Errand::Search { ticks, asks_why } => search(world, ticks, asks_why).map_err(Box::from),
        Errand::Export => export(world).map(Some),
        Errand::Import => import(world).map(Some),
    };
    world.resource_mut::<Travel>().news = news.map_err(|error| error.to_string()).transpose();
}

fn now(world: &World) -> u32 {
    world.resource::<TickClock>().tick()
}

/// The recorded tick that is so long before the present, or else the first.
fn tick_before(world: &World, span: Duration) -> u32 {
    let first = world
        .get_resource()
        .and_then(History::ticks)
        .map_or(0, |ticks| *ticks.start());
    now(world)
        .saturating_sub(world.resource::<TickClock>().ticks_in(span))
        .max(first)
}

fn search(
    world: &mut World,
    ticks: Option<RangeInclusive<u32>>,
    asks_why: bool,
) -> Result<Option<String>, HistoryError> {
    let (began, is_new) = (Instant::now(), ticks.is_none());
    let ticks = ticks.unwrap_or_else(|| tick_before(world, SEARCHED)..=now(world));
    if is_new {
        History::go_to(world, *ticks.start())?;
    }
    let frame = world.get_resource().map(Time::<Real>::delta);
    let slice = SLICE.max(frame.unwrap_or_default() / 2);
    while now(world) < *ticks.end() {
        if began.elapsed() > slice {
            let done = u64::from(now(world).saturating_sub(*ticks.start())) * 100
                / u64::from(ticks.end() - ticks.start());
            world.resource_mut::<Travel>().errand = Some(Errand::Search {
                ticks: Some(ticks),
                asks_why,
            });
            return Ok(Some(format!("Searching the past… {done}%")));
        }
        History::go_to(world, now(world) + 1)?;
        // It may have been spawned in that tick.
        let _ = world.run_system_cached(select_returned);
        let _ = world.run_system_cached(watch_selected);
    }
    if !asks_why {
        return Ok(None);
    }
    let Some((tick, mark)) = world.resource::<Marks>().last_trouble(ticks.clone()) else {
        return Ok(Some(format!(
            "Nothing has been decided for it since tick {}.",
            ticks.start()
        )));
    };
    History::go_to(world, mark.decided.max(*ticks.start()))?;
    world.resource_mut::<DebugUi>().tab = Tab::Inspector;
    Ok(Some(format!("This led to tick {tick}: {}", mark.text)))
}

fn export(world: &mut World) -> Result<String, Box<dyn Error>> {
    let bytes = History::export(world, tick_before(world, EXPORTED))?;
    let mut debug = world.resource_mut::<DebugUi>();
    let path = crate::profiler::unused_path(&debug.history_path);
    replace_file(&path, &bytes)
        .map_err(|cause| format!("Cannot write {}: {cause}", path.display()))?;
    let news = format!("Wrote {}", path.display());
    debug.history_path = path;
    Ok(news)
}

fn import(world: &mut World) -> Result<String, Box<dyn Error>> {
    let path = world.resource::<DebugUi>().history_path.clone();
    let failed = |cause: &dyn Error| format!("Cannot open {}: {cause}", path.display());
    let bytes = std::fs::read(&path).map_err(|cause| failed(&cause))?;
    History::import(world, &bytes).map_err(|cause| failed(&cause))?;
    world.insert_resource(Marks::default());
    // The user has asked for it, whatever its size.
    world.resource_mut::<DebugUi>().records_up_to = usize::MAX;
    Ok(format!("Opened {}", path.display()))
}
