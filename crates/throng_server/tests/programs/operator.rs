//! An operator's commands, on a running server.

use crate::{BOT, KEY, Running, SERVER, assert_fails, command, json, listen_until};
use bevy_throng_net::{Dismissal, Status, TokenError};
use serde_json::{Value, json};
use std::{fs, os::unix::fs::PermissionsExt, path::Path, process::Command};
use tempfile::tempdir;
use throng_scenes::HeroCommand;
use throng_server::Bot;

const WORLD: &str = "wander --agents 20 --zones 2 --snapshot-every 0.2";

pub fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().into()
}

fn signal(server: &Running, signal: &str) {
    let process = server.process.id().to_string();
    output(Command::new("sh").args(["-c", "kill $0 $1", signal, &process]));
}

fn join(server: &Running, token: &str) -> Bot {
    let mut bot = Bot::new(&server.address, token, 1);
    listen_until(&mut bot, |bot| bot.replica().avatar().is_some());
    bot
}

fn dismissal(mut bot: Bot) -> Dismissal {
    listen_until(&mut bot, |bot| {
        matches!(bot.connection().status(), Status::Closed(_))
    });
    match bot.connection().status() {
        Status::Closed(dismissal) => dismissal.clone(),
        status => panic!("{status:?}"),
    }
}

fn census(folder: &Path) -> Value {
    json(&mut command(SERVER, folder, "census --json"))
}

#[test]
fn players_are_listed_kicked_banned_revoked_and_deleted_and_the_key_is_rotated() {
    let folder = tempdir().unwrap();
    let keyed = |key: &str, arguments: &str| {
        let mut command = command(SERVER, folder.path(), arguments);
        command.env("THRONG_TOKEN_KEY", key);
        command
    };
    let run = |arguments| output(&mut keyed(KEY, arguments));
    let mut server = Running::start(&mut keyed(KEY, WORLD));
    let token = run("token ada");
    let bot = join(&server, &token);
    let avatar = bot.replica().avatar();
    assert_eq!(run("kick ada --reason idle"), r#""ada" is kicked"#);
    assert_eq!(dismissal(bot), Dismissal::Kicked("idle".into()));

    let bot = join(&server, &token);
    assert_eq!(run("ban ada --reason rude"), r#""ada" is banned"#);
    assert_eq!(dismissal(bot), Dismissal::Banned("rude".into()));
    assert_eq!(
        json(&mut keyed(KEY, "players --json"))["banned"],
        json!({ "ada": "rude" })
    );
    assert!(run("players").contains("wander 1"));
    server.stop();
    server = Running::start(&mut keyed(KEY, WORLD));
    let bot = Bot::new(&server.address, &token, 1);
    assert_eq!(dismissal(bot), Dismissal::Banned("rude".into()));

    assert_eq!(run("unban ada"), r#""ada" is no longer banned"#);
    assert_fails(&mut keyed(KEY, "unban ada"), "is not banned");
    assert_fails(&mut keyed(KEY, "delete adda"), "there is no player");
    server.stop();
    server = Running::start(&mut keyed(KEY, WORLD));
    let bot = join(&server, &token);
    assert_eq!(run("revoke ada"), r#"the tokens of "ada" are revoked"#);
    assert_eq!(dismissal(bot), Dismissal::Token(TokenError::Revoked));

    let bot = join(&server, &run("token ada"));
    assert_eq!(bot.replica().avatar(), avatar);
    assert_eq!(run("delete ada"), r#""ada" is deleted"#);
    assert!(format!("{:?}", dismissal(bot)).contains("deleted"));

    let new = "another key that has thirty-two bytes";
    let said = output(&mut keyed(&format!("{KEY}\n"), "rotate-key"));
    assert_eq!(said, "THRONG_TOKEN_KEY is now the world's key");
    let refusal = format!("would stop: {}. ", server.address);
    assert_fails(&mut keyed(new, "rotate-key"), &refusal);
    assert!(run("census").contains(&server.address));
    let said = output(&mut keyed(new, "rotate-key --stop-servers"));
    assert!(
        said.ends_with(&format!("stop: {}", server.address)),
        "{said}"
    );
    assert_eq!(server.process.wait().unwrap().code(), Some(1));
    assert_eq!(census(folder.path())["agents"], 20);
    let start = format!("{WORLD} --listen 127.0.0.1:0");
    assert_fails(&mut keyed(KEY, &start), "another token key");
    assert_fails(
        &mut command(SERVER, folder.path(), &start),
        "this server has none",
    );
    let server = Running::start(keyed(new, WORLD).env("THRONG_OLD_TOKEN_KEY", KEY));
    assert_ne!(join(&server, &run("token ada")).replica().avatar(), avatar);
}

#[test]
fn a_world_is_backed_up_restored_and_mended_and_keeps_its_map_and_settings() {
    let folder = tempdir().unwrap();
    let run = |arguments: &str| command(SERVER, folder.path(), arguments);
    let map = |row: &str| {
        let text = format!("type octile\nheight 2\nwidth 4\nmap\n{row}\n....\n");
        fs::write(folder.path().join("own.map"), text).unwrap();
    };
    let world = format!("{WORLD} --map own.map --listen 127.0.0.1:0");
    map("..?");
    assert_fails(&mut run(&world), "own.map");
    map("....");
    let server = Running::start(&mut run(&format!("{WORLD} --map own.map")));
    assert!(output(&mut run("backup monday")).starts_with("20 agents"));
    assert_fails(
        &mut run("restore monday --replace"),
        "another server is using",
    );
    assert_fails(&mut run("mend moor --reset"), "no such zone");
    assert_fails(run("mend").arg("wander 1"), "--previous");
    let mended = output(run("mend --from monday").arg("wander 1"));
    assert!(mended.starts_with("20 agents"), "{mended}");
    server.stop();

    assert_fails(&mut run("restore monday"), "throng_data already: --replace");
    assert_fails(
        run("restore monday --replace --data copy").env("THRONG_DATABASE_URL", "host=/none"),
        "--data and THRONG_DATABASE_URL",
    );
    output(&mut run("restore monday --data copy"));
    for path in [
        "monday",
        "throng_data",
        "throng_data/world.log",
        "copy",
        "copy/world.log",
    ] {
        let mode = folder
            .path()
            .join(path)
            .metadata()
            .unwrap()
            .permissions()
            .mode();
        assert_eq!(mode & 0o077, 0, "{path}");
    }
    let world = format!("{world} --data copy");
    assert_fails(
        &mut run(&format!("{world} --set range=3")),
        "`range` as 10, and this server has 3",
    );
    assert_fails(
        &mut run(&world.replace("--map own.map ", "")),
        "`map` as a file",
    );
    map(".@..");
    assert_fails(&mut run(&world), "`map` as a file");
    map("....\r");
    Running::start(&mut run(&format!("{WORLD} --map ./own.map --data copy"))).stop();
}

#[test]
fn a_ban_needs_a_name_that_can_log_in_and_ends_only_its_own_bot() {
    let folder = tempdir().unwrap();
    let run = |arguments: &str| command(SERVER, folder.path(), arguments);
    Running::start(&mut run(WORLD)).stop();
    for name in ["bot 2 ", "bot\u{200b} 2", "", &"b".repeat(65)] {
        for verb in ["ban", "revoke"] {
            assert_fails(run(verb).arg(name), "nobody can log in as");
        }
    }
    let said = output(run("ban --reason rude").arg("bot 1"));
    assert!(said.ends_with("no such player has been here yet"), "{said}");
    assert_eq!(
        json(&mut run("players --json"))["banned"],
        json!({ "bot 1": "rude" })
    );

    let server = Running::start(&mut run(WORLD));
    let bots = |count: u8| {
        let arguments = format!("{} --bots {count} --seconds 3 --json", server.address);
        command(BOT, folder.path(), &arguments)
    };
    let report = json(&mut bots(3));
    assert_eq!(report["connected"], 2);
    assert_eq!(
        report["dismissed"],
        json!({ "bot 1": "the player is banned: rude" })
    );
    assert_fails(&mut bots(1), r#""bot 1": the player is banned: rude"#);
}

#[test]
fn a_hangup_stores_the_world_unless_it_is_ignored() {
    let folder = tempdir().unwrap();
    let world = "wander --agents 20 --snapshot-every 1000";
    // Under `nohup` it would inherit that hangups are ignored, and never end.
    let mut plain = command("env", folder.path(), "--default-signal=HUP");
    let mut server = Running::start(plain.arg(SERVER).args(world.split(' ')));
    join(&server, "ada");
    signal(&server, "-HUP");
    signal(&server, "-HUP");
    assert!(server.process.wait().unwrap().success());
    assert_eq!(census(folder.path())["agents"], 21);

    let mut nohup = command("nohup", folder.path(), "--");
    let server = Running::start(nohup.arg(SERVER).args(world.split(' ')));
    signal(&server, "-HUP");
    let mut bot = join(&server, "bob");
    let tick = bot.replica().tick();
    listen_until(&mut bot, |bot| bot.replica().tick() > tick + 5);
    server.stop();
}

fn copy_fixture(fixture: &str, folder: &Path) {
    let data = folder.join("throng_data");
    fs::create_dir(&data).unwrap();
    for file in Path::new("../../tests")
        .join(fixture)
        .read_dir()
        .unwrap()
        .flatten()
    {
        fs::copy(file.path(), data.join(file.file_name())).unwrap();
    }
}

/// Its first player is absent, the second is banned, the third is being deleted, and a zone awaits its repair.
pub fn assert_format_3_goes_on(command: impl Fn(&str) -> Command) {
    let run = |arguments| {
        let mut command = command(arguments);
        command.env("THRONG_TOKEN_KEY", KEY);
        command
    };
    let counts = || {
        let census = json(&mut run("census --json"));
        ["agents", "absent", "doubled", "damaged"].map(|field| census[field].as_u64().unwrap())
    };
    assert_eq!(counts(), [23, 1, 0, 0]);
    assert_eq!(json(&mut run("players --json"))["banned"]["bob 1"], "rude");
    assert_fails(
        &mut command(&format!("{WORLD} --listen 127.0.0.1:0")),
        "has none",
    );
    let server = Running::start(&mut run(WORLD));
    let mut bot = join(&server, &output(run("token").arg("ada 1")));
    listen_until(&mut bot, |_| counts()[0] == 22);
    server.stop();
    assert_eq!(counts()[2..], [0, 0]);
}

#[test]
fn the_folder_and_the_backup_of_format_3_open() {
    let folder = tempdir().unwrap();
    let run = |arguments: &str| command(SERVER, folder.path(), arguments);
    copy_fixture("format_3/server_folder", folder.path());
    assert_format_3_goes_on(run);
    let backup = fs::canonicalize("../../tests/format_3/backup.world").unwrap();
    output(run("restore --replace").arg(backup));
    assert_format_3_goes_on(run);
}

#[test]
#[cfg(target_os = "linux")]
fn on_a_full_disk_zones_stand_still_at_the_bound_and_go_on_when_there_is_room() {
    let folder = tempdir().unwrap();
    let mut shell = command("sh", folder.path(), "-c");
    shell.args(["trap '' XFSZ; exec \"$0\" \"$@\"", SERVER]);
    // Its log may be going to a file, which the limit would cover too.
    shell.stderr(std::process::Stdio::null());
    let server = Running::start(shell.args(WORLD.split(' ')).args(["--lease", "1"]));
    let limit = |size: &str| {
        let process = server.process.id().to_string();
        output(Command::new("prlimit").args([&format!("--fsize={size}:"), "--pid", &process]));
    };
    let mut bot = join(&server, "ada");
    let log = folder.path().join("throng_data/world.log");
    limit(&(log.metadata().unwrap().len() + 100).to_string());
    listen_until(&mut bot, |bot| bot.connection().is_zone_away());
    let stored = || census(folder.path())["zones"][0]["tick"].as_u64().unwrap();
    let tick = u64::from(bot.replica().tick());
    assert!(tick <= stored() + 14, "{tick}");
    limit("unlimited");
    listen_until(&mut bot, |bot| {
        u64::from(bot.replica().tick()) > tick && stored() > tick
    });
    server.stop();
    assert_eq!(census(folder.path())["agents"], 21);
}

/// Its two players have no client, and are frozen in the first zone.
#[test]
fn the_absent_players_of_release_0_2_wait_in_storage_and_play_when_they_are_back() {
    let folder = tempdir().unwrap();
    copy_fixture("format_2/server_folder", folder.path());
    let world = "dungeon --agents 20 --zones 2 --set players=0";
    let server = Running::start(&mut command(SERVER, folder.path(), world));
    let absent = || {
        let list = json(&mut command(SERVER, folder.path(), "players --json"));
        [0, 1].map(|place| list["players"][place]["is_absent"] == true)
    };
    let mut bot = join(&server, "cy");
    listen_until(&mut bot, |_| absent() == [true, true]);
    assert!(census(folder.path())["absent"].as_u64() >= Some(2));

    let mut back = join(&server, "bot 1");
    assert!(back.replica().avatar() < bot.replica().avatar());
    assert!(back.order(HeroCommand::TakePortal));
    listen_until(&mut back, |bot| {
        bot.replica()
            .zone_name()
            .is_some_and(|zone| zone.as_str() == "dungeon 2")
    });
    drop(back);
    listen_until(&mut bot, |_| absent() == [true, true]);
    server.stop();
    assert_eq!(census(folder.path())["doubled"], 0);
}
