//! The demo's binary.

fn main() -> bevy::app::AppExit {
    throng_demo::run()
}
