//! One mob's think. It changes only that mob; what touches others is a [`Decision`].
//!
//! A think that finds nothing must change nothing, not even the random numbers: the pass skips
//! such thinks by the presence grid, which must not show in the state hash.

use super::{
    Mob, MobSettings, Servant,
    attack::is_in_reach,
    component::{Mood, Quarry, Temper},
    decisions::Decision,
    loot::LootIndex,
    pass::Scratch,
    species::{Species, Traits},
};
use crate::{
    Position,
    action::{Failure, Owner, Slot, Target, actor::Actor, intent::Intent, kinds::KindId},
    movement::{MoveArgument, random_cell},
    spatial::{Dead, Faction, Nearby},
    zone::Zones,
};
use bevy_ecs::prelude::*;
use throng_nav::{Area, ClassView, MapId};

const PRIORITY: i8 = -5;
const LONGEST_LEASH: u16 = 30;
const HEEL_RANGE: u16 = 2;
const RECALL_RANGE: u16 = 30;
const STROLL_RANGE: u16 = 12;
const PAUSE_SECONDS: (u32, u32) = (3, 6);
const CALL_SECONDS: u32 = 10;

pub(super) type Living<'w, 's> =
    Query<'w, 's, (&'static Position, Option<&'static Quarry>), Without<Dead>>;

pub(super) struct Surroundings<'a> {
    pub(super) living: &'a Living<'a, 'a>,
    pub(super) nearby: &'a Nearby<'a, 'a>,
    pub(super) zones: &'a Zones,
    pub(super) settings: &'a MobSettings,
    pub(super) loot: &'a LootIndex,
    pub(super) attack: Option<KindId>,
    pub(super) tick_rate: u32,
}

impl Surroundings<'_> {
    /// Whether a scan of this area could find anyone, going by the presence grid.
    #[inline]
    pub(super) fn may_see_enemy(&self, map: MapId, area: Area, faction: Faction) -> bool {
        !self.settings.presence_grid
            || self.nearby.index.map(map).is_some_and(|index| {
                let mut grids = index.presence.iter();
                grids.any(|(other, bits)| {
                    bits.any_in(index.blocks, area) && self.settings.are_enemies(faction, *other)
                })
            })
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

pub(super) struct Brain<'a, 'b> {
    pub(super) actor: &'a mut Actor<'b>,
    pub(super) mob: &'a mut Mob,
    pub(super) temper: &'a mut Temper,
    pub(super) target: Option<Entity>,
    pub(super) position: &'a Position,
    pub(super) faction: Faction,
    pub(super) servant: Option<Servant>,
    pub(super) traits: &'a Traits,
    pub(super) view: ClassView<'a>,
    pub(super) world: &'a Surroundings<'a>,
    pub(super) scratch: &'a mut Scratch,
}

impl Brain<'_, '_> {
    pub(super) fn think(mut self, is_hard: bool) {
        if self.actor.slots.held_until > self.actor.books.now {
            return;
        }
        let before = self.target;
        let is_with_master = match is_hard {
            true => self.choose_target(),
            false => {
                (self.target, self.temper.attacker) = (None, None);
                self.set_item(None);
                self.serve(false)
            }
        };
        if self.target != before {
            self.stop_moving();
            self.decide(Decision::Retarget(self.target));
        }
        match self.target {
            _ if !is_with_master => {}
            Some(target) => self.fight(target),
            None if self.temper.item.is_some() => {}
            None => self.idle(is_hard),
        }
        let has_duties = self.servant.is_some() || self.traits.slaves.is_some();
        if self.target.is_some() || self.temper.item.is_some() || has_duties {
            self.mob.mood = Mood::Busy;
        }
    }

    /// Returns false if the mob is about to die or to be recalled.
    fn choose_target(&mut self) -> bool {
        let (species, cell) = (&self.traits.species, self.position.cell());
        if let Some(target) = self.target {
            let memo = &mut self.temper.memo;
            let steps = std::mem::replace(&mut memo.last_cell, cell).distance(cell);
            memo.leash = memo.leash.saturating_sub(steps).max(species.chase_range);
            let leash = memo.leash;
            self.target = self
                .engageable(target)
                .filter(|&distance| distance <= leash)
                .map(|_| target);
        }
        if let Some(attacker) = self.temper.attacker.take()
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
            None if (species.aggressive || is_summon) && self.temper.item.is_none() => {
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

    /// The distance of a living agent that the mob can hit or walk to.
    fn engageable(&self, other: Entity) -> Option<u16> {
        let (at, _) = self.world.living.get(other).ok()?;
        let distance = self.position.distance(at)?;
        (self.view.connected(self.position.cell(), at.cell()) || self.can_hit(other))
            .then_some(distance)
    }

    fn can_hit(&self, other: Entity) -> bool {
        let (zones, range) = (self.world.zones, self.traits.species.attack_range);
        self.world
            .living
            .get(other)
            .is_ok_and(|(at, _)| is_in_reach(zones, self.position, at, range))
    }

    fn take(&mut self, target: Entity, distance: u16) {
        let leash = fresh_leash(&self.traits.species, distance);
        if distance <= leash {
            self.set_item(None);
            self.target = Some(target);
            (self.temper.memo.leash, self.temper.memo.last_cell) = (leash, self.position.cell());
        }
    }

    /// The nearest visible enemy. Only summons go for those that do not provoke.
    fn scan(&mut self, range: u16, is_summon: bool) -> Option<(Entity, u16)> {
        let (world, spot) = (self.world, self.position.spot);
        let area = Area::around(spot.cell, range);
        if !is_summon && !world.may_see_enemy(spot.map, area, self.faction) {
            self.scratch.scans_skipped += 1;
            return None;
        }
        self.scratch.scans += 1;
        let enemies = world.nearby.unordered(spot.map, area, |entry| {
            (entry.provokes || is_summon)
                && world.settings.are_enemies(self.faction, entry.faction)
                && entry.agent != *self.actor.entity
        });
        let visible = enemies.filter(|enemy| {
            self.view.grid().line_of_sight(spot.cell, enemy.cell)
                || enemy.cell.distance(spot.cell) <= 1
        });
        let ranked = visible
            .filter_map(|enemy| Some((self.engageable(enemy.entity)?, enemy.id, enemy.entity)));
        ranked.min().map(|(distance, _, enemy)| (enemy, distance))
    }

    /// The rules of slaves and summons. Returns whether the mob is with its master.
    fn serve(&mut self, is_hard: bool) -> bool {
        let Some(master) = self.servant.map(Servant::master) else {
            return true;
        };
        let Ok((at, quarry)) = self.world.living.get(master) else {
            self.decide(Decision::Die);
            return false;
        };
        if at.zone != self.position.zone || at.cell().distance(self.position.cell()) > RECALL_RANGE
        {
            self.target = None;
            self.decide(Decision::Teleport(Target::Agent(master)));
            return false;
        }
        if let Some(target) = quarry
            .and_then(|quarry| quarry.0)
            .filter(|_| is_hard && self.target.is_none())
            && let Some(distance) = self.engageable(target)
        {
            self.take(target, distance);
        }
        true
    }

    fn call_slaves(&mut self) {
        let now = self.actor.books.now;
        if self.traits.slaves.is_some()
            && self.servant.is_none()
            && self.temper.memo.next_call <= now
        {
            self.temper.memo.next_call = now + CALL_SECONDS * self.world.tick_rate;
            self.decide(Decision::CallSlaves);
        }
    }

    fn look_for_loot(&mut self) {
        let (species, spot) = (&self.traits.species, self.position.spot);
        let is_free = species.looter && self.target.is_none();
        let items = is_free.then(|| {
            self.world
                .loot
                .in_area(spot.map, Area::around(spot.cell, species.view_range))
        });
        let reachable = items.into_iter().flatten().filter(|item| {
            let is_here = item.cell.distance(spot.cell) <= 1;
            (is_here || species.can_move) && self.view.connected(spot.cell, item.cell)
        });
        // It keeps to the item that it is going for.
        let nearest = reachable.min_by_key(|item| {
            (
                Some(item.entity) != self.temper.item,
                item.cell.distance(spot.cell),
                item.id,
            )
        });
        let nearest = nearest.copied();
        self.set_item(nearest.map(|item| item.entity));
        match nearest {
            Some(item) if item.cell.distance(spot.cell) <= 1 => {
                self.decide(Decision::PickUp(item.entity))
            }
            Some(item) => self.keep_moving(KindId::GO_TO, Target::Cell(item.cell), 1),
            None => {}
        }
    }

    fn set_item(&mut self, item: Option<Entity>) {
        if std::mem::replace(&mut self.temper.item, item) != item {
            self.stop_moving();
        }
    }

    fn fight(&mut self, target: Entity) {
        let (species, books) = (&self.traits.species, self.actor.books);
        if !self.can_hit(target) {
            return self.keep_moving(
                KindId::FOLLOW,
                Target::Agent(target),
                species.attack_range.min(1),
            );
        }
        self.stop_moving();
        let is_own_attack = |(_, intent): (_, Intent)| {
            intent.owner == Owner::Mob
                && books.kinds.get(intent.kind).slots == books.kinds.mask(Slot::HANDS)
        };
        if let Some(attack) = self
            .world
            .attack
            .filter(|_| species.can_attack && !self.actor.intents().any(is_own_attack))
        {
            let intent =
                Intent::new(attack, Owner::Mob, PRIORITY).aimed_at(Some(Target::Agent(target)));
            let _ = self.actor.request(intent, Some(self.traits.attack.clone()));
            if species.assist && self.temper.memo.next_recruit <= books.now {
                self.temper.memo.next_recruit = books.now + self.world.tick_rate;
                self.decide(Decision::Recruit(target));
            }
        }
    }

    fn idle(&mut self, is_hard: bool) {
        let (now, species) = (self.actor.books.now, &self.traits.species);
        if let Some(master) = self.servant.map(Servant::master) {
            let is_far = |(at, _): (&Position, _)| {
                self.position
                    .distance(at)
                    .is_none_or(|distance| distance > HEEL_RANGE)
            };
            if self.world.living.get(master).is_ok_and(is_far) {
                self.keep_moving(KindId::GO_TO, Target::Agent(master), HEEL_RANGE);
            }
        } else if self.is_moving() {
            (self.mob.mood, self.mob.wake) = (Mood::Strolling, u32::MAX);
        } else if self.mob.wake <= now && species.can_move && species.wanders {
            self.set_off(is_hard);
        } else {
            if self.mob.wake == u32::MAX || self.mob.wake <= now {
                self.pause();
            }
            self.mob.mood = Mood::Calm;
        }
    }

    fn pause(&mut self) {
        let (min, max) = (
            PAUSE_SECONDS.0 * self.world.tick_rate,
            PAUSE_SECONDS.1 * self.world.tick_rate,
        );
        let pause = self.actor.agent.rng.between(min, max);
        (self.mob.mood, self.mob.wake) = (Mood::Calm, self.actor.books.now.saturating_add(pause));
    }

    /// A lazy mob mostly pauses again, and now and then goes home.
    fn set_off(&mut self, is_hard: bool) {
        let (cell, rng) = (self.position.cell(), &mut self.actor.agent.rng);
        let whim = if is_hard { 1 } else { rng.below(20) };
        if let (0, Some(zone)) = (whim, self.temper.home_zone) {
            self.decide(Decision::Teleport(Target::InZone(
                zone,
                self.temper.memo.home,
            )));
        } else if whim <= 5
            && let Ok(goal) = random_cell(self.view, cell, Area::around(cell, STROLL_RANGE), rng)
        {
            self.keep_moving(KindId::GO_TO, Target::Cell(goal), 0);
            (self.mob.mood, self.mob.wake) = (Mood::Strolling, u32::MAX);
            return;
        }
        self.pause();
    }

    fn is_moving(&self) -> bool {
        self.actor.intents().any(|(_, intent)| is_own_move(&intent))
    }

    /// Starts a move unless the mob has one.
    fn keep_moving(&mut self, kind: KindId, target: Target, range: u16) {
        if self.traits.species.can_move && !self.is_moving() {
            let mut intent = Intent::new(kind, Owner::Mob, PRIORITY).aimed_at(Some(target));
            intent.argument = MoveArgument {
                stays_in_zone: true,
                ..MoveArgument::within(range)
            }
            .pack();
            let _ = self.actor.request(intent, None);
        }
    }

    fn stop_moving(&mut self) {
        self.actor.end_where(Failure::Cancelled, is_own_move);
    }

    fn decide(&mut self, decision: Decision) {
        self.scratch
            .decided
            .push((self.actor.agent.id, *self.actor.entity, decision));
    }
}

fn is_own_move(intent: &Intent) -> bool {
    intent.owner == Owner::Mob && intent.kind.is_move()
}
