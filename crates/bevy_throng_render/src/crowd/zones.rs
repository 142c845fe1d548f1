//! The table of zones that instances point into, so that turning a zone uploads one row.

use bevy::{ecs::entity::EntityHashMap, prelude::*};
use bevy_throng::{pose::TopLevel, zone::Zone};
use bytemuck::{Pod, Zeroable};

use super::slots::Crowds;

/// The row of agents whose zone is gone. It shows nothing.
pub(super) const NO_ZONE: u16 = 0;

/// How many rows of despawned zones may pile up before the table is rebuilt.
const MOST_DEAD_ROWS: usize = 1024;

#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ZoneRow {
    /// The three rows of the matrix from the zone's space to the world's.
    pub world_from_zone: [[f32; 4]; 3],
    /// Levels from this one up are hidden.
    pub shown_levels: u32,
    pub largest_scale: f32,
    /// -1 if the zone is mirrored, and otherwise 1.
    handedness: f32,
    padding: u32,
}

#[derive(Resource)]
pub(crate) struct ZoneTable {
    pub rows: Vec<ZoneRow>,
    row_of: EntityHashMap<u16>,
}

impl Default for ZoneTable {
    fn default() -> Self {
        Self {
            rows: vec![ZoneRow::default()],
            row_of: default(),
        }
    }
}

impl ZoneTable {
    pub(super) fn row_of(&self, zone: Entity) -> u16 {
        self.row_of.get(&zone).copied().unwrap_or(NO_ZONE)
    }
}

pub(super) fn update_zone_table(
    mut table: ResMut<ZoneTable>,
    mut crowds: ResMut<Crowds>,
    zones: Query<
        (
            Entity,
            Option<&GlobalTransform>,
            Option<&InheritedVisibility>,
            Option<&TopLevel>,
        ),
        With<Zone>,
    >,
) {
    // A dead row cannot simply be reused: an agent that outlived its zone would show up in another.
    if table.rows.len() > zones.count() + MOST_DEAD_ROWS {
        *table = ZoneTable::default();
        crowds.resend();
    }
    let ZoneTable { rows, row_of } = &mut *table;
    rows.fill(ZoneRow::default());
    for (zone, transform, visibility, top) in &zones {
        let row = *row_of.entry(zone).or_insert_with(|| {
            let Ok(row) = u16::try_from(rows.len()) else {
                error!(
                    "zone {zone} is not drawn: crowds are drawn in at most {} zones",
                    u16::MAX
                );
                return NO_ZONE;
            };
            rows.push(ZoneRow::default());
            row
        });
        if row == NO_ZONE || visibility.is_some_and(|it| !it.get()) {
            continue;
        }
        let transform = transform.copied().unwrap_or_default();
        let matrix = transform.to_matrix();
        rows[usize::from(row)] = ZoneRow {
            world_from_zone: [0, 1, 2].map(|row| matrix.row(row).into()),
            shown_levels: top.map_or(u32::MAX, |top| u32::from(top.0) + 1),
            largest_scale: transform.scale().abs().max_element(),
            handedness: matrix.determinant().signum(),
            padding: 0,
        };
    }
}
