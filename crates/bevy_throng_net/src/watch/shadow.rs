//! What the clients believe of each watched agent. It is the same for all who see it, so its news is
//! written once.

use super::Audience;
use crate::crowd::{
    frame::{Change, append},
    walker::{Path, Walker, start_of},
};
use bevy_ecs::{
    entity::EntityHashMap, entity_disabling::Disabled, prelude::*, schedule::ScheduleConfigs,
    system::ScheduleSystem,
};
use bevy_throng::{
    nav::{Direction, RouteStep},
    prelude::*,
    sense::{FogOfWar, FogView, Seen},
    spatial::{Dead, Faction, Interest},
};
use serde::Serialize;
use smallvec::SmallVec;

/// A longer route is sent in parts. Most of it would be walked out of sight.
const MOST_STEPS_SENT: usize = 96;

/// After a route that was given up almost at once, so many single steps are sent: a chaser's routes
/// would cost more than its steps.
const STEPS_OF_DISTRUST: u8 = 4;

#[derive(Resource, Default)]
pub(crate) struct Shadows {
    pub(super) all: Vec<Option<Shadow>>,
    numbers: EntityHashMap<u32>,
    free: Vec<u32>,
    /// Those that this tick has made.
    fresh: Vec<u32>,
    /// Counts surveys.
    pub(super) round: u64,
    last_tick: u32,
}

pub(super) struct Shadow {
    pub(super) entity: Entity,
    id: AgentId,
    pub(super) zone: Entity,
    pub(super) walker: Walker,
    pub(super) faction: Faction,
    /// Its zone has fog, in which a route would give away where it goes.
    keeps_route_secret: bool,
    runs: bool,
    gesture: (Option<Clip>, Option<Cell>),
    is_dead: bool,
    components: SmallVec<[(u8, SmallVec<[u8; 16]>); 3]>,
    /// Steps that the clients have foreseen since the last correction.
    foreseen: u8,
    distrust: u8,
    /// The last survey that found it.
    pub(super) round: u64,
    /// The last frame that had it already.
    pub(super) frame: u64,
    /// This tick's changes.
    pub(super) news: Vec<u8>,
}

impl Shadow {
    fn new(entity: Entity, id: AgentId, zone: Entity) -> Self {
        Self {
            entity,
            id,
            zone,
            walker: Walker::default(),
            faction: Faction::default(),
            keeps_route_secret: false,
            runs: false,
            gesture: (None, None),
            is_dead: false,
            components: SmallVec::new(),
            foreseen: 0,
            distrust: 0,
            round: 0,
            frame: 0,
            news: Vec::new(),
        }
    }

    pub(super) fn is_perceived_by(
        &self,
        (avatar, faction): (Entity, Faction),
        fog: FogView,
    ) -> bool {
        let mut cells = self.walker.class.footprint(self.walker.cell).cells();
        self.faction == faction && faction != Faction::NEUTRAL
            || self.entity == avatar
            || cells.any(|cell| fog.seen(cell) == Seen::Now)
    }

    /// All that a client needs who has not seen it.
    pub(super) fn introduce(&self, tick: u32, changes: &mut Vec<u8>) {
        let Walker {
            cell,
            pace,
            class,
            ref path,
            ..
        } = self.walker;
        let (left, runs) = (left_of(self.walker.end, tick), self.runs);
        let all = [
            Some(Change::Enter(self.id)),
            Some(Change::Place(cell, left, &path.0)),
            (pace != 0 || runs).then_some(Change::Pace { pace, runs }),
            (class != MoveClass::default()).then(|| Change::Body(class.with_side(1), class.side())),
            (self.gesture != (None, None))
                .then_some(Change::Gesture(self.gesture.0, self.gesture.1)),
            self.is_dead.then_some(Change::Dead(true)),
        ];
        let components = self
            .components
            .iter()
            .map(|(number, bytes)| Change::Component(*number, Some(bytes)));
        all.into_iter()
            .flatten()
            .chain(components)
            .for_each(|change| append(changes, change));
    }

    pub(super) fn set_component(&mut self, number: u8, value: Option<&impl Serialize>) {
        let bytes = value.and_then(|value| postcard::to_extend(value, SmallVec::new()).ok());
        let old = self.components.iter().position(|own| own.0 == number);
        if old.map(|old| self.components.swap_remove(old).1) != bytes {
            append(&mut self.news, Change::Component(number, bytes.as_deref()));
        }
        self.components.extend(bytes.map(|bytes| (number, bytes)));
    }

    fn tell(&mut self, change: Change, tick: u32) {
        self.walker.apply(change, tick);
        append(&mut self.news, change);
    }

    /// The walker after this tick, if the clients were told this and nothing else.
    fn foresee(&self, change: Option<Change>, tick: u32, grid: &Grid) -> Walker {
        let mut walker = self.walker.clone();
        change
            .into_iter()
            .for_each(|change| walker.apply(change, tick));
        walker.walk(tick, grid, |_| {});
        walker
    }

    fn follow(&mut self, cell: Cell, motion: &Motion, tick: u32, grid: &Grid) {
        let class = motion.class();
        if class != self.walker.class {
            self.tell(Change::Body(class.with_side(1), class.side()), tick);
        }
        let foreseen = self.foresee(None, tick, grid);
        if foreseen.cell == cell {
            self.foreseen = self
                .foreseen
                .saturating_add((cell != self.walker.cell).into());
            self.walker = foreseen;
            return;
        }
        let (pace, runs) = (motion.pace(), motion.is_running());
        if (pace, runs) != (self.walker.pace, self.runs) {
            self.runs = runs;
            self.tell(Change::Pace { pace, runs }, tick);
        }
        let was_given_up = !self.walker.path.0.is_empty() && std::mem::take(&mut self.foreseen) < 2;
        self.distrust = if was_given_up {
            STEPS_OF_DISTRUST
        } else {
            self.distrust.saturating_sub(1)
        };
        self.foreseen = 0;
        self.correct(cell, motion, tick, grid);
    }

    /// Sends the shortest change that puts the clients right.
    fn correct(&mut self, cell: Cell, motion: &Motion, tick: u32, grid: &Grid) {
        let ahead =
            motion
                .route()
                .steps()
                .take(if self.distrust == 0 && !self.keeps_route_secret {
                    MOST_STEPS_SENT
                } else {
                    0
                });
        let ahead = ahead.map_while(|step| match step {
            RouteStep::Walk(way) => Some(way),
            _ => None,
        });
        let first = Direction::ALL
            .into_iter()
            .find(|&way| self.walker.cell.toward(way, 1) == cell);
        let (mut rest, mut whole) = (Path::default(), Path::default());
        first.into_iter().for_each(|way| whole.push(way));
        for way in ahead {
            rest.push(way);
            whole.push(way);
        }
        let left = left_of(motion.step_end(), tick);
        let changes = [
            (cell == self.walker.cell).then_some(Change::Route(&[])),
            first
                .filter(|_| rest.0.is_empty())
                .map(|way| Change::Step(way as u8)),
            first.map(|_| Change::Route(&whole.0)),
            Some(Change::Place(cell, left, &rest.0)),
            Some(Change::Place(cell, left, &[])),
        ];
        for change in changes.into_iter().flatten() {
            let walker = self.foresee(Some(change), tick, grid);
            // A wrong time would spoil the steps to come, and matters little if none is.
            if walker.cell == cell
                && (walker.path.0.is_empty() || left_of(walker.end, tick) == left)
            {
                self.walker = walker;
                return append(&mut self.news, change);
            }
        }
    }
}

fn left_of(end: u64, tick: u32) -> u32 {
    end.saturating_sub(start_of(tick)).min(u32::MAX.into()) as u32
}

impl Shadows {
    fn add(&mut self, shadow: Shadow) -> u32 {
        let number = self.free.pop().unwrap_or_else(|| {
            self.all.push(None);
            self.all.len() as u32 - 1
        });
        self.numbers.insert(shadow.entity, number);
        self.all[number as usize] = Some(shadow);
        self.fresh.push(number);
        number
    }

    /// Forgets those that the last survey did not find, of which every client has been told.
    fn begin_round(&mut self) {
        for (number, slot) in (0..).zip(&mut self.all) {
            if let Some(lost) = slot.take_if(|shadow| shadow.round != self.round) {
                self.numbers.remove(&lost.entity);
                self.free.push(number);
            }
        }
        if self.numbers.is_empty() {
            (self.all, self.free) = Default::default();
        }
        self.fresh.clear();
        self.round += 1;
    }
}

pub(super) fn survey(
    (mut audience, mut shadows): (ResMut<Audience>, ResMut<Shadows>),
    mut interest: Interest,
    (agents, zones, clock): (Agents, Res<Zones>, Res<TickClock>),
    bodies: Query<(&Agent, Ref<Position>, &Motion, Has<Dead>, Option<&Faction>)>,
    fogged: Query<(), (With<FogOfWar>, Allow<Disabled>)>,
    avatars: Query<(&Agent, &Position), Allow<Disabled>>,
) {
    let _span = tracing::info_span!("survey").entered();
    let tick = clock.tick();
    let has_jumped = std::mem::replace(&mut shadows.last_tick, tick).wrapping_add(1) != tick;
    // So that none is kept, after a load.
    shadows.round += u64::from(has_jumped);
    shadows.begin_round();
    audience.seats.retain(|_, seat| {
        let avatar = avatars.get(seat.avatar);
        avatar
            .map(|(agent, at)| seat.look_from(agent.id(), (at, &zones), has_jumped))
            .is_ok()
    });
    let survey = interest.survey(audience.seats.values().flat_map(|seat| seat.areas()));
    let mut places = 0..;
    for seat in audience.seats.values_mut() {
        seat.sighted.clear();
        for ((zone, _), place) in seat.areas().zip(&mut places) {
            let Some(grid) = zones.grid(zone) else {
                continue;
            };
            let has_fog = fogged.contains(zone);
            for sighting in survey.within(place) {
                let (entity, round) = (sighting.entity, shadows.round);
                let known = shadows.numbers.get(&entity).copied();
                let new = || Some(Shadow::new(entity, bodies.get(entity).ok()?.0.id()?, zone));
                let Some(number) = known.or_else(|| Some(shadows.add(new()?))) else {
                    continue;
                };
                seat.sighted.push(number);
                let shadow = shadows.all[number as usize]
                    .as_mut()
                    .filter(|shadow| shadow.round != round);
                let Some(shadow) = shadow else { continue };
                let Ok((_, position, motion, is_dead, faction)) = bodies.get(entity) else {
                    continue;
                };
                (shadow.round, shadow.zone) = (round, zone);
                (shadow.faction, shadow.keeps_route_secret) =
                    (faction.copied().unwrap_or_default(), has_fog);
                shadow.news.clear();
                if has_fog && !shadow.walker.path.0.is_empty() {
                    shadow.tell(Change::Route(&[]), tick);
                }
                if position.is_changed()
                    || sighting.cell != shadow.walker.cell
                    || shadow.walker.is_due(tick)
                    || known.is_none()
                {
                    shadow.follow(sighting.cell, motion, tick, grid);
                }
                if std::mem::replace(&mut shadow.is_dead, is_dead) != is_dead {
                    append(&mut shadow.news, Change::Dead(is_dead));
                }
                // One that walks on shows no gesture.
                if shadow.walker.path.0.is_empty()
                    && let Some(gesture) = agents.gesture(entity)
                {
                    let clip = Some(gesture.clip).filter(|&clip| clip != Clip::IDLE);
                    let gesture = (clip, gesture.aim.filter(|_| clip.is_some()));
                    if std::mem::replace(&mut shadow.gesture, gesture) != gesture {
                        append(&mut shadow.news, Change::Gesture(gesture.0, gesture.1));
                    }
                }
            }
        }
    }
}

/// The system that keeps the shadows' copies of one component.
pub(crate) fn copy_component<C: Component + Serialize>(
    number: u8,
) -> ScheduleConfigs<ScheduleSystem> {
    let copy = move |mut shadows: ResMut<Shadows>,
                     values: Query<&C>,
                     changed: Query<Entity, (Changed<C>, With<Agent>)>,
                     mut removed: RemovedComponents<C>| {
        let Shadows {
            all,
            numbers,
            fresh,
            ..
        } = &mut *shadows;
        if numbers.is_empty() {
            return removed.clear();
        }
        let touched = changed
            .iter()
            .chain(removed.read())
            .filter_map(|agent| numbers.get(&agent));
        for &touched in touched.chain(&*fresh) {
            let Some(shadow) = &mut all[touched as usize] else {
                continue;
            };
            shadow.set_component(number, values.get(shadow.entity).ok());
        }
    };
    copy.run_if(resource_exists::<Shadows>)
}
