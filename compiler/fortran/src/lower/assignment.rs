//! Assignment, `WHERE` and pointer assignment.

use super::Lowerer;
use super::arrays::Array;
use super::cells::Cell;
use super::lifetime::{Helper, Release};
use super::place::{Dimension, Element, Place, Scalar, fits_registers};
use super::size::{ONE, Size, Sizes};
use crate::asr::{Action, Base, Expr, Flags, Op, Stmt};
use terrace_dialects::{Build, IntPredicate};
use terrace_ir::Value;

impl<'a> Lowerer<'a> {
    pub fn assign(&mut self, target: &'a Expr, value: &'a Expr) {
        let is_reallocated = self.program.has(target, Flags::ALLOCATABLE) && target.op != Op::Call;
        if is_reallocated
            && (value.ty.rank == target.ty.rank || target.ty.base.is_polymorphic())
            && let Some(cell) = self.cell_of(target)
        {
            return self.assign_allocatable(&cell, Some(target), value);
        }
        if target.ty.rank > 0 {
            return self.assign_array(target, value, None);
        }
        let value = self.scalar(value);
        let (value, target) =
            (if target.ty.base.is_numeric() { self.loaded(value) } else { value }, self.place(target));
        self.assign_element(&target, value);
    }

    fn assign_array(&mut self, target: &'a Expr, value: &'a Expr, mask: Option<&Array<'a>>) {
        let (mut from, to) = (self.array(value), self.array(target));
        self.b.span = target.span;
        let extents = self.conform(&to.extents, &from.extents);
        if self.may_overlap(target, value, true) {
            from = match mask {
                Some(mask) if value.ty.rank > 0 && value.ty.base.kind().is_some() => {
                    let copy = self.temporary(from.element, &extents);
                    self.assign_elements(&self.array_in(copy.clone()), &from, &extents, Some(mask));
                    self.array_in(copy)
                }
                _ => self.settled(&from),
            };
        }
        self.assign_elements(&to, &from, &extents, mask);
    }

    fn assign_elements(&mut self, to: &Array<'a>, from: &Array<'a>, extents: &[Size], mask: Option<&Array<'a>>) {
        let is_plain = !self.is_needed(Helper::Release, to.element.base);
        if let (Some(place), None, true) = (&to.place, mask, is_plain) {
            let mut place = place.clone();
            place.dimensions.iter_mut().zip(extents).for_each(|(dimension, &extent)| dimension.extent = extent);
            return self.copy_into(&place, from);
        }
        // An array is finalised as a whole, not element by element.
        let as_whole = to.place.as_ref().filter(|place| mask.is_none() && !place.dimensions.is_empty());
        if let Some(place) = as_whole {
            let copy = self.temporary(place.element, extents);
            self.copy_into(&copy, from);
            self.release(place, Release::Finalize);
            return self.for_each(extents, |this, position| {
                let (slot, element) = (this.at(place, position), this.at(&copy, position));
                this.store(&slot, Scalar::Memory(element));
            });
        }
        self.for_each(extents, |this, position| {
            this.masked(mask, position, |this| {
                let (value, slot) = (this.get(from, position), this.get_place(to, position));
                this.assign_element(&slot, value);
            });
        });
    }

    /// Copies first, since the value may be a part of what the variable now owns.
    fn assign_element(&mut self, slot: &Place, value: Scalar) {
        if !self.is_needed(Helper::Release, slot.element.base) {
            return self.store(slot, value);
        }
        let copy = self.temporary(slot.element, &[]);
        self.store(&copy, value);
        self.duplicate(&copy);
        self.release(slot, Release::Finalize);
        self.store(slot, Scalar::Memory(copy));
    }

    /// Assignment to a whole allocatable, `target`; without that, to a new component,
    /// which stays unallocated if the value is.
    pub fn assign_allocatable(&mut self, cell: &Cell<'a>, target: Option<&'a Expr>, value: &'a Expr) {
        if target.is_none() && self.program.has(value, Flags::ALLOCATABLE) && value.whole().is_some() {
            let source = self.object(value);
            let (is_allocated, from) = (self.is_not_null(source.address), self.array_in(source));
            return self.when(is_allocated, |this| this.replace_allocation(cell, from, value, false));
        }
        if self.takes_result(cell, value) {
            return;
        }
        let from = self.array(value);
        let is_endangered = target.is_some_and(|target| self.may_overlap(target, value, true));
        self.replace_allocation(cell, from, value, is_endangered);
    }

    /// Moves a function's allocatable result in, if nothing can point at the variable's old storage.
    fn takes_result(&mut self, cell: &Cell<'a>, value: &'a Expr) -> bool {
        let (variable, base) = (cell.variable, cell.variable.ty.base);
        let is_movable =
            value.op == Op::Call && self.program.has(value, Flags::ALLOCATABLE) && !self.program.is_elemental(value);
        let is_local =
            !matches!(variable.owner, crate::asr::Owner::Type(_)) && !variable.is(Flags::TARGET | Flags::DUMMY);
        if !is_movable || !is_local || base.kind().is_none() || cell.declared_bytes.is_some() || value.ty != variable.ty
        {
            return false;
        }
        let Some(result) = self.cell_of(value) else { return false };
        let (new, old) = (self.target(&result).rebased(), self.target(cell));
        let differs = self.needs_allocation(&old, new.element, &new.extents());
        let new = self.keeping_bounds(new, &old, differs);
        self.point(cell, &new);
        self.point(&result, &old);
        true
    }

    /// Whether `old` is unallocated, or of another shape or length.
    fn needs_allocation(&mut self, old: &Place, element: Element, extents: &[Size]) -> Value {
        let pairs = old.extents().into_iter().zip(extents.iter().copied()).chain([(old.element.bytes, element.bytes)]);
        let is_unallocated = self.is_null(old.address);
        pairs.fold(is_unallocated, |differs, (a, b)| {
            let is_different = self.compare(IntPredicate::Ne, a, b);
            self.either(differs, is_different)
        })
    }

    fn keeping_bounds(&mut self, mut new: Place, old: &Place, differs: Value) -> Place {
        for (dimension, old) in new.dimensions.iter_mut().zip(&old.dimensions) {
            dimension.lower = self.choose(differs, dimension.lower, old.lower);
        }
        new
    }

    /// The lower bounds that a new allocation takes from a value.
    pub fn bounds_from(&mut self, from: &Array<'a>, value: &'a Expr) -> Vec<(Size, Size)> {
        let unconverted = value
            .args
            .first()
            .filter(|operand| value.op == Op::Convert && operand.ty.rank > 0 && operand.whole().is_some());
        let unconverted =
            unconverted.filter(|operand| !operand.has_vector_subscript()).map(|operand| self.object(operand));
        let own = from.place.as_ref().filter(|_| value.whole().is_some()).or(unconverted.as_ref());
        (0..from.extents.len())
            .map(|index| (own.map_or(ONE, |place| place.dimensions[index].lower), from.extents[index]))
            .collect()
    }

    /// The elements that a cell holds once it is allocated for values like `given`.
    pub fn allocated_element(&mut self, cell: &Cell<'a>, given: Element) -> Element {
        let base = cell.variable.ty.base;
        match cell.declared_bytes {
            Some(bytes) => Element { base, bytes, dynamic_type: None },
            None if base.is_character() || base.is_polymorphic() => given,
            None => self.element(base),
        }
    }

    fn replace_allocation(&mut self, cell: &Cell<'a>, mut from: Array<'a>, value: &'a Expr, is_endangered: bool) {
        let (old, element) = (self.target(cell), self.allocated_element(cell, from.element));
        let bounds = match from.extents.is_empty() {
            true => old.dimensions.iter().map(|dimension| (dimension.lower, dimension.extent)).collect(),
            false => self.bounds_from(&from, value),
        };
        let extents: Sizes = bounds.iter().map(|bound| bound.1).collect();
        let (differs, bytes) = (self.needs_allocation(&old, element, &extents), self.total_bytes(element, &extents));
        let base = cell.variable.ty.base;
        if self.is_needed(Helper::Release, base) {
            // The new value is complete before the old is released. It goes back to the old address if it fits there.
            let block = self.heap_bytes(bytes);
            let new = self.contiguous(block, element, bounds);
            self.copy_into(&new, &from);
            let was_allocated = self.is_not_null(old.address);
            self.when(was_allocated, |this| this.release(&old, Release::Finalize));
            let fits = self.b.not(differs);
            self.when(fits, |this| this.copy_bytes(old.address, block, bytes));
            let (kept, spare) =
                (self.b.select(differs, block, old.address), self.b.select(differs, old.address, block));
            self.free(spare);
            let new = self.keeping_bounds(Place { address: kept, ..new }, &old, differs);
            return self.point(cell, &new);
        }
        if is_endangered && (!from.extents.is_empty() || !fits_registers(base) && !base.is_character()) {
            from = self.settled(&from);
        }
        // The old storage is freed last, since the value may lie in it.
        let address = self.guarded(differs, old.address, |this| {
            let block = this.heap_bytes(bytes);
            let new = this.contiguous(block, element, bounds);
            this.point(cell, &new);
            block
        });
        let new = self.packed(address, element, &extents);
        self.copy_into(&new, &from);
        self.when(differs, |this| this.free(old.address));
    }

    /// `outer` selects the elements that an enclosing `WHERE` has chosen.
    pub fn where_construct(&mut self, stmt: &'a Stmt, outer: Option<&Array<'a>>) {
        if let ([mask], [body], None) = (&stmt.args[..], &stmt.bodies[..], outer)
            && let [Stmt { action: Action::Assign, args, .. }] = &body[..]
            && !self.may_overlap(&args[0], mask, true)
        {
            let mask = self.array(mask);
            return self.assign_array(&args[0], &args[1], Some(&mask));
        }
        // For each element, the number of the body that it belongs to; 0 if it has none yet, and -1 if it never will.
        let (mut chosen, kind) = (None::<Place>, Base::Integer(if stmt.bodies.len() < 127 { 1 } else { 4 }));
        for (number, body) in (1..).zip(&stmt.bodies) {
            let mut wanted = 0;
            if let Some(mask) = stmt.args.get(number as usize - 1) {
                let (mask, is_first) = (self.array(mask), chosen.is_none());
                let state = chosen.get_or_insert_with(|| self.temporary(self.element(kind), &mask.extents)).clone();
                self.conform(&state.extents(), &mask.extents);
                let open = if is_first { outer.cloned() } else { Some(self.chosen_for(&state, 0)) };
                self.for_each(&state.extents(), |this, position| {
                    let slot = this.at(&state, position);
                    if is_first && open.is_some() {
                        this.store_size(&slot, Size::Known(-1));
                    }
                    this.masked(open.as_ref(), position, |this| {
                        let is_selected = this.get_number(&mask, position);
                        let choice = this.choose(is_selected, Size::Known(number), Size::Known(0));
                        this.store_size(&slot, choice);
                    });
                });
                wanted = number;
            }
            let Some(mask) = chosen.as_ref().map(|state| self.chosen_for(state, wanted)) else { continue };
            for inner in body {
                self.frame.statement = inner.span;
                self.scoped(|this| match inner.action {
                    Action::Assign => this.assign_array(&inner.args[0], &inner.args[1], Some(&mask)),
                    Action::Where => this.where_construct(inner, Some(&mask)),
                    _ => this.elemental_call(&inner.args[0], Some(&mask)),
                });
            }
        }
    }

    fn chosen_for(&mut self, state: &Place, number: i64) -> Array<'a> {
        let state = self.array_in(state.clone());
        Array::new(state.extents.clone(), self.element(Base::LOGICAL), move |this, position| {
            let choice = this.get_number(&state, position);
            Scalar::Number(this.b.cmpi_imm(IntPredicate::Eq, choice, number))
        })
    }

    pub fn elemental_call(&mut self, call: &'a Expr, mask: Option<&Array<'a>>) {
        let calls = self.array(call);
        self.for_each(&calls.extents, |this, position| {
            this.masked(mask, position, |this| drop(this.get(&calls, position)))
        });
    }

    /// `ranges` gives new lower bounds, or a new shape.
    pub fn point_at(&mut self, cell: &Cell<'a>, target: &'a Expr, ranges: &'a [Expr]) {
        if target.op == Op::Null {
            return self.clear(cell);
        }
        if target.ty.base.is_procedure() {
            return self.store_procedure(cell.address, target);
        }
        let mut place = self.object(target);
        if ranges.first().is_some_and(|range| !range.args[1].is_absent()) {
            let (mut stride, bounds) = (place.dimensions[0].stride, self.bounds(ranges));
            place.dimensions.clear();
            for (lower, extent) in bounds {
                place.dimensions.push(Dimension { lower, extent, stride });
                stride = self.mul(stride, extent);
            }
        } else {
            for (dimension, range) in place.dimensions.iter_mut().zip(ranges) {
                dimension.lower = self.size(&range.args[0]);
            }
        }
        self.point(cell, &place);
    }
}
