//! Compiles the Rust code of the README and the manual, as doc tests.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/own-brain.md")]
struct OwnBrain;

#[cfg(doctest)]
#[doc = include_str!("../docs/debug-ui.md")]
struct DebugUi;

#[cfg(doctest)]
#[doc = include_str!("../docs/rendering.md")]
struct Rendering;

#[cfg(doctest)]
#[doc = include_str!("../docs/saving.md")]
struct Saving;

#[cfg(doctest)]
#[doc = include_str!("../docs/combat.md")]
struct Combat;

#[cfg(doctest)]
#[doc = include_str!("../docs/rewind.md")]
struct Rewind;

#[cfg(doctest)]
#[doc = include_str!("../docs/3d-worlds.md")]
struct Worlds;
