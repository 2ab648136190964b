//! Printing, comparing and copying memrefs through their descriptors, as upstream's `mlir_runner_utils` does.

use super::from_half;
use crate::c::{self, Stream};
use core::fmt::{Display, Formatter, Result, Write};
use core::slice;

/// The extents, then the strides, follow it.
#[repr(C)]
struct Descriptor {
    allocated: *mut u8,
    aligned: *mut u8,
    offset: i64,
}

/// A memref with no rank.
#[repr(C)]
struct Unranked {
    rank: i64,
    descriptor: *mut Descriptor,
}

/// A memref, or the part of one at some indices.
#[derive(Clone, Copy)]
struct View<'a> {
    base: *mut u8,
    offset: i64,
    extents: &'a [i64],
    strides: &'a [i64],
}

impl<'a> View<'a> {
    unsafe fn new(rank: i64, descriptor: *const Descriptor) -> View<'a> {
        let (extents, strides) =
            slice::from_raw_parts(descriptor.add(1).cast(), 2 * rank as usize).split_at(rank as usize);
        View { base: (*descriptor).aligned, offset: (*descriptor).offset, extents, strides }
    }

    /// The parts along the first dimension; none if this is one element.
    fn rows(self) -> Option<impl Iterator<Item = View<'a>>> {
        let ((&count, extents), (&stride, strides)) = self.extents.split_first().zip(self.strides.split_first())?;
        Some((0..count).map(move |row| View { offset: self.offset + row * stride, extents, strides, ..self }))
    }

    fn address(self, size: usize) -> *mut u8 {
        self.base.wrapping_offset(self.offset as isize * size as isize)
    }

    /// Visits each element, with the one at the same indices of `other`.
    fn zip(self, other: View<'a>, visit: &mut dyn FnMut(View, View)) {
        match self.rows().zip(other.rows()) {
            Some((own, others)) => own.zip(others).for_each(|(own, other)| own.zip(other, visit)),
            None => visit(self, other),
        }
    }
}

#[derive(Clone, Copy)]
enum Kind {
    /// A byte, which upstream prints as a character.
    Char,
    /// Of this many bytes.
    Int(usize),
    Index,
    Float(usize),
    /// With this many bits of fraction.
    Half(u32),
    /// Of two floats of this many bytes.
    Complex(usize),
}

struct Element(Kind, *const u8);

impl Element {
    fn at(kind: Kind, view: View) -> Element {
        let size = match kind {
            Kind::Char => 1,
            Kind::Half(_) => 2,
            Kind::Index => 8,
            Kind::Int(size) | Kind::Float(size) => size,
            Kind::Complex(size) => 2 * size,
        };
        Element(kind, view.address(size))
    }

    fn read<T>(&self) -> T {
        unsafe { self.1.cast::<T>().read_unaligned() }
    }

    fn integer(&self) -> i64 {
        match self.0 {
            Kind::Char => self.read::<i8>().into(),
            Kind::Int(2) => self.read::<i16>().into(),
            Kind::Int(4) => self.read::<i32>().into(),
            _ => self.read(),
        }
    }

    fn float(&self) -> f64 {
        match self.0 {
            Kind::Half(fraction) => from_half(self.read::<u16>().into(), fraction).into(),
            Kind::Float(4) => self.read::<f32>().into(),
            _ => self.read(),
        }
    }

    fn parts(&self, size: usize) -> [Element; 2] {
        [0, size].map(|offset| Element(Kind::Float(size), self.1.wrapping_add(offset)))
    }

    /// Floats may differ by a millionth.
    fn matches(&self, other: &Element) -> bool {
        match self.0 {
            Kind::Complex(size) => {
                self.parts(size).iter().zip(&other.parts(size)).all(|(own, other)| own.matches(other))
            }
            Kind::Float(_) | Kind::Half(_) => {
                let (own, other) = (self.float(), other.float());
                own.is_finite() && other.is_finite() && (own - other).abs() <= 1e-6 * own.abs().max(other.abs())
            }
            _ => self.integer() == other.integer(),
        }
    }
}

impl Display for Element {
    fn fmt(&self, out: &mut Formatter) -> Result {
        match self.0 {
            Kind::Char => out.write_char(self.read::<u8>().into()),
            Kind::Int(_) => self.integer().fmt(out),
            Kind::Index => (self.integer() as u64).fmt(out),
            Kind::Complex(size) => write!(out, "({},{})", self.parts(size)[0], self.parts(size)[1]),
            Kind::Float(_) | Kind::Half(_) => {
                let mut text = [0; 32];
                let digits = unsafe { core::ffi::CStr::from_ptr(c::gcvt(self.float(), 6, text.as_mut_ptr())) };
                out.write_str(digits.to_str().unwrap_or_default())
            }
        }
    }
}

fn print_rows(out: &mut Stream, kind: Kind, view: View, rank: usize) -> Result {
    let Some(rows) = view.rows() else { return write!(out, "{}", Element::at(kind, view)) };
    let (gap, indent) = if view.extents.len() > 1 { (", \n", rank + 1 - view.extents.len()) } else { (", ", rank) };
    out.put(b"[");
    for (number, row) in rows.enumerate() {
        if number > 0 {
            write!(out, "{gap}{:indent$}", "")?;
        }
        print_rows(out, kind, row, rank)?;
    }
    write!(out, "]")
}

/// Without a `kind`, only the shape.
fn print(title: &str, kind: Option<Kind>, view: View) {
    let (out, View { base, offset, extents, strides }) = (&mut Stream(c::stdout), view);
    let _ = write!(
        out,
        "{title} base@ = {:#010x} rank = {} offset = {offset} sizes = {extents:?} strides = {strides:?}",
        base.addr(),
        extents.len()
    );
    if let Some(kind) = kind {
        out.put(b" data = \n");
        let _ = print_rows(
            out,
            kind,
            if extents.is_empty() { View { extents: &[1], strides: &[1], ..view } } else { view },
            extents.len(),
        );
    }
    out.put(b"\n");
}

/// The number of elements that differ, of which the first few are reported; -1 if the layouts do.
fn verify(kind: Kind, actual: View, expected: View) -> i64 {
    let mut errors = 0;
    if (actual.offset, actual.extents, actual.strides) != (expected.offset, expected.extents, expected.strides) {
        return -1;
    }
    actual.zip(expected, &mut |actual, expected| {
        let (found, wanted) = (Element::at(kind, actual), Element::at(kind, expected));
        if !found.matches(&wanted) {
            errors += 1;
            let _ =
                (errors <= 10).then(|| writeln!(Stream(c::stderr), "{found} != {wanted} offset = {}", actual.offset));
        }
    });
    errors
}

macro_rules! helpers {
    ($($suffix:literal $kind:expr, ranks $($rank:literal)*;)*) => {$(const _: () = {
        #[unsafe(export_name = concat!("printMemref", $suffix))]
        unsafe extern "C" fn unpacked(rank: i64, descriptor: *const Descriptor) {
            print("Unranked Memref", Some($kind), View::new(rank, descriptor));
        }

        #[unsafe(export_name = concat!("_mlir_ciface_printMemref", $suffix))]
        unsafe extern "C" fn by_address(memref: &Unranked) {
            unpacked(memref.rank, memref.descriptor);
        }

        #[unsafe(export_name = concat!("_mlir_ciface_printMemrefShape", $suffix))]
        unsafe extern "C" fn shape(memref: &Unranked) {
            print("Unranked Memref", None, View::new(memref.rank, memref.descriptor));
        }

        #[unsafe(export_name = concat!("_mlir_ciface_verifyMemRef", $suffix))]
        unsafe extern "C" fn compare(actual: &Unranked, expected: &Unranked) -> i64 {
            verify($kind, View::new(actual.rank, actual.descriptor), View::new(expected.rank, expected.descriptor))
        }

        $(const _: () = {
            #[unsafe(export_name = concat!("_mlir_ciface_printMemref", $rank, "d", $suffix))]
            unsafe extern "C" fn ranked(descriptor: *const Descriptor) {
                print("Memref", Some($kind), View::new($rank, descriptor));
            }
        };)*
    };)*};
}

helpers! {
    "I8" Kind::Char, ranks 1;
    "I16" Kind::Int(2), ranks;
    "I32" Kind::Int(4), ranks 1;
    "I64" Kind::Int(8), ranks 1;
    "Ind" Kind::Index, ranks 1;
    "F16" Kind::Half(10), ranks;
    "BF16" Kind::Half(7), ranks;
    "F32" Kind::Float(4), ranks 0 1 2 3 4;
    "F64" Kind::Float(8), ranks 1;
    "C32" Kind::Complex(4), ranks 1;
    "C64" Kind::Complex(8), ranks 1;
}

#[unsafe(export_name = "_terrace_copy_memref")]
unsafe extern "C" fn copy(size: i64, rank: i64, from: *const Descriptor, to: *const Descriptor) {
    let size = size as usize;
    View::new(rank, from).zip(View::new(rank, to), &mut |from, to| from.address(size).copy_to(to.address(size), size));
}

/// What upstream's lowering of `memref.copy` calls.
#[unsafe(export_name = "memrefCopy")]
unsafe extern "C" fn copy_unranked(size: i64, from: &Unranked, to: &Unranked) {
    copy(size, from.rank, from.descriptor, to.descriptor);
}

/// Makes `to` describe a new heap buffer, laid out row by row, with the contents of `from`.
#[unsafe(export_name = "_terrace_clone_memref")]
unsafe extern "C" fn clone(size: i64, rank: i64, from: *const Descriptor, to: *mut Descriptor) {
    let (entries, mut count) = (to.add(1).cast::<i64>(), 1);
    for (dimension, &extent) in View::new(rank, from).extents.iter().enumerate().rev() {
        (*entries.add(dimension), *entries.add(rank as usize + dimension)) = (extent, count);
        count *= extent;
    }
    let buffer = c::malloc((count * size) as usize);
    *to = Descriptor { allocated: buffer, aligned: buffer, offset: 0 };
    copy(size, rank, from, to);
}
