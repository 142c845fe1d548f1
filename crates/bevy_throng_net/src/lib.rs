//! Shows the crowds of a [`bevy_throng`] server to its clients, and takes their orders.
//!
//! Crowds travel as `bevy_replicon` messages, since its visibility costs per entity and client. A
//! client is told each route once and plays it by itself, and is corrected where it would go wrong.
//!
//! | Plugin | Goes in | Does |
//! |---|---|---|
//! | [`WatchPlugin`] | Each world that has agents | Works out what each client sees, and checks its orders |
//! | [`ThrongServerPlugin`] | The server's app, which may be that world | Admits and drops clients |
//! | [`ThrongClientPlugin`] | A client or a bot | Stays connected, and keeps the [`Replica`] |
//! | [`PuppetPlugin`] | A client that draws | Spawns the zone and its agents, and moves them smoothly |
//!
//! A server seats each client that joins at an agent:
//!
//! ```
//! use bevy::prelude::*;
//! use bevy_throng::prelude::*;
//! use bevy_throng_net::*;
//!
//! /// What a client may order.
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Walk(Cell);
//!
//! /// Whose avatar an agent is.
//! #[derive(Component)]
//! struct Player(String);
//!
//! /// One who comes back gets the same agent again.
//! fn seat(
//!     joined: On<Add, Session>,
//!     (sessions, players): (Query<&Session>, Query<(Entity, &Player)>),
//!     (mut audience, mut commands): (ResMut<Audience>, Commands),
//! ) -> Result {
//!     let name = sessions.get(joined.entity)?.name();
//!     let avatar = match players.iter().find(|(_, player)| player.0 == name) {
//!         Some((avatar, _)) => avatar,
//!         None => commands.spawn((Agent::at(Cell::new(0, 0)), Player(name.into()))).id(),
//!     };
//!     audience.seat(joined.entity, avatar, 24);
//!     Ok(())
//! }
//!
//! fn obey(mut given: MessageReader<ClientOrder<Walk>>, mut orders: Orders) {
//!     for ClientOrder { agent, order: Walk(goal), .. } in given.read() {
//!         let _ = orders.go_to(*agent, *goal);
//!     }
//! }
//!
//! let mut server = App::new();
//! server
//!     .add_plugins((MinimalPlugins, ThrongPlugins::default().with_map(Grid::open(64, 64)?)))
//!     .add_plugins((WatchPlugin::<Walk>::default(), ThrongServerPlugin::default()))
//!     .add_observer(seat)
//!     .add_systems(ThrongTick, obey.in_set(ThrongSystems::Commands));
//! let address = websocket::listen(&mut server, "127.0.0.1:0".parse()?)?;
//!
//! fn steer(replica: Res<Replica>, mut connection: ResMut<Connection>) {
//!     if let Some(avatar) = replica.avatar() {
//!         let goal = Cell::new(9, 9);
//!         connection.order_move(avatar, &Walk(goal), Course::to(goal));
//!     }
//! }
//!
//! let mut client = App::new();
//! client
//!     .add_plugins((MinimalPlugins, ThrongPlugins::default()))
//!     .add_plugins((ThrongClientPlugin, PuppetPlugin, websocket::DialPlugin))
//!     .insert_resource(Connection::new(address.to_string(), "ada"))
//!     .add_systems(Update, steer.run_if(|| false /* on a click */));
//! # Ok::<(), BevyError>(())
//! ```
//!
//! The feature `websocket`, on by default, is a back end for `bevy_replicon`. Any other will do in its
//! place, if the game answers [`Dial`] with it. The features `place` and `job`, on by default too, send
//! clients the places and the items near them.

#![cfg_attr(docsrs, feature(doc_cfg))]

mod admission;
mod client;
mod crowd;
mod server;
mod show;
mod watch;
#[cfg(feature = "websocket")]
pub mod websocket;
mod wire;

pub use admission::{
    Admission, Bans, Claim, Session, StoredNames, TokenError, TokenKey, plain_name,
};
pub use client::{
    Connection, Course, Dial, LinkLost, PuppetPlugin, Puppeteer, RemoteAgent, Replica, Seen,
    Status, ThrongClientPlugin,
};
pub use crowd::thing::{Goods, Load, Thing, ThingKind};
pub use server::{Dismiss, KnownServers, Limits, ThrongServerPlugin};
pub use show::ShowAppExt;
pub use watch::{Audience, ClientOrder, WatchPlugin};
pub use wire::{Dismissal, Refusal};
