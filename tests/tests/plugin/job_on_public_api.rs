//! The job board, compiled outside its crate. That it builds shows that a game could have written it.

use crate::job;
use bevy_app::{App, PluginGroup};
use bevy_throng::{prelude::*, run_tick};

#[test]
fn a_copy_of_the_board_does_a_job() {
    let (mut app, plugins) = (App::new(), ThrongPlugins::default().build());
    app.add_plugins((
        plugins.disable::<bevy_throng::job::JobPlugin>(),
        job::JobPlugin,
    ));
    let live = Compound::ordered("live").method(job::TakeJob::any().method("work"));
    app.add_domain(Domain::new("worker").task(live)).unwrap();
    let world = app.world_mut();
    let zone = world.spawn(Zone::new(Grid::open(8, 8).unwrap())).id();
    world.spawn(job::Job::new("dig", zone, Cell::new(6, 6)).yielding("clay", 2));
    world.spawn((
        Agent::at(Cell::new(0, 0)),
        Mind::new("worker"),
        job::Worker::default(),
    ));
    (0..40).for_each(|_| run_tick(world));
    assert_eq!(world.resource::<job::Items>().total("clay"), 2);
}
