//! One server's share of a cluster.

mod copies;
mod events;

pub(crate) use events::Event;

use crate::{
    ClusterError, Game, RunningZone, Storage,
    keeper::{Keeper, Notice},
    ledger::{Joined, Member, Result},
    porter::{Job, Porter},
    zone::{Border, Phase},
};
use bevy_ecs::prelude::*;
use bevy_tasks::{ComputeTaskPool, TaskPool};
use bevy_throng::zone::ZoneName;
use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
        mpsc::{Receiver, Sender, channel},
    },
    thread::JoinHandle,
    time::{Duration, Instant},
};

/// How a node takes part.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeSettings {
    /// For people to tell it from the others; "server".
    pub name: String,
    /// Where its clients reach it, which other nodes tell theirs.
    pub address: String,
    /// How long its zones stay its own without a word; 5 seconds. Give all nodes the same.
    pub lease: Duration,
    /// How often a zone is stored that nobody leaves, and so what a crash may lose; 10 seconds.
    pub snapshot_period: Duration,
    /// How many agents a tick copies for snapshots, though always a whole zone; 32,768.
    pub copy_budget: u64,
}

impl Default for NodeSettings {
    fn default() -> Self {
        Self {
            name: "server".into(),
            address: String::new(),
            lease: Duration::from_secs(5),
            snapshot_period: Duration::from_secs(10),
            copy_budget: 32_768,
        }
    }
}

/// Where a player is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Whereabouts {
    /// In this zone of this node, as this entity of its world.
    Here(ZoneName, Entity),
    /// On the node of this address.
    On(String),
    /// It is on its way, its zone is, or the storage has yet to answer. Ask again.
    Unknown,
}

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
    lease: Option<Duration>,
    first_zone: ZoneName,
    holdings: BTreeMap<ZoneName, Holding>,
    all_zones: BTreeSet<ZoneName>,
    /// `None` before the first look at the cluster.
    servers: Option<Vec<String>>,
    sought: BTreeSet<String>,
    found: BTreeMap<String, (String, Instant)>,
    failures: Vec<ClusterError>,
    is_stopping: bool,
    has_left: bool,
    events: Receiver<Event>,
    keeper: Sender<Notice>,
    porter: Sender<Job>,
    // Last, since the threads end when the senders have been dropped.
    _threads: Threads,
}

struct Threads(Arc<AtomicBool>, Vec<JoinHandle<()>>);

impl Drop for Threads {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
        self.1.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Holding {
    /// One whose lease has run out stands still, since another server may have it by now.
    fn running(&mut self, lease: Option<Duration>) -> Option<&mut RunningZone> {
        let is_leased = lease.is_none_or(|lease| self.renewed_at.elapsed() < lease);
        self.zone
            .as_mut()
            .filter(|zone| is_leased && zone.phase != Phase::Packed)
    }
}

impl Node {
    /// Joins the cluster that the storage holds, or founds it. Zones come with the following ticks.
    pub fn start(game: impl Game, storage: &Storage, settings: NodeSettings) -> Result<Self> {
        let zones = game.zones();
        let refusal = |cause: &str| ClusterError::Setting(cause.into());
        let first_zone = zones
            .first()
            .ok_or_else(|| refusal("the game has no zone"))?
            .0
            .clone();
        if !(Duration::from_millis(250)..=Duration::from_secs(3600)).contains(&settings.lease) {
            return Err(refusal(
                "a lease must last from a quarter of a second to an hour",
            ));
        } else if settings.name.contains(char::is_control)
            || settings.address.contains(char::is_control)
        {
            return Err(refusal(
                "a server's name and address must have no control character",
            ));
        }
        let all_zones = zones.iter().map(|zone| zone.0.clone()).collect();
        let (name, address) = (settings.name.clone(), settings.address.clone());
        let member = Member {
            game: game.name(),
            zones,
            name,
            address,
            lease: settings.lease,
        };
        let Joined {
            id,
            lease,
            ledgers: [own, porters],
        } = storage.join(&member)?;
        let (game, is_abandoned): (Arc<dyn Game>, _) =
            (Arc::new(game), Arc::new(AtomicBool::new(false)));
        let ((tell, events), (keeper, notices), (porter, jobs)) = (channel(), channel(), channel());
        let keeping = Keeper::new(own, id, lease, tell.clone(), porter.clone());
        let carrying = Porter {
            ledger: porters,
            game: game.clone(),
            events: tell,
            is_abandoned: is_abandoned.clone(),
        };
        let thread = |name: &str| std::thread::Builder::new().name(name.into());
        let threads = [
            thread("cluster keeper").spawn(move || keeping.run(&notices)),
            thread("cluster porter").spawn(move || carrying.run(&jobs)),
        ];
        let threads = threads
            .into_iter()
            .collect::<std::io::Result<_>>()
            .map_err(|error| refusal(&error.to_string()))?;
        Ok(Self {
            game,
            settings,
            lease,
            first_zone,
            holdings: BTreeMap::new(),
            all_zones,
            servers: None,
            sought: BTreeSet::new(),
            found: BTreeMap::new(),
            failures: Vec::new(),
            is_stopping: false,
            has_left: false,
            events,
            keeper,
            porter,
            _threads: Threads(is_abandoned, threads),
        })
    }

    /// Runs one tick of every zone, with its arrivals and departures, and copies those that are due to be
    /// stored. It never waits for the storage.
    pub fn tick(&mut self) {
        self.poll();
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

    /// The addresses of the nodes that are alive, this one included.
    pub fn servers(&self) -> &[String] {
        self.servers.as_deref().unwrap_or_default()
    }

    /// Finds a player's agent, and has it [spawned](Game::spawn_player) if the cluster has none. A name
    /// with a control character is never found.
    pub fn find_player(&mut self, player: &str) -> Whereabouts {
        let is_there = |zone: &RunningZone, agent| zone.world.get_entity(agent).is_ok();
        let here = self.zones().find_map(|zone| {
            let agent = *zone
                .residents
                .get(player)
                .filter(|&&agent| is_there(zone, agent))?;
            Some(Whereabouts::Here(zone.name().clone(), agent))
        });
        let elsewhere = self
            .found
            .remove(player)
            .map(|(address, _)| Whereabouts::On(address));
        here.or(elsewhere).unwrap_or_else(|| {
            if !player.contains(char::is_control) && self.sought.insert(player.into()) {
                let first = self
                    .game
                    .first_zone(player)
                    .filter(|zone| self.all_zones.contains(zone));
                let _ = self.keeper.send(Notice::Locate(
                    player.into(),
                    first.unwrap_or(self.first_zone.clone()),
                ));
            }
            Whereabouts::Unknown
        })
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
