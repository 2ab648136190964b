//! The types of instructions.
//!
//! An op of the Wasm dialects has the instruction's name without its types, so the list of numeric instructions is read
//! out of wasmparser's names: `i16x8.extend_low_i8x16_s` is `extend_low_s` from `i8x16` to `i16x8`.

use rustc_hash::{FxHashMap, FxHashSet};
use terrace_dialects::wasmssa as op;
use terrace_dialects::wasmstack::Shape;
use terrace_ir::{Context, Opcode, Traits, Type};
use wasmparser::Operator;

macro_rules! name_operators {
    ($(@$proposal:ident $op:ident $({ $($arg:ident: $ty:ty),* })? => $visit:ident ($($arity:tt)*))*) => {
        enum Position { $($op),* }
        const VISITS: &str = concat!($(stringify!($visit), " "),*);

        fn position(operator: &Operator) -> Option<usize> {
            match operator {
                $(Operator::$op { .. } => Some(Position::$op as usize),)*
                _ => None,
            }
        }
    };
}
wasmparser::for_each_operator!(name_operators);

/// An instruction that computes a value from others. Its opcode is of `wasmssa`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Numeric {
    pub opcode: Opcode,
    /// Of its first operand.
    pub from: Shape,
    pub to: Shape,
}

pub struct Numerics {
    by_operator: Vec<Option<Numeric>>,
    all: FxHashSet<Numeric>,
}

impl Numerics {
    pub fn new(ctx: &Context) -> Numerics {
        let is_numeric = |opcode: &Opcode| {
            opcode.dialect() == op::ID && ctx.has(*opcode, Traits::PURE) && !ctx.has(*opcode, Traits::CONSTANT)
        };
        let opcodes: FxHashMap<&str, Opcode> = ctx
            .opcodes()
            .filter(is_numeric)
            .map(|opcode| (&ctx.def(opcode).name["wasmssa.".len()..], opcode))
            .collect();
        let read = |visit: &str| {
            let shape = |word: &str| Shape::ALL.into_iter().find(|&shape| Shape::WORDS[shape as usize] == word);
            let mut words = visit.trim_end_matches("_zero").split('_').skip(1);
            let own = words.next().and_then(|word| if word == "v128" { Some(Shape::I8x16) } else { shape(word) })?;
            let source = words.clone().find_map(shape);
            let name = words.filter(|word| shape(word).is_none()).collect::<Vec<_>>().join("_");
            let opcode = *opcodes.get(name.replace("lane_u", "lane").as_str())?;
            Some(match source.or((opcode == op::SPLAT).then(|| lane(own))) {
                Some(from) => Numeric { opcode, from, to: own },
                None => Numeric { opcode, from: own, to: implied_result(opcode, own) },
            })
        };
        let by_operator: Vec<_> = VISITS.split(' ').map(read).collect();
        Numerics { all: by_operator.iter().flatten().copied().collect(), by_operator }
    }

    pub fn of(&self, operator: &Operator) -> Option<Numeric> {
        self.by_operator[position(operator)?]
    }

    pub fn exists(&self, numeric: Numeric) -> bool {
        self.all.contains(&numeric)
    }
}

impl Numeric {
    /// Of each operand after the first.
    pub fn other_operands(self) -> Shape {
        match self.opcode {
            op::SHL | op::SHR_S | op::SHR_U if is_vector(self.from) => Shape::I32,
            op::REPLACE_LANE => lane(self.from),
            _ => self.from,
        }
    }
}

/// The result of an instruction whose name has only one type.
pub fn implied_result(opcode: Opcode, operand: Shape) -> Shape {
    let is_comparison = (op::EQ.index()..=op::GE_U.index()).contains(&opcode.index());
    match (opcode, operand) {
        (op::EQZ | op::ANY_TRUE | op::ALL_TRUE | op::BITMASK, _) => Shape::I32,
        (op::EXTRACT_LANE | op::EXTRACT_LANE_S, _) => lane(operand),
        _ if !is_comparison => operand,
        (_, Shape::F32x4) => Shape::I32x4,
        (_, Shape::F64x2) => Shape::I64x2,
        _ if is_vector(operand) => operand,
        _ => Shape::I32,
    }
}

pub fn is_vector(shape: Shape) -> bool {
    shape.storage() == Shape::I8x16
}

/// The value type that holds one lane.
fn lane(vector: Shape) -> Shape {
    match vector {
        Shape::I64x2 => Shape::I64,
        Shape::F32x4 => Shape::F32,
        Shape::F64x2 => Shape::F64,
        _ => Shape::I32,
    }
}

pub fn type_of(ctx: &Context, shape: Shape) -> Type {
    match shape {
        Shape::I16x8 => ctx.vector_type(8, Type::I16),
        Shape::I32x4 => ctx.vector_type(4, Type::I32),
        Shape::I64x2 => ctx.vector_type(2, Type::I64),
        Shape::F32x4 => ctx.vector_type(4, Type::F32),
        Shape::F64x2 => ctx.vector_type(2, Type::F64),
        _ => shape.storage_type(ctx),
    }
}

/// An instruction that the runtime's function of the same name carries out.
pub struct Service {
    /// The kinds of its `referents`.
    pub referents: &'static [Opcode],
    pub params: &'static [Type],
    pub results: &'static [Type],
}

pub fn service(opcode: Opcode) -> Option<Service> {
    const NUMBER: Type = Type::I32;
    const REFERENCE: Type = Type::I64;
    let (referents, params, results): (&[Opcode], &[Type], &[Type]) = match opcode {
        op::MEMORY_SIZE => (&[], &[], &[NUMBER]),
        op::MEMORY_GROW => (&[], &[NUMBER], &[NUMBER]),
        op::MEMORY_COPY | op::MEMORY_FILL => (&[], &[NUMBER; 3], &[]),
        op::MEMORY_INIT => (&[op::SEGMENT], &[NUMBER; 3], &[]),
        op::DATA_DROP => (&[op::SEGMENT], &[], &[]),
        op::TABLE_SIZE => (&[op::TABLE], &[], &[NUMBER]),
        op::TABLE_GROW => (&[op::TABLE], &[REFERENCE, NUMBER], &[NUMBER]),
        op::TABLE_GET => (&[op::TABLE], &[NUMBER], &[REFERENCE]),
        op::TABLE_SET => (&[op::TABLE], &[NUMBER, REFERENCE], &[]),
        op::TABLE_FILL => (&[op::TABLE], &[NUMBER, REFERENCE, NUMBER], &[]),
        op::TABLE_COPY => (&[op::TABLE, op::TABLE], &[NUMBER; 3], &[]),
        op::TABLE_INIT => (&[op::TABLE, op::ELEMENTS], &[NUMBER; 3], &[]),
        op::ELEM_DROP => (&[op::ELEMENTS], &[], &[]),
        _ => return None,
    };
    Some(Service { referents, params, results })
}
