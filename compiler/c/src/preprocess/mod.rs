//! The preprocessor: translation phase 4. It turns a file and what it includes into one list of tokens.
//!
//! Tokens come from a stack of pending ones and, when that is empty, from the innermost file. Expanding a macro
//! pushes its result on that stack above a marker, and the macro is disabled until the marker comes off.

mod condition;
mod directive;
mod expand;
mod include;
mod predefined;
mod print;

pub use print::print;

use crate::Options;
use crate::lexer::Lexer;
use crate::names::{Name, Names};
use crate::origin::Origins;
use crate::token::{Kind, Token};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::rc::Rc;
use std::sync::Arc;
use terrace_ir::Target;
use terrace_source::{Diagnostics, Files, SourceFile, SourceMap, Span};

/// Macros and includes that produce more tokens than this are taken to be running away.
const MAX_TOKENS: usize = 10_000_000;

const PRELUDE: &str = "<built-in>";

pub struct Preprocessed {
    /// Ends with an `End` token.
    pub(crate) tokens: Vec<Token>,
    pub(crate) names: Names,
    /// How many of the tokens come from the headers that tinyC includes by itself.
    prelude_length: usize,
    /// What `#pragma pack` asks for, from each token index on.
    pub(crate) packing: Vec<(usize, Option<u64>)>,
    pub(crate) origins: Origins,
    /// False if a missing header or `#error` cut the work short, so that parsing would only echo that error.
    complete: bool,
}

pub fn preprocess(
    file: &Arc<SourceFile>,
    target: Target,
    options: &Options,
    files: &dyn Files,
    sources: &mut SourceMap,
    diagnostics: &mut Diagnostics,
) -> Option<Preprocessed> {
    let (mut names, reported) = (Names::new(), diagnostics.as_slice().len());
    let prelude = sources.add(PRELUDE, &predefined::prelude(target, options));
    let mut preprocessor = Preprocessor {
        variadic_arguments: names.intern("__VA_ARGS__"),
        variadic_option: names.intern("__VA_OPT__"),
        output: Preprocessed {
            tokens: Vec::with_capacity(file.text.len() / 3 + 1024),
            names,
            prelude_length: 0,
            packing: Vec::new(),
            origins: Origins::default(),
            complete: true,
        },
        options,
        files,
        sources,
        diagnostics,
        current: OpenFile::new(prelude),
        includers: vec![OpenFile::new(file.clone())],
        loaded: FxHashMap::default(),
        pending: Vec::new(),
        macros: SecondaryMap::new(),
        disabled: SecondaryMap::new(),
        saved_macros: Vec::new(),
        saved_packing: Vec::new(),
        in_condition: false,
        space_left_over: false,
        counter: 0,
        depth: 0,
        work: 0,
    };
    preprocessor.define_dynamic_macros();
    preprocessor.run();
    preprocessor.output.origins.explain(preprocessor.diagnostics, reported, preprocessor.sources);
    preprocessor.output.complete.then_some(preprocessor.output)
}

struct Preprocessor<'a> {
    options: &'a Options<'a>,
    files: &'a dyn Files,
    sources: &'a mut SourceMap,
    diagnostics: &'a mut Diagnostics,
    output: Preprocessed,
    current: OpenFile,
    includers: Vec<OpenFile>,
    loaded: FxHashMap<String, include::Header>,
    /// Tokens to read before the file's, last first.
    pending: Vec<Token>,
    macros: SecondaryMap<Name, Option<Rc<expand::Macro>>>,
    disabled: SecondaryMap<Name, bool>,
    saved_macros: Vec<(Name, Option<Rc<expand::Macro>>)>,
    saved_packing: Vec<Option<u64>>,
    variadic_arguments: Name,
    variadic_option: Name,
    /// Whether `defined` is an operator.
    in_condition: bool,
    /// Whether a macro that expanded to nothing had a space before it, which the next token inherits.
    space_left_over: bool,
    counter: u32,
    /// How many macro arguments are being expanded inside one another.
    depth: u32,
    /// Progress towards [`MAX_TOKENS`].
    work: usize,
}

struct OpenFile {
    lexer: Lexer,
    conditionals: Vec<directive::Conditional>,
    /// What `#line` adds to line numbers, and the file name that it gave.
    line_shift: i64,
    presumed_name: Option<String>,
}

impl OpenFile {
    fn new(file: Arc<SourceFile>) -> OpenFile {
        OpenFile { lexer: Lexer::new(file), conditionals: Vec::new(), line_shift: 0, presumed_name: None }
    }
}

impl Preprocessor<'_> {
    fn run(&mut self) {
        loop {
            let token = self.next_expanded().as_keyword();
            if token.kind == Kind::End && self.leave_file() {
                continue;
            }
            self.output.tokens.push(token);
            if token.kind == Kind::End {
                return;
            }
        }
    }

    /// The next token, with directives obeyed but macros not expanded. Each file ends with an `End`.
    #[inline]
    fn next_raw(&mut self) -> Token {
        while let Some(token) = self.pending.pop() {
            if token.kind != Kind::MacroEnd {
                return token;
            }
            self.disabled[token.name] = false;
        }
        while self.output.complete {
            let token = self.current.lexer.next(&mut self.output.names);
            if token.kind != Kind::Hash || !token.starts_line {
                return token;
            }
            self.directive();
        }
        Token::mark(Kind::End, Span::NONE)
    }

    /// Goes back to the including file, if there is one.
    fn leave_file(&mut self) -> bool {
        if !self.output.complete {
            return false;
        }
        if let Some(span) = self.current.lexer.open_comment {
            self.diagnostics.error(span, "this comment is never closed with '*/'");
        }
        if let Some(conditional) = self.current.conditionals.last() {
            self.diagnostics.error(conditional.span, "this conditional is never closed with '#endif'");
        }
        if self.current.lexer.file.name == PRELUDE {
            self.output.prelude_length = self.output.tokens.len();
        }
        self.includers.pop().map(|includer| self.current = includer).is_some()
    }

    /// Reports an error after which nothing more is read.
    fn give_up(&mut self, span: Span, message: impl Into<String>) {
        if std::mem::take(&mut self.output.complete) {
            self.diagnostics.error(span, message);
        }
    }

    fn account_for(&mut self, tokens: usize, span: Span) {
        self.work += tokens;
        if self.work > MAX_TOKENS {
            self.give_up(span, format!("macros and includes produce more than {MAX_TOKENS} tokens"));
        }
    }

    fn spelling(&self, token: Token) -> &str {
        token.spelling(&self.output.names)
    }

    /// The spellings of `tokens`, with one space wherever the source had any.
    fn join(&self, tokens: &[Token], spell: impl Fn(&mut String, Kind, &str)) -> String {
        let mut text = String::new();
        for &token in tokens.iter().filter(|token| token.kind != Kind::Placemarker) {
            if token.after_space && !text.is_empty() {
                text.push(' ');
            }
            spell(&mut text, token.kind, self.spelling(token));
        }
        text
    }

    fn text_of(&self, tokens: &[Token]) -> String {
        self.join(tokens, |text, _, spelling| text.push_str(spelling))
    }

    fn make_token(&mut self, kind: Kind, spelling: &str, span: Span) -> Token {
        Token::new(kind, self.output.names.intern(spelling), span)
    }
}
