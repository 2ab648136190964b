//! Writes a loop over chunks as a WGSL compute shader, with an invocation for each chunk.
//!
//! One storage buffer mirrors the program's memory, so a pointer is an `i32` like any other. A second holds the number
//! of chunks and then the loop's free values, a word for each.

use crate::loops::Obstacle;
use std::fmt::Write;
use terrace_dialects::{FloatPredicate, Inspect, IntPredicate, arith, key, llvm, math, scf};
use terrace_ir::*;

const PRELUDE: &str = "\
@group(0) @binding(0) var<storage, read_write> memory: array<u32>;
@group(0) @binding(1) var<storage, read> given: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
  let chunk = id.y * groups.x * 64u + id.x;
  if chunk >= given[0] { return; }
";

/// The functions that WGSL has under C's name.
const FUNCTIONS: &[(Opcode, &str)] = &[
    (math::EXP, "exp"),
    (math::EXP2, "exp2"),
    (math::LOG, "log"),
    (math::LOG2, "log2"),
    (math::SIN, "sin"),
    (math::COS, "cos"),
    (math::TAN, "tan"),
    (math::ASIN, "asin"),
    (math::ACOS, "acos"),
    (math::ATAN, "atan"),
    (math::SQRT, "sqrt"),
    (math::FLOOR, "floor"),
    (math::CEIL, "ceil"),
    (math::TRUNC, "trunc"),
    (math::POWF, "pow"),
];

struct Shader<'b> {
    b: &'b Builder<'b>,
    text: String,
    depth: usize,
    /// Values are numbered in the order that they are met.
    numbers: rustc_hash::FxHashMap<Value, usize>,
}

/// `fixed` are the constants that `op` uses from outside, and `free` the other values.
pub fn shader(b: &Builder, op: Op, fixed: &[Value], free: &[Value]) -> Result<String, Obstacle> {
    let mut shader = Shader { b, text: PRELUDE.to_owned(), depth: 1, numbers: Default::default() };
    for (index, &value) in (1..).zip(free) {
        shader.define("let", value, &from_word(b.ty(value), &format!("given[{index}]"))?)?;
    }
    fixed.iter().filter_map(|&value| b.defining_op(value)).try_for_each(|constant| shader.op(constant))?;
    shader.define("let", b.args(b.loop_body(op))[0], "i32(chunk)")?;
    shader.block(b.loop_body(op), &[])?;
    Ok(shader.text + "}\n")
}

fn type_name(ty: Type) -> Result<&'static str, Obstacle> {
    match ty {
        Type::I1 => Ok("bool"),
        Type::I32 | Type::PTR => Ok("i32"),
        Type::F32 => Ok("f32"),
        Type::F64 => Err("it computes in double precision, which WebGPU lacks"),
        _ => Err("it has values that are not 32 bits wide"),
    }
}

fn from_word(ty: Type, word: &str) -> Result<String, Obstacle> {
    Ok(if ty == Type::I1 { format!("{word} != 0u") } else { format!("bitcast<{}>({word})", type_name(ty)?) })
}

impl Shader<'_> {
    fn line(&mut self, text: &str) {
        writeln!(self.text, "{:1$}{text}", "", 2 * self.depth).expect("a string takes any text");
    }

    fn name(&mut self, value: Value) -> String {
        let next = self.numbers.len();
        format!("v{}", self.numbers.entry(self.b.resolve(value)).or_insert(next))
    }

    fn define(&mut self, keyword: &str, value: Value, expression: &str) -> Result<(), Obstacle> {
        let line = format!("{keyword} {}: {} = {expression};", self.name(value), type_name(self.b.ty(value))?);
        self.line(&line);
        Ok(())
    }

    /// What the block yields is assigned to `targets`.
    fn block(&mut self, block: Block, targets: &[Value]) -> Result<(), Obstacle> {
        let b = self.b;
        for op in b.ops(block) {
            if b.opcode(op) != scf::YIELD {
                self.op(op)?;
                continue;
            }
            for (&target, &value) in targets.iter().zip(b.operands(op)) {
                let line = format!("{} = {};", self.name(target), self.name(value));
                self.line(&line);
            }
        }
        Ok(())
    }

    fn nested(&mut self, head: &str, inside: impl FnOnce(&mut Self) -> Result<(), Obstacle>) -> Result<(), Obstacle> {
        self.line(&format!("{head} {{"));
        self.depth += 1;
        inside(self)?;
        self.depth -= 1;
        self.line("}");
        Ok(())
    }

    fn op(&mut self, op: Op) -> Result<(), Obstacle> {
        let b = self.b;
        let results: Values = b.results(op).collect();
        b.operands(op).iter().chain(&results).try_for_each(|&value| type_name(b.ty(value)).map(drop))?;
        let names: Vec<String> = b.operands(op).iter().map(|&operand| self.name(operand)).collect();
        let is_whole_word = |value: Value| {
            b.ty(value) != Type::I1 && b.int_attr(b.ctx, op, key::ALIGNMENT).is_none_or(|bytes| bytes >= 4)
        };
        match b.opcode(op) {
            scf::FOR => {
                results
                    .iter()
                    .zip(&names[3..])
                    .try_for_each(|(&result, initial)| self.define("var", result, initial))?;
                let (args, trip) = (b.args(b.loop_body(op)), self.name(b.args(b.loop_body(op))[0]));
                self.nested(&format!("for (var {trip} = 0; u32({trip}) < u32({}); {trip}++)", names[1]), |this| {
                    for (&arg, &result) in args[1..].iter().zip(&results) {
                        let running = this.name(result);
                        this.define("let", arg, &running)?;
                    }
                    this.block(b.loop_body(op), &results)
                })
            }
            scf::IF => {
                results
                    .iter()
                    .try_for_each(|&result| self.define("var", result, &format!("{}()", type_name(b.ty(result))?)))?;
                let sides = [format!("if {}", names[0]), "else".to_owned()].into_iter().zip(0..);
                let mut sides = sides.filter_map(|(head, index)| Some((head, b.entry(op, index)?)));
                sides.try_for_each(|(head, block)| self.nested(&head, |this| this.block(block, &results)))
            }
            llvm::STORE if is_whole_word(b.operand(op, 0)) => {
                self.line(&format!("memory[u32({}) >> 2u] = bitcast<u32>({});", names[1], names[0]));
                Ok(())
            }
            llvm::LOAD if is_whole_word(results[0]) => self.define(
                "let",
                results[0],
                &from_word(b.ty(results[0]), &format!("memory[u32({}) >> 2u]", names[0]))?,
            ),
            _ => {
                let expression = self.expression(op, &names).ok_or("it has an operation that WebGPU lacks")?;
                self.define("let", results[0], &expression)
            }
        }
    }

    fn expression(&mut self, op: Op, names: &[String]) -> Option<String> {
        let (b, ty) = (self.b, self.b.ty(self.b.results(op).next()?));
        let [x, y, z] = [0, 1, 2].map(|index| names.get(index).map_or("", String::as_str));
        let is_of_truth = b.operands(op).first().is_some_and(|&first| b.ty(first) == Type::I1);
        let infix = |operator: &str| format!("{x} {operator} {y}");
        let unsigned = |operator: &str| format!("i32(u32({x}) {operator} u32({y}))");
        let function = FUNCTIONS.iter().find(|(opcode, name)| {
            *opcode == b.opcode(op)
                || b.callee(b.ctx, op).and_then(|callee| b.ctx.name(callee).strip_suffix('f')) == Some(name)
        });
        Some(match b.opcode(op) {
            _ if b.has(op, Traits::CONSTANT) => match b.constant(b.ctx, b.result(op)) {
                Some(AttrKind::Int(value, _)) if ty == Type::I1 => (value != 0).to_string(),
                Some(AttrKind::Int(value, _)) => (value as i32).to_string(),
                Some(AttrKind::Float(bits, _)) => format!("{:?}f", f32::from_bits(bits as u32)),
                _ => (b.opcode(op) == llvm::ZERO).then(|| "0".to_owned())?,
            },
            // WGSL leaves the power of anything else undefined.
            _ if function.is_some_and(|found| found.1 == "pow")
                && b.constant_float(b.ctx, b.operand(op, 0))? <= 0.0 =>
            {
                return None;
            }
            _ if let Some((_, name)) = function => format!("{name}({})", names.join(", ")),
            llvm::GEP => {
                let offset = b.pointer_offset(b.ctx, op);
                let terms =
                    offset.scaled.iter().map(|&(index, scale)| format!(" + {} * {}", self.name(index), scale as i32));
                let constant = (offset.constant != 0).then(|| format!(" + {}", offset.constant as i32));
                format!("{x}{}{}", terms.collect::<String>(), constant.unwrap_or_default())
            }
            arith::SELECT => format!("select({z}, {y}, {x})"),
            arith::ANDI => infix("&"),
            arith::ORI => infix("|"),
            arith::XORI => infix(if is_of_truth { "!=" } else { "^" }),
            arith::EXTUI => format!("i32({x})"),
            arith::EXTSI => format!("-i32({x})"),
            _ if is_of_truth => return None,
            arith::ADDI | arith::ADDF => infix("+"),
            arith::SUBI | arith::SUBF => infix("-"),
            arith::MULI | arith::MULF => infix("*"),
            arith::DIVSI | arith::DIVF => infix("/"),
            arith::REMSI => infix("%"),
            arith::DIVUI => unsigned("/"),
            arith::REMUI => unsigned("%"),
            arith::SHRUI => unsigned(">>"),
            arith::SHLI => format!("{x} << u32({y})"),
            arith::SHRSI => format!("{x} >> u32({y})"),
            arith::MINSI => format!("min({x}, {y})"),
            arith::MAXSI => format!("max({x}, {y})"),
            arith::MINUI => format!("i32(min(u32({x}), u32({y})))"),
            arith::MAXUI => format!("i32(max(u32({x}), u32({y})))"),
            arith::NEGF => format!("-{x}"),
            math::ABSF | math::ABSI => format!("abs({x})"),
            arith::TRUNCI => format!("({x} & 1) != 0"),
            arith::SITOFP => format!("f32({x})"),
            arith::UITOFP => format!("f32(u32({x}))"),
            arith::FPTOSI => format!("i32({x})"),
            arith::BITCAST | llvm::PTRTOINT => format!("bitcast<{}>({x})", type_name(ty).ok()?),
            arith::CMPI | llvm::ICMP => {
                use IntPredicate::*;
                let predicate = IntPredicate::of(b, op);
                let operator = match predicate {
                    Eq => "==",
                    Ne => "!=",
                    Slt | Ult => "<",
                    Sle | Ule => "<=",
                    Sgt | Ugt => ">",
                    Sge | Uge => ">=",
                };
                if matches!(predicate, Ult | Ule | Ugt | Uge) {
                    format!("u32({x}) {operator} u32({y})")
                } else {
                    infix(operator)
                }
            }
            arith::CMPF => match FloatPredicate::of(b, op) {
                // A GPU may take it that no float is NaN.
                FloatPredicate::Une if x == y => format!("(bitcast<u32>({x}) & 0x7fffffffu) > 0x7f800000u"),
                FloatPredicate::Une => infix("!="),
                FloatPredicate::Oeq => infix("=="),
                FloatPredicate::Olt => infix("<"),
                FloatPredicate::Ole => infix("<="),
                FloatPredicate::Ogt => infix(">"),
                FloatPredicate::Oge => infix(">="),
                _ => return None,
            },
            _ => return None,
        })
    }
}
