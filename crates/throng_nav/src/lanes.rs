//! Eight numbers at a time. Every processor gets the same answers; one with AVX2 gets them sooner.

use std::array::from_fn;

pub(crate) type Row = [i32; 8];

/// Arithmetic wraps.
pub(crate) trait Lanes: Copy {
    fn new(row: Row) -> Self;
    fn from_bytes(bytes: [u8; 8]) -> Self;
    fn row(self) -> Row;
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
    /// All ones where this is the greater, and zero elsewhere.
    fn above(self, other: Self) -> Self;
    /// Each lane takes the one that `sources` names.
    fn pick(self, sources: Row) -> Self;
    /// A bit for each lane that is negative.
    fn signs(self) -> u8;

    #[inline(always)]
    fn all(value: i32) -> Self {
        Self::new([value; 8])
    }
}

macro_rules! lane_by_lane {
    ($($name:ident: $each:expr,)*) => {$(
        #[inline(always)]
        fn $name(self, other: Self) -> Self {
            from_fn(|x| $each(self[x], other[x]))
        }
    )*};
}

impl Lanes for Row {
    lane_by_lane! {
        add: i32::wrapping_add,
        sub: i32::wrapping_sub,
        mul: i32::wrapping_mul,
        max: Ord::max,
        and: std::ops::BitAnd::bitand,
        above: |a, b| -i32::from(a > b),
    }

    #[inline(always)]
    fn new(row: Row) -> Self {
        row
    }

    #[inline(always)]
    fn from_bytes(bytes: [u8; 8]) -> Self {
        from_fn(|x| bytes[x].into())
    }

    #[inline(always)]
    fn row(self) -> Row {
        self
    }

    #[inline(always)]
    fn pick(self, sources: Row) -> Self {
        from_fn(|x| self[sources[x] as usize])
    }

    #[inline(always)]
    fn signs(self) -> u8 {
        (0..8).fold(0, |bits, x| bits | u8::from(self[x] < 0) << x)
    }
}

/// Work that can be done with any kind of lanes. All that it calls with them must be inlined.
pub(crate) trait Task {
    type Output;
    fn run<L: Lanes>(self) -> Self::Output;
}

/// Does the task in the quickest way that this processor has.
#[inline]
#[allow(unsafe_code)]
pub(crate) fn run<T: Task>(task: T) -> T::Output {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        return unsafe { avx2::run(task) };
    }
    run_anywhere(task)
}

#[inline(never)]
fn run_anywhere<T: Task>(task: T) -> T::Output {
    task.run::<Row>()
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod avx2 {
    use super::{Lanes, Row, Task};
    use std::{arch::x86_64::*, mem::transmute};

    /// Only `run` names this type, so its methods run only where the processor has AVX2. That is
    /// all that the intrinsics ask for, and a `Row` and a `__m256i` are both 32 plain bytes.
    #[derive(Clone, Copy)]
    struct Wide(__m256i);

    #[target_feature(enable = "avx2")]
    pub(super) fn run<T: Task>(task: T) -> T::Output {
        task.run::<Wide>()
    }

    macro_rules! intrinsics {
        ($($name:ident: $intrinsic:ident,)*) => {$(
            #[inline(always)]
            fn $name(self, other: Self) -> Self {
                // SAFETY: see `Wide`.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        )*};
    }

    impl Lanes for Wide {
        intrinsics! {
            add: _mm256_add_epi32,
            sub: _mm256_sub_epi32,
            mul: _mm256_mullo_epi32,
            max: _mm256_max_epi32,
            and: _mm256_and_si256,
            above: _mm256_cmpgt_epi32,
        }

        #[inline(always)]
        fn new(row: Row) -> Self {
            // SAFETY: see `Wide`.
            Self(unsafe { transmute::<Row, __m256i>(row) })
        }

        #[inline(always)]
        fn from_bytes(bytes: [u8; 8]) -> Self {
            // SAFETY: see `Wide`.
            Self(unsafe { _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_le_bytes(bytes))) })
        }

        #[inline(always)]
        fn row(self) -> Row {
            // SAFETY: see `Wide`.
            unsafe { transmute::<__m256i, Row>(self.0) }
        }

        #[inline(always)]
        fn pick(self, sources: Row) -> Self {
            // SAFETY: see `Wide`.
            Self(unsafe { _mm256_permutevar8x32_epi32(self.0, Self::new(sources).0) })
        }

        #[inline(always)]
        fn signs(self) -> u8 {
            // SAFETY: see `Wide`.
            unsafe { _mm256_movemask_ps(_mm256_castsi256_ps(self.0)) as u8 }
        }
    }
}
