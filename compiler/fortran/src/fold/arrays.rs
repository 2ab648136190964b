//! Transformational intrinsics on constants.

use super::scalar::{self, binary, compare, constant};
use super::{Evaluator, at, broadcast, elements, integers, shape, subscripts};
use crate::asr::{Base, Expr, Intrinsic, Op, Operator, Program};
use crate::quad::Quad;
use std::cmp::Ordering;

fn is_true(value: &Expr) -> bool {
    value.op == Op::Logical(true)
}

/// Whether an optional mask selects an element.
fn selects(mask: Option<&Expr>, position: &[i64]) -> bool {
    mask.and_then(Expr::present).is_none_or(|mask| at(mask, position).is_some_and(is_true))
}

fn inserted(position: &[i64], dimension: usize, subscript: i64) -> Vec<i64> {
    [&position[..dimension], &[subscript], &position[dimension..]].concat()
}

fn removed(position: &[i64], dimension: usize) -> Vec<i64> {
    [&position[..dimension], &position[dimension + 1..]].concat()
}

/// The zero-based dimension that an optional `DIM` names.
fn dimension(dim: &Expr, rank: usize) -> Option<usize> {
    usize::try_from(dim.present().map_or(Some(1), Expr::as_integer)? - 1).ok().filter(|&at| at < rank)
}

impl Intrinsic {
    /// The result of a reduction of no elements.
    pub fn identity(self, base: Base) -> Option<Expr> {
        use Intrinsic::*;
        let largest = base.largest();
        let op = match (self, base) {
            (All | Any | Parity, _) => Op::Logical(self == All),
            (Maxval, Base::Integer(kind)) => Op::Integer(i128::MIN >> (128 - 8 * u32::from(kind))),
            (Maxval, _) => return scalar::apply(&Op::Negate, base, &[Expr::leaf(largest?, base, Default::default())]),
            (Minval, _) => largest?,
            _ => {
                let number = Expr::integer(i64::from(self == Product) - i64::from(self == Iall), Default::default());
                return scalar::apply(&Op::Convert, base, &[number]);
            }
        };
        Some(constant(op, base))
    }

    /// The scalar operation that a reduction repeats.
    pub fn combiner(self) -> Op {
        use Intrinsic::*;
        match self {
            Product => Op::Binary(Operator::Multiply),
            All => Op::Binary(Operator::And),
            Any => Op::Binary(Operator::Or),
            Parity => Op::Binary(Operator::Neqv),
            Maxval => Op::Intrinsic(Max),
            Minval => Op::Intrinsic(Min),
            Iall => Op::Intrinsic(Iand),
            Iany => Op::Intrinsic(Ior),
            Iparity => Op::Intrinsic(Ieor),
            _ => Op::Binary(Operator::Add),
        }
    }
}

impl Base {
    /// `HUGE`
    pub fn largest(self) -> Option<Op> {
        match self {
            Base::Integer(kind) => Some(Op::Integer(i128::MAX >> (128 - 8 * u32::from(kind)))),
            Base::Real(4) => Some(Op::Real(f32::MAX.into())),
            Base::Real(8) => Some(Op::Real(f64::MAX)),
            Base::Real(_) => Some(Op::Quad(Quad::MAX)),
            _ => None,
        }
    }
}

impl Evaluator<'_> {
    pub(super) fn transform(&mut self, intrinsic: Intrinsic, like: &Expr, args: &[Expr]) -> Option<Expr> {
        use Intrinsic::*;
        let (array, base) = (&args[0], like.ty.base);
        let extents = shape(array);
        match intrinsic {
            Reduce => None,
            Trim | Repeat => scalar::apply(&like.op, base, args),
            _ if intrinsic.is_reduction() || intrinsic.is_location() => self.reduce(intrinsic, like, args),
            Transpose => self.generate(like, vec![extents[1], extents[0]], |_, _, p| at(array, &[p[1], p[0]]).cloned()),
            Spread => {
                let along = dimension(&args[1], extents.len() + 1)?;
                let shape = inserted(extents, along, args[2].as_integer()?.max(0));
                self.generate(like, shape, |_, _, position| at(array, &removed(position, along)).cloned())
            }
            Reshape => {
                let shape = integers(&args[1])?;
                let order = args[3].present().map_or(Some((1..=shape.len() as i64).collect()), integers)?;
                let pad = args[2].present().map_or(&[][..], elements);
                self.generate(like, shape.clone(), |_, _, position| {
                    let step =
                        |index: i64, &d: &i64| Some(index * shape.get(d as usize - 1)? + position[d as usize - 1]);
                    let index = order.iter().rev().filter(|&&d| d > 0).try_fold(0, step)? as usize;
                    let padding = || pad.get((index - elements(array).len()).checked_rem(pad.len())?);
                    elements(array).get(index).or_else(padding).cloned()
                })
            }
            Pack => {
                let chosen = elements(array)
                    .iter()
                    .enumerate()
                    .filter(|(index, _)| broadcast(&args[1], *index).is_some_and(is_true));
                let mut chosen: Vec<&Expr> = chosen.map(|(_, element)| element).collect();
                chosen.extend(args[2].present().map_or(&[][..], elements).iter().skip(chosen.len()));
                self.generate(like, vec![chosen.len() as i64], |_, index, _| Some(chosen[index].clone()))
            }
            Unpack => {
                let mut next = elements(array).iter();
                self.generate(like, shape(&args[1]).to_vec(), |_, index, _| {
                    if is_true(&elements(&args[1])[index]) { next.next() } else { broadcast(&args[2], index) }.cloned()
                })
            }
            Cshift | Eoshift => {
                let along = dimension(args.last()?, extents.len())?;
                let blank = match base {
                    Base::Character(_) => {
                        scalar::fit_text(constant(Op::Text([].into()), base), self.program.known_length(array))
                    }
                    _ => base
                        .kind()
                        .and_then(|_| from_bytes(self.program, base, &[0; 32][..self.program.size_of(base) as usize])),
                };
                self.generate(like, extents.to_vec(), |_, _, position| {
                    let rest = removed(position, along);
                    let mut source = position[along].checked_add(at(&args[1], &rest)?.as_integer()?)?;
                    if intrinsic == Cshift {
                        source = source.rem_euclid(extents[along]);
                    }
                    at(array, &inserted(&rest, along, source))
                        .or_else(|| at(args[2].present().or(blank.as_ref())?, &rest))
                        .cloned()
                })
            }
            Matmul => {
                let (right, inner) = (&args[1], *extents.last()?);
                let shape = [&extents[..extents.len() - 1], &shape(right)[1..]].concat();
                let (multiply, sum) = if base.is_logical() { (Operator::And, Any) } else { (Operator::Multiply, Sum) };
                self.generate(like, shape, |this, _, position| {
                    this.spend(inner)?;
                    let (row, column) = position.split_at(extents.len() - 1);
                    (0..inner).try_fold(sum.identity(base)?, |total, k| {
                        let term =
                            binary(multiply, at(array, &[row, &[k]].concat())?, at(right, &[&[k], column].concat())?)?;
                        scalar::apply(&sum.combiner(), base, &[total, constant(term, base)])
                    })
                })
            }
            Transfer => {
                let program = self.program;
                let mut bytes = program.constant_bytes(array);
                let length = if base.is_character() { program.known_length(&args[1])? } else { 1 };
                let size = length as usize * program.size_of(base) as usize;
                let count = args[2].as_integer().unwrap_or(bytes.len().div_ceil(size.max(1)) as i64);
                self.spend(count.checked_mul(size as i64)?)?;
                bytes.resize(bytes.len().max(size * count.max(1) as usize), 0);
                let shape = if like.ty.rank == 0 { Vec::new() } else { vec![count] };
                self.generate(like, shape, |_, index, _| from_bytes(program, base, &bytes[index * size..][..size]))
            }
            _ => None,
        }
    }

    fn reduce(&mut self, intrinsic: Intrinsic, like: &Expr, args: &[Expr]) -> Option<Expr> {
        let (array, base) = (&args[0], like.ty.base);
        let extents = shape(array);
        let along = match args[1].present() {
            Some(dim) => Some(dimension(dim, extents.len())?),
            None => None,
        };
        // The positions that one element of the result combines.
        let lane = |rest: &[i64]| -> Vec<Vec<i64>> {
            let all: Vec<_> = match along {
                Some(along) => (0..extents[along]).map(|subscript| inserted(rest, along, subscript)).collect(),
                None => (0..elements(array).len() as i64).map(|index| subscripts(extents, index)).collect(),
            };
            all.into_iter().filter(|position| selects(args.get(2), position)).collect()
        };
        let outer = along.map_or(Vec::new(), |along| removed(extents, along));
        if intrinsic.is_reduction() {
            return self.generate(like, outer, |_, _, rest| {
                let value = |position: Vec<i64>| match intrinsic {
                    Intrinsic::Count => scalar::apply(&Op::Convert, base, std::slice::from_ref(at(array, &position)?)),
                    _ => at(array, &position).cloned(),
                };
                let mut values = lane(rest).into_iter().map(value);
                let first = values.next().unwrap_or_else(|| intrinsic.identity(base))?;
                values.try_fold(first, |total, value| scalar::apply(&intrinsic.combiner(), base, &[total, value?]))
            });
        }
        let locate = |rest: &[i64]| {
            let mut lane = lane(rest);
            if is_true(&args[3]) {
                lane.reverse();
            }
            let wanted = Some(if intrinsic == Intrinsic::Maxloc { Ordering::Greater } else { Ordering::Less });
            let beats =
                |a: &[i64], b: &[i64]| at(array, a).zip(at(array, b)).is_some_and(|(a, b)| compare(a, b) == wanted);
            match intrinsic {
                Intrinsic::Locate => lane.into_iter().find(|position| at(array, position).is_some_and(is_true)),
                _ => lane.into_iter().reduce(|best, next| if beats(&next, &best) { next } else { best }),
            }
        };
        let number = |found: &Option<Vec<i64>>, dimension: usize| {
            Some(constant(Op::Integer(found.as_ref().map_or(0, |found| found[dimension] + 1).into()), base))
        };
        match along {
            Some(along) => self.generate(like, outer, |_, _, rest| number(&locate(rest), along)),
            None => {
                let found = locate(&[]);
                self.generate(like, vec![extents.len() as i64], |_, index, _| number(&found, index))
            }
        }
    }
}

/// The scalar constant that has these bytes.
pub fn from_bytes(program: &Program, base: Base, bytes: &[u8]) -> Option<Expr> {
    let bits = |bytes: &[u8]| bytes.iter().rev().fold(0u128, |bits, &byte| bits << 8 | u128::from(byte));
    // A signalling NaN would not survive being held as an `f64`.
    let real = |bytes: &[u8]| match bytes.len() {
        4 => Some(f32::from_bits(bits(bytes) as u32))
            .filter(|x| !x.is_nan() || x.to_bits() << 1 == 0xff80_0000)
            .map(f64::from),
        _ => Some(f64::from_bits(bits(bytes) as u64)),
    };
    let op = match base {
        Base::Integer(_) => Op::Integer(bits(bytes) as i128),
        Base::Logical(_) => Op::Logical((bits(bytes) <= 1).then_some(bits(bytes) == 1)?),
        Base::Real(16) => Op::Quad(Quad(bits(bytes))),
        Base::Complex(16) => Op::complex_quad(Quad(bits(&bytes[..16])), Quad(bits(bytes.get(16..)?))),
        Base::Real(_) => Op::Real(real(bytes)?),
        Base::Complex(kind) => Op::Complex(real(&bytes[..kind.into()])?, real(&bytes[kind.into()..])?),
        Base::Character(_) => Op::Text(bytes.into()),
        Base::Derived(id) => {
            let component = |(&id, &offset): (&crate::asr::VarId, &u64)| {
                let component =
                    Some(&program[id]).filter(|component| component.ty.rank == 0 && !component.is_indirect())?;
                from_bytes(
                    program,
                    component.ty.base,
                    &bytes[offset as usize..][..program.storage_size(component)? as usize],
                )
            };
            let args =
                program[id].components.iter().zip(&program.layout(id).offsets).map(component).collect::<Option<_>>()?;
            return Some(Expr::new(Op::Structure, base.scalar(), Default::default(), args));
        }
        _ => return None,
    };
    Some(constant(op, base))
}
