//! Calls, and procedures as values: an address and a context.

use super::Lowerer;
use super::cells::{Cell, ELEMENT_BYTES, RANK};
use super::lifetime::{Cleanup, Release};
use super::place::{Place, Scalar};
use super::signature::{Passing, Returning, Types};
use super::size::Size;
use super::statics::FIRST_BINDING_SLOT;
use super::variables::Binding;
use crate::abi::{self, Entry};
use crate::asr::{Base, Expr, Flags, Holding, Intrinsic, Op, ProcId, Procedure, Type, Variable};
use terrace_dialects::Build;
use terrace_ir::{self as ir, Value, Values};

/// Whether a value that is no variable may yet lie in one, and so change with it.
pub fn is_borrowed(value: &Expr) -> bool {
    matches!(value.op, Op::Intrinsic(Intrinsic::Trim | Intrinsic::Merge))
        && value.ty.rank == 0
        && value.ty.base.is_character()
}

#[derive(Default)]
struct Arguments {
    values: Values,
    lengths: Values,
}

impl<'a> Lowerer<'a> {
    /// The address of a procedure, and its context unless that is known to be null.
    pub fn procedure_value(&mut self, procedure: &'a Expr) -> (Value, Option<Value>) {
        match procedure.op {
            Op::Procedure(id) => {
                let (symbol, ty) = self.procedure_symbol(id);
                (self.b.function_address(symbol, ty), self.context_for(id))
            }
            Op::Binding(slot) => {
                let element = self.element_of(&procedure.args[0], true);
                let table = self.type_word(element);
                (self.load_pointer(table, FIRST_BINDING_SLOT + u64::from(slot)), None)
            }
            _ => match self.cell_of(procedure) {
                Some(cell) => {
                    let address = self.readable(&cell);
                    (self.load_pointer(address, 0), self.has_contexts.then(|| self.load_pointer(address, 1)))
                }
                None => (self.b.zero(ir::Type::PTR), None),
            },
        }
    }

    /// A host that shares no variable has no context, but its internal procedures still take one that is not null.
    fn context_for(&mut self, id: ProcId) -> Option<Value> {
        self.program.host_with_frame(id)?;
        Some(self.frame.context.unwrap_or_else(|| self.constant_data(vec![0])))
    }

    pub fn store_procedure(&mut self, address: Value, procedure: &'a Expr) {
        let (code, context) = self.procedure_value(procedure);
        let context = context.unwrap_or_else(|| self.b.zero(ir::Type::PTR));
        self.store_pointer(address, 0, code);
        self.store_pointer(address, 1, context);
    }

    /// Makes a call. For one element of an elemental call, `elements` has each argument's value.
    pub fn call(&mut self, call: &'a Expr, elements: Option<&[Option<Scalar>]>) -> Option<Binding<'a>> {
        let interface = &self.program[self.program.callee(call)?];
        if matches!(call.args[0].op, Op::Procedure(id) if self.definition(id).is_none())
            && let Some(what) = self.program.foreign_to_c(interface)
        {
            self.refuse(call.span, &format!("calling C with {what} is not supported"));
        }
        let mut arguments = Arguments::default();
        let returning = match interface.result {
            None if call.ty.base != Base::None => Returning::Registers([ir::Type::I32].into_iter().collect()),
            Some(_) if call.ty.base == Base::None && interface.is(Flags::IMPLICIT) => {
                Returning::Registers(Types::new())
            }
            _ => self.program.returning(interface),
        };
        let declared = interface.result.map(|result| &self.program[result]);
        let result = declared.and_then(|result| self.result_storage(result, &returning, &mut arguments));
        let first_cleanup = self.frame.cleanups.len();
        for (index, actual) in call.args[1..].iter().enumerate() {
            let dummy = interface.dummies.get(index).map(|&dummy| &self.program[dummy]);
            match (elements.and_then(|elements| elements[index].clone()), dummy) {
                (Some(element), Some(dummy)) => {
                    self.pass_scalar(element, actual.ty.base, dummy, interface, &mut arguments)
                }
                _ => self.pass(actual, dummy, interface, &mut arguments),
            }
        }
        self.b.span = call.span;
        let types = if let Returning::Registers(types) = &returning { &types[..] } else { &[] };
        // The length of an elemental result cannot depend on the value of an argument.
        let registers = match self.frame.is_measuring
            && interface.is(Flags::ELEMENTAL)
            && !interface.is(Flags::PURE)
            && call.ty.base.derived().is_none()
        {
            true => types.iter().map(|&ty| self.b.zero(ty)).collect(),
            false => self.invoke(&call.args[0], arguments, types),
        };
        // Copies go back at once. Other temporaries stay, since a result may point into them.
        let (copies, others) = self
            .frame
            .cleanups
            .split_off(first_cleanup)
            .into_iter()
            .partition(|cleanup| matches!(cleanup, Cleanup::CopyOut { .. } | Cleanup::CopyAddress { .. }));
        let kept = first_cleanup + Vec::len(&others);
        self.frame.cleanups.extend(others.into_iter().chain::<Vec<_>>(copies));
        self.run_cleanups(kept);
        self.frame.cleanups.truncate(kept);
        match &result {
            Some(Binding::Place(place)) => self.release_later(place, Release::Finalize),
            Some(Binding::Cell(cell)) if !cell.variable.is(Flags::POINTER) => {
                self.frame.cleanups.push(Cleanup::Deallocate(*cell, Release::Finalize))
            }
            _ => {}
        }
        result.or_else(|| {
            (!registers.is_empty()).then(|| {
                Binding::Scalar(self.scalar_from(&registers, declared.map_or(Base::INTEGER, |result| result.ty.base)))
            })
        })
    }

    fn result_storage(
        &mut self,
        result: &'a Variable,
        returning: &Returning,
        arguments: &mut Arguments,
    ) -> Option<Binding<'a>> {
        match returning {
            Returning::Registers(_) => None,
            Returning::Cell => {
                let cell = self.stack_cell(result, None);
                arguments.values.push(cell.address);
                Some(Binding::Cell(cell))
            }
            Returning::Buffer | Returning::String => {
                let element = self.declared_element(result, None);
                let extents: Vec<Size> = self.bounds(&result.bounds).into_iter().map(|bound| bound.1).collect();
                let place = self.temporary(element, &extents);
                arguments.values.push(place.address);
                if *returning == Returning::String {
                    let length = self.length(element);
                    arguments.values.push(self.value(length));
                }
                Some(Binding::Place(place))
            }
        }
    }

    fn invoke(
        &mut self,
        callee: &'a Expr,
        Arguments { mut values, lengths }: Arguments,
        results: &[ir::Type],
    ) -> Values {
        values.extend(lengths);
        if let Op::Procedure(id) = callee.op {
            values.extend(self.context_for(id));
            if self.definition(id).is_none() {
                self.declare(
                    self.ctx.symbol(&self.program[id].link_name),
                    self.ctx.function_type(&self.b.types(&values), results),
                    None,
                );
            }
            let (symbol, ty) = self.procedure_symbol(id);
            return self.call_adapted(symbol, ty, &values, results);
        }
        let (code, context) = self.procedure_value(callee);
        if self.checks && !matches!(callee.op, Op::Binding(_)) {
            let is_null = self.is_null(code);
            self.fail_if(
                is_null,
                &format!("the procedure '{}' is not associated or not present", self.program.designator_name(callee)),
            );
        }
        let call = |this: &mut Self, values: &[Value]| -> Values {
            let call = this.b.call_indirect(code, this.ctx.function_type(&this.b.types(values), results), values);
            this.b.results(call).collect()
        };
        let Some(context) = context else { return call(self, &values) };
        let is_plain = self.is_null(context);
        let choice = self.b.begin_if(is_plain, results);
        let plain = call(self, &values);
        self.b.begin_else(choice, &plain);
        values.push(context);
        let internal = call(self, &values);
        self.b.leave(choice, &internal);
        self.b.results(choice).collect()
    }

    /// Calls a final or defined I/O procedure with arguments that are already places.
    pub fn call_with_places(&mut self, (code, interface): (Result<ProcId, Value>, ProcId), places: &[Place]) {
        let (procedure, mut arguments) = (&self.program[interface], Arguments::default());
        for (place, &dummy) in places.iter().zip(&procedure.dummies) {
            self.pass_place(place.clone(), Some(&self.program[dummy]), procedure, false, &mut arguments);
        }
        let values = [arguments.values, arguments.lengths].concat();
        match code {
            Ok(id) => {
                let (symbol, ty) = self.procedure_symbol(id);
                let values: Values = values.into_iter().chain(self.context_for(id)).collect();
                self.call_adapted(symbol, ty, &values, &[]);
            }
            Err(code) => _ = self.b.call_indirect(code, self.ctx.function_type(&self.b.types(&values), &[]), &values),
        }
    }

    fn pass(
        &mut self,
        actual: &'a Expr,
        dummy: Option<&'a Variable>,
        interface: &'a Procedure,
        arguments: &mut Arguments,
    ) {
        let passing = dummy.map(|dummy| self.program.passing(dummy, interface));
        let value = match (passing, dummy) {
            (passing, _) if actual.is_absent() => {
                arguments.lengths.extend((passing == Some(Passing::String)).then(|| self.b.size(0)));
                self.b.zero(ir::Type::PTR)
            }
            (Some(Passing::Registers(_)), _) if actual.ty.base.is_procedure() => self.procedure_value(actual).0,
            (Some(Passing::Registers(types)), _) => {
                let value = self.scalar(actual);
                return arguments.values.extend(self.in_registers(value, &types));
            }
            _ if actual.ty.base.is_procedure() => self.procedure_argument(actual, dummy),
            (Some(Passing::Cell), Some(dummy)) => self.cell_argument(actual, dummy),
            (Some(Passing::Descriptor), Some(dummy)) if actual.ty.rank == Type::ASSUMED_RANK => {
                self.cell_argument(actual, dummy)
            }
            _ => {
                let may_be_absent = self.program.has(actual, Flags::OPTIONAL | Flags::ALLOCATABLE | Flags::POINTER);
                let is_needed = dummy.is_some_and(|dummy| {
                    !dummy.is(Flags::OPTIONAL) && !dummy.has_open_shape() && !dummy.ty.base.is_polymorphic()
                });
                let mut place = if is_needed { self.place(actual) } else { self.object(actual) };
                if is_borrowed(actual) && (!interface.is(Flags::PURE) || interface.result.is_none()) {
                    place = self.copy_of(&self.array_in(place));
                }
                let writes_back =
                    self.program.is_variable(actual) && dummy.is_none_or(|dummy| dummy.intent() != Flags::IN);
                let needs_packing = dummy
                    .is_none_or(|dummy| dummy.ty.rank > 0 && (!dummy.has_open_shape() || dummy.is(Flags::CONTIGUOUS)));
                let place = match dummy {
                    Some(dummy) if matches!(dummy.ty.base, Base::Derived(_)) => self.viewed_as(place, dummy.ty.base),
                    _ => place,
                };
                let place = if needs_packing { self.packed_view(place, writes_back) } else { place };
                return self.pass_place(place, dummy, interface, may_be_absent, arguments);
            }
        };
        arguments.values.push(value);
    }

    fn pass_scalar(
        &mut self,
        value: Scalar,
        base: Base,
        dummy: &'a Variable,
        interface: &'a Procedure,
        arguments: &mut Arguments,
    ) {
        if let Passing::Registers(types) = self.program.passing(dummy, interface) {
            return arguments.values.extend(self.in_registers(value, &types));
        }
        let place = self.in_memory(value, base);
        self.pass_place(place, Some(dummy), interface, true, arguments);
    }

    fn pass_place(
        &mut self,
        place: Place,
        dummy: Option<&'a Variable>,
        interface: &'a Procedure,
        may_be_absent: bool,
        arguments: &mut Arguments,
    ) {
        let implicit = if place.element.base.is_character() { Passing::String } else { Passing::Address };
        let passing = dummy.map_or(implicit, |dummy| self.program.passing(dummy, interface));
        if passing == Passing::String {
            let length = self.length(place.element);
            arguments.lengths.push(self.value(length));
        }
        let (Passing::Descriptor, Some(dummy)) = (passing, dummy) else { return arguments.values.push(place.address) };
        let (address, needs_type) = (place.address, dummy.ty.base.is_polymorphic() || dummy.ty.base == Base::Assumed);
        let mut descriptor = self.descriptor(&place.rebased(), needs_type);
        if may_be_absent && dummy.is(Flags::OPTIONAL) {
            let is_absent = self.is_null(address);
            descriptor = self.b.select(is_absent, address, descriptor);
        }
        arguments.values.push(descriptor);
    }

    /// The elements of a place, adjacent: copied only if they turn out not to be, until the cleanups run.
    pub fn packed_view(&mut self, place: Place, writes_back: bool) -> Place {
        if place.is_contiguous {
            return place;
        }
        let descriptor = self.descriptor(&place, false);
        let data = self.runtime(&abi::COPY_IN, &[descriptor])[0];
        self.frame.cleanups.push(Cleanup::CopyOut { descriptor, data, writes_back });
        self.packed(data, place.element, &place.extents())
    }

    fn procedure_argument(&mut self, actual: &'a Expr, dummy: Option<&Variable>) -> Value {
        let Some(cell) = self.cell_of(actual) else {
            let pair = self.stack_words(2 * self.program.word());
            self.store_procedure(pair, actual);
            return pair;
        };
        if !cell.variable.is(Flags::POINTER)
            || dummy.is_none_or(|dummy| dummy.is(Flags::POINTER) || !dummy.is(Flags::OPTIONAL))
        {
            return cell.address;
        }
        self.unless_empty(&cell)
    }

    /// The address of a cell, or null if it refers to nothing.
    fn unless_empty(&mut self, cell: &Cell) -> Value {
        let readable = self.readable(cell);
        let target = self.load_pointer(readable, 0);
        let is_empty = self.is_null(target);
        self.b.select(is_empty, target, cell.address)
    }

    fn cell_argument(&mut self, actual: &'a Expr, dummy: &'a Variable) -> Value {
        let is_assumed_rank = dummy.ty.rank == Type::ASSUMED_RANK;
        let is_alike = |variable: &Variable| {
            let has_same_form = variable.holding() == dummy.holding()
                && variable.ty.base.is_polymorphic() == dummy.ty.base.is_polymorphic();
            variable.ty.rank == Type::ASSUMED_RANK || (variable.is_indirect() && has_same_form)
        };
        let Some(cell) = self.program.declaration(actual).is_some_and(is_alike).then(|| self.cell_of(actual)).flatten()
        else {
            return self.stand_in_cell(actual, dummy);
        };
        if actual.ty.rank == Type::ASSUMED_RANK {
            return if dummy.is_indirect() { cell.address } else { self.assumed_rank_argument(&cell, dummy) };
        }
        // An empty cell may not yet say what the callee assumes from it.
        let bytes = cell.declared_bytes.filter(|_| dummy.length.op == Op::Star);
        if bytes.is_some() || is_assumed_rank {
            let is_present = self.is_not_null(cell.address);
            self.when(is_present, |this| {
                this.store_word(cell.address, RANK, Size::Known(actual.ty.rank.into()));
                bytes.into_iter().for_each(|bytes| this.store_word(cell.address, ELEMENT_BYTES, bytes));
            });
        }
        cell.address
    }

    fn assumed_rank_argument(&mut self, cell: &Cell<'a>, dummy: &Variable) -> Value {
        let base = cell.variable.ty.base;
        if dummy.ty.base != base && !base.is_polymorphic() && base != Base::Assumed {
            let is_present = self.is_not_null(cell.address);
            self.when(is_present, |this| {
                let word = this.type_word(this.element(base));
                this.store_pointer(cell.address, super::cells::TYPE_WORD, word);
            });
        }
        if dummy.is(Flags::OPTIONAL) { self.unless_empty(cell) } else { cell.address }
    }

    /// A cell made for the call, since the actual argument has none of the dummy's form.
    fn stand_in_cell(&mut self, actual: &'a Expr, dummy: &'a Variable) -> Value {
        let cell = self.stack_cell(dummy, None);
        if actual.op == Op::Null {
            return cell.address;
        }
        let original = self.cell_of(actual);
        let place = match &original {
            Some(original) => self.target(original),
            None => self.object(actual),
        };
        self.point(&cell, &place);
        if let Some(original) =
            original.filter(|original| dummy.intent() != Flags::IN && original.holding() == Holding::Address)
        {
            self.frame.cleanups.push(Cleanup::CopyAddress { to: original.address, from: cell.address });
        }
        cell.address
    }

    /// A call of the run-time library from a formula.
    pub fn runtime_call(&mut self, entry: &Entry, args: &'a [Expr]) -> Option<Scalar> {
        let mut values = Values::new();
        for arg in args {
            match self.scalar(arg) {
                Scalar::Memory(string) if arg.ty.base.is_character() => {
                    values.extend([string.address, self.value(string.element.bytes)])
                }
                number => values.push(self.number(number)),
            }
        }
        self.runtime(entry, &values).first().map(|&result| Scalar::Number(result))
    }
}
