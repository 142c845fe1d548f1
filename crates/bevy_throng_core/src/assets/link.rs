//! The files that a zone takes its map and its spawn areas from, so that they still reload.

use super::Resumed;
use crate::{
    state::{Apply, Capture, Incoming, LoadError, Restore, Rows, Store, StoreAppExt, StoreCopy},
    tick::Turn,
};
use bevy_app::App;
use bevy_asset::{AssetPath, prelude::*};
use bevy_ecs::prelude::*;
use std::marker::PhantomData;

/// A component that ties a zone to an asset.
pub trait AssetLink: Component {
    /// The stable name of its section in saves.
    const NAME: &'static str;
    /// What it names.
    type Asset: Asset;

    /// The component for an asset.
    fn new(handle: Handle<Self::Asset>) -> Self;
    /// Its asset.
    fn handle(&self) -> &Handle<Self::Asset>;
    /// Whether the zone has got what the asset holds.
    fn is_applied(world: &World, zone: Entity) -> bool;
}

/// Has saves keep the path of that asset, so that it still reloads after a load.
pub fn keep_link<L: AssetLink>(app: &mut App) {
    app.add_store::<LinkStore<L>>();
}

struct LinkStore<L>(PhantomData<L>);

impl<L: AssetLink> Store for LinkStore<L> {
    const IS_STORED_BY_POSITION: bool = true;
    const IS_HASHED: bool = false;
    const TURN: Turn = Turn::LAST;
    /// Version 1: the path, and whether the asset has been applied.
    type Record = Rows<(String, bool)>;

    fn name() -> String {
        L::NAME.into()
    }

    fn capture(capture: &mut Capture) -> Self::Record {
        let links = capture.rows(|capture, zone, link: &L| {
            Some((
                link.handle().path()?.to_string(),
                L::is_applied(capture.world, zone),
            ))
        });
        links
            .into_iter()
            .filter_map(|(zone, link)| Some((zone, link?)))
            .collect()
    }

    /// Only for the zones that come back. The others keep what they have.
    fn copy(capture: &mut Capture) -> Option<StoreCopy> {
        let links = capture.rows(|capture, zone, link: &L| {
            (
                zone,
                link.handle().clone(),
                L::is_applied(capture.world, zone),
            )
        });
        capture.notes.components.clear();
        Some(StoreCopy::new(0, move |restore| {
            let returned = links
                .iter()
                .filter(|(_, link)| restore.successor(link.0) != link.0);
            let returned = returned
                .map(|(zone, link)| (*zone, (link.1.clone(), link.2)))
                .collect();
            attach::<L>(restore, returned);
        }))
    }

    fn prepare(record: Self::Record, incoming: &Incoming) -> Result<Apply, LoadError> {
        incoming.expect_members(&record)?;
        Ok(Box::new(move |restore| {
            let has_assets = restore.world.contains_resource::<Assets<L::Asset>>();
            let Some(server) = restore
                .world
                .get_resource::<AssetServer>()
                .filter(|_| has_assets)
            else {
                return;
            };
            let links = record.iter().filter_map(|(zone, (path, is_applied))| {
                let handle = server.load(AssetPath::try_parse(path).ok()?.into_owned());
                Some((*zone, (handle, *is_applied)))
            });
            attach::<L>(restore, links.collect());
        }))
    }
}

fn attach<L: AssetLink>(restore: &mut Restore, links: Rows<(Handle<L::Asset>, bool)>) {
    let applied = links.iter().filter(|(_, link)| link.1);
    restore.attach(applied.map(|(zone, link)| (*zone, link.0.id())), |_, id| {
        Resumed(id)
    });
    restore.attach(links, |_, (handle, _)| L::new(handle));
}
