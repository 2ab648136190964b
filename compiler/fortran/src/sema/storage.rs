//! `COMMON` and `EQUIVALENCE`: each variable in them becomes a view into a block of bytes.

use super::scope::Symbol;
use super::{Analyzer, Checked};
use crate::asr::{Base, Expr, Flags, Op, Owner, Type, VarId, Variable};
use crate::syntax::ast::{self, DeclKind, Ident};
use terrace_source::Span;

/// Variables that share storage, at offsets from a point that is the start of `common` if there is one.
#[derive(Default)]
struct Group {
    common: Option<VarId>,
    members: Vec<(VarId, i64)>,
}

impl<'a> Analyzer<'a> {
    pub fn overlay_storage(&mut self) {
        let (statements, mut groups) = (self.scopes[self.scope].statements.clone(), Vec::new());
        for statement in &statements {
            if let DeclKind::Common { block, members } = &statement.kind {
                self.common(block.as_ref(), members, statement.span, &mut groups).ok();
            }
        }
        for statement in &statements {
            if let DeclKind::Equivalence { objects } = &statement.kind {
                self.equivalence(objects, &mut groups).ok();
            }
        }
        for group in groups.into_iter().filter(|group: &Group| !group.members.is_empty()) {
            self.place_group(group);
        }
    }

    fn size_in_block(&self, id: VarId) -> i64 {
        self.program.storage_size(&self.program[id]).unwrap_or(0).min(1 << 48) as i64
    }

    fn check_overlay(&mut self, id: VarId, span: Span) -> Checked<()> {
        let variable = &self.program[id];
        if variable.is(Flags::DUMMY | Flags::RESULT | Flags::PARAMETER | Flags::ALLOCATABLE)
            || self.program.has_dynamic_size(variable)
            || variable.owner != self.owner()
        {
            return self.fail(span, format!("'{}' cannot be in COMMON or EQUIVALENCE", variable.name));
        }
        Ok(())
    }

    fn common(
        &mut self,
        name: Option<&Ident>,
        members: &[ast::Entity],
        span: Span,
        groups: &mut Vec<Group>,
    ) -> Checked<()> {
        let name = name.map_or("__BLNK_".into(), |name| name.name.clone());
        let block = self.commons.get(&name).copied().unwrap_or_else(|| {
            let mut block = Variable::new(name.clone(), span, Owner::Global, Base::Integer(1).ranked(1), Flags::SAVE);
            block.link_name = Some(format!("{name}_").into());
            self.add_variable(block)
        });
        self.commons.insert(name, block);
        let index = groups.iter().position(|group| group.common == Some(block)).unwrap_or_else(|| {
            groups.push(Group { common: Some(block), members: Vec::new() });
            groups.len() - 1
        });
        for member in members {
            let Symbol::Variable(id) = self.declared(&member.name, "variable")? else {
                return self.fail(member.name.span, format!("'{}' is not a variable", member.name.name));
            };
            self.check_overlay(id, member.name.span)?;
            if groups.iter().flat_map(|group| &group.members).any(|member| member.0 == id) {
                return self.fail(member.name.span, format!("'{}' is already in a common block", member.name.name));
            }
            let end =
                groups[index].members.last().map_or(0, |&(last, offset)| offset + self.size_in_block(last)) as u64;
            groups[index]
                .members
                .push((id, end.next_multiple_of(self.program.storage_alignment(&self.program[id])) as i64));
        }
        Ok(())
    }

    fn equivalence(&mut self, objects: &[ast::Expr], groups: &mut Vec<Group>) -> Checked<()> {
        let mut merged = Group::default();
        // Where the objects all start, in the offsets of `merged`.
        let mut meeting = 0;
        for object in objects {
            let designator = self.expression(object)?;
            let (id, offsets) = self.static_offsets(&designator, &[])?;
            self.check_overlay(id, object.span)?;
            let start = meeting - offsets.first().copied().unwrap_or(0);
            let offset_in = |group: &Group| group.members.iter().find(|member| member.0 == id).map(|member| member.1);
            if let Some(offset) = offset_in(&merged) {
                if offset != start {
                    return self.fail(object.span, "this EQUIVALENCE contradicts another");
                }
                continue;
            }
            let earlier =
                groups.iter().position(|group| offset_in(group).is_some()).map(|index| groups.swap_remove(index));
            let mut other = earlier.unwrap_or(Group { common: None, members: vec![(id, 0)] });
            let mut shift = start - offset_in(&other).unwrap_or(0);
            if other.common.is_some() {
                if merged.common.is_some() {
                    return self.fail(object.span, "EQUIVALENCE cannot join two common blocks");
                }
                std::mem::swap(&mut merged, &mut other);
                (meeting, shift) = (meeting - shift, -shift);
            }
            merged.members.extend(other.members.into_iter().map(|(member, offset)| (member, offset + shift)));
        }
        groups.push(merged);
        Ok(())
    }

    fn place_group(&mut self, group: Group) {
        let Variable { span, .. } = self.program[group.members[0].0];
        let lowest = group.members.iter().map(|member| member.1).min().unwrap_or(0);
        if group.common.is_some() && lowest < 0 {
            self.error(span, "EQUIVALENCE cannot extend a common block before its start");
        }
        let block = group.common.unwrap_or_else(|| {
            let is_recursive = matches!(self.owner(), Owner::Procedure(id) if self.program[id].is(Flags::RECURSIVE));
            let is_saved = !is_recursive || group.members.iter().any(|member| self.program[member.0].is(Flags::SAVE));
            let flags = if is_saved { Flags::SAVE } else { Flags::empty() };
            self.add_variable(Variable::new(
                "equivalence".into(),
                span,
                self.owner(),
                Base::Integer(1).ranked(1),
                flags,
            ))
        });
        let mut size = self.size_in_block(block);
        for (id, offset) in group.members {
            let offset = offset - lowest;
            size = size.max(offset + self.size_in_block(id));
            let (saved, count) =
                (self.program[block].flags & Flags::SAVE, self.program[id].constant_count().unwrap_or(1));
            let variable = &mut self.program[id];
            variable.overlay = Some((block, offset as u64));
            variable.flags |= saved;
            let initial = std::mem::replace(&mut variable.initial, Expr::absent());
            if !initial.is_absent() {
                let fill = Op::Fill { offset: offset as u64, count: if initial.ty.rank == 0 { count } else { 1 } };
                self.program[block].data.push(Expr::new(fill, Type::NONE, span, vec![initial]));
            }
        }
        self.program[block].bounds =
            vec![Expr::range(Expr::integer(1, span), Expr::integer(size, span), Expr::absent(), span)];
    }
}
