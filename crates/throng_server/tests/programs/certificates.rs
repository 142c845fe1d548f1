//! Certificates that end, and are renewed.

use crate::{monitoring::*, *};
use bevy_throng_net::websocket::{Authorities, DialSettings};
use std::{fs, time::UNIX_EPOCH};
use tempfile::tempdir;

const WORLD: &str = "wander --agents 10 --zones 1 --certificate own.pem --private-key own.key";
const EXPIRY: &str = "throng_certificate_expiry_timestamp_seconds";
const DAY: u64 = 86_400;

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_secs()
}

/// A certificate and its key. The times are seconds since 1970.
fn certificate(begins: u64, ends: u64) -> [String; 2] {
    let time = |seconds| rcgen::date_time_ymd(1970, 1, 1) + Duration::from_secs(seconds);
    let mut terms = rcgen::CertificateParams::new(["127.0.0.1".into()]).unwrap();
    terms.not_before = time(begins);
    terms.not_after = time(ends);
    let key = rcgen::KeyPair::generate().unwrap();
    [terms.self_signed(&key).unwrap().pem(), key.serialize_pem()]
}

fn install(folder: &Path, chain: &str, key: &str) {
    fs::write(folder.join("own.pem"), chain).unwrap();
    fs::write(folder.join("own.key"), key).unwrap();
}

fn join(server: &Running, trusted: &str, name: &str) -> Bot {
    let mut settings = DialSettings::default();
    settings.authorities = Some(Authorities::from_pem(trusted.as_bytes()).unwrap());
    let mut bot = Bot::new(&format!("wss://{}", server.address), name, 1).dialling_by(settings);
    listen_until(&mut bot, |bot| bot.replica().avatar().is_some());
    bot
}

#[test]
fn a_chain_that_is_out_of_date_or_out_of_order_is_refused_with_the_cause() {
    let folder = tempdir().unwrap();
    let [good, good_key] = certificate(0, now() + DAY);
    let [other, _] = certificate(0, now() + DAY);
    let [old, old_key] = certificate(0, DAY);
    let [early, early_key] = certificate(now() + DAY, now() + 2 * DAY);
    for (chain, key, cause) in [
        (old.clone(), &old_key, "expired at 1970-01-02T00:00:00Z"),
        (good.clone() + &old, &good_key, "expired at 1970-01-02"),
        (early, &early_key, "is not valid until"),
        (
            other + &good,
            &good_key,
            "own.pem: the chain is in the wrong order",
        ),
        (
            good,
            &old_key,
            "own.pem and own.key: the private key is not",
        ),
    ] {
        install(folder.path(), &chain, key);
        let arguments = format!("{WORLD} --listen 127.0.0.1:0");
        assert_fails(&mut command(SERVER, folder.path(), &arguments), cause);
    }
}

#[test]
fn a_running_server_takes_a_renewed_certificate_and_keeps_its_own_until_the_pair_is_whole() {
    let folder = tempdir().unwrap();
    let ends = [now() + DAY, now() + 90 * DAY];
    let [[first, first_key], [second, second_key]] = ends.map(|end| certificate(0, end));
    install(folder.path(), &first, &first_key);
    let log = folder.path().join("log");
    let server = Running::start(
        command(SERVER, folder.path(), WORLD).stderr(fs::File::create(&log).unwrap()),
    );
    let has_logged = |text| fs::read_to_string(&log).unwrap().contains(text);

    install(folder.path(), &second[..100], &first_key);
    wait_until(|| has_logged("no certificate in PEM"));
    install(folder.path(), &second, &first_key);
    wait_until(|| has_logged("the private key is not the certificate's"));
    assert_eq!(figure(&server.metrics, EXPIRY), Some(ends[0] as f64));
    let mut ada = join(&server, &first, "ada");

    install(folder.path(), &second, &second_key);
    listen_until(&mut ada, |_| {
        figure(&server.metrics, EXPIRY) == Some(ends[1] as f64)
    });
    join(&server, &second, "bob");
    // She does not trust the new one, so this is her first connection still.
    let tick = ada.replica().tick();
    listen_until(&mut ada, |bot| bot.replica().tick() > tick + 3);

    let [brief, brief_key] = certificate(0, now() + 7);
    install(folder.path(), &brief, &brief_key);
    wait_until(|| fails_with(&server.metrics, "/readyz", "certificate has expired"));
    wait_until(|| has_logged("the certificate has expired"));
    assert_eq!(get(&server.metrics, "/livez").0, 200);
    server.stop();
}

#[test]
fn a_file_of_authorities_that_gives_none_is_named() {
    let folder = tempdir().unwrap();
    let [chain, key] = certificate(0, now() + DAY);
    install(folder.path(), &chain, &key);
    let server = Running::start(&mut command(SERVER, folder.path(), WORLD));
    for file in ["nope.pem", "own.key"] {
        let assert_named = |command: &mut Command| {
            let command = command.env("SSL_CERT_FILE", file).env("SSL_CERT_DIR", ".");
            assert_fails(command, &format!("SSL_CERT_FILE: {file}: "));
        };
        let bot = format!("wss://{} --seconds 2", server.address);
        assert_named(&mut command(BOT, folder.path(), &bot));
        let url = format!("postgresql://{}/throng?sslmode=verify-full", server.address);
        assert_named(command(SERVER, folder.path(), "census").env("THRONG_DATABASE_URL", url));
    }
}
