//! Walks and copies the elements that a descriptor describes.

use super::abi::{Descriptor, Dimension};
use super::process::_fortran_allocate;
use crate::c;

pub unsafe fn dimensions<'a>(descriptor: *const Descriptor) -> &'a [Dimension] {
    super::slice(descriptor.add(1).cast(), (*descriptor).rank)
}

pub fn element_count(dimensions: &[Dimension]) -> isize {
    dimensions.iter().map(|dimension| dimension.extent.max(0)).product()
}

/// Visits the address of each element, in array element order.
pub fn each_element<E>(
    base: *mut u8,
    dimensions: &[Dimension],
    visit: &mut dyn FnMut(*mut u8) -> Result<(), E>,
) -> Result<(), E> {
    let Some((last, inner)) = dimensions.split_last() else { return visit(base) };
    (0..last.extent).try_for_each(|index| each_element(base.wrapping_offset(index * last.stride), inner, visit))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn _fortran_is_contiguous(descriptor: *const Descriptor) -> i32 {
    let (dimensions, mut stride) = (dimensions(descriptor), (*descriptor).element_bytes);
    let is_adjacent = |dimension: &Dimension| {
        let expected = stride;
        stride = stride.wrapping_mul(dimension.extent);
        dimension.stride == expected || dimension.extent == 1
    };
    (dimensions.iter().any(|dimension| dimension.extent == 0) || dimensions.iter().all(is_adjacent)).into()
}

/// Copies between the elements and the packed `data`. `order` gives the target and the source, of an element and its
/// place there.
#[inline(always)]
unsafe fn copy_packed(
    descriptor: *const Descriptor,
    mut data: *mut u8,
    order: impl Fn(*mut u8, *mut u8) -> [*mut u8; 2],
) {
    let Some((first, others)) = dimensions(descriptor).split_first() else { return };
    let Ok(()) = each_element::<!>((*descriptor).base, others, &mut |column| {
        let mut copy = |size: usize| {
            for index in 0..first.extent {
                let [to, from] = order(column.wrapping_offset(index * first.stride), data);
                to.copy_from_nonoverlapping(from, size);
                data = data.add(size);
            }
        };
        // A constant size needs no call.
        match (*descriptor).element_bytes {
            4 => copy(4),
            8 => copy(8),
            size => copy(size as usize),
        }
        Ok(())
    });
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_copy_in(descriptor: *const Descriptor) -> *mut u8 {
    if (*descriptor).base.is_null() || _fortran_is_contiguous(descriptor) != 0 {
        return (*descriptor).base;
    }
    let data = _fortran_allocate(element_count(dimensions(descriptor)) * (*descriptor).element_bytes);
    copy_packed(descriptor, data, |element, packed| [packed, element]);
    data
}

#[unsafe(no_mangle)]
unsafe extern "C" fn _fortran_copy_out(descriptor: *const Descriptor, data: *mut u8, write_back: i32) {
    if data == (*descriptor).base {
        return;
    }
    if write_back != 0 {
        copy_packed(descriptor, data, |element, packed| [element, packed]);
    }
    c::free(data);
}
