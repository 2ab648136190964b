//! Terrace's variadic convention: one last parameter points to the extra arguments, each in a slot of 8 bytes.

/// The extra arguments of a call, and also C's `va_list`.
#[repr(transparent)]
#[derive(Clone)]
pub struct Arguments(pub *const u64);

impl Arguments {
    /// Takes the next argument, whose type has at most 8 bytes.
    pub unsafe fn next<T>(&mut self) -> T {
        let value = self.0.cast::<T>().read();
        self.0 = self.0.add(1);
        value
    }
}
