//! Aliases of types and attributes. They can name each other, so a short file could stand for a tree of any size.

use super::{MAX_NESTING, Parsed, Parser, TokenKind, error};
use crate::{Attr, Type};
use rustc_hash::FxHashMap;
use terrace_source::Span;

/// The most uses of other aliases that one stands for, when all are spelt out.
const MAX_USES: u32 = 10_000;

#[derive(Default)]
pub(super) struct Aliases<'a> {
    pub attrs: FxHashMap<&'a str, Attr>,
    pub types: FxHashMap<&'a str, Type>,
    extents: FxHashMap<&'a str, Extent>,
    /// Of what has been read since the last definition began.
    pub so_far: Extent,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub depth: u32,
    uses: u32,
}

impl Parser<'_> {
    /// alias-definition: `!name = type` or `#name = attribute`
    pub(super) fn alias_definitions(&mut self) -> Parsed<()> {
        while self.at_kind(TokenKind::Hash) || self.at_kind(TokenKind::Bang) {
            let (span, name) = (self.span(), self.bump().text);
            self.expect("=")?;
            self.aliases.so_far = Extent::default();
            if name.starts_with('!') {
                let ty = self.ty()?;
                self.aliases.types.insert(name, ty);
            } else {
                let attr = self.attr()?;
                self.aliases.attrs.insert(name, attr);
            }
            if self.aliases.so_far.uses > MAX_USES {
                return error(span, format!("spelt out, {name} would use more than {MAX_USES} other aliases"));
            }
            self.aliases.extents.insert(name, self.aliases.so_far);
        }
        Ok(())
    }

    /// Counts what `name` stands for as if it stood here.
    pub(super) fn use_alias(&mut self, name: &str, span: Span) -> Parsed<()> {
        let (extent, so_far) = (self.aliases.extents.get(name).copied().unwrap_or_default(), &mut self.aliases.so_far);
        let depth = self.depth + extent.depth;
        *so_far = Extent { depth: so_far.depth.max(depth), uses: so_far.uses.saturating_add(extent.uses + 1) };
        if depth > MAX_NESTING {
            return error(span, format!("spelt out, this is nested more than {MAX_NESTING} levels deep"));
        }
        Ok(())
    }
}
