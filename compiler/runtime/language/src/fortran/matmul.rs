//! `MATMUL` of real matrices. Each element is the sum of its products in order, unfused, as compiled loops give it.
//!
//! A strip of the left matrix is packed so that it stays in the first-level cache, and a tile of the result stays in
//! registers while that strip goes by.

use core::mem::MaybeUninit;
use core::ops::{Add, Mul};

/// The length of a strip, and the width of a tile.
const DEPTH: usize = 256;
const COLUMNS: usize = 4;

trait Real: Copy + Default + Add<Output = Self> + Mul<Output = Self> {}
impl Real for f32 {}
impl Real for f64 {}

#[derive(Clone, Copy)]
struct Matrix<T> {
    first: *const T,
    /// In bytes.
    strides: [isize; 2],
}

impl<T> Matrix<T> {
    #[inline(always)]
    unsafe fn at(&self, row: usize, column: usize) -> T {
        self.first.byte_offset(row as isize * self.strides[0] + column as isize * self.strides[1]).read_unaligned()
    }
}

#[derive(Clone, Copy)]
struct Product<T> {
    /// Packed, and zero at first.
    result: *mut T,
    left: Matrix<T>,
    right: Matrix<T>,
    rows: usize,
    inner: usize,
    columns: usize,
}

impl<T: Real> Product<T> {
    /// `ROWS` elements fill two vectors.
    #[inline(always)]
    unsafe fn compute<const ROWS: usize>(self) {
        let mut storage = [MaybeUninit::<[T; ROWS]>::uninit(); DEPTH];
        for start in (0..self.inner).step_by(DEPTH) {
            for top in (0..self.rows).step_by(ROWS) {
                let strip = &mut storage[..DEPTH.min(self.inner - start)];
                for (step, packed) in strip.iter_mut().enumerate() {
                    let element =
                        |row| if top + row < self.rows { self.left.at(top + row, start + step) } else { T::default() };
                    packed.write(core::array::from_fn(element));
                }
                let (strip, whole) = (strip.assume_init_ref(), self.columns / COLUMNS * COLUMNS);
                for column in (0..whole).step_by(COLUMNS) {
                    self.tile::<ROWS, COLUMNS>(strip, start, top, column);
                }
                for column in whole..self.columns {
                    self.tile::<ROWS, 1>(strip, start, top, column);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn tile<const ROWS: usize, const WIDTH: usize>(
        &self,
        strip: &[[T; ROWS]],
        start: usize,
        top: usize,
        first: usize,
    ) {
        let (height, mut edge) = (ROWS.min(self.rows - top), [[T::default(); ROWS]; WIDTH]);
        let place = |column: usize| self.result.add((first + column) * self.rows + top);
        // A tile that hangs over the last row works on a copy.
        let places: [*mut [T; ROWS]; WIDTH] = core::array::from_fn(|column| match height == ROWS {
            true => place(column).cast(),
            false => {
                place(column).copy_to_nonoverlapping(edge[column].as_mut_ptr(), height);
                &raw mut edge[column]
            }
        });
        let mut sums = places.map(|place| place.read());
        for (step, packed) in strip.iter().enumerate() {
            for (column, sums) in sums.iter_mut().enumerate() {
                let factor = self.right.at(start + step, first + column);
                *sums = core::array::from_fn(|row| sums[row] + packed[row] * factor);
            }
        }
        places.iter().zip(sums).for_each(|(place, sums)| place.write(sums));
        for (column, copy) in places.iter().enumerate().filter(|_| height < ROWS) {
            place(column).copy_from_nonoverlapping(copy.cast(), height);
        }
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx")]
    unsafe fn compute_with_avx<const ROWS: usize>(self) {
        self.compute::<ROWS>();
    }
}

/// Whether the CPU has 256-bit vectors, and the system saves them.
#[cfg(target_arch = "x86_64")]
unsafe fn has_avx() -> bool {
    use core::arch::x86_64::{__cpuid, _xgetbv};
    const OSXSAVE_AND_AVX: u32 = 3 << 27;
    const SSE_AND_AVX_STATE: u64 = 6;
    // Asking takes microseconds in a virtual machine.
    static ANSWER: super::Global<Option<bool>> = super::Global::new(None);
    *ANSWER.get().get_or_insert_with(|| {
        __cpuid(1).ecx & OSXSAVE_AND_AVX == OSXSAVE_AND_AVX && _xgetbv(0) & SSE_AND_AVX_STATE == SSE_AND_AVX_STATE
    })
}

macro_rules! matmul {
    ($name:ident, $real:ty, $rows:literal) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(result: *mut $real, left: *const $real, right: *const $real, shape: &[isize; 7]) {
            let [rows, inner, columns] = [0, 1, 2].map(|index| shape[index].max(0) as usize);
            let left = Matrix { first: left, strides: [shape[3], shape[4]] };
            let right = Matrix { first: right, strides: [shape[5], shape[6]] };
            let product = Product { result, left, right, rows, inner, columns };
            #[cfg(target_arch = "x86_64")]
            if has_avx() {
                return product.compute_with_avx::<{ 2 * $rows }>();
            }
            product.compute::<$rows>();
        }
    };
}

matmul!(_fortran_matmul_real4, f32, 8);
matmul!(_fortran_matmul_real8, f64, 4);
