//! A value for each cell of a map, which takes memory only where it is not zero.

use throng_nav::Cell;

const TILE_SHIFT: u16 = 4;
const TILE_SIDE: u16 = 1 << TILE_SHIFT;
const TILE_CELLS: usize = 1 << (2 * TILE_SHIFT);

/// It grows to hold what is written, so it outlasts any change of the map's size.
#[derive(Clone)]
pub(super) struct Sheet<T> {
    /// Columns, rows and levels of tiles.
    extent: [usize; 3],
    /// The number of each tile. 0 is the one that stays empty.
    numbers: Vec<u32>,
    tiles: Vec<[T; TILE_CELLS]>,
    /// By number: how many of its cells are not zero.
    filled: Vec<u16>,
    free: Vec<u32>,
}

impl<T: Copy + Default> Default for Sheet<T> {
    fn default() -> Self {
        Self {
            extent: [0; 3],
            numbers: Vec::new(),
            tiles: vec![[T::default(); TILE_CELLS]],
            filled: vec![0],
            free: Vec::new(),
        }
    }
}

impl<T: Copy + Default + PartialEq> Sheet<T> {
    #[inline(always)]
    pub(super) fn at(&self, cell: Cell) -> T {
        match position(self.extent, tile_of(cell)) {
            Some(at) => self.tiles[self.numbers[at] as usize][within_tile(cell)],
            None => T::default(),
        }
    }

    #[inline(always)]
    pub(super) fn update(&mut self, cell: Cell, change: impl FnOnce(T) -> T) {
        let number = position(self.extent, tile_of(cell)).map_or(0, |at| self.numbers[at]);
        let value = &mut self.tiles[number as usize][within_tile(cell)];
        let (old, new) = (*value, change(*value));
        if old != T::default() && new != T::default() {
            *value = new;
        } else if new != old {
            self.fill_or_clear(cell, new);
        }
    }

    #[inline(never)]
    fn fill_or_clear(&mut self, cell: Cell, new: T) {
        let at = position(self.extent, tile_of(cell)).unwrap_or_else(|| self.grow(tile_of(cell)));
        if self.numbers[at] == 0 {
            self.numbers[at] = self.free.pop().unwrap_or_else(|| {
                self.tiles.push([T::default(); TILE_CELLS]);
                self.filled.push(0);
                self.tiles.len() as u32 - 1
            });
        }
        let number = self.numbers[at] as usize;
        self.tiles[number][within_tile(cell)] = new;
        self.filled[number] += u16::from(new != T::default());
        self.filled[number] -= u16::from(new == T::default());
        if self.filled[number] == 0 {
            self.free.push(std::mem::take(&mut self.numbers[at]));
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.free.len() + 1 == self.tiles.len()
    }

    /// Every cell that is not zero, in an order that depends on those alone.
    pub(super) fn iter(&self) -> impl Iterator<Item = (Cell, T)> {
        let used = tiles(self.extent).zip(&self.numbers);
        let used = used.filter(|&(_, &number)| number != 0);
        let cells = used.flat_map(|([column, row, level], &number)| {
            (0..)
                .zip(&self.tiles[number as usize])
                .map(move |(at, &value)| {
                    let x = column as u16 * TILE_SIDE + at % TILE_SIDE;
                    let y = row as u16 * TILE_SIDE + at / TILE_SIDE;
                    (Cell::new(x, y).on_level(level as u16), value)
                })
        });
        cells.filter(|(_, value)| *value != T::default())
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.tiles) + size_of_val(&*self.numbers)
    }

    /// Returns the tile's position.
    #[cold]
    fn grow(&mut self, tile: [usize; 3]) -> usize {
        let extent =
            [0, 1, 2].map(|axis| self.extent[axis].max((tile[axis] + 1).next_power_of_two()));
        let old = |tile| position(self.extent, tile).map_or(0, |at| self.numbers[at]);
        (self.numbers, self.extent) = (tiles(extent).map(old).collect(), extent);
        position(extent, tile).unwrap_or_default()
    }
}

#[inline(always)]
fn tile_of(Cell { x, y, level }: Cell) -> [usize; 3] {
    [x >> TILE_SHIFT, y >> TILE_SHIFT, level].map(usize::from)
}

#[inline(always)]
fn within_tile(cell: Cell) -> usize {
    usize::from(cell.y % TILE_SIDE * TILE_SIDE + cell.x % TILE_SIDE)
}

#[inline(always)]
fn position([columns, rows, levels]: [usize; 3], [x, y, level]: [usize; 3]) -> Option<usize> {
    ((x < columns) & (y < rows) & (level < levels)).then_some((level * rows + y) * columns + x)
}

fn tiles([columns, rows, levels]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..columns * rows * levels)
        .map(move |at| [at % columns, at / columns % rows, at / columns / rows])
}
