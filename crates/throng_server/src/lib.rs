//! The demo's scenes as a map server, and bots that play on it. It serves the two binaries and its
//! benchmark, and is not published.

mod absence;
mod bot;
mod entrance;
mod game;
mod metrics;
mod renewal;
mod secrets;
mod server;

pub use bot::Bot;
pub use entrance::{Entrance, EntranceFlags};
pub use game::SceneGame;
pub use metrics::Metrics;
pub use secrets::{database, token_key};
pub use server::Server;

/// Whatever ends a program, as one line.
pub type Fault = Box<dyn std::error::Error>;
