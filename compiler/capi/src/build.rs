//! Adding functions, blocks and ops. Whether they make sense is found out when the module is next verified.

use crate::handles::{TerraceAttribute, TerraceBlock, TerraceOp, TerraceType, TerraceValue};
use crate::{Outcome, TerraceModule, guarded, text};
use std::ffi::c_char;
use terrace_dialects::{Function, Linkage};
use terrace_ir::{Block, Body, Opcode, Region, Type, TypeKind, Values};

impl TerraceModule {
    fn body_mut(&mut self, item: usize) -> &mut Body {
        &mut self.workspace.module.items[item]
    }

    fn add_block(&mut self, item: usize, region: Region, types: &[Type]) -> TerraceBlock {
        let block = self.body_mut(item).new_block(types);
        self.body_mut(item).append_block(region, block);
        TerraceBlock { id: self.id(item, block) }
    }

    unsafe fn function(&self, name: *const c_char, ty: TerraceType) -> Outcome<Function<'_>> {
        let (ctx, ty) = (&self.workspace.ctx, self.ty(ty)?);
        if !matches!(ctx.kind(ty), TypeKind::Function { .. } | TypeKind::LlvmFunction { .. }) {
            return Err("a function needs a function type".into());
        }
        Ok(Function::new(ctx, ctx.symbol(text(name)?), ty, self.span))
    }

    fn current_block(&self) -> Outcome<(usize, Block)> {
        self.block(self.block).map_err(|_| "no block is current: add a function, or call terrace_append_to".into())
    }
}

/// Defines a public function, and gives its entry block, which becomes the current one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_add_function(
    module: *mut TerraceModule,
    name: *const c_char,
    r#type: TerraceType,
) -> TerraceBlock {
    guarded(module, |module| {
        let function = module.function(name, r#type)?.define(Linkage::Public).finish();
        module.block = TerraceBlock { id: module.id(module.workspace.module.items.len(), function.top_blocks()[0]) };
        module.workspace.module.items.push(function);
        Ok(module.block)
    })
}

/// Declares a function of the C library, or of a file that is parsed later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_declare_function(
    module: *mut TerraceModule,
    name: *const c_char,
    r#type: TerraceType,
) -> bool {
    guarded(module, |module| {
        let declaration = module.function(name, r#type)?.declare();
        module.workspace.module.items.push(declaration);
        Ok(true)
    })
}

/// Makes `block` the current one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_append_to(module: *mut TerraceModule, block: TerraceBlock) -> bool {
    guarded(module, |module| {
        module.block(block)?;
        module.block = block;
        Ok(true)
    })
}

/// Adds a block with arguments of these types to the region of the current one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_add_block(
    module: *mut TerraceModule,
    types: *const TerraceType,
    count: usize,
) -> TerraceBlock {
    guarded(module, |module| {
        let ((item, block), types) = (module.current_block()?, module.type_list(types, count)?);
        let region = module.body(item).region_of(block).ok_or("the current block is in no region")?;
        Ok(module.add_block(item, region, &types))
    })
}

/// Adds an op to the end of the current block. `opcode` is a TerraceOpcode.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_add_op(
    module: *mut TerraceModule,
    opcode: u32,
    operands: *const TerraceValue,
    operand_count: usize,
    results: *const TerraceType,
    result_count: usize,
) -> TerraceOp {
    guarded(module, |module| {
        let ([index, dialect, rest @ ..], (item, block)) = (opcode.to_le_bytes(), module.current_block()?);
        let is_known = |known: &&terrace_ir::Dialect| known.id == dialect && usize::from(index) < known.ops.len();
        if opcode == 0 || rest != [0; 2] || !module.workspace.ctx.dialects().iter().any(is_known) {
            return Err(format!("there is no opcode {opcode:#x}"));
        }
        let (operands, results) =
            (module.values(item, operands, operand_count)?, module.type_list(results, result_count)?);
        let (span, body) = (module.span, module.body_mut(item));
        let op = body.new_op(Opcode::new(dialect, index), span, &operands, &results, &[]);
        body.place(op, block, None);
        Ok(TerraceOp { id: module.id(item, op) })
    })
}

/// `name` is as in MLIR's generic syntax: "value" for a constant, "callee" for a call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_set_attribute(
    module: *mut TerraceModule,
    op: TerraceOp,
    name: *const c_char,
    value: TerraceAttribute,
) -> bool {
    guarded(module, |module| {
        let ((item, op), key, value) =
            (module.op(op)?, module.workspace.ctx.symbol(text(name)?), module.attribute(value)?);
        module.body_mut(item).set_attr(op, key, value);
        Ok(true)
    })
}

/// Gives a branch its next target, and the values for that block's arguments.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_add_successor(
    module: *mut TerraceModule,
    op: TerraceOp,
    target: TerraceBlock,
    arguments: *const TerraceValue,
    count: usize,
) -> bool {
    guarded(module, |module| {
        let ((item, op), (owner, target)) = (module.op(op)?, module.block(target)?);
        let (arguments, body) = (module.values(item, arguments, count)?, module.body_mut(item));
        if owner != item || body.block_of(op).map(|block| body.region_of(block)) != Some(body.region_of(target)) {
            return Err("a branch cannot leave its region".into());
        }
        let mut edges = body.edge_list(op);
        edges.push((target, Values::from(arguments)));
        body.set_edges(op, &edges);
        Ok(true)
    })
}

/// Gives an op such as `scf.for` its next region, and gives that region's first block.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_add_region(
    module: *mut TerraceModule,
    op: TerraceOp,
    types: *const TerraceType,
    count: usize,
) -> TerraceBlock {
    guarded(module, |module| {
        let ((item, op), types) = (module.op(op)?, module.type_list(types, count)?);
        let body = module.body_mut(item);
        let region = body.new_region();
        body.set_regions(op, &[body.regions(op), &[region]].concat());
        Ok(module.add_block(item, region, &types))
    })
}

/// Gives the text that locations refer to from now on, for messages and run-time checks.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_set_source(
    module: *mut TerraceModule,
    name: *const c_char,
    source: *const c_char,
) -> bool {
    guarded(module, |module| {
        module.source = Some(module.workspace.sources.add(text(name)?, text(source)?));
        Ok(true)
    })
}

/// New ops come from these bytes of that text, counted without a byte-order mark or the CR of each CRLF.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_set_location(module: *mut TerraceModule, start: usize, end: usize) -> bool {
    guarded(module, |module| {
        let source = module.source.as_ref().filter(|source| source.text.get(start..end).is_some());
        module.span = source.ok_or("the location is not in the text of terrace_set_source")?.span(start, end);
        Ok(true)
    })
}
