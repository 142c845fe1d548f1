//! A node of the cluster, and the clients that watch its zones.

use crate::{Entrance, Fault, SceneGame, absence, renewal::Renewals};
use bevy_app::App;
use bevy_ecs::{entity::EntityHashSet, prelude::*};
use bevy_throng_net::{
    Admission, Audience, Bans, Dismiss, Dismissal, KnownServers, Session, StoredNames,
    ThrongServerPlugin,
    websocket::{Certificate, ListenSettings, Occupancy},
};
use bevy_time::TimePlugin;
use std::{collections::BTreeMap, net::SocketAddr, time::SystemTime};
use throng_cluster::{Node, NodeSettings, Storage, Whereabouts};
use throng_scenes::{every_core, finish_headless, task_pools};

/// One server.
pub struct Server {
    /// Its zones.
    pub node: Node,
    /// Where it listens.
    pub address: SocketAddr,
    /// How far its clients see.
    pub range: u16,
    /// The world of the clients, which has no agents.
    front: App,
    renewals: Renewals,
}

impl Server {
    /// Listens, and joins the cluster. An empty name or address in the settings is the one that it
    /// listens on.
    pub fn start(
        game: SceneGame,
        storage: &Storage,
        listen: Entrance,
        admission: Admission,
        mut settings: NodeSettings,
    ) -> Result<Self, Fault> {
        if let Admission::Tokens(key) = &admission {
            settings.keys = key.fingerprints().collect();
        }
        let mut front = App::new();
        front.add_plugins((
            task_pools(every_core()),
            TimePlugin,
            ThrongServerPlugin::new(admission),
        ));
        let renewals = listen.renewals.clone();
        let address = listen.open(&mut front, &mut settings.address)?;
        finish_headless(&mut front);
        if settings.name.is_empty() {
            settings.name.clone_from(&settings.address);
        }
        let node = Node::start(game, storage, settings)?;
        let players = storage.players()?;
        front.insert_resource(StoredNames::new(players.iter().map(|player| &player.name)));
        Ok(Self {
            node,
            address,
            range: 32,
            front,
            renewals,
        })
    }

    /// Runs every zone for a tick, and tells the clients.
    pub fn tick(&mut self) {
        if let Some(renewed) = self.renewals.take() {
            let front = self.front.world_mut();
            front.resource_mut::<ListenSettings>().certificate = Some(renewed);
        }
        self.relay();
        self.node.tick();
        self.relay();
        self.serve();
        self.node.zones().for_each(absence::set_aside_the_absent);
    }

    /// Hears and answers clients, and finds each its agent. Call it often between ticks.
    pub fn serve(&mut self) {
        self.node.poll();
        let mut settled = self.carry_out_verdicts();
        for zone in self.node.zones() {
            settled.extend(
                zone.world()
                    .resource::<Audience>()
                    .seats()
                    .map(|(client, _)| client),
            );
        }
        let front = self.front.world_mut();
        front
            .resource_mut::<KnownServers>()
            .set_if_neq(KnownServers(self.node.servers().into()));
        let mut sessions = front.query::<(Entity, &Session)>();
        let waiting = sessions
            .iter(front)
            .filter(|(client, _)| !settled.contains(client));
        let waiting: Vec<_> = waiting
            .map(|(client, session)| (client, self.node.find_player(session.name())))
            .collect();
        for (client, whereabouts) in waiting {
            match whereabouts {
                Whereabouts::Here(zone, agent) => {
                    if let Some(zone) = self.node.zone(&zone) {
                        absence::thaw(zone.world_mut(), agent);
                        zone.world_mut()
                            .resource_mut::<Audience>()
                            .seat(client, agent, self.range);
                    }
                }
                Whereabouts::On(address) => {
                    _ = front.write_message(Dismiss(client, Dismissal::Elsewhere(address)))
                }
                Whereabouts::Refused(cause) => {
                    _ = front.write_message(Dismiss(client, Dismissal::Refused(cause)))
                }
                // The front tells a client that has no frames that its zone is away.
                _ => {}
            }
        }
        self.front.update();
    }

    /// How full it is.
    pub fn occupancy(&self) -> Occupancy {
        *self.front.world().resource()
    }

    /// When the certificate that it serves ends, if it has one.
    pub fn certificate_expires(&self) -> Option<SystemTime> {
        let settings: &ListenSettings = self.front.world().resource();
        settings.certificate.as_ref().map(Certificate::expires)
    }

    /// Sends every client to look for another server.
    pub fn dismiss_all(&mut self) {
        let front = self.front.world_mut();
        let clients = Vec::from_iter(front.query_filtered::<Entity, With<Session>>().iter(front));
        front.write_message_batch(
            clients
                .into_iter()
                .map(|client| Dismiss(client, Dismissal::Stopping)),
        );
        self.front.update();
    }

    /// Hands on the operator's bans and kicks, and returns the clients that are kicked.
    fn carry_out_verdicts(&mut self) -> EntityHashSet {
        let front = self.front.world_mut();
        if let Some(sanctions) = self.node.take_sanctions() {
            let mut bans = Bans::default();
            for (player, reason) in sanctions.bans {
                bans.ban(player, reason);
            }
            for (player, issued_until) in sanctions.revocations {
                bans.revoke(player, issued_until);
            }
            front.insert_resource(bans);
        }
        let kicks = BTreeMap::from_iter(self.node.take_kicks());
        if kicks.is_empty() {
            return EntityHashSet::new();
        }
        let mut sessions = front.query::<(Entity, &Session)>();
        let kicked = sessions.iter(front).filter_map(|(client, session)| {
            let reason = kicks.get(session.name())?.clone();
            Some(Dismiss(client, Dismissal::Kicked(reason)))
        });
        let kicked = Vec::from_iter(kicked);
        let clients = kicked.iter().map(|dismiss| dismiss.0).collect();
        front.write_message_batch(kicked);
        clients
    }

    fn relay(&mut self) {
        for zone in self.node.zones() {
            zone.world_mut()
                .resource_mut::<Audience>()
                .relay(self.front.world_mut());
        }
    }
}
