//! Static data: constants, saved variables, and the tables of derived types.

use super::lifetime::Helper;
use super::place::{Place, machine_type};
use super::size::Size;
use super::{Job, Lowerer};
use crate::asr::{Expr, Flags, Op, TypeId, VarId};
use terrace_dialects::{Build, Global, Linkage, Relocation};
use terrace_ir::{Type, Value};

/// A type's table holds its parent's table, its [`Helper`]s (each null if it has nothing to do), and then
/// its bindings.
pub const PARENT_SLOT: u64 = 0;
pub const FIRST_HELPER_SLOT: u64 = 1;
pub const FIRST_BINDING_SLOT: u64 = FIRST_HELPER_SLOT + Helper::ALL.len() as u64;

/// The most bytes that one static variable may have.
const MAX_STATIC: u64 = (1 << 31) - 1;

impl<'a> Lowerer<'a> {
    /// The address of read-only bytes.
    pub fn constant_data(&mut self, bytes: Vec<u8>) -> Value {
        let symbol = self.constants.get(&bytes).copied().unwrap_or_else(|| {
            let symbol = self.ctx.symbol(&format!(".constant.{}", self.constants.len()));
            // Bytes of this length can hold no more strictly aligned type.
            let alignment = 1 << bytes.len().trailing_zeros().min(4);
            self.items.push(Global::constant(symbol, bytes.clone(), alignment).define(self.ctx, Type::I8, self.b.span));
            self.constants.insert(bytes, symbol);
            symbol
        });
        self.b.address_of(symbol)
    }

    pub fn c_string(&mut self, text: &str) -> Value {
        self.constant_data([text.as_bytes(), b"\0"].concat())
    }

    /// A string, array or structure constant.
    pub fn constant_place(&mut self, value: &Expr) -> Place {
        let length = self.program.known_length(value).filter(|_| value.ty.base.is_character()).unwrap_or(1);
        let element = self.string_element(value.ty.base, Size::Known(length));
        let extents: Vec<Size> = self.program.known_shape(value).into_iter().flatten().map(Size::Known).collect();
        let address = self.constant_data(self.program.constant_bytes(value));
        self.packed(address, element, &extents)
    }

    pub fn static_variable(&mut self, id: VarId) {
        let (program, variable) = (self.program, &self.program[id]);
        let size = program.storage_size(variable).unwrap_or(0);
        let has_default = variable
            .ty
            .base
            .derived()
            .is_some_and(|id| !variable.is_indirect() && program.layout(id).needs_initialization);
        let end = |fill: &Expr| match fill.op {
            Op::Fill { offset, count } => {
                offset.saturating_add(count.saturating_mul(program.constant_size(&fill.args[0]) as u64))
            }
            _ => 0,
        };
        let is_zero = matches!(variable.initial.op, Op::Absent | Op::Null | Op::Integer(0) | Op::Logical(false))
            || matches!(variable.initial.op, Op::Real(number) if number.to_bits() == 0);
        let given = if has_default || !is_zero { size } else { variable.data.iter().map(end).max().unwrap_or(0) };
        if size > MAX_STATIC || given > size {
            return self.refuse(variable.span, "this variable is too large for static storage; make it ALLOCATABLE");
        }
        if let Err(excess) = self.initial_data.add(given, variable.span) {
            self.unsupported.get_or_insert(excess);
            return;
        }
        let mut bytes = vec![0; given as usize];
        let is_complete = program.write_initial(variable, &variable.initial, &mut bytes);
        if !is_complete {
            self.late_statics.push(id);
        }
        // Where DATA gives an element two values, the first stands, as in gfortran.
        for fill in variable.data.iter().rev() {
            if let Op::Fill { offset, .. } = fill.op {
                program.write_constant(&fill.args[0], &mut bytes[offset as usize..end(fill) as usize]);
            }
        }
        let linkage = match variable.link_name {
            Some(_) if bytes.is_empty() => Linkage::Weak,
            Some(_) => Linkage::Public,
            None => Linkage::Private,
        };
        let align = if size >= 16 { 16 } else { size.next_power_of_two() };
        let (name, constant) = (self.symbol(Job::Static(id)), variable.is(Flags::PARAMETER) && is_complete);
        let global = Global { name, linkage, constant, size: size.max(1), align, bytes, relocations: Vec::new() };
        let element = if variable.is_indirect() { Type::I8 } else { machine_type(variable.ty.base) };
        self.items.push(global.define(self.ctx, element, variable.span));
    }

    pub fn type_table(&mut self, id: TypeId) {
        let (derived, word) = (&self.program[id], self.program.word());
        let mut slots = vec![derived.parent.map(|parent| (self.symbol(Job::Table(parent)), None))];
        for helper in Helper::ALL {
            slots.push(
                self.needs(helper, id).then(|| (self.symbol(Job::Helper(id, helper)), Some(self.helper_type(helper)))),
            );
        }
        for &binding in &derived.bindings {
            // A deferred binding names an interface that nothing defines.
            let is_defined = self.definitions.contains_key(&*self.program[binding].link_name)
                || self.program[binding].is(Flags::BIND_C);
            slots.push(is_defined.then(|| self.procedure_symbol(binding)).map(|(symbol, ty)| (symbol, Some(ty))));
        }
        let relocation = |(slot, target): (u64, &Option<_>)| {
            target.map(|(target, function)| Relocation { offset: slot * word, target, function, addend: 0 })
        };
        let relocations = (0..).zip(&slots).filter_map(relocation).collect();
        let table = Global {
            size: slots.len() as u64 * word,
            relocations,
            ..Global::constant(self.symbol(Job::Table(id)), Vec::new(), word)
        };
        self.items.push(table.define(self.ctx, Type::I8, derived.span));
    }
}
