//! One mob's think. It changes only that mob; what touches others is a [`Decision`].
//!
//! A think that finds nothing must change nothing, not even the random numbers: the pass skips
//! such thinks by the presence grid, which must not show in the state hash.

use super::{
    Mob, MobSettings, Servant,
    component::{MobState, MobTarget, Mood},
    decisions::Decision,
    loot::LootIndex,
    species::{Species, Traits},
};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_throng_ability::sense::Senses;
use bevy_throng_core::{
    Position,
    action::{Failure, Target, Task},
    brain::{Intent, Thinker},
    movement::{Follow, GoTo, Motion},
    nav::{Area, Cell, ClassView},
    spatial::{Dead, Enmity, Faction, Nearby, Neighbor},
    zone::Zones,
};

const LONGEST_LEASH: u16 = 30;
/// How far off a move can end that is to be in sight.
const LONGEST_SIGHT: u16 = 31;
const HEEL_RANGE: u16 = 2;
const RECALL_RANGE: u16 = 30;
const STROLL_RANGE: u16 = 12;
const PAUSE_SECONDS: (u32, u32) = (3, 6);
const HEEL_PAUSE_SECONDS: u32 = 5;
const CALL_SECONDS: u32 = 10;

pub(super) type Living<'w, 's> = Query<
    'w,
    's,
    (
        &'static Position,
        &'static Motion,
        Option<&'static MobTarget>,
    ),
    Without<Dead>,
>;

pub(super) struct Surroundings<'a> {
    pub(super) living: &'a Living<'a, 'a>,
    pub(super) nearby: &'a Nearby<'a, 'a>,
    pub(super) senses: &'a Senses<'a, 'a>,
    pub(super) zones: &'a Zones,
    pub(super) settings: &'a MobSettings,
    pub(super) enmity: &'a Enmity,
    pub(super) loot: &'a LootIndex,
    pub(super) frozen: &'a Query<'a, 'a, (), With<Disabled>>,
    pub(super) tick_rate: u32,
}

impl Surroundings<'_> {
    /// Whether a scan of this area could find anyone, going by the presence grid.
    #[inline]
    pub(super) fn may_see_enemy(&self, from: &Position, range: u16, faction: Faction) -> bool {
        let is_enemy = |other| self.enmity.are_enemies(faction, other);
        !self.settings.presence_grid || self.nearby.may_find_provoking(from, range, is_enemy)
    }
}

/// How far a target that is taken at this distance can get away at first.
pub(super) fn fresh_leash(species: &Species, distance: u16) -> u16 {
    let slack = species
        .chase_range
        .saturating_add(distance)
        .min(LONGEST_LEASH);
    slack.max(species.chase_range)
}

pub(super) struct MobTurn<'a, 'b> {
    pub(super) agent: &'a mut Thinker<'b, Mob>,
    pub(super) mob: &'a mut Mob,
    pub(super) state: &'a mut MobState,
    pub(super) target: Option<Entity>,
    pub(super) position: &'a Position,
    pub(super) faction: Faction,
    pub(super) servant: Option<Servant>,
    pub(super) traits: &'a Traits,
    pub(super) view: ClassView<'a>,
    pub(super) world: &'a Surroundings<'a>,
}

impl MobTurn<'_, '_> {
    pub(super) fn think(mut self, is_hard: bool) {
        if self.agent.is_stunned() {
            return;
        }
        let before = self.target;
        let is_with_master = match is_hard {
            true => self.choose_target(),
            false => {
                (self.target, self.state.attacker) = (None, None);
                self.set_item(None);
                self.serve(false)
            }
        };
        if self.target != before {
            self.stop_moving();
            self.agent.decide(Decision::Retarget(self.target));
        }
        match self.target {
            _ if !is_with_master => {}
            Some(target) => self.fight(target),
            None if self.state.item.is_some() => {}
            None => self.idle(is_hard),
        }
        let has_duties = self.servant.is_some() || self.traits.slaves.is_some();
        if self.target.is_some() || self.state.item.is_some() || has_duties {
            self.mob.mood = Mood::Busy;
        }
    }

    /// Returns false if the mob is about to die or to be recalled.
    fn choose_target(&mut self) -> bool {
        let (species, cell) = (&self.traits.species, self.position.cell());
        if let Some(target) = self.target {
            let memo = &mut self.state.memo;
            let steps = std::mem::replace(&mut memo.last_cell, cell).distance(cell);
            memo.leash = memo.leash.saturating_sub(steps).max(species.chase_range);
            let leash = memo.leash;
            self.target = self
                .engageable(target)
                .filter(|&distance| distance <= leash)
                .map(|_| target);
        }
        if let Some(attacker) = self.state.attacker.take()
            && let Some(distance) = self.engageable(attacker)
        {
            let present = self.target.and_then(|target| self.engageable(target));
            if present.is_none_or(|present| species.retarget_when_hit && distance < present) {
                self.take(attacker, distance);
            }
        }
        if !self.serve(true) {
            return false;
        }
        self.call_slaves();
        self.look_for_loot();
        let is_summon = matches!(self.servant, Some(Servant::Summon(_)));
        let found = match self.target {
            None if (species.aggressive || is_summon) && self.state.item.is_none() => {
                self.scan(species.view_range, is_summon)
            }
            Some(target) if species.change_chase && !self.can_hit(target) => {
                self.scan(species.attack_range, is_summon)
            }
            _ => None,
        };
        found
            .into_iter()
            .for_each(|(enemy, distance)| self.take(enemy, distance));
        true
    }

    /// The distance of a living agent that the mob can hit, or walk to where it can.
    fn engageable(&self, other: Entity) -> Option<u16> {
        let (at, ..) = self.world.living.get(other).ok()?;
        let distance = self.world.zones.distance(self.position, at)?;
        let cell = at.cell();
        (self.can_walk_to(cell) || self.can_hit(other) || self.can_get_in_range(cell))
            .then_some(distance)
    }

    /// Whether the regions let it stand where it could hit what is on a cell, as from a shore.
    fn can_get_in_range(&self, target: Cell) -> bool {
        let (species, class) = (&self.traits.species, self.agent.motion.class());
        let (own, range) = (
            self.position.cell(),
            species.attack_range.min(LONGEST_SIGHT),
        );
        let grid = self.view.grid();
        let around = grid
            .size()
            .clip(Area::around(target, range + u16::from(class.side()) - 1));
        let is_post = |cell: Cell| {
            let edge = class.footprint(cell).nearest_to(target);
            edge.distance(target) <= range
                && self.view.connected(own, cell)
                && grid.line_of_sight(edge, target)
        };
        species.can_move
            && species.can_attack
            && around.into_iter().flat_map(Area::cells).any(is_post)
    }

    /// Whether the regions let it stand on the cell, or if it is wide, beside it.
    fn can_walk_to(&self, cell: Cell) -> bool {
        let (own, side) = (self.position.cell(), self.agent.motion.class().side());
        match side {
            1 => self.view.connected(own, cell),
            _ => Area::around(cell, side.into())
                .cells()
                .any(|near| self.view.connected(own, near) && self.view.is_in_range(near, cell, 1)),
        }
    }

    fn can_hit(&self, other: Entity) -> bool {
        let (zones, attack) = (self.world.zones, self.traits.attack);
        self.world.living.get(other).is_ok_and(|(at, motion, _)| {
            attack.reaches(zones, [(self.position, self.agent.motion), (at, motion)])
        })
    }

    fn take(&mut self, target: Entity, distance: u16) {
        let leash = fresh_leash(&self.traits.species, distance);
        if distance <= leash {
            self.set_item(None);
            self.target = Some(target);
            (self.state.memo.leash, self.state.memo.last_cell) = (leash, self.position.cell());
        }
    }

    /// The nearest visible enemy. Only summons go for those that do not provoke.
    fn scan(&mut self, range: u16, is_summon: bool) -> Option<(Entity, u16)> {
        let (world, spot) = (self.world, self.position.spot());
        if !is_summon && !world.may_see_enemy(self.position, range, self.faction) {
            self.agent.scratch.scans_skipped += 1;
            return None;
        }
        self.agent.scratch.scans += 1;
        let is_enemy = |faction| world.enmity.are_enemies(self.faction, faction);
        let rank = |enemy: Neighbor| {
            let is_seen = match world.senses.eye(self.agent.entity()) {
                Some(eye) => eye.sees(self.view.grid(), enemy.footprint()),
                None => self.view.grid().line_of_sight(spot.cell, enemy.cell),
            };
            (is_seen && enemy.entity != self.agent.entity()).then_some(())?;
            Some((self.engageable(enemy.entity)?, enemy.id, enemy.entity))
        };
        let (nearby, from) = (world.nearby, self.position);
        let nearest = match is_summon {
            true => nearby.scan(from, range, is_enemy).filter_map(rank).min(),
            false => nearby
                .scan_provoking(from, range, is_enemy)
                .filter_map(rank)
                .min(),
        };
        nearest.map(|(distance, _, enemy)| (enemy, distance))
    }

    /// The rules of slaves and summons. Returns whether the mob is with its master.
    fn serve(&mut self, is_hard: bool) -> bool {
        let Some(master) = self.servant.map(Servant::master) else {
            return true;
        };
        let Ok((at, _, mob_target)) = self.world.living.get(master) else {
            // The servant of a frozen master stands and waits.
            if !self.world.frozen.contains(master) {
                self.agent.decide(Decision::Die);
            }
            return false;
        };
        if at.zone() != self.position.zone()
            || at.cell().distance(self.position.cell()) > RECALL_RANGE
        {
            self.target = None;
            self.agent.decide(Decision::Teleport(Target::Agent(master)));
            return false;
        }
        if let Some(target) = mob_target
            .and_then(|mob_target| mob_target.0)
            .filter(|_| is_hard && self.target.is_none())
            && let Some(distance) = self.engageable(target)
        {
            self.take(target, distance);
        }
        true
    }

    fn call_slaves(&mut self) {
        let now = self.agent.tick();
        if self.traits.slaves.is_some()
            && self.servant.is_none()
            && self.state.memo.next_call <= now
        {
            self.state.memo.next_call = now + CALL_SECONDS * self.world.tick_rate;
            self.agent.decide(Decision::CallSlaves);
        }
    }

    fn look_for_loot(&mut self) {
        let (species, spot) = (&self.traits.species, self.position.spot());
        let is_free = species.looter && self.target.is_none();
        let items = is_free.then(|| {
            self.world
                .loot
                .in_area(spot.map, Area::around(spot.cell, species.view_range))
        });
        let view = self.view;
        let is_beside = |cell| view.is_in_range(spot.cell, cell, 1);
        let reachable = items.into_iter().flatten().filter(|item| {
            (species.can_move || is_beside(item.cell)) && self.can_walk_to(item.cell)
        });
        // It keeps to the item that it is going for.
        let nearest = reachable.min_by_key(|item| {
            (
                Some(item.entity) != self.state.item,
                item.cell.distance(spot.cell),
                item.id,
            )
        });
        let nearest = nearest.copied();
        self.set_item(nearest.map(|item| item.entity));
        match nearest {
            Some(item) if is_beside(item.cell) => self.agent.decide(Decision::PickUp(item.entity)),
            Some(item) => self.keep_moving(GoTo::new(item.cell).within(1).in_own_zone()),
            None => {}
        }
    }

    fn set_item(&mut self, item: Option<Entity>) {
        if std::mem::replace(&mut self.state.item, item) != item {
            self.stop_moving();
        }
    }

    fn fight(&mut self, target: Entity) {
        let (species, now) = (&self.traits.species, self.agent.tick());
        if !self.can_hit(target) {
            // A route to beside the target is found soonest, and the mob stops once it can hit.
            let mut range = species.attack_range.min(1);
            let at = self.world.living.get(target).map(|(at, ..)| at.cell());
            if species.attack_range > range && at.is_ok_and(|cell| !self.can_walk_to(cell)) {
                range = species.attack_range;
                self.agent
                    .cancel(|own| own.is_move() && own.range() < range);
            }
            return self.keep_moving(Follow::new(target, range).in_sight().in_own_zone());
        }
        self.stop_moving();
        if species.can_attack && self.agent.own_intents().all(|(_, own)| own.is_move()) {
            let _ = self
                .agent
                .act(&self.traits.attack, Some(Target::Agent(target)));
            if species.assist && self.state.memo.next_recruit <= now {
                self.state.memo.next_recruit = now + self.world.tick_rate;
                self.agent.decide(Decision::Recruit(target));
            }
        }
    }

    fn idle(&mut self, is_hard: bool) {
        let (now, species) = (self.agent.tick(), &self.traits.species);
        if let Some(master) = self.servant.map(Servant::master) {
            self.heel(master);
        } else if self.is_moving() {
            (self.mob.mood, self.mob.wake) = (Mood::Strolling, u32::MAX);
        } else if self.mob.wake <= now && species.can_move && species.wanders && !self.is_occupied()
        {
            self.set_off(is_hard);
        } else {
            if self.mob.wake == u32::MAX || self.mob.wake <= now {
                self.pause();
            }
            self.mob.mood = Mood::Calm;
        }
    }

    /// One that has failed to reach its master tries again after a pause, or when a way has opened.
    fn heel(&mut self, master: Entity) {
        let Ok((at, motion, _)) = self.world.living.get(master) else {
            return;
        };
        let (own, now, slots) = (self.position.cell(), self.agent.tick(), self.agent.slots());
        let nearest = motion.class().footprint(at.cell()).nearest_to(own);
        if self.is_moving() || self.view.is_in_range(own, nearest, HEEL_RANGE) {
            return;
        }
        let is_open_again =
            slots.last_failure() == Some(Failure::Unreachable) && self.can_walk_to(nearest);
        if slots.failures_in_a_row() == 0 || is_open_again || self.state.memo.next_call <= now {
            self.state.memo.next_call = now + HEEL_PAUSE_SECONDS * self.world.tick_rate;
            self.keep_moving(GoTo::new(master).within(HEEL_RANGE));
        }
    }

    fn pause(&mut self) {
        let (min, max) = (
            PAUSE_SECONDS.0 * self.world.tick_rate,
            PAUSE_SECONDS.1 * self.world.tick_rate,
        );
        let pause = self.agent.rng().between(min, max);
        (self.mob.mood, self.mob.wake) = (Mood::Calm, self.agent.tick().saturating_add(pause));
    }

    /// A lazy mob mostly pauses again, and now and then goes home.
    fn set_off(&mut self, is_hard: bool) {
        let whim = if is_hard {
            1
        } else {
            self.agent.rng().below(20)
        };
        if let (0, Some(zone)) = (whim, self.state.home_zone) {
            self.agent.decide(Decision::Teleport(Target::InZone(
                zone,
                self.state.memo.home,
            )));
        } else if whim <= 5
            && let Ok(goal) = self.agent.random_cell(self.world.zones, STROLL_RANGE)
        {
            self.keep_moving(GoTo::new(goal).in_own_zone());
            (self.mob.mood, self.mob.wake) = (Mood::Strolling, u32::MAX);
            return;
        }
        self.pause();
    }

    /// Whether a mind or an order has something for it to do.
    fn is_occupied(&self) -> bool {
        self.agent.intents().count() > self.agent.own_intents().count()
    }

    fn is_moving(&self) -> bool {
        self.agent.own_intents().any(|(_, own)| own.is_move())
    }

    /// Starts a move unless the mob has one.
    fn keep_moving(&mut self, way: impl Into<Task>) {
        if self.traits.species.can_move && !self.is_moving() {
            let _ = self.agent.start(way);
        }
    }

    fn stop_moving(&mut self) {
        self.agent.cancel(Intent::is_move);
    }
}
