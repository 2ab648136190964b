//! Replaces each op that has a lowering with it.

use super::expression::Bindings;
use super::read::VARIABLES;
use super::*;
use crate::rewrite::{gives, rewrite_once};
use crate::shapes::Shapes;
use rustc_hash::FxHashMap;
use terrace_dialects::{Build, func, key, scf};
use terrace_ir::parse::with_parser;
use terrace_ir::*;
use terrace_passes::{Outcome, each_function};

/// A lowering may use other ops that have one, this many deep, and up to this many ops in a function.
const MAX_DEPTH: usize = 32;
const MAX_OPS: usize = 1 << 22;

/// An op, and the types of its operands and results.
type Instance = (Opcode, Vec<Type>);

fn instance(body: &Body, op: Op) -> Instance {
    (body.opcode(op), body.operands(op).iter().copied().chain(body.results(op)).map(|value| body.ty(value)).collect())
}

impl UserDialects {
    fn op(&self, opcode: Opcode) -> Option<&UserOp> {
        self.ops.iter().find(|op| op.opcode == opcode).filter(|_| opcode.dialect() >= FIRST_ID)
    }

    pub fn lower(&self, ctx: &Context, module: &mut Module) -> Outcome {
        let mut bodies: FxHashMap<Instance, Body> = FxHashMap::default();
        for depth in 0.. {
            let mut is_done = true;
            for (body, op) in module.items.iter().flat_map(|body| body.all_ops().into_iter().map(move |op| (body, op)))
            {
                let Some(defined) = self.op(body.opcode(op)) else { continue };
                let (name, used) = (ctx.def(defined.opcode).name, body.span(op));
                let problem = |problem: &str| {
                    Err(Diagnostic::error(used, format!("'{name}' {problem}")).note(defined.span, "defined here"))
                };
                match &defined.lowering {
                    None => return problem("has no lowering, and no pattern has rewritten it"),
                    _ if depth == MAX_DEPTH || body.op_count() > MAX_OPS => {
                        return problem("has a lowering that never ends");
                    }
                    Some(Lowering::Body(file, range)) if !bodies.contains_key(&instance(body, op)) => {
                        let read = read_body(ctx, module, defined, file, range.clone(), &instance(body, op).1);
                        bodies.insert(
                            instance(body, op),
                            read.map_err(|problem| problem.note(used, "in the lowering of this op"))?,
                        );
                    }
                    _ => {}
                }
                is_done = false;
            }
            if is_done {
                break;
            }
            each_function(ctx, module, |b| rewrite_once(b, &mut |b, op| self.expand(b, op, &bodies)))?;
            verify(ctx, module).map_err(|problem| problem.help("the lowering of a dialect file's op made this"))?;
        }
        Ok(())
    }

    fn expand(&self, b: &mut Builder, op: Op, bodies: &FxHashMap<Instance, Body>) -> crate::rewrite::Lowered {
        let Some(defined) = self.op(b.opcode(op)) else { return Ok(None) };
        let (operands, types) = (Values::from(b.operands(op)), b.types(b.results(op)));
        if let Some(Lowering::Expression(expression)) = &defined.lowering {
            let bound: Bindings = defined.operands.iter().map(|operand| operand.name.0).zip(operands).collect();
            let value = expression.build(b, &bound, types[0])?;
            if b.ty(value) != types[0] {
                return Err(Diagnostic::error(
                    defined.span,
                    "this op's lowering gives another type than its result has",
                )
                .note(b.span, "for this op"));
            }
            return gives(value);
        }
        let (source, first_new) = (&bodies[&instance(b, op)], b.op_count());
        let order = Cfg::reverse_postorder(source, source.regions(source.root())[0]);
        let (blocks, span) = (b.copy_blocks(source, &order, &mut SecondaryMap::new()), b.span);
        (first_new..b.op_count()).map(Op::new).for_each(|copy| b.set_span(copy, span));
        if let [only] = blocks[..]
            && b.last_op(only).is_some_and(|end| b.opcode(end) == func::RETURN)
        {
            return Ok(Some(b.inline_values(only, &operands)));
        }
        // A body with branches runs as a region of its own.
        let (whole, region) =
            (b.op(scf::EXECUTE_REGION, &[], &types, &[]), b.region(&[], |b, _| _ = b.br(blocks[0], &operands)));
        b.set_regions(whole, &[region]);
        for block in blocks {
            b.append_block(region, block);
            b.last_op(block).filter(|&end| b.opcode(end) == func::RETURN).inspect(|&end| b.set_opcode(end, scf::YIELD));
        }
        Ok(Some(b.results(whole).collect()))
    }
}

/// The lowering of `defined` as a verified function, whose operands and then results have `types`.
fn read_body(
    ctx: &Context,
    module: &Module,
    defined: &UserOp,
    file: &SourceFile,
    range: Range<usize>,
    types: &[Type],
) -> Result<Body, Diagnostic> {
    let (def, mut variables) = (ctx.def(defined.opcode), [None; 2]);
    def.operands.iter().chain(def.results).zip(types).for_each(|(slot, &ty)| slot.rule.bind(ty, &mut variables));
    let (params, results) = types.split_at(def.operands.len());
    let body = with_parser(ctx, file, range, |parser| {
        let bound = variables.into_iter().chain([variables[0].map(|t| ctx.element(t))]);
        VARIABLES
            .into_iter()
            .zip(bound)
            .filter_map(|(name, ty)| Some((name, ty?)))
            .for_each(|(name, ty)| parser.alias_type(name, ty));
        let args = Vec::from_iter(defined.operands.iter().copied().zip(params.iter().copied()));
        let region = parser.region_ending_in(&args, func::RETURN)?;
        let attrs = [
            (key::SYM_NAME, ctx.str_attr(def.name)),
            (key::FUNCTION_TYPE, ctx.type_attr(ctx.function_type(params, results))),
        ];
        let root = parser.body.new_op(func::FUNC, defined.span, &[], &[], &attrs);
        parser.body.set_regions(root, &[region]);
        parser.finish_item(root)
    })?;
    verify_beside(ctx, module, &body).map(|()| body)
}
