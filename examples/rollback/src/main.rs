//! Two peers fight one battle over `bevy_ggrs`. Only their orders cross the network.
//!
//! Run it twice, with `0` and with `1`. A bot plays each side. `--cheat` causes a desync.

mod battle;
mod link;

use battle::SquadOrder;
use bevy::{app::ScheduleRunnerPlugin, prelude::*};
use bevy_ggrs::{
    ConfirmedFrameCount, LoadWorld, LocalInputs, RollbackFrameCount, SaveWorld, prelude::*,
};
use bevy_throng::{
    prelude::*,
    run_tick,
    save::Checkpoint,
    state::{StateHash, state_hash},
};
use clap::Parser;
use link::Link;
use std::{collections::BTreeMap, time::Duration};

type Config = GgrsConfig<Option<SquadOrder>, ()>;

#[derive(Parser, Resource, Clone)]
struct Options {
    /// The side that this peer plays.
    #[arg(value_parser = clap::value_parser!(u8).range(0..2))]
    side: u8,
    /// The UDP port of side 0 on this machine. Side 1 has the next.
    #[arg(long, default_value_t = 7000, value_parser = clap::value_parser!(u16).range(1..65535))]
    port: u16,
    /// The units of both sides together.
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u16).range(20..))]
    units: u16,
    /// How long the battle lasts.
    #[arg(long, default_value_t = 6_000)]
    ticks: u32,
    /// Each packet is held back for so many milliseconds.
    #[arg(long, default_value_t = 150)]
    delay: u64,
    /// The percentage of packets that are dropped.
    #[arg(long, default_value_t = 5)]
    loss: u32,
    /// Heal a unit in this tick, and do not tell the other peer.
    #[arg(long)]
    cheat: Option<u32>,
}

/// By tick. A frame of GGRS is one tick.
#[derive(Resource, Default)]
struct Past {
    checkpoints: BTreeMap<u32, Checkpoint>,
    hashes: BTreeMap<u32, StateHash>,
    /// Up to this tick the peers are known to agree.
    agreed: u32,
    rollbacks: u32,
}

fn main() -> Result<AppExit> {
    let options = Options::parse();
    let (own, link) = (usize::from(options.side), Link::open(&options)?);
    let session = SessionBuilder::<Config>::new()
        .with_fps(10)?
        .with_input_delay(1)
        .with_disconnect_timeout(Duration::from_secs(10))
        .add_player(PlayerType::Local, own)?
        .add_player(PlayerType::Remote(()), 1 - own)?
        .start_p2p_session(link.clone())?;
    // GGRS decides when a tick runs.
    let mut settings = ThrongSettings::default();
    settings.schedule = None;
    let runner = ScheduleRunnerPlugin::run_loop(Duration::from_millis(5));
    Ok(App::new()
        .add_plugins((MinimalPlugins.set(runner), ThrongPlugins::new(settings)))
        .add_plugins((GgrsPlugin::<Config>::default(), battle::plugin))
        .insert_resource(RollbackFrameRate(10))
        .insert_resource(Session::P2P(session))
        .insert_resource(options)
        .insert_resource(link)
        .init_resource::<Past>()
        .add_systems(ReadInputs, read_input)
        .add_systems(GgrsSchedule, (give_orders, run_tick).chain())
        .add_systems(SaveWorld, save)
        .add_systems(LoadWorld, load)
        .add_systems(Update, (compare_hashes, watch_connection))
        .run())
}

fn read_input(mut commands: Commands, options: Res<Options>, frame: Res<RollbackFrameCount>) {
    let order = SquadOrder::of_bot(&options, frame.0);
    commands.insert_resource(LocalInputs::<Config>([(options.side.into(), order)].into()));
}

fn give_orders(
    inputs: Res<PlayerInputs<Config>>,
    options: Res<Options>,
    agents: Agents,
    mut orders: Orders,
) {
    for (side, (order, _)) in inputs.iter().enumerate() {
        order.inspect(|order| order.give(side, &options, &agents, &mut orders));
    }
}

fn save(world: &mut World) -> Result {
    let (checkpoint, hash) = (Checkpoint::take(world)?, state_hash(world));
    let (tick, mut past) = (checkpoint.tick(), world.resource_mut::<Past>());
    // GGRS predicts 8 frames at most.
    past.checkpoints.retain(|&own, _| own + 10 > tick);
    past.checkpoints.insert(tick, checkpoint);
    past.hashes.insert(tick, hash);
    Ok(())
}

fn load(world: &mut World) -> Result {
    let tick = world.resource::<RollbackFrameCount>().0 as u32;
    world.resource_scope(|world, mut past: Mut<Past>| {
        past.rollbacks += 1;
        past.checkpoints[&tick].restore(world)?;
        Ok(())
    })
}

/// A hash has a part for each store, so comparing two tells more than that they differ.
fn compare_hashes(
    (mut past, link, options): (ResMut<Past>, Res<Link>, Res<Options>),
    (confirmed, clock, time): (Res<ConfirmedFrameCount>, Res<TickClock>, Res<Time<Real>>),
    (mut sent, mut verdict): (Local<u32>, Local<Option<(Duration, AppExit)>>),
    mut exit: MessageWriter<AppExit>,
) {
    // No rollback changes these any more.
    let settled = (confirmed.0.max(0) as u32).min(clock.tick().saturating_sub(1));
    if std::mem::replace(&mut *sent, settled) < settled {
        past.hashes
            .range(..=settled)
            .rev()
            .take(8)
            .for_each(|(&tick, hash)| link.send_hash(tick, hash));
    }
    // It goes on for a moment, so that the other peer comes to the same verdict.
    if let Some((since, outcome)) = &*verdict {
        if time.elapsed() > *since + Duration::from_secs(2) {
            exit.write(outcome.clone());
        }
        return;
    }
    while past.agreed < settled
        && let Some(theirs) = link.hash_at(past.agreed + 1)
    {
        let tick = past.agreed + 1;
        let stores = Vec::from_iter(past.hashes[&tick].differences(&theirs));
        if !stores.is_empty() {
            println!("Desync in tick {tick}, in {}", stores.join(", "));
            *verdict = Some((time.elapsed(), AppExit::error()));
            return;
        }
        past.agreed = tick;
        past.hashes.retain(|&own, _| own + 100 > tick);
        if tick == options.ticks {
            let (seconds, rollbacks) = (time.elapsed_secs(), past.rollbacks);
            println!(
                "{tick} ticks in {seconds:.0} s, with {rollbacks} rollbacks. Both have the hash {theirs}."
            );
            *verdict = Some((time.elapsed(), AppExit::Success));
            return;
        }
    }
}

fn watch_connection(mut session: ResMut<Session<Config>>, mut exit: MessageWriter<AppExit>) {
    if let Session::P2P(session) = &mut *session
        && session
            .events()
            .any(|event| matches!(event, GgrsEvent::Disconnected { .. }))
    {
        println!("The other peer has gone.");
        exit.write(AppExit::error());
    }
}
