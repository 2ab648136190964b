//! How the typed view's ops, types and flags are spelt in the dialect, in both directions.

use super::{Action, Op, Operator};
use crate::abi::{Statement, flags};
use terrace_dialects::asr;
use terrace_ir::Opcode;

macro_rules! both_ways {
    ($to:ident $from:ident $type:ident: $($opcode:ident = [$($value:tt)*],)*) => {
        /// The opcode of a node that needs no attribute.
        pub fn $to(node: &$type) -> Option<Opcode> {
            match node {
                $($type::$($value)* => Some(asr::$opcode),)*
                _ => None,
            }
        }

        pub fn $from(opcode: Opcode) -> Option<$type> {
            match opcode {
                $(asr::$opcode => Some($type::$($value)*),)*
                _ => None,
            }
        }
    };
}

both_ways! { op_opcode plain_op Op:
    NULL = [Null], ABSENT = [Absent], STAR = [Star], ELEMENT = [Element], RANGE = [Range], SUBSTRING = [Substring],
    RE = [RealPart], IM = [ImaginaryPart], CALL = [Call], NEG = [Negate], NOT = [Not], CONVERT = [Convert],
    VALUE = [Parentheses], CONDITIONAL = [Conditional], LET = [Let], ARRAY = [Array], IMPLIED_DO = [ImpliedDo],
    STRUCTURE = [Structure], TYPE_SPEC = [TypeSpec], CASE = [Case], DEFINED_IO = [DefinedIo],
    ADD = [Binary(Operator::Add)], SUB = [Binary(Operator::Subtract)], MUL = [Binary(Operator::Multiply)],
    DIV = [Binary(Operator::Divide)], POW = [Binary(Operator::Power)], CONCAT = [Binary(Operator::Concat)],
    EQ = [Binary(Operator::Equal)], NE = [Binary(Operator::NotEqual)], LT = [Binary(Operator::Less)],
    LE = [Binary(Operator::LessEqual)], GT = [Binary(Operator::Greater)], GE = [Binary(Operator::GreaterEqual)],
    AND = [Binary(Operator::And)], OR = [Binary(Operator::Or)], EQV = [Binary(Operator::Eqv)],
    NEQV = [Binary(Operator::Neqv)],
}

both_ways! { action_opcode plain_action Action:
    ASSIGN = [Assign], POINTER_ASSIGN = [PointerAssign], EVALUATE = [Evaluate], IF = [If], WHERE = [Where],
    SELECT = [Select], DO = [Do], DO_CONCURRENT = [DoConcurrent], WHILE = [While], BLOCK = [Block], ASSOCIATE = [Associate], RETURN = [Return],
    STOP = [Stop { is_error: false }], ERROR_STOP = [Stop { is_error: true }], ALLOCATE = [Allocate],
    DEALLOCATE = [Deallocate],
}

/// The words of `asr.io`, each with the bits that it looks at and their value.
pub const IO_WORDS: &[(&str, i32, i32)] = &[
    ("read", 0xff, Statement::Read as i32),
    ("write", 0xff, Statement::Write as i32),
    ("open", 0xff, Statement::Open as i32),
    ("close", 0xff, Statement::Close as i32),
    ("inquire", 0xff, Statement::Inquire as i32),
    ("rewind", 0xff, Statement::Rewind as i32),
    ("backspace", 0xff, Statement::Backspace as i32),
    ("endfile", 0xff, Statement::Endfile as i32),
    ("flush", 0xff, Statement::Flush as i32),
    ("wait", 0xff, Statement::Wait as i32),
    ("list_directed", flags::LIST_DIRECTED, flags::LIST_DIRECTED),
    ("handles_error", flags::HANDLES_ERROR, flags::HANDLES_ERROR),
    ("handles_end", flags::HANDLES_END, flags::HANDLES_END),
    ("handles_eor", flags::HANDLES_EOR, flags::HANDLES_EOR),
    ("no_unit", flags::NO_UNIT, flags::NO_UNIT),
];
