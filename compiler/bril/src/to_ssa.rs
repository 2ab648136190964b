//! Checks a program, and builds the `bril` dialect of it.
//!
//! Each variable starts as a stack slot, as does the shadow variable behind each `get` and `phi`; promoting those
//! gives SSA form. So the input need not be in SSA form, pruned, or even reachable.

use crate::program::{self, Function, Instruction, Literal, Program};
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, bril, key};
use terrace_ir::*;
use terrace_source::{Diagnostic, Diagnostics};

/// How many times the types of variables with no annotation are passed along copies and loads.
const INFERENCE_ROUNDS: usize = 8;

type Checked<T = ()> = Result<T, String>;

pub fn to_ssa(ctx: &Context, program: &Program, diagnostics: &mut Diagnostics) -> Module {
    let mut signatures = FxHashMap::default();
    for function in &program.functions {
        let parameters: Vec<Type> = function.args.iter().map(|arg| arg.ty.to_ir(ctx)).collect();
        let ty = ctx.function_type(&parameters, function.ty.as_ref().map(|ty| ty.to_ir(ctx)).as_slice());
        if signatures.insert(function.name.as_str(), ty).is_some() {
            diagnostics.error(function.span, format!("@{} is defined twice", function.name));
            return Module::default();
        }
    }
    let by_name = |(index, def): (usize, &OpDef)| (&def.name["bril.".len()..], Opcode::new(bril::ID, index as u8));
    let opcodes = bril::DIALECT.ops.iter().enumerate().map(by_name).filter(|entry| entry.1 != bril::FUNC).collect();
    let define = |function: &Function| {
        let name = (key::SYM_NAME, ctx.name_attr(ctx.symbol(&function.name)));
        let ty = (key::FUNCTION_TYPE, ctx.type_attr(signatures[function.name.as_str()]));
        let b = Builder::new(ctx, bril::FUNC, function.span, &[name, ty]);
        let (variables, shadows, blocks, incoming) = Default::default();
        Construction { b, function, signatures: &signatures, opcodes: &opcodes, variables, shadows, blocks, incoming }
            .run(diagnostics)
    };
    Module { items: program.functions.iter().map(define).collect(), ..Module::default() }
}

#[derive(Clone, Copy)]
struct Variable {
    ty: Type,
    slot: Value,
}

struct Construction<'a, 'c> {
    b: Builder<'c>,
    function: &'a Function,
    signatures: &'a FxHashMap<&'a str, Type>,
    opcodes: &'a FxHashMap<&'a str, Opcode>,
    variables: FxHashMap<&'a str, Variable>,
    shadows: FxHashMap<&'a str, Variable>,
    blocks: FxHashMap<&'a str, Block>,
    /// By the label of a block: the slot of each `phi` that names it, and the variable to put there on leaving.
    incoming: FxHashMap<&'a str, Vec<(Variable, &'a str)>>,
}

impl<'a> Construction<'a, '_> {
    fn run(mut self, diagnostics: &mut Diagnostics) -> Body {
        let (function, ctx, region) = (self.function, self.b.ctx, self.b.regions(self.b.root())[0]);
        let entry = self.b.enter(region, ctx.signature(self.signatures[function.name.as_str()]).0);
        for (parameter, value) in function.args.iter().zip(self.b.args(entry).to_vec()) {
            if self.variables.contains_key(parameter.name.as_str()) {
                diagnostics.error(function.span, format!("two arguments are named '{}'", parameter.name));
            }
            let variable = self.new_variable(&parameter.name, self.b.ty(value));
            self.variables.insert(&parameter.name, variable);
            self.write(&parameter.name, value);
        }
        let phis = self.declare(diagnostics);
        let (mut label, mut phis) = (None, phis.into_iter());
        for instruction in &function.instrs {
            self.b.span = instruction.span;
            let outcome = match &instruction.label {
                Some(name) => self.start_block(name, label.replace(name.as_str())),
                None => {
                    if self.b.is_terminated() {
                        self.b.enter(region, &[]);
                    }
                    self.instruction(
                        instruction,
                        label,
                        (instruction.op == "phi").then(|| phis.next()).flatten().flatten(),
                    )
                }
            };
            outcome.unwrap_or_else(|message| diagnostics.error(instruction.span, message));
        }
        if !self.b.is_terminated() {
            self.b.span = function.span;
            self.b.op(bril::RET, &[], &[], &[]);
        }
        if !diagnostics.has_errors() {
            terrace_passes::build_ssa(&mut self.b, bril::UNDEF);
            self.warn_of_undefined_uses(diagnostics);
        }
        self.b.finish()
    }

    fn new_variable(&mut self, name: &str, ty: Type) -> Variable {
        let (slot, name) = (self.b.alloca(ty, 0), self.b.ctx.symbol(name));
        self.b.names.insert(slot, name);
        Variable { ty, slot }
    }

    /// Makes the blocks and variables, so that they can be used before their definitions. Gives each `phi` its slot.
    fn declare(&mut self, diagnostics: &mut Diagnostics) -> Vec<Option<Variable>> {
        let instructions = &self.function.instrs;
        let mut pending: Vec<(&Instruction, &str)> =
            instructions.iter().filter_map(|instruction| Some((instruction, instruction.dest.as_deref()?))).collect();
        for _ in 0..INFERENCE_ROUNDS {
            pending.retain(|&(instruction, dest)| {
                if let (false, Some(ty)) = (self.variables.contains_key(dest), self.result_type(instruction)) {
                    let variable = self.new_variable(dest, ty);
                    self.variables.insert(dest, variable);
                }
                !self.variables.contains_key(dest)
            });
        }
        for (instruction, dest) in pending {
            diagnostics.error(
                instruction.span,
                format!("the type of '{dest}' cannot be inferred: write '{dest}: TYPE = ...'"),
            );
        }
        let mut phis = Vec::new();
        for instruction in instructions {
            if let Some(label) = &instruction.label {
                self.blocks.entry(label).or_insert_with(|| self.b.new_block(&[]));
            } else if instruction.op == "phi" {
                let target = instruction.dest.as_deref().and_then(|dest| Some((dest, self.variables.get(dest)?.ty)));
                let shadow = target.map(|(dest, ty)| self.new_variable(dest, ty));
                for (label, source) in instruction.labels.iter().zip(&instruction.args) {
                    self.incoming.entry(label).or_default().extend(shadow.map(|shadow| (shadow, source.as_str())));
                }
                phis.push(shadow);
            }
        }
        phis
    }

    /// As it is annotated, or else as far as the variables so far tell.
    fn result_type(&self, instruction: &Instruction) -> Option<Type> {
        let ctx = self.b.ctx;
        let operand = || instruction.args.iter().find_map(|name| Some(self.variables.get(name.as_str())?.ty));
        match (instruction.op.as_str(), instruction.value) {
            _ if let Some(ty) = &instruction.ty => Some(ty.to_ir(ctx)),
            ("const", Some(Literal::Bool(_))) => Some(bril::BOOL),
            ("const", Some(Literal::Int(_))) => Some(bril::INT),
            ("const", Some(Literal::Float(_))) => Some(bril::FLOAT),
            ("const", Some(Literal::Char(_))) => Some(bril::CHAR),
            ("id" | "ptradd" | "phi", _) => operand(),
            ("load", _) => bril::pointee(ctx, operand()?),
            ("call", _) => ctx.signature(*self.signatures.get(instruction.funcs.first()?.as_str())?).1.first().copied(),
            (name, _) => fixed_type(ctx.def(*self.opcodes.get(name)?).results.first()?),
        }
    }

    fn start_block(&mut self, name: &str, previous: Option<&str>) -> Checked {
        let block = self.blocks[name];
        if self.b.region_of(block).is_some() {
            return Err(format!("the label .{name} is defined twice"));
        }
        if !self.b.is_terminated() {
            self.jump(bril::JMP, &[], &[block], previous);
        }
        self.b.switch_to(block);
        Ok(())
    }

    /// Leaves the block that has the label `from`. A `phi` may name a variable that is never assigned.
    fn jump(&mut self, opcode: Opcode, operands: &[Value], targets: &[Block], from: Option<&str>) {
        for (shadow, source) in from.and_then(|label| self.incoming.get(label)).cloned().unwrap_or_default() {
            let value =
                self.read(source, Some(shadow.ty)).unwrap_or_else(|_| self.b.value(bril::UNDEF, &[], shadow.ty, &[]));
            self.b.store(value, shadow.slot);
        }
        self.b.branch(opcode, operands, &targets.iter().map(|&target| (target, [])).collect::<Vec<_>>());
    }

    fn describe(&self, ty: Type) -> program::Type {
        program::Type::from_ir(self.b.ctx, ty)
    }

    fn variable(&self, name: &str, wanted: Option<Type>) -> Checked<Variable> {
        let variable = *self.variables.get(name).ok_or_else(|| format!("the variable '{name}' is never assigned"))?;
        match wanted.filter(|&wanted| wanted != variable.ty) {
            Some(wanted) => {
                Err(format!("'{name}' has the type {}, not {}", self.describe(variable.ty), self.describe(wanted)))
            }
            None => Ok(variable),
        }
    }

    fn read(&mut self, name: &str, wanted: Option<Type>) -> Checked<Value> {
        self.variable(name, wanted).map(|variable| self.b.load(variable.ty, variable.slot))
    }

    fn write(&mut self, name: &str, value: Value) {
        let symbol = self.b.ctx.symbol(name);
        self.b.names.insert(value, symbol);
        self.b.store(value, self.variables[name].slot);
    }

    fn shadow(&mut self, name: &'a str, ty: Type) -> Checked<Value> {
        let shadow = self.shadows.get(name).copied().unwrap_or_else(|| self.new_variable(name, ty));
        self.shadows.insert(name, shadow);
        match shadow.ty == ty {
            true => Ok(shadow.slot),
            false => Err(format!(
                "the shadow variable '{name}' has the type {}, not {}",
                self.describe(shadow.ty),
                self.describe(ty)
            )),
        }
    }

    /// `label` is that of the present block, and `phi` the slot of the instruction if it is one.
    fn instruction(&mut self, instruction: &'a Instruction, label: Option<&str>, phi: Option<Variable>) -> Checked {
        let Instruction { op, args, labels, .. } = instruction;
        let dest = instruction.dest.as_deref();
        if dest.is_some_and(|dest| !self.variables.contains_key(dest)) {
            return Ok(());
        }
        let annotated = instruction.ty.as_ref().map(|ty| ty.to_ir(self.b.ctx));
        let result = dest.map(|dest| self.variable(dest, annotated).map(|variable| variable.ty)).transpose()?;
        let value = match (op.as_str(), dest.zip(result), args.as_slice()) {
            ("set", None, [shadow, source]) => {
                let value = self.read(source, None)?;
                let slot = self.shadow(shadow, self.b.ty(value))?;
                self.b.store(value, slot);
                None
            }
            ("set", ..) => return Err("'set' takes a shadow variable and a value, and has no result".into()),
            ("get", Some((dest, ty)), []) => Some(self.shadow(dest, ty).map(|slot| self.b.load(ty, slot))?),
            ("get", ..) => return Err("'get' takes no arguments, and has a result".into()),
            ("phi", ..) => {
                let phi = phi
                    .filter(|_| labels.len() == args.len())
                    .ok_or("'phi' needs a result, and a label for each argument")?;
                for name in args.iter().filter(|name| self.variables.contains_key(name.as_str())) {
                    self.variable(name, result)?;
                }
                self.targets(labels)?;
                Some(self.b.load(phi.ty, phi.slot))
            }
            ("speculate" | "commit" | "guard", ..) => {
                return Err("Bril's speculation extension is not supported".into());
            }
            _ => self.operation(instruction, result, label)?,
        };
        dest.zip(value).inspect(|&(dest, value)| self.write(dest, value));
        Ok(())
    }

    fn targets(&self, labels: &[String]) -> Checked<Vec<Block>> {
        let find =
            |name: &String| self.blocks.get(name.as_str()).copied().ok_or_else(|| format!("there is no label .{name}"));
        labels.iter().map(find).collect()
    }

    fn operation(
        &mut self,
        instruction: &Instruction,
        result: Option<Type>,
        label: Option<&str>,
    ) -> Checked<Option<Value>> {
        let (Instruction { op, args, funcs, labels, .. }, ctx) = (instruction, self.b.ctx);
        let opcode = *self.opcodes.get(op.as_str()).ok_or_else(|| format!("'{op}' is not an operation of Bril"))?;
        let count = |what: &str, given: usize, wanted: usize| match given == wanted {
            true => Ok(()),
            false => {
                Err(format!("'{op}' takes {wanted} {what}{} here, not {given}", if wanted == 1 { "" } else { "s" }))
            }
        };
        count("function", funcs.len(), usize::from(opcode == bril::CALL))?;
        count("label", labels.len(), ctx.def(opcode).edges.unwrap_or(0).into())?;
        let (wanted, given) = self.signature(opcode, instruction, result)?;
        count("argument", args.len(), wanted.len())?;
        match (instruction.dest.as_deref(), given) {
            (Some(dest), Some(given)) => _ = self.variable(dest, Some(given))?,
            (Some(_), None) => return Err(format!("this '{op}' has no result to assign")),
            (None, Some(_)) => return Err(format!("the result of this '{op}' must be assigned to a variable")),
            (None, None) => {}
        }
        let operands = args.iter().zip(wanted).map(|(name, ty)| self.read(name, ty)).collect::<Checked<Values>>()?;
        let attribute = match (opcode, result) {
            (bril::JMP | bril::BR, _) => {
                self.jump(opcode, &operands, &self.targets(labels)?, label);
                return Ok(None);
            }
            (bril::CALL, _) => Some((key::CALLEE, ctx.symbol_attr(ctx.symbol(&funcs[0])))),
            (bril::CONST, Some(ty)) => Some((key::VALUE, self.constant(instruction.value, ty)?)),
            _ => None,
        };
        let op = self.b.op(opcode, &operands, result.as_slice(), attribute.as_slice());
        Ok(self.b.results(op).next())
    }

    /// The types that the arguments of an instruction must have, where that matters, and the type that it gives.
    fn signature(
        &self,
        opcode: Opcode,
        instruction: &Instruction,
        result: Option<Type>,
    ) -> Checked<(Vec<Option<Type>>, Option<Type>)> {
        let (ctx, Instruction { op, args, .. }) = (self.b.ctx, instruction);
        let exactly = |types: &[Type]| types.iter().copied().map(Some).collect();
        let pointer = |ty: Type| match bril::pointee(ctx, ty) {
            Some(element) => Ok((ty, element)),
            None => Err(format!("'{op}' needs a pointer, not {}", self.describe(ty))),
        };
        let first = || pointer(self.variable(args.first().ok_or(format!("'{op}' needs a pointer"))?, None)?.ty);
        Ok(match opcode {
            bril::CONST | bril::UNDEF => (Vec::new(), result.or(Some(bril::INT))),
            bril::COPY => (vec![result], result.or(Some(bril::INT))),
            bril::PRINT => (vec![None; args.len()], None),
            bril::RET => (exactly(ctx.signature(self.signatures[self.function.name.as_str()]).1), None),
            bril::CALL => {
                let name = instruction.funcs[0].as_str();
                let (parameters, results) =
                    ctx.signature(*self.signatures.get(name).ok_or(format!("there is no function @{name}"))?);
                (exactly(parameters), results.first().copied())
            }
            bril::ALLOC => (exactly(&[bril::INT]), Some(result.map_or(Ok(bril::INT), |ty| pointer(ty).map(|_| ty))?)),
            bril::FREE => (exactly(&[first()?.0]), None),
            bril::LOAD => (vec![None], Some(first()?.1)),
            bril::STORE => (vec![None, Some(first()?.1)], None),
            bril::PTRADD => (vec![None, Some(bril::INT)], Some(first()?.0)),
            _ => (
                ctx.def(opcode).operands.iter().map(fixed_type).collect(),
                ctx.def(opcode).results.first().and_then(fixed_type),
            ),
        })
    }

    fn constant(&self, literal: Option<Literal>, ty: Type) -> Checked<Attr> {
        let ctx = self.b.ctx;
        Ok(match (literal, ty) {
            (Some(Literal::Bool(truth)), bril::BOOL) => ctx.int_attr(ty, truth),
            (Some(Literal::Int(whole)), bril::INT) => ctx.int_attr(ty, whole),
            (Some(Literal::Int(whole)), bril::FLOAT) => ctx.float_attr(ty, whole as f64),
            (Some(Literal::Float(real)), bril::FLOAT) => ctx.float_attr(ty, real),
            (Some(Literal::Float(real)), bril::INT) if real.fract() == 0.0 && real.abs() < i64::MAX as f64 => {
                ctx.int_attr(ty, real as i64)
            }
            (Some(Literal::Char(character)), bril::CHAR) => ctx.int_attr(ty, u32::from(character)),
            _ => return Err(format!("this is not a constant of the type {}", self.describe(ty))),
        })
    }

    /// Such an instruction fails whenever Bril's interpreter reaches it.
    fn warn_of_undefined_uses(&self, diagnostics: &mut Diagnostics) {
        for op in self.b.all_ops().into_iter().filter(|&op| self.b.opcode(op) != bril::COPY) {
            if self.b.own_operands(op).iter().any(|&value| self.b.defined_by(value, bril::UNDEF).is_some()) {
                diagnostics
                    .push(Diagnostic::warning(self.b.body.span(op), "this uses a variable that has no value yet"));
            }
        }
    }
}

fn fixed_type(slot: &Slot) -> Option<Type> {
    if let Rule::Is(ty) = slot.rule { Some(ty) } else { None }
}
