//! Signatures and calls.
//!
//! Executables use the System V convention on every system, as the runtime does. An object for Apple silicon uses
//! Apple's, and calls to foreign variadic functions in any object follow the platform.

use super::{Callee, Lowered, Translated, Translator, machine_type};
use crate::Output;
use cranelift_codegen::ir::{self as clif, AbiParam, ArgumentPurpose, InstBuilder, MemFlagsData, Signature, types};
use cranelift_codegen::isa::CallConv;
use smallvec::SmallVec;
use terrace_dialects::{Inspect, key};
use terrace_ir::{Attr, Body, Cpu, EntityRef, Op, Symbol, Target, Type};
use terrace_passes::LlvmModule;
use terrace_passes::machine::INSTRUCTION_PREFIX;
use terrace_source::Diagnostic;

/// The registers that AArch64 passes integer arguments in.
const AARCH64_ARGUMENT_REGISTERS: usize = 8;

type Arguments = SmallVec<clif::Value, 8>;

impl Translator<'_> {
    fn convention(&self, callee: &str) -> CallConv {
        let is_runtime = callee.starts_with("_terrace_") || callee.starts_with("_fortran_");
        match (self.ctx.target, self.symbols.options.output) {
            (Target::Aarch64Macos, Output::Object) if !is_runtime => CallConv::AppleAarch64,
            _ => CallConv::SystemV,
        }
    }

    pub(super) fn signature_of(&self, function: &Body) -> Signature {
        let (params, results) = LlvmModule::signature(self.ctx, function);
        let convention = self.convention(function.name(self.ctx).map_or("", |name| self.ctx.name(name)));
        self.signature(convention, (function, function.root()), &params, &results)
    }

    /// `owner` is the function or the indirect call whose attributes say how values are passed.
    fn signature(
        &self,
        convention: CallConv,
        (body, owner): (&Body, Op),
        params: &[Type],
        results: &[Type],
    ) -> Signature {
        let ctx = self.ctx;
        let abi_param = |ty: Type, attrs: &[(Symbol, Attr)]| {
            let plain = AbiParam::new(machine_type(ctx, ty));
            attrs.iter().fold(if ty == Type::I1 { plain.uext() } else { plain }, |param, &(name, value)| match name {
                key::SIGNEXT if plain.value_type.is_int() => param.sext(),
                key::ZEROEXT if plain.value_type.is_int() => param.uext(),
                key::SRET if results.is_empty() => AbiParam::special(types::I64, ArgumentPurpose::StructReturn),
                key::BYVAL if ctx.target.cpu() == Cpu::X86_64 => {
                    let size = ctx.as_type(value).map_or(0, |ty| ctx.size_of(ty)).min(super::FRAME_LIMIT);
                    AbiParam::special(types::I64, ArgumentPurpose::StructArgument(size.next_multiple_of(8) as u32))
                }
                _ => param,
            })
        };
        let list = |types: &[Type], key: Symbol| {
            types
                .iter()
                .enumerate()
                .map(|(index, &ty)| abi_param(ty, body.position_attrs(ctx, owner, key, index)))
                .collect()
        };
        Signature {
            params: list(params, key::ARG_ATTRS),
            returns: list(results, key::RES_ATTRS),
            call_conv: convention,
        }
    }

    fn import(&mut self, callee: Callee, signature: Signature) -> clif::FuncRef {
        let (name, signature) = (self.name(callee), self.at.func.import_signature(signature));
        self.at.func.import_function(clif::ExtFuncData { name, signature, colocated: true, patchable: false })
    }

    fn import_once(&mut self, callee: Callee, signature: impl FnOnce(&Self) -> Signature) -> clif::FuncRef {
        if let Some(&known) = self.functions.get(&callee) {
            return known;
        }
        let function = self.import(callee, signature(self));
        self.functions.insert(callee, function);
        function
    }

    /// Calls a function of the runtime.
    pub(super) fn helper(&mut self, name: &'static str, args: &[clif::Value], result: clif::Type) -> clif::Value {
        let function = self.import_once(Callee::Helper(name), |translator| Signature {
            params: args.iter().map(|&arg| AbiParam::new(translator.machine_type_of(arg))).collect(),
            returns: vec![AbiParam::new(result)],
            call_conv: CallConv::SystemV,
        });
        let call = self.at.ins().call(function, args);
        self.at.func.dfg.first_result(call)
    }

    /// `memcpy`, `memmove` or `memset`.
    pub(super) fn memory_helper(&mut self, op: Op, name: &'static str) {
        let args = self.inputs::<3>(op).map(|arg| self.resize(arg, types::I64, false));
        self.helper(name, &args, types::I64);
    }

    /// A call that stands for one instruction, which `name` starts with.
    fn instruction(&mut self, op: Op, name: &str) -> Option<clif::Value> {
        use clif::instructions::InstructionFormat::{Binary, Ternary, Unary};
        let (opcode, result): (clif::Opcode, _) =
            (name.split('.').next()?.parse().ok()?, self.body.results(op).next()?);
        let args: Arguments = self.body.operands(op).iter().map(|&arg| self.value(arg)).collect();
        let ty = match opcode.constraints().use_typevar_operand() && opcode.format() != Ternary {
            true => self.machine_type_of(*args.first()?),
            false => self.type_of(result),
        };
        let (made, graph) = match (opcode.format(), &args[..]) {
            (Unary, &[only]) => self.at.ins().Unary(opcode, ty, only),
            (Binary, &[first, second]) => self.at.ins().Binary(opcode, ty, first, second),
            (Ternary, &[first, second, third]) => self.at.ins().Ternary(opcode, ty, first, second, third),
            _ => return None,
        };
        graph.inst_results(made).first().copied()
    }

    pub(super) fn call(&mut self, op: Op) -> Translated<()> {
        let (ctx, body) = (self.ctx, self.body);
        let item = body.callee(ctx, op).map(|name| self.symbols.item(name));
        if let Some(name) = item.and_then(|item| self.symbols.name(item).strip_prefix(INSTRUCTION_PREFIX)) {
            let value = self.instruction(op, name).ok_or_else(|| self.unsupported(op))?;
            self.values[body.result(op).index()] = Lowered::Value(value);
            return Ok(());
        }
        let owner = item.map(|item| &self.symbols.items[item]).map_or((body, op), |callee| (callee, callee.root()));
        let mut args = Arguments::new();
        for (index, &arg) in body.call_args(op).iter().enumerate() {
            let value = self.value(arg);
            args.push(match owner.0.param_attr(ctx, owner.1, index, key::BYVAL).and_then(|attr| ctx.as_type(attr)) {
                Some(ty) if ctx.target.cpu() == Cpu::Aarch64 => self.copy_to_frame(value, ty)?,
                _ => value,
            });
        }
        let site_signature = |translator: &Self| {
            let (params, results) = (body.types(body.call_args(op)), body.types(body.results(op)));
            translator.signature(translator.convention(""), owner, &params, &results)
        };
        let variadic =
            body.attr(op, key::VAR_CALLEE_TYPE).and_then(|attr| ctx.as_type(attr)).filter(|&ty| ctx.is_variadic(ty));
        let is_x86 = ctx.target.cpu() == Cpu::X86_64;
        let call = match (item, variadic) {
            (Some(item), None) => {
                let function = self.import_once(Callee::Item(item), |translator| translator.signature_of(owner.0));
                self.at.ins().call(function, &args)
            }
            (Some(item), Some(ty)) => {
                let signature = self.variadic_signature(site_signature(self), ctx.signature(ty).0.len(), &mut args);
                let function = self.import(if is_x86 { Callee::Variadic(item) } else { Callee::Item(item) }, signature);
                self.at.ins().call(function, &args)
            }
            (None, None) => {
                let (signature, [pointer]) = (site_signature(self), self.inputs(op));
                let signature = self.at.func.import_signature(signature);
                self.at.ins().call_indirect(signature, pointer, &args)
            }
            (None, Some(_)) => {
                let message = "calling a variadic function through a pointer is not supported in an object file";
                return Err(Diagnostic::error(body.span(op), message));
            }
        };
        for (result, &value) in body.results(op).zip(self.at.func.dfg.inst_results(call)) {
            self.values[result.index()] = Lowered::Value(value);
        }
        Ok(())
    }

    /// Apple silicon passes variadic arguments on the stack, in slots of 8 bytes. They get there as integers that
    /// follow enough dummies to use up the registers.
    fn variadic_signature(&mut self, mut signature: Signature, fixed: usize, args: &mut Arguments) -> Signature {
        if signature.call_conv != CallConv::AppleAarch64 {
            return signature;
        }
        let extra: Arguments = args.drain(fixed..).collect();
        signature.params.truncate(fixed);
        let in_registers = signature
            .params
            .iter()
            .filter(|param| param.purpose == ArgumentPurpose::Normal && param.value_type.is_int());
        let used: usize = in_registers.map(|param| param.value_type.bytes().div_ceil(8) as usize).sum();
        args.extend((used..AARCH64_ARGUMENT_REGISTERS).map(|_| self.integer(types::I64, 0)));
        for arg in extra {
            let ty = self.machine_type_of(arg);
            let bits = if ty.is_float() { self.at.ins().bitcast(ty.as_int(), MemFlagsData::new(), arg) } else { arg };
            args.push(if ty.bytes() < 8 { self.resize(bits, types::I64, true) } else { bits });
        }
        signature.params.extend(args[fixed..].iter().map(|&arg| AbiParam::new(self.machine_type_of(arg))));
        signature
    }

    /// AArch64 passes a large struct as the address of the caller's copy.
    fn copy_to_frame(&mut self, source: clif::Value, ty: Type) -> Translated<clif::Value> {
        let size = self.ctx.size_of(ty);
        let Lowered::Slot(slot, _) = self.reserve(size, super::STACK_ALIGNMENT)? else {
            unreachable!("the frame is aligned")
        };
        let (copy, size) = (self.at.ins().stack_addr(types::I64, slot, 0), self.integer(types::I64, size.into()));
        Ok(self.helper("memcpy", &[copy, source, size], types::I64))
    }
}
