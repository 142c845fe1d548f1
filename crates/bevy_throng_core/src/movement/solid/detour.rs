//! A way round bodies that will not move.

use super::{
    SolidFlags,
    conflicts::{AgentIndex, ConflictPass},
    floor::flanks,
};
use crate::{
    movement::{
        Detour, DetourCause, MoveArgument,
        gateways::Passer,
        hits::SHORT,
        steering::layers::{route_of, walking_steps},
    },
    tick::due::Due,
};
use throng_nav::{
    Area, Cell, Direction, MapId, Route, Spot, SteerError, SteerQuery, Steered, Steerer,
};

/// How many cells a detour expands: round a few bodies, round one who will soon be done, and round by
/// another gate.
pub(super) const NEAR_DETOUR: u32 = 300;
pub(super) const WORKER_DETOUR: u32 = 2_000;
pub(super) const FAR_DETOUR: u32 = 300_000;
/// The same for getting onto a comrade's far detour, and off it.
const JOINING: u32 = 4_000;
/// Once the detours of a tick have expanded so many, the others wait.
const BUDGET: u32 = 60_000;
/// How many steps of a route are looked over for those who bar it, and for a place to join it.
pub(super) const LOOK_OUT: usize = 32;
const FURTHEST_JOIN: usize = 256;

/// The cells on which a move with a range may end.
#[derive(Clone, Copy)]
pub(super) struct GoalRange {
    /// What the target covers.
    pub(super) target: Area,
    pub(super) argument: MoveArgument,
}

/// Whom a detour goes round.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Avoided {
    /// Enemies, and friends who are fixed.
    Immovable,
    /// Also whoever stands or waits.
    Still,
}

#[derive(Default)]
pub(super) struct Detours {
    /// For far searches, and for the others.
    steerers: [Steerer; 2],
    /// Cells expanded in this tick.
    work: u32,
    /// The same by searches that take stairs and portals, which have a budget of their own.
    pub(super) crossing_work: u32,
    latest_far: Option<FarDetour>,
}

/// All that decides what bars a walker, the last being whether it is solid.
type WalkerKind = (MapId, Passer, bool);

/// What a far search of this tick has found, which serves others who are barred near it.
struct FarDetour {
    by: WalkerKind,
    ends: [Cell; 2],
    /// `None` if there is no way.
    steps: Option<Vec<Direction>>,
}

impl Detours {
    pub(super) fn is_spent(&self) -> bool {
        self.work >= BUDGET
    }

    /// Counts another search's work against the budget.
    pub(super) fn charge(&mut self, cells: u32) {
        self.work += cells;
    }

    /// Returns the tick's work.
    pub(super) fn end_tick(&mut self) -> u32 {
        self.latest_far = None;
        std::mem::take(&mut self.work) + std::mem::take(&mut self.crossing_work)
    }
}

impl ConflictPass<'_, '_> {
    pub(super) fn is_in_range(&self, agent: AgentIndex, cell: Cell, range: GoalRange) -> bool {
        let view = (self.ground.zones).view(self.spot(agent).map, self.motion(agent).class);
        view.is_some_and(|view| range.argument.is_met(view, cell, range.target))
    }

    fn is_avoided(&self, agent: AgentIndex, spot: Spot, avoided: Avoided) -> bool {
        let gates = &self.ground.layers.gates;
        if !gates.is_empty()
            && let (class, faction) = self.passer(agent)
            && gates.at(spot, (class.with_side(1), faction)).is_some()
        {
            return true;
        } else if !self.motion(agent).is_solid() {
            return false;
        }
        let holder = self
            .floor(spot)
            .and_then(|floor| self.holder(floor.at(spot.cell)));
        holder.filter(|&other| other != agent).is_some_and(|other| {
            let is_still = || self.stands(other) || self.solid(other).waiting_since != 0;
            avoided == Avoided::Still && is_still() || self.bars(agent, other)
        })
    }

    pub(super) fn is_taken(&self, agent: AgentIndex, spot: Spot, avoided: Avoided) -> bool {
        let mut cells = self.motion(agent).class.footprint(spot.cell).cells();
        cells.any(|cell| self.is_avoided(agent, Spot { cell, ..spot }, avoided))
    }

    /// Changes the route to one round those who are avoided, and has the agent take it in the next tick.
    pub(super) fn detour(
        &mut self,
        agent: AgentIndex,
        goal_range: Option<GoalRange>,
        avoided: Avoided,
        most_cells: u32,
    ) -> bool {
        let from = self.spot(agent).cell;
        let is_far = most_cells > NEAR_DETOUR;
        let joins = self.joins(
            agent,
            avoided,
            if is_far { FURTHEST_JOIN } else { LOOK_OUT + 8 },
        );
        // A far way does not come back to the old one before it must.
        let joins = &joins[if is_far {
            joins.len().saturating_sub(1)
        } else {
            0
        }..];
        let (toward, goals) = match (goal_range, joins.first()) {
            (Some(range), _) => (
                range.target.nearest_to(from),
                self.free_cells(agent, range, avoided),
            ),
            (None, Some(&(cell, _))) => (cell, Some(vec![cell])),
            (None, None) => return false,
        };
        // A search from outside would have to give up to learn that its goal is in a pocket.
        let is_in_pocket = goals.is_some_and(|goals| {
            let back = self.search(
                agent,
                (&goals, from),
                (avoided, most_cells / 8),
                |_, cell| cell == from,
            );
            matches!(back, Err(SteerError::ShutIn))
        });
        let is_goal = |pass: &Self, cell| match goal_range {
            Some(range) => pass.is_in_range(agent, cell, range),
            None => joins.iter().any(|&(join, _)| join == cell),
        };
        if is_in_pocket {
            return false;
        }
        let found = self.search(agent, (&[from], toward), (avoided, most_cells), is_goal);
        let steps = found
            .as_ref()
            .ok()
            .map(|found| Vec::from_iter(walking_steps(&found.route)));
        if most_cells == FAR_DETOUR {
            let (by, ends, steps) = (self.kind_of_walker(agent), [from, toward], steps.clone());
            self.memory.detours.latest_far =
                goal_range
                    .is_none()
                    .then_some(FarDetour { by, ends, steps });
        }
        let (Ok(found), Some(steps)) = (found, steps) else {
            return false;
        };
        let join = joins
            .iter()
            .find(|&&(join, _)| join == found.end && goal_range.is_none());
        self.take_detour(
            agent,
            &route_of(&steps),
            join.map_or(LOOK_OUT, |&(_, replaced)| replaced),
        );
        true
    }

    /// Whether there is a way round, if the latest far search tells. The agent then takes it.
    pub(super) fn share_far_detour(&mut self, agent: AgentIndex) -> Option<bool> {
        let from = self.spot(agent).cell;
        let far = self.memory.detours.latest_far.as_ref()?;
        let &(end, replaced) = self
            .joins(agent, Avoided::Immovable, FURTHEST_JOIN)
            .last()?;
        let is_alike = far.by == self.kind_of_walker(agent)
            && (far.ends.into_iter().zip([from, end])).all(|(known, own)| {
                known.level == own.level && usize::from(known.distance(own)) <= LOOK_OUT
            });
        let searched = &self.memory.detours.steerers[0];
        let Some(steps) = far.steps.clone().filter(|_| is_alike) else {
            return (is_alike && searched.has_reached(from) && !searched.has_reached(end))
                .then_some(false);
        };
        // It gets on and off some way from the ends, and steering takes out what is left of the kinks.
        let (first, last) = (
            LOOK_OUT.min(steps.len() / 2),
            steps.len().saturating_sub(LOOK_OUT),
        );
        let (start, last) = (far.ends[0], last.max(first));
        let after = |count: usize| {
            steps[..count]
                .iter()
                .fold(start, |at, &way| at.toward(way, 1))
        };
        let mut join = |from: Cell, to: Cell| {
            (self.memory.detours.work < 2 * FAR_DETOUR).then_some(())?;
            let found = self.search(
                agent,
                (&[from], to),
                (Avoided::Immovable, JOINING),
                |_, cell| cell == to,
            );
            Some(Vec::from_iter(walking_steps(&found.ok()?.route)))
        };
        let way = [
            &join(from, after(first))?,
            &steps[first..last],
            &join(after(last), end)?,
        ]
        .concat();
        self.take_detour(agent, &route_of(&way), replaced);
        Some(true)
    }

    fn kind_of_walker(&self, agent: AgentIndex) -> WalkerKind {
        (
            self.spot(agent).map,
            self.passer(agent),
            self.motion(agent).is_solid(),
        )
    }

    /// The free cells of a route, each with the steps to it, that lie past the last one in the way. A
    /// search past the first would often lead back into the crowd.
    fn joins(&self, agent: AgentIndex, avoided: Avoided, most_steps: usize) -> Vec<(Cell, usize)> {
        let (mut at, mut joins) = (self.spot(agent), Vec::new());
        for (way, steps) in walking_steps(&self.motion(agent).route).zip(1..=most_steps) {
            at.cell = at.cell.toward(way, 1);
            match self.is_taken(agent, at, avoided) {
                true if steps <= LOOK_OUT => joins.clear(),
                true => {}
                false => joins.extend((steps > 1).then_some((at.cell, steps))),
            }
        }
        joins
    }

    /// Those on which the move may end, unless they are too many to list.
    pub(super) fn free_cells(
        &self,
        agent: AgentIndex,
        range: GoalRange,
        avoided: Avoided,
    ) -> Option<Vec<Cell>> {
        let (from, class) = (self.spot(agent), self.motion(agent).class);
        let reach = Some(range.argument.range.saturating_add(class.side().into()))
            .filter(|&reach| reach <= 8)?;
        let view = self.ground.zones.view(from.map, class)?;
        let is_goal = |&cell: &Cell| {
            view.is_open(cell)
                && !self.is_taken(agent, Spot { cell, ..from }, avoided)
                && self.is_in_range(agent, cell, range)
        };
        Some(
            range
                .target
                .widened(reach)
                .cells()
                .filter(is_goal)
                .collect(),
        )
    }

    pub(super) fn search(
        &mut self,
        agent: AgentIndex,
        (starts, toward): (&[Cell], Cell),
        (avoided, most_cells): (Avoided, u32),
        is_goal: impl Fn(&Self, Cell) -> bool,
    ) -> Result<Steered, SteerError> {
        let (from, class) = (self.spot(agent), self.motion(agent).class);
        let view = self
            .ground
            .zones
            .view(from.map, class)
            .ok_or(SteerError::ShutIn)?;
        let which = usize::from(most_cells < FAR_DETOUR);
        let mut steerer = std::mem::take(&mut self.memory.detours.steerers[which]);
        let (_, legs, row) = self.columns(agent);
        let surcharges =
            (self.ground.layers).surcharges(&legs.positions[row], self.passer(agent), false);
        let margin = most_cells.isqrt() as u16 * 2;
        let query = SteerQuery {
            starts,
            toward,
            lean: 20,
            margin: margin.min(512),
            most_cells,
        };
        let at = |cell| Spot { cell, ..from };
        let found = steerer.find(
            view,
            query,
            |cell| is_goal(self, cell),
            |cell, way| {
                let is_flanked = || {
                    flanks(cell, way, class)
                        .iter()
                        .all(|&flank| self.is_avoided(agent, at(flank), avoided))
                };
                let to = cell.toward(way, 1);
                let is_barred =
                    self.is_taken(agent, at(to), avoided) || way.is_diagonal() && is_flanked();
                (!is_barred).then(|| surcharges.danger(to))
            },
        );
        self.memory.detours.work += steerer.expanded();
        self.memory.detours.steerers[which] = steerer;
        found
    }

    /// Puts a way in place of so many steps of the route.
    pub(super) fn take_detour(&mut self, agent: AgentIndex, way: &Route, replaced: usize) {
        let (from, now, steps) = (self.spot(agent), self.now, way.steps().count());
        let is_one_walk = walking_steps(way).count() == steps;
        let mut spots = self.motion(agent).route.spots(from).take(LOOK_OUT);
        let barred = spots.find(|&spot| self.is_taken(agent, spot, Avoided::Immovable));
        drop(spots);
        self.reroute(agent, |route| {
            (0..replaced).for_each(|_| _ = route.pop_step());
            route.begin_with(way);
            // Beyond a crossing it is nowhere near the route that has been filed.
            (
                replaced,
                if is_one_walk {
                    steps
                } else {
                    steps.max(SHORT.into())
                },
            )
        });
        self.change(agent, |solid| {
            solid.steps_lost = 0;
            solid.flags.insert(SolidFlags::DETOURED);
        });
        if let Some((barred, extra)) =
            barred.zip(steps.checked_sub(replaced).filter(|&extra| extra > 0))
        {
            let detour = Detour {
                cause: DetourCause::Bodies,
                near: barred.cell,
                extra_steps: extra.min(u16::MAX.into()) as u16,
            };
            self.steer(agent, |steering, who, motion| {
                steering.turn_aside(who, motion, (detour, now))
            });
        }
        self.set_due(agent, Due::at(now + 1));
    }
}
