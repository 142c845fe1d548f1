//! The bodies of the fuzz targets for saves and replays, which the property tests share.

use crate::{Sim, config};
use bevy_throng::{prelude::*, run_tick, save::Ids, state::Scope};
use std::{cell::RefCell, path::Path};
use throng_scenes::{Playback, Rules};

/// Gives the bytes of a save the length and the checksum that they should have.
pub fn resealed(bytes: &[u8]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    let length = bytes.len();
    if length >= 32 {
        bytes[16..24].copy_from_slice(&(length as u64).to_le_bytes());
        let (body, checksum) = bytes.split_at_mut(length - 8);
        checksum.copy_from_slice(&xxhash_rust::xxh3::xxh3_64(body).to_le_bytes());
    }
    bytes
}

/// Small saves of every scene and scope.
pub fn sample_saves() -> Vec<Save> {
    let saves = Rules::NAMED.iter().flat_map(|&(_, rules)| {
        let mut sim = Sim::scene(&config(rules, 8, 1));
        sim.hurry(150);
        let (zone, agent) = (sim.zones()[0], sim.agents()[0]);
        let world = sim.world();
        [
            Save::of_world(world),
            Save::of_zone(world, zone),
            Save::of_agent(world, agent),
        ]
    });
    saves.map(Result::unwrap).collect()
}

/// Loads saves into one app, which is too slow to make for each.
struct SaveLoader {
    sim: Sim,
    clean: Save,
}

impl Default for SaveLoader {
    fn default() -> Self {
        let mut sim = Sim::empty();
        let zone = sim.world().spawn(Zone::new(Grid::open(8, 8).unwrap())).id();
        sim.world()
            .spawn((Agent::at(Cell::new(1, 1)).in_zone(zone), Mind::wander()));
        let clean = sim.save();
        sim.load(&clean);
        Self { sim, clean }
    }
}

impl SaveLoader {
    fn try_bytes(&mut self, bytes: &[u8]) -> bool {
        let Ok(save) = Save::from_bytes(resealed(bytes)) else {
            return false;
        };
        let (zone, before) = (self.sim.zone, self.sim.hash());
        let world = self.sim.world();
        let loaded = match save.scope() {
            Scope::World => save.load_world(world),
            Scope::Zone => save.load_zone(world, Ids::New),
            _ => save.load_agent(world, Ids::New, zone, Cell::new(2, 2)),
        };
        if loaded.is_err() {
            assert_eq!(self.sim.hash(), before);
            return false;
        }
        (0..3).for_each(|_| run_tick(world));
        self.sim.load(&self.clean);
        self.sim.run(1);
        true
    }
}

/// Whatever passes the checksum is refused and changes nothing, or runs without a panic. Returns
/// whether it ran.
pub fn save(bytes: &[u8]) -> bool {
    thread_local!(static LOADER: RefCell<Option<SaveLoader>> = const { RefCell::new(None) });
    // Taken out, so that one that has panicked is not used again.
    let mut loader = LOADER.take().unwrap_or_default();
    let has_run = loader.try_bytes(bytes);
    LOADER.set(Some(loader));
    has_run
}

/// Reads a replay. Its commands run in the scenes, which the soak test covers.
pub fn replay(bytes: &[u8]) {
    match Playback::parse(Path::new("fuzzed.replay"), bytes) {
        Ok(playback) => assert!(!playback.is_over()),
        Err(error) => assert!(error.to_string().starts_with("fuzzed.replay:")),
    }
}
