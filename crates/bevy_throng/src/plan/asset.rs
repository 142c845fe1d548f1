//! Domain files as Bevy assets, with hot reload.

use super::Domain;
use crate::{
    Orders,
    ThrongSystems::Commands,
    assets::{Loaded, add_ron_asset},
    tick::{Phase, TickAppExt, Turn},
};
use bevy_app::App;
use bevy_asset::prelude::*;
use bevy_ecs::prelude::*;
use throng_nav::formats::FileError;

/// Sent, and logged, when a domain asset fails its checks. The domain that was there stays.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DomainRefused {
    /// The file, the line and the cause.
    pub error: FileError,
}

fn install_assets(
    mut loaded: ResMut<Loaded<Domain>>,
    assets: Res<Assets<Domain>>,
    mut orders: Orders,
    mut refusals: MessageWriter<DomainRefused>,
) {
    for domain in loaded
        .take()
        .all
        .into_iter()
        .filter_map(|id| assets.get(id))
    {
        if let Err(error) = orders.set_domain(domain) {
            tracing::error!("{error}");
            refusals.write(DomainRefused { error });
        }
    }
}

pub(super) fn build(app: &mut App) {
    app.add_tick_message::<DomainRefused>();
    if add_ron_asset(app, &["domain.ron", "DOMAIN.RON"], |path, bytes| {
        Domain::from_ron(path, bytes)
    }) {
        app.add_phase(Phase(Commands, Turn::Plan), install_assets);
    }
}
