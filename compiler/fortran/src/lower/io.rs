//! I/O statements, as calls of the protocol in [`abi`].

use super::Lowerer;
use super::cells::{TYPE_WORD, type_code};
use super::place::{Place, Scalar, machine_type};
use super::size::Size;
use super::variables::Binding;
use crate::abi::{self, Category, Specifier, Statement, flags};
use crate::asr::{Base, Expr, Op};
use terrace_dialects::{Build, IntPredicate};
use terrace_ir::{Type, Value};

/// The length of the message that a defined I/O procedure may give.
const CHILD_MESSAGE_LENGTH: i64 = 256;

/// The function that starts a statement with these specifiers and items.
fn beginning(bits: i32, args: &[Expr]) -> &'static abi::Entry {
    fn is_text(arg: &Expr) -> bool {
        matches!(arg.op, Op::Specifier(_)) || arg.ty.base.is_character() && arg.op != Op::ImpliedDo
    }
    let is = |statement: Statement| bits as u8 == statement as u8;
    let has = |wanted: Specifier| args.iter().any(|arg| arg.op == Op::Specifier(wanted));
    let is_listed = bits & flags::LIST_DIRECTED != 0;
    match (is(Statement::Read), is(Statement::Write)) {
        (false, false) if is(Statement::Open) => &abi::IO_BEGIN_OPEN,
        (false, false) if is(Statement::Close) => &abi::IO_BEGIN_CLOSE,
        (false, false) if is(Statement::Inquire) => &abi::IO_BEGIN_INQUIRE,
        (false, false) => &abi::IO_BEGIN_POSITION,
        (true, _) if has(Specifier::Fmt) => &abi::IO_BEGIN_FORMAT_READ,
        _ if has(Specifier::Fmt) => &abi::IO_BEGIN_FORMAT_WRITE,
        _ if has(Specifier::Nml) => &abi::IO_BEGIN_NAMELIST,
        _ if !is_listed => &abi::IO_BEGIN_UNFORMATTED,
        (true, _) => &abi::IO_BEGIN_LIST_READ,
        _ if args.iter().all(is_text) => &abi::IO_BEGIN_TEXT_WRITE,
        _ => &abi::IO_BEGIN_LIST_WRITE,
    }
}

impl<'a> Lowerer<'a> {
    pub fn io(&mut self, bits: i32, args: &'a [Expr]) {
        let [status, unit, rest @ ..] = args else { return };
        let statement = (bits & 0xff) as u8;
        let is_input = statement == Statement::Read as u8;
        let number = if bits & flags::NO_UNIT == 0 { self.evaluate(unit) } else { self.b.zero(Type::I32) };
        self.b.span = self.frame.statement;
        let [file, line] = self.location();
        let arguments = [self.b.int(Type::I32, bits), number, file, line];
        self.runtime(beginning(bits, rest), &arguments);
        if unit.ty.base.is_character() {
            let file = self.place(unit);
            let file = self.packed_view(file, !is_input);
            let records = self.product(&file.extents());
            let arguments = [file.address, self.value(file.element.bytes), self.value(records)];
            self.runtime(&abi::IO_INTERNAL, &arguments);
        }
        for arg in rest {
            match arg.op {
                Op::Specifier(which) => self.specifier(which, &arg.args, statement == Statement::Inquire as u8),
                _ => self.item(arg, is_input),
            }
        }
        self.b.span = self.frame.statement;
        let outcome = self.runtime(&abi::IO_END, &[])[0];
        if let Some(status) = status.present() {
            let status = self.place(status);
            self.store(&status, Scalar::Number(outcome));
        }
    }

    fn code(&mut self, base: Base) -> Value {
        self.b.int(Type::I32, type_code(base).unwrap_or(0))
    }

    fn specifier(&mut self, which: Specifier, args: &'a [Expr], is_inquiry: bool) {
        let (value, number) = (&args[0], self.b.int(Type::I32, which as i32));
        if which.is_result(is_inquiry) {
            let place = self.place(value);
            let arguments = [number, self.code(value.ty.base), place.address, self.value(place.element.bytes)];
            self.runtime(&abi::IO_SET_RESULT, &arguments);
        } else if value.ty == value.ty.base.scalar() && value.ty.base.is_integer() {
            let value = self.evaluate(value);
            self.runtime(&abi::IO_SET_INTEGER, &[number, value]);
        } else {
            // A format may be an array, of Hollerith data too.
            let text = self.array(value);
            let (address, bytes) = (self.flattened(&text).address, self.total_bytes(text.element, &text.extents));
            let bytes = self.value(bytes);
            self.runtime(&abi::IO_SET_TEXT, &[number, address, bytes]);
        }
        for [name, member] in args[1..].as_chunks().0 {
            let Op::Text(name) = &name.op else { continue };
            let place = self.place(member);
            self.namelist_item(&String::from_utf8_lossy(name), &place);
        }
    }

    fn namelist_item(&mut self, name: &str, place: &Place) {
        let derived = place.element.base.derived();
        let (text, descriptor) = (self.c_string(name), self.descriptor(place, derived.is_none()));
        if derived.is_some() {
            self.store_word(descriptor, TYPE_WORD, Size::Known(abi::type_code(Category::Derived, 0).into()));
        }
        self.runtime(&abi::IO_NAMELIST_ITEM, &[text, descriptor]);
        let mut lineage: Vec<_> =
            std::iter::successors(derived, |&id| self.program[id].parent).map(|id| &self.program[id]).collect();
        lineage.reverse();
        for &component in lineage.into_iter().flat_map(|derived| &derived.components[derived.parent.is_some().into()..])
        {
            if let Binding::Place(part) = self.component(&Place::scalar(place.address, place.element), component) {
                self.namelist_item(&format!("{name}%{}", self.program[component].name), &part);
            }
        }
    }

    fn item(&mut self, item: &'a Expr, is_input: bool) {
        self.scoped(|this| match item.op {
            Op::ImpliedDo => {
                this.implied_do(item, |this, inner| inner.iter().for_each(|inner| this.item(inner, is_input)))
            }
            Op::DefinedIo => this.defined_io(&item.args[0], &item.args[1]),
            _ if item.ty.rank == 0 => {
                let value = this.scalar(item);
                this.transfer_scalar(value, item.ty.base, is_input);
            }
            _ => match this.array(item) {
                super::arrays::Array { place: Some(place), .. } => this.transfer_place(&place, is_input),
                array => this.for_each(&array.extents, |this, position| {
                    let value = this.get(&array, position);
                    this.transfer_scalar(value, item.ty.base, is_input);
                }),
            },
        });
    }

    fn transfer_place(&mut self, place: &Place, is_input: bool) {
        if !place.dimensions.is_empty() && place.element.base.kind().is_some() {
            let descriptor = self.descriptor(place, true);
            self.runtime(&abi::IO_ARRAY, &[descriptor]);
            return;
        }
        self.for_each(&place.extents(), |this, position| {
            let element = this.at(place, position);
            this.transfer_scalar(Scalar::Memory(element), place.element.base, is_input);
        });
    }

    fn transfer_scalar(&mut self, value: Scalar, base: Base, is_input: bool) {
        match base {
            Base::Derived(id) => {
                let object = self.in_memory(value, base);
                for &component in &self.program[id].components {
                    if let Binding::Place(part) = self.component(&object, component) {
                        self.transfer_place(&part, is_input);
                    }
                }
            }
            // Output by value leaves the variable free to live in a register.
            Base::Integer(..=8) | Base::Logical(..=8) if !is_input => {
                let arguments = [self.code(base), self.number(value)];
                self.runtime(&abi::IO_PUT_INTEGER, &arguments);
            }
            Base::Real(4 | 8) if !is_input => {
                let value = self.number(value);
                self.runtime(
                    if machine_type(base) == Type::F32 { &abi::IO_PUT_REAL4 } else { &abi::IO_PUT_REAL8 },
                    &[value],
                );
            }
            _ => {
                let place = self.in_memory(value, base);
                let arguments = [self.code(base), place.address, self.value(place.element.bytes)];
                self.runtime(&abi::IO_ITEM, &arguments);
            }
        }
    }

    fn defined_io(&mut self, item: &'a Expr, procedure: &'a Expr) {
        let (items, Base::Procedure(interface)) = (self.array(item), procedure.ty.base) else { return };
        let code = match procedure.op {
            Op::Procedure(id) => Ok(id),
            Op::Binding(slot) => {
                let table = self.type_word(items.element);
                Err(self.load_pointer(table, super::statics::FIRST_BINDING_SLOT + u64::from(slot)))
            }
            _ => Err(self.procedure_value(procedure).0),
        };
        let [unit, status] = [(); 2].map(|()| self.scalar_temporary(Base::INTEGER));
        let element = self.string_element(Base::CHARACTER, Size::Known(CHILD_MESSAGE_LENGTH));
        let message = self.temporary(element, &[]);
        let [kind, list] = [0, 1].map(|rank| self.stack_words(self.program.descriptor_size(rank)));
        self.for_each(&items.extents, |this, position| {
            let object = this.get_place(&items, position);
            let proceeds = this.runtime(&abi::IO_CHILD_BEGIN, &[unit.address, kind, list])[0];
            let proceeds = this.b.cmpi_imm(IntPredicate::Ne, proceeds, 0);
            this.when(proceeds, |this| {
                this.store_size(&status, Size::Known(0));
                this.fill_bytes(message.address, b' ', element.bytes);
                let mut places = vec![object, unit.clone(), status.clone(), message.clone()];
                if this.program[interface].dummies.len() > places.len() {
                    let formatted = [
                        this.described(kind, Base::CHARACTER.scalar(), None, true),
                        this.described(list, Base::INTEGER.ranked(1), None, true),
                    ];
                    places.splice(2..2, formatted);
                }
                this.call_with_places((code, interface), &places);
                let arguments = [this.load(&status), message.address, this.value(element.bytes)];
                this.runtime(&abi::IO_CHILD_END, &arguments);
            });
        });
    }
}
