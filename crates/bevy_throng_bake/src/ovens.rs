//! One baker for each zone, which works in the background on the changes so far.

use crate::{Baked, BakedZone, scene::Piece};
use bevy_ecs::{entity::EntityHashMap, prelude::*};
use bevy_tasks::{AsyncComputeTaskPool, Task, TaskPool, futures::check_ready};
use bevy_throng::{
    nav::{
        Footing, Heights,
        formats::{BakeError, Baker, Rebaked},
    },
    prelude::*,
};
use std::collections::BTreeMap;

/// By the bits of each mesh's entity.
type Changes = BTreeMap<u64, Option<Piece>>;
type Results = Vec<Result<Rebaked, BakeError>>;

#[derive(Resource, Default)]
pub(crate) struct Ovens {
    by_zone: EntityHashMap<Oven>,
    /// A mesh is still loading.
    pub(crate) are_waiting: bool,
}

struct Oven {
    recipe: BakedZone,
    changes: Changes,
    /// `None` while the task has it.
    dough: Option<Dough>,
    task: Option<Task<(Dough, Results)>>,
}

enum Dough {
    /// The meshes of a level that has not baked yet.
    Raw(Changes),
    Baked(Box<Baker>),
}

impl Ovens {
    /// Returns whether the zone is new or has other settings, and so needs all its meshes.
    pub(crate) fn light(&mut self, zone: Entity, recipe: &BakedZone) -> bool {
        let is_new = (self.by_zone.get(&zone)).is_none_or(|oven| oven.recipe != *recipe);
        if is_new {
            let oven = Oven {
                recipe: recipe.clone(),
                changes: Changes::new(),
                dough: Some(Dough::Raw(Changes::new())),
                task: None,
            };
            self.by_zone.insert(zone, oven);
        }
        is_new
    }

    pub(crate) fn note(&mut self, zone: Entity, mesh: Entity, piece: Option<Piece>) {
        if let Some(oven) = self.by_zone.get_mut(&zone) {
            oven.changes.insert(mesh.to_bits(), piece);
        }
    }
}

pub(crate) fn serve(
    ovens: ResMut<Ovens>,
    (zones, baked_zones): (Res<Zones>, Query<(), With<BakedZone>>),
    mut orders: Orders,
    mut messages: MessageWriter<Baked>,
) {
    let Ovens {
        by_zone,
        are_waiting,
    } = ovens.into_inner();
    by_zone.retain(|&zone, _| baked_zones.contains(zone));
    for (&zone, oven) in by_zone {
        if let Some((dough, results)) = oven.task.as_mut().and_then(check_ready) {
            (oven.dough, oven.task) = (Some(dough), None);
            let mut present = zones.grid(zone);
            for result in results {
                let edit = result.map(|rebaked| edit_for(rebaked, present.take(), &oven.recipe));
                let Some(edit) = edit.transpose() else {
                    continue;
                };
                match &edit {
                    Ok(edit) => orders.edit(zone, edit.clone()),
                    Err(error) => {
                        tracing::error!("the level of zone {zone} was not baked: {error}")
                    }
                }
                messages.write(Baked { zone, edit });
            }
        }
        if let Some(dough) = oven
            .dough
            .take_if(|_| !oven.changes.is_empty() && !*are_waiting)
        {
            let (changes, recipe) = (std::mem::take(&mut oven.changes), oven.recipe.clone());
            let pool = AsyncComputeTaskPool::get_or_init(TaskPool::default);
            oven.task = Some(pool.spawn(async move { bake(dough, changes, &recipe) }));
        }
    }
}

/// `None` if it would change nothing. A zone that has been loaded so keeps the game's edits.
fn edit_for(rebaked: Rebaked, present: Option<&Grid>, recipe: &BakedZone) -> Option<MapEdit> {
    match rebaked {
        Rebaked::Patch(patch) => (!patch.is_empty()).then(|| MapEdit::Patch(patch.into())),
        Rebaked::Whole { grid, former } => {
            let is_same = |old: &Grid| has_same_floors(old, &grid) && *old.table() == recipe.table;
            let grid = (!present.is_some_and(is_same)).then_some(grid)?;
            let grid = grid.with_table(recipe.table.clone()).into();
            Some(MapEdit::Rebake { grid, former })
        }
    }
}

/// A grid that has been patched may have more levels than a fresh one.
fn has_same_floors(old: &Grid, new: &Grid) -> bool {
    fn floors(all: &Heights) -> impl Iterator<Item = (Cell, Footing)> {
        let footings = all.size().cells().map(|cell| (cell, all.footing(cell)));
        footings.filter(|(_, own)| own.is_floor())
    }
    old.heights().zip(new.heights()).is_some_and(|(old, new)| {
        (old.space(), old.size().area(0)) == (new.space(), new.size().area(0))
            && floors(old).eq(floors(new))
    })
}

fn bake(dough: Dough, changes: Changes, recipe: &BakedZone) -> (Dough, Results) {
    let in_world =
        |(&key, piece): (&u64, &Option<Piece>)| (key, piece.as_ref().map(Piece::in_world));
    match dough {
        Dough::Raw(mut all) => {
            all.extend(changes);
            all.retain(|_, piece| piece.is_some());
            let meshes = all
                .iter()
                .map(in_world)
                .filter_map(|(key, mesh)| Some((key, mesh?)));
            match Baker::new(recipe.settings, meshes) {
                Ok(baker) => {
                    let (grid, former) = (baker.grid().clone().into(), None);
                    let whole = Rebaked::Whole { grid, former };
                    (Dough::Baked(baker.into()), vec![Ok(whole)])
                }
                Err(error) => (Dough::Raw(all), vec![Err(error)]),
            }
        }
        Dough::Baked(mut baker) => {
            let results = match baker.update(changes.iter().map(in_world)) {
                // One bad mesh must not hold up the others.
                Err(_) if changes.len() > 1 => (changes.iter())
                    .map(|one| baker.update([in_world(one)]))
                    .collect(),
                result => vec![result],
            };
            (Dough::Baked(baker), results)
        }
    }
}
