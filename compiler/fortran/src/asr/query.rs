//! What is known of an expression before it runs.

use super::{Base, Class, Expr, Flags, Intrinsic, Op, Operator, ProcId, Program, Type, TypeId, Variable};

/// The extent of each dimension, where it is a constant.
pub type KnownShape = Vec<Option<i64>>;

fn range_count(start: i64, end: i64, step: i64) -> Option<i64> {
    Some(end.checked_sub(start)?.checked_add(step)?.checked_div(step)?.max(0))
}

impl Program {
    /// The interface of the procedure that a `Call` calls.
    pub fn callee(&self, call: &Expr) -> Option<ProcId> {
        match (&call.op, call.args.first()?.ty.base) {
            (Op::Call, Base::Procedure(id)) => Some(id),
            _ => None,
        }
    }

    /// The variable, component or function result that declares what `expr` is as a whole.
    pub fn declaration(&self, expr: &Expr) -> Option<&Variable> {
        expr.whole().or_else(|| self[self.callee(expr)?].result).map(|id| &self[id])
    }

    pub fn has(&self, expr: &Expr, any: Flags) -> bool {
        self.declaration(expr).is_some_and(|variable| variable.is(any))
    }

    /// Whether it designates storage: a variable, a part of one, or the target of a function's pointer result.
    pub fn is_variable(&self, expr: &Expr) -> bool {
        expr.parts().last().is_some_and(|root| match root.op {
            Op::Variable(id) => !self[id].is(Flags::PARAMETER),
            _ => root.op == Op::Call && self.has(root, Flags::POINTER),
        })
    }

    /// Whether it applies a scalar operation to each element of its array operands.
    pub fn is_elemental(&self, expr: &Expr) -> bool {
        match expr.op {
            Op::Binary(_) | Op::Negate | Op::Not | Op::Convert | Op::Parentheses | Op::Let => true,
            Op::Intrinsic(intrinsic) => intrinsic.class() == Class::Elemental,
            _ => self.callee(expr).is_some_and(|callee| self[callee].is(Flags::ELEMENTAL)),
        }
    }

    pub fn extends(&self, child: TypeId, ancestor: TypeId) -> bool {
        std::iter::successors(Some(child), |&id| self[id].parent).any(|id| id == ancestor)
    }

    pub fn known_size(&self, expr: &Expr) -> Option<i64> {
        self.known_shape(expr).into_iter().try_fold(1i64, |size, extent| size.checked_mul(extent?))
    }

    pub fn known_shape(&self, expr: &Expr) -> KnownShape {
        match expr.ty.rank {
            0 => Vec::new(),
            Type::ASSUMED_RANK => vec![None],
            rank => self
                .array_shape(expr)
                .filter(|shape| shape.len() == usize::from(rank))
                .unwrap_or(vec![None; rank.into()]),
        }
    }

    fn array_shape(&self, expr: &Expr) -> Option<KnownShape> {
        let args = &expr.args;
        if self.is_elemental(expr) {
            let shapes = args.iter().filter(|arg| arg.ty.rank > 0).map(|arg| self.known_shape(arg));
            return shapes.reduce(|known, other| known.iter().zip(other).map(|(a, b)| a.or(b)).collect());
        }
        Some(match &expr.op {
            Op::Table(table) => table.shape.iter().copied().map(Some).collect(),
            Op::Element
                if args[0].whole().is_none() || args[1..].iter().any(|s| s.op == Op::Range || s.ty.rank > 0) =>
            {
                let sections = args[1..].iter().enumerate().filter(|(_, s)| s.op == Op::Range || s.ty.rank > 0);
                sections.map(|(dimension, subscript)| self.section_extent(&args[0], dimension, subscript)).collect()
            }
            Op::Element => self.known_shape(&args[0].args[0]),
            Op::Component(_) | Op::Substring | Op::RealPart | Op::ImaginaryPart if args[0].ty.rank > 0 => {
                self.known_shape(&args[0])
            }
            Op::Array => vec![self.item_count(&args[1..])],
            Op::Intrinsic(intrinsic) => self.intrinsic_shape(*intrinsic, args)?,
            _ => {
                let extent = |range: &Expr| range_count(range.args[0].as_integer()?, range.args[1].as_integer()?, 1);
                self.declaration(expr)?.bounds.iter().map(extent).collect()
            }
        })
    }

    fn section_extent(&self, array: &Expr, dimension: usize, subscript: &Expr) -> Option<i64> {
        if subscript.op != Op::Range {
            return self.known_size(subscript);
        }
        let bound = |side: usize| match subscript.args[side].present() {
            Some(given) => given.as_integer(),
            None => self[array.whole()?].bounds.get(dimension)?.args[side].as_integer(),
        };
        range_count(bound(0)?, bound(1)?, subscript.args[2].present().map_or(Some(1), Expr::as_integer)?)
    }

    /// How many values the items of an array constructor give.
    pub fn item_count(&self, items: &[Expr]) -> Option<i64> {
        let count = |item: &Expr| {
            let (Op::ImpliedDo, [_, start, end, step, inner @ ..]) = (&item.op, &item.args[..]) else {
                return self.known_size(item);
            };
            let trips =
                range_count(start.as_integer()?, end.as_integer()?, step.present().map_or(Some(1), Expr::as_integer)?);
            trips?.checked_mul(self.item_count(inner)?)
        };
        items.iter().try_fold(0i64, |total, item| total.checked_add(count(item)?))
    }

    /// The rank of an inquiry or transformation, if those of its arguments fit each other.
    pub fn result_rank(&self, intrinsic: Intrinsic, args: &[Expr]) -> Option<u8> {
        use Intrinsic::*;
        let rank = args[0].ty.rank;
        let rank_of = |index: usize| args.get(index).map_or(0, |arg| arg.ty.rank);
        let has_dim = args.get(1).is_some_and(|dim| !dim.is_absent());
        let (fits, result) = match intrinsic {
            Shape | Lbound | Ubound => (true, (!has_dim).into()),
            _ if intrinsic.is_reduction() || intrinsic.is_location() => {
                ([0, rank].contains(&rank_of(2)), if has_dim { rank - 1 } else { intrinsic.is_location().into() })
            }
            Matmul => (rank.max(rank_of(1)) == 2, rank + rank_of(1) - 2),
            Transpose => (rank == 2, 2),
            Reshape => (
                rank_of(1) == 1 && rank_of(3) <= 1,
                self.known_size(&args[1]).filter(|count| (1..=Type::MAX_RANK.into()).contains(count))? as u8,
            ),
            Spread => (rank < Type::MAX_RANK, rank + 1),
            Pack => ([0, rank].contains(&rank_of(1)) && rank_of(2) <= 1, 1),
            Unpack => (rank == 1 && [0, rank_of(1)].contains(&rank_of(2)), rank_of(1)),
            Cshift | Eoshift => (args[1..].iter().all(|other| [0, rank - 1].contains(&other.ty.rank)), rank),
            Transfer => (true, (rank_of(1) > 0 || !args[2].is_absent()).into()),
            MoveAlloc => (rank == rank_of(1), 0),
            PointAt => ((rank_of(1) > 0) != args[2].is_absent(), 0),
            _ => (true, 0),
        };
        fits.then_some(result)
    }

    fn intrinsic_shape(&self, intrinsic: Intrinsic, args: &[Expr]) -> Option<KnownShape> {
        use Intrinsic::*;
        let mut shape = self.known_shape(&args[0]);
        let dim = || usize::try_from(args[1].as_integer()? - 1).ok();
        match intrinsic {
            Shape | Lbound | Ubound if args[0].ty.rank == Type::ASSUMED_RANK => return None,
            Shape | Lbound | Ubound => return Some(vec![Some(args[0].ty.rank.into())]),
            _ if intrinsic.is_location() && args[1].is_absent() => return Some(vec![Some(args[0].ty.rank.into())]),
            _ if intrinsic.is_location() || intrinsic.is_reduction() => {
                shape.remove(dim().filter(|&at| at < shape.len())?);
            }
            Transpose => shape.reverse(),
            Matmul => {
                shape.pop();
                shape.extend(self.known_shape(&args[1]).get(1));
            }
            Spread => shape.insert(dim().filter(|&at| at <= shape.len())?, args[2].as_integer().map(|n| n.max(0))),
            Reshape => match &args[1].op {
                Op::Table(table) => return Some(table.elements.iter().map(Expr::as_integer).collect()),
                _ => return None,
            },
            Cshift | Eoshift => {}
            Unpack => return Some(self.known_shape(&args[1])),
            Transfer => return Some(vec![args[2].as_integer()]),
            _ => return None,
        }
        Some(shape)
    }

    /// The length of a character expression.
    pub fn known_length(&self, expr: &Expr) -> Option<i64> {
        use Intrinsic::*;
        let args = &expr.args;
        match &expr.op {
            Op::Text(bytes) => Some(bytes.len() as i64 / i64::from(expr.ty.base.kind()?)),
            Op::Table(table) => Some(table.length),
            Op::Element | Op::Parentheses | Op::Convert | Op::Let => self.known_length(&args[0]),
            Op::Substring => {
                let start = args[1].present().map_or(Some(1), Expr::as_integer)?;
                range_count(start, args[2].present().map_or_else(|| self.known_length(&args[0]), Expr::as_integer)?, 1)
            }
            Op::Binary(Operator::Concat) => self.known_length(&args[0])?.checked_add(self.known_length(&args[1])?),
            Op::Array | Op::TypeSpec if !args[0].is_absent() => Some(args[0].as_integer()?.max(0)),
            Op::Array => self.known_length(args.get(1)?),
            Op::ImpliedDo => self.known_length(args.get(4)?),
            Op::Intrinsic(Char) => Some(1),
            Op::Intrinsic(Transfer) => self.known_length(&args[1]),
            Op::Intrinsic(Repeat) => self.known_length(&args[0])?.checked_mul(args[1].as_integer()?),
            Op::Intrinsic(Max | Min) => Some(self.known_length(&args[0])?.max(self.known_length(&args[1])?)),
            Op::Intrinsic(Trim) => None,
            Op::Intrinsic(_) => self.known_length(&args[0]),
            _ => Some(self.declaration(expr)?.length.as_integer()?.max(0)),
        }
    }

    /// A type as Fortran spells it, for messages.
    pub fn describe(&self, base: Base) -> String {
        let (word, default) = match base {
            Base::Integer(_) => ("integer", 4),
            Base::Real(_) => ("real", 4),
            Base::Complex(_) => ("complex", 4),
            Base::Logical(_) => ("logical", 4),
            Base::Character(1) => ("character", 1),
            Base::Character(kind) => return format!("character(kind={kind})"),
            Base::Derived(id) => return format!("type({})", self[id].name),
            Base::Class(id) => return format!("class({})", self[id].name),
            Base::Unlimited => return "class(*)".to_owned(),
            Base::Assumed => return "type(*)".to_owned(),
            Base::Procedure(_) => return "a procedure".to_owned(),
            Base::None => return "typeless".to_owned(),
        };
        base.kind().filter(|&kind| kind != default).map_or(word.to_owned(), |kind| format!("{word}({kind})"))
    }

    /// A designator without its subscripts, for messages: `grid%cells`.
    pub fn designator_name(&self, expr: &Expr) -> String {
        let mut names: Vec<&str> = expr.parts().filter_map(|part| Some(&*self.declaration(part)?.name)).collect();
        names.reverse();
        names.join("%")
    }
}
