//! Heights as saves hold them. Every later version reads this form.

use super::{Footing, GridSpace, Heights};
use crate::GridSize;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

#[derive(Serialize, Deserialize)]
#[serde(rename = "Heights")]
struct Stored {
    size: [u16; 3],
    space: GridSpace,
    /// Of equal cells: their height over that of the run before, headroom plus one so that the sky is
    /// short, effort, and count. Runs are short, so that a small file cannot ask for a vast map.
    runs: Vec<(i32, u16, u8, u8)>,
}

impl Serialize for Heights {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let runs = self.footings.chunk_by(u64::eq);
        let runs = runs.flat_map(|run| run.chunks(u8::MAX.into()));
        let runs = runs.scan(0, |before, run| {
            let own = Footing::unpack(run[0]);
            let above = own
                .height
                .wrapping_sub(std::mem::replace(before, own.height));
            let headroom = own.headroom.wrapping_add(1);
            Some((above, headroom, own.effort, run.len() as u8))
        });
        let stored = Stored {
            size: [self.size.width(), self.size.height(), self.size.levels()],
            space: self.space,
            runs: runs.collect(),
        };
        stored.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Heights {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let Stored { size, space, runs } = Stored::deserialize(from)?;
        let [width, height, levels] = size.map(u64::from);
        let size = GridSize::new(width, height, levels).map_err(D::Error::custom)?;
        let count: usize = runs.iter().map(|run| usize::from(run.3)).sum();
        if count != size.cell_count() || !space.is_sound() {
            return Err(D::Error::custom("a map's heights do not fit it"));
        }
        let (mut heights, mut cells, mut height) = (Self::new(size, space), size.cells(), 0_i32);
        for (above, headroom, effort, count) in runs {
            height = height.wrapping_add(above);
            let footing = Footing {
                height,
                headroom: headroom.wrapping_sub(1),
                effort,
            };
            let run = cells.by_ref().take(count.into());
            run.filter(|_| footing != Footing::NONE)
                .for_each(|cell| heights.set(cell, footing));
        }
        Ok(heights)
    }
}
