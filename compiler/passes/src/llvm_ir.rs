//! Writes a module of the `llvm-dialect` stage as LLVM IR, for clang or llc.

use crate::legalize::read_global;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use terrace_dialects::{FloatPredicate, Global, Inspect, IntPredicate, Linkage, arith, key, llvm};
use terrace_ir::print::Listing;
use terrace_ir::*;
use terrace_source::{Diagnostic, Span};

pub fn llvm_ir(ctx: &Context, module: &Module) -> Result<Listing, Diagnostic> {
    let items = module.items.iter().filter_map(|body| Some((body.name(ctx)?, body))).collect();
    let mut writer = Writer { ctx, items, out: Listing::default(), intrinsics: BTreeSet::new() };
    writer.line(Span::NONE, &format!("target triple = \"{}\"", ctx.target.triple()));
    for body in &module.items {
        let span = body.span(body.root());
        if body.is_function() {
            writer.function(body);
        } else if body.is_declaration() {
            writer.line(span, &format!("{} = external global i8", writer.symbol(body.name(ctx))));
        } else {
            writer.line(span, &writer.global(&read_global(ctx, body, true)?));
        }
    }
    for declaration in std::mem::take(&mut writer.intrinsics) {
        writer.line(Span::NONE, &declaration);
    }
    Ok(writer.out)
}

struct Writer<'a> {
    ctx: &'a Context,
    items: FxHashMap<Symbol, &'a Body>,
    out: Listing,
    intrinsics: BTreeSet<String>,
}

fn join(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().collect::<Vec<_>>().join(", ")
}

fn quoted(bytes: &[u8]) -> String {
    let escape = |&byte: &u8| {
        if matches!(byte, b' '..=b'~') && !b"\"\\".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("\\{byte:02X}")
        }
    };
    format!("\"{}\"", bytes.iter().map(escape).collect::<String>())
}

fn linkage_word(linkage: Linkage) -> &'static str {
    match linkage {
        Linkage::Public => "",
        Linkage::Private => "internal ",
        Linkage::Weak => "weak ",
    }
}

impl Writer<'_> {
    fn line(&mut self, span: Span, text: &str) {
        text.split('\n').for_each(|line| self.out.push_line(span, line));
    }

    fn symbol(&self, name: Option<Symbol>) -> String {
        let name = name.map_or("", |name| self.ctx.name(name));
        let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._$".contains(&byte));
        if is_plain { format!("@{name}") } else { format!("@{}", quoted(name.as_bytes())) }
    }

    fn ty(&self, ty: Type) -> String {
        let list = |types: &[Type]| join(types.iter().map(|&ty| self.ty(ty)));
        match self.ctx.kind(ty) {
            TypeKind::Float(16) => "half".into(),
            TypeKind::Float(32) => "float".into(),
            TypeKind::Float(64) => "double".into(),
            TypeKind::Float(_) => "fp128".into(),
            TypeKind::BFloat16 => "bfloat".into(),
            TypeKind::Ptr => "ptr".into(),
            TypeKind::Void => "void".into(),
            TypeKind::Vector { element, .. } => {
                format!("<{} x {}>", self.ctx.lanes(ty).unwrap_or(1), self.ty(*element))
            }
            TypeKind::Array { len, element } => format!("[{len} x {}]", self.ty(*element)),
            TypeKind::Struct { fields, packed: false } => format!("{{ {} }}", list(fields)),
            TypeKind::Struct { fields, packed: true } => format!("<{{ {} }}>", list(fields)),
            TypeKind::LlvmFunction { params, result, variadic } => {
                format!(
                    "{} ({})",
                    self.ty(*result),
                    join(params.iter().map(|&ty| self.ty(ty)).chain(variadic.then(|| "...".into())))
                )
            }
            _ => print::type_text(self.ctx, ty),
        }
    }

    /// A packed struct of runs of bytes, runs of zeros and pointers.
    fn global(&self, global: &Global) -> String {
        let (mut pieces, mut start): (Vec<(String, String)>, u64) = (Vec::new(), 0);
        for relocation in global.relocations.iter().map(Some).chain([None]) {
            let (given, zeros) =
                global.bytes_between(start, relocation.map_or(global.size, |relocation| relocation.offset));
            pieces.extend(
                (!given.is_empty()).then(|| (format!("[{} x i8]", given.len()), format!("c{}", quoted(given)))),
            );
            pieces.extend((zeros > 0).then(|| (format!("[{zeros} x i8]"), "zeroinitializer".into())));
            if let Some(relocation) = relocation {
                let target = self.symbol(Some(relocation.target));
                pieces.push((
                    "ptr".into(),
                    if relocation.addend == 0 {
                        target
                    } else {
                        format!("getelementptr (i8, ptr {target}, i64 {})", relocation.addend)
                    },
                ));
                start = relocation.offset + self.ctx.target.pointer_bytes();
            }
        }
        let contents = match &pieces[..] {
            [(ty, value)] => format!("{ty} {value}"),
            _ => format!(
                "<{{ {} }}> <{{ {} }}>",
                join(pieces.iter().map(|piece| piece.0.clone())),
                join(pieces.iter().map(|(ty, value)| format!("{ty} {value}")))
            ),
        };
        let kind = if global.constant { "constant" } else { "global" };
        format!(
            "{} = {}{kind} {contents}, align {}",
            self.symbol(Some(global.name)),
            linkage_word(global.linkage),
            global.align
        )
    }

    /// The attributes of a parameter or result of `op`, each after a space.
    fn position_attrs(&self, body: &Body, op: Op, key: Symbol, index: usize) -> String {
        let text = |&(name, value): &(Symbol, Attr)| match (name, self.ctx.as_type(value)) {
            (key::BYVAL, Some(ty)) => format!(" byval({}) align {}", self.ty(ty), self.ctx.align_of(ty).max(8)),
            (key::SRET, Some(ty)) => format!(" sret({})", self.ty(ty)),
            (key::NOALIAS | key::SIGNEXT | key::ZEROEXT, _) => self.ctx.name(name).replace("llvm.", " "),
            _ => String::new(),
        };
        body.position_attrs(self.ctx, op, key, index).iter().map(text).collect()
    }

    fn function(&mut self, body: &Body) {
        let (ctx, root, ty) = (self.ctx, body.root(), body.function_type(self.ctx));
        let (params, results) = ctx.signature(ty);
        let param = |(index, &ty): (usize, &Type)| {
            let name = body.entry(root, 0).map_or(String::new(), |entry| format!(" %{}", body.args(entry)[index]));
            format!("{}{}{name}", self.ty(ty), self.position_attrs(body, root, key::ARG_ATTRS, index))
        };
        let params = join(params.iter().enumerate().map(param).chain(ctx.is_variadic(ty).then(|| "...".into())));
        let result = format!(
            "{} {}",
            self.position_attrs(body, root, key::RES_ATTRS, 0),
            self.ty(results.first().copied().unwrap_or(Type::VOID))
        );
        let mut head = format!(
            "{}{} {}({params})",
            linkage_word(body.linkage(ctx)),
            result.trim_start(),
            self.symbol(body.name(ctx))
        );
        head.extend(
            [(key::NO_RETURN, " noreturn"), (key::NO_INLINE, " noinline")]
                .map(|(key, word)| if body.flag(root, key) { word } else { "" }),
        );
        for (key, word) in [(key::IMPORT_MODULE, "wasm-import-module"), (key::IMPORT_NAME, "wasm-import-name")] {
            head.extend(
                body.attr(root, key)
                    .and_then(|text| ctx.as_bytes(text))
                    .map(|text| format!(" \"{word}\"={}", quoted(text))),
            );
        }
        if body.is_declaration() {
            return self.line(body.span(root), &format!("declare {head}"));
        }
        self.line(body.span(root), &format!("\ndefine {head} {{"));
        let cfg = Cfg::of_function(body);
        for &block in &cfg.order {
            self.block(body, &cfg, block);
        }
        self.line(body.span(root), "}");
    }

    /// A phi cannot tell two edges from one block apart, so all but the first get a block of their own.
    fn block(&mut self, body: &Body, cfg: &Cfg, block: Block) {
        self.line(Span::NONE, &format!("{block}:"));
        let preds = cfg.preds(block);
        for (position, &arg) in body.args(block).iter().enumerate().filter(|_| !preds.is_empty()) {
            let incoming = preds.iter().enumerate().map(|(index, &(pred, edge))| {
                let end = body.last_op(pred).expect("a predecessor has a terminator");
                let value = self.value(body, body.edge_args(end, body.edges(end)[edge as usize])[position]);
                if index > 0 && preds[index - 1].0 == pred {
                    format!("[ {value}, %{pred}.{edge} ]")
                } else {
                    format!("[ {value}, %{pred} ]")
                }
            });
            self.line(Span::NONE, &format!("  %{arg} = phi {} {}", self.ty(body.ty(arg)), join(incoming)));
        }
        let (mut seen, mut labels, mut detours) = (FxHashSet::default(), Vec::new(), Vec::new());
        for (index, &Edge { target, .. }) in body.successors(block).iter().enumerate() {
            let is_direct = seen.insert(target) || body.args(target).is_empty();
            labels.push(if is_direct { format!("label %{target}") } else { format!("label %{block}.{index}") });
            detours.extend((!is_direct).then(|| format!("{block}.{index}:\n  br label %{target}")));
        }
        for op in body.ops(block).filter(|&op| !self.ctx.has(body.opcode(op), Traits::CONSTANT)) {
            let (result, text) = (
                body.results(op).map(|result| format!("%{result} = ")).collect::<String>(),
                self.instruction(body, op, &labels),
            );
            self.line(body.span(op), &format!("  {result}{text}"));
        }
        detours.iter().for_each(|detour| self.line(Span::NONE, detour));
    }

    fn number(&self, number: &AttrKind, ty: Type) -> String {
        match *number {
            AttrKind::Int(value, _) if ty == Type::I1 => (value != 0).to_string(),
            AttrKind::Int(value, _) => value.to_string(),
            AttrKind::Float(bits, Type::F128) => format!("0xL{:016X}{:016X}", bits as u64, (bits >> 64) as u64),
            AttrKind::Float(bits, own) => match self.ctx.as_float(self.ctx.attr(number.clone())) {
                Some(value) => {
                    format!("0x{:016X}", if ty == Type::F32 { f64::from(value as f32) } else { value }.to_bits())
                }
                None => format!("0x{}{bits:04X}", if *self.ctx.kind(own) == TypeKind::BFloat16 { 'R' } else { 'H' }),
            },
            _ => unreachable!("only numbers are written as numbers"),
        }
    }

    fn elements(&self, ty: Type, numbers: &mut impl Iterator<Item = AttrKind>) -> String {
        let element = self.ctx.element(ty);
        let mut items =
            |count: u64| join((0..count).map(|_| format!("{} {}", self.ty(element), self.elements(element, numbers))));
        match (self.ctx.kind(ty), self.ctx.lanes(ty)) {
            (TypeKind::Array { len, .. }, _) => format!("[{}]", items(*len)),
            (_, Some(lanes)) => format!("<{}>", items(lanes)),
            _ => self.number(&numbers.next().expect("each element has a number"), ty),
        }
    }

    /// Constants are written where they are used.
    fn value(&self, body: &Body, value: Value) -> String {
        let (ctx, ty) = (self.ctx, body.ty(value));
        let Some(op) = body.defining_op(value) else { return format!("%{value}") };
        match (body.opcode(op), body.attr(op, key::VALUE)) {
            (llvm::ZERO, _) => if ty == Type::PTR { "null" } else { "zeroinitializer" }.into(),
            (llvm::UNDEF, _) => "undef".into(),
            (llvm::POISON, _) => "poison".into(),
            (llvm::ADDRESSOF, _) => self.symbol(body.symbol_attr(ctx, op, key::GLOBAL_NAME)),
            (llvm::CONSTANT, Some(attr)) => match (ctx.as_bytes(attr), ctx.attr_kind(attr)) {
                (Some(bytes), _) => format!("c{}", quoted(bytes)),
                (_, AttrKind::Dense { .. }) => {
                    self.elements(ty, &mut ctx.dense_elements(attr).collect::<Vec<_>>().into_iter().cycle())
                }
                (_, number) => self.number(number, ty),
            },
            _ => format!("%{value}"),
        }
    }

    fn typed(&self, body: &Body, value: Value) -> String {
        format!("{} {}", self.ty(body.ty(value)), self.value(body, value))
    }

    fn instruction(&mut self, body: &Body, op: Op, labels: &[String]) -> String {
        let (ctx, opcode, operands) = (self.ctx, body.opcode(op), body.own_operands(op));
        let name = &ctx.def(opcode).name["llvm.".len()..];
        if let Some(intrinsic) = name.strip_prefix("intr.") {
            return self.intrinsic(body, op, intrinsic);
        }
        let typed = |index: usize| self.typed(body, operands[index]);
        let all = || join((0..operands.len()).map(typed));
        let result = || self.ty(body.results(op).next().map_or(Type::VOID, |result| body.ty(result)));
        let element = || self.ty(body.type_attr(ctx, op, key::ELEM_TYPE));
        let align = body
            .int_attr(ctx, op, key::ALIGNMENT)
            .filter(|&align| align > 0)
            .map_or(String::new(), |align| format!(", align {align}"));
        let volatile = if body.flag(op, key::VOLATILE) { " volatile" } else { "" };
        let integers = |key: Symbol, prefix: &str| {
            join(body.ints_attr(ctx, op, key).iter().map(|&index| format!("{prefix}{}", index.max(0))))
        };
        let pair = |words: &str| format!("{name}{words} {}, {}", typed(0), self.value(body, operands[1]));
        match opcode {
            llvm::RETURN if operands.is_empty() => "ret void".into(),
            llvm::RETURN => format!("ret {}", typed(0)),
            llvm::BR => format!("br {}", labels[0]),
            llvm::COND_BR => format!("br {}, {}", typed(0), labels.join(", ")),
            llvm::SWITCH => {
                let ty = body.ty(operands[0]);
                let cases = body.case_values(ctx, op).into_iter().zip(&labels[1..]).map(|(value, label)| {
                    format!("\n    {} {}, {label}", self.ty(ty), self.number(&AttrKind::Int(value, ty), ty))
                });
                format!("switch {}, {} [{} ]", typed(0), labels[0], cases.collect::<String>())
            }
            llvm::CALL => self.call(body, op, result()),
            llvm::ALLOCA => format!("alloca {}, {}{align}", element(), typed(0)),
            llvm::LOAD => format!("load{volatile} {}, {}{align}", result(), typed(0)),
            llvm::STORE => format!("store{volatile} {}{align}", all()),
            llvm::GEP => {
                let mut dynamic = (1..).map(typed);
                let indices = body.ints_attr(ctx, op, key::RAW_CONSTANT_INDICES).iter().filter_map(|&index| {
                    if index == llvm::DYNAMIC_INDEX { dynamic.next() } else { Some(format!("i32 {index}")) }
                });
                format!("getelementptr {}", join([element(), typed(0)].into_iter().chain(indices)))
            }
            llvm::ICMP => pair(&format!(" {}", IntPredicate::WORDS[IntPredicate::of(body, op) as usize])),
            llvm::FCMP => pair(&format!(" {}", FloatPredicate::WORDS[FloatPredicate::of(body, op) as usize])),
            llvm::EXTRACTVALUE | llvm::INSERTVALUE => format!("{name} {}, {}", all(), integers(key::POSITION, "")),
            llvm::SHUFFLEVECTOR => format!(
                "{name} {}, <{} x i32> <{}>",
                all(),
                body.ints_attr(ctx, op, key::MASK).len(),
                integers(key::MASK, "i32 ")
            ),
            llvm::SELECT | llvm::EXTRACTELEMENT | llvm::INSERTELEMENT | llvm::FNEG | llvm::UNREACHABLE => {
                format!("{name} {}", all()).trim_end().into()
            }
            _ if operands.len() == 1 => format!("{name} {} to {}", typed(0), result()),
            _ => pair(
                &[(arith::NUW, " nuw"), (arith::NSW, " nsw")]
                    .map(|(bit, word)| if body.small_attr(op, key::OVERFLOW_FLAGS) & bit != 0 { word } else { "" })
                    .concat(),
            ),
        }
    }

    fn call(&self, body: &Body, op: Op, result: String) -> String {
        let (ctx, name, args) = (self.ctx, body.callee(self.ctx, op), body.call_args(op));
        let declared = name.and_then(|name| self.items.get(&name).copied());
        let (owner, holder) = declared.map_or((body, op), |callee| (callee, callee.root()));
        let arg = |(index, &arg): (usize, &Value)| {
            format!(
                "{}{} {}",
                self.ty(body.ty(arg)),
                self.position_attrs(owner, holder, key::ARG_ATTRS, index),
                self.value(body, arg)
            )
        };
        let ty = body.attr(op, key::VAR_CALLEE_TYPE).and_then(|ty| ctx.as_type(ty)).map_or(result, |ty| self.ty(ty));
        let callee = if name.is_some() { self.symbol(name) } else { self.value(body, body.operand(op, 0)) };
        format!("call {ty} {callee}({})", join(args.iter().enumerate().map(arg)))
    }

    /// A call to an intrinsic, whose name ends in the types that it is overloaded on.
    fn intrinsic(&mut self, body: &Body, op: Op, name: &str) -> String {
        let (ctx, opcode, operands) = (self.ctx, body.opcode(op), body.operands(op));
        let overloaded = match opcode {
            llvm::MEMCPY | llvm::MEMMOVE => operands.to_vec(),
            llvm::MEMSET => vec![operands[0], operands[2]],
            _ => body.results(op).collect(),
        };
        let suffix = |value: Value| match (body.ty(value), ctx.lanes(body.ty(value))) {
            (Type::PTR, _) => ".p0".to_owned(),
            (ty, lanes) => format!(
                ".{}{}",
                lanes.map_or(String::new(), |lanes| format!("v{lanes}")),
                print::type_text(ctx, ctx.element(ty))
            ),
        };
        let result = self.ty(body.results(op).next().map_or(Type::VOID, |result| body.ty(result)));
        let callee = format!("{result} @llvm.{name}{}", overloaded.into_iter().map(suffix).collect::<String>());
        let flag = [key::IS_VOLATILE, key::IS_ZERO_POISON, key::IS_INT_MIN_POISON]
            .into_iter()
            .find_map(|key| body.int_attr(ctx, op, key));
        self.intrinsics.insert(format!(
            "declare {callee}({})",
            join(operands.iter().map(|&operand| self.ty(body.ty(operand))).chain(flag.map(|_| "i1".into())))
        ));
        format!(
            "call {callee}({})",
            join(
                operands
                    .iter()
                    .map(|&operand| self.typed(body, operand))
                    .chain(flag.map(|flag| format!("i1 {}", flag != 0)))
            )
        )
    }
}
