//! A server and clients in one process, joined by a line that is stepped by hand.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_replicon::{bytes::Bytes, prelude::*};
use bevy_state::state::NextState;
use bevy_throng::{ThrongRng, prelude::*};
use bevy_throng_net::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use std::{collections::VecDeque, time::Duration};
use throng_scenes::{Health, Rules, SceneConfig, ScenesPlugin, finish_headless, start_scene};

pub const FRAME: Duration = Duration::from_millis(20);
pub const FRAMES_PER_TICK: u32 = 5;

pub struct Lab {
    pub server: App,
    pub clients: Vec<Client>,
    /// One way, in frames.
    pub delay: u32,
    /// The same from a client to the server.
    pub delay_up: u32,
    /// What the line to each client carries in a frame.
    pub bytes_per_frame: f64,
    pub loss_percent: u32,
    /// Whether new clients have puppets.
    pub draws: bool,
    pub rng: ThrongRng,
    frame: u32,
}

pub struct Client {
    pub app: App,
    /// In the server's world.
    pub link: Entity,
    /// What the server has sent, with the frame in which it arrives.
    pub inbox: VecDeque<(u32, usize, Bytes)>,
    outbox: VecDeque<(u32, usize, Bytes)>,
    /// The frame in which its line has carried all that.
    busy_until: f64,
    pub bytes: usize,
    pub is_hung: bool,
}

pub fn server_app(admission: Admission) -> App {
    let obey = |mut given: MessageReader<ClientOrder<Cell>>, mut orders: Orders| {
        given
            .read()
            .for_each(|given| _ = orders.go_to(given.agent, given.order));
    };
    let mut app = App::new();
    app.add_plugins((
        TaskPoolPlugin::default(),
        TimePlugin,
        ThrongPlugins::default(),
        ScenesPlugin,
    ))
    .add_plugins((
        WatchPlugin::<Cell>::default(),
        ThrongServerPlugin::new(admission),
    ))
    .show::<Health>("health")
    .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
    .add_systems(ThrongTick, obey.in_set(ThrongSystems::Commands));
    app
}

pub fn client_app(address: &str, token: &str) -> App {
    let mut app = App::new();
    app.add_plugins((TimePlugin, ThrongPlugins::default(), ThrongClientPlugin))
        .show::<Health>("health")
        .insert_resource(TimeUpdateStrategy::ManualDuration(FRAME))
        .insert_resource(Connection::new(address, token));
    app
}

impl Lab {
    pub fn new(admission: Admission) -> Self {
        let mut server = server_app(admission);
        finish_headless(&mut server);
        server
            .world_mut()
            .resource_mut::<NextState<ServerState>>()
            .set(ServerState::Running);
        server.update();
        Self {
            server,
            clients: Vec::new(),
            delay: 0,
            delay_up: 0,
            bytes_per_frame: f64::INFINITY,
            loss_percent: 0,
            draws: true,
            rng: ThrongRng::new(1, 0),
            frame: 0,
        }
    }

    pub fn field(admission: Admission, side: u16) -> Self {
        let mut lab = Self::new(admission);
        lab.world()
            .spawn(Zone::new(Grid::open(side, side).unwrap()));
        lab
    }

    pub fn scene(rules: Rules, agents: u64, is_solid: bool) -> Self {
        let (mut lab, mut config) = (Self::new(Admission::Anyone), SceneConfig::new(rules));
        (config.agents, config.solid) = (agents, is_solid);
        start_scene(lab.world(), &config).unwrap();
        lab.ticks(3);
        lab
    }

    pub fn world(&mut self) -> &mut World {
        self.server.world_mut()
    }

    pub fn order(&mut self, give: impl FnOnce(&mut Orders)) {
        let mut state = bevy_ecs::system::SystemState::<Orders>::new(self.world());
        give(&mut state.get_mut(self.world()).unwrap());
    }

    /// Returns the client's number, after it has had the server's answer.
    pub fn connect(&mut self, token: &str) -> usize {
        let mut app = client_app("here", token);
        if self.draws {
            app.add_plugins(PuppetPlugin);
        }
        finish_headless(&mut app);
        app.update();
        app.world_mut()
            .resource_mut::<NextState<ClientState>>()
            .set(ClientState::Connected);
        let link = self.world().spawn(ConnectedClient { max_size: 1200 }).id();
        self.clients.push(Client {
            app,
            link,
            inbox: VecDeque::new(),
            outbox: VecDeque::new(),
            busy_until: 0.0,
            bytes: 0,
            is_hung: false,
        });
        self.ticks(1 + self.delay + self.delay_up);
        self.clients.len() - 1
    }

    pub fn seat(&mut self, name: &str, avatar: Entity, range: u16) -> usize {
        let client = self.connect(name);
        let link = self.clients[client].link;
        self.world()
            .resource_mut::<Audience>()
            .seat(link, avatar, range);
        self.ticks(2 + self.delay);
        client
    }

    pub fn ticks(&mut self, ticks: u32) {
        (0..ticks * FRAMES_PER_TICK).for_each(|_| self.step());
    }

    pub fn step(&mut self) {
        self.frame += 1;
        self.server.update();
        let mut messages = self.server.world_mut().resource_mut::<ServerMessages>();
        for (link, channel, bytes) in messages.drain_sent() {
            // As in TCP, what is lost comes a round trip and a tick later, and holds up all behind it.
            let losses = std::iter::repeat_with(|| self.rng.below(100))
                .take_while(|&dice| dice < self.loss_percent);
            let delay = self.delay + losses.count() as u32 * (2 * self.delay + FRAMES_PER_TICK);
            let client = self
                .clients
                .iter_mut()
                .find(|client| client.link == link)
                .unwrap();
            client.bytes += bytes.len();
            client.busy_until = client.busy_until.max(self.frame.into())
                + bytes.len() as f64 / self.bytes_per_frame;
            let due = client.busy_until as u32 + delay;
            client.inbox.push_back((due, channel, bytes));
        }
        for client in self.clients.iter_mut().filter(|client| !client.is_hung) {
            while let Some((_, channel, bytes)) =
                client.inbox.pop_front_if(|next| next.0 <= self.frame)
            {
                client.messages().insert_received(channel, bytes);
            }
            client.app.update();
            let (due, sent) = (
                self.frame + self.delay_up,
                Vec::from_iter(client.messages().drain_sent()),
            );
            (client.outbox).extend(
                sent.into_iter()
                    .map(|(channel, bytes)| (due, channel, bytes)),
            );
            while let Some((_, channel, bytes)) =
                client.outbox.pop_front_if(|next| next.0 <= self.frame)
            {
                messages.insert_received(client.link, channel, bytes);
            }
        }
    }
}

impl Client {
    pub fn messages(&mut self) -> Mut<'_, ClientMessages> {
        self.app.world_mut().resource_mut()
    }

    pub fn replica(&self) -> &Replica {
        self.app.world().resource()
    }

    pub fn connection(&self) -> &Connection {
        self.app.world().resource()
    }

    pub fn stage(&self) -> &Puppeteer {
        self.app.world().resource()
    }

    pub fn status(&self) -> Status {
        self.connection().status().clone()
    }

    pub fn order(&mut self, agent: AgentId, order: &impl serde::Serialize) -> bool {
        self.app
            .world_mut()
            .resource_mut::<Connection>()
            .order(agent, order)
    }
}
