//! Servers that share a database.

use crate::{Database, Running, SERVER, command, json, listen_until};
use bevy_throng_net::Status;
use tempfile::tempdir;
use throng_scenes::{HeroCommand, Role};
use throng_server::Bot;

#[test]
#[ignore = "needs PostgreSQL"]
fn a_player_and_its_pet_cross_to_another_server_and_outlive_it() {
    let folder = tempdir().unwrap();
    let (_database, address) = Database::start(folder.path());
    let run = |arguments| {
        let mut command = command(SERVER, folder.path(), arguments);
        command.env("THRONG_DATABASE_URL", &address);
        command
    };
    let mut servers = Vec::from([(); 2].map(|()| {
        Running::start(&mut run(
            "dungeon --agents 0 --zones 2 --set players=0 --lease 2",
        ))
    }));
    let mut bot = Bot::new(&servers[0].address, "ada", 1);
    let pet = |bot: &Bot| {
        bot.replica()
            .agents()
            .find(|seen| seen.get("role") == Some(Role::Companion))
            .map(|pet| pet.id())
    };
    listen_until(&mut bot, |bot| {
        let zones = &json(&mut run("census --json"))["zones"];
        let owners = [0, 1].map(|zone| zones[zone]["owner"].as_str());
        pet(bot).is_some()
            && owners[0] == Some(bot.connection().address())
            && owners[1].is_some()
            && owners[0] != owners[1]
    });
    listen_until(&mut bot, |bot| *bot.connection().status() == Status::Joined);
    let (party, first) = (
        (bot.replica().avatar(), pet(&bot)),
        bot.connection().address().to_owned(),
    );
    let tick = bot.replica().tick();
    listen_until(&mut bot, |bot| bot.replica().tick() > tick + 3);

    assert!(bot.order(HeroCommand::TakePortal));
    listen_until(&mut bot, |bot| {
        bot.replica().zone_name().unwrap().as_str() == "dungeon 2"
    });
    assert!((bot.replica().avatar(), pet(&bot)) == party && bot.connection().address() != first);

    servers.retain(|server| server.address == first);
    listen_until(&mut bot, |bot| bot.connection().address() == first);
    let bytes = bot.replica().bytes_received();
    listen_until(&mut bot, |bot| bot.replica().bytes_received() > bytes);
    assert_eq!((bot.replica().avatar(), pet(&bot)), party);
    servers.into_iter().for_each(Running::stop);
    assert_eq!(json(&mut run("census --json"))["agents"], 2);
}
