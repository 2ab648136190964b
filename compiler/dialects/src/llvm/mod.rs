//! The dialect that mirrors LLVM IR: all that a back end sees.

mod checks;
mod syntax;

pub use checks::verify_alignment;
pub use syntax::{parse_call_types, parse_callee, print_call_types, print_callee};

use crate::arith::{self, BINARY, CHOICE, COMPARE, DIVISION, SHIFT, SYMMETRIC, UNARY, cast, narrowing, widening};
use crate::{FloatPredicate, IntPredicate, cf, func, key, vector};
use checks::*;
use syntax::*;
use terrace_ir::Rule::{ElementOfT, In, Is, T, U};
use terrace_ir::*;

/// In `rawConstantIndices`: this index is the next operand.
pub const DYNAMIC_INDEX: i64 = i32::MIN as i64;
/// The words of `linkage`, in the order of their values.
pub const LINKAGES: &[&str] = &[
    "external",
    "internal",
    "private",
    "weak",
    "weak_odr",
    "linkonce",
    "linkonce_odr",
    "common",
    "extern_weak",
    "available_externally",
];

/// A pointer into any address space.
pub const POINTER: Class =
    Class { name: "!llvm.ptr", test: |ctx, ty| ty == Type::PTR || *ctx.kind(ty) == TypeKind::Ptr };
const PTR: Rule = In(POINTER);
const COMPARABLE: Class = Class {
    name: "an integer or a pointer",
    test: |ctx, ty| {
        (Class::INT.test)(ctx, ty)
            || (POINTER.test)(ctx, ty)
            || ctx.lanes(ty).is_some() && (POINTER.test)(ctx, ctx.element(ty))
    },
};
pub const SCALAR_INT: Class = Class { name: "an integer", test: |ctx, ty| ctx.int_bits(ty).is_some() };

const LINKAGE: AttrDef = allowed(key::LINKAGE, AttrForm::Enum { words: LINKAGES, wrapper: "llvm.linkage" });
pub const CCONV: AttrDef = allowed(
    key::CCONV,
    AttrForm::Word {
        name: "llvm.cconv",
        words: &[
            "ccc",
            "fastcc",
            "coldcc",
            "cc_10",
            "cc_11",
            "tailcc",
            "swiftcc",
            "swifttailcc",
            "anyregcc",
            "preserve_mostcc",
            "preserve_allcc",
            "x86_stdcallcc",
            "x86_fastcallcc",
            "x86_vectorcallcc",
            "x86_64_sysvcc",
            "win64cc",
            "arm_aapcscc",
            "spir_funccc",
            "spir_kernelcc",
            "ptx_kernelcc",
            "amdgpu_kernelcc",
        ],
    },
);
const TAIL_CALL: AttrDef = allowed(
    key::TAIL_CALL_KIND,
    AttrForm::Word { name: "llvm.tailcallkind", words: &["none", "tail", "musttail", "notail"] },
);
const VISIBILITY: AttrDef = allowed(key::VISIBILITY, AttrForm::Default("0 : i64"));
const UNNAMED_ADDR: AttrDef = allowed(key::UNNAMED_ADDR, AttrForm::Default("0 : i64"));
/// An atomic op's ordering. Upstream's numbers leave out 3.
pub const ORDERING: AttrForm = AttrForm::Enum {
    words: &["not_atomic", "unordered", "monotonic", "consume", "acquire", "release", "acq_rel", "seq_cst"],
    wrapper: "",
};
pub const SYNCSCOPE: AttrDef = allowed(key::SYNCSCOPE, AttrForm::Str);
pub const ALIGNMENT: AttrDef = allowed(key::ALIGNMENT, AttrForm::Int);
pub const FASTMATH: AttrDef =
    allowed(key::FASTMATH_FLAGS, AttrForm::Bits { words: arith::FASTMATH_WORDS, wrapper: "llvm.fastmath" });
const ACCESS: &[AttrDef] = &[
    allowed(key::VOLATILE, AttrForm::Flag),
    ALIGNMENT,
    allowed(key::ORDERING, AttrForm::Default("0 : i64")),
    SYNCSCOPE,
    allowed(key::INVARIANT, AttrForm::Flag),
];
const POSITION: &[AttrDef] = &[required(key::POSITION, AttrForm::Ints)];
const ZERO_POISON: &[AttrDef] = &[required(key::IS_ZERO_POISON, AttrForm::Int)];

const WRAPPING: OpDef = arith::WRAPPING
    .attrs(&[allowed(key::OVERFLOW_FLAGS, AttrForm::Bits { words: arith::OVERFLOW_WORDS, wrapper: "llvm.overflow" })]);
const FLOAT: OpDef = BINARY.classes(Class::FLOAT, Class::ANY).attrs(&[FASTMATH]);
const FLOAT_UNARY: OpDef = UNARY.classes(Class::FLOAT, Class::ANY).attrs(&[FASTMATH]);
pub const FLOAT_CALL_1: OpDef = FLOAT_UNARY.syntax("(%operand) attrs : functype");
const FLOAT_CALL_2: OpDef = FLOAT.syntax("(%lhs, %rhs) attrs : functype");
pub const INT_CALL_1: OpDef = arith::INT_UNARY.syntax("(%operand) attrs : functype");
const INT_CALL_2: OpDef = SYMMETRIC.syntax("(%lhs, %rhs) attrs : functype");
const INT_GENERIC: OpDef = OpDef { syntax: Syntax::Generic, ..arith::INT_UNARY };
pub const NULLARY: OpDef = op(&[], &[one("result", T)]).with(Traits::PURE.union(Traits::CONSTANT)).syntax("attrs : T");
const TRANSFER: OpDef = op(&[one("target", PTR), one("source", PTR), one("length", In(SCALAR_INT))], &[])
    .attrs(&[required(key::IS_VOLATILE, AttrForm::Int)]);
const VA_LIST: OpDef = op(&[one("list", PTR)], &[]).syntax("%list attrs : type(%list)");

dialect! { 9 "llvm";
    FUNC "func" op(&[], &[]).regions(1).with(Traits::ISOLATED).custom(parse_func, print_func).verify(func::verify_func).attrs(&[
            required(key::SYM_NAME, AttrForm::Name), required(key::FUNCTION_TYPE, AttrForm::Type), LINKAGE,
            allowed(key::ARG_ATTRS, AttrForm::Any), allowed(key::RES_ATTRS, AttrForm::Any), CCONV, VISIBILITY, UNNAMED_ADDR]),
        "A function, or its declaration if it has no body.";
    GLOBAL "mlir.global" op(&[], &[]).regions(1).with(Traits::ISOLATED).custom(parse_global, print_global).verify(verify_global).attrs(&[
            required(key::SYM_NAME, AttrForm::Name), required(key::GLOBAL_TYPE, AttrForm::Type), LINKAGE, ALIGNMENT,
            allowed(key::CONSTANT, AttrForm::Flag), allowed(key::THREAD_LOCAL, AttrForm::Flag), allowed(key::VALUE, AttrForm::Any), VISIBILITY, UNNAMED_ADDR,
            allowed(key::ADDR_SPACE, AttrForm::Default("0 : i32"))]),
        "Static data, given by a value or by a region that computes it; with neither, a declaration.";
    CONSTANT "mlir.constant" NULLARY.attrs(&[required(key::VALUE, AttrForm::Any)]).syntax("($value) attrs : T").verify(verify_constant),
        "A number, or a vector or array of numbers.";
    ZERO "mlir.zero" NULLARY, "All zero bits: also the null pointer.";
    UNDEF "mlir.undef" NULLARY, "A value that may be anything.";
    POISON "mlir.poison" NULLARY, "A value that must not be used.";
    ADDRESSOF "mlir.addressof" op(&[], &[one("address", PTR)]).with(Traits::PURE.union(Traits::CONSTANT)).attrs(&[required(key::GLOBAL_NAME, AttrForm::SymbolRef)])
        .syntax("$global_name attrs : type(results)").verify(verify_addressof), "The address of a global or a function.";

    CALL "call" op(&[many("operands", ANY)], &[many("result", ANY)]).custom(parse_call, print_call).verify(verify_call)
        .attrs(&[allowed(key::CALLEE, AttrForm::SymbolRef), allowed(key::VAR_CALLEE_TYPE, AttrForm::Type), FASTMATH, CCONV, TAIL_CALL]),
        "Calls a function by name, or the one that the first operand points to.";
    RETURN "return" op(&[many("value", ANY)], &[]).with(Traits::TERMINATOR).syntax("attrs {?%value : type(%value)?}").verify(verify_return), "Returns from the function.";
    BR "br" cf::JUMP, "Jumps to a block.";
    COND_BR "cond_br" cf::FORK, "Jumps to the first block if the condition is true, else to the second.";
    SWITCH "switch" cf::MULTIWAY, "Jumps to the block whose case matches, else to the first.";
    UNREACHABLE "unreachable" op(&[], &[]).with(Traits::TERMINATOR).syntax("attrs"), "Marks a point that control never reaches.";

    ALLOCA "alloca" op(&[one("count", In(SCALAR_INT))], &[one("address", PTR)]).with(Traits::ALLOCATES).attrs(&[required(key::ELEM_TYPE, AttrForm::Type), ALIGNMENT, allowed(key::INALLOCA, AttrForm::Flag)])
        .syntax("{?$inalloca?} %count x $elem_type attrs : functype").verify(verify_alignment), "Reserves memory until the function returns.";
    LOAD "load" op(&[one("address", PTR)], &[one("value", T)]).with(Traits::READS).attrs(ACCESS)
        .custom(parse_load, print_access), "Reads memory.";
    STORE "store" op(&[one("value", T), one("address", PTR)], &[]).attrs(ACCESS).custom(parse_store, print_access), "Writes memory.";
    GEP "getelementptr" op(&[one("base", PTR), many("indices", In(SCALAR_INT))], &[one("address", PTR)]).with(Traits::PURE).custom(parse_gep, print_gep).verify(verify_gep)
        .attrs(&[required(key::RAW_CONSTANT_INDICES, AttrForm::Ints), required(key::ELEM_TYPE, AttrForm::Type), allowed(key::INBOUNDS, AttrForm::Flag)]),
        "The address of an element: the first index steps over whole values of the type, and the others into it.";

    ADD "add" WRAPPING.with(Traits::COMMUTATIVE), "Adds two integers.";
    SUB "sub" WRAPPING, "Subtracts the second integer from the first.";
    MUL "mul" WRAPPING.with(Traits::COMMUTATIVE), "Multiplies two integers.";
    SDIV "sdiv" DIVISION, "Divides signed integers, rounding toward zero.";
    UDIV "udiv" DIVISION, "Divides unsigned integers.";
    SREM "srem" DIVISION, "The remainder of signed division.";
    UREM "urem" DIVISION, "The remainder of unsigned division.";
    AND "and" SYMMETRIC, "Bitwise and.";
    OR "or" SYMMETRIC.syntax("{!disjoint!} %lhs, %rhs attrs : T"), "Bitwise or.";
    XOR "xor" SYMMETRIC, "Bitwise exclusive or.";
    SHL "shl" WRAPPING, "Shifts left.";
    LSHR "lshr" SHIFT, "Shifts right, filling with zeros.";
    ASHR "ashr" SHIFT, "Shifts right, copying the sign bit.";
    FADD "fadd" FLOAT.with(Traits::COMMUTATIVE), "Adds two floats.";
    FSUB "fsub" FLOAT, "Subtracts the second float from the first.";
    FMUL "fmul" FLOAT.with(Traits::COMMUTATIVE), "Multiplies two floats.";
    FDIV "fdiv" FLOAT, "Divides the first float by the second.";
    FREM "frem" FLOAT, "The remainder of a float division.";
    FNEG "fneg" FLOAT_UNARY, "Flips the sign of a float.";
    ICMP "icmp" COMPARE.classes(COMPARABLE, Class::ANY).attrs(&[required(key::PREDICATE, AttrForm::QuotedEnum { words: IntPredicate::WORDS })])
        .syntax("$predicate %lhs, %rhs attrs : T"), "Compares two integers or pointers.";
    FCMP "fcmp" COMPARE.classes(Class::FLOAT, Class::ANY).attrs(&[required(key::PREDICATE, AttrForm::QuotedEnum { words: FLOAT_PREDICATES }), FASTMATH])
        .syntax("$predicate %lhs, %rhs attrs : T"), "Compares two floats.";
    SELECT "select" CHOICE.attrs(&[FASTMATH]).syntax("%condition, %then, %else attrs : type(%condition), T"), "The second operand if the first is true, else the third.";

    TRUNC "trunc" arith::TRUNCATION, "Keeps the low bits of an integer.";
    ZEXT "zext" widening(Class::INT), "Widens an integer with zeros.";
    SEXT "sext" widening(Class::INT), "Widens an integer, copying its sign bit.";
    FPTRUNC "fptrunc" narrowing(Class::FLOAT), "Rounds a float to a narrower type.";
    FPEXT "fpext" widening(Class::FLOAT), "Widens a float.";
    FPTOSI "fptosi" cast(Class::FLOAT, Class::INT), "Converts a float to a signed integer, rounding toward zero.";
    FPTOUI "fptoui" cast(Class::FLOAT, Class::INT), "Converts a float to an unsigned integer, rounding toward zero.";
    SITOFP "sitofp" cast(Class::INT, Class::FLOAT), "Converts a signed integer to the nearest float.";
    UITOFP "uitofp" cast(Class::INT, Class::FLOAT), "Converts an unsigned integer to the nearest float.";
    PTRTOINT "ptrtoint" cast(POINTER, SCALAR_INT), "An address as an integer.";
    INTTOPTR "inttoptr" cast(SCALAR_INT, POINTER), "An integer as an address.";
    BITCAST "bitcast" cast(Class::ANY, Class::ANY).verify(verify_bitcast), "Reads the same bits as another type.";

    EXTRACTVALUE "extractvalue" op(&[one("container", T)], &[one("member", ANY)]).with(Traits::PURE).attrs(POSITION)
        .custom(parse_extractvalue, print_member).verify(verify_member), "A member of a struct or array value.";
    INSERTVALUE "insertvalue" op(&[one("container", T), one("member", ANY)], &[one("result", T)]).with(Traits::PURE).attrs(POSITION)
        .custom(parse_insertvalue, print_member).verify(verify_member), "A struct or array value with one member replaced.";
    EXTRACTELEMENT "extractelement" vector::ELEMENT_READ, "The number in one lane of a vector.";
    INSERTELEMENT "insertelement" OpDef { operands: &[one("vector", T), one("element", ElementOfT), one("position", U)], results: &[one("result", T)], ..vector::ELEMENT_READ }
        .syntax("%element, %vector[%position : U] attrs : T"), "A vector with one lane replaced.";
    SHUFFLEVECTOR "shufflevector" op(&[one("first", T), one("second", T)], &[one("result", U)]).classes(Class::VECTOR, Class::VECTOR).with(Traits::PURE)
        .attrs(&[required(key::MASK, AttrForm::Ints)]).custom(parse_shuffle, print_shuffle).verify(verify_shuffle), "Picks lanes from two vectors.";

    MEMCPY "intr.memcpy" TRANSFER, "Copies bytes between places that are the same or do not overlap.";
    MEMMOVE "intr.memmove" TRANSFER, "Copies bytes between places that may overlap.";
    MEMSET "intr.memset" OpDef { operands: &[one("target", PTR), one("byte", Is(Type::I8)), one("length", In(SCALAR_INT))], ..TRANSFER }, "Fills memory with one byte.";
    VASTART "intr.vastart" VA_LIST, "Points a va_list at the variadic arguments.";
    VAEND "intr.vaend" VA_LIST, "Ends the use of a va_list.";
    TRAP "intr.trap" op(&[], &[]), "Stops the program abnormally.";
    SMIN "intr.smin" INT_CALL_2, "The lesser of two signed integers.";
    SMAX "intr.smax" INT_CALL_2, "The greater of two signed integers.";
    UMIN "intr.umin" INT_CALL_2, "The lesser of two unsigned integers.";
    UMAX "intr.umax" INT_CALL_2, "The greater of two unsigned integers.";
    ABS "intr.abs" INT_GENERIC.attrs(&[required(key::IS_INT_MIN_POISON, AttrForm::Int)]), "The absolute value of an integer.";
    CTLZ "intr.ctlz" INT_GENERIC.attrs(ZERO_POISON), "Counts leading zero bits.";
    CTTZ "intr.cttz" INT_GENERIC.attrs(ZERO_POISON), "Counts trailing zero bits.";
    CTPOP "intr.ctpop" INT_CALL_1, "Counts the bits that are set.";
    BSWAP "intr.bswap" INT_CALL_1, "Reverses the bytes of an integer.";
    SQRT "intr.sqrt" FLOAT_CALL_1, "The square root.";
    FABS "intr.fabs" FLOAT_CALL_1, "The absolute value of a float.";
    FLOOR "intr.floor" FLOAT_CALL_1, "Rounds down.";
    CEIL "intr.ceil" FLOAT_CALL_1, "Rounds up.";
    FTRUNC "intr.trunc" FLOAT_CALL_1, "Rounds toward zero.";
    ROUNDEVEN "intr.roundeven" FLOAT_CALL_1, "Rounds to the nearest integer, halves to even.";
    COPYSIGN "intr.copysign" FLOAT_CALL_2, "The first float with the sign of the second.";
    MINIMUM "intr.minimum" FLOAT_CALL_2, "The lesser of two floats; NaN if either is.";
    MAXIMUM "intr.maximum" FLOAT_CALL_2, "The greater of two floats; NaN if either is.";

    // These, and `frem`, become calls to the C library before a back end runs.
    MINNUM "intr.minnum" FLOAT_CALL_2, "The lesser of two floats, passing over a NaN.";
    MAXNUM "intr.maxnum" FLOAT_CALL_2, "The greater of two floats, passing over a NaN.";
    FMA "intr.fma" OpDef { operands: &[one("a", T), one("b", T), one("c", T)], ..FLOAT }.syntax("(%a, %b, %c) attrs : functype"), "a * b + c, rounded once.";
    ROUND "intr.round" FLOAT_CALL_1, "Rounds to the nearest integer, halves away from zero.";
    POW "intr.pow" FLOAT_CALL_2, "A float to the power of a float.";
    EXP "intr.exp" FLOAT_CALL_1, "e to the power of the operand.";
    EXP2 "intr.exp2" FLOAT_CALL_1, "2 to the power of the operand.";
    LOG "intr.log" FLOAT_CALL_1, "The natural logarithm.";
    LOG2 "intr.log2" FLOAT_CALL_1, "The logarithm to base 2.";
    LOG10 "intr.log10" FLOAT_CALL_1, "The logarithm to base 10.";
    SIN "intr.sin" FLOAT_CALL_1, "The sine.";
    COS "intr.cos" FLOAT_CALL_1, "The cosine.";
}

/// As `arith` has them, but for the spelling of the first and last.
const FLOAT_PREDICATES: &[&str] = &{
    let mut words = ["_false"; 16];
    let mut index = 1;
    while index < 15 {
        words[index] = FloatPredicate::WORDS[index];
        index += 1;
    }
    words[15] = "_true";
    words
};
