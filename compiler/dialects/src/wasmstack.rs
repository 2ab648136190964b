//! WebAssembly as it is encoded: a flat list of instructions for a stack machine, with numbered locals.
//!
//! No op has operands or results; attributes give their types. What is on the stack is checked after encoding.

pub use crate::wasm::Shape;

use crate::wasm::{self, wasm_dialect};
use crate::{Inspect, key};
use terrace_ir::parse::{Parsed, Parser};
use terrace_ir::print::Printer;
use terrace_ir::*;

const fn shape(key: Symbol) -> AttrDef {
    required(key, AttrForm::Enum { words: Shape::WORDS, wrapper: "" })
}

const fn instruction(attrs: &'static [AttrDef], syntax: &'static str) -> OpDef {
    op(&[], &[]).attrs(attrs).syntax(syntax)
}

/// The type of the first operand.
const SHAPE: AttrDef = shape(key::SHAPE);
const RESULT: AttrDef = shape(key::RESULT);
const PLAIN: OpDef = instruction(&[], "attrs");
const TYPED: OpDef = instruction(&[SHAPE], "$shape attrs");
const ON_LOCAL: OpDef = instruction(&[wasm::LOCAL], "$local attrs");
const BRANCH: OpDef = instruction(&[required(key::DEPTH, AttrForm::Int)], "$depth attrs");

const FUNCTION: OpDef = op(&[], &[])
    .regions(1)
    .with(Traits::ISOLATED.union(Traits::NO_TERMINATOR))
    .attrs(&[wasm::NAME, wasm::FUNCTION_TYPE])
    .custom(parse_func, print_func)
    .verify(verify_func);
const CONSTANT: OpDef = instruction(&[wasm::NUMBER], "$value attrs").verify(wasm::verify_number);
const ADDRESS_OF: OpDef = instruction(&[wasm::GLOBAL_NAME, wasm::OFFSET], "$global_name {?offset $offset?} attrs");
const DIRECT_CALL: OpDef = instruction(&[wasm::CALLEE], "$callee attrs");
const INDIRECT_CALL: OpDef = instruction(&[wasm::FUNCTION_TYPE], "$function_type attrs").verify(|verifier, op| {
    wasm::verify_signature(verifier.ctx, verifier.body.type_attr(verifier.ctx, op, key::FUNCTION_TYPE))
});
const RETURNING: OpDef = PLAIN;
const TRAPPING: OpDef = PLAIN;
const READ_STACK_POINTER: OpDef = PLAIN;
const WRITE_STACK_POINTER: OpDef = PLAIN;
const CHOICE: OpDef = PLAIN;
const READ: OpDef = instruction(&[RESULT, wasm::OFFSET], "$result {?offset $offset?} attrs");
const WRITE: OpDef = instruction(&[shape(key::STORED), wasm::OFFSET], "$stored {?offset $offset?} attrs");
const UNARY: OpDef = TYPED;
const BINARY: OpDef = TYPED;
const DIVISION: OpDef = TYPED;
const SHIFT: OpDef = TYPED;
const TEST: OpDef = TYPED;
const COMPARISON: OpDef = TYPED;
const CONVERSION: OpDef = instruction(&[SHAPE, RESULT], "$shape to $result attrs");
const LANE_READ: OpDef = instruction(&[SHAPE, wasm::LANE], "$shape $lane attrs");
const LANE_WRITE: OpDef = LANE_READ;
const SHUFFLING: OpDef = instruction(&[wasm::LANES], "$lanes attrs");
const CHECKED_CONVERSION: OpDef = CONVERSION;
const JOINING: OpDef = CONVERSION;
const READ_LOCAL: OpDef = ON_LOCAL;
const WRITE_LOCAL: OpDef = ON_LOCAL;
const READ_NAMED: OpDef = instruction(&[wasm::GLOBAL_NAME], "$global_name attrs");
const WRITE_NAMED: OpDef = READ_NAMED;
const SERVICE: OpDef = instruction(&[wasm::REFERENTS], "attrs");
/// In a lifted module, it may take and give values.
const OPENING: OpDef = instruction(&[allowed(key::FUNCTION_TYPE, AttrForm::Type)], "attrs").verify(|verifier, op| {
    let ty = verifier.body.attr(op, key::FUNCTION_TYPE).and_then(|ty| verifier.ctx.as_type(ty));
    ty.map_or(Ok(()), |ty| wasm::verify_signature(verifier.ctx, ty))
});

wasm_dialect! { 12 "wasmstack";
    BLOCK "block" OPENING, "Opens a block: a branch to it goes to its end.";
    LOOP "loop" OPENING, "Opens a loop: a branch to it goes to its start.";
    IF "if" OPENING, "Opens a block that runs if the value taken from the stack is not zero.";
    BR "br" BRANCH, "Goes to an open block or loop; the innermost is 0.";
    BR_IF "br_if" BRANCH, "Likewise, if the value taken from the stack is not zero.";
    BR_TABLE "br_table" instruction(&[required(key::DEPTHS, AttrForm::Ints)], "$depths attrs"), "Goes to the one that the value taken from the stack picks, or to the last.";
    ELSE "else" PLAIN, "Starts what runs if that value is zero. Only a lifted module has it.";
    END "end" PLAIN, "Closes the innermost block or loop.";
    DROP "drop" PLAIN, "Discards a value.";
    LOCAL_TEE "local_tee" ON_LOCAL, "Copies the top of the stack into a local.";
}

/// The op of this dialect that has the same name as one of `wasmssa`.
pub const fn counterpart(opcode: Opcode) -> Opcode {
    Opcode::new(ID, opcode.index() as u8)
}

/// `@name : (parameters) -> results attributes {...} { body }`
fn parse_func(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let ctx = parser.ctx;
    state.attrs.push((key::SYM_NAME, ctx.name_attr(parser.symbol()?)));
    state.attrs.push((key::FUNCTION_TYPE, ctx.type_attr(parser.colon_type()?)));
    state.attrs.extend(parser.keyword_dict()?);
    state.regions.push(if parser.at("{") { parser.region(&[])? } else { parser.body.new_region() });
    Ok(())
}

fn print_func(printer: &mut Printer, op: Op) {
    let (ctx, body) = (printer.ctx, printer.body);
    let name = body.symbol_attr(ctx, op, key::SYM_NAME).expect("a function has a name");
    printer.text(" ").symbol(name).text(" : ").ty(body.type_attr(ctx, op, key::FUNCTION_TYPE));
    printer.keyword_dict(op, &[key::SYM_NAME, key::FUNCTION_TYPE]);
    if body.entry(op, 0).is_some() {
        printer.text(" ").region_body(body.regions(op)[0], true);
    }
}

fn verify_func(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    wasm::verify_top_level(verifier, op)?;
    wasm::verify_signature(ctx, body.function_type(ctx))?;
    let is_type = |&local: &Attr| ctx.as_type(local).is_some_and(|ty| Shape::of(ctx, ty).is_some());
    if !body
        .attr(op, key::LOCALS)
        .is_none_or(|locals| ctx.as_array(locals).is_some_and(|list| list.iter().all(is_type)))
    {
        return Err(format!("needs each of its locals to be {}", wasm::VALUE.name));
    }
    match *body.top_blocks() {
        [] => Ok(()),
        [block] if body.ops(block).all(|inner| body.opcode(inner).dialect() == ID) => Ok(()),
        _ => Err("needs one block of wasmstack ops".into()),
    }
}
