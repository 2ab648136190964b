//! Initializers. Braces, designators and omitted braces all come down to a flat list of stores.

use super::conversion::Purpose;
use super::{Abandoned, Parse, Parser};
use crate::ast::{ExprId, ExprKind, InitializerId, InitializerItem};
use crate::token::Kind;
use crate::types::{Length, Type, TypeKind};
use terrace_source::Span;

/// How many stores `[first ... last]` designators may make in one initializer.
const MAX_REPEATED_ITEMS: u64 = 1 << 24;

/// An aggregate that is being filled, and the element or member that comes next.
#[derive(Clone, Copy)]
struct Cursor {
    ty: Type,
    offset: u64,
    index: u64,
    /// The end of a `[first ... last]` designator.
    last: Option<u64>,
}

#[derive(Default)]
struct Stores {
    items: Vec<InitializerItem>,
    /// Whether a designator has moved the cursor, so that a store may cover an earlier one.
    reordered: bool,
}

impl Parser<'_> {
    /// Also gives the type, whose array length the initializer may have decided.
    pub(super) fn initializer(&mut self, ty: Type, span: Span) -> Parse<(Type, InitializerId)> {
        let unknown_length = self.unit.types.array(ty).filter(|array| array.1 == Length::Unknown);
        if self.unit.types.is_variable(ty) {
            return self.fail(span, "a variable-length array cannot have an initializer");
        }
        let ty = if unknown_length.is_some() { ty } else { self.require_complete(ty, span) };
        let (mut stores, whole) = (Stores::default(), InitializerItem { offset: 0, ty, bits: None, value: None });
        let length = if self.at(Kind::LeftBrace) {
            self.nested(|parser| parser.braced(whole, &mut stores))?
        } else {
            let value = self.assignment()?;
            self.store(whole, value, &mut stores)
        };
        let ty = unknown_length.map_or(ty, |(element, _)| self.unit.types.array_of(element, Length::Fixed(length)));
        Ok((ty, self.unit.initializers.push(stores.items)))
    }

    /// Stores one expression, and gives the number of array elements that it covers.
    fn store(&mut self, mut target: InitializerItem, value: ExprId, stores: &mut Stores) -> u64 {
        let Some((_, length)) = self.unit.types.array(target.ty) else {
            let value = self.assignable(value, target.ty, Purpose::Initialization);
            stores.items.push(InitializerItem { value: Some(value), ..target });
            return 1;
        };
        let string = self.unit.types.array(self.type_of(value)).filter(|_| self.fills(target.ty, value));
        let Some((_, Length::Fixed(given))) = string else {
            self.unfit(value, "an array is initialized by a list in braces or a string of its element type");
            return 1;
        };
        match length {
            Length::Fixed(room) if given > room + 1 => {
                self.warn(self.span_of(value), "this string is cut to fit its array")
            }
            Length::Unknown => target.ty = self.type_of(value),
            Length::Fixed(_) | Length::Variable(_) => {}
        }
        stores.items.push(InitializerItem { value: Some(value), ..target });
        given
    }

    /// Whether `value` initializes all of an object of type `ty`, rather than its first scalar.
    fn fills(&self, ty: Type, value: ExprId) -> bool {
        let (types, given) = (&self.unit.types, self.type_of(value));
        match *types.kind(ty) {
            TypeKind::Array(element, _) => {
                matches!(self.unit.exprs[value].kind, ExprKind::String(_))
                    && element.is_integer()
                    && types.size(element) == types.align(given)
            }
            TypeKind::Record(_) => given.is(ty) || types.complex_part(ty).is_some() || self.are_alike(given, ty),
            TypeKind::Basic | TypeKind::Pointer(_) | TypeKind::Function(_) => true,
        }
    }

    /// braced-initializer: "{" ([designation] initializer),* [","] "}"
    ///
    /// Gives the number of array elements reached.
    fn braced(&mut self, whole: InitializerItem, stores: &mut Stores) -> Parse<u64> {
        if whole.ty == Type::ERROR {
            self.skip_to_matching(Kind::RightBrace);
            return Ok(0);
        }
        self.bump();
        if stores.reordered && whole.bits.is_none() {
            stores.items.push(whole);
        }
        let (mut length, mut path) = (0, vec![Cursor { ty: whole.ty, offset: whole.offset, index: 0, last: None }]);
        while !self.at(Kind::RightBrace) {
            length = length.max(self.element(whole, &mut path, stores)?);
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        self.expect(Kind::RightBrace).map(|()| length)
    }

    /// One item between braces. `path` leads from the braces' own object to the part that is next.
    fn element(&mut self, whole: InitializerItem, path: &mut Vec<Cursor>, stores: &mut Stores) -> Parse<u64> {
        let (first_item, span) = (stores.items.len(), self.peek().span);
        let designated = self.at(Kind::Dot) || self.at(Kind::LeftBracket) || self.at_old_designator();
        if designated {
            stores.reordered = true;
            self.designation(path)?;
        }
        let value = if self.at(Kind::LeftBrace) { None } else { Some(self.assignment()?) };
        let is_first = !designated && path.len() == 1 && path[0].index == 0;
        if is_first
            && let Some(value) = value
            && (self.unit.types.record(whole.ty).is_none()
                || (self.is_complex(value) && self.unit.types.complex_part(whole.ty).is_some()))
            && self.fills(whole.ty, value)
        {
            path[0].index = u64::MAX;
            return Ok(self.store(whole, value, stores));
        }
        loop {
            let Some(target) = self.next_target(path) else {
                self.warn(
                    span,
                    format!("'{}' has no room for this value, which is ignored", self.unit.describe(whole.ty)),
                );
                if value.is_none() {
                    self.skip_to_matching(Kind::RightBrace);
                }
                return Ok(0);
            };
            match value {
                None => self.nested(|parser| parser.braced(target, stores))?,
                Some(value) if self.fills(target.ty, value) => self.store(target, value, stores),
                Some(_) if self.unit.types.size(target.ty) == 0 && self.unit.types.is_complete(target.ty) => {
                    return self.fail(span, "an empty aggregate needs its own braces");
                }
                Some(_) => {
                    path.push(Cursor { ty: target.ty, offset: target.offset, index: 0, last: None });
                    continue;
                }
            };
            break;
        }
        self.repeat_ranges(path, stores, first_item, span)?;
        let length = path[0].index + 1;
        self.advance(path);
        Ok(length)
    }

    /// The part that comes next, after leaving the aggregates that are full.
    fn next_target(&self, path: &mut Vec<Cursor>) -> Option<InitializerItem> {
        loop {
            let target = self.part(*path.last()?);
            if target.is_some() || path.len() == 1 {
                return target;
            }
            path.pop();
            self.advance(path);
        }
    }

    fn advance(&self, path: &mut [Cursor]) {
        if let Some(cursor) = path.last_mut() {
            let is_union = self.unit.types.record(cursor.ty).is_some_and(|record| record.is_union);
            cursor.index = if is_union { u64::MAX } else { cursor.index.saturating_add(1) };
        }
    }

    /// What a cursor points at, unless it is past the end.
    fn part(&self, cursor: Cursor) -> Option<InitializerItem> {
        let types = &self.unit.types;
        let (offset, ty, bits) = match *types.kind(cursor.ty) {
            _ if cursor.index > types.size_limit() => return None,
            TypeKind::Array(_, Length::Fixed(length)) if cursor.index >= length => return None,
            TypeKind::Array(element, _) => {
                let offset =
                    cursor.index.checked_mul(types.size(element)).filter(|&offset| offset < types.size_limit())?;
                (offset, element, None)
            }
            TypeKind::Record(id) => {
                let member = types.records[id].members.get(cursor.index as usize)?;
                (member.offset, member.ty, member.bits)
            }
            _ if cursor.index == 0 => (0, cursor.ty, None),
            _ => return None,
        };
        Some(InitializerItem { offset: cursor.offset + offset, ty, bits, value: None })
    }

    fn at_old_designator(&self) -> bool {
        self.at(Kind::Identifier) && self.ahead(1).kind == Kind::Colon
    }

    /// designation: ("." name | "[" constant ["..." constant] "]")+ "=" | name ":"
    fn designation(&mut self, path: &mut Vec<Cursor>) -> Parse<()> {
        let (mut ty, mut offset) = (path[0].ty, path[0].offset);
        path.clear();
        let mut member = self.at_old_designator().then(|| self.bump());
        let end = if member.is_some() { Kind::Colon } else { Kind::Equal };
        while member.is_some() || self.at(Kind::Dot) || self.at(Kind::LeftBracket) {
            let span = self.peek().span;
            let mut cursor = Cursor { ty, offset, index: 0, last: None };
            if member.is_none() && self.eat(Kind::Dot) {
                member = Some(self.identifier("the name of a member")?);
            }
            if let Some(name) = member {
                let (index, found) = self.find_member(ty, name).ok_or(Abandoned)?;
                cursor.index = index.into();
                // The name may lie deeper, in an anonymous member.
                member = member.filter(|_| found.name.is_none());
            } else if self.unit.types.array(ty).is_some() {
                self.bump();
                let index =
                    |parser: &mut Self| parser.integer_constant().map(|index| index.try_into().unwrap_or(u64::MAX));
                cursor.index = index(self)?;
                cursor.last = if self.eat(Kind::Ellipsis) { Some(index(self)?) } else { None };
                self.expect(Kind::RightBracket)?;
            } else {
                return self.fail(span, format!("'{}' is not an array", self.unit.describe(ty)));
            }
            let last = cursor.last.unwrap_or(cursor.index);
            let ends_inside = last >= cursor.index && self.part(Cursor { index: last, ..cursor }).is_some();
            let Some(part) = self.part(cursor).filter(|_| ends_inside) else {
                return self.fail(self.span_from(span), "this index is outside the array");
            };
            path.push(cursor);
            (ty, offset) = (part.ty, part.offset);
        }
        self.expect(end)
    }

    /// Copies the stores from `first_item` on to the other elements of each `[first ... last]` on the path.
    fn repeat_ranges(&mut self, path: &mut [Cursor], stores: &mut Stores, first_item: usize, span: Span) -> Parse<()> {
        for cursor in path.iter_mut().rev() {
            let (Some(last), Some((element, _))) = (cursor.last.take(), self.unit.types.array(cursor.ty)) else {
                continue;
            };
            let (mut original, stride) = (stores.items[first_item..].to_vec(), self.unit.types.size(element));
            for (stored, copied) in stores.items[first_item..].iter_mut().zip(&mut original) {
                (stored.value, copied.value) = stored.value.map(|value| self.computed_once(value)).unzip();
            }
            let copies = last - cursor.index;
            if copies.saturating_mul(original.len().max(1) as u64).saturating_add(first_item as u64)
                > MAX_REPEATED_ITEMS
            {
                return self.fail(span, format!("range designators may set at most {MAX_REPEATED_ITEMS} values"));
            }
            for copy in 1..=copies {
                stores.items.extend(
                    original.iter().map(|&item| InitializerItem { offset: item.offset + copy * stride, ..item }),
                );
            }
            cursor.index = last;
        }
        Ok(())
    }

    /// An expression for the first use of `value`, and one for later uses.
    fn computed_once(&mut self, value: ExprId) -> (ExprId, ExprId) {
        let is_name =
            matches!(self.unit.exprs[value].kind, ExprKind::String(_) | ExprKind::Local(_) | ExprKind::Global(_));
        if is_name || self.unit.constant(value).is_some() {
            return (value, value);
        }
        let (saved, first) = self.save(value);
        (first, self.expr(ExprKind::Local(saved), self.type_of(value), self.span_of(value)))
    }
}
