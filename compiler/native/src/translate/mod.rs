//! Translates one `llvm.func` to Cranelift's IR. Both are SSA with block arguments, so blocks and values map directly.
//!
//! `i1` becomes an `i8` that is 0 or 1, and a vector of `i1` a mask with lanes of all ones or zeros. Constants and
//! addresses are made afresh at each use, which keeps them out of registers and lets instructions absorb them.
//! When optimising, those that cost an instruction are made before the loop that uses them, if it calls nothing.

mod arithmetic;
mod branches;
mod calls;
mod idioms;
mod values;
mod vectors;

use crate::Options;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{self as clif, InstBuilder, MemFlagsData, TrapCode, types};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use terrace_dialects::{Inspect, key, llvm};
use terrace_ir::print::{op_name, type_text};
use terrace_ir::{Block, Body, Context, EntityRef, Op, SecondaryMap, Symbol, Type, Value};
use terrace_passes::{LlvmModule, machine};
use terrace_source::Diagnostic;

pub const TOO_LARGE: &str = "this function is too large: its code or its local variables exceed 1 GiB";
const FRAME_LIMIT: u64 = 1 << 30;
const STACK_ALIGNMENT: u64 = 16;
const TRAP: TrapCode = TrapCode::unwrap_user(1);

/// What the functions of a module share.
pub struct Symbols<'a> {
    pub ctx: &'a Context,
    pub options: Options<'a>,
    pub items: &'a [Body],
    by_name: FxHashMap<Symbol, usize>,
}

impl<'a> Symbols<'a> {
    pub fn new(ctx: &'a Context, module: &'a LlvmModule, options: Options<'a>) -> Self {
        let by_name =
            module.items.iter().enumerate().filter_map(|(item, body)| Some((body.name(ctx)?, item))).collect();
        Symbols { ctx, options, items: &module.items, by_name }
    }

    pub fn item(&self, name: Symbol) -> usize {
        self.by_name[&name]
    }

    pub fn name(&self, item: usize) -> &'a str {
        self.ctx.name(self.items[item].name(self.ctx).expect("functions and globals have names"))
    }
}

/// A function or data that code refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// A top-level op of the module.
    Item(usize),
    /// The same, called with x86's variadic convention.
    Variadic(usize),
    /// A function of the runtime, even if the program has one of that name.
    Helper(&'static str),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Code,
    /// Each instruction's source location is the index of its op.
    TracedCode,
    /// That too, and callees go by their names.
    Listing,
}

/// What a value has become.
#[derive(Clone, Copy)]
enum Lowered {
    Undefined,
    Constant(Op),
    /// Of two scalars. Cranelift repeats it at each branch or choice anyway.
    Comparison(Op),
    Value(clif::Value),
    /// Addresses, each with an offset that a load or store can take over.
    Pointer(clif::Value, i32),
    Slot(clif::StackSlot, i32),
    Global(clif::GlobalValue, i32),
}

/// What a loop may keep in a register.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Steady {
    Constant(Op),
    Integer(clif::Type, i128),
    Address(clif::GlobalValue),
}

struct Translator<'a> {
    ctx: &'a Context,
    symbols: &'a Symbols<'a>,
    body: &'a Body,
    purpose: Purpose,
    at: FuncCursor<'a>,
    values: Vec<Lowered>,
    blocks: Vec<clif::Block>,
    /// Both all zero unless optimising.
    loop_depths: SecondaryMap<Block, u32>,
    use_counts: SecondaryMap<Value, u32>,
    /// Where the constants of each block go, if not to their uses; the same for the present block; and those made.
    preheaders: SecondaryMap<Block, Option<Block>>,
    preheader: Option<clif::Block>,
    hoisted: FxHashMap<(clif::Block, Steady), clif::Value>,
    /// A remainder and a quotient share their work.
    quotients: FxHashMap<idioms::Division, clif::Value>,
    /// In the order of Cranelift's references to user names.
    callees: Vec<Callee>,
    names: FxHashMap<Callee, clif::ExternalName>,
    functions: FxHashMap<Callee, clif::FuncRef>,
    globals: FxHashMap<usize, clif::GlobalValue>,
    frame_size: u64,
}

type Translated<T> = Result<T, Diagnostic>;

/// Fills the empty `function`, and gives what its user names stand for.
pub fn function(
    symbols: &Symbols,
    body: &Body,
    function: &mut clif::Function,
    purpose: Purpose,
) -> Translated<Vec<Callee>> {
    let ctx = symbols.ctx;
    if purpose == Purpose::Listing {
        function.name = clif::UserFuncName::testcase(body.name(ctx).map_or("", |name| ctx.name(name)));
    }
    let mut translator = Translator {
        ctx,
        symbols,
        body,
        purpose,
        at: FuncCursor::new(function),
        values: vec![Lowered::Undefined; body.value_count()],
        blocks: vec![clif::Block::new(0); body.block_count()],
        loop_depths: if symbols.options.optimize { machine::loop_depths(body) } else { SecondaryMap::new() },
        use_counts: SecondaryMap::new(),
        preheaders: if symbols.options.optimize {
            machine::preheaders_of_leaf_loops(body)
        } else {
            SecondaryMap::new()
        },
        preheader: None,
        hoisted: FxHashMap::default(),
        quotients: FxHashMap::default(),
        callees: Vec::new(),
        names: FxHashMap::default(),
        functions: FxHashMap::default(),
        globals: FxHashMap::default(),
        frame_size: 0,
    };
    translator.at.func.signature = translator.signature_of(body);
    translator.declare_blocks();
    if symbols.options.optimize {
        body.walk(body.root(), &mut |op| body.operands(op).iter().for_each(|&value| translator.use_counts[value] += 1));
    }
    for &block in body.top_blocks() {
        translator.at.goto_bottom(translator.blocks[block.index()]);
        translator.preheader = translator.preheaders[block].map(|preheader| translator.blocks[preheader.index()]);
        for op in body.ops(block) {
            if purpose != Purpose::Code {
                translator.at.set_srcloc(clif::SourceLoc::new(op.as_u32()));
            }
            translator.op(op)?;
        }
    }
    Ok(translator.callees)
}

fn is_cold(body: &Body, block: Block) -> bool {
    body.last_op(block).is_some_and(|op| body.opcode(op) == llvm::UNREACHABLE)
}

fn machine_type(ctx: &Context, ty: Type) -> clif::Type {
    match ty {
        Type::I1 | Type::I8 => types::I8,
        Type::I16 => types::I16,
        Type::I32 => types::I32,
        Type::I64 | Type::PTR => types::I64,
        Type::I128 => types::I128,
        Type::F32 => types::F32,
        Type::F64 => types::F64,
        _ => {
            let lanes =
                ctx.lanes(ty).unwrap_or_else(|| unreachable!("a back end never sees {}", type_text(ctx, ty))) as u32;
            let lane = match ctx.element(ty) {
                Type::I1 => clif::Type::int(128 / lanes as u16),
                element => Some(machine_type(ctx, element)),
            };
            lane.and_then(|lane| lane.by(lanes)).expect("vectors have 128 bits")
        }
    }
}

impl Translator<'_> {
    fn declare_blocks(&mut self) {
        let body = self.body;
        for (position, &block) in body.top_blocks().iter().enumerate() {
            let made = self.at.func.dfg.make_block();
            self.at.func.layout.append_block(made);
            if position > 0 && is_cold(body, block) {
                self.at.func.layout.set_cold(made);
            }
            for &arg in body.args(block) {
                let ty = self.type_of(arg);
                self.values[arg.index()] = Lowered::Value(self.at.func.dfg.append_block_param(made, ty));
            }
            self.blocks[block.index()] = made;
        }
    }

    fn type_of(&self, value: Value) -> clif::Type {
        machine_type(self.ctx, self.body.ty(value))
    }

    fn machine_type_of(&self, value: clif::Value) -> clif::Type {
        self.at.func.dfg.value_type(value)
    }

    fn name(&mut self, callee: Callee) -> clif::ExternalName {
        let name = self.names.entry(callee).or_insert_with(|| match callee {
            Callee::Item(item) | Callee::Variadic(item) if self.purpose == Purpose::Listing => {
                clif::ExternalName::testcase(self.symbols.name(item))
            }
            Callee::Helper(name) if self.purpose == Purpose::Listing => clif::ExternalName::testcase(name),
            _ => {
                self.callees.push(callee);
                let name = clif::UserExternalName::new(0, self.callees.len() as u32);
                clif::ExternalName::User(self.at.func.declare_imported_user_function(name))
            }
        });
        name.clone()
    }

    fn op(&mut self, op: Op) -> Translated<()> {
        let body = self.body;
        let lowered = match body.opcode(op) {
            llvm::CONSTANT | llvm::ZERO => Lowered::Constant(op),
            llvm::ADDRESSOF => {
                let name = body.symbol_attr(self.ctx, op, key::GLOBAL_NAME).expect("the op names a global");
                Lowered::Global(self.global(name), 0)
            }
            llvm::ALLOCA => {
                let (size, alignment) = machine::alloca_layout(self.ctx, body, op);
                self.reserve(size, alignment)?
            }
            llvm::ICMP | llvm::FCMP if body.ty(body.result(op)) == Type::I1 => Lowered::Comparison(op),
            llvm::GEP => self.element_address(op),
            llvm::LOAD => {
                let (ty, (base, offset)) = (self.type_of(body.result(op)), self.address(body.operand(op, 0)));
                let flags = self.access_flags(op, ty);
                Lowered::Value(self.at.ins().load(ty, flags, base, offset))
            }
            llvm::STORE => {
                let (value, (base, offset)) = (self.value(body.operand(op, 0)), self.address(body.operand(op, 1)));
                let flags = self.access_flags(op, self.machine_type_of(value));
                self.at.ins().store(flags, value, base, offset);
                return Ok(());
            }
            llvm::CALL => return self.call(op),
            _ if body.results(op).len() == 0 => return self.statement(op),
            _ => Lowered::Value(self.arithmetic(op).ok_or_else(|| self.unsupported(op))?),
        };
        self.values[body.result(op).index()] = lowered;
        Ok(())
    }

    fn unsupported(&self, op: Op) -> Diagnostic {
        let message = format!("'{}' is not supported here on native targets", op_name(self.ctx, self.body, op));
        Diagnostic::error(self.body.span(op), message)
    }

    /// Cranelift may drop an unused access that cannot trap, and reads aligned vectors with instructions that insist.
    fn access_flags(&self, op: Op, ty: clif::Type) -> MemFlagsData {
        match (self.body.flag(op, key::VOLATILE), ty.is_vector()) {
            (true, _) => MemFlagsData::new(),
            (false, true) => MemFlagsData::new().with_notrap(),
            (false, false) => MemFlagsData::trusted(),
        }
    }

    /// Memory in the frame.
    fn reserve(&mut self, size: u64, alignment: u64) -> Translated<Lowered> {
        let slack = alignment.saturating_sub(STACK_ALIGNMENT);
        let size = size.max(1).saturating_add(slack);
        self.frame_size = self.frame_size.saturating_add(size);
        if self.frame_size > FRAME_LIMIT {
            let error = Diagnostic::error(self.body.span(self.body.root()), TOO_LARGE);
            return Err(error.help("allocate the largest arrays at run time"));
        }
        let shift = alignment.min(STACK_ALIGNMENT).trailing_zeros() as u8;
        let slot = self.at.func.create_sized_stack_slot(clif::StackSlotData::new(
            clif::StackSlotKind::ExplicitSlot,
            size as u32,
            shift,
        ));
        if slack == 0 {
            return Ok(Lowered::Slot(slot, 0));
        }
        let past = self.at.ins().stack_addr(types::I64, slot, slack as i32);
        Ok(Lowered::Value(self.at.ins().band_imm_s(past, -(alignment as i64))))
    }

    fn element_address(&mut self, op: Op) -> Lowered {
        let (base, mut offset) = (self.body.operand(op, 0), self.body.pointer_offset(self.ctx, op));
        let moved = |start: i32| i32::try_from(offset.constant).ok()?.checked_add(start);
        match self.values[base.index()] {
            Lowered::Slot(slot, start) if offset.scaled.is_empty() => {
                let size = self.at.func.sized_stack_slots[slot].size;
                if let Some(inside) = moved(start).filter(|&moved| (moved as u32) < size) {
                    return Lowered::Slot(slot, inside);
                }
            }
            Lowered::Global(global, start) if offset.scaled.is_empty() => {
                if let Some(moved) = moved(start) {
                    return Lowered::Global(global, moved);
                }
            }
            _ => {}
        }
        let (mut address, start) = self.address(base);
        let moved = moved(start);
        // An addressing mode can take over the last index, if its scale is small.
        offset.scaled.sort_by_key(|&(_, scale)| std::cmp::Reverse(scale));
        for (index, scale) in offset.scaled {
            let index = self.signed(index);
            let index = self.resize(index, types::I64, true);
            let step = match scale {
                1 => index,
                _ if (scale as u64).is_power_of_two() => {
                    self.at.ins().ishl_imm_u(index, i64::from(scale.trailing_zeros()))
                }
                _ => self.at.ins().imul_imm_s(index, scale),
            };
            address = self.at.ins().iadd(address, step);
        }
        match moved {
            Some(moved) => Lowered::Pointer(address, moved),
            None => Lowered::Pointer(self.at.ins().iadd_imm_s(address, offset.constant), start),
        }
    }

    /// An op that has no result.
    fn statement(&mut self, op: Op) -> Translated<()> {
        let body = self.body;
        let edges = body.edges(op);
        match body.opcode(op) {
            llvm::BR => {
                let args = self.edge_args(op, edges[0]);
                self.at.ins().jump(self.blocks[edges[0].target.index()], &args);
            }
            llvm::COND_BR => self.fork(op),
            llvm::SWITCH => {
                let mut targets = Vec::with_capacity(edges.len());
                for &edge in edges {
                    let (target, args) = self.edge(op, edge);
                    targets.push(self.at.func.dfg.block_call(target, &args));
                }
                let table = self.at.func.create_jump_table(clif::JumpTableData::new(targets[0], &targets[1..]));
                let [index] = self.inputs(op);
                self.at.ins().br_table(index, table);
            }
            llvm::RETURN => {
                let values: SmallVec<_, 4> = body.operands(op).iter().map(|&value| self.value(value)).collect();
                self.at.ins().return_(&values);
            }
            llvm::UNREACHABLE => _ = self.at.ins().trap(TRAP),
            llvm::TRAP => {
                let zero = self.integer(types::I8, 0);
                self.at.ins().trapz(zero, TRAP);
            }
            llvm::MEMCPY => self.memory_helper(op, "memcpy"),
            llvm::MEMMOVE => self.memory_helper(op, "memmove"),
            llvm::MEMSET => self.memory_helper(op, "memset"),
            _ => return Err(self.unsupported(op)),
        }
        Ok(())
    }
}
