//! One scalar in an I/O list.

use crate::fortran::abi::Category;
use crate::fortran::decimal::Real;
use crate::fortran::strings::assign;
use crate::fortran::{slice, slice_mut};
use alloc::borrow::Cow;
use alloc::string::String;

#[derive(Clone, Copy)]
pub struct Item {
    pub category: Category,
    pub kind: usize,
    pub address: *mut u8,
    pub bytes: usize,
}

impl Item {
    pub fn new(type_code: i32, address: *mut u8, bytes: isize) -> Item {
        use Category::*;
        let category = [Integer, Real, Complex, Logical, Character]
            .into_iter()
            .find(|&category| category as u8 == type_code as u8);
        Item {
            category: category.unwrap_or(Derived),
            kind: (type_code >> 8 & 0xff) as usize,
            address,
            bytes: bytes.max(0) as usize,
        }
    }

    pub fn type_name(&self) -> &'static str {
        ["INTEGER", "REAL", "COMPLEX", "LOGICAL", "CHARACTER", "a derived type"][self.category as usize / 2]
    }

    /// The real and imaginary parts of a complex number.
    pub fn parts(self) -> [Item; 2] {
        [0, self.kind].map(|offset| Item {
            category: Category::Real,
            address: self.address.wrapping_add(offset),
            bytes: self.kind,
            ..self
        })
    }

    pub unsafe fn memory<'a>(&self) -> &'a mut [u8] {
        slice_mut(self.address, self.bytes as isize)
    }

    pub unsafe fn bits(&self) -> u128 {
        self.memory().iter().take(16).rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
    }

    pub unsafe fn set_bits(&self, bits: u128) {
        self.memory().iter_mut().zip(bits.to_le_bytes()).for_each(|(to, from)| *to = from);
    }

    pub unsafe fn integer(&self) -> i128 {
        let unused = 128 - 8 * self.bytes;
        (self.bits() << unused) as i128 >> unused
    }

    pub unsafe fn real(&self) -> Real {
        Real::decode(self.bits(), self.bytes)
    }

    fn is_wide(&self) -> bool {
        self.category == Category::Character && self.kind == 4
    }

    /// The number of characters, which for any other type, as old programs use them, is its number of bytes.
    pub fn length(&self) -> usize {
        if self.is_wide() { self.bytes / 4 } else { self.bytes }
    }

    /// The first `count` characters. Wide ones become UTF-8 if asked; else those that fit no byte become `?`.
    pub unsafe fn text<'a>(&self, count: usize, utf8: bool) -> Cow<'a, [u8]> {
        let count = count.min(self.length()) as isize;
        if !self.is_wide() {
            return slice(self.address, count).into();
        }
        let codes = slice(self.address.cast::<u32>(), count).iter();
        match utf8 {
            true => codes.map(|&code| char::from_u32(code).unwrap_or('?')).collect::<String>().into_bytes().into(),
            false => codes.map(|&code| u8::try_from(code).unwrap_or(b'?')).collect(),
        }
    }

    /// Wide characters are read from UTF-8 where the text is that.
    pub unsafe fn set_text(&self, text: &[u8]) {
        if !self.is_wide() {
            return assign(self.memory(), text.iter().copied());
        }
        let codes = text.utf8_chunks().flat_map(|chunk| {
            chunk.valid().chars().map(u32::from).chain(chunk.invalid().iter().map(|&byte| byte.into()))
        });
        assign(slice_mut(self.address.cast::<u32>(), self.length() as isize), codes);
    }
}
