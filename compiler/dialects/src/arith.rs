//! Integer and floating-point arithmetic, on scalars and vectors. The shapes here also serve `math` and `llvm`.

use crate::{Inspect, key};
use terrace_ir::Rule::{BoolLikeT, T, U};
use terrace_ir::parse::{Parsed, Parser, error};
use terrace_ir::print::Printer;
use terrace_ir::*;

/// Bits of `overflowFlags`: the op does not wrap, read as signed or as unsigned.
pub const NSW: u8 = 1;
pub const NUW: u8 = 2;
/// The bit of `fastmath` that allows reassociation.
pub const REASSOC: u8 = 1;
pub const FAST: u8 = 127;

pub const OVERFLOW_WORDS: &[&str] = &["nsw", "nuw"];
pub const FASTMATH_WORDS: &[&str] = &["reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn"];
const OVERFLOW: AttrDef =
    allowed(key::OVERFLOW_FLAGS, AttrForm::Bits { words: OVERFLOW_WORDS, wrapper: "arith.overflow" });
pub const FASTMATH: AttrDef =
    allowed(key::FASTMATH, AttrForm::Bits { words: FASTMATH_WORDS, wrapper: "arith.fastmath" });

const PLAIN: Traits = Traits::PURE.union(Traits::ELEMENTWISE);
pub const UNARY: OpDef = op(&[one("operand", T)], &[one("result", T)]).with(PLAIN).syntax("%operand attrs : T");
pub const BINARY: OpDef =
    op(&[one("lhs", T), one("rhs", T)], &[one("result", T)]).with(PLAIN).syntax("%lhs, %rhs attrs : T");
pub const COMPARE: OpDef = op(&[one("lhs", T), one("rhs", T)], &[one("result", BoolLikeT)]).with(PLAIN);
pub const CHOICE: OpDef =
    op(&[one("condition", Rule::In(Class::BOOL)), one("then", T), one("else", T)], &[one("result", T)])
        .with(PLAIN)
        .verify(verify_select);
pub const INT_UNARY: OpDef = UNARY.classes(Class::INT, Class::ANY);
pub const INT: OpDef = BINARY.classes(Class::INT, Class::ANY);
pub const SYMMETRIC: OpDef = INT.with(Traits::COMMUTATIVE);
pub const SHIFT: OpDef = INT.syntax("{!exact!} %lhs, %rhs {!exact!} attrs : T");
pub const DIVISION: OpDef = SHIFT.with(Traits::MAY_TRAP);
pub const WRAPPING: OpDef = INT.attrs(&[OVERFLOW]).syntax("%lhs, %rhs {?overflow<$overflowFlags>?} attrs : T");
pub const FLOAT_UNARY: OpDef =
    UNARY.classes(Class::FLOAT, Class::ANY).attrs(&[FASTMATH]).syntax("%operand {?fastmath<$fastmath>?} attrs : T");
pub const FLOAT: OpDef =
    BINARY.classes(Class::FLOAT, Class::ANY).attrs(&[FASTMATH]).syntax("%lhs, %rhs {?fastmath<$fastmath>?} attrs : T");
const EXTENDED: OpDef = op(&[one("lhs", T), one("rhs", T)], &[one("low", T), one("high", T)])
    .classes(Class::INT, Class::ANY)
    .with(Traits::PURE)
    .syntax("%lhs, %rhs attrs : T");

pub const fn cast(from: Class, to: Class) -> OpDef {
    const CAST: OpDef = op(&[one("in", T)], &[one("out", U)])
        .with(PLAIN)
        .syntax("{!nneg!} %in {!nneg!} attrs : T to U")
        .verify(verify_same_shape);
    CAST.classes(from, to)
}

pub const fn widening(class: Class) -> OpDef {
    cast(class, class).verify(|verifier, op| verify_widths(verifier, op, u32::lt, "must make its operand wider"))
}

pub const fn narrowing(class: Class) -> OpDef {
    cast(class, class).verify(|verifier, op| verify_widths(verifier, op, u32::gt, "must make its operand narrower"))
}

pub(crate) const TRUNCATION: OpDef =
    narrowing(Class::INT).attrs(&[OVERFLOW]).syntax("%in {!overflow<$overflowFlags>!} attrs : T to U");
pub const BIT_CAST: OpDef = cast(Class::ANY, Class::ANY)
    .verify(|verifier, op| verify_widths(verifier, op, u32::eq, "must keep the width of a number"));
const ROUNDING: AttrDef = allowed(key::ROUNDING_MODE, AttrForm::Int);
const ROUNDING_MODES: &[&str] = &["to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away"];

dialect! { 2 "arith";
    CONSTANT "constant" op(&[], &[one("result", ANY)]).attrs(&[required(key::VALUE, AttrForm::Any)]).with(Traits::PURE.union(Traits::CONSTANT))
        .custom(parse_constant, print_constant).verify(verify_constant), "A number, or a vector of numbers.";
    ADDI "addi" WRAPPING.with(Traits::COMMUTATIVE), "Adds two integers, wrapping on overflow.";
    SUBI "subi" WRAPPING, "Subtracts the second integer from the first, wrapping on overflow.";
    MULI "muli" WRAPPING.with(Traits::COMMUTATIVE), "Multiplies two integers, wrapping on overflow.";
    DIVSI "divsi" DIVISION, "Divides signed integers, rounding toward zero.";
    DIVUI "divui" DIVISION, "Divides unsigned integers.";
    REMSI "remsi" DIVISION, "The remainder of signed division, with the sign of the dividend.";
    REMUI "remui" DIVISION, "The remainder of unsigned division.";
    CEILDIVSI "ceildivsi" DIVISION, "Divides signed integers, rounding up.";
    CEILDIVUI "ceildivui" DIVISION, "Divides unsigned integers, rounding up.";
    FLOORDIVSI "floordivsi" DIVISION, "Divides signed integers, rounding down.";
    ANDI "andi" SYMMETRIC, "Bitwise and.";
    ORI "ori" SYMMETRIC, "Bitwise or.";
    XORI "xori" SYMMETRIC, "Bitwise exclusive or.";
    SHLI "shli" WRAPPING, "Shifts left.";
    SHRSI "shrsi" SHIFT, "Shifts right, copying the sign bit.";
    SHRUI "shrui" SHIFT, "Shifts right, filling with zeros.";
    MAXSI "maxsi" SYMMETRIC, "The greater of two signed integers.";
    MAXUI "maxui" SYMMETRIC, "The greater of two unsigned integers.";
    MINSI "minsi" SYMMETRIC, "The lesser of two signed integers.";
    MINUI "minui" SYMMETRIC, "The lesser of two unsigned integers.";
    MULSI_EXTENDED "mulsi_extended" EXTENDED, "The low and high halves of a signed product.";
    MULUI_EXTENDED "mului_extended" EXTENDED, "The low and high halves of an unsigned product.";
    ADDUI_EXTENDED "addui_extended" OpDef { results: &[one("sum", T), one("carry", BoolLikeT)], ..EXTENDED }.syntax("%lhs, %rhs attrs : type(results)"),
        "An unsigned sum and its carry.";
    ADDF "addf" FLOAT.with(Traits::COMMUTATIVE), "Adds two floats.";
    SUBF "subf" FLOAT, "Subtracts the second float from the first.";
    MULF "mulf" FLOAT.with(Traits::COMMUTATIVE), "Multiplies two floats.";
    DIVF "divf" FLOAT, "Divides the first float by the second.";
    REMF "remf" FLOAT, "The remainder of a float division, as C's fmod gives it.";
    NEGF "negf" FLOAT_UNARY, "Flips the sign of a float.";
    MAXIMUMF "maximumf" FLOAT, "The greater of two floats; NaN if either is.";
    MINIMUMF "minimumf" FLOAT, "The lesser of two floats; NaN if either is.";
    MAXNUMF "maxnumf" FLOAT, "The greater of two floats, passing over a NaN.";
    MINNUMF "minnumf" FLOAT, "The lesser of two floats, passing over a NaN.";
    CMPI "cmpi" COMPARE.classes(Class::INT, Class::ANY).attrs(&[required(key::PREDICATE, AttrForm::Enum { words: IntPredicate::WORDS, wrapper: "" })])
        .syntax("$predicate, %lhs, %rhs attrs : T"), "Compares two integers.";
    CMPF "cmpf" COMPARE.classes(Class::FLOAT, Class::ANY)
        .attrs(&[required(key::PREDICATE, AttrForm::Enum { words: FloatPredicate::WORDS, wrapper: "" }), FASTMATH])
        .syntax("$predicate, %lhs, %rhs {?fastmath<$fastmath>?} attrs : T"),
        "Compares two floats. With a NaN, predicates that start with o are false, and those with u true.";
    SELECT "select" CHOICE.custom(parse_select, print_select), "The second operand if the first is true, else the third.";
    EXTSI "extsi" widening(Class::INT), "Widens an integer, copying its sign bit.";
    EXTUI "extui" widening(Class::INT), "Widens an integer with zeros.";
    TRUNCI "trunci" TRUNCATION, "Keeps the low bits of an integer.";
    EXTF "extf" widening(Class::FLOAT).attrs(&[FASTMATH]).syntax("%in {?fastmath<$fastmath>?} attrs : T to U"), "Widens a float.";
    TRUNCF "truncf" narrowing(Class::FLOAT).attrs(&[FASTMATH, ROUNDING]).custom(parse_truncf, print_truncf), "Rounds a float to a narrower type.";
    SITOFP "sitofp" cast(Class::INT, Class::FLOAT), "Converts a signed integer to the nearest float.";
    UITOFP "uitofp" cast(Class::INT, Class::FLOAT), "Converts an unsigned integer to the nearest float.";
    FPTOSI "fptosi" cast(Class::FLOAT, Class::INT), "Converts a float to a signed integer, rounding toward zero.";
    FPTOUI "fptoui" cast(Class::FLOAT, Class::INT), "Converts a float to an unsigned integer, rounding toward zero.";
    INDEX_CAST "index_cast" cast(Class::INT, Class::INT), "Converts between index and a signed integer.";
    INDEX_CASTUI "index_castui" cast(Class::INT, Class::INT), "Converts between index and an unsigned integer.";
    BITCAST "bitcast" BIT_CAST,
        "Reads the same bits as another type.";
}

macro_rules! predicates {
    ($name:ident: $($variant:ident $word:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name { $($variant),* }

        impl $name {
            pub const WORDS: &[&str] = &[$($word),*];

            /// The predicate of a comparison, in either dialect.
            pub fn of(body: &Body, op: Op) -> $name {
                [$($name::$variant),*][usize::from(body.small_attr(op, key::PREDICATE))]
            }

            pub fn attr(self) -> Attr {
                Attr::small(self as u8)
            }
        }
    };
}
predicates!(IntPredicate: Eq "eq" Ne "ne" Slt "slt" Sle "sle" Sgt "sgt" Sge "sge" Ult "ult" Ule "ule" Ugt "ugt" Uge "uge");
predicates!(FloatPredicate: False "false" Oeq "oeq" Ogt "ogt" Oge "oge" Olt "olt" Ole "ole" One "one" Ord "ord"
    Ueq "ueq" Ugt "ugt" Uge "uge" Ult "ult" Ule "ule" Une "une" Uno "uno" True "true");

impl IntPredicate {
    /// True exactly where this one is false.
    pub fn negated(self) -> IntPredicate {
        use IntPredicate::*;
        [Ne, Eq, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult][self as usize]
    }

    /// The same test with the operands exchanged.
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }
}

pub fn parse_constant(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    state.attrs.extend(parser.dict()?);
    let (start, value) = (parser.span(), parser.attr()?);
    let Some(ty) = parser.ctx.attr_type(value) else {
        return error(parser.span_from(start), "expected a number or dense elements");
    };
    state.attrs.push((key::VALUE, value));
    state.results.push(ty);
    Ok(())
}

pub fn print_constant(printer: &mut Printer, op: Op) {
    let value = printer.body.attr(op, key::VALUE).expect("a constant has a value");
    printer.dict(op, &[key::VALUE]).text(" ").attr(value);
}

pub fn verify_constant(verifier: &Verifier, op: Op) -> Result<(), String> {
    let body = verifier.body;
    let ty = body
        .attr(op, key::VALUE)
        .and_then(|value| verifier.ctx.attr_type(value))
        .ok_or("needs a number or dense elements")?;
    verifier.same_types("results", &body.types(body.results(op)), &[ty])
}

fn parse_truncf(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let operand = parser.operand()?;
    let mode = parser.eat_any(ROUNDING_MODES);
    state.attrs.extend(mode.map(|mode| (key::ROUNDING_MODE, parser.ctx.int_attr(Type::I32, mode))));
    if parser.eat("fastmath") {
        state.attrs.push((key::FASTMATH, parser.within("<>", |parser| parser.attr_in_form(&FASTMATH))?));
    }
    state.attrs.extend(parser.dict()?);
    let from = parser.colon_type()?;
    state.operands.push(parser.resolve(operand, from)?);
    parser.expect("to")?;
    parser.ty().map(|to| state.results.push(to))
}

fn print_truncf(printer: &mut Printer, op: Op) {
    let (body, operand) = (printer.body, printer.body.operand(op, 0));
    printer.text(" ").value(operand);
    if let Some(mode) =
        body.int_attr(printer.ctx, op, key::ROUNDING_MODE).and_then(|mode| ROUNDING_MODES.get(mode as usize))
    {
        printer.text(" ").text(mode);
    }
    if let Some(flags) = body.attr(op, key::FASTMATH) {
        printer.text(" fastmath<").attr_in_form(&FASTMATH, flags).text(">");
    }
    printer
        .dict(op, &[key::ROUNDING_MODE, key::FASTMATH])
        .text(" : ")
        .type_of(operand)
        .text(" to ")
        .type_of(body.result(op));
}

fn parse_select(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    let operands = parser.operands()?;
    state.attrs.extend(parser.dict()?);
    let first = parser.colon_type()?;
    let (condition, ty) = if parser.eat(",") { (first, parser.ty()?) } else { (Type::I1, first) };
    state.operands = parser.resolve_all(&operands, &[condition, ty, ty])?;
    state.results.push(ty);
    Ok(())
}

fn print_select(printer: &mut Printer, op: Op) {
    let (body, [condition, then]) = (printer.body, printer.body.inputs(op));
    printer.text(" ").values(body.operands(op)).dict(op, &[]).text(" : ");
    if body.ty(condition) != Type::I1 {
        printer.type_of(condition).text(", ");
    }
    printer.type_of(then);
}

fn verify_select(verifier: &Verifier, op: Op) -> Result<(), String> {
    let [condition, then] = verifier.body.inputs(op).map(|value| verifier.body.ty(value));
    let fits = condition == Type::I1 || condition == verifier.ctx.shaped_like(then, Type::I1);
    if fits { Ok(()) } else { Err("needs a condition of i1, or in the shape of its result".into()) }
}

fn verify_same_shape(verifier: &Verifier, op: Op) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let [from, to] = [body.operand(op, 0), body.result(op)].map(|value| ctx.shaped_like(body.ty(value), Type::I1));
    if from == to { Ok(()) } else { Err("must keep the shape of its operand".into()) }
}

fn verify_widths(verifier: &Verifier, op: Op, holds: fn(&u32, &u32) -> bool, problem: &str) -> Result<(), String> {
    let (ctx, body) = (verifier.ctx, verifier.body);
    let lanes = [body.operand(op, 0), body.result(op)].map(|value| ctx.element(body.ty(value)));
    match lanes.map(|ty| ctx.number_bits(ty)) {
        _ if lanes.contains(&Type::INDEX) => Err("cannot take or give index: use arith.index_cast".into()),
        [Some(from), Some(to)] if holds(&from, &to) => verify_same_shape(verifier, op),
        _ => Err(problem.into()),
    }
}
