//! Sixteen bytes in a SIMD register, and searching memory that many at a time.

#[cfg(target_arch = "aarch64")]
use core::arch::aarch64::{self as simd, uint8x16_t as Register};
#[cfg(target_arch = "wasm32")]
use core::arch::wasm32::{self as simd, v128 as Register};
#[cfg(target_arch = "x86_64")]
use core::arch::x86_64::{self as simd, __m128i as Register};

pub const CHUNK_SIZE: usize = 16;
/// How many bits of a mask stand for each byte.
const MASK_BITS: usize = if cfg!(target_arch = "aarch64") { 4 } else { 1 };
const FULL_MASK: u64 = u64::MAX >> (64 - CHUNK_SIZE * MASK_BITS);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Chunk(Register);

impl Chunk {
    #[inline(always)]
    pub fn repeated(byte: u8) -> Chunk {
        unsafe { core::mem::transmute([byte; CHUNK_SIZE]) }
    }

    #[cfg(not(target_arch = "aarch64"))]
    #[inline(always)]
    pub fn first(self) -> u8 {
        unsafe { core::mem::transmute::<Chunk, [u8; CHUNK_SIZE]>(self)[0] }
    }

    /// A mask of the places where both have the same byte, the first in its lowest bits.
    #[inline(always)]
    pub unsafe fn equal(self, other: Chunk) -> u64 {
        #[cfg(target_arch = "x86_64")]
        return simd::_mm_movemask_epi8(simd::_mm_cmpeq_epi8(self.0, other.0)) as u32 as u64;
        #[cfg(target_arch = "wasm32")]
        return simd::u8x16_bitmask(simd::u8x16_eq(self.0, other.0)).into();
        #[cfg(target_arch = "aarch64")]
        return core::mem::transmute::<simd::uint8x8_t, u64>(simd::vshrn_n_u16::<4>(simd::vreinterpretq_u16_u8(
            simd::vceqq_u8(self.0, other.0),
        )));
    }

    #[inline(always)]
    pub unsafe fn unequal(self, other: Chunk) -> u64 {
        self.equal(other) ^ FULL_MASK
    }

    #[inline(always)]
    pub unsafe fn zeros(self) -> u64 {
        self.equal(Chunk::repeated(0))
    }

    #[inline(always)]
    pub unsafe fn read(from: *const u8) -> Chunk {
        from.cast::<Chunk>().read_unaligned()
    }
}

/// The place of the first byte in a mask, if it has any.
#[inline(always)]
pub fn first_marked(mask: u64) -> Option<usize> {
    (mask != 0).then(|| mask.trailing_zeros() as usize / MASK_BITS)
}

/// The index of the first byte that `marks` flags, or at least `limit` if none before that is flagged.
///
/// It reads aligned chunks, which may pass the ends of the object but never reach another page.
#[inline(always)]
pub unsafe fn scan(start: *const u8, limit: usize, marks: impl Fn(Chunk) -> u64) -> usize {
    if limit == 0 {
        return 0;
    }
    let marks_at = |from: *const u8| marks(from.cast::<Chunk>().read_volatile());
    let skipped = start.addr() % CHUNK_SIZE;
    if let Some(found) = first_marked(marks_at(start.wrapping_sub(skipped)) >> (MASK_BITS * skipped)) {
        return found;
    }
    let mut index = CHUNK_SIZE - skipped;
    while index < limit {
        if let Some(found) = first_marked(marks_at(start.add(index))) {
            return index + found;
        }
        index += CHUNK_SIZE;
    }
    limit
}
