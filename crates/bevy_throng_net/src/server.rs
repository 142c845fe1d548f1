//! Admitting clients, keeping them within their limits, and sending them away.

use crate::{
    token::{TokenKey, check_name},
    watch::Audience,
    wire::{self, Dismissal, Refusal, Reply, Request},
};
use bevy_app::prelude::*;
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_replicon::prelude::*;
use bevy_throng::AgentId;
use bevy_time::{Real, Time};
use std::time::Duration;

/// Orders that wait for a tick. More than this are refused.
const MOST_WAITING_ORDERS: usize = 64;

/// A client may send a second's allowance this many times at once, and is dropped when it owes as much.
const BURST_SECONDS: f32 = 3.0;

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
                (relay_own, announce_servers, drop_laggards, dismiss)
                    .chain()
                    .before(ServerSystems::Send),
            );
    }
}

/// Who may join.
#[derive(Resource, Clone, Debug, Default)]
#[component(immutable)]
#[non_exhaustive]
pub enum Admission {
    /// Whoever gives a name as its token. [`listen`](crate::websocket::listen) then keeps to loopback.
    #[default]
    Anyone,
    /// Whoever has a token of this key.
    Tokens(TokenKey),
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

/// On a `ConnectedClient`, from when it has been admitted.
#[derive(Component, Debug)]
pub struct Session {
    name: String,
}

impl Session {
    /// The player. No other session of this server has it.
    pub fn name(&self) -> &str {
        &self.name
    }
}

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
    orders: Vec<(AgentId, Vec<u8>)>,
}

impl Conduct {
    pub(crate) fn hand_over_orders(&mut self, to: &mut Vec<(AgentId, Vec<u8>)>) {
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

impl Admission {
    fn admit<'a>(&self, token: &'a str) -> Result<&'a str, Dismissal> {
        match self {
            Self::Anyone => check_name(token),
            Self::Tokens(key) => key.check(token),
        }
        .map_err(Dismissal::Token)
    }
}

fn read_requests(
    mut requests: ResMut<Messages<FromClient<Request>>>,
    mut clients: Query<&mut Conduct>,
    sessions: Query<(Entity, &Session)>,
    (admission, limits, own_protocol): (Res<Admission>, Res<Limits>, Res<ProtocolHash>),
    (time, mut replies, mut dismissals): (Res<Time<Real>>, Replies, MessageWriter<Dismiss>),
    mut commands: Commands,
) {
    let (rate, now) = (f32::from(limits.messages_per_second), time.elapsed());
    let (mut admitted, mut dismissed) = (Vec::<(Entity, String)>::new(), Vec::new());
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
        conduct.excess = (conduct.excess - quiet.as_secs_f32() * rate).max(0.0) + 1.0;
        let is_in = sessions.contains(client) || admitted.iter().any(|new| new.0 == client);
        let verdict = match message {
            _ if conduct.excess > 2.0 * BURST_SECONDS * rate => Err(Dismissal::Flood),
            Request::Hello {
                version, protocol, ..
            } if version != wire::VERSION || protocol != *own_protocol => Err(Dismissal::Version),
            Request::Hello { token, .. } if !is_in => admission
                .admit(&token)
                .map(|name| admitted.push((client, name.into()))),
            Request::Alive(frames) if is_in => {
                conduct.frames_received = frames;
                replies.send(client, Reply::Alive);
                Ok(())
            }
            Request::Order(agent, order) if is_in => {
                match conduct.excess <= BURST_SECONDS * rate
                    && conduct.orders.len() < MOST_WAITING_ORDERS
                {
                    true => conduct.orders.push((agent, order)),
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
    for (place, (client, name)) in admitted.iter().enumerate() {
        if admitted[place + 1..].iter().any(|later| later.1 == *name) {
            dismissals.write(Dismiss(*client, Dismissal::Replaced));
            continue;
        }
        for (earlier, _) in sessions.iter().filter(|(_, session)| session.name == *name) {
            commands.entity(earlier).try_remove::<Session>();
            dismissals.write(Dismiss(earlier, Dismissal::Replaced));
        }
        let name = name.clone();
        commands
            .entity(*client)
            .try_insert((Session { name }, AuthorizedClient));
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

fn drop_laggards(
    clients: Query<(Entity, &Conduct)>,
    (limits, time): (Res<Limits>, Res<Time<Real>>),
    mut dismissals: MessageWriter<Dismiss>,
) {
    let laggards = clients.iter().filter(|(_, conduct)| {
        time.elapsed().saturating_sub(conduct.heard_at) > limits.silence
            || conduct.frames_sent.saturating_sub(conduct.frames_received) > limits.lag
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
