//! The calling convention, which for FORTRAN 77 is gfortran's.
//!
//! The parameters are: where the result goes, if it is not in registers; one for each dummy; the length of each
//! string that is passed by address; and for an internal procedure, its host's context.

use super::place::{fits_registers, machine_type};
use super::{Job, Lowerer};
use crate::asr::{Base, Flags, Holding, Op, Owner, ProcId, Procedure, Program, Variable};
use smallvec::SmallVec;
use terrace_dialects::{Build, arith, llvm};
use terrace_ir::{Symbol, Type, Value, Values};

pub type Types = SmallVec<Type, 4>;

#[derive(Clone, PartialEq)]
pub enum Passing {
    Registers(Types),
    Address,
    /// An address, and a length at the end of the list.
    String,
    Descriptor,
    /// The address of the allocatable, pointer or procedure value itself.
    Cell,
}

#[derive(Clone, PartialEq)]
pub enum Returning {
    Registers(Types),
    /// Into storage that the caller provides.
    Buffer,
    /// Likewise, followed by its length.
    String,
    /// Through an empty cell. If the result is not a pointer, the caller frees it.
    Cell,
}

impl Program {
    /// The host whose variables an internal procedure reaches through a context. A main program's are static.
    pub fn host_with_frame(&self, id: ProcId) -> Option<ProcId> {
        let Owner::Procedure(host) = self[id].owner else { return None };
        (self[id].is(Flags::DEFINED) && !self[host].is(Flags::MAIN)).then_some(host)
    }

    /// The registers that hold a scalar which is passed or returned by value, if any do.
    fn registers(&self, variable: &Variable, procedure: &Procedure) -> Option<Types> {
        let base = variable.ty.base;
        match base {
            _ if variable.ty.rank > 0 || variable.is_indirect() || base.is_quad() => None,
            Base::Complex(_) => Some([machine_type(base); 2].into()),
            _ if fits_registers(base) => Some([machine_type(base)].into()),
            Base::Character(_) if procedure.is(Flags::BIND_C) => Some([machine_type(base)].into()),
            Base::Derived(id) if self[id].span.start == 0 && matches!(&*self[id].name, "c_ptr" | "c_funptr") => {
                Some([Type::PTR].into())
            }
            _ => None,
        }
    }

    pub fn passing(&self, dummy: &Variable, procedure: &Procedure) -> Passing {
        let is_by_value = dummy.is(Flags::VALUE) && !dummy.is(Flags::OPTIONAL);
        match dummy.holding() {
            Holding::Procedure if procedure.is(Flags::BIND_C) && !dummy.is(Flags::POINTER) => {
                Passing::Registers([Type::PTR].into())
            }
            Holding::Procedure | Holding::Address | Holding::Descriptor => Passing::Cell,
            _ if dummy.has_open_shape() || dummy.ty.base.is_polymorphic() => Passing::Descriptor,
            _ if is_by_value && let Some(types) = self.registers(dummy, procedure) => Passing::Registers(types),
            _ if dummy.ty.base.is_character() && (!procedure.is(Flags::BIND_C) || dummy.length.op == Op::Star) => {
                Passing::String
            }
            _ => Passing::Address,
        }
    }

    /// What a `BIND(C)` procedure passes in a way that only Fortran compiled here understands.
    pub fn foreign_to_c(&self, procedure: &Procedure) -> Option<&'static str> {
        let is_complex = |variable: &Variable| matches!(variable.ty.base, Base::Complex(_));
        let mut dummies =
            procedure.dummies.iter().map(|&dummy| &self[dummy]).filter(|dummy| !dummy.ty.base.is_procedure());
        let by_argument = dummies.find_map(|dummy| match self.passing(dummy, procedure) {
            Passing::Descriptor | Passing::Cell | Passing::String => Some("an argument that needs a C descriptor"),
            Passing::Address if dummy.is(Flags::VALUE) => Some("a structure passed by value"),
            Passing::Registers(_) if is_complex(dummy) => Some("a complex number passed by value"),
            _ => None,
        });
        let is_compound = |result: &Variable| is_complex(result) || self.registers(result, procedure).is_none();
        let by_result = procedure
            .result
            .filter(|&result| is_compound(&self[result]))
            .map(|_| "a structure or complex number as the result");
        by_argument.or(by_result).filter(|_| procedure.is(Flags::BIND_C))
    }

    pub fn returning(&self, procedure: &Procedure) -> Returning {
        let Some(result) = procedure.result.map(|result| &self[result]) else {
            return Returning::Registers(Types::new());
        };
        let has_callers_length = result.length.op == Op::Star || procedure.is(Flags::IMPLICIT);
        match self.registers(result, procedure) {
            Some(types) => Returning::Registers(types),
            None if result.holding() != Holding::Value => Returning::Cell,
            None if self.has_dynamic_size(result) && !has_callers_length => Returning::Cell,
            None if result.ty.base.is_character() && result.ty.rank == 0 => Returning::String,
            None => Returning::Buffer,
        }
    }
}

impl<'a> Lowerer<'a> {
    fn procedure_type(&self, id: ProcId) -> Type {
        let (program, procedure, size) = (self.program, &self.program[id], self.ctx.intptr());
        let (mut parameters, results) = match program.returning(procedure) {
            Returning::Registers(types) => (Vec::new(), types),
            Returning::String => (vec![Type::PTR, size], Types::new()),
            Returning::Buffer | Returning::Cell => (vec![Type::PTR], Types::new()),
        };
        let mut lengths = 0;
        for &dummy in &procedure.dummies {
            match program.passing(&program[dummy], procedure) {
                Passing::Registers(types) => parameters.extend(types),
                passing => {
                    parameters.push(Type::PTR);
                    lengths += usize::from(passing == Passing::String);
                }
            }
        }
        parameters.extend(std::iter::repeat_n(size, lengths).chain(program.host_with_frame(id).map(|_| Type::PTR)));
        self.ctx.function_type(&parameters, &results)
    }

    /// The procedure with a body that a procedure's name is linked to, if it is in this program.
    pub fn definition(&self, id: ProcId) -> Option<ProcId> {
        if self.program[id].is(Flags::DEFINED) {
            Some(id)
        } else {
            self.definitions.get(&*self.program[id].link_name).copied()
        }
    }

    /// The name and type of a procedure's function, which is defined or declared.
    pub fn procedure_symbol(&mut self, id: ProcId) -> (Symbol, Type) {
        let Some(id) = self.definition(id) else {
            let symbol = self.ctx.symbol(&self.program[id].link_name);
            return (symbol, self.declare(symbol, self.procedure_type(id), None));
        };
        let symbol = self.symbol(Job::Procedure(id));
        let ty = self.functions.get(&symbol).copied().unwrap_or_else(|| self.procedure_type(id));
        self.functions.insert(symbol, ty);
        (symbol, ty)
    }

    /// Calls a function whose type may differ from the call's, as it may without an explicit interface.
    pub fn call_adapted(&mut self, symbol: Symbol, ty: Type, arguments: &[Value], results: &[Type]) -> Values {
        let arguments = self.adapt(arguments, self.ctx.signature(ty).0);
        let call = self.b.call(symbol, ty, &arguments);
        let given: Values = self.b.results(call).collect();
        self.adapt(&given, results)
    }

    fn adapt(&mut self, values: &[Value], types: &[Type]) -> Values {
        let adapted = |(index, &to): (usize, &Type)| {
            let is_integer = |ty| self.ctx.int_bits(ty).is_some();
            let is_float = |ty| self.ctx.float_bits(ty).is_some();
            match values.get(index).map(|&value| (value, self.b.ty(value))) {
                Some((value, from)) if from == to => value,
                Some((value, Type::I1)) if is_integer(to) => self.b.cast(arith::EXTUI, value, to),
                Some((value, from)) if is_integer(from) && is_integer(to) => self.b.resize(arith::EXTSI, value, to),
                Some((value, from)) if is_float(from) && is_float(to) => self.b.resize(arith::EXTF, value, to),
                Some((value, from)) if is_integer(from) && to == Type::PTR => self.b.cast(llvm::INTTOPTR, value, to),
                Some((value, Type::PTR)) if is_integer(to) => self.b.cast(llvm::PTRTOINT, value, to),
                _ => self.b.zero(to),
            }
        };
        types.iter().enumerate().map(adapted).collect()
    }
}
