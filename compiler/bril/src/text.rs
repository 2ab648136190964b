//! The text form. After a mistake, reading resumes at the next instruction or function.

use crate::program::{Function, Instruction, Literal, Parameter, Program, Type};
use terrace_ir::print::Listing;
use terrace_source::{Diagnostic, Diagnostics, SourceFile, Span};

const MAX_POINTER_DEPTH: usize = 64;
const ESCAPES: [(char, char); 8] =
    [('0', '\0'), ('a', '\x07'), ('b', '\x08'), ('t', '\t'), ('n', '\n'), ('v', '\x0b'), ('f', '\x0c'), ('r', '\r')];

type Parsed<T> = Result<T, Diagnostic>;

struct Parser<'a> {
    file: &'a SourceFile,
    /// The start of the next token, and the end of the last.
    at: usize,
    end: usize,
}

pub fn parse(file: &SourceFile, diagnostics: &mut Diagnostics) -> Program {
    let (mut parser, mut program) = (Parser { file, at: 0, end: 0 }, Program::default());
    parser.advance(0);
    while !parser.rest().is_empty() && !diagnostics.is_full() {
        match parser.function(diagnostics) {
            Ok(function) => program.functions.push(function),
            Err(error) => {
                diagnostics.push(error);
                parser.advance(parser.rest().find("\n@").unwrap_or(parser.rest().len()));
            }
        }
    }
    program
}

pub fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '%' | '.')
}

pub fn is_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit() && first != '.') && name.chars().all(is_name_character)
}

impl<'a> Parser<'a> {
    fn rest(&self) -> &'a str {
        &self.file.text[self.at..]
    }

    /// Takes `length` bytes, and the space and comments after them.
    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, mut rest) = self.rest().split_at(length);
        self.end = self.at + length;
        while let Some(comment) = rest.trim_start().strip_prefix('#') {
            rest = comment.trim_start_matches(|character| character != '\n');
        }
        self.at = self.file.text.len() - rest.trim_start().len();
        taken
    }

    fn eat(&mut self, mark: &str) -> bool {
        self.rest().starts_with(mark) && !self.advance(mark.len()).is_empty()
    }

    fn word(&self) -> &'a str {
        &self.rest()[..self.rest().find(|character| !is_name_character(character)).unwrap_or(self.rest().len())]
    }

    fn error<T>(&self, message: impl Into<String>) -> Parsed<T> {
        Err(Diagnostic::error(self.file.span(self.at, self.at + self.word().len().max(1)), message))
    }

    fn expect(&mut self, mark: &str) -> Parsed<()> {
        match self.eat(mark) {
            true => Ok(()),
            false => Err(Diagnostic::error(self.file.span(self.end, self.end + 1), format!("expected '{mark}'"))),
        }
    }

    fn name(&mut self, what: &str) -> Parsed<String> {
        let word = self.word();
        if word.is_empty() { self.error(format!("expected {what}")) } else { Ok(self.advance(word.len()).to_owned()) }
    }

    /// function: "@" name ["(" (name ":" type),* ")"] [":" type] "{" instruction* "}"
    fn function(&mut self, diagnostics: &mut Diagnostics) -> Parsed<Function> {
        let start = self.at;
        match self.word() {
            "from" => return self.error("Bril's import extension is not supported"),
            "struct" => return self.error("Bril's struct extension is not supported"),
            _ if !self.eat("@") => return self.error("expected a function, such as '@main { ... }'"),
            _ => {}
        }
        let (name, span) = (self.name("the function's name")?, self.file.span(start, self.end));
        let (mut args, mut instrs) = (Vec::new(), Vec::new());
        if self.eat("(") {
            while !self.eat(")") {
                if !args.is_empty() {
                    self.expect(",")?;
                }
                let name = self.name("the name of an argument")?;
                args.push(Parameter { name, ty: self.expect(":").and_then(|()| self.ty(0))? });
            }
        }
        let ty = self.annotation()?;
        self.expect("{")?;
        while !self.rest().starts_with(['}', '@']) && !self.rest().is_empty() && !diagnostics.is_full() {
            let start = self.at;
            match self.instruction() {
                Ok(instruction) => instrs.push(Instruction { span: self.file.span(start, self.end), ..instruction }),
                Err(error) if self.at > start && self.file.text[self.end..self.at].contains('\n') => {
                    diagnostics.push(error)
                }
                Err(error) => {
                    diagnostics.push(error);
                    let rest = self.rest();
                    self.advance(rest.find([';', '\n', '}']).unwrap_or(rest.len()));
                    self.eat(";");
                }
            }
        }
        self.expect("}")?;
        Ok(Function { name, args, ty, instrs, span })
    }

    fn annotation(&mut self) -> Parsed<Option<Type>> {
        self.eat(":").then(|| self.ty(0)).transpose()
    }

    /// type: "int" | "bool" | "float" | "char" | "ptr" "<" type ">"
    fn ty(&mut self, depth: usize) -> Parsed<Type> {
        match self.word() {
            "any" => self.error("Bril's dynamic extension is not supported"),
            "ptr" if depth == MAX_POINTER_DEPTH => self.error(format!("pointers may nest only {depth} deep")),
            "ptr" => {
                self.eat("ptr");
                self.expect("<")?;
                let element = self.ty(depth + 1)?;
                self.expect(">").map(|()| Type::Ptr(Box::new(element)))
            }
            word => match Type::SCALARS.into_iter().find(|scalar| scalar.1 == word) {
                Some((ty, ..)) => {
                    self.advance(word.len());
                    Ok(ty)
                }
                None => self.error("expected a type: int, bool, float, char or ptr<...>"),
            },
        }
    }

    /// instruction: "." name ":" | [name [":" type] "="] ("const" literal | name ("@" name | "." name | name)*) ";"
    fn instruction(&mut self) -> Parsed<Instruction> {
        let mut instruction = Instruction::default();
        if self.eat(".") {
            instruction.label = Some(self.name("the label's name")?);
            return self.expect(":").map(|()| instruction);
        }
        instruction.op = self.name("an instruction")?;
        if self.rest().starts_with([':', '=']) {
            instruction.ty = self.annotation()?;
            self.expect("=")?;
            instruction.dest = Some(std::mem::replace(&mut instruction.op, self.name("an operation")?));
        }
        if instruction.op == "const" {
            instruction.value = Some(self.literal()?);
            return self.expect(";").map(|()| instruction);
        }
        loop {
            let before = (self.at, self.end);
            match () {
                _ if self.eat("@") => instruction.funcs.push(self.name("a function's name")?),
                _ if self.eat(".") => instruction.labels.push(self.name("a label's name")?),
                _ if self.rest().starts_with(|first: char| first.is_ascii_digit() || first == '-') => {
                    return self.error("an argument must be a variable: give this number a name with 'const'");
                }
                _ if self.word().is_empty() => break,
                _ => instruction.args.push(self.name("a variable")?),
            }
            // That name starts the next instruction.
            if self.rest().starts_with([':', '=']) {
                (self.at, self.end) = before;
                break;
            }
        }
        self.expect(";").map(|()| instruction)
    }

    fn literal(&mut self) -> Parsed<Literal> {
        let rest = self.rest();
        let mut characters = rest.chars();
        let number =
            &rest[..rest.find(|next| !is_name_character(next) && next != '-' && next != '+').unwrap_or(rest.len())];
        let (literal, length) = match [(); 4].map(|()| characters.next().unwrap_or(' ')) {
            ['\'', character, '\'', _] => (Literal::Char(character), character.len_utf8() + 2),
            ['\'', '\\', letter, '\''] if let Some(escape) = ESCAPES.iter().find(|escape| escape.0 == letter) => {
                (Literal::Char(escape.1), 4)
            }
            _ if let Ok(truth) = number.parse() => (Literal::Bool(truth), number.len()),
            _ if let Ok(whole) = number.parse() => (Literal::Int(whole), number.len()),
            _ if let Ok(real) = number.parse()
                && !number.contains(['n', 'N']) =>
            {
                (Literal::Float(real), number.len())
            }
            _ => return self.error("expected a number, 'true', 'false' or a character in single quotes"),
        };
        self.advance(length);
        Ok(literal)
    }
}

pub fn print(program: &Program) -> Listing {
    let mut listing = Listing::default();
    let annotation = |ty: &Option<Type>| ty.as_ref().map(|ty| format!(": {ty}")).unwrap_or_default();
    for Function { name, args, ty, instrs, span } in &program.functions {
        let args: Vec<String> = args.iter().map(|arg| format!("{}: {}", arg.name, arg.ty)).collect();
        let args = if args.is_empty() { String::new() } else { format!("({})", args.join(", ")) };
        listing.push_line(*span, &format!("@{name}{args}{} {{", annotation(ty)));
        for instruction in instrs {
            if let Some(label) = &instruction.label {
                listing.push_line(instruction.span, &format!(".{label}:"));
                continue;
            }
            let dest = instruction.dest.as_ref().map(|dest| format!("{dest}{} = ", annotation(&instruction.ty)));
            let mut line = format!("  {}{}", dest.unwrap_or_default(), instruction.op);
            for (mark, names) in [(" @", &instruction.funcs), (" ", &instruction.args), (" .", &instruction.labels)] {
                line.extend(names.iter().flat_map(|name| [mark, name]));
            }
            line.extend(instruction.value.map(literal_text));
            listing.push_line(instruction.span, &(line + ";"));
        }
        listing.push_line(Span::NONE, "}");
    }
    listing
}

fn literal_text(literal: Literal) -> String {
    match literal {
        Literal::Bool(truth) => format!(" {truth}"),
        Literal::Int(whole) => format!(" {whole}"),
        Literal::Float(real) => format!(" {real:?}"),
        Literal::Char(character) => match ESCAPES.iter().find(|escape| escape.1 == character) {
            Some((letter, _)) => format!(" '\\{letter}'"),
            None => format!(" '{character}'"),
        },
    }
}
