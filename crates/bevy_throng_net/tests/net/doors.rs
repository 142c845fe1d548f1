//! Who gets through a server's handshake, and whom a client gives its token to. All is on loopback.

use crate::{lab::*, sockets::*};
use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_throng::prelude::*;
use bevy_throng_net::{websocket::*, *};
use std::{
    io::{ErrorKind, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant, SystemTime},
};
use tungstenite::{client::IntoClientRequest, http::HeaderName};

fn key() -> TokenKey {
    TokenKey::new(&[7; 32]).unwrap()
}

/// Each who joins gets an agent on a map that does not pack well.
fn listening(admission: Admission, change: impl FnOnce(&mut ListenSettings)) -> (App, SocketAddr) {
    let (mut app, mut settings) = (server_app(admission), ListenSettings::default());
    change(&mut settings);
    let seat =
        |joined: On<Add, Session>, mut audience: ResMut<Audience>, mut commands: Commands| {
            let avatar = commands.spawn(Agent::at(Cell::new(0, 0))).id();
            audience.seat(joined.entity, avatar, 256);
        };
    app.insert_resource(settings).add_observer(seat);
    app.world_mut()
        .spawn(Zone::new(crate::maps::speckled(300, 1)));
    let address = listen(&mut app, "127.0.0.1:0".parse().unwrap()).unwrap();
    (on_the_clock(app), address)
}

/// The certificate and its key, in PEM.
fn certificate(host: &str) -> [Vec<u8>; 2] {
    let made = rcgen::generate_simple_self_signed([host.into()]).unwrap();
    [made.cert.pem(), made.signing_key.serialize_pem()].map(String::into_bytes)
}

fn replica(client: &App) -> &Replica {
    client.world().resource()
}

/// Runs both until the client has the whole map, or has failed.
fn outcome(server: &mut App, client: App) -> Result<(), String> {
    let (mut apps, mut failure) = ([std::mem::take(server), client], None);
    run_until(&mut apps, |apps| {
        if let Status::Connecting(cause) = status(&apps[1]) {
            failure.clone_from(cause);
        }
        failure.is_some() || replica(&apps[1]).map_progress() == 1.0
    });
    std::mem::swap(server, &mut apps[0]);
    failure.map_or(Ok(()), Err)
}

/// The status of the answer to a handshake with these headers.
fn handshake(server: &mut App, address: SocketAddr, headers: &[(&'static str, &str)]) -> u16 {
    let mut request = format!("ws://{address}").into_client_request().unwrap();
    for &(name, value) in headers {
        (request.headers_mut()).insert(HeaderName::from_static(name), value.parse().unwrap());
    }
    let ask = move || match tungstenite::client(request, TcpStream::connect(address).unwrap()) {
        Ok((_, answer)) => answer.status().as_u16(),
        Err(tungstenite::HandshakeError::Failure(tungstenite::Error::Http(answer))) => {
            answer.status().as_u16()
        }
        Err(error) => panic!("{error}"),
    };
    let asking = std::thread::spawn(ask);
    run_until(std::slice::from_mut(server), |_| asking.is_finished());
    asking.join().unwrap()
}

#[test]
fn a_client_plays_over_tls_and_refuses_a_wrong_certificate() {
    let ([own, own_key], [other, other_key]) = (certificate("127.0.0.1"), certificate("127.0.0.1"));
    let (mut server, address) = listening(Admission::Tokens(key()), |settings| {
        settings.certificate = Some(Certificate::from_pem(&own, &own_key).unwrap());
    });
    let token = key().issue("ada", SystemTime::now() + Duration::from_hours(1));
    let dial = |scheme: &str, trusted: Option<&[u8]>| {
        let mut client = dialling(&format!("{scheme}://{address}"), token.as_ref().unwrap());
        client
            .world_mut()
            .resource_mut::<DialSettings>()
            .authorities = trusted.map(|pem| Authorities::from_pem(pem).unwrap());
        client
    };
    for (client, cause) in [
        (dial("wss", Some(&other)), "invalid peer certificate"),
        (dial("wss", None), "invalid peer certificate"),
        (dial("ws", None), "needs wss://"),
    ] {
        let failure = outcome(&mut server, client).unwrap_err();
        assert!(failure.contains(cause), "{failure}");
    }
    let world = server.world_mut();
    assert_eq!(world.query::<&Agent>().iter(world).len(), 0);
    assert_eq!(outcome(&mut server, dial("wss", Some(&own))), Ok(()));

    let [misnamed, misnamed_key] = certificate("elsewhere.invalid");
    let mut settings = server.world_mut().resource_mut::<ListenSettings>();
    settings.certificate = Some(Certificate::from_pem(&misnamed, &misnamed_key).unwrap());
    let failure = outcome(&mut server, dial("wss", Some(&misnamed))).unwrap_err();
    assert!(failure.contains("not valid for name"), "{failure}");

    let refusal = |chain: &[u8], key: &[u8]| Certificate::from_pem(chain, key).err();
    assert_eq!(refusal(&own, &other_key), Some(TlsError::Mismatch));
    assert_eq!(refusal(&own_key, &own), Some(TlsError::Certificate));
    assert_eq!(refusal(&own, &own), Some(TlsError::PrivateKey));
    let from_notepad = format!(
        "\u{feff}{}",
        String::from_utf8_lossy(&own).replace('\n', "\r\n")
    );
    assert_eq!(refusal(from_notepad.as_bytes(), &own_key), None);
}

/// `0.0.0.0` does not count as this machine, and yet leads to the test's own sockets.
#[test]
#[cfg(target_os = "linux")]
fn a_token_goes_to_another_machine_in_clear_only_if_that_is_allowed() {
    let (mut server, address) = listening(Admission::Tokens(key()), |_| {});
    let token = key().issue("ada", SystemTime::now() + Duration::from_hours(1));
    let dial = |address: String| dialling(&address, token.as_ref().unwrap());

    let tap = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = tap.local_addr().unwrap().port();
    tap.set_nonblocking(true).unwrap();
    let failure = outcome(&mut server, dial(format!("ws://0.0.0.0:{port}"))).unwrap_err();
    assert!(failure.contains("in clear"), "{failure}");
    assert_eq!(tap.accept().unwrap_err().kind(), ErrorKind::WouldBlock);

    let mut accepted = None;
    run_until(&mut [dial(format!("0.0.0.0:{port}"))], |_| {
        accepted = tap.accept().ok();
        accepted.is_some()
    });
    let mut first = [0];
    accepted.unwrap().0.read_exact(&mut first).unwrap();
    assert_eq!(first, [22], "a bare address must begin a TLS handshake");

    let careless = |port| {
        let mut client = dial(format!("ws://0.0.0.0:{port}"));
        client
            .world_mut()
            .resource_mut::<DialSettings>()
            .allows_cleartext = true;
        client
    };
    assert_eq!(outcome(&mut server, careless(address.port())), Ok(()));
    let (mut keyless, address) = listening(Admission::Anyone, |_| {});
    let failure = outcome(&mut keyless, careless(address.port())).unwrap_err();
    assert!(failure.contains("without a token key"), "{failure}");
}

#[test]
fn only_loopback_addresses_count_as_this_machine() {
    for address in [
        "localhost",
        "127.0.0.1:7400",
        "ws://[::1]:7400/play",
        "http://[::1]",
        "http://LOCALHOST:80",
    ] {
        assert!(is_local(address), "{address}");
    }
    for address in [
        "",
        "null",
        "localhost.example.org",
        "http://127.0.0.1.example.org",
        "ws://localhost:80@example.org",
        "ws://example.org/localhost",
        "ws://example.org#@localhost",
        "192.0.2.1:7400",
    ] {
        assert!(!is_local(address), "{address}");
    }
}

#[test]
fn beyond_loopback_a_server_needs_a_key_and_a_certificate() {
    let refusal = |admission| listen(&mut server_app(admission), "0.0.0.0:0".parse().unwrap());
    assert!(matches!(
        [Admission::Anyone, Admission::Tokens(key())].map(refusal),
        [
            Err(ListenError::NeedsTokens(_)),
            Err(ListenError::NeedsCertificate(_))
        ]
    ));
}

#[test]
fn a_keyless_server_refuses_proxies_and_pages_from_elsewhere() {
    let (mut keyless, open) = listening(Admission::Anyone, |_| {});
    let (mut keyed, locked) = listening(Admission::Tokens(key()), |_| {});
    for (header, is_welcome) in [
        (("origin", "http://localhost:8000"), true),
        (("origin", "http://127.0.0.1:8000"), true),
        (("origin", "https://example.org"), false),
        (("origin", "http://localhost.example.org"), false),
        (("origin", "null"), false),
        (("host", "game.example.org"), false),
        (("throng-host", "game.example.org"), false),
        (("x-forwarded-for", "192.0.2.1"), false),
        (("forwarded", "for=192.0.2.1"), false),
    ] {
        let expected = if is_welcome { 101 } else { 403 };
        assert_eq!(
            handshake(&mut keyless, open, &[header]),
            expected,
            "{header:?}"
        );
        assert_eq!(handshake(&mut keyed, locked, &[header]), 101, "{header:?}");
    }
}

#[test]
fn listed_origins_are_the_only_pages_that_get_in() {
    for admission in [Admission::Anyone, Admission::Tokens(key())] {
        let (mut server, address) = listening(admission, |settings| {
            settings.origins = vec!["https://Game.example.org:443/".into()];
        });
        let origins = [
            "https://game.example.org",
            "http://game.example.org",
            "http://localhost",
        ];
        let answers = origins.map(|origin| handshake(&mut server, address, &[("origin", origin)]));
        assert_eq!(answers, [101, 403, 403]);
        assert_eq!(handshake(&mut server, address, &[]), 101);
    }
}

#[test]
fn a_full_server_says_so_and_takes_the_next_when_there_is_room() {
    let (server, address) = listening(Admission::Anyone, |settings| settings.most_clients = 1);
    let mut apps = vec![server, dialling(&address.to_string(), "ada")];
    run_until(&mut apps, |apps| *status(&apps[1]) == Status::Joined);
    apps.push(dialling(&address.to_string(), "bob"));
    let full = Status::Connecting(Some(Dismissal::Full.to_string()));
    run_until(&mut apps, |apps| *status(&apps[2]) == full);
    assert_eq!(apps[0].world().resource::<Occupancy>().turned_away, 1);
    drop(apps.remove(1));
    run_until(&mut apps, |apps| *status(&apps[1]) == Status::Joined);
}

/// Passes one connection on. While `is_hidden`, it answers the server as a hidden page's socket does.
fn page(server: SocketAddr, is_hidden: Arc<AtomicBool>) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        let (near, far) = (listener.accept()?.0, TcpStream::connect(server)?);
        let (mut from, mut to) = (near.try_clone()?, far.try_clone()?);
        std::thread::spawn(move || std::io::copy(&mut from, &mut to));
        let mut buffer = [0; 4096];
        while let count @ 1.. = (&far).read(&mut buffer)? {
            (&near).write_all(&buffer[..count])?;
            if is_hidden.load(Ordering::Relaxed) {
                // An empty binary message, with a mask of zeros.
                (&far).write_all(&[0x82, 0x80, 0, 0, 0, 0])?;
            }
        }
        std::io::Result::Ok(())
    });
    address
}

#[test]
fn a_hidden_page_keeps_its_seat_costs_no_frames_and_catches_up() {
    let (server, address) = listening(Admission::Anyone, |_| {});
    let is_hidden = Arc::new(AtomicBool::new(false));
    let client = dialling(&page(address, is_hidden.clone()).to_string(), "ada");
    let mut apps = [server, client];
    run_until(&mut apps, |apps| replica(&apps[1]).map_progress() == 1.0);
    let tick = |server: &App| server.world().resource::<TickClock>().tick();
    let (hidden_at, avatar) = (tick(&apps[0]), replica(&apps[1]).avatar());

    // A minute passes on the server, in which the client is not updated.
    is_hidden.store(true, Ordering::Relaxed);
    let step = bevy_time::TimeUpdateStrategy::ManualDuration(FRAME * FRAMES_PER_TICK);
    apps[0].insert_resource(step);
    let began = Instant::now();
    run_until(&mut apps[..1], |apps| {
        std::thread::sleep(Duration::from_millis(4));
        tick(&apps[0]) > hidden_at + 600
    });
    assert_eq!(apps[0].world().resource::<Audience>().seats().len(), 1);
    std::thread::sleep(Duration::from_secs(1).saturating_sub(began.elapsed()));

    is_hidden.store(false, Ordering::Relaxed);
    apps[1].update();
    assert!(replica(&apps[1]).tick() < hidden_at + 100);
    run_until(&mut apps, |apps| {
        assert_eq!(*status(&apps[1]), Status::Joined);
        replica(&apps[1]).tick() > hidden_at + 600
    });
    assert_eq!(replica(&apps[1]).avatar(), avatar);
}
