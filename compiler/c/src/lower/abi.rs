//! How the platform's C ABI passes each argument and result: System V for x86-64, AAPCS64 with Apple's variation,
//! and the Wasm Basic C ABI. Structures become scalars or pointers here, so no back end sees one.

use super::Lowering;
use crate::types::{self, Length, Signature, TypeKind};
use rustc_hash::FxHashSet;
use std::rc::Rc;
use terrace_dialects::key;
use terrace_ir::{Attr, Context, Cpu, Os, Symbol, Type};

pub struct Abi {
    pub signature: Rc<Signature>,
    pub result: Passing,
    pub parameters: Vec<Passing>,
    pub ty: Type,
}

pub enum Passing {
    /// With the attribute that extends a narrow integer.
    Scalar(Type, Option<Symbol>),
    /// A structure cut into scalars, each from an offset, after unused arguments that fill up registers.
    /// `void` has no pieces.
    Pieces { padding: Vec<Type>, pieces: Vec<(u64, Type)> },
    /// The address of a copy, with the attribute that tells the back end what more to do.
    Pointer(Option<(Symbol, Attr)>),
    /// A copy on the x86-64 stack, after `padding` bytes that align it, with the type that spans both.
    Stack { padding: u64, whole: Attr },
}

/// How many argument registers are free: general, then floating-point.
type Registers = [usize; 2];

fn register_class(ty: Type) -> usize {
    usize::from(matches!(ty, Type::F32 | Type::F64))
}

impl Passing {
    fn pieces(pieces: Vec<(u64, Type)>) -> Passing {
        Passing::Pieces { padding: Vec::new(), pieces }
    }

    pub fn types(&self) -> Vec<Type> {
        match self {
            Passing::Scalar(ty, _) => vec![*ty],
            Passing::Pieces { padding, pieces } => {
                padding.iter().copied().chain(pieces.iter().map(|piece| piece.1)).collect()
            }
            Passing::Pointer(_) | Passing::Stack { .. } => vec![Type::PTR],
        }
    }

    fn attribute(&self) -> Option<(Symbol, Attr)> {
        match self {
            Passing::Scalar(_, extension) => extension.map(|key| (key, Attr::UNIT)),
            Passing::Pieces { .. } => None,
            Passing::Pointer(attribute) => *attribute,
            Passing::Stack { whole, .. } => Some((key::BYVAL, *whole)),
        }
    }

    fn registers(&self) -> Registers {
        self.types().into_iter().fold([0; 2], |mut needed, ty| {
            needed[register_class(ty)] += if ty == Type::I128 { 2 } else { 1 };
            needed
        })
    }
}

impl Abi {
    pub fn new(lowering: &Lowering, signature: Rc<Signature>) -> Abi {
        let (ctx, cpu) = (lowering.ctx, lowering.ctx.target.cpu());
        let mut free = if cpu == Cpu::X86_64 { [6, 8] } else { [8, 8] };
        let mut stack_bytes = 0;
        let mut result = classify(lowering, signature.result);
        let (mut params, mut results) = (Vec::new(), result.types());
        if let Passing::Pointer(attribute) = &mut result {
            *attribute = Some((key::SRET, ctx.type_attr(lowering.memory_type(signature.result))));
            std::mem::swap(&mut params, &mut results);
            free[0] -= usize::from(cpu == Cpu::X86_64);
        }
        let parameters: Vec<Passing> =
            signature.parameters.iter().map(|&ty| assign(lowering, ty, &mut free, &mut stack_bytes)).collect();
        params.extend(parameters.iter().flat_map(Passing::types));
        let ty = match signature.variadic {
            true => ctx.llvm_function_type(&params, &results, true),
            false => ctx.function_type(&params, &results),
        };
        Abi { signature, result, parameters, ty }
    }

    /// The attributes of the parameters and the result, for a function or an indirect call.
    pub fn attributes(&self, ctx: &Context, restricted: &[bool]) -> Vec<(Symbol, Attr)> {
        let (mut params, mut results) = (Vec::new(), Vec::new());
        match self.result {
            Passing::Pointer(attribute) => params.push(attribute),
            _ => results.push(self.result.attribute()),
        }
        for (index, passing) in self.parameters.iter().enumerate() {
            let is_restricted =
                restricted.get(index) == Some(&true) && matches!(passing, Passing::Scalar(Type::PTR, _));
            let attribute = if is_restricted { Some((key::NOALIAS, Attr::UNIT)) } else { passing.attribute() };
            params.extend(passing.types().iter().map(|_| attribute));
        }
        let lists = [(key::ARG_ATTRS, params), (key::RES_ATTRS, results)].into_iter();
        let array = |list: Vec<Option<_>>| {
            ctx.array_attr(&Vec::from_iter(list.iter().map(|attr| ctx.dict_attr(attr.as_slice()))))
        };
        lists.filter(|(_, list)| list.iter().any(Option::is_some)).map(|(key, list)| (key, array(list))).collect()
    }
}

/// How a parameter is passed with only the `free` registers left, which it takes from. On x86-64,
/// `stack_bytes` counts what earlier parameters have put on the stack.
fn assign(lowering: &Lowering, ty: types::Type, free: &mut Registers, stack_bytes: &mut u64) -> Passing {
    let (ctx, mut passing) = (lowering.ctx, classify(lowering, ty));
    let needed = passing.registers();
    let fits = needed[0] <= free[0] && needed[1] <= free[1];
    match (ctx.target.cpu(), &mut passing) {
        (Cpu::X86_64, Passing::Scalar(..) | Passing::Pieces { .. }) if fits => {}
        (Cpu::X86_64, _) => {
            let types = &lowering.unit.types;
            let padding = stack_bytes.next_multiple_of(types.align(ty)) - *stack_bytes;
            let length = padding + types.size(ty).next_multiple_of(8);
            *stack_bytes += length;
            if !types.is_scalar(ty) {
                return Passing::Stack { padding, whole: ctx.type_attr(ctx.array_type(length / 8, Type::I64)) };
            }
        }
        // A structure is never split between registers and the stack.
        (Cpu::Aarch64, Passing::Pieces { padding, pieces }) if !fits => {
            let class = register_class(pieces[0].1);
            let word = [Type::I64, Type::F64][class];
            *padding = vec![word; free[class]];
            if class == 0 && pieces[0].1 != Type::I128 || class == 1 && ctx.target.os() != Os::Macos {
                *pieces = (0..lowering.unit.types.size(ty)).step_by(8).map(|offset| (offset, word)).collect();
            }
        }
        _ => {}
    }
    *free = [0, 1].map(|class| free[class].saturating_sub(needed[class]));
    passing
}

/// How a value is passed or returned when registers suffice.
fn classify(lowering: &Lowering, ty: types::Type) -> Passing {
    let (types, cpu) = (&lowering.unit.types, lowering.ctx.target.cpu());
    let size = types.size(ty);
    if types.is_scalar(ty) {
        let extension = if ty.is_signed() { key::SIGNEXT } else { key::ZEROEXT };
        return Passing::Scalar(lowering.value_type(ty), (size < 4).then_some(extension));
    }
    if ty.is(types::Type::VOID) || size == 0 {
        return Passing::pieces(Vec::new());
    }
    if size > 32 {
        return Passing::Pointer(None);
    }
    let fields = scalars(lowering, ty);
    let first = fields.first().map_or(Type::I8, |field| field.1);
    let width = lowering.ctx.size_of(first);
    let is_uniform = fields.iter().all(|field| field.1 == first) && fields.len() as u64 * width == size;
    match cpu {
        Cpu::Wasm32 if is_uniform && fields.len() == 1 => Passing::pieces(fields),
        Cpu::Wasm32 => Passing::Pointer(None),
        Cpu::Aarch64 if is_uniform && register_class(first) == 1 && fields.len() <= 4 => Passing::pieces(fields),
        _ if size > 16 => Passing::Pointer(None),
        Cpu::Aarch64 if types.align(ty) == 16 => Passing::pieces(vec![(0, Type::I128)]),
        Cpu::X86_64 if fields.iter().any(|&(offset, ty)| !offset.is_multiple_of(lowering.ctx.size_of(ty))) => {
            Passing::Pointer(None)
        }
        Cpu::X86_64 | Cpu::Aarch64 => {
            let words = (0..size).step_by(8).map(|offset| {
                let inside: Vec<Type> =
                    fields.iter().filter(|field| field.0 / 8 == offset / 8).map(|field| field.1).collect();
                let is_float =
                    cpu == Cpu::X86_64 && !inside.is_empty() && inside.iter().all(|&ty| register_class(ty) == 1);
                let piece = match size - offset {
                    _ if inside == [Type::PTR] => Type::PTR,
                    ..=4 if is_float => Type::F32,
                    _ if is_float => Type::F64,
                    left => lowering.ctx.int_type(left.min(8).next_power_of_two() as u32 * 8),
                };
                (offset, piece)
            });
            Passing::pieces(words.collect())
        }
    }
}

/// The few narrower scalars of a `whole` that make up one of its pieces. Moving each on its own lets the structure
/// leave memory.
pub fn packed_scalars(
    lowering: &Lowering,
    whole: types::Type,
    (start, piece): (u64, Type),
) -> Option<Vec<(u64, Type)>> {
    let (size, mut fields) = (|ty: Type| lowering.ctx.size_of(ty), scalars(lowering, whole));
    fields.retain(|&(offset, ty)| start < offset + size(ty) && offset < start + size(piece));
    let mut end = start;
    let are_apart = fields.iter().all(|&(offset, ty)| {
        matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::F32)
            && std::mem::replace(&mut end, offset + size(ty)) <= offset
    });
    let are_few = (1..=4).contains(&fields.len()) && size(fields[0].1) < size(piece);
    (are_apart && are_few && end <= start + size(piece) && size(piece) <= 8).then_some(fields)
}

/// The distinct offsets and types of the scalars in a small object, in order. A bit-field counts as its bytes.
fn scalars(lowering: &Lowering, whole: types::Type) -> Vec<(u64, Type)> {
    let types = &lowering.unit.types;
    let (mut fields, mut pending, mut seen) = (Vec::new(), vec![(0, whole)], FxHashSet::default());
    while let Some((offset, ty)) = pending.pop() {
        match *types.kind(ty) {
            _ if types.size(ty) == 0 || !seen.insert((offset, ty)) => {}
            TypeKind::Array(element, Length::Fixed(length)) => {
                pending.extend((0..length).map(|index| (offset + index * types.size(element), element)));
            }
            TypeKind::Record(id) => {
                for member in &types.records[id].members {
                    let start = offset + member.offset;
                    match member.bits {
                        Some(bits) => {
                            let bytes = u64::from(bits.shift / 8)..u64::from(bits.shift + bits.width).div_ceil(8);
                            pending.extend(bytes.map(|byte| (start + byte, types::Type::CHAR)));
                        }
                        None => pending.push((start, member.ty)),
                    }
                }
            }
            _ if fields.contains(&(offset, lowering.value_type(ty))) => {}
            _ => fields.push((offset, lowering.value_type(ty))),
        }
    }
    fields.sort_by_key(|field| field.0);
    fields
}
