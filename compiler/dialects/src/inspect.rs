//! Reads the attributes and idioms of the dialects out of a verified body.

use crate::{Linkage, arith, func, key, llvm};
use smallvec::SmallVec;
use terrace_ir::*;

/// What a `getelementptr` adds to its base: a constant, and each index times its scale in bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PointerOffset {
    pub constant: i64,
    /// An index is signed, and may be narrower or wider than a pointer.
    pub scaled: SmallVec<(Value, i64), 2>,
}

pub trait Inspect {
    fn body(&self) -> &Body;

    /// The number that a constant of either dialect gives, if it is a scalar.
    #[inline]
    fn constant(&self, ctx: &Context, value: Value) -> Option<AttrKind> {
        let (body, op) = (self.body(), self.body().defining_op(value)?);
        if !matches!(body.opcode(op), arith::CONSTANT | llvm::CONSTANT) {
            return None;
        }
        let attr = body.attr(op, key::VALUE)?;
        match *ctx.attr_kind(attr) {
            AttrKind::Int(value, ty) => Some(AttrKind::Int(value, ty)),
            AttrKind::Float(bits, ty) => Some(AttrKind::Float(bits, ty)),
            _ => None,
        }
    }

    /// The value of a scalar integer constant, sign-extended: `true` is -1.
    #[inline]
    fn constant_int(&self, ctx: &Context, value: Value) -> Option<i128> {
        if let AttrKind::Int(value, _) = self.constant(ctx, value)? { Some(value) } else { None }
    }

    /// The value of an `f32` or `f64` constant.
    fn constant_float(&self, ctx: &Context, value: Value) -> Option<f64> {
        match self.constant(ctx, value)? {
            AttrKind::Float(bits, Type::F32) => Some(f32::from_bits(bits as u32).into()),
            AttrKind::Float(bits, Type::F64) => Some(f64::from_bits(bits as u64)),
            _ => None,
        }
    }

    fn flag(&self, op: Op, key: Symbol) -> bool {
        self.body().attr(op, key).is_some()
    }

    fn int_attr(&self, ctx: &Context, op: Op, key: Symbol) -> Option<i64> {
        Some(ctx.as_int(self.body().attr(op, key)?)? as i64)
    }

    fn symbol_attr(&self, ctx: &Context, op: Op, key: Symbol) -> Option<Symbol> {
        ctx.as_symbol(self.body().attr(op, key)?)
    }

    /// A type attribute that the op's table requires.
    fn type_attr(&self, ctx: &Context, op: Op, key: Symbol) -> Type {
        self.body().attr(op, key).and_then(|attr| ctx.as_type(attr)).expect("the op has that type attribute")
    }

    fn ints_attr<'c>(&self, ctx: &'c Context, op: Op, key: Symbol) -> &'c [i64] {
        self.body().attr(op, key).and_then(|attr| ctx.as_ints(attr)).unwrap_or_default()
    }

    /// A map or set that the op's table requires.
    fn map_attr<'c>(&self, ctx: &'c Context, op: Op, key: Symbol) -> &'c AffineMap {
        self.body().attr(op, key).and_then(|attr| ctx.as_map(attr)).expect("the op has that map")
    }

    /// The attributes of one parameter (`key::ARG_ATTRS`) or result (`key::RES_ATTRS`) of a function or an indirect call.
    fn position_attrs<'c>(&self, ctx: &'c Context, op: Op, key: Symbol, index: usize) -> &'c [(Symbol, Attr)] {
        self.body().attr(op, key).and_then(|list| ctx.as_dict(*ctx.as_array(list)?.get(index)?)).unwrap_or_default()
    }

    fn param_attr(&self, ctx: &Context, op: Op, index: usize, key: Symbol) -> Option<Attr> {
        self.position_attrs(ctx, op, key::ARG_ATTRS, index).iter().find(|entry| entry.0 == key).map(|entry| entry.1)
    }

    /// Whether the root is a function of either dialect.
    fn is_function(&self) -> bool {
        matches!(self.body().opcode(self.body().root()), func::FUNC | llvm::FUNC)
    }

    /// Whether the root is a function or a global that is defined elsewhere.
    fn is_declaration(&self) -> bool {
        let body = self.body();
        body.top_blocks().is_empty()
            && !self.flag(body.root(), key::VALUE)
            && !self.flag(body.root(), key::INITIAL_VALUE)
            && {
                !matches!(body.opcode(body.root()), llvm::GLOBAL)
                    || matches!(
                        llvm::LINKAGES[usize::from(body.small_attr(body.root(), key::LINKAGE))],
                        "external" | "extern_weak"
                    )
            }
    }

    fn function_type(&self, ctx: &Context) -> Type {
        self.type_attr(ctx, self.body().root(), key::FUNCTION_TYPE)
    }

    /// Who can see the root. A declaration is always public.
    fn linkage(&self, ctx: &Context) -> Linkage {
        let (body, root) = (self.body(), self.body().root());
        let is_hidden =
            self.symbol_attr(ctx, root, key::SYM_VISIBILITY).is_some_and(|visibility| ctx.name(visibility) != "public");
        match body.small_attr(root, key::LINKAGE) {
            _ if self.is_declaration() => Linkage::Public,
            0 if self.flag(root, key::WEAK) => Linkage::Weak,
            0 if !is_hidden => Linkage::Public,
            0..=2 => Linkage::Private,
            _ => Linkage::Weak,
        }
    }

    /// The function that a direct call names.
    fn callee(&self, ctx: &Context, op: Op) -> Option<Symbol> {
        self.symbol_attr(ctx, op, key::CALLEE)
    }

    /// The arguments of a call, without the pointer that an indirect one starts with.
    fn call_args(&self, op: Op) -> &[Value] {
        &self.body().operands(op)[usize::from(!self.flag(op, key::CALLEE))..]
    }

    /// The values of a switch's cases, which are those of its edges after the first.
    fn case_values(&self, ctx: &Context, op: Op) -> Vec<i128> {
        let elements = self.body().attr(op, key::CASE_VALUES).into_iter().flat_map(|values| ctx.dense_elements(values));
        elements.filter_map(|element| if let AttrKind::Int(value, _) = element { Some(value) } else { None }).collect()
    }

    /// The block of a structured loop.
    fn loop_body(&self, op: Op) -> Block {
        self.body().entry(op, 0).expect("a loop has a body")
    }

    /// What a `getelementptr` adds to its base. Indices that are constants are counted into the constant part.
    fn pointer_offset(&self, ctx: &Context, gep: Op) -> PointerOffset {
        let (mut offset, mut ty) = (PointerOffset::default(), self.type_attr(ctx, gep, key::ELEM_TYPE));
        let mut dynamic = self.body().operands(gep)[1..].iter();
        for (level, &index) in self.ints_attr(ctx, gep, key::RAW_CONSTANT_INDICES).iter().enumerate() {
            if level > 0 && matches!(ctx.kind(ty), TypeKind::Struct { .. }) {
                offset.constant = offset.constant.wrapping_add(ctx.offset_of(ty, index as usize) as i64);
                ty = ctx.member(ty, index).expect("the index selects a field");
                continue;
            }
            ty = if level > 0 { ctx.element(ty) } else { ty };
            let scale = ctx.size_of(ty) as i64;
            let value = (index == llvm::DYNAMIC_INDEX)
                .then(|| self.body().resolve(*dynamic.next().expect("the index has an operand")));
            match value.map(|value| self.constant_int(ctx, value).ok_or(value)).unwrap_or(Ok(index.into())) {
                Ok(constant) => offset.constant = offset.constant.wrapping_add((constant as i64).wrapping_mul(scale)),
                Err(value) => offset.scaled.push((value, scale)),
            }
        }
        offset
    }
}

impl Inspect for Body {
    #[inline]
    fn body(&self) -> &Body {
        self
    }
}
