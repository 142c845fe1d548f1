//! One binary for every test, since each that links Bevy is slow to build.

mod bad_files;
mod baking;
mod cameras;
mod clips;
mod cost;
mod files;
mod formats;
mod game;
mod lighting;
mod loading;
mod motion;
mod oracle;
mod packs;
mod placement;
mod studio;
