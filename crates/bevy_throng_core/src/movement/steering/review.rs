//! Looking over one route, and finding a better way for its next stretch if it needs one.

use super::{
    layers::{CostLayers, Surcharges, walking_steps},
    queue::{Occasion, SteeredRoute},
    read::{Detour, DetourCause},
};
use crate::{
    action::Slots,
    agent::{Agent, Enmity, Faction, Position},
    movement::{
        Motion, Solid,
        solid::{floor::Floors, stance::Stance},
    },
    zone::Zones,
};
use bevy_ecs::{entity::Entities, prelude::*};
use throng_nav::{Cell, ClassView, Direction, STEER_STEP, Spot, SteerQuery, Steerer};

/// How many steps ahead a route is looked over.
pub(super) const HORIZON: usize = 384;
/// For one who is held up, whose trouble is near.
const NEAR_HORIZON: usize = 96;
/// How far a new way may stray from the box round the ends of the stretch.
const MARGIN: u16 = 96;
/// Traffic makes every way dearer than open ground, so leaning loses little and spares most of the cells.
const LEAN: u8 = 22;
/// How many steps ahead it looks for those who stand, when a route has met none so far.
const BODY_HORIZON: usize = 32;
const MOST_CELLS: u32 = 50_000;
/// What it costs to meet one who bars the way, an enemy's gate, and one who is busy for the moment.
const BARRING_BODY: u32 = 24 * STEER_STEP;
const SHUT_GATE: u32 = 400 * STEER_STEP;
const BUSY_BODY: u32 = 3 * STEER_STEP;
/// A search needs so much to gain, and so many hundredths of the stretch.
const LEAST_GAIN: u32 = STEER_STEP;
const LEAST_GAIN_PERCENT: u32 = 3;

pub(super) type SteeredData = (
    &'static Agent,
    &'static Position,
    &'static mut Motion,
    Option<&'static mut Solid>,
    &'static Slots,
    Option<&'static Faction>,
);

/// What all reviews of one batch read.
pub(super) struct Reviewer<'a, 'w, 's> {
    pub(super) agents: &'a Query<'w, 's, SteeredData>,
    pub(super) entities: &'a Entities,
    pub(super) zones: &'a Zones,
    pub(super) floors: &'a Floors,
    pub(super) layers: &'a CostLayers,
    pub(super) enmity: &'a Enmity,
    pub(super) hands: u64,
    pub(super) now: u32,
}

pub(super) struct RouteReview {
    pub(super) agent: Entity,
    pub(super) steered: SteeredRoute,
    /// The stretch as it is to be walked.
    pub(super) steps: Vec<Direction>,
    /// How many steps of the route it replaces, if it is new.
    pub(super) replaced: Option<usize>,
    /// After how many steps it meets danger, if that has yet to be searched round.
    pub(super) danger_in: Option<usize>,
    /// In cells expanded.
    pub(super) work: u64,
}

/// What a stretch costs.
#[derive(Default)]
struct Bill {
    ground: u32,
    /// By cause: the sum, and the dearest step with its cell.
    surcharges: [(u32, (u32, Cell)); 3],
    barring_bodies: u32,
    danger_in: Option<usize>,
    end: Cell,
}

const CAUSES: [DetourCause; 3] = [
    DetourCause::Traffic,
    DetourCause::Danger,
    DetourCause::Bodies,
];

impl Bill {
    fn surcharge(&self) -> u32 {
        self.surcharges.iter().map(|(sum, _)| sum).sum()
    }

    fn total(&self) -> u32 {
        self.ground + self.surcharge()
    }
}

/// One agent's view of the ground.
struct Walker<'a> {
    entity: Entity,
    position: Position,
    faction: Faction,
    is_solid: bool,
    body_horizon: usize,
    view: ClassView<'a>,
    surcharges: Surcharges<'a>,
}

impl Reviewer<'_, '_, '_> {
    pub(super) fn review(&self, review: &mut RouteReview, steerer: &mut Steerer) -> Option<()> {
        let (_, &position, motion, _, _, faction) = self.agents.get(review.agent).ok()?;
        let (faction, occasion) = (
            faction.copied().unwrap_or_default(),
            review.steered.occasion,
        );
        let walker = Walker {
            entity: review.agent,
            position,
            faction,
            is_solid: motion.is_solid(),
            body_horizon: if review.steered.has_met_bodies() {
                HORIZON
            } else {
                BODY_HORIZON
            },
            view: self.zones.view(position.spot.map, motion.class)?,
            surcharges: (self.layers).surcharges(
                &position,
                (motion.class, faction),
                motion.is_solid(),
            ),
        };
        let horizon = if occasion == Occasion::HeldUp {
            NEAR_HORIZON
        } else {
            HORIZON
        };
        review
            .steps
            .extend(walking_steps(&motion.route).take(horizon));
        if occasion == Occasion::Freed && !walker.surcharges.has_danger() {
            review.work += review.steps.len() as u64 / 4;
            return None;
        }
        review.work += 2 * review.steps.len() as u64;
        let old = self.bill(&walker, &review.steps);
        if old.danger_in.is_some() && matches!(occasion, Occasion::New | Occasion::Freed) {
            review.danger_in = old.danger_in;
            return None;
        }
        // Or two equally bad ways could take turns for ever.
        let reluctance = u32::from(review.steered.changes).pow(2) * STEER_STEP / 8;
        let least_gain = LEAST_GAIN + old.ground * LEAST_GAIN_PERCENT / 100 + reluctance;
        let gone_round = review.steered.detour.map_or(0, |detour| detour.extra_steps);
        if old.surcharge() + u32::from(gone_round) * STEER_STEP <= least_gain {
            return None;
        }
        let mut search = |heeds_bodies| {
            let steps = self.search(&walker, &old, heeds_bodies, steerer);
            review.work += u64::from(steerer.expanded());
            steps.map(|steps| (self.bill(&walker, &steps), steps))
        };
        // Looking at bodies doubles the work, and most ways meet none that stand.
        let heeds_bodies = old.surcharges[DetourCause::Bodies as usize].0 > 0;
        let (mut new, mut steps) = search(heeds_bodies)?;
        if !heeds_bodies && new.barring_bodies > 0 {
            (new, steps) = search(true)?;
        }
        if new.total() + least_gain / 2 + reluctance / 2 < old.total() && !steps.is_empty() {
            review.steered.detour = detour(review.steered.detour, &old, &new);
            // Danger that moves could otherwise turn it round dozens of times.
            let lost = new.ground.saturating_sub(old.ground) * u32::from(old.danger_in.is_some());
            let weight = u8::try_from(1 + lost / (4 * STEER_STEP)).unwrap_or(u8::MAX);
            review.steered.changes = review.steered.changes.saturating_add(weight.min(6));
            review.replaced = Some(std::mem::replace(&mut review.steps, steps).len());
        }
        None
    }

    fn search(
        &self,
        walker: &Walker,
        old: &Bill,
        heeds_bodies: bool,
        steerer: &mut Steerer,
    ) -> Option<Vec<Direction>> {
        let query = SteerQuery {
            starts: &[walker.position.cell()],
            toward: old.end,
            lean: LEAN,
            margin: MARGIN,
            most_cells: MOST_CELLS,
        };
        let (surcharges, end) = (walker.surcharges, old.end);
        let is_goal = |cell| cell == end;
        let found = match heeds_bodies || surcharges.has_danger() {
            // Nearly all searches are of this kind, which is compiled apart.
            false => steerer.find(walker.view, query, is_goal, |from, way| {
                Some(surcharges.traffic(way, from.toward(way, 1)))
            }),
            true => steerer.find(walker.view, query, is_goal, |from, way| {
                let to = from.toward(way, 1);
                let bodies = if heeds_bodies {
                    self.bodies(walker, to)
                } else {
                    0
                };
                // A way round those who bar it is not given up for one that they bar.
                let is_allowed = bodies < BARRING_BODY || old.barring_bodies > 0;
                is_allowed.then(|| surcharges.traffic(way, to) + surcharges.danger(to) + bodies)
            }),
        };
        Some(walking_steps(&found.ok()?.route).collect())
    }

    fn bill(&self, walker: &Walker, steps: &[Direction]) -> Bill {
        let mut bill = Bill {
            end: walker.position.cell(),
            ..Bill::default()
        };
        for (taken, &way) in steps.iter().enumerate() {
            let to = bill.end.toward(way, 1);
            let danger = walker.surcharges.danger(to);
            let bodies = if taken < walker.body_horizon || bill.barring_bodies > 0 {
                self.bodies(walker, to)
            } else {
                self.gate(walker, to)
            };
            let parts = [walker.surcharges.traffic(way, to), danger, bodies];
            for ((sum, dearest), part) in bill.surcharges.iter_mut().zip(parts) {
                *sum += part;
                *dearest = if part > dearest.0 {
                    (part, to)
                } else {
                    *dearest
                };
            }
            bill.ground += walker.view.steer_cost(way, to);
            bill.barring_bodies += u32::from(bodies >= BARRING_BODY);
            bill.danger_in = bill.danger_in.or((danger > 0).then_some(taken));
            bill.end = to;
        }
        bill
    }

    #[inline]
    fn gate(&self, walker: &Walker, cell: Cell) -> u32 {
        let (spot, passer) = (
            Spot {
                cell,
                ..walker.position.spot
            },
            (walker.view.class(), walker.faction),
        );
        SHUT_GATE * u32::from(self.layers.gates.at(spot, passer).is_some())
    }

    /// What those cost who stand where the walker would.
    #[inline(never)]
    fn bodies(&self, walker: &Walker, cell: Cell) -> u32 {
        if let cost @ 1.. = self.gate(walker, cell) {
            return cost;
        }
        let Some(floor) = self
            .floors
            .get(walker.position.spot.map)
            .filter(|_| walker.is_solid)
        else {
            return 0;
        };
        let cost = |cell| {
            let other = floor
                .at(cell)
                .holder(self.entities)
                .filter(|&other| other != walker.entity)?;
            let (_, _, motion, solid, slots, _) = self.agents.get(other).ok()?;
            let solid = solid.filter(|_| motion.route.is_empty())?;
            Some(
                match Stance::of_one_who_stands(solid, slots, self.hands, self.now) {
                    _ if self.enmity.are_enemies(walker.faction, solid.faction) => BARRING_BODY,
                    Stance::Holding => BARRING_BODY,
                    Stance::Stunned | Stance::AtWork => BUSY_BODY,
                    Stance::Free => 0,
                },
            )
        };
        match walker.view.class().side() {
            1 => cost(cell),
            _ => walker
                .view
                .class()
                .footprint(cell)
                .cells()
                .filter_map(cost)
                .max(),
        }
        .unwrap_or(0)
    }
}

/// Why the route goes round, now that `new` has replaced `old`.
fn detour(earlier: Option<Detour>, old: &Bill, new: &Bill) -> Option<Detour> {
    let before = earlier.map_or(0, |detour| u32::from(detour.extra_steps)) * STEER_STEP;
    let extra = (before + new.ground + STEER_STEP / 2).saturating_sub(old.ground) / STEER_STEP;
    let extra_steps = extra.min(u16::MAX.into()) as u16;
    let saved = |cause| {
        old.surcharges[cause as usize]
            .0
            .saturating_sub(new.surcharges[cause as usize].0)
    };
    let cause = CAUSES.into_iter().max_by_key(|&cause| saved(cause))?;
    let own = Detour {
        cause,
        near: old.surcharges[cause as usize].1.1,
        extra_steps,
    };
    // A small change does not take over the blame for a long way round.
    let blamed = earlier.filter(|_| extra * STEER_STEP < 2 * before || saved(cause) == 0);
    (extra_steps > 0).then(|| Detour {
        extra_steps,
        ..blamed.unwrap_or(own)
    })
}
