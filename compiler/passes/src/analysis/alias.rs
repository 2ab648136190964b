//! Which memory accesses may overlap.

use super::locals::{access, transfer_length};
use terrace_dialects::{Inspect, key, llvm};
use terrace_ir::*;

/// The object that an address lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Object {
    /// An `alloca`, a fresh heap block, or a `noalias` parameter: nothing else points into it unless its address escapes.
    Own(Value),
    Global {
        name: Symbol,
        is_confined: bool,
        is_read_only: bool,
    },
    Parameter,
    Unknown,
}

/// `size` bytes at `base + offset`.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub base: Value,
    pub offset: i64,
    pub size: i64,
    class: u8,
    object: Object,
    /// Whether only addresses computed from its object, in this function, can reach it.
    is_private: bool,
}

/// What an op does to memory.
pub enum Effect {
    None,
    Load(Place, Value),
    Store(Place, Value),
    /// Writes the first place, and reads the second.
    Transfer(Place, Option<Place>),
    /// May read or write whatever is not private.
    Call,
    /// May read or write anything.
    Barrier,
}

const UNBOUNDED: i64 = i64::MAX / 4;

pub struct Aliases {
    origins: Origins,
    escaped: EntitySet<Value>,
}

/// What each address is computed from by `getelementptr` alone.
pub struct Origins(SecondaryMap<Value, Option<Value>>);

impl Origins {
    pub fn new(body: &Body) -> Origins {
        let mut origins = Origins(SecondaryMap::new());
        body.walk(body.root(), &mut |op| {
            if body.opcode(op) == llvm::GEP {
                origins.0[body.result(op)] = Some(origins.of(body, body.operand(op, 0)));
            }
        });
        origins
    }

    pub fn of(&self, body: &Body, address: Value) -> Value {
        let mut address = body.resolve(address);
        while let Some(gep) = body.defined_by(address, llvm::GEP) {
            address = body.resolve(self.0[address].unwrap_or_else(|| body.operand(gep, 0)));
        }
        address
    }
}

/// An address as a value that is no constant step from another, and an offset from it.
pub fn base_and_offset(ctx: &Context, body: &Body, address: Value) -> (Value, i64) {
    let (mut base, mut offset) = (body.resolve(address), 0i64);
    while let Some((gep, step)) = body.defined_by(base, llvm::GEP).map(|gep| (gep, body.pointer_offset(ctx, gep))) {
        if !step.scaled.is_empty() || step.constant.unsigned_abs() > u32::MAX.into() {
            break;
        }
        (base, offset) = (body.operand(gep, 0), offset + step.constant);
    }
    (base, offset)
}

/// The pointers that `op` lets go of: all but those that it only accesses, compares or steps from.
pub fn escaping_operands(body: &Body, op: Op) -> impl Iterator<Item = Value> {
    let operands = match body.opcode(op) {
        llvm::LOAD | llvm::GEP | llvm::ICMP | llvm::MEMCPY | llvm::MEMMOVE | llvm::MEMSET => &[],
        llvm::STORE => &body.operands(op)[..1],
        _ => body.operands(op),
    };
    operands.iter().copied().filter(|&operand| body.ty(operand) == Type::PTR)
}

impl Aliases {
    pub fn new(body: &Body) -> Aliases {
        let (origins, mut escaped) = (Origins::new(body), EntitySet::with_capacity(body.value_count()));
        body.walk(body.root(), &mut |op| {
            escaped.extend(escaping_operands(body, op).map(|pointer| origins.of(body, pointer)))
        });
        Aliases { origins, escaped }
    }

    pub fn effect(&self, ctx: &Context, body: &Body, op: Op) -> Effect {
        let traits = ctx.def(body.opcode(op)).traits;
        if traits.intersects(Traits::PURE | Traits::ALLOCATES | Traits::TERMINATOR) {
            return Effect::None;
        }
        if let Some((address, value)) = access(body, op) {
            let place =
                self.place(ctx, body, address, ctx.size_of(body.ty(value)) as i64, body.small_attr(op, key::ALIAS));
            return match body.opcode(op) {
                _ if body.flag(op, key::VOLATILE) => Effect::Barrier,
                llvm::LOAD => Effect::Load(place, value),
                _ => Effect::Store(place, value),
            };
        }
        match body.opcode(op) {
            opcode @ (llvm::MEMCPY | llvm::MEMMOVE | llvm::MEMSET)
                if body.int_attr(ctx, op, key::IS_VOLATILE) == Some(0) =>
            {
                let size = transfer_length(ctx, body, op)
                    .filter(|length| (0..UNBOUNDED).contains(length))
                    .unwrap_or(UNBOUNDED);
                let place = |index: usize| self.place(ctx, body, body.operand(op, index), size, 0);
                Effect::Transfer(place(0), (opcode != llvm::MEMSET).then(|| place(1)))
            }
            _ if body.flag(op, key::PURE)
                || body.flag(op, key::MALLOC) && body.operands(op).iter().all(|&arg| body.ty(arg) != Type::PTR) =>
            {
                Effect::None
            }
            terrace_dialects::func::CALL | terrace_dialects::func::CALL_INDIRECT | llvm::CALL => Effect::Call,
            _ => Effect::Barrier,
        }
    }

    fn place(&self, ctx: &Context, body: &Body, address: Value, size: i64, class: u8) -> Place {
        let (base, offset) = base_and_offset(ctx, body, address);
        let origin = self.origins.of(body, base);
        let object = match body.def(origin) {
            ValueDef::Result(op) if body.opcode(op) == llvm::ALLOCA || body.flag(op, key::MALLOC) => {
                Object::Own(origin)
            }
            ValueDef::Result(op) => {
                body.symbol_attr(ctx, op, key::GLOBAL_NAME).map_or(Object::Unknown, |name| Object::Global {
                    name,
                    is_confined: body.flag(op, key::CONFINED),
                    is_read_only: body.flag(op, key::READ_ONLY),
                })
            }
            ValueDef::Argument(block) if block == body.top_blocks()[0] => {
                let index = body.args(block).iter().position(|&arg| arg == origin);
                if index.is_some_and(|index| body.param_attr(ctx, body.root(), index, key::NOALIAS).is_some()) {
                    Object::Own(origin)
                } else {
                    Object::Parameter
                }
            }
            _ => Object::Unknown,
        };
        Place {
            base,
            offset,
            size,
            class,
            object,
            is_private: object == Object::Own(origin) && !self.escaped.contains(origin),
        }
    }
}

impl Place {
    pub fn is_same(&self, other: &Place) -> bool {
        (self.base, self.offset, self.size) == (other.base, other.offset, other.size)
    }

    /// Whether they may share a byte, where equal values are equal addresses: so not across trips of a loop in which
    /// they vary.
    pub fn may_overlap(&self, other: &Place) -> bool {
        if self.base == other.base {
            return self.offset < other.offset + other.size && other.offset < self.offset + self.size;
        }
        self.may_share_object(other)
    }

    /// Whether one may write what the other touches, whatever their offsets.
    pub fn may_share_object(&self, other: &Place) -> bool {
        let is_hidden =
            |place: &Place| place.is_private || matches!(place.object, Object::Global { is_confined: true, .. });
        let classes_meet = self.class == other.class || self.class == 0 || other.class == 0;
        match (self.object, other.object) {
            (Object::Global { is_read_only: true, .. }, _) | (_, Object::Global { is_read_only: true, .. }) => false,
            (Object::Own(first), Object::Own(second)) => first == second && (classes_meet || self.base == other.base),
            (Object::Global { name: first, .. }, Object::Global { name: second, .. }) => {
                first == second && (classes_meet || self.base == other.base)
            }
            (Object::Own(_), Object::Global { .. } | Object::Parameter)
            | (Object::Global { .. } | Object::Parameter, Object::Own(_)) => false,
            _ => (classes_meet || self.base == other.base) && !is_hidden(self) && !is_hidden(other),
        }
    }

    fn is_open_to_calls(&self) -> bool {
        !self.is_private && !matches!(self.object, Object::Global { is_read_only: true, .. })
    }

    /// Whether it can be read even where the program would not have.
    pub fn is_always_readable(&self, ctx: &Context, body: &Body) -> bool {
        let Some(op) = body.defining_op(self.base) else { return false };
        let size = match body.opcode(op) {
            llvm::ALLOCA => body
                .constant_int(ctx, body.operand(op, 0))
                .map(|count| count.saturating_mul(ctx.size_of(body.type_attr(ctx, op, key::ELEM_TYPE)).into())),
            _ => body.int_attr(ctx, op, key::EXTENT).map(i128::from),
        };
        self.offset >= 0 && size.is_some_and(|size| i128::from(self.offset + self.size) <= size)
    }
}

impl Effect {
    pub fn may_write(&self, place: &Place) -> bool {
        match self {
            Effect::None | Effect::Load(..) => false,
            Effect::Store(own, _) | Effect::Transfer(own, _) => own.may_overlap(place),
            Effect::Call => place.is_open_to_calls(),
            Effect::Barrier => true,
        }
    }

    pub fn may_read(&self, place: &Place) -> bool {
        match self {
            Effect::None | Effect::Store(..) | Effect::Transfer(_, None) => false,
            Effect::Load(own, _) | Effect::Transfer(_, Some(own)) => own.may_overlap(place),
            Effect::Call => place.is_open_to_calls(),
            Effect::Barrier => true,
        }
    }
}

/// The effects of a loop's ops; just a barrier if there are too many to compare with each other.
pub fn loop_effects(b: &Builder, aliases: &Aliases, blocks: &[Block]) -> Vec<(Op, Effect)> {
    const MOST: usize = 200;
    let effects = blocks.iter().flat_map(|&block| b.ops(block)).map(|op| (op, aliases.effect(b.ctx, b, op)));
    let effects: Vec<(Op, Effect)> =
        effects.filter(|effect| !matches!(effect.1, Effect::None)).take(MOST + 1).collect();
    if effects.len() > MOST { vec![(effects[0].0, Effect::Barrier)] } else { effects }
}
