//! The debug UI in a game without a window or a renderer, driven by injected input.

mod domain;
mod game;
mod host;
mod inspector;
mod lists;
mod mobs;
mod neutrality;
mod overlays;
mod past;
mod picking;
mod profiler;
mod society;
mod time;
