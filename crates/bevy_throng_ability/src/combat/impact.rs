//! Blows that land. All that land together are dealt before anybody dies of them.

use super::{Blow, Breached, Breakable, Building, Gate, Health};
use crate::geometry::{direction, is_within};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_throng_core::{
    Orders, Position,
    diagnostics::Counters,
    nav::{Area, Cell},
    spatial::{Dead, Enmity, Faction, Nearby, Neighbor},
    state::SavedMessage,
    zone::{MapEdit, Zones},
};
use serde::{Deserialize, Serialize};

/// A [`Blow`] has landed on a living agent, whether or not that has [`Health`].
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hit {
    /// Who dealt it, and may be gone.
    pub attacker: Option<Entity>,
    /// Who was hit.
    pub target: Entity,
    /// The damage of the blow.
    pub damage: u32,
}

impl SavedMessage for Hit {
    const NAME: &'static str = "combat.hit";
}

/// A blow, and where it comes from.
#[derive(Clone, Copy, Debug)]
pub(super) struct Strike {
    pub(super) zone: Entity,
    pub(super) from: Cell,
    pub(super) attacker: Option<(Entity, Faction)>,
    pub(super) blow: Blow,
    /// It was aimed at a cell, and so damages walls.
    pub(super) breaks: bool,
}

impl Strike {
    /// Whether it hits those of a faction at whom it was not aimed.
    #[inline]
    pub(super) fn hurts(&self, faction: Faction, enmity: &Enmity) -> bool {
        self.blow.hurts_friends
            || self
                .attacker
                .is_none_or(|(_, own)| enmity.are_enemies(own, faction))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Impact {
    pub(super) strike: Strike,
    pub(super) cell: Cell,
    pub(super) victim: Option<Entity>,
}

/// Those that the next intake deals, so that no save holds any.
#[derive(Resource, Default)]
pub(super) struct Impacts(pub(super) Vec<Impact>);

pub(super) fn has_news(world: &World) -> bool {
    !world.resource::<Impacts>().0.is_empty()
}

#[derive(SystemParam)]
pub(super) struct Landing<'w, 's> {
    victims: Query<
        'w,
        's,
        (
            &'static Position,
            Option<&'static mut Health>,
            Has<Building>,
            Has<Gate>,
        ),
        Without<Dead>,
    >,
    walls: Query<'w, 's, &'static mut Breakable>,
    nearby: Nearby<'w, 's>,
    zones: Res<'w, Zones>,
    enmity: Res<'w, Enmity>,
    hits: MessageWriter<'w, Hit>,
    breaches: MessageWriter<'w, Breached>,
    counters: ResMut<'w, Counters>,
    orders: Orders<'w>,
    caught: Local<'s, Vec<Neighbor>>,
}

impl Landing<'_, '_> {
    pub(super) fn deal(
        &mut self,
        Impact {
            strike,
            cell,
            victim,
        }: Impact,
    ) {
        victim
            .into_iter()
            .for_each(|victim| self.hit(&strike, victim, strike.from));
        let Some((map, grid)) = self
            .zones
            .map(strike.zone)
            .zip(self.zones.grid(strike.zone))
        else {
            return;
        };
        let (radius, area) = (
            strike.blow.radius,
            Area::around(cell, strike.blow.radius.into()),
        );
        let is_caught = |other: Cell| {
            is_within(cell.squared_distance(other), radius) && grid.line_of_sight(cell, other)
        };
        if strike.breaks
            && let Ok(mut walls) = self.walls.get_mut(strike.zone)
        {
            for cell in grid.size().clip(area).into_iter().flat_map(Area::cells) {
                if walls.wall_at(grid, cell).is_some()
                    && is_caught(cell)
                    && let Some(wall) = walls.damage(grid, cell, strike.blow.damage)
                {
                    self.orders
                        .edit(strike.zone, MapEdit::Set(cell, wall.leaves));
                    let attacker = strike.attacker.map(|(attacker, _)| attacker);
                    self.breaches.write(Breached {
                        zone: strike.zone,
                        cell,
                        terrain: wall.terrain,
                        attacker,
                    });
                    self.counters.add("breaches", 1);
                }
            }
        }
        if radius == 0 && victim.is_some() {
            return;
        }
        let mut caught = std::mem::take(&mut *self.caught);
        match strike.attacker.filter(|_| !strike.blow.hurts_friends) {
            Some(_) => caught.extend(
                self.nearby
                    .members(map, area, |faction| strike.hurts(faction, &self.enmity)),
            ),
            None => caught.extend(self.nearby.in_area(strike.zone, area)),
        }
        caught.retain(|one| {
            Some(one.entity) != victim && is_caught(one.footprint().nearest_to(cell))
        });
        caught.sort_unstable_by_key(|one| one.id);
        for one in caught.drain(..) {
            self.hit(
                &strike,
                one.entity,
                if one.cell == cell { strike.from } else { cell },
            );
        }
        *self.caught = caught;
    }

    /// `origin` is what it is thrown away from.
    fn hit(&mut self, strike: &Strike, target: Entity, origin: Cell) {
        let Ok((position, health, is_building, is_gate)) = self.victims.get_mut(target) else {
            return;
        };
        let Blow {
            damage, knock_back, ..
        } = strike.blow;
        let attacker = strike.attacker.map(|(attacker, _)| attacker);
        self.hits.write(Hit {
            attacker,
            target,
            damage,
        });
        self.counters.add("hits", 1);
        if let Some(mut health) = health {
            health.now = health.now.saturating_sub(damage);
            if health.now == 0 {
                return self.orders.kill(target);
            }
        }
        if knock_back > 0
            && !is_building
            && !is_gate
            && let Some(away) = direction(origin, position.cell())
        {
            self.orders.knock_back(target, away, knock_back);
        }
    }
}

pub(super) fn land(mut impacts: ResMut<Impacts>, mut landing: Landing) {
    impacts.0.drain(..).for_each(|impact| landing.deal(impact));
}
