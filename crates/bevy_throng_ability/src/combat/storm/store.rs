//! The store of storm fields. It holds their weights, and a load spreads the costs again.

use super::{Storm, StormField, StormFields, StormGoal, survey::Survey};
use bevy_ecs::prelude::*;
use bevy_throng_core::{
    brain::Turn,
    nav::{Cell, ClassView, MoveClass},
    spatial::Faction,
    state::{Apply, Capture, EntityRef, Incoming, LoadError, Store},
    zone::Zones,
};
use serde::{Deserialize, Serialize};

/// Version 1.
#[derive(Serialize, Deserialize)]
pub(crate) struct StormRecord {
    zone: EntityRef,
    cell: Cell,
    /// With its side.
    class: (MoveClass, u8),
    faction: Faction,
    asked: u32,
    surveyed: u32,
    field: Option<WeightsRecord>,
    /// With the slices that have spread.
    survey: Option<(WeightsRecord, u32)>,
}

#[derive(Serialize, Deserialize)]
struct WeightsRecord {
    /// Each weight with the number of cells in a row that have it.
    runs: Vec<(u16, u32)>,
    links: Vec<(Cell, Cell)>,
}

impl WeightsRecord {
    fn of(field: &StormField) -> Self {
        let runs = field
            .weights
            .chunk_by(PartialEq::eq)
            .map(|run| (run[0], run.len() as u32));
        Self {
            runs: runs.collect(),
            links: field.links.clone(),
        }
    }

    /// The survey after so many slices, unless the weights do not fit the map.
    fn resume(self, view: ClassView, goal: Cell, slices: u32) -> Option<Survey> {
        let mut survey = Survey::new(view, goal);
        let cells = self.runs.iter().map(|run| u64::from(run.1)).sum::<u64>();
        (cells <= StormField::len(survey.field.size) as u64).then_some(())?;
        let weights = self
            .runs
            .into_iter()
            .flat_map(|(weight, count)| std::iter::repeat_n(weight, count as usize));
        survey.field.weights.extend(weights);
        survey.field.links = self.links;
        while survey.is_weighed() && survey.slices < slices && !survey.spread() {}
        Some(survey)
    }
}

pub(crate) struct StormStore;

impl Store for StormStore {
    const IS_STORED_BY_POSITION: bool = true;
    const TURN: Turn = crate::combat::TURN;
    type Record = Vec<StormRecord>;

    fn name() -> String {
        "storm_fields".into()
    }

    /// A zone that is saved alone leaves its fields, and its horde asks for them again.
    fn capture(capture: &mut Capture) -> Self::Record {
        let zones = capture.world.resource::<Zones>();
        let storms = capture
            .world
            .resource::<StormFields>()
            .0
            .iter()
            .filter(|_| capture.is_whole());
        let records = storms.filter_map(
            |Storm {
                 goal,
                 asked,
                 surveyed,
                 field,
                 survey,
             }| {
                let size = zones.grid(goal.zone)?.size();
                let weights =
                    |field: &StormField| (field.size == size).then(|| WeightsRecord::of(field));
                Some(StormRecord {
                    zone: capture.member(goal.zone)?,
                    cell: goal.cell,
                    class: (goal.class.with_side(1), goal.class.side()),
                    faction: goal.faction,
                    asked: *asked,
                    surveyed: *surveyed,
                    field: field.as_ref().and_then(weights),
                    survey: survey
                        .as_ref()
                        .and_then(|survey| Some((weights(&survey.field)?, survey.slices))),
                })
            },
        );
        records.collect()
    }

    fn prepare(record: Self::Record, _: &Incoming) -> Result<Apply, LoadError> {
        LoadError::unless(
            record.len() <= super::MOST_FIELDS,
            "there are too many storm fields",
        )?;
        Ok(Box::new(|restore| {
            if !restore.is_whole() {
                return;
            }
            restore.finally(|restore| {
                let storms = record.into_iter().map(|own| {
                    let StormRecord {
                        cell,
                        faction,
                        asked,
                        surveyed,
                        ..
                    } = own;
                    let (zone, class) =
                        (restore.entity(own.zone), own.class.0.with_side(own.class.1));
                    let view = restore
                        .world
                        .resource::<Zones>()
                        .grid(zone)
                        .and_then(|grid| grid.view(class));
                    let done = own
                        .field
                        .and_then(|weights| weights.resume(view?, cell, u32::MAX));
                    Storm {
                        goal: StormGoal {
                            zone,
                            cell,
                            class,
                            faction,
                        },
                        asked,
                        surveyed,
                        field: done.filter(Survey::is_weighed).map(|survey| survey.field),
                        survey: own
                            .survey
                            .and_then(|(weights, slices)| weights.resume(view?, cell, slices)),
                    }
                });
                let storms = storms.collect();
                restore.world.resource_mut::<StormFields>().0 = storms;
            });
        }))
    }

    fn bytes(world: &World) -> usize {
        let storms = world.resource::<StormFields>().0.iter();
        let fields = storms.flat_map(|storm| {
            storm
                .field
                .iter()
                .chain(storm.survey.as_ref().map(|survey| &survey.field))
        });
        fields.map(StormField::bytes).sum()
    }
}
