//! The dialling side.

use super::line::{Line, LineMut};
use crate::{Dial, LinkLost};
use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_replicon::prelude::*;
use bevy_state::state::{NextState, State};

/// Answers [`Dial`], for `wss://` and `ws://` addresses. A bare `HOST:PORT` is `ws://` on this machine,
/// and otherwise `wss://`. Add it after [`ThrongClientPlugin`](crate::ThrongClientPlugin).
pub struct DialPlugin;

/// Whom a client gives its token to. Insert another to change it.
#[derive(Resource, Clone, Debug, Default)]
#[non_exhaustive]
pub struct DialSettings {
    /// Whether `ws://` may lead to another machine, and a bare address always means that; false.
    pub allows_cleartext: bool,
    /// Trusted in place of the system's. A browser has its own.
    #[cfg(not(target_family = "wasm"))]
    pub authorities: Option<super::Authorities>,
}

impl Plugin for DialPlugin {
    fn build(&self, app: &mut App) {
        Line::install(app);
        app.init_resource::<DialSettings>()
            .add_systems(PreUpdate, read.in_set(ClientSystems::ReceivePackets))
            .add_systems(PostUpdate, write.in_set(ClientSystems::SendPackets));
    }
}

fn read(
    mut line: LineMut,
    (mut messages, channels): (ResMut<ClientMessages>, Res<RepliconChannels>),
    (state, mut next): (Res<State<ClientState>>, ResMut<NextState<ClientState>>),
    mut losses: MessageWriter<LinkLost>,
) {
    let take = |channel, bytes| messages.insert_received(channel, bytes);
    // A new link first has a frame of being dialled, so that replicon forgets the old one.
    let outcome = match (state.get(), &*next) {
        (_, NextState::Pending(_)) | (ClientState::Disconnected, _) => Ok(()),
        (ClientState::Connecting, _) => line.is_open().map(|is_open| {
            if is_open {
                next.set(ClientState::Connected);
            }
        }),
        (ClientState::Connected, _) => line.receive(channels.server_channels().len(), take),
    };
    if let Err(cause) = outcome {
        *line = Line::default();
        next.set(ClientState::Disconnected);
        losses.write(LinkLost(cause));
    }
}

fn write(
    (mut line, mut messages): (LineMut, ResMut<ClientMessages>),
    (mut dials, settings): (MessageReader<Dial>, Res<DialSettings>),
    mut next: ResMut<NextState<ClientState>>,
) {
    line.send(messages.drain_sent());
    if let Some(Dial { address }) = dials.read().last().cloned() {
        *line = Line::dial(address, &settings);
        next.set(ClientState::Connecting);
    }
}
