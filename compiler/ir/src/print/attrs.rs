//! The text of types and attributes.

use super::{Printer, Style};
use crate::parse::is_word_byte;
use crate::*;

/// Dense attributes with more bytes than this are written in hexadecimal.
const MAX_LISTED_BYTES: usize = 4096;

fn text_of(ctx: &Context, write: impl FnOnce(&mut Printer)) -> String {
    let nothing = Body::default();
    let mut printer = Printer::new(ctx, &nothing, Style::Custom);
    write(&mut printer);
    printer.out.text
}

pub fn type_text(ctx: &Context, ty: Type) -> String {
    text_of(ctx, |printer| _ = printer.ty(ty))
}

pub fn attr_text(ctx: &Context, attr: Attr) -> String {
    text_of(ctx, |printer| _ = printer.attr(attr))
}

/// `@name`, in quotes if it needs them.
pub fn symbol_text(ctx: &Context, name: Symbol) -> String {
    text_of(ctx, |printer| _ = printer.symbol(name))
}

impl Printer<'_> {
    pub fn ty(&mut self, ty: Type) -> &mut Self {
        let ctx = self.ctx;
        match ctx.kind(ty) {
            TypeKind::OtherFloat(name, _) => self.text(name),
            TypeKind::Tuple(members) => self.text("tuple<").types(members).text(">"),
            TypeKind::None => self.text("none"),
            TypeKind::Index => self.text("index"),
            TypeKind::Int(32) => self.text("i32"),
            TypeKind::Int(bits) | TypeKind::WideInt(bits) => self.text("i").display(bits),
            TypeKind::SignedInt(bits) => self.text("si").display(bits),
            TypeKind::UnsignedInt(bits) => self.text("ui").display(bits),
            TypeKind::Float(bits) => self.text("f").display(bits),
            TypeKind::BFloat16 => self.text("bf16"),
            TypeKind::Complex(part) => self.text("complex<").ty(*part).text(">"),
            TypeKind::Function { inputs, results } => self.function_type(inputs, results),
            TypeKind::Vector { shape, element } if *ctx.kind(*element) == TypeKind::Ptr && shape.len() == 1 => {
                self.text("!llvm.vec<").display(shape[0]).text(" x ").llvm_member(*element).text(">")
            }
            TypeKind::Vector { shape, element } => {
                let scalable = ctx.note(ty).and_then(|note| ctx.as_ints(note)).unwrap_or_default();
                self.text("vector<");
                for (dimension, extent) in (0..).zip(shape) {
                    match scalable.contains(&dimension) {
                        true => self.text("[").display(extent).text("]x"),
                        false => self.display(extent).text("x"),
                    };
                }
                self.ty(*element).text(">")
            }
            TypeKind::Tensor { shape, element } => self.text("tensor<").shaped(shape, *element).close(ctx.note(ty)),
            TypeKind::MemRef { shape, element, layout } => {
                self.text("memref<").shaped(shape, *element);
                layout.iter().fold(self, |printer, &layout| printer.text(", ").attr(layout)).close(ctx.note(ty))
            }
            TypeKind::UnrankedMemRef(element) => self.text("memref<*x").ty(*element).close(ctx.note(ty)),
            TypeKind::UnrankedTensor(element) => self.text("tensor<*x").ty(*element).text(">"),
            TypeKind::Dialect { name, params } => self.text("!").dialect_item(*name, params),
            _ => self.text("!llvm.").llvm_member(ty),
        }
    }

    /// Ends a shaped type, with its note if it has one.
    fn close(&mut self, note: Option<Attr>) -> &mut Self {
        note.into_iter().fold(self, |printer, note| printer.text(", ").element(note)).text(">")
    }

    /// An attribute where `i64` goes without saying.
    fn element(&mut self, attr: Attr) -> &mut Self {
        if let AttrKind::Int(value, Type::I64) = self.ctx.attr_kind(attr) {
            self.display(value)
        } else {
            self.attr(attr)
        }
    }

    fn llvm_member(&mut self, ty: Type) -> &mut Self {
        let members =
            |printer: &mut Self, types: &[Type]| _ = printer.list(types, |printer, &ty| printer.llvm_member(ty));
        match self.ctx.kind(ty) {
            TypeKind::Ptr => match self.ctx.note(ty) {
                Some(space) => self.text("ptr<").element(space).text(">"),
                None => self.text("ptr"),
            },
            TypeKind::Void => self.text("void"),
            TypeKind::Array { len, element } => {
                self.text("array<").display(len).text(" x ").llvm_member(*element).text(">")
            }
            TypeKind::Struct { fields, packed } => {
                self.text("struct<");
                if let Some(name) = self.ctx.note(ty) {
                    self.attr(name).text(", ");
                }
                members(self.text(if *packed { "packed (" } else { "(" }), fields);
                self.text(")>")
            }
            TypeKind::LlvmFunction { params, result, variadic } => {
                members(self.text("func<").llvm_member(*result).text(" ("), params);
                self.text(if !variadic {
                    ")>"
                } else if params.is_empty() {
                    "...)>"
                } else {
                    ", ...)>"
                })
            }
            _ => self.ty(ty),
        }
    }

    fn extent(&mut self, extent: i64) -> &mut Self {
        if extent == DYNAMIC { self.text("?") } else { self.display(extent) }
    }

    fn shaped(&mut self, shape: &[i64], element: Type) -> &mut Self {
        shape.iter().fold(self, |printer, &extent| printer.extent(extent).text("x")).ty(element)
    }

    pub fn types(&mut self, types: &[Type]) -> &mut Self {
        self.list(types, |printer, &ty| printer.ty(ty))
    }

    pub fn function_type(&mut self, inputs: &[Type], results: &[Type]) -> &mut Self {
        self.text("(").types(inputs).text(") -> ").result_types(results)
    }

    /// `type` or `(types)`
    pub fn result_types(&mut self, results: &[Type]) -> &mut Self {
        match *results {
            [only] if !matches!(self.ctx.kind(only), TypeKind::Function { .. }) => self.ty(only),
            _ => self.text("(").types(results).text(")"),
        }
    }

    pub fn attr(&mut self, attr: Attr) -> &mut Self {
        let ctx = self.ctx;
        match ctx.attr_kind(attr) {
            AttrKind::Unit => self.text("unit"),
            number @ AttrKind::Int(_, Type::I1) => self.number(number),
            number @ (AttrKind::Int(_, ty) | AttrKind::Float(_, ty)) => self.number(number).text(" : ").ty(*ty),
            AttrKind::Str(text) => self.string(ctx.name(*text).as_bytes()),
            AttrKind::Bytes(bytes) => self.string(bytes),
            AttrKind::SymbolRef(name) => self.symbol(*name),
            AttrKind::Type(ty) => self.ty(*ty),
            AttrKind::Array(items) => self.text("[").list(items.iter().copied(), Self::element).text("]"),
            AttrKind::Dict(entries) if entries.is_empty() => self.text("{}"),
            AttrKind::Dict(entries) => self.entries("", entries.iter().copied(), None),
            AttrKind::Dense { ty, .. } => self.dense(attr).text(" : ").ty(*ty),
            AttrKind::IntArray { element, values } => {
                self.text("array<")
                    .ty(*element)
                    .text(if values.is_empty() { "" } else { ": " })
                    .list(values, |printer, &value| {
                        if *element == Type::I1 { printer.display(value != 0) } else { printer.display(value) }
                    })
                    .text(">")
            }
            AttrKind::AffineMap(map) => {
                self.text("affine_map<").affine_inputs(map).text(" -> (");
                self.list(&map.results, |printer, result| printer.affine_expr(result, None)).text(")>")
            }
            AttrKind::AffineSet { map, equalities } => {
                self.text("affine_set<").affine_inputs(map).text(" : (");
                let relations = equalities.iter().map(|&equal| if equal { " == 0" } else { " >= 0" });
                self.list(map.results.iter().zip(relations), |printer, (result, relation)| {
                    printer.affine_expr(result, None).text(relation)
                })
                .text(")>")
            }
            AttrKind::Strided { strides, offset } => {
                self.text("strided<[").list(strides.iter().copied(), Self::extent).text("]");
                if *offset == 0 { self } else { self.text(", offset: ").extent(*offset) }.text(">")
            }
            AttrKind::Dialect { name, params } => self.text("#").dialect_item(*name, params),
            AttrKind::Keyword(word) => self.text(ctx.name(*word)),
            AttrKind::Named(name, value) => self.name(*name).text(" = ").element(*value),
        }
    }

    /// `prefix{name = value, ...}`, or nothing if there are no entries. `def` says which of them are enums.
    pub fn entries(
        &mut self,
        prefix: &str,
        entries: impl Iterator<Item = (Symbol, Attr)>,
        def: Option<&OpDef>,
    ) -> &mut Self {
        let mut entries = entries.peekable();
        if entries.peek().is_none() {
            return self;
        }
        self.text(prefix).text("{").list(entries, |printer, (key, value)| {
            printer.name(key);
            match def.and_then(|def| def.attr(key)) {
                _ if value == Attr::UNIT => printer,
                Some(attr @ AttrDef { form: AttrForm::Enum { wrapper, .. } | AttrForm::Bits { wrapper, .. }, .. })
                    if !wrapper.is_empty() =>
                {
                    let opening =
                        if wrapper.contains(' ') { wrapper.replace(' ', "<") + " " } else { format!("{wrapper}<") };
                    printer.text(" = #").text(&opening).attr_in_form(attr, value).text(">")
                }
                _ => printer.text(" = ").attr(value),
            }
        });
        self.text("}")
    }

    fn dialect_item(&mut self, name: Symbol, params: &[Attr]) -> &mut Self {
        self.text(self.ctx.name(name));
        if params.is_empty() { self } else { self.text("<").list(params.iter().copied(), Self::element).text(">") }
    }

    /// An integer or float without its type.
    pub fn number(&mut self, number: &AttrKind) -> &mut Self {
        let decimal = match *number {
            AttrKind::Int(value, Type::I1) => return self.display(value != 0),
            AttrKind::Int(value, ty) => match *self.ctx.kind(ty) {
                TypeKind::UnsignedInt(bits) => return self.display(value as u128 & u128::MAX >> (128 - bits)),
                _ => return self.display(value),
            },
            AttrKind::Float(bits, Type::F64) => format!("{:?}", f64::from_bits(bits as u64)),
            // Readers round twice, through f64, which the shortest digits do not always survive.
            AttrKind::Float(bits, Type::F32) => Some(format!("{:?}", f32::from_bits(bits as u32)))
                .filter(|text| text.parse::<f64>().is_ok_and(|wide| (wide as f32).to_bits() == bits as u32))
                .unwrap_or_default(),
            AttrKind::Float(bits, ty) => (self.ctx.float_format(ty).map(|format| (format, format.decode(bits))))
                .filter(|&(format, value)| format.encode(value) == bits)
                .map_or(String::new(), |(_, value)| format!("{value:?}")),
            _ => String::new(),
        };
        match (decimal.split_once('e'), number) {
            _ if decimal.contains('.') => self.text(&decimal),
            (Some((digits, exponent)), _) => self.text(digits).text(".0e").text(exponent),
            (None, AttrKind::Float(bits, _)) => self.display(format_args!("0x{bits:X}")),
            _ => self,
        }
    }

    /// `dense<...>` without its type.
    pub fn dense(&mut self, attr: Attr) -> &mut Self {
        let ctx = self.ctx;
        let AttrKind::Dense { ty, data } = ctx.attr_kind(attr) else { return self.attr(attr) };
        self.text("dense<");
        if data.len() > MAX_LISTED_BYTES && ctx.element(*ty) != Type::I1 {
            data.iter().fold(self.text("\"0x"), |printer, byte| printer.display(format_args!("{byte:02X}"))).text("\"");
        } else if !data.is_empty() {
            let elements: Vec<AttrKind> = ctx.dense_elements(attr).collect();
            let is_splat = data.len() as u64 == ctx.size_of(ctx.element(*ty));
            self.dense_rows(&elements, if is_splat { &[] } else { ctx.shape(*ty) });
        }
        self.text(">")
    }

    fn dense_rows(&mut self, elements: &[AttrKind], shape: &[i64]) -> &mut Self {
        let Some((&rows, inner)) = shape.split_first() else {
            return match elements {
                [real] => self.number(real),
                parts => self.text("(").list(parts, Self::number).text(")"),
            };
        };
        self.text("[")
            .list(elements.chunks(elements.len() / rows as usize), |printer, row| printer.dense_rows(row, inner))
            .text("]")
    }

    pub fn string(&mut self, bytes: &[u8]) -> &mut Self {
        self.text("\"");
        for &byte in bytes {
            match byte {
                b' '..=b'~' if !matches!(byte, b'"' | b'\\') => self.out.text.push(byte.into()),
                _ => _ = self.display(format_args!("\\{byte:02X}")),
            }
        }
        self.text("\"")
    }

    fn name(&mut self, name: Symbol) -> &mut Self {
        let text = self.ctx.name(name);
        let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && text.bytes().all(is_word_byte);
        if is_word { self.text(text) } else { self.string(text.as_bytes()) }
    }

    pub fn symbol(&mut self, name: Symbol) -> &mut Self {
        self.text("@").name(name)
    }

    fn affine_inputs(&mut self, map: &AffineMap) -> &mut Self {
        self.text("(").list(0..map.dims, |printer, index| printer.text("d").display(index)).text(")");
        if map.symbols == 0 {
            self
        } else {
            self.text("[").list(0..map.symbols, |printer, index| printer.text("s").display(index)).text("]")
        }
    }

    /// An expression over `d0` and `s0`, or over `inputs`: the values of the dimensions and of the symbols.
    pub fn affine_expr(&mut self, expr: &AffineExpr, inputs: Option<(&[Value], &[Value])>) -> &mut Self {
        let (op, [left, right]) = match (expr, inputs) {
            (AffineExpr::Dim(index), None) => return self.text("d").display(index),
            (AffineExpr::Symbol(index), None) => return self.text("s").display(index),
            (AffineExpr::Dim(index), Some((dims, _))) => return self.value(dims[*index as usize]),
            (AffineExpr::Symbol(index), Some((_, symbols))) => {
                return self.text("symbol(").value(symbols[*index as usize]).text(")");
            }
            (AffineExpr::Constant(value), _) => return self.display(value),
            (AffineExpr::Binary(op, operands), _) => (*op, &**operands),
        };
        let operand = |printer: &mut Self, operand: &AffineExpr, is_right: bool| {
            let wrap = matches!(operand, AffineExpr::Binary(inner, _) if if op == AffineOp::Add { is_right && *inner == op } else { is_right || *inner == AffineOp::Add });
            printer.text(if wrap { "(" } else { "" }).affine_expr(operand, inputs).text(if wrap { ")" } else { "" });
        };
        operand(self, left, false);
        match (op, right) {
            (AffineOp::Add, AffineExpr::Constant(value)) if *value < 0 => {
                return self.text(" - ").display(value.unsigned_abs());
            }
            (AffineOp::Add, AffineExpr::Binary(AffineOp::Mul, factors)) if factors[1] == AffineExpr::Constant(-1) => {
                operand(self.text(" - "), &factors[0], true)
            }
            (AffineOp::Add, _) => operand(self.text(" + "), right, true),
            (AffineOp::Mul, _) => operand(self.text(" * "), right, true),
            (AffineOp::Mod, _) => operand(self.text(" mod "), right, true),
            (AffineOp::FloorDiv, _) => operand(self.text(" floordiv "), right, true),
            (AffineOp::CeilDiv, _) => operand(self.text(" ceildiv "), right, true),
        }
        self
    }
}
