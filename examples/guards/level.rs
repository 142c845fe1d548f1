//! The map, and the people that its markers place on it.

use crate::{guard::Guard, thief::Thief};
use bevy::prelude::*;
use bevy_throng::prelude::*;

/// The map whose people have yet to be spawned.
#[derive(Resource)]
struct Unpeopled(Handle<MapAsset>);

pub fn plugin(app: &mut App) {
    app.add_systems(Startup, load_map)
        .add_systems(PreUpdate, spawn_people.run_if(resource_exists::<Unpeopled>));
}

fn load_map(mut commands: Commands, assets: Res<AssetServer>) {
    let map = assets.load("courtyard.tmx");
    commands.spawn(ZoneMap(map.clone()));
    commands.insert_resource(Unpeopled(map));
}

fn spawn_people(
    mut commands: Commands,
    level: Res<Unpeopled>,
    maps: Res<Assets<MapAsset>>,
) -> Result {
    let Some(MapAsset(map)) = maps.get(&level.0) else {
        return Ok(());
    };
    commands.remove_resource::<Unpeopled>();
    for marker in &map.markers {
        let (start, round) = (marker.cells[0], marker.cells.clone());
        // A guard outruns a sneaking thief, but not a running one.
        let agent = |run| {
            Speed::new(2.0)?
                .with_run(run)
                .map(|speed| Agent::at(start).speed(speed))
        };
        match marker.class.as_str() {
            "hideout" => _ = commands.spawn((agent(6.0)?, Thief { hideout: start })),
            "round" => _ = commands.spawn((agent(4.0)?, Guard { round }, Mind::new("guard"))),
            other => warn!("the map has a marker of the unknown class `{other}`"),
        }
    }
    Ok(())
}
