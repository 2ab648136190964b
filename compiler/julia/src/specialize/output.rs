//! Strings, printing and errors. A string is never built: its parts are formatted when it is printed.

use super::calls::Primitives;
use super::flow::Emitter;
use super::types::{Number, Type, Typed};
use crate::Checked;
use terrace_dialects::{Build, FloatPredicate, arith, math};
use terrace_ir::{self as ir, Value};

type Outcome = Checked<Option<Typed>>;

pub const PRIMITIVES: Primitives = &[
    ("print println", print),
    ("_show _show_element", |this, name, arguments| {
        Ok(arguments.first().and_then(|value| scalar(this, value, if name == "_show" { 1 } else { 2 })))
    }),
    ("string", |this, _, parts| match parts.iter().any(|part| part.ty.machine(this.b.ctx).contains(&ir::Type::PTR)) {
        true => this.unsupported("arrays in strings that are not printed at once"),
        false => Ok(Some(Typed::compound(Type::Text, parts))),
    }),
    ("error", |this, _, parts| {
        let place = this.program.support.message(&mut this.b, this.program.sources, "");
        this.runtime("begin_error", &[place], &[]);
        print(this, "println", parts)?;
        this.runtime("end_error", &[], &[]);
        Ok(Some(Typed::known(Type::Never)))
    }),
    ("_printf", printf),
];

fn text(this: &mut Emitter, text: &str) {
    if !text.is_empty() {
        let address = this.program.support.string(&mut this.b, text.as_bytes());
        this.runtime("print_text", &[address], &[]);
    }
}

/// `style` is 0 for `print`, 1 for `show`, and 2 for an element of an array whose type has been printed.
fn scalar(this: &mut Emitter, value: &Typed, style: u8) -> Option<Typed> {
    match &value.ty {
        &Type::Number(number) => {
            let (name, extension, wide) = match number {
                Number::Float(_) => ("print_float", arith::EXTF, ir::Type::F64),
                _ if number.is_signed() => ("print_signed", arith::EXTSI, ir::Type::I64),
                _ => ("print_unsigned", arith::EXTUI, ir::Type::I64),
            };
            let arguments = [
                this.b.resize(extension, value.parts[0], wide),
                this.b.int(ir::Type::I32, number.bits()),
                this.b.int(ir::Type::I32, style),
            ];
            this.runtime(name, &arguments, &[]);
        }
        Type::Str(string) if style == 0 => text(this, string),
        Type::Str(string) => text(this, &format!("{string:?}").replace('$', "\\$")),
        Type::Nothing => text(this, "nothing"),
        Type::Pi => text(this, "π"),
        Type::Function { name, .. } => text(this, name),
        Type::Singleton(pattern) => text(this, &pattern.to_string()),
        _ => return None,
    }
    Some(Typed::known(Type::Nothing))
}

fn print(this: &mut Emitter, name: &str, values: &[Typed]) -> Outcome {
    for value in values {
        if let Type::Text(_) = value.ty {
            print(this, "print", &value.members(this.b.ctx))?;
        } else if scalar(this, value, 0).is_none() {
            this.call("_show", true, std::slice::from_ref(value))?;
        }
    }
    text(this, if name == "println" { "\n" } else { "" });
    Ok(Some(Typed::known(Type::Nothing)))
}

/// Each conversion becomes a call of C's `printf`.
fn printf(this: &mut Emitter, _: &str, arguments: &[Typed]) -> Outcome {
    let Some((Typed { ty: Type::Str(template), .. }, values)) = arguments.split_first() else {
        return this.error("'@printf' needs a string literal for its format");
    };
    let (mut rest, mut values) = (&**template, values.iter());
    while let Some((before, after)) = rest.split_once('%') {
        text(this, before);
        let (options, after) =
            after.split_at(after.find(|option: char| !"-+ #.0123456789".contains(option)).unwrap_or(after.len()));
        let mut after = after.trim_start_matches('l').chars();
        match (after.next(), after.as_str()) {
            (Some('%'), _) => text(this, "%"),
            (Some(letter), _) if let Some(value) = values.next() => conversion(this, options, letter, value)?,
            _ => return this.error("this format needs more arguments"),
        }
        rest = after.as_str();
    }
    text(this, rest);
    if values.next().is_some() {
        this.error("this format needs fewer arguments")
    } else {
        Ok(Some(Typed::known(Type::Nothing)))
    }
}

fn conversion(this: &mut Emitter, options: &str, letter: char, value: &Typed) -> Checked {
    let call =
        |this: &mut Emitter, format: String, value: Value| this.program.support.printf(&mut this.b, &format, value);
    let string = |this: &mut Emitter, text: &str| this.program.support.string(&mut this.b, text.as_bytes());
    match (letter, &value.ty) {
        ('s', _) if options.is_empty() => _ = print(this, "print", std::slice::from_ref(value))?,
        ('s', Type::Str(text)) => {
            let text = string(this, text);
            call(this, format!("%{options}s"), text);
        }
        ('d' | 'i' | 'u' | 'x' | 'X' | 'o', &Type::Number(number)) if !number.is_float() => {
            let wide = this.b.resize(
                if number.is_signed() { arith::EXTSI } else { arith::EXTUI },
                value.parts[0],
                ir::Type::I64,
            );
            let letter = if !"diu".contains(letter) {
                letter
            } else if number.is_signed() {
                'd'
            } else {
                'u'
            };
            call(this, format!("%{options}ll{letter}"), wide);
        }
        ('f' | 'F' | 'e' | 'E' | 'g' | 'G', _) if let Some(real) = this.converted(value, Number::FLOAT) => {
            let b = &mut this.b;
            let (size, [infinity, zero]) =
                (b.unary(math::ABSF, real), [f64::INFINITY, 0.0].map(|bound| b.float(ir::Type::F64, bound)));
            let tests = [
                b.cmpf(FloatPredicate::Olt, size, infinity),
                b.cmpf(FloatPredicate::Ogt, real, zero),
                b.cmpf(FloatPredicate::Olt, real, zero),
            ];
            let choice = b.begin_if(tests[0], &[]);
            call(this, format!("%{options}{letter}"), real);
            this.b.begin_else(choice, &[]);
            let [nan, positive, negative] =
                ["NaN", if options.contains('+') { "+Inf" } else { "Inf" }, "-Inf"].map(|name| string(this, name));
            let name = this.b.select(tests[1], positive, nan);
            let name = this.b.select(tests[2], negative, name);
            let width = options.split('.').next().unwrap_or_default().trim_start_matches(['-', '+', ' ', '#', '0']);
            call(this, format!("%{}{width}s", if options.contains('-') { "-" } else { "" }), name);
            this.b.leave(choice, &[]);
        }
        (_, ty) => return this.unsupported(format_args!("conversions such as '%{options}{letter}' of a {ty}")),
    }
    Ok(())
}
