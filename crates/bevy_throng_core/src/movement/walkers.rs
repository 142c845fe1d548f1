//! The components that moving changes, for parallel passes and for work on one agent.

use super::{
    Motion, Solid, SolidSettings,
    gateways::{Gateway, Passer},
    scratch::{WalkScratch, Walks},
    solid::floor::Floors,
    steering::layers::CostLayers,
};
use crate::{
    action::{
        actor::Actor,
        columns::{ActorColumns, ActorData, Chunk},
        passes::{Passes, Select},
        pool::IntentPool,
    },
    agent::{Faction, Position},
    tick::{
        SUBTICKS, ThrongSettings,
        parallel::{FEW, impl_columns, untracked},
        prefetch::prefetch,
    },
    zone::Zones,
};
use bevy_ecs::{
    change_detection::{ContiguousMut, Tick},
    prelude::*,
    system::{SystemChangeTick, SystemParam},
};
use throng_nav::{ClassView, MapId, MoveClass, RouteStep};

/// Some rows of the components that moving changes.
pub(crate) struct LegColumns<'a> {
    pub(crate) motions: &'a mut [Motion],
    pub(crate) positions: &'a mut [Position],
    changed: &'a mut [Tick],
    pub(super) solids: Option<&'a mut [Solid]>,
    factions: Option<&'a [Faction]>,
}
impl_columns!(LegColumns {
    motions,
    positions,
    changed,
    solids,
    factions
});

/// One agent's row of them.
pub(crate) struct Legs<'a> {
    pub(crate) motion: &'a mut Motion,
    pub(crate) position: &'a mut Position,
    /// When Bevy last saw the position change.
    pub(super) changed: &'a mut Tick,
    pub(super) solid: Option<&'a mut Solid>,
    /// A reference, so that it is only fetched from memory where there are gates.
    faction: Option<&'a Faction>,
}

impl Legs<'_> {
    #[inline(always)]
    pub(super) fn passer(&self) -> Passer {
        (self.motion.class, self.faction.copied().unwrap_or_default())
    }
}

impl LegColumns<'_> {
    #[inline]
    pub(super) fn prefetch(&self, row: usize) {
        prefetch(&self.motions[row]);
        prefetch(&self.positions[row]);
        prefetch(&self.changed[row]);
        self.solids
            .as_ref()
            .inspect(|solids| prefetch(&solids[row]));
    }

    #[inline(always)]
    pub(super) fn passer(&self, row: usize) -> Passer {
        let faction = self.factions.map(|factions| factions[row]);
        (self.motions[row].class, faction.unwrap_or_default())
    }

    #[inline]
    pub(crate) fn row(&mut self, row: usize) -> Legs<'_> {
        Legs {
            motion: &mut self.motions[row],
            position: &mut self.positions[row],
            changed: &mut self.changed[row],
            solid: self.solids.as_mut().map(|solids| &mut solids[row]),
            faction: self.factions.and_then(|factions| factions.get(row)),
        }
    }
}

/// What moving an agent needs besides the agent.
pub(crate) struct Ground<'a> {
    pub(crate) zones: &'a Zones,
    pub(super) floors: &'a Floors,
    pub(super) layers: &'a CostLayers,
    pub(crate) scratch: &'a mut WalkScratch,
    pub(super) may_trade: bool,
    pub(super) straight_routes: bool,
    pub(super) tick_rate: u32,
    /// The end of this tick, in subticks.
    pub(super) now: u64,
    pub(super) arrival_percent: u64,
    pub(super) this_run: Tick,
    /// Neighbours in a table mostly share these.
    pub(super) last: Option<(MapId, MoveClass, ClassView<'a>, bool)>,
}

type WalkerData = (
    ActorData,
    (Option<&'static mut Solid>, Option<&'static Faction>),
    &'static mut Motion,
    &'static mut Position,
);
type Tables<'a> = Vec<(ActorColumns<'a>, LegColumns<'a>)>;

/// The agents that can move, for parallel passes and for work on one.
#[derive(SystemParam)]
pub(crate) struct Walkers<'w, 's> {
    pub(crate) passes: Passes<'w>,
    pub(crate) query: Query<'w, 's, WalkerData>,
    pub(crate) walks: ResMut<'w, Walks>,
    settings: Res<'w, ThrongSettings>,
    solid_settings: Res<'w, SolidSettings>,
    change_tick: SystemChangeTick,
}

impl<'a> Ground<'a> {
    /// The gateway that keeps an agent from taking a step.
    #[inline(always)]
    pub(super) fn gate_against(&self, legs: &Legs, step: RouteStep) -> Option<&'a Gateway> {
        let gates = &self.layers.gates;
        (!gates.is_empty()).then(|| gates.against(legs.position.spot, step, legs.passer()))?
    }
}

impl Walkers<'_, '_> {
    fn ground<'a>(
        &self,
    ) -> impl for<'b> Fn(&'b Zones, &'b Floors, &'b CostLayers, &'b mut WalkScratch) -> Ground<'b>
    + Sync
    + use<'a> {
        let (tick, tick_rate) = (self.passes.clock.tick(), self.passes.clock.rate());
        let arrival_percent = self.settings.arrival_percent.min(100).into();
        let (may_trade, straight_routes) =
            (self.solid_settings.trading, self.settings.straight_routes);
        let this_run = self.change_tick.this_run();
        move |zones, floors, layers, scratch| Ground {
            zones,
            floors,
            layers,
            scratch,
            may_trade,
            straight_routes,
            tick_rate,
            now: u64::from(tick.max(1)) * SUBTICKS,
            arrival_percent,
            this_run,
            last: None,
        }
    }

    pub(crate) fn visit(
        &mut self,
        zones: &Zones,
        select: Select,
        work: impl Fn(&mut Chunk, &mut LegColumns, &[usize], &mut Ground) + Sync,
    ) {
        let ground = self.ground();
        self.walks.crossings();
        let (walks, passes) = (&mut *self.walks, &mut self.passes);
        let (threads, floors, layers) = (&mut walks.threads, &walks.floors, &walks.layers);
        with_tables(&mut self.query, |tables| {
            passes.visit(
                tables.into_iter(),
                select,
                threads,
                |chunk, legs, rows, scratch| {
                    work(
                        chunk,
                        legs,
                        rows,
                        &mut ground(zones, floors, layers, scratch),
                    );
                },
            );
        });
        self.walks.crossings();
    }

    /// Works on the agent of each item that exists, in parallel if they are many.
    pub(crate) fn for_each<T: Send>(
        &mut self,
        zones: &Zones,
        items: &mut [T],
        agent_of: impl Fn(&T) -> Entity,
        work: impl Fn(&mut Actor, &mut Legs, &mut Ground, &mut T) + Sync,
    ) {
        if items.len() < FEW {
            for item in items {
                self.with(zones, agent_of(item), |actor, legs, ground| {
                    work(actor, legs, ground, item)
                });
            }
            return;
        }
        let ground = self.ground();
        self.walks.crossings();
        let (walks, passes) = (&mut *self.walks, &mut self.passes);
        let (threads, floors, layers) = (&mut walks.threads, &walks.floors, &walks.layers);
        with_tables(&mut self.query, |tables| {
            passes.visit_listed(
                tables.into_iter(),
                (items, |item| Some(agent_of(item))),
                threads,
                LegColumns::prefetch,
                |actor, legs, row, item, scratch| {
                    work(
                        actor,
                        &mut legs.row(row),
                        &mut ground(zones, floors, layers, scratch),
                        item,
                    );
                },
            );
        });
        // Or an agent's steps of two passes could be published in the wrong order.
        let stepped = threads.iter_mut().flat_map(|own| own.stepped.drain(..));
        threads.first().stepped = stepped.collect();
        self.walks.crossings();
    }

    /// Works on this thread with every table at hand.
    pub(super) fn with_all(
        &mut self,
        zones: &Zones,
        work: impl for<'a> FnOnce(Tables<'a>, Ground, &'a IntentPool),
    ) {
        let ground = self.ground();
        let (
            Walks {
                threads,
                floors,
                layers,
                ..
            },
            pool,
        ) = (&mut *self.walks, &*self.passes.pool);
        with_tables(&mut self.query, |tables| {
            work(tables, ground(zones, floors, layers, threads.first()), pool)
        });
    }

    /// Works on one agent, if it exists.
    pub(crate) fn with<R>(
        &mut self,
        zones: &Zones,
        agent: Entity,
        work: impl FnOnce(&mut Actor, &mut Legs, &mut Ground) -> R,
    ) -> Option<R> {
        let ground = self.ground();
        let Walks {
            threads,
            floors,
            layers,
            ..
        } = &mut *self.walks;
        let mut ground = ground(zones, floors, layers, threads.first());
        let (item, (mut solid, faction), mut motion, mut position) =
            self.query.get_mut(agent).ok()?;
        let mut changed = position.last_changed();
        let mut legs = Legs {
            motion: motion.bypass_change_detection(),
            position: position.bypass_change_detection(),
            changed: &mut changed,
            solid: solid.as_mut().map(Mut::bypass_change_detection),
            faction,
        };
        let result = self
            .passes
            .with(item, |actor| work(actor, &mut legs, &mut ground));
        if changed != position.last_changed() {
            position.set_changed();
        }
        Some(result)
    }
}

fn with_tables(query: &mut Query<WalkerData>, work: impl FnOnce(Tables)) {
    let tables = query.contiguous_iter_mut().into_iter().flatten();
    let (tables, mut ticks): (Vec<_>, Vec<_>) = tables
        .map(|(actors, (solids, factions), motions, positions)| {
            let (positions, ticks) = ContiguousMut::bypass_change_detection_split(positions);
            (
                (
                    actors,
                    (solids.map(untracked), factions),
                    untracked(motions),
                    positions,
                ),
                ticks,
            )
        })
        .unzip();
    let tables = tables.into_iter().zip(&mut ticks);
    let tables = tables.map(
        |((actors, (solids, factions), motions, positions), ticks)| {
            let changed = ticks.changed_mut();
            (
                ActorColumns::new(actors),
                LegColumns {
                    motions,
                    positions,
                    changed,
                    solids,
                    factions,
                },
            )
        },
    );
    work(tables.collect());
}
