//! The traffic that is expected on a cell, and what it costs to walk into it.

use throng_nav::{Direction, STEER_STEP};

/// The load of a cell on which somebody is expected all the time.
pub(super) const FULL: i32 = 1 << 12;
const FIELD_BITS: u32 = 21;

// What a full cell costs, in sixteenths of a step.
/// For traffic that crosses or comes head on.
const CROSSING: i32 = 20;
/// On top of that, for as much as more comes head on than goes along. It makes lanes one-way.
const ONCOMING: i32 = 128;
/// For the load beyond [`EASY_LOAD`].
const QUEUING: i32 = 128;
/// Those who come at random begin to queue before a cell is full.
const EASY_LOAD: i32 = FULL * 11 / 16;

// Neither costs more steps for a cell, so traffic drives nobody into a high toll or danger. They are
// limited apart, or a long queue would make both ways of a passage equally dear, and its lanes would mix.
const MOST_FOR_MEETING: i32 = 10;
const MOST_FOR_QUEUING: i32 = 5;

/// The traffic that the routes of solid agents bring to a cell.
// The load and the two parts of its drift in one word, so that a step is booked with one addition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flow(i64);

/// A unit vector, in 256ths.
#[inline(always)]
fn unit(direction: Direction) -> (i32, i32) {
    const X: [i16; 8] = [256, 181, 0, -181, -256, -181, 0, 181];
    let way = direction as usize;
    (X[way].into(), X[(way + 6) % 8].into())
}

impl Flow {
    /// That of one step, which loads its cell so much.
    #[inline]
    pub(super) fn of_step(direction: Direction, load: i32) -> Self {
        let (x, y) = unit(direction);
        let [x, y] = [x, y].map(|part| i64::from(part * load / 256));
        Self(i64::from(load) + (x << FIELD_BITS) + (y << (2 * FIELD_BITS)))
    }

    /// With `sign` times another.
    #[inline]
    pub(super) fn plus(self, other: Self, sign: i64) -> Self {
        Self(self.0.wrapping_add(other.0 * sign))
    }

    #[inline(always)]
    fn parts(self) -> [i32; 3] {
        let signed = |bits: i64| bits << (64 - FIELD_BITS) >> (64 - FIELD_BITS);
        let drift = self.0 >> FIELD_BITS;
        let x = signed(drift);
        let load = self.0 & ((1 << FIELD_BITS) - 1);
        [load, x, signed((drift - x) >> FIELD_BITS)].map(|part| part as i32)
    }

    /// The share of the time for which somebody is expected on the cell. Over 1, they queue for it.
    pub fn load(self) -> f32 {
        self.parts()[0] as f32 / FULL as f32
    }

    /// Which way they go on balance, in columns and rows. It is as long as the [`load`](Self::load)
    /// in a lane, and short where they meet head on.
    pub fn drift(self) -> [f32; 2] {
        let [_, x, y] = self.parts();
        [x, y].map(|part| part as f32 / FULL as f32)
    }

    pub(super) fn is_queued_for(self) -> bool {
        self.parts()[0] > FULL
    }

    /// The delay that a step into the cell must expect, in the units of [`STEER_STEP`].
    #[inline(always)]
    pub(super) fn surcharge(self, direction: Direction) -> u32 {
        let ([load, x, y], (dx, dy)) = (self.parts(), unit(direction));
        let along = (dx * x + dy * y) >> 8;
        // Those within an eighth of a turn go the same way.
        let against = load * 11 / 16 - along;
        let meeting = CROSSING * against.max(0) + ONCOMING * (-along).max(0);
        let queuing = QUEUING * (load - EASY_LOAD).max(0);
        let sum =
            meeting.min(MOST_FOR_MEETING * 16 * FULL) + queuing.min(MOST_FOR_QUEUING * 16 * FULL);
        sum as u32 * STEER_STEP / (16 * FULL as u32)
    }
}
