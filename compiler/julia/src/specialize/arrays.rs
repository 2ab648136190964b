//! Arrays, ranges and tuples: making them, their sizes, and their elements.

use super::calls::Primitives;
use super::flow::Emitter;
use super::numbers::promoted;
use super::pattern::Pattern;
use super::types::{Number, Type, Typed};
use crate::Checked;
use terrace_dialects::{Build, IntPredicate, arith, key};
use terrace_ir::{self as ir, Value, Values};

type Outcome = Checked<Option<Typed>>;

pub const PRIMITIVES: Primitives = &[
    ("length size ndims", measure),
    ("getindex", get),
    ("setindex!", set),
    (":", range),
    ("_start step _stop", |_, name, arguments| {
        let [Typed { ty: Type::Range { .. }, parts }] = arguments else { return Ok(None) };
        Ok(["_start", "step", "_stop"]
            .iter()
            .position(|&known| known == name)
            .map(|at| Typed::number(Number::INT, parts[at])))
    }),
    ("_vector", |this, _, elements| match promoted(elements) {
        Some(element) => vector(this, element, elements),
        None if elements.is_empty() => this.unsupported("empty arrays with no element type"),
        None => this.unsupported("arrays of anything but numbers, and concatenations,"),
    }),
    ("_reshape", |_, _, arguments| {
        let [Typed { ty: Type::Array(element, _), parts }, Typed { ty: Type::Tuple(types), parts: extents }] =
            arguments
        else {
            return Ok(None);
        };
        let shaped = Typed {
            ty: Type::Array(*element, types.len()),
            parts: parts[..1].iter().chain(extents).copied().collect(),
        };
        Ok((!types.is_empty() && types.iter().all(|ty| *ty == Type::INT)).then_some(shaped))
    }),
];

/// Elements of different types never overlap.
fn alias_class(element: Number) -> u8 {
    1 + element.bits().ilog2() as u8 + if element.is_float() { 7 } else { 0 }
}

/// The values of integers as `Int`s. Gives nothing, and writes nothing, if any is of another type.
fn integers(this: &mut Emitter, values: &[Typed]) -> Option<Values> {
    values.iter().all(|value| matches!(value.ty, Type::Number(Number::Int { .. }))).then_some(())?;
    values.iter().map(|value| this.converted(value, Number::INT)).collect()
}

/// Calls a type: `Float32(x)`, or `Matrix{T}(undef, rows, columns)`.
pub fn construct(this: &mut Emitter, ty: &Pattern, arguments: &[Typed]) -> Outcome {
    match (ty, arguments) {
        (
            Pattern::Array { element, rank, is_abstract: false },
            [Typed { ty: Type::Uninitialized, .. }, extents @ ..],
        ) => {
            let Some(number) = element.concrete().and_then(|ty| ty.number()) else {
                return this.unsupported(format_args!("arrays whose elements are of the type {element}"));
            };
            let extents = if let [tuple @ Typed { ty: Type::Tuple(_), .. }] = extents {
                tuple.members(this.b.ctx)
            } else {
                extents.to_vec()
            };
            let fits = !extents.is_empty() && rank.is_none_or(|rank| rank == extents.len());
            Ok(fits.then(|| integers(this, &extents)).flatten().map(|extents| allocate(this, number, &extents)))
        }
        (_, [value]) => Ok(ty
            .concrete()
            .and_then(|ty| ty.number())
            .and_then(|to| Some(Typed::number(to, this.converted(value, to)?)))),
        _ => Ok(None),
    }
}

/// The runtime multiplies the extents, so that no product can overflow unseen.
fn allocate(this: &mut Emitter, element: Number, extents: &[Value]) -> Typed {
    let mut bytes = this.b.int(ir::Type::I64, element.bits().div_ceil(8));
    for &extent in &extents[1..] {
        bytes = this.runtime("size", &[bytes, extent], &[ir::Type::I64])[0];
    }
    let place = this.program.support.message(&mut this.b, this.program.sources, "");
    let mut parts = this.runtime("new", &[bytes, extents[0], place], &[ir::Type::PTR]);
    this.own(&parts);
    parts.extend(extents.iter().copied());
    Typed { ty: Type::Array(element, extents.len()), parts }
}

fn vector(this: &mut Emitter, element: Number, values: &[Typed]) -> Outcome {
    let count = this.b.int(ir::Type::I64, values.len() as u64);
    let array = allocate(this, element, &[count]);
    for (position, value) in (0..).zip(values) {
        let Some(value) = this.converted(value, element) else { return Ok(None) };
        let address = this.b.offset(array.parts[0], position * i64::from(element.bits().div_ceil(8)));
        this.b.store_in(alias_class(element), value, address);
    }
    Ok(Some(array))
}

fn range(this: &mut Emitter, _: &str, arguments: &[Typed]) -> Outcome {
    let parts = match (promoted(arguments), arguments.len()) {
        (Some(Number::INT), 2 | 3) => {
            arguments.iter().map(|bound| this.converted(bound, Number::INT)).collect::<Option<Values>>()
        }
        (Some(other), 2 | 3) => return this.unsupported(format_args!("ranges of {other}")),
        _ => None,
    };
    let Some(mut parts) = parts else { return Ok(None) };
    let has_step = parts.len() == 3;
    if has_step {
        this.check("ArgumentError: step cannot be zero", |b| b.cmpi_imm(IntPredicate::Eq, parts[1], 0));
    } else {
        parts.insert(1, this.b.int(ir::Type::I64, 1));
    }
    Ok(Some(Typed { ty: Type::Range { has_step }, parts }))
}

fn product(this: &mut Emitter, extents: &[Value]) -> Value {
    extents[1..].iter().fold(extents[0], |all, &extent| this.b.binary_nsw(arith::MULI, all, extent))
}

fn extents(this: &mut Emitter, value: &Typed) -> Option<Values> {
    let b = &mut this.b;
    match (&value.ty, &value.parts[..]) {
        (Type::Array(..), [_, extents @ ..]) => Some(extents.into()),
        (&Type::Range { has_step }, &[start, step, stop]) => {
            let (distance, step) =
                (b.binary(arith::SUBI, stop, start), if has_step { step } else { b.int(ir::Type::I64, 1) });
            let reach = b.binary(arith::ADDI, distance, step);
            let count = if has_step { b.binary(arith::DIVSI, reach, step) } else { reach };
            Some(Values::from([b.binary_imm(arith::MAXSI, count, 0)]))
        }
        _ => None,
    }
}

fn measure(this: &mut Emitter, name: &str, arguments: &[Typed]) -> Outcome {
    if let ("length", [Typed { ty: Type::Tuple(members), .. }]) = (name, arguments) {
        return Ok(Some(this.integer(members.len() as i64)));
    }
    let Some(extents) = arguments.first().and_then(|array| extents(this, array)) else { return Ok(None) };
    let numbers: Vec<Typed> = extents.iter().map(|&extent| Typed::number(Number::INT, extent)).collect();
    Ok(match (name, &arguments[1..]) {
        ("length", []) => Some(Typed::number(Number::INT, product(this, &extents))),
        ("ndims", []) => Some(this.integer(extents.len() as i64)),
        ("size", []) => Some(Typed::compound(Type::Tuple, &numbers)),
        ("size", [dimension]) => {
            this.known_integer(dimension).and_then(|known| numbers.get(usize::try_from(known - 1).ok()?).cloned())
        }
        _ => None,
    })
}

/// The distance of an index from the first, which is checked against `extent`.
fn offset(this: &mut Emitter, index: Value, extent: Value) -> Value {
    let one = this.b.int(ir::Type::I64, 1);
    let offset = this.b.binary_nsw(arith::SUBI, index, one);
    if this.program.checks {
        let (is_outside, program) = (this.b.cmpi(IntPredicate::Uge, offset, extent), &mut *this.program);
        this.b.trap_if(is_outside, |b| {
            let text = program.support.message(b, program.sources, "BoundsError");
            program.support.call(b, "_terrace_index_error", &[text, index, one, extent], &[], &[key::NO_RETURN]);
        });
    }
    offset
}

/// One index runs through all elements.
fn address(this: &mut Emitter, array: &Typed, element: Number, indices: &[Typed]) -> Option<Value> {
    let extents = &array.parts[1..];
    let indices = (indices.len() == extents.len() || indices.len() == 1).then(|| integers(this, indices))??;
    let extents = if indices.len() == 1 { &[product(this, extents)] } else { extents };
    let offsets: Values = indices.iter().zip(extents).map(|(&index, &extent)| offset(this, index, extent)).collect();
    let (&last, earlier) = offsets.split_last()?;
    let position = earlier.iter().zip(extents).rev().fold(last, |outer, (&offset, &extent)| {
        let start = this.b.binary_nsw(arith::MULI, outer, extent);
        this.b.binary_nsw(arith::ADDI, start, offset)
    });
    Some(this.b.index(array.parts[0], element.machine(this.b.ctx), position))
}

fn get(this: &mut Emitter, _: &str, arguments: &[Typed]) -> Outcome {
    let Some((whole, indices)) = arguments.split_first() else { return Ok(None) };
    match (&whole.ty, indices) {
        (&Type::Array(element, _), _) => Ok(address(this, whole, element, indices).map(|address| {
            Typed::number(element, this.b.load_in(alias_class(element), element.machine(this.b.ctx), address))
        })),
        (Type::Singleton(pattern), _) => match pattern.concrete().and_then(|ty| ty.number()) {
            Some(element) => vector(this, element, indices),
            None => this.unsupported(format_args!("arrays whose elements are of the type {pattern}")),
        },
        (Type::Tuple(members), [index]) if let Some(known) = this.known_integer(index) => {
            match usize::try_from(known - 1).ok().filter(|&at| at < members.len()) {
                Some(at) => Ok(Some(whole.members(this.b.ctx).remove(at))),
                None => this.error(format!("a tuple of {} values has none at {known}", members.len())),
            }
        }
        (Type::Tuple(members), [_]) if let Some(index) = integers(this, indices) => {
            let (count, members) = (this.b.int(ir::Type::I64, members.len() as u64), whole.members(this.b.ctx));
            let offset = offset(this, index[0], count);
            this.select(offset, members.len(), |_, at| Ok(members[at].clone())).map(Some)
        }
        (&Type::Range { has_step }, [_])
            if let (Some(index), Some(extents)) = (integers(this, indices), extents(this, whole)) =>
        {
            let offset = offset(this, index[0], extents[0]);
            let distance = if has_step { this.b.binary_nsw(arith::MULI, offset, whole.parts[1]) } else { offset };
            Ok(Some(Typed::number(Number::INT, this.b.binary_nsw(arith::ADDI, whole.parts[0], distance))))
        }
        _ => Ok(None),
    }
}

fn set(this: &mut Emitter, _: &str, arguments: &[Typed]) -> Outcome {
    let [array @ Typed { ty: Type::Array(element, _), .. }, value, indices @ ..] = arguments else { return Ok(None) };
    let Some((value, address)) =
        this.converted(value, *element).and_then(|value| Some((value, address(this, array, *element, indices)?)))
    else {
        return Ok(None);
    };
    this.b.store_in(alias_class(*element), value, address);
    Ok(Some(array.clone()))
}
