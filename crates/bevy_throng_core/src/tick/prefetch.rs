//! Asking for memory a few rows before it is needed. A pass visits rows too sparsely for the
//! processor to guess them, and would spend most of its time waiting.

/// How many rows lie between asking for something and using it.
pub(crate) const LEAD: usize = 6;

/// Starts to bring the first byte of a value into the cache, and does not wait for it. On other
/// processors than x86-64 and 64-bit ARM it does nothing.
#[inline(always)]
pub(crate) fn prefetch<T>(value: &T) {
    prefetch_at(std::ptr::from_ref(value).cast());
}

#[inline(always)]
fn prefetch_at(address: *const i8) {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse"))]
    #[expect(
        unsafe_code,
        reason = "a plain read would stall; see docs/performance.md"
    )]
    // SAFETY: the instruction exists on this target, never faults, and changes nothing visible.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(address);
    }
    #[cfg(target_arch = "aarch64")]
    #[expect(unsafe_code, reason = "its intrinsic is not stable")]
    // SAFETY: the same holds for this one.
    unsafe {
        std::arch::asm!("prfm pldl1keep, [{}]", in(reg) address, options(nostack, preserves_flags, readonly));
    }
    let _ = address;
}

/// The same for a value that may lie across two cache lines.
#[inline(always)]
pub(crate) fn prefetch_ends<T>(value: &T) {
    prefetch(value);
    let end = std::ptr::from_ref(value).wrapping_add(1);
    prefetch_at(end.cast::<i8>().wrapping_sub(1));
}

/// Brings values into the cache a little before they are needed. See
/// [`Brain::prefetch`](crate::brain::Brain::prefetch).
#[derive(Clone, Copy)]
pub struct Prefetch(pub(crate) ());

impl Prefetch {
    /// Asks for the first 256 bytes of a value, and does not wait for them.
    #[inline(always)]
    pub fn value<T: ?Sized>(self, value: &T) {
        let (start, length) = (
            std::ptr::from_ref(value).cast::<i8>(),
            size_of_val(value).min(256),
        );
        for offset in (0..length).step_by(64).chain(length.checked_sub(1)) {
            prefetch_at(start.wrapping_add(offset));
        }
    }
}

/// Shows each item `N` times, some turns apart: to ask for its memory, then for what that points
/// to, and last to work on it.
#[inline(always)]
pub(crate) fn staggered<T: Copy, const N: usize>(
    items: &[T],
) -> impl Iterator<Item = [Option<T>; N]> {
    let turns = if items.is_empty() {
        0
    } else {
        items.len() + (N - 1) * LEAD
    };
    (0..turns)
        .map(|turn| std::array::from_fn(|lag| items.get(turn.wrapping_sub(lag * LEAD)).copied()))
}
