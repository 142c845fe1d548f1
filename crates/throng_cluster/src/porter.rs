//! The thread that carries whole zones: it loads them, and encodes and stores their snapshots.

use crate::{
    ClusterError, Game, Resident,
    ledger::{Commit, Ledger, Result, Tenure},
    node::Event,
};
use bevy_app::App;
use bevy_ecs::{
    prelude::*,
    schedule::{Schedules, SingleThreadedExecutor},
};
use bevy_throng::{IdRange, prelude::*, save::Snapshot, zone::ZoneName};
use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{Receiver, Sender},
    },
    time::Duration,
};

const RETRY_PAUSE: Duration = Duration::from_millis(100);

pub(crate) enum Job {
    Load(Tenure, IdRange),
    /// The commit's own snapshot is still empty.
    Store(Snapshot, Box<Commit>),
    /// Freeing a large world takes longer than a tick should.
    Discard(Box<World>),
}

pub(crate) struct Porter {
    pub(crate) ledger: Box<dyn Ledger>,
    pub(crate) game: Arc<dyn Game>,
    pub(crate) events: Sender<Event>,
    /// The node has been dropped.
    pub(crate) is_abandoned: Arc<AtomicBool>,
}

impl Porter {
    pub(crate) fn run(mut self, jobs: &Receiver<Job>) {
        for job in jobs {
            let event = match job {
                Job::Load(tenure, ids) => self.load(tenure, ids),
                Job::Store(snapshot, commit) => self.store(Commit {
                    snapshot: snapshot.encode().into_bytes(),
                    ..*commit
                }),
                Job::Discard(world) => {
                    drop(world);
                    None
                }
            };
            event
                .into_iter()
                .for_each(|event| _ = self.events.send(event));
        }
    }

    /// Calls until `is_final` accepts the answer; `None` once the node is gone.
    fn insist<T>(
        &mut self,
        call: impl Fn(&mut dyn Ledger) -> Result<T>,
        is_final: fn(&ClusterError) -> bool,
    ) -> Option<Result<T>> {
        let mut has_warned = false;
        while !self.is_abandoned.load(Ordering::Relaxed) {
            match call(&mut *self.ledger) {
                Err(error) if !is_final(&error) => {
                    if !std::mem::replace(&mut has_warned, true) {
                        tracing::warn!("{error}; trying again");
                    }
                    std::thread::sleep(RETRY_PAUSE);
                }
                answer => return Some(answer),
            }
        }
        None
    }

    fn load(&mut self, tenure: Tenure, ids: IdRange) -> Option<Event> {
        let zone = &tenure.zone;
        let stored = self.insist(
            |ledger| ledger.snapshot(zone),
            |error| !matches!(error, ClusterError::Database(_)),
        )?;
        let world = stored.and_then(|stored| {
            // Or the leases would be renewed for ever, for zones that nothing could store.
            let made = catch_unwind(AssertUnwindSafe(|| {
                make_world(&*self.game, zone, ids, stored)
            }));
            let made = made.unwrap_or_else(|_| Err("the game has panicked".into()));
            made.map_err(|cause| ClusterError::Zone(zone.clone(), cause))
        });
        Some(Event::Loaded(tenure, world.map(Box::new)))
    }

    fn store(&mut self, commit: Commit) -> Option<Event> {
        let (zone, traffic) = (&commit.tenure.zone, &commit.traffic);
        let (sent, consumed) = (traffic.sent.len(), traffic.consumed.len());
        tracing::debug!(step = "committing", %zone, sent, consumed);
        let stored = self
            .insist(|ledger| ledger.commit(&commit), |_| false)?
            .ok()?;
        tracing::debug!(step = "committed", %zone, sent, consumed, is_fenced = stored.is_none());
        Some(match stored {
            Some(bytes) => Event::Stored(commit.tenure, bytes),
            None => Event::Fenced(commit.tenure),
        })
    }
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
        Some(bytes) => {
            let loaded = Save::from_bytes(bytes).and_then(|save| save.load_world(&mut world));
            loaded.map_err(|error| error.to_string())?;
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
