//! Cuts a linked Wasm module, which still has its relocations, into a core and parts that are loaded later.
//!
//! A part imports the core's memory, table and globals, and the core's functions that it calls, all from the module
//! `""`. Instantiating it fills in its data and its slots of the table, at the addresses that the linker chose. Every
//! call into a part goes through the table. Until the part is there, the slot holds a stub that sets the exported
//! global `lacks PART` and traps.

mod read;
mod write;

use crate::Outcome;
use crate::parts::Part;
use read::{Linked, Node};

/// The compiler merges functions with the same code, whatever crates they are from, so the name of a small function
/// says little about who calls it. The driver's are the exception: it keeps them apart for this purpose.
const SMALLEST_ENTRY_BYTES: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Home {
    Core,
    Part(usize),
}

/// Where each function and datum goes. None if nothing reaches it.
struct Homes {
    functions: Vec<Option<Home>>,
    data: Vec<Option<Home>>,
}

pub fn split(module: &[u8], parts: &[Part]) -> Outcome<(Vec<u8>, Vec<Vec<u8>>)> {
    let linked = Linked::read(module)?;
    Ok(write::modules(&linked, &Homes::new(&linked, parts), parts))
}

impl Homes {
    /// A function that a part names is an entry, and lives there. Anything else lives with the entries that reach it
    /// without passing another entry, or in the core if those are of several parts.
    fn new(linked: &Linked, parts: &[Part]) -> Homes {
        let entry = |function: &read::Function| {
            let path = format!("{:#}", rustc_demangle::demangle(function.name));
            let part = parts.iter().position(|part| part.matches(&path));
            part.filter(|_| function.code.len() >= SMALLEST_ENTRY_BYTES || path.starts_with("terrace_driver::"))
                .map(Home::Part)
        };
        let entries: Vec<Option<Home>> = linked.functions.iter().map(entry).collect();
        let mut homes = Homes { functions: vec![None; entries.len()], data: vec![None; linked.data.len()] };
        let mut pending: Vec<(Node, Home)> = linked.roots.iter().map(|&root| (root, Home::Core)).collect();
        while let Some((node, wanted)) = pending.pop() {
            let (home, wanted, uses) = match node {
                Node::Function(index) => {
                    (&mut homes.functions[index], entries[index].unwrap_or(wanted), &linked.functions[index].uses)
                }
                Node::Datum(index) => (&mut homes.data[index], wanted, &linked.data[index].uses),
            };
            let joined = if home.is_none_or(|home| home == wanted) { wanted } else { Home::Core };
            if home.replace(joined) != Some(joined) {
                pending.extend(uses.iter().map(|&used| (used, joined)));
            }
        }
        homes
    }
}
