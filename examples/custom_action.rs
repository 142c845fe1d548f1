//! An action of the game's own: a type with data, and systems that see it start, run and stop.

use bevy::prelude::*;
use bevy_throng::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Chop {
    swings_left: u32,
}

impl Action for Chop {
    const NAME: &'static str = "chop";
    const SLOTS: &'static [Slot] = &[Slot::HANDS];
    const CLIP: Option<&'static str> = Some("work");
}

fn main() -> Result {
    let map = Grid::open(8, 8)?;
    App::new()
        .add_plugins((MinimalPlugins, ThrongPlugins::default().with_map(map)))
        .add_action::<Chop>()
        .add_systems(Startup, send_woodcutter)
        .add_systems(
            ThrongTick,
            (start, swing, stop).chain().in_set(ThrongSystems::Act),
        )
        .run();
    Ok(())
}

fn send_woodcutter(mut commands: Commands, mut orders: Orders) -> Result {
    let agent = commands.spawn(Agent::at(Cell::new(0, 0))).id();
    let (walk, chop) = (GoTo::new(Cell::new(3, 0)), Chop { swings_left: 5 });
    orders.start(agent, Task::sequence([walk.into(), chop.into()]))?;
    Ok(())
}

fn start(mut starts: MessageReader<Started<Chop>>) {
    for start in starts.read() {
        println!("{} takes up the axe", start.agent);
    }
}

fn swing(mut chops: Running<Chop>) {
    for mut chop in chops.iter_mut() {
        chop.swings_left -= 1;
        if chop.swings_left == 0 {
            chop.succeed();
        }
    }
}

fn stop(mut stops: MessageReader<Stopped<Chop>>, mut exit: MessageWriter<AppExit>) {
    for stop in stops.read() {
        println!("{} puts it down: {:?}", stop.agent, stop.outcome);
        exit.write(AppExit::Success);
    }
}
