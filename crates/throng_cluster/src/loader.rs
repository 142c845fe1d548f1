//! The thread that makes the worlds of zones, and frees them.

use crate::{
    ClusterError, Game, Resident, RunningZone,
    health::Line,
    ledger::{FOREIGN_SNAPSHOT, Repair, Result, Tenure, unpack},
    node::Event,
};
use bevy_app::App;
use bevy_ecs::{
    prelude::*,
    schedule::{Schedules, SingleThreadedExecutor},
};
use bevy_throng::{IdRange, prelude::*, zone::ZoneName};
use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        mpsc::{Receiver, Sender},
    },
};

pub(crate) enum Job {
    Load(Tenure, IdRange),
    /// Freeing a large world takes longer than a tick should.
    Discard(Box<World>),
}

pub(crate) struct Loader {
    pub(crate) line: Line,
    pub(crate) game: Arc<dyn Game>,
    pub(crate) events: Sender<Event>,
}

impl Loader {
    pub(crate) fn run(self, jobs: &Receiver<Job>) {
        let Self { line, game, events } = self;
        let accept = |job| match job {
            Job::Load(tenure, ids) => Some((tenure, ids)),
            Job::Discard(world) => {
                drop(world);
                None
            }
        };
        line.work_through(jobs, accept, |line, (tenure, ids)| {
            let stored = line.call(|ledger| match ledger.snapshot(&tenure.zone) {
                Err(error @ ClusterError::Database(_)) => Err(error),
                answer => Ok(answer),
            })?;
            let zone = stored.and_then(|stored| make_zone(&*game, tenure, *ids, stored));
            let _ = events.send(Event::Loaded(tenure.clone(), zone.map(Box::new)));
            Ok(())
        });
    }
}

fn make_zone(
    game: &dyn Game,
    tenure: &Tenure,
    ids: IdRange,
    (stored, repair): (Option<Vec<u8>>, Option<Repair>),
) -> Result<RunningZone> {
    // Or the leases would be renewed for ever, for zones that nothing could store.
    let made = catch_unwind(AssertUnwindSafe(|| {
        let world = make_world(game, &tenure.zone, ids, stored)?;
        let mut zone = RunningZone::new(tenure.clone(), world);
        if let Some(repair) = &repair {
            zone.repair(repair);
        }
        Ok(zone)
    }));
    let made = made.unwrap_or_else(|_| Err("the game has panicked".into()));
    made.map_err(|cause| ClusterError::Zone(tenure.zone.clone(), cause))
}

fn make_world(
    game: &dyn Game,
    zone: &ZoneName,
    ids: IdRange,
    stored: Option<Vec<u8>>,
) -> std::result::Result<World, String> {
    let (mut app, mut settings) = (App::new(), ThrongSettings::default());
    (settings.ids, settings.schedule) = (ids, None);
    game.build(zone, settings, &mut app);
    let settings = app.world().get_resource::<ThrongSettings>();
    if settings.is_none_or(|settings| settings.ids != ids || settings.schedule.is_some()) {
        return Err(
            "`Game::build` must add `ThrongPlugins` with the settings that it is given".into(),
        );
    }
    app.save_component::<Resident>();
    app.finish();
    app.cleanup();
    // The zones share the threads out among themselves.
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    app.update();
    let mut world = std::mem::take(app.world_mut());
    match stored {
        Some(packed) => {
            let save = Save::from_bytes(unpack(&packed)?);
            let loaded = save.and_then(|save| save.load_world(&mut world));
            loaded.map_err(|error| error.to_string())?;
            if world.resource::<Zones>().named(zone).is_none() {
                return Err(FOREIGN_SNAPSHOT.into());
            }
        }
        None => {
            let entity = game
                .populate(zone, &mut world)
                .map_err(|error| error.to_string().trim_end().to_owned())?;
            let entity = world
                .get_entity_mut(entity)
                .ok()
                .filter(|entity| entity.contains::<Zone>());
            entity
                .ok_or("`Game::populate` must return a zone")?
                .insert(zone.clone());
            // The first tick spawns what the zone is made with, and is far longer than the others.
            crate::zone::step(&mut world);
        }
    }
    Ok(world)
}
