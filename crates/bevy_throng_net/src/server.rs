//! Admitting clients, keeping them within their limits, and sending them away.

use crate::{
    admission::{self, Admission, Bans, Gate, Session, StoredNames},
    watch::Audience,
    wire::{self, Dismissal, Order, Refusal, Reply, Request},
};
use bevy_app::prelude::*;
use bevy_ecs::{entity::EntityHashSet, prelude::*, system::SystemParam};
use bevy_platform::collections::HashMap;
use bevy_replicon::prelude::*;
use bevy_time::{Real, Time};
use std::time::Duration;

/// Orders that wait for a tick. More than this are refused.
const MOST_WAITING_ORDERS: usize = 64;

/// A client may send a second's allowance this many times at once, and is dropped when it owes as much.
const BURST_SECONDS: f32 = 3.0;

/// A client that has had no frame for so long is told that its zone is away, and again as often.
const AWAY_AFTER: Duration = Duration::from_millis(1_500);

/// Admits clients and takes their orders. It needs Bevy's `TimePlugin`, and adds `RepliconPlugins` with
/// custom authorisation unless the app has them.
#[derive(Default)]
pub struct ThrongServerPlugin {
    admission: Admission,
}

impl ThrongServerPlugin {
    /// With another admission than [`Admission::Anyone`].
    pub fn new(admission: Admission) -> Self {
        Self { admission }
    }
}

impl Plugin for ThrongServerPlugin {
    fn build(&self, app: &mut App) {
        wire::build(app);
        app.insert_resource(self.admission.clone())
            .init_resource::<Bans>()
            .init_resource::<StoredNames>()
            .init_resource::<Limits>()
            .init_resource::<KnownServers>()
            .add_message::<Dismiss>()
            .add_observer(greet)
            .add_systems(
                PreUpdate,
                (read_requests, relay_own)
                    .chain()
                    .after(ServerSystems::Receive),
            )
            .add_systems(
                PostUpdate,
                (
                    relay_own,
                    announce_servers,
                    fill_silences,
                    drop_laggards,
                    admission::review,
                    dismiss,
                )
                    .chain()
                    .before(ServerSystems::Send),
            );
    }
}

/// What one client may ask of a server. Insert another to change it.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// Messages a second, with bursts of three times that; 30. Further orders are refused, and a client
    /// that goes on is dropped. A message has 1,024 bytes at most.
    pub messages_per_second: u16,
    /// How long a client may say nothing; 10 seconds.
    pub silence: Duration,
    /// How many ticks it may fall behind; 100.
    pub lag: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            messages_per_second: 30,
            silence: Duration::from_secs(10),
            lag: 100,
        }
    }
}

/// The addresses that clients try when they lose this server. They are told of every change.
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq)]
pub struct KnownServers(pub Vec<String>);

/// Tells a client why, and ends its connection.
#[derive(Message, Clone, Debug)]
pub struct Dismiss(pub Entity, pub Dismissal);

/// On a client until it is dismissed.
#[derive(Component)]
pub(crate) struct Conduct {
    heard_at: Duration,
    /// How many messages it has sent beyond the steady rate.
    excess: f32,
    pub(crate) frames_sent: u32,
    frames_received: u32,
    /// When it was last sent a frame or word of why not, and `frames_sent` at that time.
    told: (Duration, u32),
    /// Its page is hidden. It keeps its seat, and gets no frames until its next heartbeat.
    pub(crate) is_resting: bool,
    is_admitted: bool,
    orders: Vec<Order>,
}

impl Conduct {
    #[cfg(all(feature = "websocket", not(target_family = "wasm")))]
    pub(crate) fn rest(&mut self, now: Duration) {
        if self.is_admitted {
            (self.heard_at, self.is_resting) = (now, true);
        }
    }

    /// The frames that it has yet to acknowledge.
    pub(crate) fn unanswered(&self) -> u32 {
        self.frames_sent.saturating_sub(self.frames_received)
    }

    pub(crate) fn hand_over_orders(&mut self, to: &mut Vec<Order>) {
        let room = MOST_WAITING_ORDERS.saturating_sub(to.len());
        to.extend(self.orders.drain(..room.min(self.orders.len())));
    }
}

fn greet(added: On<Add, ConnectedClient>, time: Res<Time<Real>>, mut commands: Commands) {
    commands.entity(added.entity).try_insert(Conduct {
        heard_at: time.elapsed(),
        excess: 0.0,
        frames_sent: 0,
        frames_received: 0,
        told: (time.elapsed(), 0),
        is_resting: false,
        is_admitted: false,
        orders: Vec::new(),
    });
}

#[derive(SystemParam)]
struct Replies<'w>(MessageWriter<'w, ToClients<Reply>>);

impl Replies<'_> {
    fn send(&mut self, client: Entity, message: Reply) {
        let targets = SendTargets::Single(client.into());
        self.0.write(ToClients { targets, message });
    }
}

fn read_requests(
    mut requests: ResMut<Messages<FromClient<Request>>>,
    mut clients: Query<&mut Conduct>,
    sessions: Query<(Entity, &Session)>,
    (gate, limits, own_protocol): (Gate, Res<Limits>, Res<ProtocolHash>),
    (time, mut replies, mut dismissals): (Res<Time<Real>>, Replies, MessageWriter<Dismiss>),
    mut commands: Commands,
) {
    let (rate, now) = (f32::from(limits.messages_per_second), time.elapsed());
    let (mut admitted, mut dismissed) = (Vec::<(Entity, Session)>::new(), Vec::new());
    for FromClient { client_id, message } in requests.drain() {
        let client = client_id
            .entity()
            .filter(|client| !dismissed.contains(client));
        let Some((client, mut conduct)) =
            client.and_then(|one| Some((one, clients.get_mut(one).ok()?)))
        else {
            continue;
        };
        let quiet = now.saturating_sub(std::mem::replace(&mut conduct.heard_at, now));
        // While its map comes, it acknowledges frames as fast as they are sent.
        let is_owed = matches!(message, Request::Alive(frames)
            if conduct.frames_received < frames && frames <= conduct.frames_sent);
        conduct.excess =
            (conduct.excess - quiet.as_secs_f32() * rate).max(0.0) + f32::from(!is_owed);
        let is_in = conduct.is_admitted;
        let verdict = match message {
            _ if conduct.excess > 2.0 * BURST_SECONDS * rate => Err(Dismissal::Flood),
            Request::Hello {
                version, protocol, ..
            } if version != wire::VERSION || protocol != *own_protocol => Err(Dismissal::Version),
            Request::Hello { token, .. } if !is_in => gate.admit(&token).map(|session| {
                conduct.is_admitted = true;
                admitted.push((client, session));
            }),
            Request::Alive(frames) if is_in => {
                conduct.frames_received = conduct.frames_received.max(frames);
                conduct.is_resting = false;
                replies.send(client, Reply::Alive);
                Ok(())
            }
            Request::Order(order) if is_in => {
                match conduct.excess <= BURST_SECONDS * rate
                    && conduct.orders.len() < MOST_WAITING_ORDERS
                {
                    true => conduct.orders.push(order),
                    false => replies.send(client, Reply::Refused(Refusal::TooFast)),
                }
                Ok(())
            }
            _ => Err(Dismissal::Malformed),
        };
        if let Err(reason) = verdict {
            dismissed.push(client);
            dismissals.write(Dismiss(client, reason));
        }
    }
    admitted.retain(|(client, _)| !dismissed.contains(client));
    if admitted.is_empty() {
        return;
    }
    let earlier = sessions.iter().map(|(client, own)| (own.name(), client));
    let mut latest: HashMap<_, _> = earlier.collect();
    let later = admitted.iter();
    let replaced: EntityHashSet = later
        .filter_map(|(client, own)| latest.insert(own.name(), *client))
        .collect();
    drop(latest);
    for &client in &replaced {
        commands.entity(client).try_remove::<Session>();
        dismissals.write(Dismiss(client, Dismissal::Replaced));
    }
    for (client, session) in admitted {
        if !replaced.contains(&client) {
            commands
                .entity(client)
                .try_insert((session, AuthorizedClient));
        }
    }
}

/// For a server whose agents are in its own world.
fn relay_own(world: &mut World) {
    world.try_resource_scope(|world, mut audience: Mut<Audience>| audience.relay(world));
}

fn announce_servers(
    servers: Res<KnownServers>,
    sessions: Query<(Entity, Ref<Session>)>,
    mut replies: Replies,
) {
    for (client, _) in sessions
        .iter()
        .filter(|(_, session)| servers.is_changed() || session.is_added())
    {
        replies.send(client, Reply::Servers(servers.0.clone()));
    }
}

/// A hidden page speaks only when it is spoken to.
fn fill_silences(
    mut clients: Query<(Entity, &mut Conduct), With<Session>>,
    time: Res<Time<Real>>,
    mut replies: Replies,
) {
    for (client, mut conduct) in &mut clients {
        let ((then, frames), now) = (conduct.told, time.elapsed());
        if frames == conduct.frames_sent {
            match (now < then + AWAY_AFTER, conduct.is_resting) {
                (true, _) => continue,
                (_, true) => replies.send(client, Reply::Alive),
                (_, false) => replies.send(client, Reply::Away),
            }
        }
        conduct.told = (now, conduct.frames_sent);
    }
}

fn drop_laggards(
    clients: Query<(Entity, &Conduct)>,
    (limits, time): (Res<Limits>, Res<Time<Real>>),
    mut dismissals: MessageWriter<Dismiss>,
) {
    let laggards = clients.iter().filter(|(_, conduct)| {
        time.elapsed().saturating_sub(conduct.heard_at) > limits.silence
            || (conduct.unanswered() > limits.lag && !conduct.is_resting)
    });
    dismissals.write_batch(laggards.map(|(client, _)| Dismiss(client, Dismissal::Slow)));
}

fn dismiss(
    mut dismissals: MessageReader<Dismiss>,
    mut replies: Replies,
    mut requests: MessageWriter<DisconnectRequest>,
    mut commands: Commands,
) {
    for Dismiss(client, reason) in dismissals.read().cloned() {
        if let Ok(mut entity) = commands.get_entity(client) {
            tracing::debug!("client {client} is dismissed: {reason}");
            entity.try_remove::<(Conduct, Session)>();
            replies.send(client, Reply::Dismissed(reason));
            requests.write(DisconnectRequest { client });
        }
    }
}
