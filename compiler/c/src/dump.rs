//! The `ast` stage: the typed tree as an indented outline, one node a line.

use crate::ast::*;
use crate::headers;
use crate::types::Type;
use terrace_ir::print::Listing;
use terrace_source::{SourceMap, Span};

/// Deeper nodes are indented no further, so that a long chain of operators prints in linear space.
const MAX_INDENT: usize = 64;

enum Node {
    Global(GlobalId),
    Parameter(LocalId),
    Stmt(StmtId),
    Expr(ExprId),
    Item(InitializerItem),
    /// A heading for one child.
    Role(&'static str, Box<Node>),
}

/// Declarations that only come from the built-in headers are left out.
pub fn dump(unit: &Unit, sources: &SourceMap) -> Listing {
    let own = unit.globals.iter().filter(|(_, global)| !headers::contain(sources, global.span));
    let mut pending: Vec<(usize, Span, Node)> =
        own.map(|(id, global)| (0, global.span, Node::Global(id))).rev().collect();
    let mut listing = Listing::default();
    while let Some((depth, outer, node)) = pending.pop() {
        let span = match node {
            Node::Stmt(id) => unit.stmts[id].span,
            Node::Expr(id) => unit.exprs[id].span,
            _ => outer,
        };
        let (line, children) = describe(unit, node);
        listing.push_line(span, &("  ".repeat(depth.min(MAX_INDENT)) + &line));
        pending.extend(children.into_iter().rev().map(|child| (depth + 1, span, child)));
    }
    listing
}

fn describe(unit: &Unit, node: Node) -> (String, Vec<Node>) {
    match node {
        Node::Global(id) => global(unit, &unit.globals[id]),
        Node::Parameter(id) => (format!("Parameter {}", local(unit, id)), Vec::new()),
        Node::Stmt(id) => statement(unit, &unit.stmts[id].kind),
        Node::Expr(id) => {
            let (what, children) = expression(unit, unit.exprs[id]);
            (format!("{what} : {}", unit.describe(unit.type_of(id))), children)
        }
        Node::Item(item) => (
            format!("At byte {} : {}", item.offset, unit.describe(item.ty)),
            Vec::from_iter(item.value.map(Node::Expr)),
        ),
        Node::Role(role, child) => (role.to_owned(), vec![*child]),
    }
}

fn role(name: &'static str, child: Node) -> Node {
    Node::Role(name, Box::new(child))
}

fn global(unit: &Unit, global: &Global) -> (String, Vec<Node>) {
    let (what, children) = match &global.definition {
        Definition::Elsewhere => ("Declaration", Vec::new()),
        Definition::Tentative => ("Variable", Vec::new()),
        Definition::Object(items, _) => ("Variable", initializer(unit, *items, global.ty)),
        Definition::Function(function) => (
            "Function",
            function.parameters.iter().map(|&id| Node::Parameter(id)).chain([Node::Stmt(function.body)]).collect(),
        ),
    };
    let linkage = match global.linkage {
        Linkage::External => "",
        Linkage::Internal => "static ",
        Linkage::Inline => "inline ",
    };
    (format!("{what} {linkage}{} : {}", &unit.names[global.symbol], unit.describe(global.ty)), children)
}

fn local_name(unit: &Unit, id: LocalId) -> &str {
    unit.locals[id].name.map_or("(unnamed)", |name| &unit.names[name])
}

fn local(unit: &Unit, id: LocalId) -> String {
    format!("{} : {}", local_name(unit, id), unit.describe(unit.locals[id].ty))
}

fn initializer(unit: &Unit, items: InitializerId, whole: Type) -> Vec<Node> {
    match *unit.initializers[items] {
        [InitializerItem { ty, value: Some(value), .. }] if ty == whole => vec![Node::Expr(value)],
        ref items => items.iter().map(|&item| Node::Item(item)).collect(),
    }
}

fn label(unit: &Unit, id: LabelId) -> String {
    match unit.labels[id] {
        Label::Named(name) => unit.names[name].to_owned(),
        Label::Case(low, high) if low == high => format!("case {low}"),
        Label::Case(low, high) => format!("case {low} ... {high}"),
        Label::Default => "default".to_owned(),
    }
}

fn statement(unit: &Unit, kind: &StmtKind) -> (String, Vec<Node>) {
    let (what, children) = match *kind {
        StmtKind::Expr(expr) => return describe(unit, Node::Expr(expr)),
        StmtKind::Declare(id, items) => {
            return (
                format!("Variable {}", local(unit, id)),
                items.map_or(Vec::new(), |items| initializer(unit, items, unit.locals[id].ty)),
            );
        }
        StmtKind::Label(id) => return (format!("Label {}", label(unit, id)), Vec::new()),
        StmtKind::Goto(id) => return (format!("Goto {}", label(unit, id)), Vec::new()),
        StmtKind::Block(ref items) => ("Block", items.iter().map(|&item| Node::Stmt(item)).collect()),
        StmtKind::If(ref arms, otherwise) => {
            let arms = arms.iter().flat_map(|&(condition, body)| {
                [role("Condition", Node::Expr(condition)), role("Then", Node::Stmt(body))]
            });
            ("If", arms.chain(otherwise.map(|body| role("Else", Node::Stmt(body)))).collect())
        }
        StmtKind::Loop { condition, step, body } => {
            let header = [("Condition", condition), ("Step", step)].into_iter();
            (
                "Loop",
                header
                    .filter_map(|(name, expr)| Some(role(name, Node::Expr(expr?))))
                    .chain([Node::Stmt(body)])
                    .collect(),
            )
        }
        StmtKind::DoWhile(body, condition) => {
            ("DoWhile", vec![Node::Stmt(body), role("Condition", Node::Expr(condition))])
        }
        StmtKind::Switch { value, body, .. } => ("Switch", vec![Node::Expr(value), Node::Stmt(body)]),
        StmtKind::GotoAddress(address) => ("Goto", vec![Node::Expr(address)]),
        StmtKind::Break => ("Break", Vec::new()),
        StmtKind::Continue => ("Continue", Vec::new()),
        StmtKind::Return(value) => ("Return", Vec::from_iter(value.map(Node::Expr))),
    };
    (what.to_owned(), children)
}

fn expression(unit: &Unit, expr: Expr) -> (String, Vec<Node>) {
    let node = |what: &str, operands: &[ExprId]| (what.to_owned(), operands.iter().map(|&id| Node::Expr(id)).collect());
    match expr.kind {
        ExprKind::Error => node("Error", &[]),
        ExprKind::Int(value) => node(&format!("Integer {}", unit.wrap(value.into(), expr.ty)), &[]),
        ExprKind::Float(value) => node(&format!("Real {value:?}"), &[]),
        ExprKind::String(id) => {
            node(&format!("String \"{}\"", unit.strings[id][..unit.strings[id].len() - 1].escape_ascii()), &[])
        }
        ExprKind::Local(id) => node(&format!("Name {}", local_name(unit, id)), &[]),
        ExprKind::Global(id) => node(&format!("Name {}", &unit.names[unit.globals[id].symbol]), &[]),
        ExprKind::CompoundLiteral(_, items) => ("CompoundLiteral".to_owned(), initializer(unit, items, expr.ty)),
        ExprKind::Deref(pointer) => node("Dereference", &[pointer]),
        ExprKind::Member(record, index) => node(
            &format!("Member {}", unit.member(record, index).name.map_or("(unnamed)", |name| &unit.names[name])),
            &[record],
        ),
        ExprKind::AddressOf(object) => node("AddressOf", &[object]),
        ExprKind::LabelAddress(id, _) => node(&format!("AddressOf label {}", label(unit, id)), &[]),
        ExprKind::Convert(operand) => node("Convert", &[operand]),
        ExprKind::Negate(operand) => node("Negate", &[operand]),
        ExprKind::Complement(operand) => node("Complement", &[operand]),
        ExprKind::Not(operand) => node("Not", &[operand]),
        ExprKind::Binary(BinaryOp::Compare(test), left, right) => node(&format!("{test:?}"), &[left, right]),
        ExprKind::Binary(op, left, right) => node(&format!("{op:?}"), &[left, right]),
        ExprKind::Assign(target, value) => node("Assign", &[target, value]),
        ExprKind::Update { op, target, operand, postfix } => {
            node(&format!("{}Update {op:?}", if postfix { "Postfix" } else { "" }), &[target, operand])
        }
        ExprKind::Conditional(condition, then, otherwise) => node("Conditional", &[condition, then, otherwise]),
        ExprKind::Comma(list) => node("Comma", unit.list(list)),
        ExprKind::Call(callee, arguments) => match unit.called_function(callee) {
            Some(function) => node(&format!("Call {}", &unit.names[unit.globals[function].name]), unit.list(arguments)),
            None => node("Call", &[&[callee], unit.list(arguments)].concat()),
        },
        ExprKind::Builtin(builtin, operands) => node(&format!("Builtin {builtin:?}"), unit.list(operands)),
        ExprKind::SizeOf(ty) => node(&format!("SizeOf {}", unit.describe(ty)), &[]),
        ExprKind::Statements(block, value) => {
            ("Statements".to_owned(), [Node::Stmt(block)].into_iter().chain(value.map(Node::Expr)).collect())
        }
    }
}
