//! One server's share of a cluster.

mod copies;
mod events;
mod players;
mod settings;

pub(crate) use events::Event;
pub use players::Whereabouts;
pub use settings::NodeSettings;

use crate::{
    ClusterError, Game, Health, RunningZone, Storage,
    health::{Line, Thread, Vitals},
    keeper::{Keeper, Notice},
    ledger::{Charter, Joined, Location, Member, Result, ServerId},
    loader::{Job, Loader},
    porter::{self, Cargo},
    zone::{Border, Phase},
};
use bevy_tasks::{ComputeTaskPool, TaskPool};
use bevy_throng::zone::ZoneName;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc, Mutex,
        mpsc::{Receiver, Sender, channel},
    },
    thread::JoinHandle,
    time::{Duration, Instant},
};

struct Holding {
    epoch: i64,
    renewed_at: Instant,
    /// `None` while it loads.
    zone: Option<RunningZone>,
}

/// Runs the zones that fall to one server. Dropping it is a crash: [`stop`](Self::stop) it first.
pub struct Node {
    game: Arc<dyn Game>,
    settings: NodeSettings,
    member: Member,
    id: ServerId,
    lease: Option<Duration>,
    charter: Arc<Charter>,
    has_new_sanctions: bool,
    kicks: BTreeMap<String, String>,
    first_zone: ZoneName,
    holdings: BTreeMap<ZoneName, Holding>,
    all_zones: BTreeSet<ZoneName>,
    /// `None` before the first look at the cluster.
    servers: Option<Vec<String>>,
    sought: BTreeSet<String>,
    found: BTreeMap<String, (Location, Instant)>,
    failures: Vec<ClusterError>,
    expulsion: Option<ClusterError>,
    is_stopping: bool,
    has_left: bool,
    events: Receiver<Event>,
    keeper: Sender<Notice>,
    porter: Sender<Cargo>,
    loader: Sender<Job>,
    // Last, since the threads end when the senders have been dropped.
    threads: Threads,
}

struct Threads(Vitals, Vec<JoinHandle<()>>);

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.abandon();
        self.1.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Holding {
    /// Another server may have it by now, or a crash would lose too much of it.
    fn stands_still(&self, lease: Option<Duration>) -> bool {
        let is_lapsed = lease.is_some_and(|lease| self.renewed_at.elapsed() >= lease);
        (self.zone.as_ref()).is_some_and(|zone| is_lapsed || zone.is_overdue)
    }

    fn running(&mut self, lease: Option<Duration>) -> Option<&mut RunningZone> {
        let may_run = !self.stands_still(lease);
        self.zone
            .as_mut()
            .filter(|zone| may_run && zone.phase != Phase::Packed)
    }
}

impl Node {
    /// Joins the cluster that the storage holds, or founds it. Zones come with the following ticks.
    ///
    /// It is refused if it differs from the world in its game, terms or key, or if a running node has
    /// its address or another lease. If that node has crashed, this waits until its lease is over.
    pub fn start(game: impl Game, storage: &Storage, settings: NodeSettings) -> Result<Self> {
        let member = settings.member(&game)?;
        let Joined {
            id,
            lease,
            charter,
            ledgers: [keepers, porters, loaders],
        } = storage.join(&member)?;
        let game: Arc<dyn Game> = Arc::new(game);
        let vitals = Vitals::default();
        let (tell, events) = channel();
        let (keeper, notices) = channel();
        let (porter, cargoes) = channel();
        let (loader, jobs) = channel();
        let keepers = Line::new(keepers, Thread::Keeper, &vitals);
        let porters = Line::new(porters, Thread::Porter, &vitals);
        let keeping = Keeper::new(keepers, id, lease, tell.clone(), loader.clone());
        let loading = Loader {
            line: Line::new(loaders, Thread::Loader, &vitals),
            game: game.clone(),
            events: tell.clone(),
        };
        let thread = |name: &str| std::thread::Builder::new().name(name.into());
        let threads = [
            thread("cluster keeper").spawn(move || keeping.run(&notices)),
            thread("cluster porter").spawn(move || porter::run(porters, &cargoes, &tell)),
            thread("cluster loader").spawn(move || loading.run(&jobs)),
        ];
        let threads = threads
            .into_iter()
            .collect::<std::io::Result<_>>()
            .map_err(|error| ClusterError::Setting(error.to_string()))?;
        Ok(Self {
            game,
            settings,
            id,
            lease,
            charter,
            has_new_sanctions: true,
            kicks: BTreeMap::new(),
            first_zone: member.zones[0].0.clone(),
            holdings: BTreeMap::new(),
            all_zones: member.zones.iter().map(|zone| zone.0.clone()).collect(),
            member,
            servers: None,
            sought: BTreeSet::new(),
            found: BTreeMap::new(),
            failures: Vec::new(),
            expulsion: None,
            is_stopping: false,
            has_left: false,
            events,
            keeper,
            porter,
            loader,
            threads: Threads(vitals, threads),
        })
    }

    /// Runs one tick of every zone, with its arrivals and departures, and copies those that are due to be
    /// stored. It never waits for the storage.
    pub fn tick(&mut self) {
        self.poll();
        self.note_overdue_zones();
        let border = Border {
            game: &*self.game,
            zones: &self.all_zones,
        };
        let mut zones = Vec::from_iter(
            self.holdings
                .values_mut()
                .filter_map(|held| held.running(self.lease)),
        );
        zones.sort_by_key(|zone| zone.stats.agents);
        let pool = ComputeTaskPool::get_or_init(TaskPool::default);
        let helpers = pool.thread_num().min(zones.len()).saturating_sub(1);
        let zones = Mutex::new(zones);
        let work =
            || std::iter::from_fn(|| zones.lock().ok()?.pop()).for_each(|zone| zone.tick(&border));
        pool.scope(|scope| {
            (0..helpers).for_each(|_| scope.spawn(async { work() }));
            work();
        });
        self.copy_due_zones();
    }

    /// Takes in what the storage has answered. A tick does so too; between ticks it finds players sooner.
    pub fn poll(&mut self) {
        while let Ok(event) = self.events.try_recv() {
            self.hear(event);
        }
    }

    /// The zones that are running here, in order of name.
    pub fn zones(&mut self) -> impl Iterator<Item = &mut RunningZone> {
        self.holdings
            .values_mut()
            .filter_map(|held| held.running(self.lease))
    }

    /// One of those.
    pub fn zone(&mut self, name: &ZoneName) -> Option<&mut RunningZone> {
        self.holdings.get_mut(name)?.running(self.lease)
    }

    /// A zone that [stands still](Health::standing_still), such as to remove what cannot be saved.
    pub fn standing_zone(&mut self, name: &ZoneName) -> Option<&mut RunningZone> {
        let held = self.holdings.get_mut(name);
        let held = held.filter(|held| held.stands_still(self.lease))?;
        held.zone
            .as_mut()
            .filter(|zone| zone.phase != Phase::Packed)
    }

    /// The addresses of the nodes that are alive, this one included.
    pub fn servers(&self) -> &[String] {
        self.servers.as_deref().unwrap_or_default()
    }

    /// Whether it has looked at the cluster, and every zone that it has claimed runs and has been stored.
    pub fn is_ready(&self) -> bool {
        let is_stored = |held: &Holding| {
            held.zone
                .as_ref()
                .is_some_and(|zone| zone.stats.snapshots > 0)
        };
        self.servers.is_some() && self.holdings.values().all(is_stored)
    }

    /// How its storage is doing.
    pub fn health(&self) -> Health {
        let standing = self.holdings.iter();
        let standing = standing.filter(|(_, held)| held.stands_still(self.lease));
        let standing = standing.map(|(name, _)| name.clone());
        self.threads.0.health(standing.collect())
    }

    /// The zones that could not be loaded or saved since the last call. They have been logged too.
    pub fn take_failures(&mut self) -> Vec<ClusterError> {
        std::mem::take(&mut self.failures)
    }

    /// Begins to store every zone and to leave it to the other nodes. Go on ticking until it
    /// [has stopped](Self::has_stopped).
    pub fn stop(&mut self) {
        self.is_stopping = true;
        let _ = self.keeper.send(Notice::Stop);
        self.holdings
            .values_mut()
            .filter_map(|held| held.zone.as_mut())
            .for_each(pack);
    }

    /// Whether all is stored, and it has left the cluster.
    pub fn has_stopped(&self) -> bool {
        self.has_left
    }

    /// Why it has begun to stop by itself: the world has been given a key that it lacks, or while it
    /// was out of touch a node has joined that it cannot run beside. Admit no more players then.
    pub fn expulsion(&self) -> Option<&ClusterError> {
        self.expulsion.as_ref()
    }

    fn expel(&mut self, cause: ClusterError) {
        if self.expulsion.is_none() {
            tracing::error!("{cause}; this server stops");
            self.expulsion = Some(cause);
            self.stop();
        }
    }

    fn fail(&mut self, failure: ClusterError) {
        if !self.failures.contains(&failure) {
            tracing::error!("{failure}");
            self.failures.push(failure);
        }
    }
}

fn pack(zone: &mut RunningZone) {
    if zone.phase == Phase::Running {
        zone.phase = Phase::Packing;
    }
}
