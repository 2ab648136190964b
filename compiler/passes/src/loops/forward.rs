//! Where a trip loads what the trip before stored, as in `x(i) = x(i - 1) + ...` or `*sum += ...`, the loop carries that
//! value instead.

use super::nest::{Access, Nest};
use super::straight_loops;
use crate::Env;
use crate::analysis::alias::Aliases;
use terrace_dialects::{Inspect, key, llvm, scf};
use terrace_ir::*;

pub fn run(env: &Env, b: &mut Builder) {
    let mut loops = straight_loops(b);
    loops.retain(|&op| b.flag(op, key::AT_LEAST_ONCE));
    let Some(aliases) = (!loops.is_empty()).then(|| Aliases::new(b)) else { return };
    for op in loops {
        let Ok(nest) = Nest::new(b, &aliases, op) else { continue };
        let pairs: Vec<(&Access, Op)> =
            nest.accesses.iter().filter_map(|load| Some((load, store_of_trip_before(b, &nest, load)?))).collect();
        if !pairs.is_empty() {
            env.remarks.vectors(b.span(op), Ok("passes what one trip stores to the next in a register".to_owned()));
            carry(b, op, &pairs);
        }
    }
}

/// The only store that may write what `load` reads, if it does so one trip earlier.
fn store_of_trip_before(b: &Builder, nest: &Nest, load: &Access) -> Option<Op> {
    let mut stores = nest.accesses.iter().filter(|other| other.is_store && other.place.may_share_object(&load.place));
    let store = stores.next().filter(|_| !load.is_store && stores.next().is_none())?;
    let (read, written) = (&load.address.as_ref()?.outer, &store.address.as_ref()?.outer);
    let is_updated = nest.position(load.op) < nest.position(store.op);
    let stride = written
        .stride
        .as_constant()
        .filter(|&stride| stride.unsigned_abs() >= load.place.size as u64 || stride == 0 && is_updated)?;
    (written.distance_from(read) == Some(stride) && b.ty(b.result(load.op)) == b.ty(b.operand(store.op, 0)))
        .then_some(store.op)
}

fn carry(b: &mut Builder, op: Op, pairs: &[(&Access, Op)]) {
    let (block, region, attrs) = (b.loop_body(op), b.regions(op)[0], b.attrs(op).to_vec());
    let end = b.last_op(block).expect("a loop yields");
    let (mut operands, mut yielded) = (Values::from(b.operands(op)), Values::from(b.operands(end)));
    b.before(op);
    for &(load, store) in pairs {
        let (ty, load_attrs) = (b.ty(b.result(load.op)), b.attrs(load.op).to_vec());
        let first = load.address.as_ref().expect("it moves evenly").outer.build_start(b);
        operands.push(b.value(llvm::LOAD, &[first], ty, &load_attrs));
        yielded.push(b.operand(store, 0));
        let arg = b.add_arg(block, ty);
        b.replace(load.op, &[arg]);
    }
    b.set_operands(end, &yielded);
    let new = b.op(scf::FOR, &operands, &b.types(&operands[3..]), &attrs);
    b.set_regions(new, &[region]);
    let results: Values = b.results(new).take(b.results(op).len()).collect();
    b.replace(op, &results);
}
