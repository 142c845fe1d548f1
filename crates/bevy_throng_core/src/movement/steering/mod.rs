//! Routes that go round traffic.

pub(super) fn build(_: &mut bevy_app::App) {}
