//! The names of attributes, as constants. Those that start with `terrace.` are ours, and upstream ignores them.

use terrace_ir::Symbol;

pub const SYM_NAME: Symbol = Symbol::SYM_NAME;

macro_rules! keys {
    ($($(#[$doc:meta])* $constant:ident $name:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($constant),* }
        $($(#[$doc])* pub const $constant: Symbol = Symbol::key(Position::$constant as u32);)*
        pub(crate) const NAMES: &[&str] = &[$($name),*];
    };
}

keys! {
    ADDR_SPACE "addr_space"
    ALIGNMENT "alignment"
    ARG_ATTRS "arg_attrs"
    CALLEE "callee"
    CASES "cases"
    CASE_VALUES "case_values"
    CCONV "CConv"
    CONDITION "condition"
    CONSTANT "constant"
    ELEM_TYPE "elem_type"
    FASTMATH "fastmath"
    FASTMATH_FLAGS "fastmathFlags"
    FUNCTION_TYPE "function_type"
    GLOBAL_NAME "global_name"
    GLOBAL_TYPE "global_type"
    INBOUNDS "inbounds"
    INITIAL_VALUE "initial_value"
    IS_INT_MIN_POISON "is_int_min_poison"
    IS_VOLATILE "isVolatile"
    IS_ZERO_POISON "is_zero_poison"
    KIND "kind"
    LINKAGE "linkage"
    LOWER_BOUND_MAP "lowerBoundMap"
    MAP "map"
    MASK "mask"
    MSG "msg"
    NAME "name"
    OVERFLOW_FLAGS "overflowFlags"
    ORDERING "ordering"
    POSITION "position"
    PREDICATE "predicate"
    PUNCTUATION "punctuation"
    RAW_CONSTANT_INDICES "rawConstantIndices"
    RES_ATTRS "res_attrs"
    STATIC_POSITION "static_position"
    STEP "step"
    STRING_LITERAL "stringLiteral"
    SYM_VISIBILITY "sym_visibility"
    TAIL_CALL_KIND "TailCallKind"
    TYPE "type"
    UNNAMED_ADDR "unnamed_addr"
    UPPER_BOUND_MAP "upperBoundMap"
    VALUE "value"
    VAR_CALLEE_TYPE "var_callee_type"
    VISIBILITY "visibility_"
    VOLATILE "volatile_"

    ASM_STRING "asm_string"
    AXIS "axis"
    BIN_OP "bin_op"
    BRANCH_WEIGHTS "branch_weights"
    CAST "cast"
    CLEANUP "cleanup"
    COLUMNS "columns"
    COMDAT "comdat"
    CONSTRAINTS "constraints"
    DILATIONS "dilations"
    DIM "dim"
    DIMENSION "dimension"
    DIMENSIONS "dimensions"
    DOC "doc"
    EXCEPTION_BEHAVIOR "fpExceptionBehavior"
    FAILURE_ORDERING "failure_ordering"
    FUN "fun"
    HAS_SIDE_EFFECTS "has_side_effects"
    INALLOCA "inalloca"
    INCLUSIVE "inclusive"
    INDEXING_MAPS "indexing_maps"
    INNER_DIMS_POS "inner_dims_pos"
    INTRIN "intrin"
    INVARIANT "invariant"
    IN_BOUNDS "in_bounds"
    IS_ALIGN_STACK "is_align_stack"
    ITERATOR_TYPES "iterator_types"
    LEN "len"
    LHS_COLUMNS "lhs_columns"
    LHS_ROWS "lhs_rows"
    LIBRARY_CALL "library_call"
    LOCATION_EXPR "locationExpr"
    LOWER_BOUNDS_GROUPS "lowerBoundsGroups"
    LOWER_BOUNDS_MAP "lowerBoundsMap"
    MASK_DIM_SIZES "mask_dim_sizes"
    NOFOLD "nofold"
    OP "op"
    OUTER_DIMS_PERM "outer_dims_perm"
    PERMUTATION "permutation"
    PERMUTATION_MAP "permutation_map"
    POS "pos"
    PRED "pred"
    READ_ONLY_FLAG "read_only"
    REASSOCIATION "reassociation"
    REDUCTIONS "reductions"
    REDUCTION_DIM "reduction_dim"
    REDUCTION_DIMS "reduction_dims"
    RESTRICT "restrict"
    REVERSED "reversed"
    ROUNDING_MODE "roundingmode"
    RHS_COLUMNS "rhs_columns"
    ROWS "rows"
    SCOPE "scope"
    SIZES "sizes"
    STATIC_BASIS "static_basis"
    STATIC_HIGH "static_high"
    STATIC_INNER_TILES "static_inner_tiles"
    STATIC_LOW "static_low"
    STATIC_LOWER_BOUND "staticLowerBound"
    STATIC_OFFSETS "static_offsets"
    STATIC_OUTPUT_SHAPE "static_output_shape"
    STATIC_SIZES "static_sizes"
    STATIC_STEP "staticStep"
    STATIC_STRIDES "static_strides"
    STATIC_UPPER_BOUND "staticUpperBound"
    STEPS "steps"
    STRIDES "strides"
    SUCCESS_ORDERING "success_ordering"
    SYNCSCOPE "syncscope"
    THREAD_LOCAL "thread_local_"
    UPPER_BOUNDS_GROUPS "upperBoundsGroups"
    UPPER_BOUNDS_MAP "upperBoundsMap"
    VAR_INFO "varInfo"
    WEAK_FLAG "weak"
    WRITABLE "writable"

    BINDINGS "bindings"
    COUNT "count"
    DUMMIES "dummies"
    ENTRY "entry"
    FINALS "finals"
    FLAGS "flags"
    LENGTH "length"
    LINK_NAME "link_name"
    OVERLAY "overlay"
    PARENT "parent"
    SYMBOL "symbol"

    /// On a module: the target that it was made for.
    TARGET_TRIPLE "llvm.target_triple"
    /// On a parameter: nothing that is written through it is reached in any other way during the call.
    NOALIAS "llvm.noalias"
    /// On a pointer parameter, with a type: the callee gets a copy, on the stack as the C ABI has it.
    BYVAL "llvm.byval"
    /// On the first parameter, with a type: where the result goes.
    SRET "llvm.sret"
    /// On a function: it also has a form that takes each memref as a pointer to its descriptor.
    EMIT_C_INTERFACE "llvm.emit_c_interface"
    SIGNEXT "llvm.signext"
    ZEROEXT "llvm.zeroext"

    /// On a load or store, an `Attr::small`: accesses of different non-zero classes never overlap.
    ALIAS "terrace.alias"
    /// On a function or call: it never returns.
    NO_RETURN "terrace.noreturn"
    /// On a function or call: its results depend only on its arguments, and it does nothing else.
    PURE "terrace.pure"
    /// On a function or call: it returns fresh memory, and touches no other that the program can see.
    MALLOC "terrace.malloc"
    NO_INLINE "terrace.noinline"
    /// On an `scf.for`: its bounds are unsigned.
    UNSIGNED "terrace.unsigned"
    /// On an `scf.for`: its body runs at least once.
    AT_LEAST_ONCE "terrace.at_least_once"
    /// On an `scf.for`, or the branch that repeats a loop: the source promises that its trips are independent.
    PARALLEL "terrace.parallel"
    /// On an `scf.for`: its trips are the chunks of a kernel.
    KERNEL "terrace.kernel"
    /// On the call that offers a kernel to the GPU: its WGSL, and the alias classes of what it touches.
    SHADER "terrace.shader"
    DEVICE_CLASSES "terrace.device_classes"
    /// On `llvm.mlir.addressof`, while optimising: no pointer to that global is ever stored, passed or merged.
    CONFINED "terrace.confined"
    /// Likewise: nothing writes that global.
    READ_ONLY "terrace.read_only"
    /// Likewise: the size of that global in bytes.
    EXTENT "terrace.extent"
    /// On a function: its last parameter points to what were its variadic arguments.
    VARIADIC "terrace.variadic"
    /// On a `func.func`: another definition may replace it.
    WEAK "terrace.weak"
    /// On a declaration: the Wasm module and name that it is imported from.
    IMPORT_MODULE "terrace.import_module"
    IMPORT_NAME "terrace.import_name"

    // Of `wasmssa` and `wasmstack`.
    ADDENDS "addends"
    DEPTH "depth"
    DEPTHS "depths"
    FRAME_SIZE "frame_size"
    LABEL "label"
    LABELS "labels"
    LANE "lane"
    LANES "lanes"
    LOCAL "local"
    LOCALS "locals"
    MAXIMUM "maximum"
    OFFSET "offset"
    OFFSETS "offsets"
    REFERENTS "referents"
    RESULT "result"
    SHAPE "shape"
    SIZE "size"
    /// On a function or an indirect call whose type has references: that type in WebAssembly's text.
    SIGNATURE "signature"
    STORED "stored"
    TABLE "table"
}
