//! The expression of `#if`, computed in `intmax_t` and `uintmax_t`.

use super::Preprocessor;
use crate::MAX_NESTING;
use crate::literal::{self, Number};
use crate::names::Names;
use crate::token::{Kind, Token};
use terrace_source::{Diagnostic, Span};

#[derive(Clone, Copy)]
struct Value {
    bits: i64,
    unsigned: bool,
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value { bits: truth.into(), unsigned: false }
    }
}

struct Evaluator<'a> {
    tokens: &'a [Token],
    names: &'a Names,
    depth: u32,
}

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, line: &[Token], directive: Span) -> bool {
        self.in_condition = true;
        let mut tokens = self.expand_all(line);
        self.in_condition = false;
        tokens.push(Token::mark(Kind::End, line.last().map_or(directive, |token| token.span)));
        let mut evaluator = Evaluator { tokens: &tokens, names: &self.output.names, depth: 0 };
        match evaluator.conditional(true).and_then(|value| evaluator.expect(Kind::End, "an operator").map(|()| value)) {
            Ok(value) => value.bits != 0,
            Err(error) => {
                self.diagnostics.push(error);
                false
            }
        }
    }
}

/// `live` is false in an operand that is not evaluated, where dividing by zero is no error.
impl Evaluator<'_> {
    fn next(&mut self) -> Token {
        let token = self.tokens[0];
        self.tokens = &self.tokens[usize::from(token.kind != Kind::End)..];
        token
    }

    fn expect(&mut self, kind: Kind, wanted: &str) -> Result<(), Diagnostic> {
        let token = self.next();
        if token.kind == kind {
            Ok(())
        } else {
            Err(Diagnostic::error(token.span, format!("expected {wanted} in '#if'")))
        }
    }

    fn nested(
        &mut self,
        rule: fn(&mut Self, bool) -> Result<Value, Diagnostic>,
        live: bool,
    ) -> Result<Value, Diagnostic> {
        if self.depth == MAX_NESTING {
            return Err(Diagnostic::error(self.tokens[0].span, format!("this is nested more than {MAX_NESTING} deep")));
        }
        self.depth += 1;
        let value = rule(self, live);
        self.depth -= 1;
        value
    }

    fn conditional(&mut self, live: bool) -> Result<Value, Diagnostic> {
        let condition = self.binary(1, live)?;
        if self.tokens[0].kind != Kind::Question {
            return Ok(condition);
        }
        self.next();
        let then = self.nested(Self::conditional, live && condition.bits != 0)?;
        self.expect(Kind::Colon, "':'")?;
        let otherwise = self.nested(Self::conditional, live && condition.bits == 0)?;
        let bits = if condition.bits != 0 { then.bits } else { otherwise.bits };
        Ok(Value { bits, unsigned: then.unsigned || otherwise.unsigned })
    }

    fn binary(&mut self, least: u8, live: bool) -> Result<Value, Diagnostic> {
        let mut left = self.unary(live)?;
        while self.tokens[0].kind.precedence() >= least {
            let operator = self.next();
            let decided = operator.kind == if left.bits == 0 { Kind::AmpAmp } else { Kind::PipePipe };
            let right = self.binary(operator.kind.precedence() + 1, live && !decided)?;
            left = match apply(operator.kind, left, right) {
                None if live => return Err(Diagnostic::error(operator.span, "division by zero in '#if'")),
                value => value.unwrap_or(left),
            };
        }
        Ok(left)
    }

    fn unary(&mut self, live: bool) -> Result<Value, Diagnostic> {
        let token = self.next();
        let spelling = token.spelling(self.names);
        let error = |message: String| Diagnostic::error(token.span, message);
        match token.kind {
            Kind::Plus => self.nested(Self::unary, live),
            Kind::Minus => {
                self.nested(Self::unary, live).map(|value| Value { bits: value.bits.wrapping_neg(), ..value })
            }
            Kind::Tilde => self.nested(Self::unary, live).map(|value| Value { bits: !value.bits, ..value }),
            Kind::Bang => self.nested(Self::unary, live).map(|value| (value.bits == 0).into()),
            Kind::LeftParen => {
                let value = self.nested(Self::conditional, live)?;
                self.expect(Kind::RightParen, "')'").map(|()| value)
            }
            Kind::Identifier => Ok((spelling == "true").into()),
            Kind::Character => Ok(Value { bits: literal::character(spelling).map_err(error)?.0, unsigned: false }),
            Kind::Number => match literal::number(spelling, 64).map_err(error)? {
                Number::Int(value, _) => {
                    Ok(Value { bits: value as i64, unsigned: spelling.contains(['u', 'U']) || (value as i64) < 0 })
                }
                Number::Float(..) => Err(error("'#if' cannot use floating-point numbers".to_owned())),
            },
            _ => Err(error("expected a value in '#if'".to_owned())),
        }
    }
}

fn apply(operator: Kind, left: Value, right: Value) -> Option<Value> {
    let is_shift = matches!(operator, Kind::ShiftLeft | Kind::ShiftRight);
    let unsigned = left.unsigned || (right.unsigned && !is_shift);
    let [a, b] = [left, right].map(|value| if unsigned { i128::from(value.bits as u64) } else { value.bits.into() });
    let bits = match operator {
        Kind::Star => a.wrapping_mul(b),
        Kind::Slash => a.checked_div(b)?,
        Kind::Percent => a.checked_rem(b)?,
        Kind::Plus => a + b,
        Kind::Minus => a - b,
        Kind::ShiftLeft => a << b.clamp(0, 64),
        Kind::ShiftRight => a >> b.clamp(0, 64),
        Kind::Amp => a & b,
        Kind::Caret => a ^ b,
        Kind::Pipe => a | b,
        Kind::Less => return Some((a < b).into()),
        Kind::Greater => return Some((a > b).into()),
        Kind::LessEqual => return Some((a <= b).into()),
        Kind::GreaterEqual => return Some((a >= b).into()),
        Kind::EqualEqual => return Some((a == b).into()),
        Kind::BangEqual => return Some((a != b).into()),
        Kind::AmpAmp => return Some((a != 0 && b != 0).into()),
        Kind::PipePipe => return Some((a != 0 || b != 0).into()),
        _ => unreachable!("only binary operators have a precedence"),
    };
    Some(Value { bits: bits as i64, unsigned })
}
