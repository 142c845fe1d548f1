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

impl Options {
    fn name_of(&self, number: u16) -> String {
        format!("{} {number}", self.name)
    }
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
        let name = options.name_of(number);
        let token = key
            .as_ref()
            .map(|key| key.issue(&name, expires))
            .transpose()?;
        let bot = Bot::new(&options.address, &token.unwrap_or(name), number.into());
        Ok((options.name_of(number), bot.dialling_by(settings.clone())))
    });
    let mut bots = bots.collect::<Result<Vec<_>, Fault>>()?;
    let (began, mut has_joined) = (Instant::now(), false);
    let mut dismissed = BTreeMap::new();
    while began.elapsed() < length && !bots.is_empty() {
        let frame = Instant::now();
        bots.retain_mut(|(name, bot)| {
            bot.play();
            let status = bot.connection().status();
            has_joined |= *status == Status::Joined;
            if let Status::Closed(reason) = status {
                dismissed.insert(name.clone(), reason.to_string());
            }
            !matches!(status, Status::Closed(_))
        });
        std::thread::sleep(FRAME.saturating_sub(frame.elapsed()));
    }
    let bots = Vec::from_iter(bots.into_iter().map(|(_, bot)| bot));
    if let Some(cause) = bots.first().and_then(wait_of).filter(|_| !has_joined) {
        return Err(format!("cannot connect: {cause}").into());
    }
    report(options, &bots, &dismissed, began.elapsed());
    match dismissed.first_key_value().filter(|_| bots.is_empty()) {
        Some((name, reason)) => Err(format!("no bot is left; {name:?}: {reason}").into()),
        None => Ok(()),
    }
}

/// Why it is still connecting.
fn wait_of(bot: &Bot) -> Option<&str> {
    match bot.connection().status() {
        Status::Connecting(cause) => Some(cause.as_deref().unwrap_or("the server does not answer")),
        _ => None,
    }
}

fn report(options: &Options, bots: &[Bot], dismissed: &BTreeMap<String, String>, time: Duration) {
    let count = bots.len().max(1) as f64;
    let mean = |of: fn(&Bot) -> u64| bots.iter().map(of).sum::<u64>() as f64 / count;
    let connected = bots
        .iter()
        .filter(|bot| *bot.connection().status() == Status::Joined)
        .count();
    let mut waiting = BTreeMap::<_, usize>::new();
    for cause in bots.iter().filter_map(wait_of) {
        *waiting.entry(cause).or_default() += 1;
    }
    let bytes_per_second = mean(|bot| bot.replica().bytes_received()) / time.as_secs_f64();
    let agents_seen = mean(|bot| bot.replica().agents().count() as u64);
    let longest_pause_ms = bots
        .iter()
        .map(|bot| bot.longest_pause.as_millis() as u64)
        .max()
        .unwrap_or(0);
    if options.json {
        let report = serde_json::json!({
            "connected": connected,
            "waiting": waiting,
            "dismissed": dismissed,
            "bytes_per_second": bytes_per_second,
            "agents_seen": agents_seen,
            "longest_pause_ms": longest_pause_ms,
        });
        println!("{report}");
    } else {
        println!("{connected} of {} bots are connected", options.bots);
        for (cause, count) in waiting {
            println!("{count} are not: {cause}");
        }
        for (name, reason) in dismissed {
            println!("{name:?} was dismissed: {reason}");
        }
        println!("each sees {agents_seen:.0} agents, and got {bytes_per_second:.0} bytes a second");
        println!("the longest wait for a frame took {longest_pause_ms} ms");
    }
}

fn main() -> ExitCode {
    let outcome = run(&Options::parse()).inspect_err(|fault| eprintln!("throng_bot: {fault}"));
    outcome.map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
