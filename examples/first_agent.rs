//! One agent walks around a wall.

use bevy::prelude::*;
use bevy_throng::prelude::*;

fn main() -> Result {
    let map = MapReader::default().ascii("..#..\n..#..\n.....")?;
    App::new()
        .add_plugins((MinimalPlugins, ThrongPlugins::default().with_map(map)))
        .add_systems(Startup, |mut commands: Commands, mut orders: Orders| {
            let agent = commands.spawn(Agent::at(Cell::new(0, 0))).id();
            orders.go_to(agent, Cell::new(4, 0)).unwrap();
        })
        .add_systems(Update, report)
        .run();
    Ok(())
}

fn report(mut ends: MessageReader<ActionEnded>, mut exit: MessageWriter<AppExit>) {
    for end in ends.read() {
        println!("{} ended: {:?}", end.action, end.outcome);
        exit.write(AppExit::Success);
    }
}
