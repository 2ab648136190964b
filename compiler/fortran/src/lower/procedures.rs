//! The start and end of a procedure: its dummies, result and local variables, and its host's variables.

use super::Lowerer;
use super::cells::{Cell, ELEMENT_BYTES};
use super::lifetime::{Cleanup, Release};
use super::place::{Place, Scalar, machine_type};
use super::signature::{Passing, Returning};
use super::size::{Size, Sizes};
use super::variables::Binding;
use crate::asr::{Action, Base, Expr, Flags, Holding, Op, Owner, ProcId, Procedure, Stmt, Type, VarId, Variable};
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Function, Linkage, key};
use terrace_ir::{self as ir, Attr, Value, Values};

/// Room for the result of any entry of a function.
const SHARED_RESULT_BYTES: u64 = 16;

/// The parameters that carry one dummy or result.
#[derive(Default)]
struct Incoming {
    values: Values,
    length: Option<Size>,
}

impl<'a> Lowerer<'a> {
    pub fn procedure(&mut self, id: ProcId) {
        let (program, procedure) = (self.program, &self.program[id]);
        // Checking a body only now brings it into the cache once, for both steps.
        let holder = procedure.entry.map_or(procedure, |(parent, _)| &program[parent]);
        if let Err(fault) = crate::asr::verify_statements(program, &holder.body) {
            return self.refuse(fault.span, &fault.message);
        }
        let (symbol, ty) = self.procedure_symbol(id);
        let returning = program.returning(procedure);
        // Each dummy and result with the position and count of its parameters.
        let mut slots = Vec::new();
        let mut next = match returning {
            Returning::Registers(_) => 0,
            Returning::Buffer | Returning::Cell => 1,
            Returning::String => 2,
        };
        let mut function = Function::new(self.ctx, symbol, ty, procedure.span);
        if next > 0 {
            function = function.param_attr(0, key::NOALIAS, Attr::UNIT);
        }
        for &dummy in &procedure.dummies {
            let passing = program.passing(&program[dummy], procedure);
            let count = if let Passing::Registers(types) = &passing { types.len() } else { 1 };
            if !matches!(passing, Passing::Registers(_))
                && !program[dummy].is(Flags::TARGET | Flags::POINTER | Flags::VOLATILE)
            {
                function = function.param_attr(next, key::NOALIAS, Attr::UNIT);
            }
            slots.push((dummy, next..next + count, passing == Passing::String));
            next += count;
        }
        let is_visible = procedure.is(Flags::BIND_C) || procedure.owner == Owner::Global;
        let is_in_library = matches!(procedure.owner, Owner::Module(_)) && !self.definitions.contains_key("MAIN__");
        let is_public =
            (is_visible || is_in_library) && !procedure.is(Flags::MAIN) && !procedure.link_name.contains('.');
        self.define(function, if is_public { Linkage::Public } else { Linkage::Private }, |this, parameters| {
            let nodes = holder.variables.len() + holder.body.iter().map(Stmt::node_count).sum::<usize>();
            this.b.reserve(nodes * 3 / 2);
            let mut trailing = parameters[next..].iter().copied();
            let mut incoming = FxHashMap::default();
            for (dummy, range, has_length) in slots {
                let length = has_length.then(|| trailing.next()).flatten().map(Size::Computed);
                incoming.insert(dummy, Incoming { values: parameters[range].into(), length });
            }
            if let Some(result) = procedure.result {
                let length = (returning == Returning::String).then(|| Size::Computed(parameters[1]));
                incoming.insert(result, Incoming { values: parameters.iter().copied().take(1).collect(), length });
            }
            this.frame.context = trailing.next();
            this.procedure_contents(id, incoming, &returning);
        });
    }

    fn procedure_contents(&mut self, id: ProcId, mut incoming: FxHashMap<VarId, Incoming>, returning: &Returning) {
        let (program, procedure) = (self.program, &self.program[id]);
        let holder_id = procedure.entry.map_or(id, |entry| entry.0);
        let holder = &program[holder_id];
        if let Some(host) = program.host_with_frame(id) {
            self.bind_captured(host);
        }
        for &variable in &holder.variables {
            let declared = &program[variable];
            self.b.span = declared.span;
            match incoming.remove(&variable) {
                Some(incoming) if declared.is(Flags::RESULT) => self.bind_result(variable, incoming, returning),
                Some(incoming) => self.bind_dummy(variable, incoming, procedure),
                None if declared.is(Flags::DUMMY | Flags::RESULT | Flags::SCOPED) || declared.overlay.is_some() => {}
                None if self.is_static(variable) || !self.can_size(declared) => {}
                None => self.create(variable),
            }
        }
        self.bind_other_results(holder, procedure);
        if self.has_contexts && self.frame.context.is_none() {
            self.capture(holder_id);
        }
        if let Some((_, label)) = procedure.entry {
            self.goto(label);
        }
        // A final RETURN needs no jump.
        let body = holder
            .body
            .split_last()
            .filter(|(last, _)| last.action == Action::Return)
            .map_or(&holder.body[..], |(_, rest)| rest);
        self.frame.regions.push((self.frame.cleanups.len(), Default::default()));
        self.statements(body);
        self.b.span = procedure.span;
        if let Some(exit) = self.frame.exit {
            self.b.br(exit, &[]);
            self.b.switch_to(exit);
        }
        let results = match (returning, procedure.result.map(|result| self.binding(result))) {
            (Returning::Registers(types), Some(Binding::Place(place))) => {
                self.in_registers(Scalar::Memory(place), types)
            }
            _ => Values::new(),
        };
        self.run_cleanups(0);
        self.b.ret(&results);
    }

    /// Whether all that a variable's bounds and length depend on exists in this entry.
    fn can_size(&self, variable: &Variable) -> bool {
        let is_unbound = |id: VarId| self.program[id].is(Flags::DUMMY) && !self.frame.bindings.contains_key(&id);
        let mut is_missing = |expr: &Expr| expr.whole().is_some_and(is_unbound);
        !variable.bounds.iter().chain([&variable.length]).any(|expr| expr.any(&mut is_missing))
    }

    /// The bits of a scalar that is passed or returned by value.
    pub fn in_registers(&mut self, scalar: Scalar, types: &[ir::Type]) -> Values {
        match scalar {
            Scalar::Memory(place) if !place.element.base.is_numeric() => {
                [self.b.load(types[0], place.address)].into_iter().collect()
            }
            scalar => match self.loaded(scalar) {
                Scalar::Complex(re, im) => [re, im].into_iter().collect(),
                other => {
                    let value = self.number(other);
                    [self.b.cast(terrace_dialects::arith::EXTUI, value, types[0])].into_iter().collect()
                }
            },
        }
    }

    /// The reverse of `in_registers`.
    pub fn scalar_from(&mut self, values: &[Value], base: Base) -> Scalar {
        match (values, base) {
            (&[re, im], _) => Scalar::Complex(re, im),
            (_, Base::Logical(_)) => Scalar::Number(self.b.cmpi_imm(terrace_dialects::IntPredicate::Ne, values[0], 0)),
            _ if base.is_numeric() => Scalar::Number(values[0]),
            _ => {
                let place = self.scalar_temporary(base);
                self.b.store(values[0], place.address);
                Scalar::Memory(place)
            }
        }
    }

    fn bind_result(&mut self, id: VarId, incoming: Incoming, returning: &Returning) {
        let variable = &self.program[id];
        let binding = match returning {
            Returning::Registers(_) => {
                let element = self.element(variable.ty.base);
                let bytes =
                    if variable.is(Flags::VOLATILE) { SHARED_RESULT_BYTES } else { self.program.size_of(element.base) };
                let address = self.stack_bytes(bytes, element.base);
                // No RETURN with a number means none of the alternates.
                if &*variable.name == "return" && element.base.is_integer() {
                    let zero = self.b.zero(machine_type(element.base));
                    self.b.store(zero, address);
                }
                Binding::Place(self.declared_place(address, variable, element))
            }
            Returning::Cell if variable.holding() != Holding::Value => {
                let declared_bytes = self.declared_bytes(variable);
                Binding::Cell(Cell { declared_bytes, ..self.cell(incoming.values[0], variable) })
            }
            Returning::Cell => {
                let (element, bounds) = (self.declared_element(variable, None), self.bounds(&variable.bounds));
                let bytes = self.total_bytes(element, &bounds.iter().map(|bound| bound.1).collect::<Sizes>());
                let address = self.heap_bytes(bytes);
                let place = self.contiguous(address, element, bounds);
                self.write_descriptor(incoming.values[0], &place, false);
                Binding::Place(place)
            }
            Returning::Buffer | Returning::String => {
                let element = self.declared_element(variable, incoming.length);
                Binding::Place(self.declared_place(incoming.values[0], variable, element))
            }
        };
        match &binding {
            Binding::Place(place) => self.initialize(place),
            Binding::Cell(cell) => self.reset(cell),
            Binding::Scalar(_) => {}
        }
        self.frame.bindings.insert(id, binding);
    }

    /// The results of other entries share this one's storage.
    fn bind_other_results(&mut self, holder: &'a Procedure, procedure: &Procedure) {
        for &id in
            holder.variables.iter().filter(|&&id| self.program[id].is(Flags::RESULT) && Some(id) != procedure.result)
        {
            let variable = &self.program[id];
            match procedure.result.map(|own| self.binding(own)) {
                Some(Binding::Place(own))
                    if variable.ty.base.kind().is_some()
                        && variable.ty.rank == 0
                        && !variable.ty.base.is_character()
                        && !own.element.base.is_character() =>
                {
                    let shared = self.stored_at(own.address, variable);
                    self.frame.bindings.insert(id, shared);
                }
                Some(own) => drop(self.frame.bindings.insert(id, own)),
                None => self.create(id),
            }
        }
    }

    fn bind_dummy(&mut self, id: VarId, Incoming { values, length }: Incoming, procedure: &Procedure) {
        let (variable, address) = (&self.program[id], values[0]);
        let may_be_absent = variable.is(Flags::OPTIONAL);
        let binding = match self.program.passing(variable, procedure) {
            Passing::Registers(_) if variable.ty.base.is_procedure() => {
                let cell = self.stack_cell(variable, None);
                self.store_pointer(cell.address, 0, address);
                Binding::Cell(cell)
            }
            Passing::Registers(_) => {
                let value = self.scalar_from(&values, variable.ty.base);
                Binding::Place(self.in_memory(value, variable.ty.base))
            }
            Passing::Address | Passing::String if !self.can_size(variable) => return,
            Passing::Address | Passing::String => {
                let element = self.declared_element(variable, length);
                Binding::Place(self.declared_place(address, variable, element))
            }
            passing => {
                let mut cell = Cell { address, variable, declared_bytes: self.declared_bytes(variable), may_be_absent };
                if variable.length.op == Op::Star {
                    let descriptor = self.readable(&cell);
                    cell.declared_bytes = Some(self.load_word(descriptor, ELEMENT_BYTES));
                }
                let stays_cell = passing == Passing::Cell || variable.ty.rank == Type::ASSUMED_RANK;
                if stays_cell { Binding::Cell(cell) } else { Binding::Place(self.described_dummy(&cell)) }
            }
        };
        let binding = match binding {
            Binding::Place(place) if variable.is(Flags::VALUE) && place.address == address => {
                Binding::Place(self.own_copy(place, may_be_absent))
            }
            Binding::Place(place) if variable.is(Flags::VALUE) && variable.ty.base.is_polymorphic() => {
                Binding::Place(self.own_copy(place, may_be_absent))
            }
            binding => binding,
        };
        if variable.intent() == Flags::OUT {
            self.undefine(&binding, variable);
        }
        self.frame.bindings.insert(id, binding);
    }

    /// An assumed-shape or polymorphic dummy, with the bounds that it declares.
    fn described_dummy(&mut self, cell: &Cell<'a>) -> Place {
        let variable = cell.variable;
        if !variable.has_open_shape() {
            let descriptor = self.readable(cell);
            let first = self.described(descriptor, variable.ty.base.scalar(), None, true);
            return self.declared_place(first.address, variable, first.element);
        }
        let mut place = self.target(cell);
        for (dimension, range) in place.dimensions.iter_mut().zip(&variable.bounds) {
            dimension.lower = self.size(&range.args[0]);
        }
        place
    }

    /// The callee's copy of a `VALUE` dummy.
    fn own_copy(&mut self, given: Place, may_be_absent: bool) -> Place {
        let storage = self.temporary(given.element, &given.extents());
        let mut copy = self.contiguous(
            storage.address,
            given.element,
            given.dimensions.iter().map(|dimension| (dimension.lower, dimension.extent)),
        );
        let is_present = if may_be_absent { self.is_not_null(given.address) } else { self.b.bool(true) };
        self.when(is_present, |this| {
            let value = this.array_in(given.clone());
            this.copy_into(&copy, &value);
        });
        if may_be_absent {
            copy.address = self.b.select(is_present, copy.address, given.address);
        }
        self.frame.cleanups.push(Cleanup::Release { place: copy.clone(), how: Release::Free, may_be_absent });
        copy
    }

    /// What `INTENT(OUT)` does on entry.
    fn undefine(&mut self, binding: &Binding<'a>, variable: &Variable) {
        let address = match binding {
            Binding::Cell(cell) if variable.is(Flags::ALLOCATABLE) => cell.address,
            Binding::Place(place) if variable.ty.base.kind().is_none() && !variable.is_assumed_size() => place.address,
            _ => return,
        };
        let is_present = if variable.is(Flags::OPTIONAL) { self.is_not_null(address) } else { self.b.bool(true) };
        self.when(is_present, |this| match binding {
            Binding::Cell(cell) => this.deallocate_if_allocated(cell, Release::Finalize),
            Binding::Place(place) => {
                this.release(place, Release::Finalize);
                this.initialize(place);
            }
            Binding::Scalar(_) => {}
        });
    }

    /// The variables that a host shares through its context, in the order of its slots.
    fn captured(&self, host: ProcId) -> Vec<VarId> {
        let holder = |id: VarId| self.program[id].overlay.map_or(id, |overlay| overlay.0);
        let mut captured: Vec<VarId> = self.program[host]
            .variables
            .iter()
            .copied()
            .filter(|&id| self.program[id].is(Flags::CAPTURED))
            .map(holder)
            .collect();
        captured.retain(|&id| !self.is_static(id) && !self.program[id].is(Flags::SCOPED));
        captured
    }

    /// Whether a captured variable's slot points to a descriptor that the host makes for it.
    fn is_captured_by_descriptor(&self, variable: &Variable) -> bool {
        variable.holding() == Holding::Value
            && variable.ty.rank != Type::ASSUMED_RANK
            && (self.program.has_dynamic_size(variable) || variable.ty.base.is_polymorphic())
    }

    fn capture(&mut self, host: ProcId) {
        let captured = self.captured(host);
        if captured.is_empty() {
            return;
        }
        let context = self.stack_words(captured.len() as u64 * self.program.word());
        for (slot, id) in (0..).zip(captured) {
            let variable = &self.program[id];
            let address = match self.binding(id) {
                Binding::Place(place) if self.is_captured_by_descriptor(variable) => {
                    self.descriptor(&place, variable.ty.base.is_polymorphic())
                }
                Binding::Place(Place { address, .. }) | Binding::Cell(Cell { address, .. }) => address,
                Binding::Scalar(_) => continue,
            };
            self.store_pointer(context, slot, address);
        }
        self.frame.context = Some(context);
    }

    fn bind_captured(&mut self, host: ProcId) {
        let Some(context) = self.frame.context else { return };
        for (slot, id) in (0..).zip(self.captured(host)) {
            let (variable, address) = (&self.program[id], self.load_pointer(context, slot));
            let binding = if self.is_captured_by_descriptor(variable) {
                Binding::Place(self.described(
                    address,
                    variable.ty,
                    None,
                    !variable.has_open_shape() || variable.is(Flags::CONTIGUOUS),
                ))
            } else if variable.holding() == Holding::Value && variable.ty.rank != Type::ASSUMED_RANK {
                self.stored_at(address, variable)
            } else {
                let mut cell = Cell { may_be_absent: variable.is(Flags::OPTIONAL), ..self.cell(address, variable) };
                if cell.declared_bytes.is_none() && variable.ty.base.is_character() && !variable.length.is_absent() {
                    let descriptor = self.readable(&cell);
                    cell.declared_bytes = Some(self.load_word(descriptor, ELEMENT_BYTES));
                }
                Binding::Cell(cell)
            };
            self.frame.bindings.insert(id, binding);
        }
    }
}
