//! What the board has to know of all agents. Each part is read when a tick first needs it.

use super::Worker;
use bevy_ecs::{
    entity::EntityHashMap, entity_disabling::Disabled, prelude::*, query::QueryData,
    system::SystemParam,
};
use bevy_platform::collections::HashSet;
use bevy_throng_core::{
    Position,
    life::Dead,
    movement::{Crowd, Motion, Solid},
    nav::{Area, Cell, MoveClass},
    spatial::{Enmity, Faction},
};
use bevy_throng_plan::Drafted;
use smallvec::SmallVec;
use std::sync::OnceLock;

/// The side of the squares in which those who hold their ground are noted.
const SQUARE: u16 = 16;

type Classes = SmallVec<[MoveClass; 4]>;

#[derive(QueryData)]
pub(super) struct Body {
    pub(super) entity: Entity,
    pub(super) position: &'static Position,
    pub(super) motion: &'static Motion,
    pub(super) faction: Option<&'static Faction>,
    pub(super) solid: Option<&'static Solid>,
    pub(super) worker: Option<&'static Worker>,
    pub(super) is_drafted: Has<Drafted>,
    pub(super) is_frozen: Has<Disabled>,
}

/// The living agents.
#[derive(SystemParam)]
pub(super) struct Bodies<'w, 's> {
    pub(super) all: Query<'w, 's, Body, Without<Dead>>,
    pub(super) crowd: Crowd<'w, 's>,
    enmity: Res<'w, Enmity>,
}

impl Bodies<'_, '_> {
    pub(super) fn is_enemy(&self, body: &BodyItem, faction: Faction) -> bool {
        self.enmity
            .are_enemies(faction, body.faction.copied().unwrap_or_default())
    }

    /// Where an agent stands, if it does and will not make way for one of a faction.
    pub(super) fn post_against(&self, agent: Entity, faction: Faction) -> Option<(Entity, Cell)> {
        let body = self.all.get(agent).ok()?;
        let bars = body.motion.is_solid()
            && body.motion.route().is_empty()
            && (body.solid?.holds_ground() || self.is_enemy(&body, faction))
            || self
                .crowd
                .gate_against(body.position.spot(), MoveClass::WALKER, faction)
                == Some(agent);
        bars.then(|| (body.position.zone(), body.position.cell()))
    }
}

#[derive(Default)]
pub(super) struct Census {
    shapes: OnceLock<Shapes>,
    held_squares: OnceLock<HashSet<(Entity, Cell)>>,
}

#[derive(Default)]
pub(super) struct Shapes {
    /// By zone, sorted.
    classes: EntityHashMap<Classes>,
    /// Those who are wide, and those who are not on the floor.
    pub(super) wide: Vec<Entity>,
    pub(super) ghosts: Vec<Entity>,
}

impl Census {
    pub(super) fn shapes(&self, bodies: &Bodies) -> &Shapes {
        self.shapes.get_or_init(|| {
            let (mut all, mut last) = (Shapes::default(), None);
            bodies.all.iter().for_each(|body| {
                let own @ (zone, class) = (body.position.zone(), body.motion.class());
                all.wide.extend((class.side() > 1).then_some(body.entity));
                all.ghosts
                    .extend((!body.motion.is_solid()).then_some(body.entity));
                if last.replace(own) != Some(own)
                    && let known = all.classes.entry(zone).or_default()
                    && let Err(place) = known.binary_search(&class)
                {
                    known.insert(place, class);
                }
            });
            all
        })
    }

    /// The classes of the agents in a zone, sorted.
    pub(super) fn classes(&self, bodies: &Bodies, zone: Entity) -> &[MoveClass] {
        self.shapes(bodies)
            .classes
            .get(&zone)
            .map_or(&[], |all| all)
    }

    /// Whether somebody may hold its ground in an area, or within a square of it.
    pub(super) fn has_holder_near(&self, bodies: &Bodies, zone: Entity, area: Area) -> bool {
        let square = |cell: Cell| Cell::new(cell.x / SQUARE, cell.y / SQUARE);
        let held = self.held_squares.get_or_init(|| {
            let mut held = HashSet::new();
            bodies.all.iter().for_each(|body| {
                if body.solid.is_some_and(Solid::holds_ground) {
                    held.insert((body.position.zone(), square(body.position.cell())));
                }
            });
            held
        });
        let near = Area::new(square(area.min), square(area.max)).widened(1);
        !held.is_empty() && near.cells().any(|square| held.contains(&(zone, square)))
    }
}
