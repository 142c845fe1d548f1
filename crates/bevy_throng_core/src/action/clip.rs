//! The animations that actions ask for.

use crate::text::names::interned_name;

interned_name! {
    /// The name of an animation that an action asks for.
    Clip, &["idle", "walk", "run", "talk", "work", "attack", "die", "climb", "jump", "fall"]
}

impl Clip {
    /// Standing with nothing else to play.
    pub const IDLE: Self = Self(0);
    /// Walking.
    pub const WALK: Self = Self(1);
    /// Running.
    pub const RUN: Self = Self(2);
    /// Speaking in a conversation.
    pub const TALK: Self = Self(3);
    /// For a game's own actions.
    pub const WORK: Self = Self(4);
    /// A mob's attack.
    pub const ATTACK: Self = Self(5);
    /// Falling, and lying dead.
    pub const DIE: Self = Self(6);
    /// On a ladder.
    pub const CLIMB: Self = Self(7);
    /// In a jump.
    pub const JUMP: Self = Self(8);
    /// Dropping from a ledge.
    pub const FALL: Self = Self(9);
}
