//! What an agent is doing, in one word.

use bevy_reflect::Reflect;

/// What an agent is doing now: the first of these that holds. See
/// [`Agents::activity`](super::Agents::activity).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Reflect)]
#[type_path = "bevy_throng::population::activity"]
#[non_exhaustive]
pub enum Activity {
    /// It stands on a closed cell or off the map, or its zone is gone or has no grid yet.
    Stranded,
    /// It starts nothing until its stun is over.
    Stunned,
    /// It is walking or running, whatever its hands do meanwhile.
    Walking,
    /// It stands while its route is found in the background.
    AwaitingRoute,
    /// It stands, and runs an action that needs a slot.
    Acting,
    /// It does nothing, waits, or stands by its leader.
    Idle,
}
