//! Bots that play on a server, to try it under load.

use bevy_throng_net::{Status, websocket::DialSettings};
use clap::Parser;
use std::{
    collections::BTreeMap,
    process::ExitCode,
    time::{Duration, Instant, SystemTime},
};
use throng_server::{Bot, Fault, token_key};

const FRAME: Duration = Duration::from_millis(50);

/// Plays on a throng_server. With THRONG_TOKEN_KEY set, each bot gets a token of that key.
#[derive(Parser)]
#[command(name = "throng_bot", version)]
struct Options {
    /// The server, as HOST:PORT or a wss:// address. SSL_CERT_FILE names certificates to trust
    address: String,
    /// How many bots play
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=4_000))]
    bots: u16,
    /// For how long
    #[arg(long, value_name = "S", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// The bots are called NAME 1, NAME 2 and so on
    #[arg(long, default_value = "bot")]
    name: String,
    /// Sends tokens to other machines without TLS
    #[arg(long)]
    cleartext: bool,
    /// Prints one JSON object
    #[arg(long)]
    json: bool,
}

fn run(options: &Options) -> Result<(), Fault> {
    let (key, length) = (token_key()?, Duration::from_secs(options.seconds.into()));
    let expires = SystemTime::now() + length + Duration::from_secs(600);
    // A connection takes a file, and so may the look-up of its address.
    let files = u64::from(options.bots) + 64;
    let limit = rlimit::increase_nofile_limit(2 * files)?;
    if limit < files {
        let bots = options.bots;
        return Err(
            format!("{bots} bots need {files} open files, and the limit is {limit}").into(),
        );
    }
    let mut settings = DialSettings::default();
    settings.allows_cleartext = options.cleartext;
    let bots = (1..=options.bots).map(|number| {
        let name = format!("{} {number}", options.name);
        let token = key
            .as_ref()
            .map(|key| key.issue(&name, expires))
            .transpose()?;
        let bot = Bot::new(&options.address, &token.unwrap_or(name), number.into());
        Ok(bot.dialling_by(settings.clone()))
    });
    let mut bots = bots.collect::<Result<Vec<_>, Fault>>()?;
    let (began, mut has_joined) = (Instant::now(), false);
    while began.elapsed() < length {
        let frame = Instant::now();
        for bot in &mut bots {
            bot.play();
            match bot.connection().status() {
                Status::Closed(reason) => return Err(reason.clone().into()),
                status => has_joined |= *status == Status::Joined,
            }
        }
        std::thread::sleep(FRAME.saturating_sub(frame.elapsed()));
    }
    if let (false, Status::Connecting(cause)) = (has_joined, bots[0].connection().status()) {
        return Err(format!(
            "cannot connect: {}",
            cause.as_deref().unwrap_or("the server does not answer")
        )
        .into());
    }
    let mean = |of: fn(&Bot) -> u64| bots.iter().map(of).sum::<u64>() as f64 / bots.len() as f64;
    let connected = bots
        .iter()
        .filter(|bot| *bot.connection().status() == Status::Joined)
        .count();
    let mut waiting = BTreeMap::<_, usize>::new();
    for bot in &bots {
        if let Status::Connecting(cause) = bot.connection().status() {
            let cause = cause.as_deref().unwrap_or("the server does not answer");
            *waiting.entry(cause).or_default() += 1;
        }
    }
    let bytes_per_second =
        mean(|bot| bot.replica().bytes_received()) / began.elapsed().as_secs_f64();
    let agents_seen = mean(|bot| bot.replica().agents().count() as u64);
    let longest_pause_ms = bots
        .iter()
        .map(|bot| bot.longest_pause.as_millis() as u64)
        .max()
        .unwrap_or(0);
    if options.json {
        let report = serde_json::json!({ "connected": connected, "waiting": waiting, "bytes_per_second": bytes_per_second, "agents_seen": agents_seen, "longest_pause_ms": longest_pause_ms });
        println!("{report}");
    } else {
        println!("{connected} of {} bots are connected", bots.len());
        for (cause, count) in waiting {
            println!("{count} are not: {cause}");
        }
        println!("each sees {agents_seen:.0} agents, and got {bytes_per_second:.0} bytes a second");
        println!("the longest wait for a frame took {longest_pause_ms} ms");
    }
    Ok(())
}

fn main() -> ExitCode {
    let outcome = run(&Options::parse()).inspect_err(|fault| eprintln!("throng_bot: {fault}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
