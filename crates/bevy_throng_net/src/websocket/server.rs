//! The listening side.

use super::socket::{Socket, receive, send, tolerate};
use crate::Admission;
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_platform::time::Instant;
use bevy_replicon::prelude::*;
use bevy_state::state::NextState;
use std::{
    io::{self, Read},
    net::{Shutdown, SocketAddr, TcpListener, TcpStream},
    time::Duration,
};
use tungstenite::{
    HandshakeError, ServerHandshake,
    handshake::{MidHandshake, server::NoCallback},
    protocol::WebSocketConfig,
};

/// What replicon may put in one message that it can split.
const PACKET: usize = 1_200;
/// Those that are still opening or closing count too.
const MOST_CONNECTIONS: usize = 4_096;

/// Beyond so many, the oldest is dropped for a new one, so that idle sockets cannot shut players out.
const MOST_HANDSHAKES: usize = 512;

const LONGEST_MESSAGE: usize = 16 << 10;

/// What may wait for one client to read it. A map must fit, packed.
const LONGEST_BACKLOG: usize = 8 << 20;

/// From one client in one frame. The rest waits in the kernel, which slows the sender.
const MOST_MESSAGES: usize = 64;

/// For a handshake, and for a dismissed client to read why.
const GRACE: Duration = Duration::from_secs(5);

/// Why a server cannot listen.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ListenError {
    /// Only [`Admission::Tokens`] may listen beyond loopback.
    #[error("{0} can be reached from other machines, which needs a token key")]
    NeedsTokens(SocketAddr),
    /// The system has refused.
    #[error("cannot listen on {0}: {1}")]
    Io(SocketAddr, io::Error),
    /// The app lacks the plugin, or listens already.
    #[error("listening needs an app with `ThrongServerPlugin` that does not listen yet")]
    NoServer,
}

type Handshake = ServerHandshake<TcpStream, NoCallback>;

#[derive(Resource)]
struct Door {
    listener: TcpListener,
    opening: Vec<(Instant, MidHandshake<Handshake>)>,
    closing: Vec<(Instant, TcpStream)>,
}

#[derive(Component)]
struct Link(Socket);

/// Makes an app with [`ThrongServerPlugin`](crate::ThrongServerPlugin) listen, and returns where. Port 0
/// picks a free one.
pub fn listen(app: &mut App, address: SocketAddr) -> Result<SocketAddr, ListenError> {
    match app.world().get_resource::<Admission>() {
        None => return Err(ListenError::NoServer),
        Some(_) if app.world().contains_resource::<Door>() => return Err(ListenError::NoServer),
        Some(Admission::Anyone) if !address.ip().to_canonical().is_loopback() => {
            return Err(ListenError::NeedsTokens(address));
        }
        Some(_) => {}
    }
    let bind = || {
        let listener = TcpListener::bind(address)?;
        listener.set_nonblocking(true)?;
        Ok((listener.local_addr()?, listener))
    };
    let (address, listener) = bind().map_err(|error| ListenError::Io(address, error))?;
    app.world_mut()
        .resource_mut::<NextState<ServerState>>()
        .set(ServerState::Running);
    app.insert_resource(Door {
        listener,
        opening: Vec::new(),
        closing: Vec::new(),
    })
    .add_systems(
        PreUpdate,
        (accept, read).in_set(ServerSystems::ReceivePackets),
    )
    .add_systems(PostUpdate, write.in_set(ServerSystems::SendPackets));
    Ok(address)
}

fn accept(mut door: ResMut<Door>, links: Query<(), With<Link>>, mut commands: Commands) {
    let config = WebSocketConfig::default()
        .read_buffer_size(1024)
        .write_buffer_size(4096)
        .max_write_buffer_size(LONGEST_BACKLOG)
        .max_message_size(Some(LONGEST_MESSAGE))
        .max_frame_size(Some(LONGEST_MESSAGE));
    let Door {
        listener,
        opening,
        closing,
    } = &mut *door;
    let room = MOST_CONNECTIONS.saturating_sub(links.iter().len() + opening.len() + closing.len());
    let waiting = std::mem::take(opening)
        .into_iter()
        .filter(|(since, _)| since.elapsed() < GRACE);
    let new = listener
        .incoming()
        .take(MOST_HANDSHAKES)
        .map_while(Result::ok)
        .enumerate();
    let new = new.filter(|(place, stream)| {
        *place < room
            && stream
                .set_nonblocking(true)
                .and(stream.set_nodelay(true))
                .is_ok()
    });
    let new = new.map(|(_, stream)| {
        (
            Instant::now(),
            tungstenite::accept_with_config(stream, Some(config)),
        )
    });
    for (since, handshake) in waiting
        .map(|(since, half)| (since, half.handshake()))
        .chain(new)
    {
        match handshake {
            Ok(socket) => _ = commands.spawn((ConnectedClient { max_size: PACKET }, Link(socket))),
            Err(HandshakeError::Interrupted(half)) => opening.push((since, half)),
            Err(HandshakeError::Failure(error)) => tracing::debug!("a handshake failed: {error}"),
        }
    }
    opening.drain(..opening.len().saturating_sub(MOST_HANDSHAKES));
    // Closing with unread bytes would reset the connection, and the client might miss the reason.
    closing.retain_mut(|(since, stream)| {
        let read = stream.read(&mut [0; 4096]);
        since.elapsed() < GRACE
            && read.map_or_else(
                |error| error.kind() == io::ErrorKind::WouldBlock,
                |count| count > 0,
            )
    });
}

fn read(
    mut links: Query<(Entity, &mut Link)>,
    mut messages: ResMut<ServerMessages>,
    channels: Res<RepliconChannels>,
    mut commands: Commands,
) {
    for (client, mut link) in &mut links {
        let take = |channel, bytes| messages.insert_received(client, channel, bytes);
        if let Err(cause) = receive(
            &mut link.0,
            channels.client_channels().len(),
            MOST_MESSAGES,
            take,
        ) {
            tracing::debug!("client {client} is gone: {cause}");
            commands.entity(client).try_despawn();
        }
    }
}

fn write(
    mut links: Query<(Entity, &mut Link)>,
    (mut messages, mut door): (ResMut<ServerMessages>, ResMut<Door>),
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
        if let Ok((_, mut link)) = links.get_mut(client) {
            let _ = link.0.close(None);
            let _ = link.0.get_ref().shutdown(Shutdown::Write);
            door.closing.extend(
                link.0
                    .get_ref()
                    .try_clone()
                    .map(|stream| (Instant::now(), stream)),
            );
            lose(client, "it was dismissed");
        }
    }
}
