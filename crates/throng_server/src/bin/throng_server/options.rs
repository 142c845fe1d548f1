//! The command line.

use crate::errands::Errand;
use bevy_throng_net::Audience;
use clap::{Args, Parser, value_parser};
use std::{net::SocketAddr, path::PathBuf, time::Duration};
use throng_cluster::{ClusterError, Storage};
use throng_scenes::SceneFlags;
use throng_server::{EntranceFlags, Fault, database};

/// Runs a scene for clients. It joins the cluster that THRONG_DATABASE_URL names, and otherwise runs
/// every zone itself. With THRONG_TOKEN_KEY set, it admits only tokens of that key.
#[derive(Parser)]
#[command(
    name = "throng_server",
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true
)]
pub struct Options {
    #[command(subcommand)]
    pub errand: Option<Errand>,
    /// wander, village, dungeon, colony, siege, hills or a scene file
    #[arg(required = true)]
    pub scene: Option<String>,
    #[command(flatten)]
    pub flags: SceneFlags,
    /// How many zones share the agents; by default, 25,000 to a zone
    #[arg(long, value_name = "N")]
    pub zones: Option<u16>,
    /// Where clients connect; port 0 picks a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:7400", value_parser = address)]
    pub listen: SocketAddr,
    /// The address that other servers send clients to, if it is not the one above
    #[arg(long, value_name = "ADDRESS")]
    pub advertise: Option<String>,
    #[command(flatten)]
    pub entrance: EntranceFlags,
    #[command(flatten)]
    pub data: Data,
    /// Its name in the census; by default its address
    #[arg(long)]
    pub name: Option<String>,
    /// Where /metrics, /livez and /readyz are answered
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    pub metrics: Option<SocketAddr>,
    /// When a tick or a call to storage has taken so long, /livez fails; /readyz does at a tenth of it
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = seconds)]
    pub hang_after: Duration,
    /// How long a server's zones stay its own without a word; the same on all servers
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    pub lease: Duration,
    /// How often a zone is stored at least; this and the lease are the most that a crash loses
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub snapshot_every: Duration,
    /// How far a client sees
    #[arg(long, value_name = "CELLS", default_value_t = 32, value_parser = value_parser!(u16).range(..=i64::from(Audience::MAX_RANGE)))]
    pub view: u16,
    /// New players begin anywhere, and not all at the first portal
    #[arg(long)]
    pub scatter: bool,
}

#[derive(Args)]
pub struct Data {
    /// Where the world is kept, in place of a database; throng_data
    #[arg(long = "data", value_name = "FOLDER")]
    folder: Option<PathBuf>,
}

impl Data {
    /// The one world that is named.
    pub fn storage(&self) -> Result<Storage, Fault> {
        match (database()?, self.folder.clone()) {
            (Some(_), Some(_)) => {
                Err("both --data and THRONG_DATABASE_URL name a world: drop one".into())
            }
            (Some(database), None) => Ok(database),
            (None, folder) => Ok(Storage::folder(
                folder.unwrap_or_else(|| "throng_data".into()),
            )),
        }
    }

    /// Runs a command on that world, and says where that is if it is the trouble.
    pub fn work(
        &self,
        work: impl FnOnce(&Storage) -> Result<String, Fault>,
    ) -> Result<String, Fault> {
        let storage = self.storage()?;
        work(&storage).map_err(|fault| match fault.downcast_ref() {
            Some(ClusterError::Empty) => format!("no world is stored in {storage}").into(),
            Some(ClusterError::NotEmpty) => {
                format!("a world is stored in {storage} already: --replace would delete it").into()
            }
            _ => fault,
        })
    }
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = std::net::ToSocketAddrs::to_socket_addrs(text).ok();
    found
        .and_then(|mut all| all.next())
        .ok_or("it must be HOST:PORT, such as 127.0.0.1:7400")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let time = text
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.ok_or("it must be a number of seconds")
}
