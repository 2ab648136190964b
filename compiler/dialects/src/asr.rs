//! Fortran after semantic analysis.
//!
//! A scope holds an `asr.symtab` of declarations, an `asr.metadata` of initial values, and an `asr.body`. An
//! expression op only describes a computation: the one statement that uses it evaluates it, as often as that
//! statement needs to. Absent operands at the end of a list are left out.
//!
//! Types are `!asr.integer<KIND>` and likewise `real`, `complex`, `logical` and `character`; `!asr.type<@T>` and
//! `!asr.class<@T>`, which without a name are `TYPE(*)` and `CLASS(*)`; `!asr.procedure<@INTERFACE>`; and
//! `!asr.array<ELEMENT, RANK>`, which without a rank has assumed rank.

use crate::key;
use terrace_ir::AttrForm::{Any, Int, Ints, Name, Str, SymbolRef};
use terrace_ir::Rule::T;
use terrace_ir::parse::{Parsed, Parser};
use terrace_ir::print::Printer;
use terrace_ir::*;

const OPERANDS: &[Slot] = &[many("operands", ANY)];
const NAMED: AttrDef = required(key::SYM_NAME, Name);

const SECTION: OpDef = op(&[], &[]).regions(1).with(Traits::NO_TERMINATOR).syntax("region");
const SCOPE: OpDef = SECTION.attrs(&[NAMED]).syntax("$sym_name attributes region");
const PROCEDURE_SCOPE: OpDef = SCOPE.attrs(&[NAMED, required(key::LINK_NAME, Str)]);

const LEAF: OpDef = op(&[], &[one("result", T)]).syntax(": T");
const REFERENCE: OpDef = LEAF.attrs(&[required(key::SYMBOL, SymbolRef)]).syntax("$symbol : T");
const EXPRESSION: OpDef = op(OPERANDS, &[one("result", T)]).syntax("%operands : T");
const NAMED_EXPRESSION: OpDef = EXPRESSION.attrs(&[required(key::NAME, Str)]).syntax("$name(%operands) : T");

const STATEMENT: OpDef = op(OPERANDS, &[]).syntax("(%operands)");
const CONSTRUCT: OpDef = STATEMENT.regions(1).with(Traits::NO_TERMINATOR).syntax("(%operands) region");
const CHOICE: OpDef = CONSTRUCT.any_regions().custom(parse_choice, print_choice);
const LABELLED: OpDef = op(&[], &[]).attrs(&[required(key::LABEL, Int)]).syntax("$label");

dialect! { 10 "asr";
    GLOBALS "globals" SECTION, "Holds the common blocks.";
    MODULE "module" SCOPE, "A module or submodule.";
    PROGRAM "program" PROCEDURE_SCOPE, "The main program.";
    PROCEDURE "procedure" PROCEDURE_SCOPE, "A subroutine, function or entry; or, if not flagged as defined, an interface.";
    SYMTAB "symtab" SECTION, "The declarations of a scope.";
    METADATA "metadata" SECTION, "The initial values of a scope's variables and components.";
    BODY "body" SECTION, "The statements of a scope.";
    DERIVED_TYPE "derived_type" SCOPE, "A derived type: its components, and the procedure in each slot of its table.";
    VARIABLE "variable" STATEMENT.attrs(&[NAMED, required(key::TYPE, AttrForm::Type)]).syntax("$sym_name(%operands) : $type attrs"),
        "Declares a variable, constant or component, with its character length and a range for each dimension.";
    INITIAL "initial" STATEMENT.attrs(&[required(key::SYMBOL, SymbolRef)]).syntax("$symbol(%operands)"),
        "Gives a variable its initial value, and then the pieces that DATA gives it.";

    INTEGER "integer" LEAF.attrs(&[required(key::VALUE, Int)]).syntax("$value : T"), "An integer constant.";
    CONSTANT "constant" LEAF.attrs(&[required(key::VALUE, Any)]).syntax("($value) : T"), "Any other scalar constant.";
    TABLE "table" LEAF.attrs(&[required(key::SHAPE, Ints), required(key::VALUE, Any)]).syntax("[$shape] ($value) attrs : T"),
        "A constant array.";
    NULL "null" LEAF, "A disassociated pointer, or an unallocated component.";
    ABSENT "absent" LEAF, "An operand that is left out.";
    STAR "star" LEAF, "An assumed length or size.";
    VAR "var" REFERENCE, "A variable.";
    PROC "proc" REFERENCE, "A procedure.";
    COMPONENT "component" EXPRESSION.attrs(&[required(key::SYMBOL, SymbolRef)]).syntax("%operands[$symbol] : T"),
        "A component of an object.";
    ELEMENT "element" EXPRESSION, "An element or section of an array, given a subscript or range for each dimension.";
    RANGE "range" STATEMENT_PART, "A start, an end and a step.";
    SUBSTRING "substring" EXPRESSION, "The characters of a string from a start to an end.";
    RE "re" EXPRESSION, "The real part of a complex.";
    IM "im" EXPRESSION, "The imaginary part of a complex.";
    BINDING "binding" EXPRESSION.attrs(&[required(key::POSITION, Int)]).syntax("%operands[$position] : T"),
        "The procedure in one slot of the table of an object's dynamic type.";
    CALL "call" EXPRESSION, "Calls a procedure, with an argument for each dummy.";
    INTRINSIC "intrinsic" NAMED_EXPRESSION, "Applies an intrinsic procedure, with an argument for each parameter.";
    RUNTIME "runtime" NAMED_EXPRESSION, "Calls a function of the run-time library.";
    ADD "add" EXPRESSION, "Adds two numbers of one type. Like all operators, it applies to each element of arrays.";
    SUB "sub" EXPRESSION, "Subtracts.";
    MUL "mul" EXPRESSION, "Multiplies.";
    DIV "div" EXPRESSION, "Divides.";
    POW "pow" EXPRESSION, "Raises to a power, which may be an integer whatever the base is.";
    CONCAT "concat" EXPRESSION, "Joins two strings.";
    EQ "eq" EXPRESSION, "Compares with ==.";
    NE "ne" EXPRESSION, "Compares with /=.";
    LT "lt" EXPRESSION, "Compares with <.";
    LE "le" EXPRESSION, "Compares with <=.";
    GT "gt" EXPRESSION, "Compares with >.";
    GE "ge" EXPRESSION, "Compares with >=.";
    AND "and" EXPRESSION, "Whether both are true.";
    OR "or" EXPRESSION, "Whether either is true.";
    EQV "eqv" EXPRESSION, "Whether two logical values are the same.";
    NEQV "neqv" EXPRESSION, "Whether two logical values differ.";
    NEG "neg" EXPRESSION, "Negates a number.";
    NOT "not" EXPRESSION, "Negates a logical value.";
    CONVERT "convert" EXPRESSION, "Converts to another type or kind.";
    VALUE "value" EXPRESSION, "The value of a variable, as parentheses give it.";
    CONDITIONAL "conditional" EXPRESSION, "Evaluates a condition, and then one of two expressions.";
    LET "let" EXPRESSION, "Evaluates a scalar expression, given pairs of a variable and its value; elemental in the values.";
    ARRAY "array" EXPRESSION, "An array constructor: a character length, then items.";
    IMPLIED_DO "implied_do" EXPRESSION, "A variable, its start, end and step, and the items to repeat.";
    STRUCTURE "structure" EXPRESSION.syntax("(%operands) : T"), "A structure constructor.";
    TYPE_SPEC "type_spec" EXPRESSION.syntax("(%operands) : T"), "Stands for its own type, with a character length.";
    CASE "case" STATEMENT_PART, "The values and ranges of one case.";
    SPECIFIER "specifier" NAMED_EXPRESSION, "One keyword of an I/O statement.";
    DEFINED_IO "defined_io" STATEMENT_PART, "An I/O item, and the procedure that transfers it.";
    FILL "fill" EXPRESSION.attrs(&[required(key::OFFSET, Int), required(key::COUNT, Int)]).syntax("%operands at $offset times $count : T"),
        "Copies of a constant, from a byte offset on.";

    ASSIGN "assign" STATEMENT, "Gives a variable a value of its own type, reallocating it if it is allocatable.";
    POINTER_ASSIGN "pointer_assign" STATEMENT, "Points a pointer at a target, perhaps with new bounds.";
    EVALUATE "evaluate" STATEMENT, "Calls a subroutine.";
    IF "if" CHOICE, "Runs the region of the first condition that holds, or else any further region.";
    WHERE "where" CHOICE, "Runs each region's assignments on the elements that its mask is the first to select.";
    SELECT "select" CHOICE, "Runs the region of the case that holds the selector, or else any further region.";
    DO "do" CONSTRUCT, "A counted loop: variable, start, end and step.";
    DO_CONCURRENT "do_concurrent" CONSTRUCT, "Likewise, with the promise that its trips are independent.";
    WHILE "while" CONSTRUCT, "Runs its region as long as the condition holds.";
    BLOCK "block" CONSTRUCT, "Runs its region with variables of its own.";
    ASSOCIATE "associate" CONSTRUCT, "Runs its region with a variable standing for a selector.";
    LABEL "label" LABELLED, "A place to jump to. Labels above 100000 come from EXIT, CYCLE and ENTRY.";
    GOTO "goto" LABELLED, "Jumps to a label.";
    RETURN "return" op(&[], &[]).syntax(""), "Leaves the procedure.";
    STOP "stop" STATEMENT, "Ends the program, given a code and whether to be quiet.";
    ERROR_STOP "error_stop" STATEMENT, "Likewise, as a failure.";
    ALLOCATE "allocate" STATEMENT, "Allocates an object, given a source, mold, status, message and bounds.";
    DEALLOCATE "deallocate" STATEMENT, "Deallocates an object, given a status and a message.";
    IO "io" STATEMENT.attrs(&[required(key::FLAGS, Any)]).syntax("$flags(%operands)"),
        "An I/O statement: a status variable, a unit, specifiers and items.";
}

const STATEMENT_PART: OpDef = EXPRESSION.syntax("(%operands) : T");

/// `(%operands) { ... } else { ... } ...`
fn parse_choice(parser: &mut Parser, state: &mut OpState) -> Parsed<()> {
    for name in parser.list("()", Parser::operand)? {
        state.operands.push(parser.resolve_defined(name)?);
    }
    while state.regions.is_empty() && parser.at("{") || parser.eat("else") {
        state.regions.push(parser.region(&[])?);
    }
    Ok(())
}

fn print_choice(printer: &mut Printer, op: Op) {
    let body = printer.body;
    printer.text(" (").values(body.operands(op)).text(")");
    for (index, &region) in body.regions(op).iter().enumerate() {
        printer.text(if index == 0 { " " } else { " else " }).region(region);
    }
}
