//! Staying connected to whichever server has the player.

use super::{Course, Replica};
use crate::wire::{self, Dismissal, Order, Refusal, Reply, Request};
use bevy_ecs::prelude::*;
use bevy_replicon::prelude::*;
use bevy_state::state::State;
use bevy_throng::AgentId;
use bevy_time::{Real, Time};
use serde::Serialize;
use std::time::Duration;

const HEARTBEAT: Duration = Duration::from_secs(1);

/// While the map comes, since the server sends more when it hears that the last has arrived.
const QUICK_HEARTBEAT: Duration = Duration::from_millis(50);

/// A server's backlog is far shorter.
const LONGEST_FRAME: usize = 64 << 20;

/// After so long without a word, another server is tried.
const PATIENCE: Duration = Duration::from_secs(4);

const RETRY_PAUSE: Duration = Duration::from_millis(250);

/// After a server has said that it is full, and as much more with each time, up to eight.
const FULL_PAUSE: Duration = Duration::from_secs(2);

/// Asks the back end to drop any link that it has, and to connect to this address.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dial {
    /// As it was given to the [`Connection`], or by a server.
    pub address: String,
}

/// From the back end: the link has failed or ended, for this reason.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
pub struct LinkLost(pub String);

/// How a [`Connection`] stands.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It is trying, and this is why the last link ended.
    Connecting(Option<String>),
    /// A server has admitted it.
    Joined,
    /// A server has sent it away for good.
    Closed(Dismissal),
}

/// Insert it to join a server. It follows the player from server to server, and when one is lost it
/// tries each that it has heard of, for as long as it exists.
#[derive(Resource)]
pub struct Connection {
    token: String,
    status: Status,
    address: String,
    /// The first is the one that it was given.
    servers: Vec<String>,
    retries: usize,
    /// Since it last joined.
    times_turned_away: u32,
    link: Link,
    frames: u32,
    is_zone_away: bool,
    heard_at: Duration,
    /// Of a frame whose end has yet to come.
    parts: Vec<u8>,
    orders: Vec<Request>,
    /// Counts the orders that came with a course.
    mark: u16,
    /// Those, until they are shown.
    pub(super) courses: Vec<(AgentId, u16, Course)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Link {
    DialAt(Duration),
    Dialled,
    /// With the time of the last heartbeat.
    Greeted(Duration),
}

impl Connection {
    /// `token` is one of the server's [`TokenKey`](crate::TokenKey), or a name if it admits anyone.
    pub fn new(address: impl Into<String>, token: impl Into<String>) -> Self {
        let address = address.into();
        Self {
            token: token.into(),
            status: Status::Connecting(None),
            servers: vec![address.clone()],
            address,
            retries: 0,
            times_turned_away: 0,
            link: Link::DialAt(Duration::ZERO),
            frames: 0,
            is_zone_away: false,
            heard_at: Duration::ZERO,
            parts: Vec::new(),
            orders: Vec::new(),
            mark: 0,
            courses: Vec::new(),
        }
    }

    /// How it stands.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// Whether its server is there, but has had nothing to show for a second and a half: the player's
    /// zone is moving to another server, waits for its storage or cannot be loaded.
    pub fn is_zone_away(&self) -> bool {
        self.is_zone_away && self.status == Status::Joined
    }

    /// The server that it has joined, or is trying.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Sends an order, of the type that the server's [`WatchPlugin`](crate::WatchPlugin) names. It
    /// returns false, and sends nothing, between two servers or for an order of over 1,000 bytes. A
    /// [`Refusal`] tells if the server did not take it.
    pub fn order(&mut self, agent: AgentId, order: &impl Serialize) -> bool {
        self.send(agent, order, None)
    }

    /// The same for an order that makes the agent go somewhere. If that is the avatar,
    /// [`PuppetPlugin`](crate::PuppetPlugin) shows it setting out in this frame or the next, and brings it
    /// back to where the server has it if that turns out otherwise.
    pub fn order_move(&mut self, agent: AgentId, order: &impl Serialize, course: Course) -> bool {
        self.mark = self.mark.wrapping_add(1);
        let is_sent = self.send(agent, order, Some(self.mark));
        if is_sent && !self.is_zone_away {
            self.courses.push((agent, self.mark, course));
        }
        is_sent
    }

    fn send(&mut self, agent: AgentId, order: &impl Serialize, mark: Option<u16>) -> bool {
        let fits = |bytes: &Vec<u8>| bytes.len() <= wire::LONGEST_REQUEST - 24;
        let bytes = postcard::to_allocvec(order).ok().filter(fits);
        let bytes = bytes.filter(|_| self.status == Status::Joined);
        bytes
            .map(|bytes| {
                self.orders
                    .push(Request::Order(Order { agent, bytes, mark }))
            })
            .is_some()
    }

    fn try_another(&mut self, cause: String, now: Duration) {
        if !matches!(self.link, Link::DialAt(_)) {
            self.retries += 1;
            self.address
                .clone_from(&self.servers[self.retries % self.servers.len()]);
            (self.status, self.link) = (
                Status::Connecting(Some(cause)),
                Link::DialAt(now + RETRY_PAUSE),
            );
        }
    }

    fn take_dismissal(&mut self, reason: Dismissal, now: Duration) {
        match reason {
            Dismissal::Elsewhere(address) => {
                (self.address, self.status, self.link) =
                    (address, Status::Connecting(None), Link::DialAt(now));
            }
            Dismissal::Slow | Dismissal::Stopping => self.try_another(reason.to_string(), now),
            Dismissal::Full => {
                self.times_turned_away = (self.times_turned_away + 1).min(8);
                self.try_another(
                    reason.to_string(),
                    now + FULL_PAUSE * self.times_turned_away,
                );
            }
            _ => (self.status, self.link) = (Status::Closed(reason), Link::DialAt(Duration::MAX)),
        }
    }
}

pub(super) fn listen(
    (mut connection, mut replica): (ResMut<Connection>, ResMut<Replica>),
    (mut replies, mut losses): (ResMut<Messages<Reply>>, MessageReader<LinkLost>),
    mut refusals: MessageWriter<Refusal>,
    time: Res<Time<Real>>,
) {
    let now = time.elapsed();
    for reply in replies.drain() {
        if !matches!(connection.link, Link::Greeted(_)) {
            continue;
        }
        connection.heard_at = now;
        match reply {
            Reply::Dismissed(reason) => connection.take_dismissal(reason, now),
            Reply::Servers(servers) => {
                connection.servers.splice(1.., servers);
                (connection.status, connection.times_turned_away) = (Status::Joined, 0);
            }
            Reply::Alive => {}
            Reply::Away => connection.is_zone_away = true,
            Reply::Part(_) if connection.parts.len() > LONGEST_FRAME => {
                connection.try_another("the server sent a frame without end".into(), now);
            }
            Reply::Part(part) => connection.parts.extend(part),
            Reply::Frame(mut bytes) => {
                bytes.splice(..0, std::mem::take(&mut connection.parts));
                connection.frames = connection.frames.wrapping_add(1);
                connection.is_zone_away = false;
                if replica.apply(&bytes).is_none() {
                    connection.try_another("the server sent what cannot be read".into(), now);
                }
            }
            Reply::Refused(refusal) => _ = refusals.write(refusal),
        }
    }
    for LinkLost(cause) in losses.read() {
        connection.try_another(cause.clone(), now);
    }
    // A long frame of its own is not the server's silence.
    connection.heard_at = now.min(connection.heard_at + time.delta().saturating_sub(HEARTBEAT));
    if now > connection.heard_at + PATIENCE {
        connection.try_another("the server does not answer".into(), now);
    }
}

pub(super) fn speak(
    (mut connection, mut replica): (ResMut<Connection>, ResMut<Replica>),
    (state, protocol, time): (Res<State<ClientState>>, Res<ProtocolHash>, Res<Time<Real>>),
    (mut requests, mut dials): (MessageWriter<Request>, MessageWriter<Dial>),
) {
    let (now, orders) = (time.elapsed(), std::mem::take(&mut connection.orders));
    if replica.script.is_none() {
        connection.courses.clear();
    }
    match connection.link {
        Link::DialAt(due) if due <= now => {
            dials.write(Dial {
                address: connection.address.clone(),
            });
            (connection.link, connection.heard_at, connection.frames) = (Link::Dialled, now, 0);
            (connection.is_zone_away, connection.parts) = (false, Vec::new());
        }
        Link::Dialled if *state.get() == ClientState::Connected && state.is_changed() => {
            let (version, protocol, token) = (wire::VERSION, *protocol, connection.token.clone());
            requests.write(Request::Hello {
                version,
                protocol,
                token,
            });
            connection.link = Link::Greeted(now);
        }
        Link::Greeted(last) => {
            requests.write_batch(orders);
            if now >= last + HEARTBEAT || (replica.has_new_pieces && now >= last + QUICK_HEARTBEAT)
            {
                replica.bypass_change_detection().has_new_pieces = false;
                requests.write(Request::Alive(connection.frames));
                connection.link = Link::Greeted(now);
            }
        }
        _ => {}
    }
}
