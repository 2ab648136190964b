//! Spreads each struct or array value, and each vector that fits no register, over one value for each scalar in it.

use super::vectors::is_register;
use crate::Outcome;
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, Inspect, arith, key, llvm};
use terrace_ir::print::{op_name, type_text};
use terrace_ir::*;
use terrace_source::Diagnostic;

/// The most scalars in one value.
const MAX_LEAVES: u64 = 4096;

/// Before a back end: everywhere, parameters and results included.
pub fn flatten_all(b: &mut Builder) -> Outcome {
    Flattener { leaves: FxHashMap::default(), whole_module: true }.run(b)
}

/// Before optimising, so that passes see through aggregates: inside the function, packing them again at its borders.
pub fn flatten_locals(b: &mut Builder) {
    let ctx = b.ctx;
    let is_flat = b.all_ops().into_iter().all(|op| b.regions(op).is_empty());
    if is_flat && b.any_type(|ty| ctx.is_aggregate(ty)) && !b.any_type(|ty| leaf_count(ctx, ty, false) > MAX_LEAVES) {
        Flattener { leaves: FxHashMap::default(), whole_module: false }
            .run(b)
            .expect("any op can take a packed aggregate");
    }
}

fn is_split(ctx: &Context, ty: Type, vectors: bool) -> bool {
    ctx.is_aggregate(ty) || vectors && ctx.lanes(ty).is_some() && !is_register(ctx, ty)
}

fn leaf_count(ctx: &Context, ty: Type, vectors: bool) -> u64 {
    match ctx.kind(ty) {
        _ if !is_split(ctx, ty, vectors) => 1,
        TypeKind::Struct { fields, .. } => {
            fields.iter().fold(0, |count: u64, &field| count.saturating_add(leaf_count(ctx, field, vectors)))
        }
        TypeKind::Array { len, element } => len.saturating_mul(leaf_count(ctx, *element, vectors).max(1)),
        _ => ctx.lanes(ty).unwrap_or(1),
    }
}

/// The type and offset of each scalar in `ty`.
fn leaves(ctx: &Context, ty: Type, vectors: bool) -> Vec<(Type, u64)> {
    if !is_split(ctx, ty, vectors) {
        return vec![(ty, 0)];
    }
    if let Some(lanes) = ctx.lanes(ty) {
        return (0..lanes).map(|lane| (ctx.element(ty), lane * ctx.size_of(ctx.element(ty)))).collect();
    }
    let members = ctx.members(ty).take(MAX_LEAVES as usize + 1);
    members
        .flat_map(|(member, start)| {
            leaves(ctx, member, vectors).into_iter().map(move |(leaf, offset)| (leaf, start + offset))
        })
        .collect()
}

pub fn leaf_types(ctx: &Context, types: &[Type]) -> Vec<Type> {
    types.iter().flat_map(|&ty| leaves(ctx, ty, true)).map(|leaf| leaf.0).collect()
}

struct Flattener {
    leaves: FxHashMap<Value, Vec<Value>>,
    whole_module: bool,
}

impl Flattener {
    fn run(mut self, b: &mut Builder) -> Outcome {
        b.resolve_all();
        let region = b.regions(b.root())[0];
        let order = Cfg::reverse_postorder(b, region);
        b.set_blocks(region, &order);
        for (position, &block) in order.iter().enumerate() {
            let (ops, mut args) = (b.ops(block).collect::<Vec<Op>>(), Vec::new());
            b.before(ops[0]);
            for arg in b.args(block).to_vec() {
                if !self.splits(b, arg)? {
                    args.push(arg);
                } else if position == 0 && !self.whole_module {
                    args.push(arg);
                    self.unpack(b, arg);
                } else {
                    let parts: Vec<Value> = self.layout(b, arg).into_iter().map(|(ty, _)| b.placeholder(ty)).collect();
                    args.extend(&parts);
                    self.leaves.insert(arg, parts);
                }
            }
            b.set_args(block, &args);
            ops.into_iter().try_for_each(|op| self.op(b, op))?;
        }
        Ok(())
    }

    fn splits(&self, b: &Builder, value: Value) -> Result<bool, Diagnostic> {
        let (ctx, ty) = (b.ctx, b.ty(value));
        let is_mask = || b.defining_op(value).is_some_and(|op| matches!(b.opcode(op), llvm::ICMP | llvm::FCMP));
        if ty.is_built_in() || !is_split(ctx, ty, self.whole_module) || is_mask() {
            return Ok(false);
        }
        if leaf_count(ctx, ty, self.whole_module) > MAX_LEAVES {
            return Err(Diagnostic::error(
                b.span,
                format!("a value of type {} holds more than {MAX_LEAVES} numbers", type_text(ctx, ty)),
            )
            .help("keep it in memory"));
        }
        Ok(true)
    }

    fn layout(&self, b: &Builder, value: Value) -> Vec<(Type, u64)> {
        leaves(b.ctx, b.ty(value), self.whole_module)
    }

    fn spread(&self, values: &[Value]) -> Vec<Value> {
        values
            .iter()
            .flat_map(|value| self.leaves.get(value).map_or(std::slice::from_ref(value), Vec::as_slice))
            .copied()
            .collect()
    }

    fn unpack(&mut self, b: &mut Builder, value: Value) {
        fn members(b: &mut Builder, value: Value) -> Vec<Value> {
            if !b.ctx.is_aggregate(b.ty(value)) {
                return vec![value];
            }
            let count = b.ctx.members(b.ty(value)).count();
            let member = |index| {
                let member = b.extract_value(value, index);
                members(b, member)
            };
            (0..count).flat_map(member).collect()
        }
        self.leaves.insert(value, members(b, value));
    }

    fn pack(b: &mut Builder, ty: Type, parts: &mut impl Iterator<Item = Value>) -> Value {
        if !b.ctx.is_aggregate(ty) {
            return parts.next().expect("each scalar has a value");
        }
        b.ctx.members(ty).enumerate().fold(b.value(llvm::UNDEF, &[], ty, &[]), |whole, (index, (member, _))| {
            let member = Flattener::pack(b, member, parts);
            b.insert_value(whole, member, index)
        })
    }

    fn op(&mut self, b: &mut Builder, op: Op) -> Outcome {
        b.before(op);
        let has_split_result =
            b.results(op).try_fold(false, |any, result| self.splits(b, result).map(|splits| any | splits))?;
        if !has_split_result
            && !b.operands(op).iter().any(|&operand| !b.ty(operand).is_built_in() && self.leaves.contains_key(&operand))
        {
            return Ok(());
        }
        let (ctx, operands, attrs) = (b.ctx, Values::from(b.own_operands(op)), b.attrs(op).to_vec());
        let layout = b.results(op).next().map_or(Vec::new(), |result| self.layout(b, result));
        let access_attrs: Vec<(Symbol, Attr)> = attrs
            .iter()
            .copied()
            .filter(|attr| attr.0 != key::ALIGNMENT)
            .chain([(key::ALIGNMENT, Attr::small(1))])
            .collect();
        let parts: Vec<Value> = match b.opcode(op) {
            llvm::ZERO | llvm::UNDEF | llvm::POISON => layout.iter().map(|leaf| b.zero(leaf.0)).collect(),
            llvm::CONSTANT | arith::CONSTANT => {
                let value = b.attr(op, key::VALUE).expect("a constant has a value");
                let bytes = ctx
                    .as_bytes(value)
                    .unwrap_or_default()
                    .iter()
                    .map(|&byte| AttrKind::Int((byte as i8).into(), Type::I8));
                let numbers: Vec<AttrKind> = ctx.dense_elements(value).chain(bytes).collect();
                layout
                    .iter()
                    .zip(numbers.iter().cycle())
                    .map(|(leaf, number)| b.number(leaf.0, ctx.attr(number.clone())))
                    .collect()
            }
            llvm::LOAD => {
                let load = |&(ty, offset): &(Type, u64)| {
                    let address = b.offset(operands[0], offset as i64);
                    b.value(llvm::LOAD, &[address], ty, &access_attrs)
                };
                layout.iter().map(load).collect()
            }
            llvm::STORE => {
                for ((_, offset), part) in self.layout(b, operands[0]).into_iter().zip(self.spread(&operands[..1])) {
                    let address = b.offset(operands[1], offset as i64);
                    b.op(llvm::STORE, &[part, address], &[], &access_attrs);
                }
                Vec::new()
            }
            llvm::SELECT | arith::SELECT => self
                .spread(&operands[1..2])
                .into_iter()
                .zip(self.spread(&operands[2..]))
                .map(|(then, otherwise)| b.select(operands[0], then, otherwise))
                .collect(),
            llvm::EXTRACTVALUE | llvm::EXTRACTELEMENT => {
                self.spread(&operands[..1])[self.first_leaf(b, op)..][..layout.len()].to_vec()
            }
            llvm::INSERTVALUE | llvm::INSERTELEMENT => {
                let (mut parts, member) = (self.spread(&operands[..1]), self.spread(&operands[1..2]));
                parts[self.first_leaf(b, op)..][..member.len()].copy_from_slice(&member);
                parts
            }
            llvm::CALL | llvm::RETURN if self.whole_module => {
                let new = b.op(
                    b.opcode(op),
                    &self.spread(&operands),
                    &layout.iter().map(|leaf| leaf.0).collect::<Vec<Type>>(),
                    &attrs,
                );
                b.results(new).collect()
            }
            _ if !b.edges(op).is_empty() => {
                let edges: Vec<(Block, Vec<Value>)> =
                    b.edge_list(op).into_iter().map(|(target, args)| (target, self.spread(&args))).collect();
                b.set_edges(op, &edges);
                return Ok(());
            }
            _ if self.whole_module => {
                return Err(Diagnostic::error(
                    b.span,
                    format!("'{}' is not supported on these types", op_name(ctx, b, op)),
                ));
            }
            _ => {
                let packed: Values = operands
                    .iter()
                    .map(|&operand| Flattener::pack(b, b.ty(operand), &mut self.spread(&[operand]).into_iter()))
                    .collect();
                b.set_operands(op, &packed);
                b.after(op);
                for result in b.results(op).filter(|&result| ctx.is_aggregate(b.ty(result))).collect::<Values>() {
                    self.unpack(b, result);
                }
                return Ok(());
            }
        };
        if has_split_result {
            self.leaves.insert(b.result(op), parts);
            b.erase(op);
        } else {
            b.replace(op, &parts);
        }
        Ok(())
    }

    /// Where the member or lane that `op` names starts among the scalars of its first operand.
    fn first_leaf(&self, b: &Builder, op: Op) -> usize {
        let ctx = b.ctx;
        if matches!(b.opcode(op), llvm::EXTRACTELEMENT | llvm::INSERTELEMENT) {
            return b
                .constant_int(ctx, b.operands(op)[b.operands(op).len() - 1])
                .expect("other lanes were chosen by selects") as usize;
        }
        let (mut ty, mut before) = (b.ty(b.operands(op)[0]), 0);
        for &index in b.ints_attr(ctx, op, key::POSITION) {
            before += ctx
                .members(ty)
                .take(index as usize)
                .map(|member| leaves(ctx, member.0, self.whole_module).len())
                .sum::<usize>();
            ty = ctx.member(ty, index).expect("the position is verified");
        }
        before
    }
}
