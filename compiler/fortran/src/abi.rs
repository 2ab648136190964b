//! The contract between compiled Fortran and its run-time library.
//!
//! This file depends on nothing, so that the `no_std` library can include it by path.
//!
//! Text is an address and a length. A `file` is NUL-terminated. A run-time error prints
//! its file, line and message on standard error, flushes all units and exits with status 2.
//!
//! An I/O statement is one of the `io_begin` functions, its specifiers, its items, then `io_end`. There is such a
//! function for each sort of statement, so that a program is linked only with what it uses. Statements nest (a function
//! in an output list, defined I/O), so the library keeps a stack of them and each call acts on the innermost.
//! After a failure that the statement handles, its remaining calls do nothing.

/// One dimension of a [`Descriptor`].
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    pub lower: isize,
    /// Never negative, except -1 for the last dimension of an assumed-size array.
    pub extent: isize,
    /// In bytes; may be negative.
    pub stride: isize,
}

/// An array, or a scalar of deferred length or dynamic type. `rank` [`Dimension`]s follow it in memory.
#[repr(C)]
#[derive(Debug)]
pub struct Descriptor {
    /// The first element; null if unallocated or disassociated.
    pub base: *mut u8,
    pub element_bytes: isize,
    /// A [`type_code`], which is odd, or the address of a derived type's table, which is even.
    pub type_word: usize,
    pub rank: isize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Category {
    Integer = 1,
    Real = 3,
    Complex = 5,
    Logical = 7,
    Character = 9,
    /// Only in namelists.
    Derived = 11,
}

/// The category in the low byte and the kind above it. A complex kind is that of each part.
pub const fn type_code(category: Category, kind: u8) -> i32 {
    category as i32 | (kind as i32) << 8
}

/// The low byte of `io_begin`'s first argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Statement {
    Read,
    Write,
    Open,
    Close,
    Inquire,
    Rewind,
    Backspace,
    Endfile,
    Flush,
    Wait,
}

/// Bits above the [`Statement`]. A transfer with no format, namelist or `LIST_DIRECTED` is unformatted.
pub mod flags {
    pub const LIST_DIRECTED: i32 = 1 << 8;
    /// `ERR=` or `IOSTAT=` is present; likewise the next two.
    pub const HANDLES_ERROR: i32 = 1 << 9;
    pub const HANDLES_END: i32 = 1 << 10;
    pub const HANDLES_EOR: i32 = 1 << 11;
    /// The unit argument means nothing: an internal file, `NEWUNIT=`, or inquiry by file or `IOLENGTH=`.
    pub const NO_UNIT: i32 = 1 << 12;
}

macro_rules! specifiers {
    ($($variant:ident)*) => {
        /// A keyword of an I/O statement, spelt as in Fortran. `Nml` carries the group's name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Specifier { $($variant),* }

        impl Specifier {
            /// In the order of their numbers.
            pub const ALL: &[(Specifier, &str)] = &[$((Specifier::$variant, stringify!($variant))),*];
        }
    };
}

specifiers! {
    Fmt Nml Iostat Iomsg Advance Rec Pos Size File Status Access Form Recl Blank Position Action Delim Pad Decimal
    Encoding Round Sign Asynchronous Newunit Exist Opened Number Named Name Sequential Direct Stream Formatted
    Unformatted Nextrec Read Write Readwrite Pending Id Iolength Convert
}

/// The first argument of `complex_function`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum ComplexFunction {
    Sqrt,
    Exp,
    Log,
    Sin,
    Cos,
    Tan,
    Sinh,
    Cosh,
    Tanh,
    Asin,
    Acos,
    Atan,
    Asinh,
    Acosh,
    Atanh,
}

/// A parameter or result type. `Size` is `isize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    I32,
    I64,
    F32,
    F64,
    Size,
    Ptr,
    Void,
    Never,
}

/// A function of the library, with the C calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub symbol: &'static str,
    pub parameters: &'static [Scalar],
    pub result: Scalar,
}

macro_rules! entries {
    ($($(#[$doc:meta])* $constant:ident = $symbol:ident($($name:ident: $parameter:ident),*) -> $result:ident;)*) => {
        $($(#[$doc])*
        pub const $constant: Entry = Entry {
            symbol: concat!("_fortran_", stringify!($symbol)),
            parameters: &[$(Scalar::$parameter),*],
            result: Scalar::$result,
        };)*

        /// Every function of the library.
        pub const ENTRIES: &[Entry] = &[$($constant),*];
    };
}

entries! {
    /// Records the command line; `main` calls it first.
    START = start(argc: I32, argv: Ptr) -> Void;
    /// Flushes and closes all units; `main` calls it last.
    FINISH = finish() -> Void;
    /// `[ERROR] STOP`. `mode` bit 0: error; bit 1: `code` was given; bit 2: quiet. `text` may be null.
    STOP = stop(mode: I32, code: I32, text: Ptr, length: Size) -> Never;
    /// A run-time error. `message` is NUL-terminated.
    FAIL = fail(file: Ptr, line: I32, message: Ptr) -> Never;
    /// "index 11 of dimension 1 of array 'a' is outside its bounds 1:10". `subject` is the dimension as one byte,
    /// 0 for a substring, then the array's name and the file's, each NUL-terminated. `position` counts from 0.
    FAIL_BOUNDS = fail_bounds(subject: Ptr, line: I32, position: Size, lower: Size, extent: Size) -> Never;
    /// "array shapes differ in dimension 1: extents 3 and 4".
    FAIL_SHAPE = fail_shape(file: Ptr, line: I32, dimension: I32, left: Size, right: Size) -> Never;
    /// `malloc` of at least one byte, which fails with "out of memory". Blocks are released by C's `free`.
    ALLOCATE = allocate(bytes: Size) -> Ptr;
    /// `realloc`, likewise.
    REALLOCATE = reallocate(block: Ptr, bytes: Size) -> Ptr;

    /// Starts a list-directed `WRITE`. `statement` is a [`Statement`] with [`flags`]; `*` is unit 5 or 6.
    IO_BEGIN_LIST_WRITE = io_begin_list_write(statement: I32, unit: I32, file: Ptr, line: I32) -> Void;
    /// Likewise, if all items are characters.
    IO_BEGIN_TEXT_WRITE = io_begin_text_write(statement: I32, unit: I32, file: Ptr, line: I32) -> Void;
    /// Starts a list-directed `READ`.
    IO_BEGIN_LIST_READ = io_begin_list_read(statement: I32, unit: I32, file: Ptr, line: I32) -> Void;
    /// Starts a `WRITE` with a format.
    IO_BEGIN_FORMAT_WRITE = io_begin_format_write(statement: I32, unit: I32, file: Ptr, line: I32) -> Void;
    /// Starts a `READ` with a format.
    IO_BEGIN_FORMAT_READ = io_begin_format_read(statement: I32, unit: I32, file: Ptr, line: I32) -> Void;
    /// Starts an unformatted `READ` or `WRITE`.
    IO_BEGIN_UNFORMATTED = io_begin_unformatted(statement: I32, unit: I32, file: Ptr, line: I32) -> Void;
    /// Starts a `READ` or `WRITE` of a namelist.
    IO_BEGIN_NAMELIST = io_begin_namelist(statement: I32, unit: I32, file: Ptr, line: I32) -> Void;
    /// Starts an `OPEN`.
    IO_BEGIN_OPEN = io_begin_open(statement: I32, unit: I32, file: Ptr, line: I32) -> Void;
    /// Starts a `CLOSE`.
    IO_BEGIN_CLOSE = io_begin_close(statement: I32, unit: I32, file: Ptr, line: I32) -> Void;
    /// Starts an `INQUIRE`.
    IO_BEGIN_INQUIRE = io_begin_inquire(statement: I32, unit: I32, file: Ptr, line: I32) -> Void;
    /// Starts any other statement.
    IO_BEGIN_POSITION = io_begin_position(statement: I32, unit: I32, file: Ptr, line: I32) -> Void;
    /// Makes the unit an internal file of `records` adjacent records.
    IO_INTERNAL = io_internal(text: Ptr, record_length: Size, records: Size) -> Void;
    /// An integer [`Specifier`] that the statement reads, such as `REC=`.
    IO_SET_INTEGER = io_set_integer(specifier: I32, value: I64) -> Void;
    /// A character [`Specifier`] that the statement reads, such as `FMT=`. The text lives until `io_end`.
    IO_SET_TEXT = io_set_text(specifier: I32, text: Ptr, length: Size) -> Void;
    /// A variable that `io_end` defines: `IOSTAT=`, `IOMSG=`, `SIZE=`, `NEWUNIT=`, `IOLENGTH=`, or an inquiry.
    IO_SET_RESULT = io_set_result(specifier: I32, type_code: I32, address: Ptr, bytes: Size) -> Void;
    /// Writes an integer or logical of kind 8 or less.
    IO_PUT_INTEGER = io_put_integer(type_code: I32, value: I64) -> Void;
    /// Writes a `real(4)`.
    IO_PUT_REAL4 = io_put_real4(value: F32) -> Void;
    /// Writes a `real(8)`.
    IO_PUT_REAL8 = io_put_real8(value: F64) -> Void;
    /// Reads or writes one scalar of any intrinsic type, `bytes` long.
    IO_ITEM = io_item(type_code: I32, address: Ptr, bytes: Size) -> Void;
    /// Reads or writes each element of a [`Descriptor`] of intrinsic type.
    IO_ARRAY = io_array(descriptor: Ptr) -> Void;
    /// Adds an object to the namelist that `io_end` transfers, copying its [`Descriptor`]. `name` is
    /// NUL-terminated, in lower case. A [`Category::Derived`] object `a` is followed by its components `a%b`,
    /// each described as it lies in the first element of `a`.
    IO_NAMELIST_ITEM = io_namelist_item(name: Ptr, descriptor: Ptr) -> Void;
    /// Starts defined I/O of an item, consuming a `DT` edit descriptor if the format has one. Fills in `unit`
    /// (`i32`) and two [`Descriptor`]s: `iotype` (a string) and `v_list` (rank 1, `i32`). Returns 0 to skip the item.
    IO_CHILD_BEGIN = io_child_begin(unit: Ptr, iotype: Ptr, v_list: Ptr) -> I32;
    /// Ends defined I/O with the status and message that the procedure gave.
    IO_CHILD_END = io_child_end(iostat: I32, iomsg: Ptr, length: Size) -> Void;
    /// Ends the statement, and returns its `IOSTAT`: 0, -1 (end of file), -2 (end of record) or an error number.
    IO_END = io_end() -> I32;

    /// Copies text, which may overlap, cutting it or padding with blanks. Lengths count characters of `kind` bytes.
    STRING_ASSIGN = string_assign(to: Ptr, to_length: Size, from: Ptr, from_length: Size, kind: I32) -> Void;
    /// Negative, zero or positive, with the shorter text padded with blanks.
    STRING_COMPARE = string_compare(left: Ptr, left_length: Size, right: Ptr, right_length: Size, kind: I32) -> I32;
    /// `LEN_TRIM`.
    STRING_LEN_TRIM = string_len_trim(text: Ptr, length: Size, kind: I32) -> Size;
    /// `INDEX`.
    STRING_INDEX = string_index(text: Ptr, length: Size, part: Ptr, part_length: Size, back: I32, kind: I32) -> Size;
    /// `SCAN`.
    STRING_SCAN = string_scan(text: Ptr, length: Size, set: Ptr, set_length: Size, back: I32, kind: I32) -> Size;
    /// `VERIFY`.
    STRING_VERIFY = string_verify(text: Ptr, length: Size, set: Ptr, set_length: Size, back: I32, kind: I32) -> Size;
    /// `ADJUSTL`, or `ADJUSTR` if `right` is not 0.
    STRING_ADJUST = string_adjust(to: Ptr, from: Ptr, length: Size, right: I32, kind: I32) -> Void;
    /// `REPEAT`, with its length in bytes.
    STRING_REPEAT = string_repeat(to: Ptr, from: Ptr, bytes: Size, count: Size) -> Void;
    /// Converts characters between kinds 1 and 4.
    STRING_CONVERT = string_convert(to: Ptr, to_kind: I32, from: Ptr, from_kind: I32, length: Size) -> Void;

    /// 1 if the elements of a [`Descriptor`] are adjacent and in order, else 0.
    IS_CONTIGUOUS = is_contiguous(descriptor: Ptr) -> I32;
    /// The elements of a [`Descriptor`] in order: its base if it is contiguous or null, else a copy on the heap.
    COPY_IN = copy_in(descriptor: Ptr) -> Ptr;
    /// Undoes `copy_in`: if `data` is a copy, stores it back (where `write_back` is not 0) and frees it.
    COPY_OUT = copy_out(descriptor: Ptr, data: Ptr, write_back: I32) -> Void;

    /// Adds the product of two matrices to the packed `result`. `shape` is seven sizes: rows, inner extent and
    /// columns, then the byte strides of `left` and of `right`.
    MATMUL_REAL4 = matmul_real4(result: Ptr, left: Ptr, right: Ptr, shape: Ptr) -> Void;
    /// As `matmul_real4`.
    MATMUL_REAL8 = matmul_real8(result: Ptr, left: Ptr, right: Ptr, shape: Ptr) -> Void;

    /// Stores two `f64`s at `result`. Whole real exponents use repeated squaring.
    POWER_COMPLEX = power_complex(re: F64, im: F64, exponent_re: F64, exponent_im: F64, result: Ptr) -> Void;
    /// Applies a [`ComplexFunction`], and stores two `f64`s at `result`.
    COMPLEX_FUNCTION = complex_function(function: I32, re: F64, im: F64, result: Ptr) -> Void;

    /// Applies a `quad::Function` to the first of three 16-byte operands and those after it, and replaces the first.
    QUAD_FUNCTION = quad_function(function: I32, operands: Ptr) -> Void;

    /// The next pseudo-random number in `[0, 1)`.
    RANDOM_REAL4 = random_real4() -> F32;
    /// As `random_real4`.
    RANDOM_REAL8 = random_real8() -> F64;
    /// Word `index` (0 to 7) of the generator's seed.
    RANDOM_SEED_GET = random_seed_get(index: I32) -> I32;
    /// Sets word `index` (0 to 7) of the generator's seed.
    RANDOM_SEED_PUT = random_seed_put(index: I32, value: I32) -> Void;
    /// Reseeds: from the start value if `repeatable` is not 0, else from the clock.
    RANDOM_INIT = random_init(repeatable: I32) -> Void;
    /// GNU's `IRAND`: 0 continues the sequence, 1 restarts it, and any other `flag` is a new seed.
    IRAND = irand(flag: I32) -> I32;
    /// GNU's `SRAND`.
    SRAND = srand(seed: I32) -> Void;
    /// Seconds of processor time.
    CPU_TIME = cpu_time() -> F64;
    /// Nanoseconds on a monotonic clock.
    CLOCK = clock() -> I64;
    /// `DATE_AND_TIME`: stores eight `i32`s, and the 23 characters `CCYYMMDDhhmmss.sss+hhmm`.
    DATE_AND_TIME = date_and_time(values: Ptr, text: Ptr) -> Void;
    /// `COMMAND_ARGUMENT_COUNT`.
    ARGUMENT_COUNT = argument_count() -> I32;
    /// Assigns an argument to `text` and returns its full length, or -1 if there is none.
    GET_ARGUMENT = get_argument(number: I32, text: Ptr, length: Size) -> Size;
    /// Assigns the whole command line to `text` and returns its full length.
    GET_COMMAND = get_command(text: Ptr, length: Size) -> Size;
    /// Assigns an environment variable to `text` and returns its full length, or -1 if there is none.
    GET_ENVIRONMENT = get_environment(name: Ptr, name_length: Size, text: Ptr, length: Size) -> Size;
}
