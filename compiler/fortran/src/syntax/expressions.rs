//! Expressions, by precedence climbing.

use super::ast::{Argument, Bits, Expr, ExprKind, Ident, LoopControl, Name, Operator};
use super::cursor::{Parsed, Parser, is_name_byte};

/// Operators in a row make a tree that deep, which later stages recurse over. A browser's stack is small, and its
/// optimised code takes more of it than the code that it starts with.
const MAX_OPERATORS: usize = if cfg!(target_os = "unknown") { 1000 } else { 2000 };

const DEFINED_BINARY: u8 = 1;
const NOT: u8 = 5;
const SUM: u8 = 8;
const PRODUCT: u8 = 9;
const POWER: u8 = 10;

enum Spelling {
    Intrinsic(Operator),
    Defined(Name),
}

fn precedence(operator: Operator) -> u8 {
    use Operator::*;
    match operator {
        Eqv | Neqv => 2,
        Or => 3,
        And => 4,
        Not => NOT,
        Equal | NotEqual | Less | LessEqual | Greater | GreaterEqual => 6,
        Concat => 7,
        Add | Subtract => SUM,
        Multiply | Divide => PRODUCT,
        Power => POWER,
    }
}

/// The word of a leading `.word.`.
fn dotted_word(text: &[u8]) -> Option<&[u8]> {
    let text = text.strip_prefix(b".")?;
    let length = text.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    (length > 0 && text.get(length) == Some(&b'.')).then(|| &text[..length])
}

impl Parser<'_> {
    pub fn expression(&mut self) -> Parsed<Expr> {
        self.binary(DEFINED_BINARY)
    }

    /// ( expr ), recovering at the closing parenthesis so that a construct's body is still parsed as such.
    pub fn condition(&mut self) -> Parsed<Expr> {
        let start = self.mark();
        self.parenthesized(Self::expression).or_else(|reported| {
            self.at = start;
            if self.skip_group() { Ok(self.node(ExprKind::Error, start)) } else { Err(reported) }
        })
    }

    pub fn node(&self, kind: ExprKind, start: usize) -> Expr {
        Expr { kind, span: self.span_from(start) }
    }

    fn binary(&mut self, lowest: u8) -> Parsed<Expr> {
        let start = self.mark();
        let beside = std::mem::take(&mut self.height);
        let mut left = self.nested(|p| p.unary(lowest))?;
        while self.height < MAX_OPERATORS {
            let before = self.at;
            let kind = match self.operator() {
                Some(Spelling::Intrinsic(operator)) if operator != Operator::Not && precedence(operator) >= lowest => {
                    let next = precedence(operator) + u8::from(operator != Operator::Power);
                    let right = Box::new(self.nested(|p| p.binary(next))?);
                    ExprKind::Binary { operator, left: Box::new(left), right }
                }
                Some(Spelling::Defined(operator)) if lowest == DEFINED_BINARY => {
                    ExprKind::Defined { operator, operands: vec![left, self.binary(DEFINED_BINARY + 1)?] }
                }
                _ => {
                    (self.at, self.height) = (before, self.height.max(beside));
                    return Ok(left);
                }
            };
            left = self.node(kind, start);
            self.height += 1;
        }
        Err(self.error(left.span, format!("this expression has more than {MAX_OPERATORS} operators in a row")))
    }

    fn unary(&mut self, lowest: u8) -> Parsed<Expr> {
        let start = self.mark();
        let kind = match self.operator() {
            Some(Spelling::Intrinsic(operator @ (Operator::Add | Operator::Subtract))) => {
                ExprKind::Unary { operator, operand: Box::new(self.binary(lowest.max(PRODUCT))?) }
            }
            Some(Spelling::Intrinsic(operator @ Operator::Not)) => {
                ExprKind::Unary { operator, operand: Box::new(self.binary(NOT)?) }
            }
            Some(Spelling::Defined(operator)) => {
                ExprKind::Defined { operator, operands: vec![self.binary(POWER + 1)?] }
            }
            _ => {
                self.at = start;
                return self.primary();
            }
        };
        Ok(self.node(kind, start))
    }

    fn operator(&mut self) -> Option<Spelling> {
        use Operator::*;
        let rest = self.rest();
        let (operator, length) = match rest {
            [b'+', ..] => (Add, 1),
            [b'-', ..] => (Subtract, 1),
            [b'*', b'*', ..] => (Power, 2),
            [b'*', ..] => (Multiply, 1),
            [b'/', b')', ..] => return None,
            [b'/', b'/', ..] => (Concat, 2),
            [b'/', b'=', ..] => (NotEqual, 2),
            [b'/', ..] => (Divide, 1),
            [b'=', b'=', ..] => (Equal, 2),
            [b'<', b'=', ..] => (LessEqual, 2),
            [b'<', ..] => (Less, 1),
            [b'>', b'=', ..] => (GreaterEqual, 2),
            [b'>', ..] => (Greater, 1),
            _ => {
                let word = dotted_word(rest)?;
                let operator = match word {
                    b"eq" => Equal,
                    b"ne" => NotEqual,
                    b"lt" => Less,
                    b"le" => LessEqual,
                    b"gt" => Greater,
                    b"ge" => GreaterEqual,
                    b"not" => Not,
                    b"and" => And,
                    b"or" => Or,
                    b"eqv" => Eqv,
                    b"neqv" => Neqv,
                    b"true" | b"false" => return None,
                    _ => {
                        self.at += word.len() + 2;
                        return Some(Spelling::Defined(self.intern(&rest[..word.len() + 2])));
                    }
                };
                (operator, word.len() + 2)
            }
        };
        self.at += length;
        Some(Spelling::Intrinsic(operator))
    }

    /// generic-spec: name | OPERATOR(op) | ASSIGNMENT(=) | READ(FORMATTED) | ...
    pub fn generic_name(&mut self) -> Parsed<Ident> {
        let start = self.mark();
        let word = self.name()?;
        if !matches!(&*word.name, "operator" | "assignment" | "read" | "write") || !self.eat("(") {
            return Ok(word);
        }
        let name = match &*word.name {
            "assignment" => self.expect("=").map(|()| "=".into())?,
            "operator" if self.looking_at(|p| p.eat("/") && p.eat(")")) => self.expect("/").map(|()| "/".into())?,
            "operator" => match self.operator() {
                Some(Spelling::Intrinsic(operator)) => operator.symbol().into(),
                Some(Spelling::Defined(name)) => name,
                None => return Err(self.expected("an operator")),
            },
            direction => format!("{direction}({})", self.name()?.name).into(),
        };
        self.expect(")")?;
        Ok(Ident { name, span: self.span_from(start) })
    }

    pub fn primary(&mut self) -> Parsed<Expr> {
        let start = self.mark();
        let kind = match self.rest() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number()?,
            [b'\'' | b'"', ..] => return self.text(None, start),
            [b'#', b'\'', ..] => {
                self.at += 1;
                ExprKind::Hollerith { value: self.quoted()? }
            }
            [radix @ (b'b' | b'o' | b'z' | b'x'), b'\'' | b'"', ..] => {
                self.at += 1;
                let digits = self.quoted()?;
                self.boz(&digits, *radix, start)?
            }
            [b'a'..=b'z', ..] => return self.designator(),
            [b'(', b'/', ..] => self.array_constructor("(/", "/)")?,
            [b'[', ..] => self.array_constructor("[", "]")?,
            [b'(', ..] => self.in_parentheses()?,
            [b'%', ..] if self.looking_at(|p| p.eat("%") && p.skip_name() && p.eat("(")) => {
                let span = self.here();
                return Err(self.error(span, "%VAL, %REF and %LOC are not supported; use the VALUE attribute or C_LOC"));
            }
            _ if self.eat(".true.") => ExprKind::Logical { value: true, kind: self.kind_suffix()? },
            _ if self.eat(".false.") => ExprKind::Logical { value: false, kind: self.kind_suffix()? },
            _ => return Err(self.expected("an expression")),
        };
        Ok(self.node(kind, start))
    }

    /// Digits alone, as in `REAL*8`.
    pub fn digits(&mut self) -> Parsed<Expr> {
        let start = self.mark();
        let digits = self.take_while(|byte| byte.is_ascii_digit());
        let append = |value: u128, digit: &u8| value.checked_mul(10)?.checked_add((digit - b'0').into());
        match digits.iter().try_fold(0, append) {
            _ if digits.is_empty() => Err(self.expected("a number")),
            Some(value) => Ok(self.node(ExprKind::Integer { value: Bits(value), kind: None }, start)),
            None => Err(self.error(self.span_from(start), "this integer is too large")),
        }
    }

    fn number(&mut self) -> Parsed<ExprKind> {
        let (start, rest) = (self.mark(), self.rest());
        let digits_end = |from: usize| from + rest[from..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let whole = digits_end(0);
        let mut end = whole;
        if rest.get(end) == Some(&b'.') && dotted_word(&rest[end..]).is_none() {
            end = digits_end(end + 1);
        }
        end = match rest[end..] {
            [b'e' | b'd' | b'q', b'0'..=b'9', ..] => digits_end(end + 1),
            [b'e' | b'd' | b'q', b'+' | b'-', b'0'..=b'9', ..] => digits_end(end + 2),
            _ => end,
        };
        if end > whole {
            self.at += end;
            return Ok(ExprKind::Real { digits: self.intern(&rest[..end]), kind: self.kind_suffix()? });
        }
        let mut integer = self.digits()?;
        if let [b'_', b'\'' | b'"', ..] = rest[end..] {
            self.at += 1;
            return Ok(self.text(Some(Box::new(integer)), start)?.kind);
        }
        if let ExprKind::Integer { kind, .. } = &mut integer.kind {
            *kind = self.kind_suffix()?;
        }
        Ok(integer.kind)
    }

    fn kind_suffix(&mut self) -> Parsed<Option<Box<Expr>>> {
        if !self.eat("_") {
            return Ok(None);
        }
        Ok(Some(Box::new(if self.peek().is_ascii_digit() { self.digits()? } else { self.named()? })))
    }

    pub fn named(&mut self) -> Parsed<Expr> {
        let Ident { name, span } = self.name()?;
        Ok(Expr { kind: ExprKind::Name { name }, span })
    }

    fn quoted(&mut self) -> Parsed<Box<[u8]>> {
        let (span, rest) = (self.statement_span(), self.rest());
        let (mut value, mut at) = (Vec::new(), 1);
        while let Some(&byte) = rest.get(at) {
            if byte == rest[0] && rest.get(at + 1) != Some(&byte) {
                self.at += at + 1;
                return Ok(value.into());
            }
            value.push(byte);
            at += 1 + usize::from(byte == rest[0]);
        }
        Err(self.error(span, "this character constant has no closing quote"))
    }

    fn text(&mut self, kind: Option<Box<Expr>>, start: usize) -> Parsed<Expr> {
        let value = self.quoted()?;
        if let [radix @ (b'b' | b'o' | b'z' | b'x'), after @ ..] = self.rest()
            && !after.first().is_some_and(|&byte| is_name_byte(byte))
        {
            self.at += 1;
            let boz = self.boz(&value, *radix, start)?;
            return Ok(self.node(boz, start));
        }
        if String::from_utf8_lossy(&value).contains(char::REPLACEMENT_CHARACTER) {
            return Err(self.error(self.span_from(start), "this string is not valid UTF-8"));
        }
        let text = self.node(ExprKind::Text { value, kind }, start);
        self.selectors(text, start)
    }

    fn boz(&mut self, digits: &[u8], letter: u8, start: usize) -> Parsed<ExprKind> {
        let radix = match letter {
            b'b' => 2,
            b'o' => 8,
            _ => 16,
        };
        match u128::from_str_radix(&String::from_utf8_lossy(digits), radix) {
            Ok(value) => Ok(ExprKind::Boz { value: Bits(value) }),
            Err(_) => Err(self.error(self.span_from(start), format!("this is not a number in base {radix}"))),
        }
    }

    /// name [(arguments) | [cosubscripts] | % name]...
    pub fn designator(&mut self) -> Parsed<Expr> {
        let start = self.mark();
        let mut base = self.named()?;
        if let (Some(kind), b'\'' | b'"') = (self.text_from(start).strip_suffix(b"_"), self.peek()) {
            base.kind = ExprKind::Name { name: self.intern(kind) };
            return self.text(Some(Box::new(base)), start);
        }
        self.selectors(base, start)
    }

    fn selectors(&mut self, mut base: Expr, start: usize) -> Parsed<Expr> {
        for _ in 0..MAX_OPERATORS {
            let kind = match self.peek() {
                b'(' => ExprKind::Apply { base: Box::new(base), arguments: self.arguments()? },
                b'%' if self.eat("%") => ExprKind::Component { base: Box::new(base), name: self.name()? },
                // With one image, every cosubscript selects the variable itself.
                b'[' if self.skip_group() => continue,
                _ => return Ok(base),
            };
            base = self.node(kind, start);
        }
        Err(self.error(base.span, "this designator has too many parts"))
    }

    pub fn arguments(&mut self) -> Parsed<Vec<Argument>> {
        self.parenthesized_list(Self::argument)
    }

    /// [keyword =] (expr | range | * | *label), or `name => expr` in an association list
    pub fn argument(&mut self) -> Parsed<Argument> {
        let has_keyword = self.looking_at(|p| p.skip_name() && !p.eat("==") && p.eat("="));
        let keyword = if has_keyword { self.eat_name() } else { None };
        if has_keyword && !self.eat("=>") {
            self.eat("=");
        }
        Ok(Argument { keyword, value: self.bound()? })
    }

    /// expr | [expr] : [expr] [: expr] | * | *label | ..
    pub fn bound(&mut self) -> Parsed<Expr> {
        let mark = self.mark();
        if self.eat("..") {
            return Ok(self.node(ExprKind::AssumedRank, mark));
        }
        let start = match self.range_part()? {
            Some(only) if self.peek() != b':' => return Ok(only),
            start => start.map(Box::new),
        };
        if !self.eat(":") {
            return Err(self.expected("an expression"));
        }
        let end = self.range_part()?.map(Box::new);
        let step = if self.eat(":") { Some(Box::new(self.expression()?)) } else { None };
        Ok(self.node(ExprKind::Range { start, end, step }, mark))
    }

    fn range_part(&mut self) -> Parsed<Option<Expr>> {
        let start = self.mark();
        if self.eat("*") || self.eat("&") {
            let kind = self.eat_label().map_or(ExprKind::Star, |label| ExprKind::AlternateReturn { label });
            return Ok(Some(self.node(kind, start)));
        }
        if matches!(self.peek(), b':' | b',' | b')') { Ok(None) } else { self.expression().map(Some) }
    }

    /// (expr) | (re, im) | (condition ? expr : expr) | (items, name = start, end [, step])
    fn in_parentheses(&mut self) -> Parsed<ExprKind> {
        self.expect("(")?;
        let first = self.expression()?;
        if self.eat(")") {
            return Ok(ExprKind::Parentheses { inner: Box::new(first) });
        }
        let mut items = vec![first];
        if self.peek() == b'?' {
            let conditional = self.conditional(items.remove(0))?;
            return self.expect(")").map(|()| conditional);
        }
        while self.eat(",") {
            if self.looking_at(|p| p.keyword("integer") && p.skip_to(b":,") == b':') {
                self.skip_to(b":");
                self.expect("::")?;
            }
            if self.looking_at(|p| p.skip_name() && !p.eat("==") && p.eat("=")) {
                let control = Box::new(self.loop_control(",")?);
                return self.expect(")").map(|()| ExprKind::ImpliedDo { items, control });
            }
            items.push(self.expression()?);
        }
        let mut parts = items.into_iter().map(Box::new);
        let kind = match (parts.next(), parts.next(), parts.next()) {
            (Some(inner), None, _) => ExprKind::Parentheses { inner },
            (Some(re), Some(im), None) => ExprKind::Complex { re, im },
            _ => return Err(self.expected("the loop control of an implied DO")),
        };
        self.expect(")").map(|()| kind)
    }

    fn conditional(&mut self, condition: Expr) -> Parsed<ExprKind> {
        self.expect("?")?;
        let then = Box::new(self.expression()?);
        self.expect(":")?;
        let start = self.mark();
        let mut otherwise = self.expression()?;
        if self.peek() == b'?' {
            let chained = self.nested(|p| p.conditional(otherwise))?;
            otherwise = self.node(chained, start);
        }
        Ok(ExprKind::Conditional { condition: Box::new(condition), then, otherwise: Box::new(otherwise) })
    }

    /// name = start SEPARATOR end [SEPARATOR step]
    pub fn loop_control(&mut self, separator: &str) -> Parsed<LoopControl> {
        let variable = self.name()?;
        self.expect("=")?;
        let start = self.expression()?;
        self.expect(separator)?;
        let end = self.expression()?;
        let step = if self.eat(separator) { Some(self.expression()?) } else { None };
        Ok(LoopControl { variable, start, end, step })
    }

    fn array_constructor(&mut self, open: &str, close: &str) -> Parsed<ExprKind> {
        self.expect(open)?;
        let type_spec = self.type_prefix()?.map(Box::new);
        let items = if self.looking_at(|p| p.eat(close)) { Vec::new() } else { self.list(Self::expression)? };
        self.expect(close).map(|()| ExprKind::Array { type_spec, items })
    }
}
