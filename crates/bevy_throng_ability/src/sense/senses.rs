//! Asking what an agent sees.

use super::{Cone, Sight, sight::Wedge};
use crate::geometry::{body_of, facing_cells, is_within, offset};
use bevy_ecs::{prelude::*, system::SystemParam};
use bevy_throng_core::{
    Position,
    movement::Motion,
    nav::{Area, Grid, MapId, Maps},
    spatial::{Dead, Enmity, Faction, Nearby, Neighbor},
    zone::Zones,
};
use std::cmp::Reverse;

/// What an agent looks with, and from where. [`Senses::eye`] finds it.
#[derive(Clone, Copy, Debug)]
pub struct Eye {
    agent: Entity,
    map: MapId,
    body: Area,
    range: u8,
    wedge: Option<Wedge>,
    faction: Faction,
}

impl Eye {
    /// For a think that has the agent's components at hand.
    #[inline]
    pub fn new(
        (agent, position, motion): (Entity, &Position, &Motion),
        (sight, cone): (&Sight, Option<&Cone>),
        faction: Faction,
    ) -> Self {
        Self {
            agent,
            map: position.spot().map,
            body: body_of(position, motion),
            range: sight.range(),
            wedge: cone.map(|cone| cone.wedge),
            faction,
        }
    }

    /// The same, and no further than this.
    #[inline]
    #[must_use]
    pub fn within(self, range: u8) -> Self {
        Self {
            range: self.range.min(range),
            ..self
        }
    }

    /// Whether it sees the nearest cell of an area of its own zone, whose grid this is.
    #[inline]
    pub fn sees(&self, grid: &Grid, area: Area) -> bool {
        let (from, to) = facing_cells(self.body, area);
        self.faces(area) && grid.line_of_sight(from, to)
    }

    /// The same if nothing were in the way.
    #[inline]
    fn faces(&self, area: Area) -> bool {
        let (from, to) = facing_cells(self.body, area);
        is_within(from.squared_distance(to), self.range)
            && self.wedge.is_none_or(|wedge| wedge.holds(offset(from, to)))
    }
}

/// Answers what agents see. It only reads and allocates nothing, so a think can use it on any thread.
/// A *foe* is a living agent whose `Faction` is an enemy of the viewer's.
#[derive(SystemParam)]
pub struct Senses<'w, 's> {
    nearby: Nearby<'w, 's>,
    zones: Res<'w, Zones>,
    enmity: Res<'w, Enmity>,
    bodies: Query<'w, 's, (&'static Position, &'static Motion)>,
    living: Query<'w, 's, Option<&'static Faction>, (With<Position>, Without<Dead>)>,
    viewers: Query<
        'w,
        's,
        (
            &'static Sight,
            Option<&'static Cone>,
            Option<&'static Faction>,
        ),
        Without<Dead>,
    >,
}

impl Senses<'_, '_> {
    /// The eye of a living agent that has [`Sight`].
    pub fn eye(&self, agent: Entity) -> Option<Eye> {
        let (sight, cone, faction) = self.viewers.get(agent).ok()?;
        let (position, motion) = self.bodies.get(agent).ok()?;
        Some(Eye::new(
            (agent, position, motion),
            (sight, cone),
            faction.copied().unwrap_or_default(),
        ))
    }

    /// Whether one agent sees another. Two of equal range and without cones see each other or neither does.
    pub fn sees(&self, viewer: Entity, other: Entity) -> bool {
        self.eye(viewer)
            .zip(self.bodies.get(other).ok())
            .is_some_and(|(eye, (position, motion))| {
                eye.map == position.spot().map && self.sees_area(&eye, body_of(position, motion))
            })
    }

    /// Whether an agent is alive, and an enemy of the eye's.
    pub fn is_foe(&self, eye: &Eye, other: Entity) -> bool {
        self.living
            .get(other)
            .is_ok_and(|faction| self.foes_of(eye)(faction.copied().unwrap_or_default()))
    }

    /// Whether a foe may be within the eye's range and so many cells more. It reads a few bits.
    #[inline]
    pub fn may_see_foe(&self, eye: &Eye, margin: u16) -> bool {
        let area = eye.body.widened(margin.saturating_add(eye.range.into()));
        self.nearby.may_find(eye.map, area, self.foes_of(eye))
    }

    /// The nearest foe in sight that `accepts` takes; the lowest id among equals. It looks no further than it
    /// must, so it is the quickest way to a target.
    #[inline]
    pub fn nearest_foe(&self, eye: &Eye, accepts: impl Fn(&Neighbor) -> bool) -> Option<Neighbor> {
        self.nearby.closest(
            (eye.map, eye.body),
            eye.range.into(),
            self.foes_of(eye),
            |foe| foe.entity != eye.agent && self.sees_area(eye, foe.footprint()) && accepts(foe),
        )
    }

    /// The foe in sight that has the highest score; the lowest id among equals. `score` gives `None` for one
    /// that will not do. It is shown the foes in range in no fixed order, some of them behind walls.
    pub fn best_foe<S: Ord>(
        &self,
        eye: &Eye,
        score: impl Fn(&Neighbor) -> Option<S>,
    ) -> Option<Neighbor> {
        let mut best = None;
        self.foes_faced(eye).for_each(|foe| {
            if let Some(rank) = score(&foe).map(|score| (score, Reverse(foe.id)))
                && best.as_ref().is_none_or(|(known, _)| rank > *known)
                && self.sees_area(eye, foe.footprint())
            {
                best = Some((rank, foe));
            }
        });
        best.map(|(_, foe)| foe)
    }

    /// Every foe in sight, in no fixed order.
    pub fn foes(&self, eye: &Eye) -> impl Iterator<Item = Neighbor> {
        self.foes_faced(eye)
            .filter(|foe| self.sees_area(eye, foe.footprint()))
    }

    fn foes_faced(&self, eye: &Eye) -> impl Iterator<Item = Neighbor> {
        let near = self.nearby.members(
            eye.map,
            eye.body.widened(eye.range.into()),
            self.foes_of(eye),
        );
        near.filter(|foe| foe.entity != eye.agent && eye.faces(foe.footprint()))
    }

    #[inline]
    fn foes_of(&self, eye: &Eye) -> impl Fn(Faction) -> bool + Copy {
        let (enmity, own) = (&*self.enmity, eye.faction);
        move |other| enmity.are_enemies(own, other)
    }

    #[inline]
    fn sees_area(&self, eye: &Eye, area: Area) -> bool {
        self.zones
            .atlas()
            .grid(eye.map)
            .is_some_and(|grid| eye.sees(grid, area))
    }
}
