//! Areas that a class must keep out of, or would rather go round.

use crate::{Area, Cell, Cost, Grid, GridError, GridSize, MoveClass};
use serde::{Deserialize, Serialize};

/// What one movement class pays for a cell on top of its terrain. It steers routes, and slows nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Toll(
    /// In the units of a [`Cost`]. The sum stops at 255.
    pub u8,
);

impl Toll {
    /// The terrain alone counts.
    pub const FREE: Self = Self(0);
    /// The cell is closed to the class.
    pub const FORBIDDEN: Self = Self(u8::MAX);

    #[inline]
    pub(crate) fn on(self, Cost(cost): Cost) -> Cost {
        match self == Self::FORBIDDEN || cost == 0 {
            true => Cost::CLOSED,
            false => Cost(cost.saturating_add(self.0)),
        }
    }
}

/// By class and then by cell. A class that has never had one takes no memory.
#[derive(Clone, Default)]
pub(crate) struct Tolls(Vec<Vec<Toll>>);

impl Tolls {
    #[inline]
    pub(crate) fn of(&self, class: MoveClass) -> &[Toll] {
        self.0
            .get(usize::from(class.index()))
            .map_or(&[], Vec::as_slice)
    }

    pub(crate) fn add_levels(&mut self, size: GridSize) {
        let used = self.0.iter_mut().filter(|tolls| !tolls.is_empty());
        used.for_each(|tolls| tolls.resize(size.cell_count(), Toll::FREE));
    }

    pub(crate) fn has_any(&self, class: MoveClass) -> bool {
        !self.of(class).is_empty()
    }

    pub(crate) fn charge(&self, class: MoveClass, costs: &mut [u8]) {
        for (cost, toll) in costs.iter_mut().zip(self.of(class)) {
            *cost = toll.on(Cost(*cost)).0;
        }
    }
}

impl Grid {
    /// What a class of any side pays for a cell.
    #[inline]
    pub fn toll(&self, class: MoveClass, cell: Cell) -> Toll {
        let index = self.size().index_of(cell);
        let toll = index.and_then(|index| self.tolls.of(class).get(index));
        toll.copied().unwrap_or_default()
    }

    /// Sets the toll of a class, of every side, on the part of an area that is on the grid, and
    /// returns that part. It stays when the terrain changes.
    pub fn set_toll(
        &mut self,
        class: MoveClass,
        area: Area,
        toll: Toll,
    ) -> Result<Area, GridError> {
        let (size, index) = (self.size(), usize::from(class.index()));
        let area = size.clip(area).ok_or(GridError::OffMap(area.min))?;
        self.table()
            .class_name(class)
            .ok_or(GridError::NoSuchClass)?;
        let all = &mut self.tolls.0;
        all.resize(all.len().max(index + 1), Vec::new());
        all[index].resize(size.cell_count(), Toll::FREE);
        size.rows(area).for_each(|row| all[index][row].fill(toll));
        self.mend_layers(|layer, grid| {
            if layer.class.index() == class.index() {
                layer.has_tolls = true;
                match grid.heights() {
                    Some(_) => layer.refresh(area, grid),
                    None => layer.refill(layer.class.cells_touching(area).cells(), grid),
                }
            }
        });
        Ok(area)
    }

    /// Every toll that is not free, as runs along rows.
    pub fn tolls(&self) -> impl Iterator<Item = (MoveClass, Area, Toll)> {
        let (width, height) = (self.size().width(), usize::from(self.size().height()));
        self.table().classes().flat_map(move |class| {
            let rows = self.tolls.of(class).chunks(width.into()).enumerate();
            rows.flat_map(move |(row, tolls)| {
                let mut min = Cell::new(0, (row % height) as u16).on_level((row / height) as u16);
                tolls.chunk_by(Toll::eq).filter_map(move |run| {
                    let x = min.x + run.len() as u16 - 1;
                    let area = Area::new(min, Cell { x, ..min });
                    min.x = x + 1;
                    (run[0] != Toll::FREE).then_some((class, area, run[0]))
                })
            })
        })
    }
}
