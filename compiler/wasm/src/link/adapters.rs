//! Calls whose signature is not the callee's. Old C and Fortran make them, and machines do not mind, but Wasm traps.
//!
//! An adapter stands between a declaration and a definition that disagree. A dispatcher stands in for an indirect call
//! that may meet a function of another type. Both change the width of integers and of floats, drop what is left over,
//! and pass zero for what is missing or of another kind.

use super::{Code, Entity, Linker};
use crate::encode::{Encoded, Mark};
use terrace_dialects::key;
use wasm_encoder::{BlockType, FuncType, Function, InstructionSink, ValType};

/// Finds the functions whose address the program takes, and adds the dispatchers that its indirect calls need.
pub(super) fn plan_indirect_calls(linker: &mut Linker, items: &[Encoded]) {
    let (ctx, mut named, mut call_types) = (linker.ctx, Vec::new(), Vec::new());
    for Encoded { header, code } in items {
        let referents = header.attr(header.root(), key::REFERENTS).and_then(|list| ctx.as_array(list));
        named.extend(referents.unwrap_or_default().iter().filter_map(|&referent| ctx.as_symbol(referent)));
        for &(_, mark) in code.iter().flat_map(|code| &code.marks) {
            match mark {
                Mark::Address(name, _) => named.push(name),
                Mark::CallIndirect(ty) => call_types.push(linker.types.index_of_ir(ctx, ty)),
                Mark::Call(_) | Mark::Source(_) => {}
            }
        }
    }
    let functions = named.iter().filter_map(|name| match linker.names.get(name)? {
        Entity::Function(function) => Some(*function),
        Entity::Data(..) => None,
    });
    linker.table = functions.collect();
    linker.table.sort_unstable_by_key(|&function| (linker.functions[function].ty, function));
    linker.table.dedup();
    call_types.sort_unstable();
    call_types.dedup();
    for ty in call_types {
        if linker.table.iter().any(|&function| linker.functions[function].ty != ty) {
            let callee = &linker.types.list[ty as usize];
            let own = FuncType::new([callee.params(), &[ValType::I32]].concat(), callee.results().iter().copied());
            let own = linker.types.index(&own);
            let dispatcher = linker.add_function("call_indirect", own, Code::Dispatcher(ty));
            linker.dispatchers.insert(ty, dispatcher);
        }
    }
}

/// The body of a function of type `ty` that calls `target`, which has `index` in the module.
pub(super) fn adapter(linker: &Linker, ty: u32, target: usize, index: u32) -> Vec<u8> {
    let [own, theirs] = [ty, linker.functions[target].ty].map(|ty| &linker.types.list[ty as usize]);
    let mut function = Function::new_with_locals_types(theirs.results().iter().copied());
    let mut sink = function.instructions();
    convert_call(&mut sink, own, theirs, own.params().len() as u32, |sink| _ = sink.call(index));
    sink.end();
    function.into_raw_body()
}

/// The body of a function that takes the arguments of a call of type `ty`, then a slot of the table. Each type has a
/// run of slots, and that of `ty` itself is tried first.
pub(super) fn dispatcher(linker: &Linker, ty: u32) -> Vec<u8> {
    let (types, type_of) = (&linker.types.list, |function: &usize| linker.functions[*function].ty);
    let mut runs = Vec::from_iter(linker.table.chunk_by(|a, b| type_of(a) == type_of(b)).scan(1, |next, run| {
        *next += run.len() as i32;
        Some((type_of(&run[0]), *next - run.len() as i32, run.len() as i32))
    }));
    runs.sort_by_key(|run| run.0 != ty);
    let (own, results) = (&types[ty as usize], runs.iter().flat_map(|run| types[run.0 as usize].results()));
    let mut function = Function::new_with_locals_types(results.copied().collect::<Vec<_>>());
    let (mut sink, slot) = (function.instructions(), own.params().len() as u32);
    let mut first_result = slot + 1;
    for (actual, first_slot, count) in runs {
        let theirs = &types[actual as usize];
        sink.local_get(slot).i32_const(first_slot).i32_sub().i32_const(count).i32_lt_u().if_(BlockType::Empty);
        convert_call(&mut sink, own, theirs, first_result, |sink| _ = sink.local_get(slot).call_indirect(0, actual));
        sink.return_().end();
        first_result += theirs.results().len() as u32;
    }
    pass(&mut sink, 0, own.params(), own.params());
    sink.local_get(slot).call_indirect(0, ty).end();
    function.into_raw_body()
}

/// Makes a call of type `theirs` from the parameters of `own`, and leaves the results of `own` on the stack.
fn convert_call(
    sink: &mut InstructionSink,
    own: &FuncType,
    theirs: &FuncType,
    first_result: u32,
    call: impl FnOnce(&mut InstructionSink),
) {
    pass(sink, 0, own.params(), theirs.params());
    call(sink);
    (0..theirs.results().len() as u32).rev().for_each(|result| _ = sink.local_set(first_result + result));
    pass(sink, first_result, theirs.results(), own.results());
}

/// Pushes values of the types `wanted`, from the locals of the types `given` that start at `first`.
fn pass(sink: &mut InstructionSink, first: u32, given: &[ValType], wanted: &[ValType]) {
    for (index, &wanted) in wanted.iter().enumerate() {
        let local = first + index as u32;
        match (given.get(index), wanted) {
            (Some(&given), _) if given == wanted => sink.local_get(local),
            (Some(ValType::I32), ValType::I64) => sink.local_get(local).i64_extend_i32_s(),
            (Some(ValType::I64), ValType::I32) => sink.local_get(local).i32_wrap_i64(),
            (Some(ValType::F32), ValType::F64) => sink.local_get(local).f64_promote_f32(),
            (Some(ValType::F64), ValType::F32) => sink.local_get(local).f32_demote_f64(),
            (_, ValType::I32) => sink.i32_const(0),
            (_, ValType::I64) => sink.i64_const(0),
            (_, ValType::F32) => sink.f32_const(0.0.into()),
            (_, ValType::F64) => sink.f64_const(0.0.into()),
            (_, ValType::V128 | ValType::Ref(_)) => sink.v128_const(0),
        };
    }
}
