//! The messages between a server and its clients.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_replicon::{
    bytes::Bytes,
    prelude::*,
    shared::message::{client_message::default_serialize, ctx::ServerReceiveCtx},
};
use bevy_state::app::StatesPlugin;
use bevy_throng::AgentId;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// Raise it with any change to a message or a frame.
pub(crate) const VERSION: u32 = 3;

/// A longer frame goes in parts, so that a client on a slow line keeps hearing its server.
pub(crate) const LONGEST_PART: usize = 8 << 10;

/// A client's message is never longer.
pub(crate) const LONGEST_REQUEST: usize = 1024;

#[derive(Message, Serialize, Deserialize)]
pub(crate) enum Request {
    Hello {
        version: u32,
        protocol: ProtocolHash,
        token: String,
    },
    /// With the number of frames that have come on this link.
    Alive(u32),
    Order(Order),
    /// What was too long, or could not be read.
    #[serde(skip)]
    Malformed,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) agent: AgentId,
    pub(crate) bytes: Vec<u8>,
    /// For a move that the client shows ahead, and so must know the tick of.
    pub(crate) mark: Option<u16>,
}

#[derive(Message, Serialize, Deserialize)]
pub(crate) enum Reply {
    /// First, so that a client of another version can read it.
    Dismissed(Dismissal),
    /// The servers to try if this one is lost. The first such message admits the client.
    Servers(Vec<String>),
    Alive,
    Frame(Vec<u8>),
    Refused(Refusal),
    /// No frame has come for a while, since the player's zone is not running.
    Away,
    /// The start of a long frame, or more of it. A `Frame` ends it.
    Part(Vec<u8>),
}

/// Why a server has ended a connection.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Dismissal {
    /// The two sides are different builds.
    #[error("the server speaks another version of the protocol")]
    Version,
    /// The token is forged, has expired, has been revoked or is missing, or the name is not allowed.
    #[error("the server refused the token: {0}")]
    Token(crate::TokenError),
    /// Another client has joined under the same name.
    #[error("the same player has joined from elsewhere")]
    Replaced,
    /// It sent what cannot be read, or what was not its turn.
    #[error("the server could not read a message")]
    Malformed,
    /// It went on sending far more than its allowance.
    #[error("too many messages were sent")]
    Flood,
    /// It has said nothing for too long, or has fallen too far behind. It tries again.
    #[error("the client was too slow")]
    Slow,
    /// Its agent is on the server of this address, to which it goes.
    #[error("the player is on the server {0}")]
    Elsewhere(String),
    /// The server is stopping. The client tries the others.
    #[error("the server is stopping")]
    Stopping,
    /// The server has all the clients that it takes. The client tries again, after a pause.
    #[error("the server is full")]
    Full,
    /// An operator has ended the session, for this reason. The player may join again.
    #[error("the player was kicked{}", after_colon(.0))]
    Kicked(String),
    /// The player is [banned](crate::Bans), for this reason.
    #[error("the player is banned{}", after_colon(.0))]
    Banned(String),
    /// The server cannot take this player, for this reason.
    #[error("the server refused the player{}", after_colon(.0))]
    Refused(String),
}

fn after_colon(reason: &str) -> String {
    match reason {
        "" => String::new(),
        _ => format!(": {reason}"),
    }
}

/// On a client: the server has not carried out an order.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// The agent is neither the client's avatar nor of its party.
    #[error("agent {0} is not this player's")]
    NotYours(AgentId),
    /// Orders came faster than [`Limits`](crate::Limits) allows.
    #[error("orders came too fast")]
    TooFast,
    /// It is not of the type that the server takes.
    #[error("the order could not be read")]
    Unreadable,
}

/// Reads a value that fills the bytes exactly.
pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    rest.is_empty().then_some(value)
}

/// Replicon would pass over a bad message in silence, and its sender would go unnoticed.
fn read_request(_: &mut ServerReceiveCtx, bytes: &mut Bytes) -> Result<Request> {
    let request = (bytes.len() <= LONGEST_REQUEST).then(|| decode(bytes));
    Ok(request.flatten().unwrap_or(Request::Malformed))
}

struct WirePlugin;

impl Plugin for WirePlugin {
    fn build(&self, app: &mut App) {
        if !app.is_plugin_added::<StatesPlugin>() {
            app.add_plugins(StatesPlugin);
        }
        if !app.is_plugin_added::<RepliconSharedPlugin>() {
            let auth_method = AuthMethod::Custom;
            app.add_plugins(RepliconPlugins.set(RepliconSharedPlugin { auth_method }));
        }
        app.add_client_message_with(Channel::Ordered, default_serialize::<Request>, read_request)
            .add_server_message::<Reply>(Channel::Ordered)
            .make_message_independent::<Reply>();
    }
}

pub(crate) fn build(app: &mut App) {
    if !app.is_plugin_added::<WirePlugin>() {
        app.add_plugins(WirePlugin);
    }
}
