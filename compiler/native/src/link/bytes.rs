//! Appending the little-endian fields of a binary format.

pub trait Put {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self;

    /// Adds zeros up to a multiple of `alignment`.
    fn align(&mut self, alignment: usize) -> &mut Self;

    fn u16s(&mut self, values: &[u16]) -> &mut Self {
        values.iter().fold(self, |out, value| out.bytes(&value.to_le_bytes()))
    }

    fn u32s(&mut self, values: &[u32]) -> &mut Self {
        values.iter().fold(self, |out, value| out.bytes(&value.to_le_bytes()))
    }

    fn u64s(&mut self, values: &[u64]) -> &mut Self {
        values.iter().fold(self, |out, value| out.bytes(&value.to_le_bytes()))
    }

    fn c_string(&mut self, text: &str) -> &mut Self {
        self.bytes(text.as_bytes()).bytes(&[0])
    }

    fn uleb128(&mut self, mut value: u64) -> &mut Self {
        while value >= 0x80 {
            self.bytes(&[value as u8 | 0x80]);
            value >>= 7;
        }
        self.bytes(&[value as u8])
    }
}

impl Put for Vec<u8> {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.extend_from_slice(bytes);
        self
    }

    fn align(&mut self, alignment: usize) -> &mut Self {
        self.resize(self.len().next_multiple_of(alignment), 0);
        self
    }
}
