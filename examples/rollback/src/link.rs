//! A UDP socket on this machine that is made slow and lossy. It carries the messages of GGRS, and state hashes.

use crate::Options;
use bevy::prelude::*;
use bevy_ggrs::ggrs::{Message, NonBlockingSocket};
use bevy_throng::{ThrongRng, state::StateHash};
use serde::{Deserialize, Serialize};
use std::{
    collections::{BTreeMap, VecDeque},
    io,
    net::{Ipv4Addr, UdpSocket},
    sync::{Arc, Mutex, MutexGuard},
    time::{Duration, Instant},
};

#[derive(Serialize, Deserialize)]
enum Packet {
    Ggrs(Message),
    Hash(u32, StateHash),
}

#[derive(Resource, Clone)]
pub struct Link(Arc<Mutex<Wire>>);

struct Wire {
    socket: UdpSocket,
    delay: Duration,
    loss: u32,
    rng: ThrongRng,
    held_back: VecDeque<(Instant, Vec<u8>)>,
    hashes: BTreeMap<u32, StateHash>,
}

impl Link {
    pub fn open(options: &Options) -> io::Result<Self> {
        let side = u16::from(options.side);
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, options.port + side))?;
        socket.connect((Ipv4Addr::LOCALHOST, options.port + 1 - side))?;
        socket.set_nonblocking(true)?;
        Ok(Self(Arc::new(Mutex::new(Wire {
            socket,
            delay: Duration::from_millis(options.delay),
            loss: options.loss,
            rng: ThrongRng::new(side.into(), 0),
            held_back: VecDeque::new(),
            hashes: BTreeMap::new(),
        }))))
    }

    pub fn send_hash(&self, tick: u32, hash: &StateHash) {
        self.send(&Packet::Hash(tick, hash.clone()));
    }

    /// The other peer's, if it has come. The earlier ones are dropped.
    pub fn hash_at(&self, tick: u32) -> Option<StateHash> {
        let mut wire = self.wire();
        wire.hashes.retain(|&own, _| own >= tick);
        wire.hashes.remove(&tick)
    }

    fn wire(&self) -> MutexGuard<'_, Wire> {
        self.0.lock().expect("no thread has panicked")
    }

    fn send(&self, packet: &Packet) {
        let wire = &mut *self.wire();
        if wire.rng.below(100) >= wire.loss
            && let Ok(bytes) = postcard::to_allocvec(packet)
        {
            wire.held_back
                .push_back((Instant::now() + wire.delay, bytes));
        }
    }
}

impl NonBlockingSocket<()> for Link {
    fn send_to(&mut self, message: &Message, _: &()) {
        self.send(&Packet::Ggrs(message.clone()));
    }

    fn receive_all_messages(&mut self) -> Vec<((), Message)> {
        let (wire, mut messages, mut buffer) = (&mut *self.wire(), Vec::new(), [0; 4096]);
        while let Some((_, bytes)) = wire
            .held_back
            .pop_front_if(|(due, _)| *due <= Instant::now())
        {
            // It fails until the other peer has started.
            let _ = wire.socket.send(&bytes);
        }
        while let Ok(length) = wire.socket.recv(&mut buffer) {
            match postcard::from_bytes(&buffer[..length]) {
                Ok(Packet::Ggrs(message)) => messages.push(((), message)),
                Ok(Packet::Hash(tick, hash)) => _ = wire.hashes.insert(tick, hash),
                Err(_) => {}
            }
        }
        messages
    }
}
