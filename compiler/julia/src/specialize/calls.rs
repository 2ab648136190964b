//! Calls: splitting unions, and finding the built-in operation or the method that the types select.

use super::flow::Emitter;
use super::methods::{Code, choose};
use super::pattern::Pattern;
use super::types::{Type, Typed, listed};
use super::{Key, arrays, numbers, output, values};
use crate::Checked;
use terrace_dialects::{Build, IntPredicate};
use terrace_ir::{Value, Values};

/// How many combinations of types one call may be written out for.
const MAX_COMBINATIONS: usize = 256;
/// How many of the calls that led to an error it shows.
const MAX_NOTES: usize = 4;

/// Is given the function's name. Gives nothing if it does not take these types, which leaves them to the prelude.
pub type Primitive = fn(&mut Emitter, &str, &[Typed]) -> Checked<Option<Typed>>;

/// Names with spaces between them, and what implements those.
pub type Primitives = &'static [(&'static str, Primitive)];

fn primitive(name: &str) -> Option<Primitive> {
    let all = [numbers::PRIMITIVES, arrays::PRIMITIVES, values::PRIMITIVES, output::PRIMITIVES];
    all.into_iter().flatten().find(|entry| entry.0.split(' ').any(|known| known == name)).map(|entry| entry.1)
}

impl Emitter<'_, '_> {
    /// The function that a name means here, if any. The program's own hide the library's, except from the library.
    pub fn function_named(&mut self, name: &str, only_library: bool) -> Option<Type> {
        let methods = &mut self.program.methods;
        if !only_library && !self.code.is_library() && !methods.named(name, false).is_empty() {
            return Some(Type::Function { name: name.into(), is_library: false });
        }
        let mut spellings = [name].into_iter().chain(name.strip_prefix('_'));
        match spellings.find(|name| primitive(name).is_some() || !methods.named(name, true).is_empty()) {
            Some(name) => Some(Type::Function { name: name.into(), is_library: true }),
            None => Pattern::named(name).map(|pattern| Type::Singleton(pattern.into())),
        }
    }

    pub fn unknown<T>(&mut self, name: &str) -> Checked<T> {
        let error = self.error(match name.split_once(';') {
            Some((name, keywords)) => {
                format!("there is no method of '{name}' with the keywords {}", keywords.replace(';', ", "))
            }
            None => {
                format!("'{name}' is not defined in this program, nor in the subset of Julia that Terrace supports")
            }
        });
        self.program.fatal(error)
    }

    pub fn call(&mut self, name: &str, only_library: bool, arguments: &[Typed]) -> Checked<Typed> {
        let Some(function) = self.function_named(name, only_library) else { return self.unknown(name) };
        self.apply(&[&[Typed::known(function)], arguments].concat())
    }

    /// Calls the first of `operands` with the rest. A combination of types that has no method fails at run time,
    /// unless all do.
    pub fn apply(&mut self, operands: &[Typed]) -> Checked<Typed> {
        let Some(at) = operands.iter().position(|operand| matches!(operand.ty, Type::Union(_))) else {
            return self.dispatch(&operands[0], &operands[1..]);
        };
        if operands.iter().fold(1usize, |count, operand| count.saturating_mul(operand.ty.alternatives().len()))
            > MAX_COMBINATIONS
        {
            return self
                .unsupported(format_args!("calls with more than {MAX_COMBINATIONS} possible combinations of types"));
        }
        let (members, mut errors) = (operands[at].members(self.b.ctx), Vec::new());
        let result = self.select(operands[at].parts[0], members.len(), |this, index| {
            let mut operands = operands.to_vec();
            operands[at] = members[index].clone();
            match this.apply(&operands) {
                Err(error) if !this.program.is_fatal => {
                    errors.push(error);
                    Ok(this.fail(&errors[errors.len() - 1].message))
                }
                outcome => outcome,
            }
        })?;
        if errors.len() == members.len() { Err(errors.remove(0)) } else { Ok(result) }
    }

    /// The value of `case` for the number that `index` holds, which is below `count`.
    pub fn select(
        &mut self,
        index: Value,
        count: usize,
        mut case: impl FnMut(&mut Self, usize) -> Checked<Typed>,
    ) -> Checked<Typed> {
        let mut arrivals = Vec::new();
        for number in 0..count {
            let next = (number + 1 < count).then(|| {
                let (is_it, here, next) = (
                    self.b.cmpi_imm(IntPredicate::Eq, index, number as u64),
                    self.b.new_block(&[]),
                    self.b.new_block(&[]),
                );
                self.b.cond_br(is_it, here, next);
                self.b.switch_to(here);
                next
            });
            match case(self, number)? {
                Typed { ty: Type::Never, .. } => self.end_unreachably(),
                value => arrivals.push(self.arrival(vec![value])),
            }
            next.inspect(|&next| self.b.switch_to(next));
        }
        if arrivals.is_empty() { Ok(Typed::known(Type::Never)) } else { Ok(self.merge(arrivals, None)?.remove(0)) }
    }

    fn dispatch(&mut self, callee: &Typed, arguments: &[Typed]) -> Checked<Typed> {
        let types: Vec<Type> = arguments.iter().map(|argument| argument.ty.clone()).collect();
        let describe = |name: &str| {
            format!("{}({})", name.trim_start_matches('_'), listed(types.iter().map(|ty| format!("::{ty}"))))
        };
        let (name, is_library) = match &callee.ty {
            _ if types.iter().chain([&callee.ty]).any(|ty| *ty == Type::Undefined) => {
                return self.error("a variable here is used before it is assigned");
            }
            Type::Function { name, is_library } => (&**name, *is_library),
            Type::Singleton(pattern) => match arrays::construct(self, pattern, arguments)? {
                Some(value) => return Ok(value),
                None => return self.error(format!("there is no method {}", describe(&pattern.to_string()))),
            },
            &Type::Closure(code, _) => {
                let all = [callee.members(self.b.ctx), arguments.to_vec()].concat();
                let fits = self
                    .program
                    .methods
                    .method(code)?
                    .bind(&all.iter().map(|value| value.ty.clone()).collect::<Vec<_>>());
                return if fits.is_some() {
                    self.invoke(code, &all)
                } else {
                    self.error(format!("the closure has no method {}", describe("")))
                };
            }
            other => return self.error(format!("a value of the type {other} cannot be called")),
        };
        if let Some(primitive) = primitive(name).filter(|_| is_library)
            && let Some(result) = primitive(self, name, arguments)?
        {
            return self.program.check_size(&result.ty, self.b.span).map(|()| result);
        }
        let span = self.b.span;
        match choose(self.program.methods.named(name, is_library), &types) {
            Ok(Some(method)) => self.invoke(method.code, arguments).map_err(|error| match error.notes.len() {
                ..MAX_NOTES if !self.code.is_library() => {
                    error.note(span, format!("in this call of {}", describe(name)))
                }
                _ => error,
            }),
            Ok(None) if is_library => self
                .error(format!("there is no method {} in the subset of Julia that Terrace supports", describe(name))),
            Ok(None) => self.error(format!("there is no method {}", describe(name))),
            Err(()) => {
                self.error(format!("the call {} is ambiguous: several methods fit it equally well", describe(name)))
            }
        }
    }

    fn invoke(&mut self, code: Code, arguments: &[Typed]) -> Checked<Typed> {
        let (ctx, span) = (self.b.ctx, self.b.span);
        let key = Key {
            code,
            arguments: arguments.iter().map(|argument| argument.ty.clone()).collect(),
            site: code.is_library().then_some(span),
        };
        let (symbol, ty) = self.program.instance(key, span)?;
        let parts: Values = arguments.iter().flat_map(|argument| argument.parts.iter().copied()).collect();
        let call = self.b.call(symbol, ctx.function_type(&self.b.types(&parts), &ty.machine(ctx)), &parts);
        let parts: Values = self.b.results(call).collect();
        self.own(&parts);
        Ok(Typed { ty, parts })
    }
}
