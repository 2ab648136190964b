//! The syntax tree. As in Julia itself, every node is a head and a list of arguments.

mod expression;
mod lexer;
mod primary;
mod statement;

use crate::Checked;
use lexer::{Kind, Token};
use terrace_ir::print::Listing;
use terrace_source::{Diagnostic, Diagnostics, SourceFile, Span};

/// How deep a tree may be, chains of operators included. It keeps recursion within a browser's stack.
const MAX_DEPTH: u32 = 256;

/// Each comment gives the arguments.
#[derive(Clone, Debug, PartialEq)]
pub enum Head {
    Int(i64),
    /// The bits, and how many there are.
    Unsigned(u64, u32),
    Float(f64),
    Float32(f32),
    Bool(bool),
    Str(String),
    /// Also an operator, a lone `:`, and `begin` or `end` in an index.
    Name(String),
    /// The parts of a string that has `$` in it.
    Text,
    /// The callee, then its arguments. Operators are calls.
    Call,
    /// The same, with a dot.
    Broadcast,
    /// An argument or parameter that follows a `;`.
    Keyword,
    /// What is indexed, then the indices.
    Index,
    /// A type, then its parameters.
    Curly,
    Tuple,
    Vector,
    /// A `Vector` for each row.
    Matrix,
    /// The element, then an `In` for each variable.
    Generator,
    /// A variable or tuple, and what it runs through.
    In,
    /// Operands, with the name of an operator between each two.
    Comparison,
    And,
    Or,
    /// A value and its type, or a type alone.
    Typed,
    /// A signature, then its type variables.
    Where,
    Splat,
    /// A `Tuple` of parameters, and the body.
    Lambda,
    Assign,
    /// `op=`: the target and the operand. With a dot, the operator may be empty.
    Update {
        operator: String,
        dotted: bool,
    },
    Block,
    /// A condition, a block, and perhaps another.
    If,
    While,
    /// An `In` for each variable, then the body.
    For,
    /// Bindings, then the body.
    Let,
    /// The signature and the body.
    Function,
    Return,
    Break,
    Continue,
    Global,
    Local,
    Const,
    Macro(String),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub(crate) head: Head,
    pub(crate) args: Vec<Node>,
    pub(crate) span: Span,
    depth: u32,
}

impl Node {
    pub(crate) fn new(head: Head, args: Vec<Node>, span: Span) -> Node {
        let depth = 1 + args.iter().map(|arg| arg.depth).max().unwrap_or(0);
        Node { head, args, span, depth }
    }

    pub(crate) fn named(name: &str, span: Span) -> Node {
        Node::new(Head::Name(name.to_owned()), Vec::new(), span)
    }

    pub(crate) fn name(&self) -> Option<&str> {
        if let Head::Name(name) = &self.head { Some(name) } else { None }
    }

    /// The name that a call calls, and its arguments.
    pub(crate) fn as_call(&self) -> Option<(&str, &[Node])> {
        let (callee, arguments) = self.args.split_first().filter(|_| self.head == Head::Call)?;
        Some((callee.name()?, arguments))
    }

    /// The name and the value of a keyword argument.
    pub(crate) fn as_keyword(&self) -> Option<(&str, &Node)> {
        match (&self.head, self.args.as_slice()) {
            (Head::Assign, [name, value]) => Some((name.name()?, value)),
            (Head::Keyword, [item]) => item.name().map(|name| (name, item)).or_else(|| item.as_keyword()),
            _ => None,
        }
    }

    /// Visits this node, and those below each node for which `visit` says so.
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Node) -> bool) {
        if visit(self) {
            self.args.iter().for_each(|arg| arg.walk(visit));
        }
    }

    /// The `ast` stage.
    pub fn listing(&self) -> Listing {
        fn write(node: &Node, indent: usize, listing: &mut Listing) {
            listing.push_line(node.span, &format!("{:indent$}{:?}", "", node.head));
            node.args.iter().for_each(|arg| write(arg, indent + 2, listing));
        }
        let mut listing = Listing::default();
        write(self, 0, &mut listing);
        listing
    }
}

/// Gives a block of the statements that it could read. After a mistake, it resumes at the next unindented line that
/// starts a statement.
pub fn parse(file: &SourceFile, diagnostics: &mut Diagnostics) -> Node {
    let (mut parser, mut statements) = (Parser { file, at: 0, mode: Mode::default(), nesting: 0 }, Vec::new());
    while parser.skip_separators().kind != Kind::End && !diagnostics.is_full() {
        match parser.statement_and_end() {
            Ok(statement) => statements.push(statement),
            Err(error) => {
                let from = file.offset(error.span.start).max(parser.at);
                diagnostics.push(error);
                let starts = |line: &str| {
                    line.starts_with(char::is_alphabetic) && !["end", "else"].iter().any(|word| line.starts_with(word))
                };
                let mut lines = file.text[from..].match_indices('\n').map(|(at, _)| from + at + 1);
                let at = lines.find(|&at| starts(&file.text[at..])).unwrap_or(file.text.len());
                parser = Parser { file, at, mode: Mode::default(), nesting: 0 };
            }
        }
    }
    Node::new(Head::Block, statements, file.span(0, file.text.len()))
}

/// What the surrounding brackets change.
#[derive(Clone, Copy, Default)]
struct Mode {
    skips_newlines: bool,
    /// In `[...]` and after a macro's name, a space can part two expressions.
    minds_spaces: bool,
    /// `begin` and `end` are values.
    in_index: bool,
    /// A colon after a space belongs to a `?`.
    in_choice: bool,
}

struct Parser<'a> {
    file: &'a SourceFile,
    /// The end of the last token taken.
    at: usize,
    mode: Mode,
    nesting: u32,
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Token<'a> {
        lexer::next(&self.file.text, self.at, self.mode.skips_newlines)
    }

    fn bump(&mut self) -> Token<'a> {
        let token = self.peek();
        self.at = token.end();
        token
    }

    fn eat(&mut self, text: &str) -> bool {
        let token = self.peek();
        if token.text == text {
            self.at = token.end();
        }
        token.text == text
    }

    fn span_of(&self, token: Token) -> Span {
        self.file.span(token.start, token.end())
    }

    fn expected<T>(&self, what: &str) -> Checked<T> {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "the end of the file".to_owned(),
            Kind::Newline => "the end of the line".to_owned(),
            _ => format!("'{}'", token.text),
        };
        Err(Diagnostic::error(self.span_of(token), format!("expected {what}, found {found}")))
    }

    fn expect(&mut self, text: &str) -> Checked {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("'{text}'")) }
    }

    fn skip_newlines(&mut self) {
        while self.eat("\n") {}
    }

    /// Gives the token after them.
    fn skip_separators(&mut self) -> Token<'a> {
        while self.eat("\n") || self.eat(";") {}
        self.peek()
    }

    /// A node from `start` to the last token taken.
    fn node(&self, head: Head, args: Vec<Node>, start: Span) -> Checked<Node> {
        let node = Node::new(head, args, start.to(self.file.span(self.at, self.at)));
        if node.depth > MAX_DEPTH { self.too_deep() } else { Ok(node) }
    }

    fn too_deep<T>(&self) -> Checked<T> {
        Err(Diagnostic::error(
            self.span_of(self.peek()),
            format!("expressions and statements may nest only {MAX_DEPTH} deep"),
        ))
    }

    fn within<T>(&mut self, mode: Mode, parse: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.nesting == MAX_DEPTH {
            return self.too_deep();
        }
        let outer = std::mem::replace(&mut self.mode, mode);
        self.nesting += 1;
        let parsed = parse(self);
        (self.mode, self.nesting) = (outer, self.nesting - 1);
        parsed
    }
}
