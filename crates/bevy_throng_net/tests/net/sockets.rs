//! The WebSocket back end, on loopback.

use crate::lab::*;
use bevy_app::App;
use bevy_replicon::prelude::ConnectedClient;
use bevy_throng::ThrongRng;
use bevy_throng_net::{websocket::*, *};
use bevy_time::TimeUpdateStrategy;
use std::{
    io::{Read, Write},
    net::{Shutdown, SocketAddr, TcpStream},
    time::{Duration, Instant},
};
use throng_scenes::finish_headless;
use tungstenite::Message;

const PATIENCE: Duration = Duration::from_secs(60);

#[track_caller]
pub fn run_until(apps: &mut [App], mut is_done: impl FnMut(&mut [App]) -> bool) {
    let began = Instant::now();
    while !is_done(apps) {
        assert!(began.elapsed() < PATIENCE);
        apps.iter_mut().for_each(App::update);
        std::thread::sleep(Duration::from_millis(1));
    }
}

pub fn on_the_clock(mut app: App) -> App {
    app.insert_resource(TimeUpdateStrategy::Automatic);
    finish_headless(&mut app);
    app
}

pub fn dialling(address: &str, token: &str) -> App {
    let mut app = client_app(address, token);
    app.add_plugins(DialPlugin);
    on_the_clock(app)
}

pub fn status(client: &App) -> &Status {
    client.world().resource::<Connection>().status()
}

/// Sends one kind of rubbish, and returns when the server has hung up.
fn misbehave(address: SocketAddr, round: u64) {
    let (mut stream, mut rng) = (
        TcpStream::connect(address).unwrap(),
        ThrongRng::new(round, 0),
    );
    let length = rng.between(1, 600);
    let noise = Vec::from_iter((0..length).map(|_| rng.below(256) as u8));
    if !round.is_multiple_of(7) {
        let (mut socket, _) = tungstenite::client(format!("ws://{address}"), &stream).unwrap();
        let _ = match round % 7 {
            1 => socket.send(Message::binary(vec![2; 100_000])),
            2 => socket.send(Message::text("hello")),
            3 => socket.send(Message::binary(vec![2; 2_000])),
            4 => (0..3).try_for_each(|channel| {
                socket.send(Message::binary([&[channel], &noise[..]].concat()))
            }),
            _ => Ok(()),
        };
    }
    match round % 7 {
        0 => {
            _ = stream
                .write_all(&noise)
                .and_then(|()| stream.shutdown(Shutdown::Write))
        }
        // A frame that says it has a terabyte, and one that is cut off.
        5 => _ = stream.write_all(&[0x82, 0xff, 0, 0, 1, 0, 0, 0, 0, 0, 1, 2, 3, 4]),
        6 => {
            _ = stream
                .write_all(&[0x82, 0xc0, 1, 2, 3, 4, 5])
                .and_then(|()| stream.shutdown(Shutdown::Write))
        }
        _ => {}
    }
    let _ = stream.read_to_end(&mut Vec::new());
}

#[test]
fn oversized_cut_and_random_packets_end_only_their_own_connection() {
    let mut server = server_app(Admission::Anyone);
    let address = listen(&mut server, "127.0.0.1:0".parse().unwrap()).unwrap();
    let mut apps = [on_the_clock(server), dialling(&address.to_string(), "ada")];
    run_until(&mut apps, |apps| *status(&apps[1]) == Status::Joined);
    let rogue = std::thread::spawn(move || (0..140).for_each(|round| misbehave(address, round)));
    run_until(&mut apps, |apps| {
        assert_eq!(*status(&apps[1]), Status::Joined);
        let world = apps[0].world_mut();
        rogue.is_finished() && world.query::<&ConnectedClient>().iter(world).len() == 1
    });
    rogue.join().unwrap();

    let [server, client] = apps;
    drop(server);
    run_until(&mut [client], |apps| {
        matches!(status(&apps[0]), Status::Connecting(Some(_)))
    });
}

#[test]
fn an_address_that_is_none_is_named() {
    run_until(
        &mut [dialling("no such address", "ada")],
        |apps| matches!(status(&apps[0]), Status::Connecting(Some(cause)) if cause.starts_with("no such address: ")),
    );
}
