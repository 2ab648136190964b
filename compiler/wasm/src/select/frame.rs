//! A function's frame: the part of the stack in linear memory that holds its variables whose address is taken.
//!
//! The stack grows down toward [`LOWEST_ADDRESS`], and a function with a frame checks that it stays above that.

use super::Selector;
use crate::LOWEST_ADDRESS;
use terrace_dialects::{key, wasmssa};
use terrace_ir::{Builder, Op, Type, Value};
use terrace_source::Diagnostic;

const STACK_ALIGNMENT: u64 = 16;
const FRAME_LIMIT: u64 = 1 << 30;

pub struct Frame {
    /// Stands for the frame's address until its size is known.
    base: Value,
    size: u64,
    alignment: u64,
    pub returns: Vec<Op>,
    pub has_calls: bool,
    /// Where the runtime's functions leave an `i128`.
    pub scratch: Option<(Value, i32)>,
}

impl Frame {
    pub fn new(b: &mut Builder) -> Frame {
        let base = b.placeholder(Type::I32);
        Frame { base, size: 0, alignment: STACK_ALIGNMENT, returns: Vec::new(), has_calls: false, scratch: None }
    }

    /// New memory, as a base and an offset.
    pub fn reserve(&mut self, size: u64, alignment: u64) -> (Value, i32) {
        let offset = self.size.next_multiple_of(alignment);
        self.size = offset + size.clamp(1, FRAME_LIMIT + 1);
        self.alignment = self.alignment.max(alignment);
        (self.base, offset as i32)
    }
}

impl Selector<'_> {
    /// Adds the code that makes the frame, and that gives it back before each return.
    pub(super) fn finish_frame(&mut self) -> Result<(), Diagnostic> {
        let (root, size) = (self.b.root(), self.frame.size.next_multiple_of(STACK_ALIGNMENT));
        self.b.span = self.b.span(root);
        if size == 0 {
            return Ok(());
        } else if size > FRAME_LIMIT {
            let error = Diagnostic::error(self.b.span, "the local variables of this function exceed 1 GiB");
            return Err(error.help("allocate the largest arrays at run time"));
        }
        let size_attr = self.ctx.int_attr(Type::I64, size);
        self.b.set_attr(root, key::FRAME_SIZE, size_attr);
        // A function that calls nothing can leave the stack pointer where it is.
        let moves_pointer = self.frame.has_calls;

        self.b.at_start(self.b.top_blocks()[0]);
        let top = self.b.value(wasmssa::STACK_POINTER, &[], Type::I32, &[]);
        let mut base = self.apply_int(wasmssa::SUB, top, size);
        let is_realigned = self.frame.alignment > STACK_ALIGNMENT;
        if is_realigned {
            base = self.apply_int(wasmssa::AND, base, -i128::from(self.frame.alignment));
        }
        self.b.replace_uses(self.frame.base, base);
        let overflows = self.apply_int(wasmssa::LT_S, base, LOWEST_ADDRESS);
        self.trap_if(overflows, |selector| _ = selector.helper("_terrace_stack_overflow", &[], &[]));
        if !moves_pointer {
            return Ok(());
        }
        self.b.op(wasmssa::SET_STACK_POINTER, &[base], &[], &[]);
        for exit in std::mem::take(&mut self.frame.returns) {
            self.b.before(exit);
            let top = if is_realigned { top } else { self.apply_int(wasmssa::ADD, base, size) };
            self.b.op(wasmssa::SET_STACK_POINTER, &[top], &[], &[]);
        }
        Ok(())
    }
}
