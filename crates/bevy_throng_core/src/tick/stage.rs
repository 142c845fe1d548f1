//! The stages of a tick.

use bevy_ecs::prelude::*;

/// The stages of a tick, in order.
///
/// A game's systems in a set run after the plugin's own work for that stage, except in
/// [`Commands`](Self::Commands), where they run before it. What was spawned, despawned or ordered
/// since the last tick has taken effect before the first stage.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ThrongSystems {
    /// A game turns its player's input into orders here. They take effect, and so do loaded files.
    Commands,
    /// Walkers step. A game runs its own actions here.
    Act,
    /// Finished actions, waits and timeouts end, and tasks check their criteria.
    Accept,
    /// What has ended is reported, and what it held is released.
    CleanUp,
    /// Mobs respawn, and players wake them. A game sets facts here.
    Sense,
    /// Minds plan and mobs think. Orders given up to here start in this tick.
    Think,
    /// Queued intents take their slots.
    Start,
    /// New moves find their routes in one parallel batch, and set off.
    Routes,
    /// Whoever ended an action since thinking thinks and starts again. Steps are published.
    FirstStep,
}

impl ThrongSystems {
    /// Every stage, in order.
    pub const ALL: &[Self] = &[
        Self::Commands,
        Self::Act,
        Self::Accept,
        Self::CleanUp,
        Self::Sense,
        Self::Think,
        Self::Start,
        Self::Routes,
        Self::FirstStep,
    ];

    /// The stage's name in diagnostics and traces.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Commands => "commands",
            Self::Act => "act",
            Self::Accept => "accept",
            Self::CleanUp => "clean_up",
            Self::Sense => "sense",
            Self::Think => "think",
            Self::Start => "start",
            Self::Routes => "routes",
            Self::FirstStep => "first_step",
        }
    }
}
