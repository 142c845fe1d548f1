//! The debug UI in a game without a window or a renderer, driven by injected input.

mod game;
mod host;
mod inspector;
mod lists;
mod mobs;
mod neutrality;
mod overlays;
mod picking;
mod profiler;
mod society;
mod time;
