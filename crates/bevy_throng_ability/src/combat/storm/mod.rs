//! The fields by which a horde storms a place.
//!
//! They differ from the fields of routes in two ways. They lead through walls, at the cost of breaking those.
//! And they count the horde itself, which changes everywhere in every tick, so they are not mended but worked
//! out afresh, a slice in each tick, while the last one is read.

mod field;
mod store;
mod survey;

pub use field::{Advance, StormField};
pub(super) use store::StormStore;

use super::{Breakable, Building, Gate, Health};
use crate::geometry::body_of;
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_throng_core::{
    Position, TickClock,
    brain::par_for_each,
    diagnostics::Counters,
    elapsed,
    movement::Motion,
    nav::{Area, Cell, MoveClass},
    spatial::{Dead, Enmity, Faction, Nearby},
    zone::Zones,
};
use survey::Survey;

const MOST_FIELDS: usize = 16;
const KEPT_SECONDS: u32 = 10;

/// What a horde storms, and who it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StormGoal {
    /// The zone.
    pub zone: Entity,
    /// The cell. If it is closed, as that of a building is, the open cells round it count.
    pub cell: Cell,
    /// How the horde gets about.
    pub class: MoveClass,
    /// Its members make a way dearer by crowding it, and its enemies' gates and buildings count as walls.
    pub faction: Faction,
}

struct Storm {
    goal: StormGoal,
    /// The last tick in which it was asked for.
    asked: u32,
    /// The tick in which its latest survey began.
    surveyed: u32,
    field: Option<StormField>,
    survey: Option<Survey>,
}

/// The [`StormField`]s that exist, 16 at most. Each takes 12 bytes a cell, and is renewed once a second or as
/// soon as a fixed amount of work in each tick allows.
#[derive(Resource, Default)]
pub struct StormFields(Vec<Storm>);

impl StormFields {
    /// Has the field of a goal made, or kept for 10 seconds more. This changes the model, as an order does.
    pub fn request(&mut self, goal: StormGoal, clock: &TickClock) {
        let (asked, has_room) = (clock.tick(), self.0.len() < MOST_FIELDS);
        match self.0.iter_mut().find(|storm| storm.goal == goal) {
            Some(storm) => storm.asked = asked,
            None if has_room => self.0.push(Storm {
                goal,
                asked,
                surveyed: asked,
                field: None,
                survey: None,
            }),
            None => {}
        }
    }

    /// Whether a goal has a field, or would get one.
    pub fn has_room_for(&self, goal: StormGoal) -> bool {
        self.0.len() < MOST_FIELDS || self.0.iter().any(|storm| storm.goal == goal)
    }

    /// The field of a goal, once it is ready.
    #[inline]
    pub fn get(&self, goal: StormGoal) -> Option<&StormField> {
        self.0
            .iter()
            .find(|storm| storm.goal == goal)?
            .field
            .as_ref()
    }
}

/// What a survey reads.
#[derive(SystemParam)]
pub(super) struct Battlefield<'w, 's> {
    zones: Res<'w, Zones>,
    nearby: Nearby<'w, 's>,
    enmity: Res<'w, Enmity>,
    walls: Query<'w, 's, &'static Breakable>,
    gates: Query<
        'w,
        's,
        (
            &'static Position,
            &'static Motion,
            &'static Faction,
            Has<Health>,
        ),
        (With<Gate>, Without<Dead>),
    >,
    buildings: Query<
        'w,
        's,
        (&'static Position, &'static Motion, &'static Faction),
        (With<Building>, With<Health>, Without<Dead>),
    >,
}

impl Battlefield<'_, '_> {
    /// The cells of the buildings that a horde can pull down, but for the one that it makes for.
    fn buildings(&self, goal: StormGoal) -> impl Iterator<Item = Cell> {
        let hostile = self.buildings.iter().filter(move |own| {
            own.0.zone() == goal.zone && self.enmity.are_enemies(goal.faction, *own.2)
        });
        let bodies = hostile.map(|(at, motion, _)| body_of(at, motion));
        bodies
            .filter(move |body| !body.contains(goal.cell))
            .flat_map(Area::cells)
    }

    /// The cells of the gates that are shut to a horde, each with whether that can be broken.
    fn gates(&self, goal: StormGoal) -> impl Iterator<Item = (Cell, bool)> {
        let shut = self.gates.iter().filter(move |own| {
            own.0.zone() == goal.zone && self.enmity.are_enemies(goal.faction, *own.2)
        });
        shut.flat_map(|(at, motion, _, can_break)| {
            body_of(at, motion)
                .cells()
                .map(move |cell| (cell, can_break))
        })
    }
}

pub(super) fn renew(
    mut fields: ResMut<StormFields>,
    ground: Battlefield,
    clock: Res<TickClock>,
    mut counters: ResMut<Counters>,
) {
    let (now, second) = (clock.tick(), clock.rate());
    fields.0.retain(|storm| {
        elapsed(storm.asked, now) < KEPT_SECONDS * second
            && ground.zones.grid(storm.goal.zone).is_some()
    });
    if fields.0.is_empty() {
        return;
    }
    par_for_each(&mut fields.0, 1, |storm| {
        let Some(view) = ground
            .zones
            .grid(storm.goal.zone)
            .and_then(|grid| grid.view(storm.goal.class))
        else {
            return;
        };
        let size = view.grid().size();
        storm.field.take_if(|field| field.size != size);
        storm.survey.take_if(|survey| survey.field.size != size);
        if storm.survey.is_none()
            && (storm.field.is_none() || elapsed(storm.surveyed, now) >= second)
        {
            (storm.survey, storm.surveyed) = (Some(Survey::new(view, storm.goal.cell)), now);
        }
        if let Some(done) = storm
            .survey
            .take_if(|survey| survey.work(view, storm.goal, &ground))
        {
            storm.field = Some(done.field);
        }
    });
    let renewed = fields.0.iter().filter(|storm| storm.surveyed == now);
    counters.add("storm_surveys", renewed.count() as u64);
}
