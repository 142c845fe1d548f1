//! Compiles the Rust code of the README and the manual, as doc tests. The tutorial's is an example.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!($path)]
        struct $name;
    )*};
}

pages! {
    Readme: "../README.md",
    Worlds: "../docs/3d-worlds.md",
    Actions: "../docs/actions.md",
    Combat: "../docs/combat.md",
    Crowds: "../docs/crowds.md",
    DebugUi: "../docs/debug-ui.md",
    FileFormats: "../docs/file-formats.md",
    Jobs: "../docs/jobs.md",
    OwnBrain: "../docs/own-brain.md",
    Rendering: "../docs/rendering.md",
    Rewind: "../docs/rewind.md",
    Routes: "../docs/routes.md",
    Saving: "../docs/saving.md",
    Traffic: "../docs/traffic.md",
}
