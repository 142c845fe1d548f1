//! A game's own messages, added with plain `add_message`.

use crate::{
    kit::*,
    neighbours::{framed, frames},
};
use bevy_ecs::schedule::ScheduleLabel;
use bevy_time::{Fixed, Time, TimePlugin, TimeUpdateStrategy, Virtual};
use std::time::Duration;

#[derive(Message)]
struct Click(u32);

/// What each reader has seen.
#[derive(Resource, Default)]
struct Clicks([Vec<u32>; 4]);

#[derive(Resource)]
struct Menu;

fn write(mut clicks: MessageWriter<Click>, mut count: Local<u32>) {
    clicks.write_batch((*count < 600).then_some(Click(*count)));
    *count += 1;
}

fn read<const READER: usize>(mut clicks: MessageReader<Click>, mut seen: ResMut<Clicks>) {
    seen.0[READER].extend(clicks.read().map(|click| click.0));
}

fn add_readers(sim: &mut Sim) {
    sim.app
        .add_message::<Click>()
        .init_resource::<Clicks>()
        .add_systems(ThrongTick, read::<0>.in_set(ThrongSystems::Commands))
        .add_systems(AfterTick, read::<1>)
        .add_systems(PreUpdate, read::<2>)
        .add_systems(FixedUpdate, read::<3>);
}

#[track_caller]
fn assert_all_arrived(sim: &mut Sim) {
    for (reader, seen) in sim.world().resource::<Clicks>().0.iter().enumerate() {
        assert!(seen.iter().copied().eq(0..600), "reader {reader}: {seen:?}");
    }
    assert!(sim.world().resource::<Messages<Click>>().is_empty());
}

#[test]
fn every_message_reaches_the_tick_and_every_other_reader_once() {
    let [fixed, framed] = [
        (FixedUpdate.intern(), PostUpdate.intern()),
        (Update.intern(), First.intern()),
    ];
    let games = [
        (60, 64.0, fixed),
        (240, 10.0, fixed),
        (7, 64.0, framed),
        (60, 3.0, framed),
    ];
    for (rate, fixed_hz, (driver, writer)) in games {
        let (mut app, mut settings) = (App::new(), ThrongSettings::default());
        settings.schedule = Some(driver);
        app.add_plugins(TimePlugin)
            .insert_resource(Time::<Fixed>::from_hz(fixed_hz))
            .insert_resource(TimeUpdateStrategy::ManualDuration(
                Duration::from_secs(1) / rate,
            ))
            .add_systems(writer, write);
        let mut sim = Sim::with(app, Grid::open(4, 4).unwrap(), settings);
        add_readers(&mut sim);
        frames(&mut sim, 600 + 2 * rate);
        assert_all_arrived(&mut sim);
    }
}

#[test]
fn while_ticks_are_held_back_their_messages_wait_and_no_others_pile_up() {
    #[derive(Message)]
    struct Wiggle;

    let mut sim = framed();
    add_readers(&mut sim);
    let wiggle = |mut wiggles: MessageWriter<Wiggle>| _ = wiggles.write(Wiggle);
    sim.app
        .add_message::<Wiggle>()
        .add_systems(Update, (write, wiggle))
        .configure_sets(
            FixedUpdate,
            TickSystems.run_if(not(resource_exists::<Menu>)),
        );
    for (played, held) in (1..14)
        .map(|played| (played, 60 - 4 * played))
        .chain([(30, 200)])
    {
        frames(&mut sim, played + 7 * u32::from(played == 1));
        sim.world().insert_resource(Menu);
        frames(&mut sim, held);
        assert!(sim.world().resource::<Messages<Wiggle>>().len() <= 3);
        sim.world().remove_resource::<Menu>();
    }
    frames(&mut sim, 60);
    assert_all_arrived(&mut sim);
}

#[test]
fn what_is_written_in_a_pause_arrives_after_it() {
    let mut sim = framed();
    add_readers(&mut sim);
    sim.app.add_systems(Update, write);
    frames(&mut sim, 50);
    sim.world().resource_mut::<Time<Virtual>>().pause();
    frames(&mut sim, 1_200);
    sim.world().resource_mut::<Time<Virtual>>().unpause();
    frames(&mut sim, 60);
    assert_all_arrived(&mut sim);
}

#[test]
fn a_loop_of_ticks_without_frames_loses_none_and_hoards_none() {
    let mut sim = framed();
    add_readers(&mut sim);
    sim.app
        .add_systems(ThrongTick, write.in_set(ThrongSystems::Think));
    sim.hurry(1_200);
    assert!(
        sim.world().resource::<Clicks>().0[0]
            .iter()
            .copied()
            .eq(0..600)
    );
    assert!(sim.world().resource::<Messages<Click>>().is_empty());
}
