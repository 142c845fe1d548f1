//! How many sockets a server can have, and still open files.

use super::ListenError;
use bevy_ecs::prelude::*;

/// Left to the rest of the process, beyond those that it has open when it begins to listen.
const SPARE_FILES: usize = 64;

const MOST_IN_DOORWAY: usize = 512;

/// How full a listening server is.
#[derive(Resource, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The clients that are connected.
    pub clients: usize,
    /// How many it takes, by its settings and by the system's limit of open files.
    pub most_clients: usize,
    /// How often one has been told that the server is full.
    pub turned_away: u64,
}

/// Raises the process's limit of open files as far as is needed and allowed. Returns how many clients
/// there is room for, and how many sockets that are opening or closing.
pub(super) fn make(clients: usize) -> Result<(usize, usize), ListenError> {
    let kept = SPARE_FILES + std::fs::read_dir("/dev/fd").map_or(0, Iterator::count);
    let wanted = clients.saturating_add(MOST_IN_DOORWAY + kept);
    let limit = rlimit::increase_nofile_limit(wanted as u64).map_err(ListenError::FileLimit)?;
    if limit >= wanted as u64 {
        return Ok((clients, MOST_IN_DOORWAY));
    }
    let sockets = (limit as usize).saturating_sub(kept);
    let doorway = (sockets / 8).clamp(4, MOST_IN_DOORWAY);
    let room = sockets.saturating_sub(doorway).min(clients);
    if room == 0 {
        return Err(ListenError::TooFewFiles(limit));
    } else if room < clients {
        tracing::warn!(
            "the hard limit of {limit} open files leaves room for {room} clients; \
             {clients} need a limit of {wanted}"
        );
    }
    Ok((room, doorway))
}
