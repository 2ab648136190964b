//! Types, interned in the [`Context`].

use crate::{Attr, Context, FloatFormat, Symbol};

/// An interned type: equal types have equal ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

/// An extent, stride or offset that is known only at run time: `?` in the text.
pub const DYNAMIC: i64 = i64::MIN;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    None,
    Index,
    /// A signless integer of this many bits.
    Int(u32),
    SignedInt(u32),
    UnsignedInt(u32),
    /// An IEEE binary number of this many bits.
    Float(u32),
    BFloat16,
    /// A float that reads and prints only, with its name and width.
    OtherFloat(&'static str, u32),
    /// An integer of more than 128 bits, likewise.
    WideInt(u32),
    Tuple(Box<[Type]>),
    Complex(Type),
    Function {
        inputs: Box<[Type]>,
        results: Box<[Type]>,
    },
    Vector {
        shape: Box<[i64]>,
        element: Type,
    },
    Tensor {
        shape: Box<[i64]>,
        element: Type,
    },
    MemRef {
        shape: Box<[i64]>,
        element: Type,
        layout: Option<Attr>,
    },
    UnrankedMemRef(Type),
    UnrankedTensor(Type),
    /// A type with a note that changes its text, but not how it is compiled: the name of a struct, a memory space,
    /// the encoding of a tensor, or which extents of a vector are scalable. [`Context::kind`] looks through it.
    Noted(Type, Attr),
    /// `!llvm.ptr`
    Ptr,
    /// `!llvm.void`
    Void,
    /// `!llvm.array<4 x i32>`
    Array {
        len: u64,
        element: Type,
    },
    /// `!llvm.struct<(i32, ptr)>`
    Struct {
        fields: Box<[Type]>,
        packed: bool,
    },
    /// `!llvm.func<i32 (ptr, ...)>`
    LlvmFunction {
        params: Box<[Type]>,
        result: Type,
        variadic: bool,
    },
    /// `!asr.array<!asr.real<8>, [10, 20], allocatable>`: any other dialect's type, with attributes as parameters.
    Dialect {
        name: Symbol,
        params: Box<[Attr]>,
    },
}

impl Type {
    pub const NONE: Type = Type(0);
    pub const INDEX: Type = Type(1);
    pub const I1: Type = Type(2);
    pub const I8: Type = Type(3);
    pub const I16: Type = Type(4);
    pub const I32: Type = Type(5);
    pub const I64: Type = Type(6);
    pub const I128: Type = Type(7);
    pub const F32: Type = Type(8);
    pub const F64: Type = Type(9);
    pub const F128: Type = Type(10);
    pub const PTR: Type = Type(11);
    pub const VOID: Type = Type(12);

    pub(crate) const BUILT_IN: [(Type, TypeKind); 13] = [
        (Type::NONE, TypeKind::None),
        (Type::INDEX, TypeKind::Index),
        (Type::I1, TypeKind::Int(1)),
        (Type::I8, TypeKind::Int(8)),
        (Type::I16, TypeKind::Int(16)),
        (Type::I32, TypeKind::Int(32)),
        (Type::I64, TypeKind::Int(64)),
        (Type::I128, TypeKind::Int(128)),
        (Type::F32, TypeKind::Float(32)),
        (Type::F64, TypeKind::Float(64)),
        (Type::F128, TypeKind::Float(128)),
        (Type::PTR, TypeKind::Ptr),
        (Type::VOID, TypeKind::Void),
    ];

    /// Whether this is one of the constants above, all of which are scalars or nothing.
    #[inline]
    pub fn is_built_in(self) -> bool {
        self.0 <= Type::VOID.0
    }
}

impl Context {
    pub fn ty(&self, kind: TypeKind) -> Type {
        Type(self.types.intern::<TypeKind, _>(kind, |kind| kind))
    }

    #[inline]
    pub fn kind(&self, ty: Type) -> &TypeKind {
        match self.types.get(ty.0) {
            TypeKind::Noted(plain, _) => self.types.get(plain.0),
            kind => kind,
        }
    }

    /// See [`TypeKind::Noted`].
    pub fn note(&self, ty: Type) -> Option<Attr> {
        if let TypeKind::Noted(_, note) = *self.types.get(ty.0) { Some(note) } else { None }
    }

    pub fn noted(&self, kind: TypeKind, note: Option<Attr>) -> Type {
        let plain = self.ty(kind);
        note.map_or(plain, |note| self.ty(TypeKind::Noted(plain, note)))
    }

    pub fn tensor_type(&self, shape: &[i64], element: Type) -> Type {
        self.ty(TypeKind::Tensor { shape: shape.into(), element })
    }

    /// A memref that is laid out row by row.
    pub fn memref_type(&self, shape: &[i64], element: Type) -> Type {
        self.ty(TypeKind::MemRef { shape: shape.into(), element, layout: None })
    }

    pub fn is_tensor(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::Tensor { .. } | TypeKind::UnrankedTensor(_))
    }

    pub fn is_memref(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef(_))
    }

    pub fn is_unranked(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::UnrankedTensor(_) | TypeKind::UnrankedMemRef(_))
    }

    /// The type of the parts of a complex number; any other type itself.
    pub fn part(&self, ty: Type) -> Type {
        if let TypeKind::Complex(part) = *self.kind(ty) { part } else { ty }
    }

    /// None for what is not a float, or not an IEEE one.
    pub fn float_format(&self, ty: Type) -> Option<FloatFormat> {
        let (exponent, fraction) = match *self.kind(ty) {
            TypeKind::Float(16) => (5, 10),
            TypeKind::BFloat16 => (8, 7),
            TypeKind::Float(32) => (8, 23),
            TypeKind::Float(64) => (11, 52),
            TypeKind::Float(128) => (15, 112),
            _ => return None,
        };
        Some(FloatFormat { exponent, fraction })
    }

    /// The width of any integer or float.
    pub fn number_bits(&self, ty: Type) -> Option<u32> {
        match *self.kind(ty) {
            TypeKind::WideInt(bits) | TypeKind::OtherFloat(_, bits) => Some(bits),
            _ => self.int_bits(ty).or(self.float_bits(ty)),
        }
    }

    pub fn int_type(&self, bits: u32) -> Type {
        match bits {
            32 => Type::I32,
            64 => Type::I64,
            _ => self.ty(TypeKind::Int(bits)),
        }
    }

    /// The integer as wide as a pointer on the target.
    pub fn intptr(&self) -> Type {
        self.int_type(self.target.pointer_bytes() as u32 * 8)
    }

    pub fn function_type(&self, inputs: &[Type], results: &[Type]) -> Type {
        self.ty(TypeKind::Function { inputs: inputs.into(), results: results.into() })
    }

    /// An `!llvm.func` type; several results become one struct.
    pub fn llvm_function_type(&self, params: &[Type], results: &[Type], variadic: bool) -> Type {
        let result = match results {
            [] => Type::VOID,
            [only] => *only,
            _ => self.struct_type(results),
        };
        self.ty(TypeKind::LlvmFunction { params: params.into(), result, variadic })
    }

    pub fn vector_type(&self, lanes: u64, element: Type) -> Type {
        self.ty(TypeKind::Vector { shape: Box::new([lanes as i64]), element })
    }

    pub fn array_type(&self, len: u64, element: Type) -> Type {
        self.ty(TypeKind::Array { len, element })
    }

    pub fn struct_type(&self, fields: &[Type]) -> Type {
        self.ty(TypeKind::Struct { fields: fields.into(), packed: false })
    }

    pub fn dialect_type(&self, name: &str, params: &[Attr]) -> Type {
        self.ty(TypeKind::Dialect { name: self.symbol(name), params: params.into() })
    }

    /// The parameters and results of either kind of function type; nothing for any other type.
    pub fn signature(&self, ty: Type) -> (&[Type], &[Type]) {
        match self.kind(ty) {
            TypeKind::Function { inputs, results } => (inputs, results),
            TypeKind::LlvmFunction { params, result: Type::VOID, .. } => (params, &[]),
            TypeKind::LlvmFunction { params, result, .. } => (params, std::slice::from_ref(result)),
            _ => (&[], &[]),
        }
    }

    pub fn is_variadic(&self, ty: Type) -> bool {
        matches!(self.kind(ty), TypeKind::LlvmFunction { variadic: true, .. })
    }

    /// The width of an integer or of `index`, which is 64 bits on every target.
    #[inline]
    pub fn int_bits(&self, ty: Type) -> Option<u32> {
        match ty {
            Type::I32 => Some(32),
            Type::I64 | Type::INDEX => Some(64),
            _ => match *self.kind(ty) {
                TypeKind::Int(bits) | TypeKind::SignedInt(bits) | TypeKind::UnsignedInt(bits) => Some(bits),
                _ => None,
            },
        }
    }

    pub fn float_bits(&self, ty: Type) -> Option<u32> {
        match *self.kind(ty) {
            TypeKind::Float(bits) => Some(bits),
            TypeKind::BFloat16 => Some(16),
            _ => None,
        }
    }

    /// What a vector, tensor, memref or array holds; any other type itself.
    pub fn element(&self, ty: Type) -> Type {
        match *self.kind(ty) {
            TypeKind::Vector { element, .. }
            | TypeKind::Tensor { element, .. }
            | TypeKind::MemRef { element, .. }
            | TypeKind::UnrankedMemRef(element)
            | TypeKind::UnrankedTensor(element)
            | TypeKind::Array { element, .. } => element,
            _ => ty,
        }
    }

    /// The extents of a vector, tensor or memref; none for any other type.
    pub fn shape(&self, ty: Type) -> &[i64] {
        match self.kind(ty) {
            TypeKind::Vector { shape, .. } | TypeKind::Tensor { shape, .. } | TypeKind::MemRef { shape, .. } => shape,
            _ => &[],
        }
    }

    /// The number of elements of a vector.
    #[inline]
    pub fn lanes(&self, ty: Type) -> Option<u64> {
        if ty.is_built_in() {
            return None;
        }
        match self.kind(ty) {
            TypeKind::Vector { shape, .. } => Some(shape.iter().product::<i64>() as u64),
            _ => None,
        }
    }

    /// `element` in the shape of `ty`, if that is a vector or a tensor.
    pub fn shaped_like(&self, ty: Type, element: Type) -> Type {
        if ty.is_built_in() {
            return element;
        }
        let kind = match self.kind(ty) {
            TypeKind::Vector { shape, .. } => TypeKind::Vector { shape: shape.clone(), element },
            TypeKind::Tensor { shape, .. } => TypeKind::Tensor { shape: shape.clone(), element },
            TypeKind::UnrankedTensor(_) => TypeKind::UnrankedTensor(element),
            _ => return element,
        };
        self.noted(kind, self.note(ty))
    }

    #[inline]
    pub fn is_aggregate(&self, ty: Type) -> bool {
        !ty.is_built_in() && matches!(self.kind(ty), TypeKind::Struct { .. } | TypeKind::Array { .. })
    }

    /// The type at `index` in a struct or array.
    pub fn member(&self, ty: Type, index: i64) -> Option<Type> {
        let index = u64::try_from(index).ok()?;
        match self.kind(ty) {
            TypeKind::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            TypeKind::Array { len, element } => (index < *len).then_some(*element),
            _ => None,
        }
    }
}
