//! Op tables are static, so those that dialect files make are never freed. Each distinct part is therefore made only
//! once, and compiling with the same file again takes no more memory.

use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};
use terrace_ir::{Dialect, OpDef, Rule, Slot, Syntax, Type, one};

struct Pool<Key, Part: ?Sized + 'static>(Mutex<FxHashMap<Key, &'static Part>>);

impl<Key: Hash + Eq, Part: ?Sized> Pool<Key, Part> {
    const fn new() -> Self {
        Pool(Mutex::new(FxHashMap::with_hasher(FxBuildHasher)))
    }

    fn keep(&self, key: Key, part: Box<Part>) -> &'static Part {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert_with(|| Box::leak(part))
    }
}

pub fn text(text: &str) -> &'static str {
    static TEXTS: Pool<String, str> = Pool::new();
    TEXTS.keep(text.into(), text.into())
}

pub fn slots(slots: Vec<(&'static str, Rule)>) -> &'static [Slot] {
    type Key = (&'static str, std::mem::Discriminant<Rule>, Option<Type>);
    static SLOTS: Pool<Vec<Key>, [Slot]> = Pool::new();
    let key = |&(name, rule): &(&'static str, Rule)| {
        (name, std::mem::discriminant(&rule), if let Rule::Is(ty) = rule { Some(ty) } else { None })
    };
    SLOTS.keep(slots.iter().map(key).collect(), slots.into_iter().map(|(name, rule)| one(name, rule)).collect())
}

/// `defs` have their parts from the functions above, and differ only in what a dialect file can say.
pub fn dialect(id: u8, name: &'static str, defs: Vec<OpDef>) -> &'static Dialect {
    type Key = ([&'static str; 5], [usize; 3]);
    static OPS: Pool<Vec<Key>, [OpDef]> = Pool::new();
    static DIALECTS: Pool<(u8, &str, usize), Dialect> = Pool::new();
    let key = |def: &OpDef| {
        let Syntax::Format(format) = def.syntax else { unreachable!("a user's op has a format") };
        let texts = [def.name, def.help, format, def.classes[0].name, def.classes[1].name];
        (texts, [def.operands.as_ptr().addr(), def.results.as_ptr().addr(), def.traits.bits() as usize])
    };
    let ops = OPS.keep(defs.iter().map(key).collect(), defs.into());
    DIALECTS.keep((id, name, ops.as_ptr().addr()), Box::new(Dialect { id, name, ops }))
}

#[cfg(test)]
mod tests {
    use crate::UserDialects;

    fn table(clauses: &str) -> *const terrace_ir::Dialect {
        let mut ctx = terrace_dialects::context(terrace_ir::Target::Wasm32Wasi);
        let file = terrace_source::SourceMap::default().add("d.dialect", &format!("dialect d\nop f{clauses}"));
        UserDialects::load(&mut ctx, &[file]).unwrap();
        *ctx.dialects().last().unwrap()
    }

    #[test]
    fn a_table_is_shared_only_with_its_equals() {
        let forms = ["(%x: !T)", "(%y: !T)", "(%x: i8)", "(%x: i16)", "(%x: !T) -> !T", "(%x: !T) pure"];
        let forms =
            [&forms[..], &["(%x: !T) where !T: float", "(%x: !T) \"Help.\"", "(%x: !T) syntax \"<%x> !T\""]].concat();
        for (first, second) in forms.iter().flat_map(|first| forms.iter().map(move |second| (first, second))) {
            assert_eq!(table(first) == table(second), first == second, "{first} and {second}");
        }
    }
}
