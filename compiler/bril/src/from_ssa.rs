//! From the `bril` dialect back to a program. Block arguments become copies on the edges, so the result needs no SSA
//! extension, and runs in any tool.

use crate::program::{Function, Instruction, Literal, Parameter, Program, Type};
use crate::text::{is_name, is_name_character};
use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::{Inspect, bril, key};
use terrace_ir::{Block, Body, Context, Edge, Module, Op, Symbol, Value};
use terrace_source::{Diagnostic, Span};

pub fn from_ssa(ctx: &Context, module: &Module) -> Result<Program, Diagnostic> {
    if let Some(other) = module.items.iter().find(|body| body.opcode(body.root()) != bril::FUNC) {
        return Err(Diagnostic::error(other.span(other.root()), "only a bril.func can be written as Bril"));
    }
    let mut taken = Names::default();
    let functions: FxHashMap<Symbol, String> =
        module.items.iter().filter_map(|body| body.name(ctx)).map(|name| (name, taken.fresh(ctx.name(name)))).collect();
    let write = |body| {
        let (names, variables, labels, instructions) = Default::default();
        Writer { ctx, body, functions: &functions, names, variables, labels, instructions, span: Span::NONE }.function()
    };
    Ok(Program { functions: module.items.iter().map(write).collect() })
}

/// Gives out names that differ, and that the text form can spell.
#[derive(Default)]
struct Names {
    taken: FxHashSet<String>,
    counts: FxHashMap<String, u32>,
}

impl Names {
    fn fresh(&mut self, wanted: &str) -> String {
        let stem = if is_name(wanted) {
            wanted.to_owned()
        } else {
            format!("v{}", wanted.replace(|bad| !is_name_character(bad), "_"))
        };
        let (count, mut name) = (self.counts.entry(stem.clone()).or_default(), stem.clone());
        while !self.taken.insert(name.clone()) {
            *count += 1;
            name = format!("{stem}.{count}");
        }
        name
    }
}

struct Writer<'a> {
    ctx: &'a Context,
    body: &'a Body,
    functions: &'a FxHashMap<Symbol, String>,
    names: Names,
    variables: FxHashMap<Value, String>,
    labels: FxHashMap<Block, String>,
    instructions: Vec<Instruction>,
    span: Span,
}

impl Writer<'_> {
    fn function(mut self) -> Function {
        let (ctx, body) = (self.ctx, self.body);
        let blocks = body.top_blocks();
        self.labels = blocks.iter().enumerate().map(|(number, &block)| (block, format!("b{number}"))).collect();
        let parameter =
            |&value: &Value| Parameter { name: self.variable(value), ty: Type::from_ir(ctx, body.ty(value)) };
        let args = body.args(blocks[0]).iter().map(parameter).collect();
        for &block in blocks {
            if block != blocks[0] {
                self.label(self.labels[&block].clone());
            }
            body.ops(block).for_each(|op| self.op(op));
        }
        Function {
            name: self.functions[&body.name(ctx).expect("a function has a name")].clone(),
            args,
            ty: ctx.signature(body.function_type(ctx)).1.first().map(|&ty| Type::from_ir(ctx, ty)),
            instrs: self.instructions,
            span: body.span(body.root()),
        }
    }

    fn variable(&mut self, value: Value) -> String {
        let wanted = self.body.names.get(&value).map_or("v", |&name| self.ctx.name(name));
        self.variables.entry(value).or_insert_with(|| self.names.fresh(wanted)).clone()
    }

    fn push(&mut self, op: &str, instruction: Instruction) {
        self.instructions.push(Instruction { op: op.to_owned(), span: self.span, ..instruction });
    }

    fn label(&mut self, name: String) {
        self.push("", Instruction { label: Some(name), ..Instruction::default() });
    }

    fn op(&mut self, op: Op) {
        let (ctx, body) = (self.ctx, self.body);
        self.span = body.span(op);
        let result = body.results(op).next();
        let mut instruction = Instruction {
            dest: result.map(|value| self.variable(value)),
            ty: result.map(|value| Type::from_ir(ctx, body.ty(value))),
            args: body.own_operands(op).iter().map(|&value| self.variable(value)).collect(),
            ..Instruction::default()
        };
        let name = &ctx.def(body.opcode(op)).name["bril.".len()..];
        match body.opcode(op) {
            bril::JMP => return self.jump(op, body.edges(op)[0]),
            bril::BR => return self.branch(op, instruction),
            bril::CONST | bril::UNDEF => return self.constant(op, instruction),
            bril::CALL => instruction.funcs.extend(body.callee(ctx, op).map(|callee| self.functions[&callee].clone())),
            _ => {}
        }
        self.push(name, instruction);
    }

    /// An undefined scalar is written as zero, since `undef` belongs to an extension.
    fn constant(&mut self, op: Op, mut instruction: Instruction) {
        let (ctx, value) = (self.ctx, self.body.attr(op, key::VALUE));
        let whole = value.and_then(|value| ctx.as_int(value)).unwrap_or(0);
        instruction.value = Some(match self.body.ty(self.body.result(op)) {
            bril::INT => Literal::Int(whole as i64),
            bril::BOOL => Literal::Bool(whole != 0),
            bril::CHAR => Literal::Char(char::from_u32(whole as u32).expect("the verifier has checked it")),
            bril::FLOAT => match value.and_then(|value| ctx.as_float(value)).unwrap_or(0.0) {
                real if real.is_finite() => Literal::Float(real),
                // Neither form can spell an infinity or a NaN.
                real => {
                    let (bits, value) = (self.names.fresh("bits"), Some(Literal::Int(real.to_bits() as i64)));
                    self.push(
                        "const",
                        Instruction { dest: Some(bits.clone()), ty: Some(Type::Int), value, ..Instruction::default() },
                    );
                    return self.push("bits2float", Instruction { args: vec![bits], ..instruction });
                }
            },
            _ => return self.push("undef", instruction),
        });
        self.push("const", instruction);
    }

    /// An edge that has arguments gets a block of its own for their copies.
    fn branch(&mut self, op: Op, mut instruction: Instruction) {
        let (edges, from) = (self.body.edges(op), self.body.block_of(op).map(|block| self.labels[&block].clone()));
        let mut detours = Vec::new();
        for (&edge, side) in edges.iter().zip(["then", "else"]) {
            let mut label = self.labels[&edge.target].clone();
            if !self.body.edge_args(op, edge).is_empty() {
                label = format!("{}.{side}", from.as_deref().unwrap_or_default());
                detours.push((label.clone(), edge));
            }
            instruction.labels.push(label);
        }
        self.push("br", instruction);
        for (label, edge) in detours {
            self.label(label);
            self.jump(op, edge);
        }
    }

    /// The copies happen at once, so a source that an earlier one overwrites is saved first.
    fn jump(&mut self, op: Op, edge: Edge) {
        let pairs = self.body.args(edge.target).iter().copied().zip(self.body.edge_args(op, edge).iter().copied());
        let (mut overwritten, mut copies) = (FxHashSet::default(), Vec::new());
        for (target, source) in pairs.filter(|(target, source)| target != source) {
            let mut name = self.variable(source);
            if overwritten.contains(&source) {
                let saved = self.names.fresh(&name);
                self.copy(saved.clone(), std::mem::replace(&mut name, saved), source);
            }
            overwritten.insert(target);
            copies.push((self.variable(target), name, source));
        }
        copies.into_iter().for_each(|(dest, source, value)| self.copy(dest, source, value));
        self.push("jmp", Instruction { labels: vec![self.labels[&edge.target].clone()], ..Instruction::default() });
    }

    fn copy(&mut self, dest: String, source: String, value: Value) {
        let ty = Some(Type::from_ir(self.ctx, self.body.ty(value)));
        self.push("id", Instruction { dest: Some(dest), ty, args: vec![source], ..Instruction::default() });
    }
}
