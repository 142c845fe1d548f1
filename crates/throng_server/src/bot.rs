//! A client that plays by itself, much as the dungeon's scripted players do.

use bevy_app::App;
use bevy_throng::{ThrongRng, prelude::*, spatial::Faction};
use bevy_throng_net::{
    Connection, Replica, ThrongClientPlugin,
    websocket::{DialPlugin, DialSettings},
};
use bevy_time::TimePlugin;
use std::time::{Duration, Instant};
use throng_scenes::{HeroCommand, SPELL_RANGE, finish_headless};

/// In ticks, which are tenths of a second.
const THINK_PERIOD: u32 = 5;
const STAY: (u32, u32) = (400, 1_200);
const STROLL: u32 = 40;

/// One player.
pub struct Bot {
    app: App,
    rng: ThrongRng,
    /// The ticks that it has seen, in any zone.
    age: u32,
    last_tick: u32,
    leaves_at: u32,
    /// The zone that it is on its way out of.
    leaving: Option<String>,
    foe: Option<AgentId>,
    /// When its last frame came.
    heard_at: Option<Instant>,
    /// The longest that it has waited for a frame, after its first.
    pub longest_pause: Duration,
}

impl Bot {
    /// It connects with its first updates.
    pub fn new(address: &str, token: &str, seed: u64) -> Self {
        let (mut app, mut rng) = (App::new(), ThrongRng::new(seed, 0));
        app.add_plugins((TimePlugin, ThrongClientPlugin, DialPlugin))
            .insert_resource(Connection::new(address, token));
        finish_headless(&mut app);
        let (age, leaves_at) = (rng.below(STROLL), rng.between(150, 900));
        Self {
            app,
            rng,
            age,
            last_tick: 0,
            leaves_at,
            leaving: None,
            foe: None,
            heard_at: None,
            longest_pause: Duration::ZERO,
        }
    }

    /// The same, with other rules for whom it gives its token to.
    #[must_use]
    pub fn dialling_by(mut self, settings: DialSettings) -> Self {
        self.app.insert_resource(settings);
        self
    }

    /// What it sees.
    pub fn replica(&self) -> &Replica {
        self.app.world().resource()
    }

    /// How it is connected.
    pub fn connection(&self) -> &Connection {
        self.app.world().resource()
    }

    /// Orders its own agent, and says whether that was sent.
    pub fn order(&mut self, command: HeroCommand) -> bool {
        let avatar = self.replica().avatar();
        avatar.is_some_and(|avatar| {
            self.app
                .world_mut()
                .resource_mut::<Connection>()
                .order(avatar, &command)
        })
    }

    /// Hears the server and speaks to it, with no idea of its own.
    pub fn listen(&mut self) {
        let before = self.replica().bytes_received();
        self.app.update();
        if self.replica().bytes_received() > before
            && let Some(last) = self.heard_at.replace(Instant::now())
        {
            self.longest_pause = self.longest_pause.max(last.elapsed());
        }
    }

    /// The same, and plays.
    pub fn play(&mut self) {
        self.listen();
        let tick = self.replica().tick();
        if std::mem::replace(&mut self.last_tick, tick) != tick {
            self.age += 1;
            if self.age.is_multiple_of(THINK_PERIOD) {
                self.think()
                    .into_iter()
                    .for_each(|command| _ = self.order(command));
            }
        }
    }

    fn think(&mut self) -> Vec<HeroCommand> {
        let replica: &Replica = self.app.world().resource();
        let Some(own) = replica
            .agents()
            .find(|seen| Some(seen.id()) == replica.avatar())
        else {
            return Vec::new();
        };
        let (zone, is_stroll_over) = (
            replica.zone_name().map(ToString::to_string),
            self.age.is_multiple_of(STROLL),
        );
        if self.leaving.is_some() && self.leaving != zone {
            (self.leaving, self.leaves_at) = (None, self.age + self.rng.between(STAY.0, STAY.1));
        }
        if self.age >= self.leaves_at && !replica.portals().is_empty() {
            let is_new = std::mem::replace(&mut self.leaving, zone).is_none();
            return Vec::from_iter((is_new || is_stroll_over).then_some(HeroCommand::TakePortal));
        }
        let mobs = replica
            .agents()
            .filter(|seen| seen.cell().distance(own.cell()) <= 8 && !seen.is_dead());
        let mobs = mobs.filter(|seen| seen.get("faction") == Some(Faction::MOBS));
        let mobs: Vec<_> = mobs
            .map(|mob| (mob.cell().distance(own.cell()), mob.id()))
            .collect();
        let foe = self
            .foe
            .filter(|&foe| mobs.iter().any(|mob| mob.1 == foe))
            .or(mobs.iter().min().map(|mob| mob.1));
        let is_new_foe = std::mem::replace(&mut self.foe, foe) != foe;
        let stroll = || self.rng.cell_in(Area::around(own.cell(), 24));
        let commands = [
            foe.filter(|_| is_new_foe).map(HeroCommand::Attack),
            (foe.is_none() && (is_new_foe || is_stroll_over))
                .then(stroll)
                .map(HeroCommand::MoveTo),
            (mobs.iter().filter(|mob| mob.0 <= SPELL_RANGE).count() >= 4)
                .then_some(HeroCommand::CastSpell),
            self.age.is_multiple_of(600).then_some(HeroCommand::Summon),
        ];
        commands.into_iter().flatten().collect()
    }
}
