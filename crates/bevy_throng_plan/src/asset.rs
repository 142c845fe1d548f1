//! Domain files as Bevy assets, with hot reload.

use super::{Domain, PlanOrders};
use bevy_app::App;
use bevy_asset::prelude::*;
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    Orders,
    ThrongSystems::Commands,
    TickAppExt,
    assets::{Fresh, add_ron_asset},
    nav::formats::FileError,
};

/// Sent, and logged, when a domain asset fails its checks. The domain that was there stays.
#[derive(Message, Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DomainRefused {
    /// The file, the line and the cause.
    pub error: FileError,
}

fn install_assets(
    mut loaded: ResMut<Fresh<Domain>>,
    assets: Res<Assets<Domain>>,
    mut orders: Orders,
    mut refusals: MessageWriter<DomainRefused>,
) {
    for domain in loaded.take_from(&assets) {
        if let Err(error) = orders.set_domain(domain) {
            tracing::error!("{error}");
            refusals.write(DomainRefused { error });
        }
    }
}

pub(super) fn build(app: &mut App) {
    app.add_model_message::<DomainRefused>();
    if add_ron_asset(app, &["domain.ron", "DOMAIN.RON"], |path, bytes| {
        Domain::from_ron(path, bytes)
    }) {
        app.add_turn(Commands, super::TURN, install_assets);
    }
}
