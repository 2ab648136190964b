//! Reading a module's ops.

use crate::handles::{TerraceAttribute, TerraceBlock, TerraceOp, TerraceType, TerraceValue, nth};
use crate::{TerraceModule, guarded, text};
use std::ffi::c_char;
use terrace_ir::{Block, Op};

#[repr(C)]
#[derive(Default)]
pub struct TerraceOpInfo {
    /// A TerraceOpcode.
    pub opcode: u32,
    /// In its source file, from 1; or 0.
    pub line: u32,
    /// Those that a branch passes to its successors come last.
    pub operand_count: usize,
    pub result_count: usize,
    pub region_count: usize,
    pub successor_count: usize,
}

impl TerraceModule {
    fn op_handle(&self, item: usize, op: Option<Op>) -> TerraceOp {
        TerraceOp { id: op.map_or(0, |op| self.id(item, op)) }
    }

    fn block_handle(&self, item: usize, block: Option<&Block>) -> TerraceBlock {
        TerraceBlock { id: block.map_or(0, |&block| self.id(item, block)) }
    }
}

/// The module's function or global at `index`; past the last, none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_item(module: *mut TerraceModule, index: usize) -> TerraceOp {
    guarded(module, |module| {
        Ok(module.op_handle(index, module.workspace.module.items.get(index).map(|item| item.root())))
    })
}

/// The block at `index` in one of an op's regions; past the last, none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_block(
    module: *mut TerraceModule,
    op: TerraceOp,
    region: usize,
    index: usize,
) -> TerraceBlock {
    guarded(module, |module| {
        let (item, op) = module.op(op)?;
        let &region = nth(module.body(item).regions(op), region, "region")?;
        Ok(module.block_handle(item, module.body(item).blocks(region).get(index)))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_first_op(module: *mut TerraceModule, block: TerraceBlock) -> TerraceOp {
    guarded(module, |module| {
        module.block(block).map(|(item, block)| module.op_handle(item, module.body(item).first_op(block)))
    })
}

/// After the last of a block, none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_next_op(module: *mut TerraceModule, op: TerraceOp) -> TerraceOp {
    guarded(module, |module| module.op(op).map(|(item, op)| module.op_handle(item, module.body(item).next_op(op))))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_op_info(module: *mut TerraceModule, op: TerraceOp) -> TerraceOpInfo {
    guarded(module, |module| {
        let (item, op) = module.op(op)?;
        let body = module.body(item);
        Ok(TerraceOpInfo {
            opcode: u32::from(body.opcode(op).dialect()) << 8 | body.opcode(op).index() as u32,
            line: module.workspace.sources.place(body.span(op).start).map_or(0, |place| place.line),
            operand_count: body.operands(op).len(),
            result_count: body.results(op).len(),
            region_count: body.regions(op).len(),
            successor_count: body.edges(op).len(),
        })
    })
}

/// Such as "arith.addi". It lasts as the text of a type does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_op_name(module: *mut TerraceModule, op: TerraceOp) -> *const c_char {
    guarded(module, |module| {
        let (item, op) = module.op(op)?;
        Ok(module.hand_out(terrace_ir::print::op_name(&module.workspace.ctx, module.body(item), op).into()))
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_operand(module: *mut TerraceModule, op: TerraceOp, index: usize) -> TerraceValue {
    guarded(module, |module| {
        let (item, op) = module.op(op)?;
        Ok(TerraceValue { id: module.id(item, *nth(module.body(item).operands(op), index, "operand")?) })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_result(module: *mut TerraceModule, op: TerraceOp, index: usize) -> TerraceValue {
    guarded(module, |module| {
        let (item, op) = module.op(op)?;
        Ok(TerraceValue { id: module.id(item, nth(module.body(item).results(op), index, "result")?) })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_successor(module: *mut TerraceModule, op: TerraceOp, index: usize) -> TerraceBlock {
    guarded(module, |module| {
        let (item, op) = module.op(op)?;
        Ok(module.block_handle(item, Some(&nth(module.body(item).edges(op), index, "successor")?.target)))
    })
}

/// None if the op has no attribute of this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_op_attribute(
    module: *mut TerraceModule,
    op: TerraceOp,
    name: *const c_char,
) -> TerraceAttribute {
    guarded(module, |module| {
        let (item, op) = module.op(op)?;
        let found = module.body(item).attr(op, module.workspace.ctx.symbol(text(name)?));
        Ok(found.map(|attribute| module.attribute_handle(attribute)).unwrap_or_default())
    })
}

/// A block's argument at `index`; past the last, none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_argument(
    module: *mut TerraceModule,
    block: TerraceBlock,
    index: usize,
) -> TerraceValue {
    guarded(module, |module| {
        let (item, block) = module.block(block)?;
        Ok(TerraceValue { id: module.body(item).args(block).get(index).map_or(0, |&value| module.id(item, value)) })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_value_type(module: *mut TerraceModule, value: TerraceValue) -> TerraceType {
    guarded(module, |module| {
        let (item, value) = module.value(value)?;
        Ok(module.type_handle(module.body(item).ty(value)))
    })
}

/// None for a block's argument.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn terrace_defining_op(module: *mut TerraceModule, value: TerraceValue) -> TerraceOp {
    guarded(module, |module| {
        module.value(value).map(|(item, value)| module.op_handle(item, module.body(item).defining_op(value)))
    })
}
