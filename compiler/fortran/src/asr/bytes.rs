//! Constants as they lie in memory, which is little-endian on every target.

use super::{Base, Expr, Holding, Op, Program, Variable};

impl Program {
    /// Stores a constant at the start of `out`, repeating a scalar until `out` is full. Returns false if it holds
    /// the address of something, which is left null.
    pub fn write_constant(&self, value: &Expr, out: &mut [u8]) -> bool {
        let size = self.constant_size(value).min(out.len());
        let mut complete = true;
        let mut put = |at: usize, bytes: &[u8]| {
            out.iter_mut().skip(at).zip(bytes).for_each(|(out, byte)| *out = *byte);
        };
        let real = |value: f64, bytes: usize| match bytes {
            4 => (value as f32).to_le_bytes().to_vec(),
            _ => value.to_le_bytes().to_vec(),
        };
        let kind = usize::from(value.ty.base.kind().unwrap_or(16));
        match &value.op {
            Op::Integer(number) => put(0, &number.to_le_bytes()[..kind]),
            Op::Logical(truth) => put(0, &u128::from(*truth).to_le_bytes()[..kind]),
            Op::Real(number) => put(0, &real(*number, kind)),
            Op::Complex(re, im) => put(0, &[real(*re, kind), real(*im, kind)].concat()),
            Op::Quad(number) => put(0, &number.0.to_le_bytes()),
            Op::ComplexQuad(parts) => put(0, &parts.map(|part| part.0.to_le_bytes()).concat()),
            Op::Text(bytes) => put(0, bytes),
            Op::Table(table) => {
                let each = (size / table.elements.len().max(1)).max(1);
                let parts = table.elements.iter().zip(out.chunks_mut(each));
                return parts.fold(true, |complete, (element, out)| self.write_constant(element, out) && complete);
            }
            Op::Structure => {
                let Base::Derived(id) = value.ty.base else { return false };
                for (index, (&component, value)) in self[id].components.iter().zip(&value.args).enumerate() {
                    let out = self.component_bytes(&self[component], self.layout(id).offsets[index], out);
                    complete &= self.write_initial(&self[component], value, out);
                }
            }
            Op::Null | Op::Absent => return true,
            _ => return false,
        }
        repeat_start(out, size);
        complete
    }

    /// Stores the first value of a variable: `initial`, or else the default of its type.
    pub fn write_initial(&self, variable: &Variable, initial: &Expr, out: &mut [u8]) -> bool {
        match (variable.holding(), variable.ty.base) {
            (Holding::Value, _) if !initial.is_absent() => self.write_constant(initial, out),
            (Holding::Value, Base::Derived(id)) if self.layout(id).needs_initialization => {
                let mut complete = true;
                for (&component, &offset) in self[id].components.iter().zip(&self.layout(id).offsets) {
                    let component = &self[component];
                    complete &=
                        self.write_initial(component, &component.initial, self.component_bytes(component, offset, out));
                }
                repeat_start(out, self.layout(id).size as usize);
                complete
            }
            _ => matches!(initial.op, Op::Null | Op::Absent),
        }
    }

    fn component_bytes<'a>(&self, component: &Variable, offset: u64, out: &'a mut [u8]) -> &'a mut [u8] {
        let end = offset + self.storage_size(component).unwrap_or(0);
        out.get_mut(offset as usize..end as usize).unwrap_or_default()
    }

    pub fn constant_size(&self, value: &Expr) -> usize {
        match &value.op {
            Op::Text(bytes) => bytes.len(),
            Op::Table(table) => {
                table.elements.len() * table.elements.first().map_or(0, |first| self.constant_size(first))
            }
            _ => self.size_of(value.ty.base) as usize,
        }
    }

    pub fn constant_bytes(&self, value: &Expr) -> Vec<u8> {
        let mut bytes = vec![0; self.constant_size(value)];
        self.write_constant(value, &mut bytes);
        bytes
    }
}

/// Fills `out` with copies of its first `size` bytes.
fn repeat_start(out: &mut [u8], size: usize) {
    let mut filled = size;
    while 0 < filled && filled < out.len() {
        let count = filled.min(out.len() - filled);
        out.copy_within(..count, filled);
        filled += count;
    }
}
