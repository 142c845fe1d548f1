//! A game's access to fields.

use super::{FieldCache, cache::KEPT_SECONDS};
use crate::{tick::TickClock, zone::Zones};
use bevy_ecs::{prelude::*, system::SystemParam};
use throng_nav::{Cell, Cost, Goal, GoalField, MoveClass, Route, RouteError, RouteStep};

/// The fields that lead to goals: those that crowds share, and those that a game asks for.
///
/// ```
/// # use bevy_ecs::prelude::*;
/// # use bevy_throng::{movement::Fields, prelude::*};
/// fn how_far(mut fields: Fields, agents: Query<&Position>, zone: Single<Entity, With<Zone>>) {
///     if let Ok(field) = fields.get(*zone, Cell::new(40, 8), MoveClass::WALKER) {
///         for at in &agents {
///             println!("{:?} to the well", field.cost(at.zone(), at.cell()));
///         }
///     }
/// }
/// ```
#[derive(SystemParam)]
pub struct Fields<'w> {
    zones: Res<'w, Zones>,
    clock: Res<'w, TickClock>,
    cache: ResMut<'w, FieldCache>,
}

impl Fields<'_> {
    /// The whole field to a goal in a zone. It leads through portals if the goal is
    /// [on a map](Goal::on_map), and that map then counts in place of `zone`.
    ///
    /// The first call searches all that can reach the goal. The field is then kept and mended after
    /// edits until 30 seconds after the last call, and agents with that goal use it too. So this
    /// changes the model, as an order does.
    pub fn get(
        &mut self,
        zone: Entity,
        goal: impl Into<Goal>,
        class: MoveClass,
    ) -> Result<FieldView<'_>, RouteError> {
        let (zones, cache, goal) = (&*self.zones, &mut *self.cache, goal.into());
        let map = goal.map().or(zones.map(zone));
        let (map, grid) = map
            .and_then(|map| Some((map, zones.grid(zones.zone(map)?)?)))
            .ok_or(RouteError::NoSuchMap)?;
        grid.view(class).ok_or(RouteError::NoSuchClass)?;
        if !goal.cells().iter().all(|&cell| grid.size().contains(cell)) {
            return Err(RouteError::GoalOffMap);
        }
        let mut kept = cache.take(GoalField::new(map, &goal, class));
        cache.cells_spread += kept.field.spread_to(zones.atlas(), GoalField::WHOLE);
        kept.is_read_by_game = true;
        kept.renew(&self.clock, KEPT_SECONDS * self.clock.rate());
        cache.kept.push(kept);
        let field = &cache.kept[cache.kept.len() - 1].field;
        Ok(FieldView { zones, field })
    }

    /// Every field that is kept, from the one that was used longest ago. This changes nothing.
    pub fn iter(&self) -> impl Iterator<Item = FieldView<'_>> {
        self.cache.kept.iter().map(|kept| FieldView {
            zones: &self.zones,
            field: &kept.field,
        })
    }
}

/// One field. One that only agents have used covers no more than they needed.
#[derive(Clone, Copy)]
pub struct FieldView<'a> {
    zones: &'a Zones,
    field: &'a GoalField,
}

impl<'a> FieldView<'a> {
    /// The zone of its goal.
    pub fn zone(self) -> Entity {
        let zone = self.zones.zone(self.field.map());
        zone.unwrap_or(Entity::PLACEHOLDER)
    }

    /// The field itself, which tells its goal, its class and its size.
    pub fn field(self) -> &'a GoalField {
        self.field
    }

    /// What the way from a cell to the goal costs, where a straight step on normal ground costs 10.
    /// `None` if the field does not cover the cell, which in a whole one means that there is no way.
    pub fn cost(self, zone: Entity, cell: Cell) -> Option<u32> {
        let unit = Route::STEP_COST as u32 / u32::from(Cost::NORMAL.0);
        Some((self.field.cost(self.zones.spot(zone, cell)?)? + unit / 2) / unit)
    }

    /// The first step of that way. There is none at the goal.
    pub fn next_step(self, zone: Entity, cell: Cell) -> Option<RouteStep> {
        let from = self.zones.spot(zone, cell)?;
        self.field.next_step(self.zones.atlas(), from)
    }

    /// All of that way.
    pub fn route(self, zone: Entity, cell: Cell) -> Option<Route> {
        let from = self.zones.spot(zone, cell)?;
        self.field.route(self.zones.atlas(), from, 0)
    }
}
