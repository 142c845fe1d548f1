//! The listening side.

mod door;
mod policy;
mod room;

pub use room::Occupancy;

use super::{
    Certificate,
    socket::{Socket, receive, send, tolerate},
    split_channel,
};
use crate::{Admission, Dismiss, Dismissal, server::Conduct};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_replicon::{bytes::Bytes, prelude::*};
use bevy_state::state::NextState;
use bevy_time::{Real, Time};
use door::Door;
use socket2::{Domain, Type};
use std::{
    io,
    net::{SocketAddr, TcpListener},
};

/// What replicon may put in one message that it can split.
const PACKET: usize = 1_200;

/// From one client in one frame. The rest waits in the kernel, which slows the sender.
const MOST_MESSAGES: usize = 64;

/// Connections that wait in the kernel, as when the clients of a lost server all come at once.
const BACKLOG: i32 = 4_096;

/// How a server listens. Insert it before [`listen`]. A later change of the certificate or the origins
/// holds for new connections.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct ListenSettings {
    /// With one it speaks `wss://` only, and without `ws://` only.
    pub certificate: Option<Certificate>,
    /// Whether it may listen beyond loopback without a certificate, as behind a proxy that has one; false.
    pub allows_cleartext: bool,
    /// The only pages that may connect, each such as `https://game.example.org`. If there are none, a
    /// server with tokens takes any page, and one without only those from this machine.
    pub origins: Vec<String>,
    /// How many clients it takes; 4,096. Others are told that it is [full](Dismissal::Full).
    pub most_clients: usize,
}

impl Default for ListenSettings {
    fn default() -> Self {
        Self {
            certificate: None,
            allows_cleartext: false,
            origins: Vec::new(),
            most_clients: 4_096,
        }
    }
}

/// Why a server cannot listen.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ListenError {
    /// Only [`Admission::Tokens`] may listen beyond loopback.
    #[error("{0} can be reached from other machines, which needs a token key")]
    NeedsTokens(SocketAddr),
    /// Tokens would come over the network in clear. See [`ListenSettings`].
    #[error("{0} can be reached from other machines, which needs a certificate")]
    NeedsCertificate(SocketAddr),
    /// One of [`ListenSettings::origins`] is no scheme and host.
    #[error("`{0}` is no origin, such as https://game.example.org")]
    Origin(String),
    /// The process may open so few files that no client fits.
    #[error("a limit of {0} open files leaves no room for clients")]
    TooFewFiles(u64),
    /// The system did not tell its limit of open files, or did not raise it.
    #[error("cannot raise the limit of open files: {0}")]
    FileLimit(io::Error),
    /// The system has refused.
    #[error("cannot listen on {0}: {1}")]
    Io(SocketAddr, io::Error),
    /// The app lacks the plugin, or listens already.
    #[error("listening needs an app with `ThrongServerPlugin` that does not listen yet")]
    NoServer,
}

#[derive(Component)]
struct Link(Socket);

/// Makes an app with [`ThrongServerPlugin`](crate::ThrongServerPlugin) listen, by its [`ListenSettings`],
/// and returns where. Port 0 picks a free one.
///
/// It raises the process's limit of open files to what its clients need. If the hard limit is lower, it
/// takes fewer clients, so that 64 more files can always be opened.
pub fn listen(app: &mut App, address: SocketAddr) -> Result<SocketAddr, ListenError> {
    let world = app.world_mut();
    let is_public = !address.ip().to_canonical().is_loopback();
    match world.get_resource::<Admission>() {
        None => return Err(ListenError::NoServer),
        Some(_) if world.contains_resource::<Door>() => return Err(ListenError::NoServer),
        Some(Admission::Anyone) if is_public => return Err(ListenError::NeedsTokens(address)),
        Some(_) => {}
    }
    let settings = world.get_resource_or_init::<ListenSettings>();
    if is_public && settings.certificate.is_none() && !settings.allows_cleartext {
        return Err(ListenError::NeedsCertificate(address));
    } else if let Some(bad) = (settings.origins.iter()).find(|text| !policy::is_origin(text)) {
        return Err(ListenError::Origin(bad.clone()));
    }
    let (most_clients, doorway) = room::make(settings.most_clients)?;
    let (address, listener) = bind(address).map_err(|error| ListenError::Io(address, error))?;
    world
        .resource_mut::<NextState<ServerState>>()
        .set(ServerState::Running);
    app.insert_resource(Door::new(listener, doorway))
        .insert_resource(Occupancy {
            clients: 0,
            most_clients,
            turned_away: 0,
        })
        .add_systems(
            PreUpdate,
            (read, accept).chain().in_set(ServerSystems::ReceivePackets),
        )
        .add_systems(PostUpdate, write.in_set(ServerSystems::SendPackets));
    Ok(address)
}

fn bind(address: SocketAddr) -> io::Result<(SocketAddr, TcpListener)> {
    let socket = socket2::Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    // On Windows that would let another program take the port.
    socket.set_reuse_address(cfg!(unix))?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    socket.set_nonblocking(true)?;
    let listener = TcpListener::from(socket);
    Ok((listener.local_addr()?, listener))
}

fn accept(
    (mut door, mut occupancy): (ResMut<Door>, ResMut<Occupancy>),
    (settings, admission): (Res<ListenSettings>, Res<Admission>),
    links: Query<(), With<Link>>,
    mut dismissals: MessageWriter<Dismiss>,
    mut commands: Commands,
) {
    occupancy.clients = links.iter().len();
    for socket in door.let_in(&settings, matches!(*admission, Admission::Anyone)) {
        let client = commands.spawn((ConnectedClient { max_size: PACKET }, Link(socket)));
        if occupancy.clients < occupancy.most_clients {
            occupancy.clients += 1;
        } else {
            occupancy.turned_away += 1;
            dismissals.write(Dismiss(client.id(), Dismissal::Full));
        }
    }
}

fn read(
    mut links: Query<(Entity, &mut Link, Option<&mut Conduct>)>,
    (mut messages, channels): (ResMut<ServerMessages>, Res<RepliconChannels>),
    time: Res<Time<Real>>,
    mut commands: Commands,
) {
    let channels = channels.client_channels().len();
    for (client, mut link, mut conduct) in &mut links {
        let take = |bytes: Bytes| {
            match conduct.as_mut().filter(|_| bytes.is_empty()) {
                Some(conduct) => conduct.rest(time.elapsed()),
                None => {
                    let (channel, rest) = split_channel(bytes, channels)?;
                    messages.insert_received(client, channel, rest);
                }
            }
            Ok(())
        };
        if let Err(cause) = receive(&mut link.0, MOST_MESSAGES, take) {
            tracing::debug!("client {client} is gone: {cause}");
            commands.entity(client).try_despawn();
        }
    }
}

fn write(
    mut links: Query<(Entity, &mut Link)>,
    mut messages: ResMut<ServerMessages>,
    mut requests: MessageReader<DisconnectRequest>,
    mut commands: Commands,
) {
    let mut lose = |client: Entity, cause: &str| {
        tracing::debug!("client {client} is gone: {cause}");
        commands.entity(client).try_despawn();
    };
    for (client, channel, bytes) in messages.drain_sent() {
        if let Ok((_, mut link)) = links.get_mut(client) {
            send(&mut link.0, channel, &bytes).unwrap_or_else(|cause| lose(client, &cause));
        }
    }
    for (client, mut link) in &mut links {
        tolerate(link.0.flush()).unwrap_or_else(|cause| lose(client, &cause));
    }
    for &DisconnectRequest { client } in requests.read() {
        commands.queue(move |world: &mut World| {
            if let Ok(mut entity) = world.get_entity_mut(client)
                && let Some(Link(socket)) = entity.take()
            {
                entity.despawn();
                world.resource_mut::<Door>().see_out(socket);
            }
        });
    }
}
