//! A map server's think pass as it is usually written: a hash map of mobs, two timers, and a scan
//! for every mob. Each of the plugin's three savings can be switched on by itself.

use bevy_throng::{
    mob::Species,
    nav::{Area, Cell, Grid, MoveClass},
};
use std::collections::HashMap;

#[derive(Clone, Copy, Default)]
pub struct Savings {
    pub dense_storage: bool,
    pub one_scheduler: bool,
    pub presence_grid: bool,
}

/// A position in [`Scene::players`], which is in order of id.
pub type PlayerIndex = usize;

#[derive(Clone, Default)]
pub struct PlainMob {
    pub species: usize,
    pub zone: usize,
    pub cell: Cell,
    pub target: Option<PlayerIndex>,
    pub attacker: Option<PlayerIndex>,
    leash: u16,
    last_cell: Cell,
}

pub struct PlainZone {
    pub grid: Grid,
    has_player: bool,
    /// Who stands in each 8 × 8 block: a player, or `None` for a mob.
    blocks: Vec<Vec<Option<PlayerIndex>>>,
    players_in_block: Vec<u16>,
}

impl PlainZone {
    pub fn new(grid: Grid) -> Self {
        let count = usize::from(grid.size().width().div_ceil(8))
            * usize::from(grid.size().height().div_ceil(8));
        Self {
            grid,
            has_player: false,
            blocks: vec![Vec::new(); count],
            players_in_block: vec![0; count],
        }
    }

    pub fn clear(&mut self) {
        self.has_player = false;
        self.blocks.iter_mut().for_each(Vec::clear);
        self.players_in_block.fill(0);
    }

    pub fn enter(&mut self, cell: Cell, player: Option<PlayerIndex>) {
        for block in self.blocks_of(Area::around(cell, 0)) {
            self.blocks[block].push(player);
            self.players_in_block[block] += u16::from(player.is_some());
        }
        self.has_player |= player.is_some();
    }

    fn blocks_of(&self, Area { min, max }: Area) -> impl Iterator<Item = usize> + use<> {
        let (last, columns) = (
            self.grid.size().area(0).max,
            usize::from(self.grid.size().width().div_ceil(8)),
        );
        let (left, right) = (usize::from(min.x / 8), usize::from(max.x.min(last.x) / 8));
        (min.y / 8..=max.y.min(last.y) / 8).flat_map(move |row| {
            (left..=right).map(move |column| usize::from(row) * columns + column)
        })
    }
}

/// What the server's other code keeps up to date, outside the timing.
pub struct Scene {
    pub species: Vec<Species>,
    pub zones: Vec<PlainZone>,
    /// Zone and cell.
    pub players: Vec<(usize, Cell)>,
}

pub struct PlainPass {
    savings: Savings,
    by_id: HashMap<usize, Box<PlainMob>>,
    dense: Vec<PlainMob>,
}

impl PlainPass {
    pub fn new(savings: Savings, mobs: usize) -> Self {
        let (in_map, in_row) = if savings.dense_storage {
            (0, mobs)
        } else {
            (mobs, 0)
        };
        let by_id = (0..in_map).map(|id| (id, Box::default())).collect();
        Self {
            savings,
            by_id,
            dense: vec![PlainMob::default(); in_row],
        }
    }

    pub fn mob(&mut self, id: usize) -> &mut PlainMob {
        match self.by_id.get_mut(&id) {
            Some(mob) => mob,
            None => &mut self.dense[id],
        }
    }

    pub fn think(&mut self, scene: &Scene, tick: usize) {
        let Savings {
            one_scheduler,
            presence_grid,
            ..
        } = self.savings;
        let is_awake = |mob: &PlainMob| scene.zones[mob.zone].has_player;
        self.for_each(|id, mob| match is_awake(mob) {
            true => mob.think_hard(scene, presence_grid),
            false if one_scheduler && (id + tick).is_multiple_of(10) => mob.think_lazily(),
            false => {}
        });
        if !one_scheduler && tick.is_multiple_of(10) {
            self.for_each(|_, mob| {
                if !is_awake(mob) {
                    mob.think_lazily();
                }
            });
        }
    }

    fn for_each(&mut self, mut visit: impl FnMut(usize, &mut PlainMob)) {
        self.by_id.iter_mut().for_each(|(&id, mob)| visit(id, mob));
        self.dense
            .iter_mut()
            .enumerate()
            .for_each(|(id, mob)| visit(id, mob));
    }
}

impl PlainMob {
    fn think_lazily(&mut self) {
        (self.target, self.attacker) = (None, None);
    }

    fn think_hard(&mut self, scene: &Scene, has_grid: bool) {
        let species = &scene.species[self.species];
        if let Some(target) = self.target {
            let steps = std::mem::replace(&mut self.last_cell, self.cell).distance(self.cell);
            self.leash = self.leash.saturating_sub(steps).max(species.chase_range);
            self.target = self
                .distance(scene, target)
                .filter(|&distance| distance <= self.leash)
                .map(|_| target);
        }
        if let Some(attacker) = self.attacker.take()
            && let Some(distance) = self.distance(scene, attacker)
        {
            let present = self.target.and_then(|target| self.distance(scene, target));
            if present.is_none_or(|present| species.retarget_when_hit && distance < present) {
                self.take(species, attacker, distance);
            }
        }
        let range = match self.target.and_then(|target| self.distance(scene, target)) {
            None if species.aggressive => species.view_range,
            Some(distance) if species.change_chase && distance > species.attack_range => {
                species.attack_range
            }
            _ => return,
        };
        let (zone, area) = (&scene.zones[self.zone], Area::around(self.cell, range));
        if has_grid
            && zone
                .blocks_of(area)
                .all(|block| zone.players_in_block[block] == 0)
        {
            return;
        }
        let players = zone
            .blocks_of(area)
            .flat_map(|block| zone.blocks[block].iter().flatten());
        let seen = players.filter_map(|&player| {
            let distance = self
                .distance(scene, player)
                .filter(|&distance| distance <= range)?;
            (distance <= 1 || zone.grid.line_of_sight(self.cell, scene.players[player].1))
                .then_some((distance, player))
        });
        if let Some((distance, player)) = seen.min() {
            self.take(species, player, distance);
        }
    }

    /// Of a player who is in the mob's zone and can be reached.
    fn distance(&self, scene: &Scene, player: PlayerIndex) -> Option<u16> {
        let (zone, cell) = scene.players[player];
        let view = scene.zones[zone].grid.view(MoveClass::WALKER)?;
        let distance = cell.distance(self.cell);
        (zone == self.zone && (distance <= 1 || view.connected(self.cell, cell)))
            .then_some(distance)
    }

    fn take(&mut self, species: &Species, player: PlayerIndex, distance: u16) {
        let leash = (species.chase_range + distance).min(30);
        if distance <= leash {
            (self.target, self.leash, self.last_cell) = (Some(player), leash, self.cell);
        }
    }
}
