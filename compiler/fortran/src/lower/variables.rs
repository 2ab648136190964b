//! Gives variables their storage.

use super::cells::Cell;
use super::lifetime::{Cleanup, Release};
use super::place::{Element, Place, fits_registers};
use super::size::{ONE, Size, Sizes, ZERO};
use super::{Job, Lowerer};
use crate::asr::{Expr, Flags, Holding, Op, Owner, VarId, Variable};
use terrace_dialects::Build;
use terrace_ir::Value;

/// Larger local variables are static, as in gfortran, or on the heap if their procedure is recursive.
const MAX_STACK_VARIABLE: u64 = 32 * 1024;

#[derive(Clone)]
pub enum Binding<'a> {
    /// The address is null if the variable is not present.
    Place(Place),
    /// An allocatable, a pointer, a procedure, or an assumed-rank array.
    Cell(Cell<'a>),
    /// An operand of a `Let` that was never in memory.
    Scalar(super::place::Scalar),
}

impl<'a> Lowerer<'a> {
    pub fn is_static(&self, id: VarId) -> bool {
        let (program, variable) = (self.program, &self.program[id]);
        let Owner::Procedure(owner) = variable.owner else { return !variable.is(Flags::SCOPED) };
        if variable.is(Flags::SAVE | Flags::PARAMETER) {
            return true;
        }
        if variable.is(Flags::DUMMY | Flags::RESULT | Flags::SCOPED) || variable.overlay.is_some() {
            return false;
        }
        if program[owner].is(Flags::MAIN) && variable.is(Flags::CAPTURED) {
            return true;
        }
        if variable.holding() != Holding::Value || (variable.ty.rank == 0 && fits_registers(variable.ty.base)) {
            return false;
        }
        let is_large = program.storage_size(variable).is_some_and(|size| size > MAX_STACK_VARIABLE);
        let has_lifetime = variable
            .ty
            .base
            .derived()
            .map(|id| program.layout(id))
            .is_some_and(|layout| layout.needs_initialization || layout.is_finalizable);
        if program[owner].is(Flags::MAIN) {
            !program.has_dynamic_size(variable)
        } else {
            is_large && !has_lifetime && !program[owner].is(Flags::RECURSIVE | Flags::PURE)
        }
    }

    pub fn binding(&mut self, id: VarId) -> Binding<'a> {
        if let Some(binding) = self.frame.bindings.get(&id) {
            return binding.clone();
        }
        let variable = &self.program[id];
        if let Some((block, offset)) = variable.overlay {
            let Binding::Place(block) = self.binding(block) else { return self.unbound(variable) };
            let address = self.b.offset(block.address, offset as i64);
            return self.stored_at(address, variable);
        }
        if !self.is_static(id) {
            return self.unbound(variable);
        }
        let symbol = self.symbol(Job::Static(id));
        let address = self.b.address_of(symbol);
        self.stored_at(address, variable)
    }

    /// A variable that has no storage here: a dummy of another entry, or what depends on one.
    fn unbound(&mut self, variable: &'a Variable) -> Binding<'a> {
        let null = self.b.zero(terrace_ir::Type::PTR);
        if variable.holding() != Holding::Value {
            return Binding::Cell(self.cell(null, variable));
        }
        let element = self.element(variable.ty.base);
        Binding::Place(self.packed(null, element, &vec![ZERO; usize::from(variable.ty.rank).min(15)]))
    }

    /// A variable or component whose own storage is at `address`.
    pub fn stored_at(&mut self, address: Value, variable: &'a Variable) -> Binding<'a> {
        if variable.holding() != Holding::Value {
            return Binding::Cell(self.cell(address, variable));
        }
        let element = self.declared_element(variable, None);
        Binding::Place(self.declared_place(address, variable, element))
    }

    /// `assumed` is the length to take for `*`.
    pub fn declared_element(&mut self, variable: &'a Variable, assumed: Option<Size>) -> Element {
        if !variable.ty.base.is_character() {
            return self.element(variable.ty.base);
        }
        let length = match variable.length.op {
            Op::Star | Op::Absent => assumed.unwrap_or(ZERO),
            _ => {
                let length = self.size(&variable.length);
                self.max(length, ZERO)
            }
        };
        self.string_element(variable.ty.base, length)
    }

    /// The size of each string in a cell, unless that is deferred or assumed.
    pub fn declared_bytes(&mut self, variable: &'a Variable) -> Option<Size> {
        (variable.ty.base.is_character() && !matches!(variable.length.op, Op::Star | Op::Absent))
            .then(|| self.declared_element(variable, None).bytes)
    }

    /// The lower bound and extent of each dimension. An assumed size is an extent of -1.
    pub fn bounds(&mut self, ranges: &'a [Expr]) -> Vec<(Size, Size)> {
        let bound = |range: &'a Expr| {
            let lower = self.size(&range.args[0]);
            if range.args[1].op == Op::Star {
                return (lower, Size::Known(-1));
            }
            let upper = self.size(&range.args[1]);
            (lower, self.count(lower, upper, ONE))
        };
        ranges.iter().map(bound).collect()
    }

    pub fn declared_place(&mut self, address: Value, variable: &'a Variable, element: Element) -> Place {
        let bounds = self.bounds(&variable.bounds);
        Place {
            is_overlaid: variable.overlay.is_some() || variable.is(Flags::VOLATILE),
            ..self.contiguous(address, element, bounds)
        }
    }

    /// Creates a local variable, which lives until the current cleanups run.
    pub fn create(&mut self, id: VarId) {
        let variable = &self.program[id];
        let is_saved = matches!(variable.owner, Owner::Procedure(owner) if self.program[owner].is(Flags::MAIN))
            && !variable.is(Flags::SCOPED);
        self.b.span = variable.span;
        if variable.holding() != Holding::Value {
            let declared_bytes = self.declared_bytes(variable);
            let cell = self.stack_cell(variable, declared_bytes);
            self.frame.cleanups.extend(
                (variable.is(Flags::ALLOCATABLE) && !is_saved).then_some(Cleanup::Deallocate(cell, Release::Finalize)),
            );
            self.frame.bindings.insert(id, Binding::Cell(cell));
            return;
        }
        let (element, bounds) = (self.declared_element(variable, None), self.bounds(&variable.bounds));
        let extents: Sizes = bounds.iter().map(|bound| bound.1).collect();
        let address = match self.total_bytes(element, &extents) {
            Size::Known(bytes) if bytes as u64 <= MAX_STACK_VARIABLE => self.stack_bytes(bytes as u64, element.base),
            _ => self.temporary(element, &extents).address,
        };
        let place = Place { is_overlaid: variable.is(Flags::VOLATILE), ..self.contiguous(address, element, bounds) };
        self.initialize(&place);
        self.release_later(&place, Release::Finalize);
        self.frame.bindings.insert(id, Binding::Place(place));
    }

    /// Gives a static variable its initial value by running code.
    pub fn initialize_static(&mut self, id: VarId) {
        let binding = self.binding(id);
        self.give_initial_value(binding, &self.program[id].initial);
    }

    /// Stores the first value of a variable or component: `initial`, or else the default of its type.
    pub fn give_initial_value(&mut self, binding: Binding<'a>, initial: &'a Expr) {
        match binding {
            Binding::Cell(cell) => {
                self.reset(&cell);
                match initial.op {
                    Op::Absent | Op::Null => {}
                    _ if cell.variable.is(Flags::ALLOCATABLE) => self.assign_allocatable(&cell, None, initial),
                    _ => self.point_at(&cell, initial, &[]),
                }
            }
            Binding::Place(place) if initial.is_absent() => self.initialize(&place),
            Binding::Place(place) => self.scoped(|this| {
                let value = this.array(initial);
                this.copy_into(&place, &value);
            }),
            Binding::Scalar(_) => {}
        }
    }
}
