//! Default initialisation, deep copies, finalisation and freeing. Each derived type has a [`Helper`] function for
//! each of these that it needs, which polymorphic objects reach through the type's table.

use super::cells::{BASE, Cell, RANK};
use super::place::Place;
use super::size::Size;
use super::statics::FIRST_HELPER_SLOT;
use super::variables::Binding;
use super::{Job, Lowerer};
use crate::abi;
use crate::asr::{Base, Flags, ProcId, Type, TypeId};
use std::collections::BTreeSet;
use terrace_dialects::{Build, Function, IntPredicate, Linkage};
use terrace_ir::{self as ir, Value};

/// Work to do on leaving a statement, a construct or a procedure.
#[derive(Clone)]
pub enum Cleanup<'a> {
    Free(Value),
    Release { place: Place, how: Release, may_be_absent: bool },
    Deallocate(Cell<'a>, Release),
    CopyOut { descriptor: Value, data: Value, writes_back: bool },
    CopyAddress { to: Value, from: Value },
}

/// Whether final procedures run. They do not for the compiler's own copies.
#[derive(Clone, Copy)]
pub enum Release {
    Free,
    Finalize,
    /// As the mode of the enclosing release helper says.
    As(Value),
}

/// The modes of a release helper.
const FREE: i32 = 0;
/// Finalises the components that the type itself declares, for an array whose other steps are done as a whole.
const OWN_COMPONENTS: i32 = 1;
const FINALIZE: i32 = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Helper {
    /// Gives new storage its default values.
    Initialize,
    /// After a bytewise copy, gives the copy allocatable components of its own.
    Duplicate,
    /// Takes a mode too.
    Release,
    /// Takes the descriptor of a polymorphic array.
    FinalizeArray,
}

impl Helper {
    pub const ALL: [Helper; 4] = [Helper::Initialize, Helper::Duplicate, Helper::Release, Helper::FinalizeArray];

    pub fn name(self) -> &'static str {
        ["initialize", "duplicate", "release", "finalize_array"][self as usize]
    }
}

impl<'a> Lowerer<'a> {
    /// Runs `work`, and then the cleanups that it has registered.
    pub fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.frame.cleanups.len();
        let result = work(self);
        self.run_cleanups(depth);
        self.frame.cleanups.truncate(depth);
        result
    }

    /// Builds the cleanups above `depth`, newest first. They stay registered, for other ways out.
    pub fn run_cleanups(&mut self, depth: usize) {
        for index in (depth..self.frame.cleanups.len()).rev() {
            match self.frame.cleanups[index].clone() {
                Cleanup::Free(block) => self.free(block),
                Cleanup::Release { place, how, may_be_absent } => {
                    let is_present = if may_be_absent { self.is_not_null(place.address) } else { self.b.bool(true) };
                    self.when(is_present, |this| this.release(&place, how));
                }
                Cleanup::Deallocate(cell, how) => self.deallocate_if_allocated(&cell, how),
                Cleanup::CopyOut { descriptor, data, writes_back } => {
                    let writes_back = self.b.int(ir::Type::I32, writes_back);
                    self.runtime(&abi::COPY_OUT, &[descriptor, data, writes_back]);
                }
                Cleanup::CopyAddress { to, from } => {
                    let address = self.load_pointer(from, BASE);
                    self.store_pointer(to, BASE, address);
                }
            }
        }
    }

    pub fn free(&mut self, block: Value) {
        self.call_c("free", &[block], &[], None);
    }

    pub fn needs(&self, helper: Helper, id: TypeId) -> bool {
        let layout = self.program.layout(id);
        match helper {
            Helper::Initialize => layout.needs_initialization,
            Helper::Duplicate => layout.owns_memory,
            Helper::Release | Helper::FinalizeArray => layout.owns_memory || layout.is_finalizable,
        }
    }

    /// Whether an object of this declared type may need the helper.
    pub fn is_needed(&self, helper: Helper, base: Base) -> bool {
        base.is_polymorphic() || matches!(base, Base::Derived(id) if self.needs(helper, id))
    }

    pub fn helper_type(&self, helper: Helper) -> ir::Type {
        self.ctx.function_type(&[ir::Type::PTR, ir::Type::I32][..1 + usize::from(helper == Helper::Release)], &[])
    }

    /// Calls a helper on each element.
    fn each_element(&mut self, helper: Helper, place: &Place, mode: Option<Value>) {
        let ty = self.helper_type(helper);
        let for_all = |this: &mut Self, call: &dyn Fn(&mut Self, &[Value])| {
            this.for_each(&place.extents(), |this, position| {
                let arguments: Vec<Value> = [this.at(place, position).address].into_iter().chain(mode).collect();
                call(this, &arguments);
            });
        };
        match (place.element.dynamic_type, place.element.base.derived()) {
            (Some(table), _) if place.element.base != Base::Assumed => {
                let is_derived = self.is_derived_word(table);
                self.when(is_derived, |this| {
                    let function = this.load_pointer(table, FIRST_HELPER_SLOT + helper as u64);
                    let has_work = this.is_not_null(function);
                    this.when(has_work, |this| {
                        for_all(this, &|this, arguments| _ = this.b.call_indirect(function, ty, arguments))
                    });
                });
            }
            (None, Some(id)) if self.needs(helper, id) => {
                let symbol = self.symbol(Job::Helper(id, helper));
                for_all(self, &|this, arguments| _ = this.b.call(symbol, ty, arguments));
            }
            _ => {}
        }
    }

    pub fn initialize(&mut self, place: &Place) {
        self.each_element(Helper::Initialize, place, None);
    }

    pub fn duplicate(&mut self, place: &Place) {
        self.each_element(Helper::Duplicate, place, None);
    }

    pub fn release_later(&mut self, place: &Place, how: Release) {
        if self.is_needed(Helper::Release, place.element.base) {
            self.frame.cleanups.push(Cleanup::Release { place: place.clone(), how, may_be_absent: false });
        }
    }

    fn final_procedure(&self, id: TypeId, rank: u8) -> Option<ProcId> {
        let rank_of = |&procedure: &ProcId| self.program[self.program[procedure].dummies[0]].ty.rank;
        [rank, Type::ASSUMED_RANK]
            .into_iter()
            .find_map(|rank| self.program[id].finals.iter().copied().find(|each| rank_of(each) == rank))
    }

    /// Finalises an object and frees its allocatable components.
    pub fn release(&mut self, place: &Place, how: Release) {
        if !self.is_needed(Helper::Release, place.element.base) {
            return;
        }
        let finalizes = match how {
            Release::As(mode) => self.b.cmpi_imm(IntPredicate::Ne, mode, FREE),
            _ => self.b.bool(matches!(how, Release::Finalize)),
        };
        self.branch(finalizes, |this, finalizes| match place.element.base {
            Base::Derived(id) if finalizes && !place.dimensions.is_empty() => this.finalize_array(place, id),
            _ if finalizes && !place.dimensions.is_empty() => {
                let descriptor =
                    Place { address: this.descriptor(place, false), dimensions: Default::default(), ..place.clone() };
                this.each_element(Helper::FinalizeArray, &descriptor, None);
            }
            _ => {
                let mode = this.b.int(ir::Type::I32, if finalizes { FINALIZE } else { FREE });
                this.each_element(Helper::Release, place, Some(mode));
            }
        });
    }

    /// The type's final procedure, then its components, then the same for its parent.
    fn finalize_array(&mut self, array: &Place, id: TypeId) {
        let (program, rank) = (self.program, array.dimensions.len() as u8);
        for id in std::iter::successors(Some(id), |&id| program[id].parent) {
            let view = self.viewed_as(array.clone(), Base::Derived(id));
            let elemental = self.final_procedure(id, 0).filter(|&procedure| program[procedure].is(Flags::ELEMENTAL));
            if let Some(procedure) = self.final_procedure(id, rank) {
                self.scoped(|this| {
                    let dummy = &program[program[procedure].dummies[0]];
                    let takes_strides = dummy.has_open_shape() && !dummy.is(Flags::CONTIGUOUS);
                    let whole = if takes_strides { view.clone() } else { this.packed_view(view.clone(), true) };
                    this.call_with_places((Ok(procedure), procedure), &[whole]);
                });
            } else if let Some(procedure) = elemental {
                self.for_each(&view.extents(), |this, position| {
                    let element = this.at(&view, position);
                    this.call_with_places((Ok(procedure), procedure), &[element]);
                });
            }
            let mode = self.b.int(ir::Type::I32, OWN_COMPONENTS);
            self.each_element(Helper::Release, &view, Some(mode));
        }
    }

    /// Finalises a polymorphic array, one rank at a time: a case for each rank that the program's arrays have.
    fn finalize_described(&mut self, descriptor: Value, id: TypeId) {
        let polymorphic = self.program.variables.values().filter(|variable| variable.ty.base.is_polymorphic());
        let ranks = polymorphic.map(|variable| variable.ty.rank).filter(|rank| (1..=Type::MAX_RANK).contains(rank));
        let actual = self.load_word(descriptor, RANK);
        for rank in ranks.collect::<BTreeSet<u8>>() {
            let applies = self.compare(IntPredicate::Eq, actual, Size::Known(rank.into()));
            self.when(applies, |this| {
                let array = this.described(descriptor, Base::Derived(id).ranked(rank), None, false);
                this.finalize_array(&array, id);
            });
        }
    }

    pub fn deallocate_if_allocated(&mut self, cell: &Cell<'a>, how: Release) {
        let block = self.load_pointer(cell.address, BASE);
        let is_allocated = self.is_not_null(block);
        self.when(is_allocated, |this| {
            if this.is_needed(Helper::Release, cell.variable.ty.base) {
                let place = this.target(cell);
                this.release(&place, how);
            }
            this.free(block);
            this.clear(cell);
        });
    }

    pub fn helper(&mut self, id: TypeId, helper: Helper) {
        let function = Function::new(
            self.ctx,
            self.symbol(Job::Helper(id, helper)),
            self.helper_type(helper),
            self.program[id].span,
        );
        self.define(function, Linkage::Private, |this, parameters| {
            let (derived, object) = (&this.program[id], Place::scalar(parameters[0], this.element(Base::Derived(id))));
            if let Some(procedure) = this.final_procedure(id, 0).filter(|_| helper == Helper::Release) {
                let applies = this.b.cmpi_imm(IntPredicate::Eq, parameters[1], FINALIZE);
                this.when(applies, |this| {
                    this.call_with_places((Ok(procedure), procedure), std::slice::from_ref(&object))
                });
            }
            if helper == Helper::FinalizeArray {
                this.finalize_described(parameters[0], id);
            }
            // The parent component is finalised last.
            let (parent, own) = derived.components.split_at(derived.parent.is_some().into());
            for &component in own.iter().chain(parent) {
                let is_allocatable = this.program[component].is(Flags::ALLOCATABLE);
                match (helper, this.component(&object, component)) {
                    (Helper::Initialize, binding) => this.give_initial_value(binding, &this.program[component].initial),
                    (Helper::Duplicate, Binding::Place(place)) => this.duplicate(&place),
                    (Helper::Duplicate, Binding::Cell(cell)) if is_allocatable => this.duplicate_allocation(&cell),
                    (Helper::Release, Binding::Place(place)) if parent.contains(&component) => {
                        let applies = this.b.cmpi_imm(IntPredicate::Ne, parameters[1], OWN_COMPONENTS);
                        this.when(applies, |this| this.each_element(Helper::Release, &place, Some(parameters[1])));
                    }
                    (Helper::Release, Binding::Place(place)) => this.release(&place, Release::As(parameters[1])),
                    (Helper::Release, Binding::Cell(cell)) if is_allocatable => {
                        this.deallocate_if_allocated(&cell, Release::As(parameters[1]))
                    }
                    _ => {}
                }
            }
            this.b.ret(&[]);
        });
    }

    fn duplicate_allocation(&mut self, cell: &Cell<'a>) {
        let shared = self.target(cell);
        let is_allocated = self.is_not_null(shared.address);
        self.when(is_allocated, |this| {
            let copy = this.heap_copy(&this.array_in(shared));
            this.store_pointer(cell.address, BASE, copy.address);
        });
    }
}
