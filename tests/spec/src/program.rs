//! A module with a generated `_start` that makes its assertions.
//!
//! A trap ends the process, so each expected trap needs a run of its own. A global says at which step a run stops,
//! and it is patched in the executable, since passing arguments would disturb the module's memory.

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use terrace_driver::Target;
use wasmparser::{Parser, Payload};
use wast::core::{NanPattern, V128Pattern, WastArgCore, WastRetCore};
use wast::{WastArg, WastDirective, WastExecute, WastInvoke, WastRet};

/// The value of that global before it is patched.
const MARK: u64 = 0x7e44_ace5_70b5_7e95;

/// No WASI program can get a reference from its host. Where a script passes some, each is a function that gives its number.
const HOST_REFERENCES: u32 = 256;
const HOST_NUMBER: &str = "(table $host.table 1 funcref) (func $host.number (param funcref) (result i32)
    (table.set $host.table (i32.const 0) (local.get 0)) (call_indirect $host.table (result i32) (i32.const 0)))";

type Verdict = (usize, Result<(), String>);

struct Step {
    at: usize,
    code: String,
    trap: Option<String>,
}

pub struct Program {
    /// Its place in the script.
    pub at: usize,
    /// If instantiating it must trap.
    pub start_trap: Option<String>,
    name: Option<String>,
    module: String,
    exports: HashMap<String, u32>,
    steps: Vec<Step>,
}

impl Program {
    pub fn new(at: usize, name: Option<String>, bytes: &[u8]) -> Program {
        let mut exports = HashMap::new();
        for payload in Parser::new(0).parse_all(bytes) {
            if let Ok(Payload::ExportSection(section)) = payload {
                exports.extend(section.into_iter().flatten().map(|export| (export.name.to_owned(), export.index)));
            }
        }
        let module = wasmprinter::print_bytes(bytes).expect("the module is valid");
        Program { at, start_trap: None, name, module, exports, steps: Vec::new() }
    }

    /// None if the directive needs another module.
    pub fn add(&mut self, at: usize, directive: WastDirective) -> Option<()> {
        let (code, trap) = match directive {
            WastDirective::Invoke(call) => (self.call(&call)?, None),
            WastDirective::AssertTrap { exec, message, .. } => (self.execute(&exec)?, Some(message.to_owned())),
            WastDirective::AssertExhaustion { call, message, .. } => (self.call(&call)?, Some(message.to_owned())),
            WastDirective::AssertReturn { exec, results, .. } => {
                let checks = results.iter().rev().map(|result| Some(mismatch(result)? + " if unreachable end "));
                (self.execute(&exec)? + &checks.collect::<Option<String>>()?, None)
            }
            _ => return None,
        };
        self.steps.push(Step { at, code, trap });
        Some(())
    }

    fn export(&self, module: Option<wast::token::Id>, name: &str) -> Option<&u32> {
        self.exports.get(name).filter(|_| module.is_none_or(|module| Some(module.name()) == self.name.as_deref()))
    }

    fn execute(&self, action: &WastExecute) -> Option<String> {
        match action {
            WastExecute::Invoke(call) => self.call(call),
            WastExecute::Get { module, global, .. } => Some(format!("global.get {} ", self.export(*module, global)?)),
            WastExecute::Wat(_) => None,
        }
    }

    fn call(&self, call: &WastInvoke) -> Option<String> {
        let arguments = call.args.iter().map(argument).collect::<Option<Vec<_>>>()?;
        Some(format!("{} call {} ", arguments.join(" "), self.export(call.module, call.name)?))
    }

    pub fn text(&self) -> String {
        let mut text = self.module.trim_end().strip_suffix(')').expect("a module ends so").to_owned();
        let mut start = String::new();
        for (index, Step { code, trap, .. }) in self.steps.iter().enumerate() {
            text += &format!("(func $step.{index} {code} return)\n");
            let stops = format!("(i64.eq (global.get $last.step) (i64.const {index}))");
            start += &match trap {
                Some(_) => format!("(if {stops} (then (call $step.{index}) return))\n"),
                None => format!("(call $step.{index}) (br_if 0 {stops})\n"),
            };
        }
        if text.contains("ref.func $host.") {
            text = text.replace(" externref", " funcref").replace("ref.null extern", "ref.null func") + HOST_NUMBER;
            let function = |n| format!("(func $host.{n} (result i32) i32.const {n}) (elem declare func $host.{n})");
            text.extend((0..HOST_REFERENCES).map(function));
        }
        text + &format!("(global $last.step (mut i64) (i64.const {MARK})) (func (export \"_start\") {start}))")
    }

    pub fn run(&self, executable: Vec<u8>, target: Target) -> Vec<Verdict> {
        let folder = tempfile::tempdir().expect("there is a temporary folder");
        let path = folder.path().join("module");
        let mark =
            executable.windows(8).position(|bytes| bytes == MARK.to_le_bytes()).expect("the mark is in the data");
        let run = |last: usize, trap: Option<&String>| {
            let bytes = [&executable[..mark], &(last as u64).to_le_bytes(), &executable[mark + 8..]].concat();
            std::fs::write(&path, bytes).expect("the file can be written");
            std::fs::set_permissions(&path, PermissionsExt::from_mode(0o755)).expect("the file is ours");
            let runner = if target == Target::Aarch64Linux { "qemu-aarch64" } else { "env" };
            let output = Command::new(runner).arg(&path).output().expect("the program can be started");
            let errors = String::from_utf8_lossy(&output.stderr);
            // Some messages of the suite end in an index.
            let is_right = trap.map_or(output.status.success(), |trap| {
                output.status.code() == Some(134) && errors.contains(trap.trim_end_matches(char::is_numeric).trim_end())
            });
            if is_right { Ok(()) } else { Err(format!("expected {trap:?}, got {}: {}", output.status, errors.trim())) }
        };
        let whole = run(usize::MAX, self.start_trap.as_ref());
        let (mut verdicts, is_clean) = (Vec::new(), whole.is_ok());
        for (index, Step { at, trap, .. }) in self.steps.iter().enumerate() {
            verdicts.push((*at, if is_clean && trap.is_none() { Ok(()) } else { run(index, trap.as_ref()) }));
        }
        verdicts.push((self.at, whole));
        verdicts
    }
}

fn vector(bytes: [u8; 16]) -> String {
    format!("v128.const i8x16 {}", bytes.map(|byte| byte.to_string()).join(" "))
}

fn argument(argument: &WastArg) -> Option<String> {
    use wast::core::{AbstractHeapType::Func, HeapType::Abstract};
    let WastArg::Core(argument) = argument else { return None };
    Some(match argument {
        WastArgCore::I32(value) => format!("i32.const {value}"),
        WastArgCore::I64(value) => format!("i64.const {value}"),
        WastArgCore::F32(value) => format!("i32.const {} f32.reinterpret_i32", value.bits),
        WastArgCore::F64(value) => format!("i64.const {} f64.reinterpret_i64", value.bits),
        WastArgCore::V128(value) => vector(value.to_le_bytes()),
        WastArgCore::RefNull(Abstract { ty: Func, .. }) => "ref.null func".into(),
        WastArgCore::RefNull(_) => "ref.null extern".into(),
        WastArgCore::RefExtern(number) => format!("ref.func $host.{}", number % HOST_REFERENCES),
        _ => return None,
    })
}

/// The bits that matter in a float of this width, and their values.
fn float_pattern<T>(pattern: &NanPattern<T>, width: u32, bits: impl Fn(&T) -> u64) -> [u128; 2] {
    let quiet = if width == 32 { 0x7fc0_0000 } else { 0x7ff8 << 48 };
    match pattern {
        NanPattern::CanonicalNan => [(1 << (width - 1)) - 1, quiet],
        NanPattern::ArithmeticNan => [quiet, quiet],
        NanPattern::Value(value) => [(1 << width) - 1, bits(value).into()],
    }
}

/// Code that takes a result, and gives whether it is wrong.
fn mismatch(expected: &WastRet) -> Option<String> {
    let WastRet::Core(expected) = expected else { return None };
    let single = |pattern: &NanPattern<wast::token::F32>| float_pattern(pattern, 32, |value| value.bits.into());
    let double = |pattern: &NanPattern<wast::token::F64>| float_pattern(pattern, 64, |value| value.bits);
    let masked = |ty: &str, [mask, bits]: [u128; 2]| format!("{ty}.const {mask} {ty}.and {ty}.const {bits} {ty}.ne");
    let exact = |lane: u64| [u128::MAX, lane.into()];
    Some(match expected {
        WastRetCore::I32(value) => format!("i32.const {value} i32.ne"),
        WastRetCore::I64(value) => format!("i64.const {value} i64.ne"),
        WastRetCore::F32(pattern) => format!("i32.reinterpret_f32 {}", masked("i32", single(pattern))),
        WastRetCore::F64(pattern) => format!("i64.reinterpret_f64 {}", masked("i64", double(pattern))),
        WastRetCore::RefNull(_) => "ref.is_null i32.eqz".into(),
        WastRetCore::RefFunc(_) => "ref.is_null".into(),
        WastRetCore::RefExtern(Some(number)) => {
            format!("call $host.number i32.const {} i32.ne", number % HOST_REFERENCES)
        }
        WastRetCore::V128(pattern) => {
            let lanes: Vec<[u128; 2]> = match pattern {
                V128Pattern::I8x16(lanes) => lanes.map(|lane| exact(lane as u64)).into(),
                V128Pattern::I16x8(lanes) => lanes.map(|lane| exact(lane as u64)).into(),
                V128Pattern::I32x4(lanes) => lanes.map(|lane| exact(lane as u64)).into(),
                V128Pattern::I64x2(lanes) => lanes.map(|lane| exact(lane as u64)).into(),
                V128Pattern::F32x4(lanes) => lanes.iter().map(single).collect(),
                V128Pattern::F64x2(lanes) => lanes.iter().map(double).collect(),
            };
            let size = 16 / lanes.len();
            let [mask, bits] =
                [0, 1].map(|part| std::array::from_fn(|at| lanes[at / size][part].to_le_bytes()[at % size]));
            format!("{} v128.and {} v128.xor v128.any_true", vector(mask), vector(bits))
        }
        _ => return None,
    })
}
