//! The pass over units, and what all their orders share.

use crate::{Unit, UnitOrder, UnitOrderEnded, component::Walk};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_throng_ability::{
    combat::{Breakable, Building, Gate, Health, StormFields, StormGoal, Weapon},
    sense::{Cone, Eye, Senses, Sight},
};
use bevy_throng_core::{
    Orders, Position, TickClock,
    action::{Failure, Outcome, Task},
    brain::{Brain, Decisions, Intent, Setback, Thinker, Thinkers},
    movement::{Crowd, Motion},
    nav::{Area, Cell, ClassView, Spot},
    spatial::{Dead, Faction},
    zone::Zones,
};

/// The time between two looks, with a foe near and without.
const ALERT_MILLIS: u32 = 400;
const CALM_MILLIS: u32 = 1_500;
/// How much further than its sight a foe counts as near.
const ALERT_MARGIN: u16 = 8;
/// Orders that end at once would otherwise never let a think end.
const ORDERS_PER_THINK: usize = 4;

impl Brain for Unit {
    const NAME: &'static str = "unit";
    const PRIORITY: i8 = -5;
    type Decision = Decision;
    /// The storm fields that this thread has needed.
    type Scratch = Vec<StormGoal>;
}

pub enum Decision {
    Ended(UnitOrder, Outcome),
    HoldGround(bool),
}

#[derive(SystemParam)]
pub(crate) struct Surroundings<'w, 's> {
    pub(crate) senses: Senses<'w, 's>,
    pub(crate) living: Query<'w, 's, (&'static Position, &'static Motion), Without<Dead>>,
    pub(crate) walls: Query<'w, 's, &'static Breakable>,
    /// No blow does anything to these.
    pub(crate) unbreakable: Query<'w, 's, (), (Or<(With<Building>, With<Gate>)>, Without<Health>)>,
    pub(crate) clock: Res<'w, TickClock>,
    crowd: Crowd<'w, 's>,
    zones: Res<'w, Zones>,
}

/// What comes of one look at a unit's order.
pub(crate) enum Next {
    /// It thinks again after so many ticks, or when its actions end.
    Sleep(u32),
    End(Outcome),
}

/// One unit's think.
pub(crate) struct UnitTurn<'a, 'b> {
    pub(crate) agent: &'a mut Thinker<'b, Unit>,
    pub(crate) unit: &'a mut Unit,
    pub(crate) world: &'a Surroundings<'a, 'a>,
    pub(crate) fields: &'a StormFields,
    pub(crate) view: ClassView<'a>,
    pub(crate) eye: Eye,
    pub(crate) weapon: Option<&'a Weapon>,
    pub(crate) faction: Faction,
    pub(crate) sight: u8,
    pub(crate) can_move: bool,
    /// How its errand has ended since the last think, unless that was stopped from outside.
    pub(crate) errand: Option<Outcome>,
}

impl UnitTurn<'_, '_> {
    fn think(mut self) -> u32 {
        let setback = self.agent.take_setback();
        if !self.is_moving() && std::mem::take(&mut self.unit.state.walk) == Walk::Errand {
            self.errand = match setback {
                None => Some(Ok(())),
                Some(Setback::Failed) => Some(Err(self
                    .agent
                    .slots()
                    .last_failure()
                    .unwrap_or(Failure::Stuck))),
                Some(_) => None,
            };
        }
        if self.agent.is_stunned() {
            return self.ticks(ALERT_MILLIS);
        }
        for _ in 0..ORDERS_PER_THINK {
            let order = self.unit.duties.first().map(|duty| duty.order);
            let holds = order == Some(UnitOrder::Hold) && self.agent.motion.is_solid();
            if std::mem::replace(&mut self.unit.state.holds_ground, holds) != holds
                && self.agent.motion.is_solid()
            {
                self.agent.decide(Decision::HoldGround(holds));
            }
            match self.carry_out(order) {
                Next::Sleep(ticks) => return ticks,
                Next::End(outcome) => self.end_order(outcome),
            }
        }
        self.ticks(CALM_MILLIS)
    }

    fn end_order(&mut self, outcome: Outcome) {
        let duty = self.unit.duties.remove(0);
        self.agent.cancel(Intent::is_move);
        self.unit.begin_next();
        self.errand = None;
        match (duty.order, outcome) {
            (UnitOrder::Patrol(_), Ok(()))
                if self
                    .unit
                    .orders()
                    .any(|next| matches!(next, UnitOrder::Patrol(_))) =>
            {
                self.unit.duties.push(duty)
            }
            (order, _) => self.agent.decide(Decision::Ended(order, outcome)),
        }
    }

    #[inline]
    pub(crate) fn cell(&self) -> Cell {
        self.agent.position.cell()
    }

    #[inline]
    pub(crate) fn body_at(&self, cell: Cell) -> Area {
        self.agent.motion.class().footprint(cell)
    }

    #[inline]
    pub(crate) fn ticks(&self, millis: u32) -> u32 {
        self.world.clock.ticks_in_millis(millis)
    }

    #[inline]
    pub(crate) fn is_moving(&self) -> bool {
        self.agent.own_intents().any(|(_, own)| own.is_move())
    }

    /// Whether a body or a gate keeps it off a cell. A wide unit pushes bodies aside.
    #[inline]
    pub(crate) fn is_taken(&self) -> impl Fn(Cell) -> bool + use<'_> {
        let (motion, map, crowd) = (
            self.agent.motion,
            self.agent.position.spot().map,
            &self.world.crowd,
        );
        let gives_way = motion.is_solid() && motion.class().side() == 1;
        let faction = self.faction;
        move |cell| {
            let spot = Spot { map, cell };
            gives_way && crowd.is_taken(spot)
                || crowd.gate_against(spot, motion.class(), faction).is_some()
        }
    }

    /// Starts a move in place of any that it has.
    pub(crate) fn walk(&mut self, walk: Walk, way: impl Into<Task>) {
        self.agent.cancel(Intent::is_move);
        self.unit.state.walk = if self.agent.start(way).is_ok() {
            walk
        } else {
            Walk::None
        };
    }

    pub(crate) fn stand(&mut self) {
        self.agent.cancel(Intent::is_move);
        self.unit.state.walk = Walk::None;
    }

    /// The ticks until its next look. Units take turns, in runs of ids since those lie together in memory.
    pub(crate) fn until_next_look(&self) -> u32 {
        let is_alert = self.world.senses.may_see_foe(&self.eye, ALERT_MARGIN);
        let period = self.ticks(if is_alert { ALERT_MILLIS } else { CALM_MILLIS });
        period
            - self
                .agent
                .tick()
                .wrapping_add((self.agent.id().0 / 16) as u32)
                % period
    }
}

type UnitData = (
    Option<&'static Sight>,
    Option<&'static Cone>,
    Option<&'static Weapon>,
    Option<&'static Faction>,
    Option<&'static Building>,
);

pub(crate) fn think(
    mut units: Thinkers<Unit, UnitData>,
    world: Surroundings,
    mut fields: ResMut<StormFields>,
) {
    let _span = tracing::info_span!("units").entered();
    units.think_due(|agent, unit, (sight, cone, weapon, faction, building)| {
        let (sight, faction) = (
            &sight.copied().unwrap_or(Sight::new(0)),
            faction.copied().unwrap_or_default(),
        );
        // One that has been hit, fights or flees looks over its shoulder.
        let is_alarmed =
            unit.state.last_seen.is_some() || unit.orders().next() == Some(UnitOrder::Flee);
        let cone = cone.filter(|_| !is_alarmed);
        let (now, position, motion) = (agent.tick(), agent.position, agent.motion);
        let Some(view) = world.zones.view(position.spot().map, motion.class()) else {
            return Some(now.saturating_add(world.clock.rate()));
        };
        let turn = UnitTurn {
            eye: Eye::new((agent.entity(), position, motion), (sight, cone), faction),
            agent,
            unit,
            world: &world,
            fields: &fields,
            view,
            weapon,
            faction,
            sight: sight.range(),
            can_move: building.is_none(),
            errand: None,
        };
        Some(now.saturating_add(turn.think()))
    });
    let mut goals = Vec::from_iter(units.scratches().flat_map(|goals| goals.drain(..)));
    goals.sort_unstable_by_key(|goal| {
        (
            world.zones.map(goal.zone),
            goal.cell,
            goal.class,
            goal.faction,
        )
    });
    goals
        .into_iter()
        .for_each(|goal| fields.request(goal, &world.clock));
}

pub(crate) fn carry_out(
    mut decisions: Decisions<Unit>,
    mut ends: MessageWriter<UnitOrderEnded>,
    mut orders: Orders,
) {
    for (unit, decision) in decisions.drain() {
        match decision {
            Decision::Ended(order, outcome) => {
                _ = ends.write(UnitOrderEnded {
                    unit,
                    order,
                    outcome,
                })
            }
            Decision::HoldGround(holds) => orders.hold_ground(unit, holds),
        }
    }
}
