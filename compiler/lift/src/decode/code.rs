//! The instructions of one function. Most become one op; a load or store that also widens, narrows or picks a lane
//! becomes the plain access and that step.

use super::{Decoder, Refusal};
use crate::Lifted;
use crate::instructions::Numeric;
use terrace_dialects::key;
use terrace_dialects::wasmstack::{self as op, Shape, Shape::*};
use terrace_ir::{Attr, Body, Builder, Opcode, Symbol, Type};
use terrace_source::Span;
use wasmparser::{BlockType, FuncToValidate, FunctionBody, MemArg, Operator, ValidatorResources};

pub type Source<'a> = (FuncToValidate<ValidatorResources>, FunctionBody<'a>);

struct Code<'a, 'c> {
    decoder: &'a Decoder<'c>,
    b: Builder<'c>,
    /// Those after the parameters.
    locals: Vec<Attr>,
    param_count: usize,
    /// Locals that hold a value for the length of one instruction.
    scratch: Vec<(Shape, Attr)>,
    /// The names of the globals that have been used; most code uses only one.
    globals: Vec<Option<Attr>>,
}

pub fn function(
    decoder: &Decoder,
    validator: FuncToValidate<ValidatorResources>,
    body: &FunctionBody,
    spans: &[Span],
) -> Lifted<Body> {
    let (ctx, (name, ty)) = (decoder.ctx, decoder.functions[validator.index as usize]);
    let attrs = [&decoder.types[ty as usize][..], &[(key::SYM_NAME, ctx.name_attr(name))]].concat();
    let b = Builder::new(ctx, op::FUNC, spans.first().copied().unwrap_or(Span::NONE), &attrs);
    let mut code = Code { decoder, b, locals: Vec::new(), param_count: 0, scratch: Vec::new(), globals: Vec::new() };
    code.read(validator, body, spans).map_err(|refusal| refusal.at(code.b.span))?;
    let Code { mut b, locals, .. } = code;
    if !locals.is_empty() {
        let root = b.root();
        b.set_attr(root, key::LOCALS, ctx.array_attr(&locals));
    }
    Ok(b.finish())
}

fn shape(key: Symbol, shape: Shape) -> (Symbol, Attr) {
    (key, Attr::small(shape as u8))
}

impl Code<'_, '_> {
    fn read(
        &mut self,
        validator: FuncToValidate<ValidatorResources>,
        body: &FunctionBody,
        spans: &[Span],
    ) -> Result<(), Refusal> {
        let (mut validator, mut locals) = (validator.into_validator(Default::default()), body.get_locals_reader()?);
        self.param_count = validator.len_locals() as usize;
        for _ in 0..locals.get_count() {
            let (offset, (count, ty)) = (locals.original_position(), locals.read()?);
            validator.define_locals(offset, count, ty)?;
            self.locals.extend(std::iter::repeat_n(self.b.ctx.type_attr(self.decoder.value_type(ty)), count as usize));
        }
        self.b.enter(self.b.regions(self.b.root())[0], &[]);
        let (mut operators, mut spans) = (body.get_operators_reader()?, spans.iter().skip(1));
        while !operators.eof() {
            self.b.span = spans.next().copied().unwrap_or(self.b.span);
            let (operator, offset) = operators.read_with_offset()?;
            validator.op(offset, &operator)?;
            // The function's own `end` is implied.
            if validator.control_stack_height() > 0 {
                self.instruction(&operator)?;
            }
        }
        Ok(operators.finish()?)
    }

    fn emit(&mut self, opcode: Opcode, attrs: &[(Symbol, Attr)]) {
        self.b.op(opcode, &[], &[], attrs);
    }

    fn numbered(&mut self, opcode: Opcode, key: Symbol, number: u32) {
        self.emit(opcode, &[(key, self.decoder.number(number))]);
    }

    fn instruction(&mut self, operator: &Operator) -> Result<(), Refusal> {
        use Operator::*;
        let (decoder, ctx) = (self.decoder, self.decoder.ctx);
        match *operator {
            LocalGet { local_index } => self.numbered(op::LOCAL_GET, key::LOCAL, local_index),
            LocalSet { local_index } => self.numbered(op::LOCAL_SET, key::LOCAL, local_index),
            LocalTee { local_index } => self.numbered(op::LOCAL_TEE, key::LOCAL, local_index),
            GlobalGet { global_index } => self.global(op::GLOBAL_GET, global_index),
            GlobalSet { global_index } => self.global(op::GLOBAL_SET, global_index),
            Block { blockty } => self.open(op::BLOCK, blockty),
            Loop { blockty } => self.open(op::LOOP, blockty),
            If { blockty } => self.open(op::IF, blockty),
            Br { relative_depth } => self.numbered(op::BR, key::DEPTH, relative_depth),
            BrIf { relative_depth } => self.numbered(op::BR_IF, key::DEPTH, relative_depth),
            BrTable { ref targets } => {
                let depths = targets.targets().chain([Ok(targets.default())]).map(|depth| depth.map(i64::from));
                let depths = ctx.ints_attr(Type::I64, &depths.collect::<Result<Vec<_>, _>>()?);
                self.emit(op::BR_TABLE, &[(key::DEPTHS, depths)]);
            }
            Call { function_index } => self.emit(op::CALL, &[(key::CALLEE, decoder.function(function_index))]),
            CallIndirect { type_index, table_index } => {
                let table = [(key::TABLE, decoder.referent("table", table_index))];
                self.emit(op::CALL_INDIRECT, &[&decoder.types[type_index as usize][..], &table].concat());
            }
            RefFunc { function_index } => {
                self.emit(op::REF_FUNC, &[(key::GLOBAL_NAME, decoder.function(function_index))])
            }
            RefIsNull => self.emit(op::EQZ, &[shape(key::SHAPE, I64)]),
            Else => self.emit(op::ELSE, &[]),
            End => self.emit(op::END, &[]),
            Return => self.emit(op::RETURN, &[]),
            Unreachable => self.emit(op::UNREACHABLE, &[]),
            Drop => self.emit(op::DROP, &[]),
            Select | TypedSelect { .. } => self.emit(op::SELECT, &[]),
            V128Bitselect => self.emit(op::BITSELECT, &[]),
            Nop => {}
            I8x16Shuffle { lanes } => {
                self.emit(op::SHUFFLE, &[(key::LANES, ctx.ints_attr(Type::I64, &lanes.map(i64::from)))])
            }
            _ if let Some(numeric) = decoder.numerics.of(operator) => self.numeric(numeric, lane_of(operator)),
            _ if let Some(value) = decoder.literal(operator) => self.emit(op::CONST, &[(key::VALUE, value)]),
            _ => self.access(operator).or_else(|| self.service(operator)).expect("WebAssembly 2.0 has no other"),
        }
        Ok(())
    }

    fn global(&mut self, opcode: Opcode, index: u32) {
        self.globals.resize(self.globals.len().max(index as usize + 1), None);
        let name = *self.globals[index as usize].get_or_insert_with(|| self.decoder.referent("global", index));
        self.emit(opcode, &[(key::GLOBAL_NAME, name)]);
    }

    fn open(&mut self, opcode: Opcode, ty: BlockType) {
        let ctx = self.b.ctx;
        let ty = match ty {
            BlockType::Empty => return self.emit(opcode, &[]),
            BlockType::Type(result) => ctx.type_attr(ctx.function_type(&[], &[self.decoder.value_type(result)])),
            BlockType::FuncType(index) => self.decoder.types[index as usize][0].1,
        };
        self.emit(opcode, &[(key::FUNCTION_TYPE, ty)]);
    }

    fn numeric(&mut self, Numeric { opcode, from, to }: Numeric, lane: Option<u8>) {
        let opcode = op::counterpart(opcode);
        match lane {
            Some(lane) => self.on_lane(opcode, from, lane),
            None if self.b.ctx.def(opcode).attrs.len() > 1 => self.convert(opcode, from, to),
            None => self.emit(opcode, &[shape(key::SHAPE, from)]),
        }
    }

    fn convert(&mut self, opcode: Opcode, from: Shape, to: Shape) {
        self.emit(opcode, &[shape(key::SHAPE, from), shape(key::RESULT, to)]);
    }

    fn on_lane(&mut self, opcode: Opcode, vector: Shape, lane: u8) {
        self.emit(opcode, &[shape(key::SHAPE, vector), (key::LANE, Attr::small(lane))]);
    }

    /// `key` is the attribute that holds the type.
    fn touch(&mut self, opcode: Opcode, key: Symbol, value: Shape, MemArg { offset, .. }: MemArg) {
        let attrs = [shape(key, value), (key::OFFSET, self.decoder.number(offset))];
        self.emit(opcode, &attrs[..if offset == 0 { 1 } else { 2 }]);
    }

    fn load(&mut self, opcode: Opcode, result: Shape, place: MemArg) {
        self.touch(opcode, key::RESULT, result, place);
    }

    fn store(&mut self, opcode: Opcode, stored: Shape, place: MemArg) {
        self.touch(opcode, key::STORED, stored, place);
    }

    fn load_splat(&mut self, vector: Shape, place: MemArg) {
        let (opcode, _, scalar) = lane_access(vector);
        self.load(opcode, scalar, place);
        self.convert(op::SPLAT, scalar, vector);
    }

    fn load_widened(&mut self, opcode: Opcode, from: Shape, to: Shape, place: MemArg) {
        self.load_splat(I64x2, place);
        self.convert(opcode, from, to);
    }

    /// Into the vector on the stack, or else into zeros.
    fn load_lane(&mut self, vector: Shape, place: MemArg, lane: Option<u8>) {
        let (ctx, (opcode, _, scalar)) = (self.b.ctx, lane_access(vector));
        if lane.is_some() {
            self.on_scratch(op::LOCAL_SET, I8x16);
        }
        self.load(opcode, scalar, place);
        self.on_scratch(op::LOCAL_SET, scalar);
        match lane {
            Some(_) => self.on_scratch(op::LOCAL_GET, I8x16),
            None => self.emit(op::CONST, &[(key::VALUE, ctx.dense_attr(I8x16.storage_type(ctx), &[0]))]),
        }
        self.on_scratch(op::LOCAL_GET, scalar);
        self.on_lane(op::REPLACE_LANE, vector, lane.unwrap_or(0));
    }

    fn store_lane(&mut self, vector: Shape, place: MemArg, lane: u8) {
        let (_, opcode, scalar) = lane_access(vector);
        self.on_lane(op::EXTRACT_LANE, vector, lane);
        self.store(opcode, scalar, place);
    }

    fn on_scratch(&mut self, opcode: Opcode, shape: Shape) {
        let local = self.scratch.iter().find(|scratch| scratch.0 == shape).map(|scratch| scratch.1);
        let local = local.unwrap_or_else(|| {
            let local = self.decoder.number((self.param_count + self.locals.len()) as u32);
            self.locals.push(self.b.ctx.type_attr(shape.storage_type(self.b.ctx)));
            self.scratch.push((shape, local));
            local
        });
        self.emit(opcode, &[(key::LOCAL, local)]);
    }

    fn access(&mut self, operator: &Operator) -> Option<()> {
        use Operator::*;
        match *operator {
            I32Load { memarg } => self.load(op::LOAD, I32, memarg),
            I64Load { memarg } => self.load(op::LOAD, I64, memarg),
            F32Load { memarg } => self.load(op::LOAD, F32, memarg),
            F64Load { memarg } => self.load(op::LOAD, F64, memarg),
            V128Load { memarg } => self.load(op::LOAD, I8x16, memarg),
            I32Load8U { memarg } => self.load(op::LOAD8_U, I32, memarg),
            I32Load8S { memarg } => self.load(op::LOAD8_S, I32, memarg),
            I32Load16U { memarg } => self.load(op::LOAD16_U, I32, memarg),
            I32Load16S { memarg } => self.load(op::LOAD16_S, I32, memarg),
            I64Load8U { memarg } => self.load(op::LOAD8_U, I64, memarg),
            I64Load8S { memarg } => self.load(op::LOAD8_S, I64, memarg),
            I64Load16U { memarg } => self.load(op::LOAD16_U, I64, memarg),
            I64Load16S { memarg } => self.load(op::LOAD16_S, I64, memarg),
            I64Load32U { memarg } | I64Load32S { memarg } => {
                self.load(op::LOAD, I32, memarg);
                self.convert(if matches!(operator, I64Load32U { .. }) { op::EXTEND_U } else { op::EXTEND_S }, I32, I64);
            }
            I32Store { memarg } => self.store(op::STORE, I32, memarg),
            I64Store { memarg } => self.store(op::STORE, I64, memarg),
            F32Store { memarg } => self.store(op::STORE, F32, memarg),
            F64Store { memarg } => self.store(op::STORE, F64, memarg),
            V128Store { memarg } => self.store(op::STORE, I8x16, memarg),
            I32Store8 { memarg } => self.store(op::STORE8, I32, memarg),
            I32Store16 { memarg } => self.store(op::STORE16, I32, memarg),
            I64Store8 { memarg } => self.store(op::STORE8, I64, memarg),
            I64Store16 { memarg } => self.store(op::STORE16, I64, memarg),
            I64Store32 { memarg } => {
                self.convert(op::WRAP, I64, I32);
                self.store(op::STORE, I32, memarg);
            }
            V128Load8x8S { memarg } => self.load_widened(op::EXTEND_LOW_S, I8x16, I16x8, memarg),
            V128Load8x8U { memarg } => self.load_widened(op::EXTEND_LOW_U, I8x16, I16x8, memarg),
            V128Load16x4S { memarg } => self.load_widened(op::EXTEND_LOW_S, I16x8, I32x4, memarg),
            V128Load16x4U { memarg } => self.load_widened(op::EXTEND_LOW_U, I16x8, I32x4, memarg),
            V128Load32x2S { memarg } => self.load_widened(op::EXTEND_LOW_S, I32x4, I64x2, memarg),
            V128Load32x2U { memarg } => self.load_widened(op::EXTEND_LOW_U, I32x4, I64x2, memarg),
            V128Load8Splat { memarg } => self.load_splat(I8x16, memarg),
            V128Load16Splat { memarg } => self.load_splat(I16x8, memarg),
            V128Load32Splat { memarg } => self.load_splat(I32x4, memarg),
            V128Load64Splat { memarg } => self.load_splat(I64x2, memarg),
            V128Load32Zero { memarg } => self.load_lane(I32x4, memarg, None),
            V128Load64Zero { memarg } => self.load_lane(I64x2, memarg, None),
            V128Load8Lane { memarg, lane } => self.load_lane(I8x16, memarg, Some(lane)),
            V128Load16Lane { memarg, lane } => self.load_lane(I16x8, memarg, Some(lane)),
            V128Load32Lane { memarg, lane } => self.load_lane(I32x4, memarg, Some(lane)),
            V128Load64Lane { memarg, lane } => self.load_lane(I64x2, memarg, Some(lane)),
            V128Store8Lane { memarg, lane } => self.store_lane(I8x16, memarg, lane),
            V128Store16Lane { memarg, lane } => self.store_lane(I16x8, memarg, lane),
            V128Store32Lane { memarg, lane } => self.store_lane(I32x4, memarg, lane),
            V128Store64Lane { memarg, lane } => self.store_lane(I64x2, memarg, lane),
            _ => return None,
        }
        Some(())
    }

    fn service(&mut self, operator: &Operator) -> Option<()> {
        use Operator::*;
        let (opcode, referents): (Opcode, &[(&str, u32)]) = match *operator {
            MemorySize { .. } => (op::MEMORY_SIZE, &[]),
            MemoryGrow { .. } => (op::MEMORY_GROW, &[]),
            MemoryCopy { .. } => (op::MEMORY_COPY, &[]),
            MemoryFill { .. } => (op::MEMORY_FILL, &[]),
            MemoryInit { data_index, .. } => (op::MEMORY_INIT, &[("segment", data_index)]),
            DataDrop { data_index } => (op::DATA_DROP, &[("segment", data_index)]),
            TableSize { table } => (op::TABLE_SIZE, &[("table", table)]),
            TableGrow { table } => (op::TABLE_GROW, &[("table", table)]),
            TableGet { table } => (op::TABLE_GET, &[("table", table)]),
            TableSet { table } => (op::TABLE_SET, &[("table", table)]),
            TableFill { table } => (op::TABLE_FILL, &[("table", table)]),
            TableCopy { dst_table, src_table } => (op::TABLE_COPY, &[("table", dst_table), ("table", src_table)]),
            TableInit { elem_index, table } => (op::TABLE_INIT, &[("table", table), ("elements", elem_index)]),
            ElemDrop { elem_index } => (op::ELEM_DROP, &[("elements", elem_index)]),
            _ => return None,
        };
        let referents: Vec<Attr> = referents.iter().map(|&(kind, index)| self.decoder.referent(kind, index)).collect();
        let list = (!referents.is_empty()).then(|| (key::REFERENTS, self.b.ctx.array_attr(&referents)));
        self.emit(opcode, list.as_slice());
        Some(())
    }
}

/// The load, the store and the value type for one lane of an integer vector.
fn lane_access(vector: Shape) -> (Opcode, Opcode, Shape) {
    match vector {
        I8x16 => (op::LOAD8_U, op::STORE8, I32),
        I16x8 => (op::LOAD16_U, op::STORE16, I32),
        I32x4 => (op::LOAD, op::STORE, I32),
        _ => (op::LOAD, op::STORE, I64),
    }
}

fn lane_of(operator: &Operator) -> Option<u8> {
    macro_rules! lane_in {
        ($($name:ident)*) => {
            if let $(Operator::$name { lane })|* = *operator { Some(lane) } else { None }
        };
    }
    lane_in! {
        I8x16ExtractLaneS I8x16ExtractLaneU I8x16ReplaceLane I16x8ExtractLaneS I16x8ExtractLaneU I16x8ReplaceLane
        I32x4ExtractLane I32x4ReplaceLane I64x2ExtractLane I64x2ReplaceLane
        F32x4ExtractLane F32x4ReplaceLane F64x2ExtractLane F64x2ReplaceLane
    }
}
