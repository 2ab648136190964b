//! Gives every cycle a single entry. Where a strongly connected component has several, all edges to them go instead
//! to a new block, with a number that says where to go on. Then the same is done inside the component.

use crate::select::zero;
use rustc_hash::FxHashMap;
use terrace_dialects::{key, wasmssa};
use terrace_ir::{Block, Body, Builder, Cfg, SecondaryMap, Type, Values};

/// Returns whether the graph was changed.
pub fn make_reducible(b: &mut Builder, cfg: &Cfg) -> bool {
    let enters_sideways = |&block: &Block| {
        let mut targets = b.successors(block).iter().map(|edge| edge.target);
        targets.any(|target| cfg.number(target) <= cfg.number(block) && !cfg.dominates(target, block))
    };
    if !cfg.order.iter().any(enters_sideways) {
        return false;
    }
    let mut graph = Graph { preds: SecondaryMap::new(), group: SecondaryMap::new(), group_count: 0 };
    for &block in &cfg.order {
        graph.preds[block] = cfg.preds(block).iter().map(|&(from, _)| from).collect();
    }
    let mut parts = vec![cfg.order.clone()];
    while let Some(part) = parts.pop() {
        for mut component in graph.components(b, &part).into_iter().filter(|component| component.len() > 1) {
            let inside = graph.group[component[0]];
            let is_entry = |block: &Block| graph.preds[*block].iter().any(|&from| graph.group[from] != inside);
            let entries: Vec<Block> = component.iter().copied().filter(is_entry).collect();
            match entries[..] {
                [header] => component.retain(|&block| block != header),
                _ => graph.add_dispatcher(b, &entries),
            }
            parts.push(component);
        }
    }
    true
}

struct Graph {
    preds: SecondaryMap<Block, Vec<Block>>,
    /// Blocks with equal numbers belong together, in the step at hand.
    group: SecondaryMap<Block, u32>,
    group_count: u32,
}

impl Graph {
    fn new_group(&mut self) -> u32 {
        self.group_count += 1;
        self.group_count
    }

    /// The strongly connected components of the graph on `part`, each as a new group, by Kosaraju's algorithm.
    fn components(&mut self, body: &Body, part: &[Block]) -> Vec<Vec<Block>> {
        let (unseen, seen) = (self.new_group(), self.new_group());
        part.iter().for_each(|&block| self.group[block] = unseen);
        let (mut postorder, mut stack) = (Vec::new(), Vec::new());
        for &root in part {
            if std::mem::replace(&mut self.group[root], seen) == unseen {
                stack.push((root, body.successors(root).iter()));
            }
            while let Some((block, edges)) = stack.last_mut() {
                match edges.find(|edge| self.group[edge.target] == unseen) {
                    Some(edge) => {
                        self.group[edge.target] = seen;
                        stack.push((edge.target, body.successors(edge.target).iter()));
                    }
                    None => {
                        postorder.push(*block);
                        stack.pop();
                    }
                }
            }
        }
        let mut components = Vec::new();
        for root in postorder.into_iter().rev() {
            if self.group[root] != seen {
                continue;
            }
            let (group, mut members, mut done) = (self.new_group(), vec![root], 0);
            self.group[root] = group;
            while let Some(&block) = members.get(done) {
                for &from in &self.preds[block] {
                    if self.group[from] == seen {
                        self.group[from] = group;
                        members.push(from);
                    }
                }
                done += 1;
            }
            components.push(members);
        }
        components
    }

    fn add_dispatcher(&mut self, b: &mut Builder, entries: &[Block]) {
        // The dispatcher takes the number, and then arguments that all entries share, as many of a type as any needs.
        let mut types = vec![Type::I32];
        let mut slots: FxHashMap<Block, (usize, Vec<usize>)> = FxHashMap::default();
        let mut of_type: FxHashMap<Type, Vec<usize>> = FxHashMap::default();
        for (number, &entry) in entries.iter().enumerate() {
            let mut used: FxHashMap<Type, usize> = FxHashMap::default();
            let slot = |ty: Type| {
                let (shared, used) = (of_type.entry(ty).or_default(), used.entry(ty).or_default());
                if shared.len() == *used {
                    shared.push(types.len());
                    types.push(ty);
                }
                *used += 1;
                shared[*used - 1]
            };
            slots.insert(entry, (number, b.types(b.args(entry)).into_iter().map(slot).collect()));
        }
        let dispatcher = b.new_block(&types);

        let mut sources: Vec<Block> = Vec::new();
        for &entry in entries {
            sources.append(&mut self.preds[entry]);
            self.preds[entry].push(dispatcher);
        }
        sources.sort_unstable();
        sources.dedup();
        for &source in &sources {
            let terminator = b.last_op(source).expect("a block has a terminator");
            b.before(terminator);
            let mut edges = b.edge_list(terminator);
            for (target, args) in &mut edges {
                let Some((number, slots)) = slots.get(target) else { continue };
                let mut passed = vec![None; types.len()];
                let number = b.ctx.int_attr(Type::I32, *number as i64);
                passed[0] = Some(b.value(wasmssa::CONST, &[], Type::I32, &[(key::VALUE, number)]));
                slots.iter().zip(args.iter()).for_each(|(&slot, &arg)| passed[slot] = Some(arg));
                *args = passed.into_iter().zip(&types).map(|(arg, &ty)| arg.unwrap_or_else(|| zero(b, ty))).collect();
                *target = dispatcher;
            }
            b.set_edges(terminator, &edges);
        }
        self.preds[dispatcher] = sources;

        b.switch_to(dispatcher);
        let params = Values::from(b.args(dispatcher));
        let edge = |entry: &Block| (*entry, slots[entry].1.iter().map(|&slot| params[slot]).collect::<Values>());
        b.branch(wasmssa::BR_TABLE, &params[..1], &entries.iter().map(edge).collect::<Vec<_>>());
    }
}
