//! The primitive intrinsics: those that folding and lowering each implement. All others are formulas over these.
//!
//! A `kind` parameter only shapes the result type, and is not an operand. Names with a `$` are not Fortran's.

use super::{Parameter, Parameters};
use crate::abi::ComplexFunction;
use crate::quad;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Elemental,
    /// Does not need the value of its first argument.
    Inquiry,
    Transformational,
    Subroutine,
}

/// How the result's type follows from the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultRule {
    /// That of the first argument.
    Same,
    /// Likewise, but real for complex.
    Magnitude,
    Complex,
    Integer,
    /// An integer of the size of a pointer.
    Address,
    Logical,
    Character,
    /// That of the second argument.
    Second,
    Nothing,
}

macro_rules! intrinsics {
    ($($class:ident { $($variant:ident $name:literal $parameters:literal $result:ident;)* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Intrinsic { $($($variant,)*)* }

        impl Intrinsic {
            pub fn named(name: &str) -> Option<Intrinsic> {
                match name {
                    $($($name => Some(Intrinsic::$variant),)*)*
                    _ => None,
                }
            }

            pub const NAMES: &[&str] = &[$($($name,)*)*];
            const FACTS: &[(Class, ResultRule)] = &[$($((Class::$class, ResultRule::$result),)*)*];
        }

        static PARAMETERS: [Parameters; Intrinsic::NAMES.len()] = [$($(Parameters::new($parameters),)*)*];
    };
}

intrinsics! {
    Elemental {
        Abs "abs" "a:irc" Magnitude;
        MakeComplex "make$complex" "x:r y:=" Complex;
        Truncate "real$truncate" "a:r" Same;
        Round "real$round" "a:r" Same;
        RoundEven "real$round_even" "a:r" Same;
        Floor "real$floor" "a:r" Same;
        Ceiling "real$ceiling" "a:r" Same;
        Mod "mod" "a:ir p:=" Same;
        Modulo "modulo" "a:ir p:=" Same;
        Sign "sign" "a:ir b:=" Same;
        Max "max" "a1:irs a2:=" Same;
        Min "min" "a1:irs a2:=" Same;
        Merge "merge" "tsource:* fsource:= mask:l" Same;
        Iand "iand" "i:i j:=" Same;
        Ior "ior" "i:i j:=" Same;
        Ieor "ieor" "i:i j:=" Same;
        Shiftl "shiftl" "i:i shift:i" Same;
        Shiftr "shiftr" "i:i shift:i" Same;
        Shifta "shifta" "i:i shift:i" Same;
        Popcnt "popcnt" "i:i" Integer;
        Leadz "leadz" "i:i" Integer;
        Trailz "trailz" "i:i" Integer;
        Exponent "real$exponent" "x:r" Integer;
        Scale "scale" "x:r i:i" Same;
        NextAfter "real$next_after" "x:r y:=" Same;
        Remainder "real$remainder" "x:r y:=" Same;
        Fma "real$fma" "a:r b:= c:=" Same;
        Sqrt "sqrt" "x:rc" Same;
        Exp "exp" "x:rc" Same;
        Log "log" "x:rc" Same;
        Log10 "log10" "x:r" Same;
        Sin "sin" "x:rc" Same;
        Cos "cos" "x:rc" Same;
        Tan "tan" "x:rc" Same;
        Asin "asin" "x:rc" Same;
        Acos "acos" "x:rc" Same;
        Atan "atan" "x:rc" Same;
        Sinh "sinh" "x:rc" Same;
        Cosh "cosh" "x:rc" Same;
        Tanh "tanh" "x:rc" Same;
        Asinh "asinh" "x:rc" Same;
        Acosh "acosh" "x:rc" Same;
        Atanh "atanh" "x:rc" Same;
        Atan2 "atan2" "y:r x:=" Same;
        Hypot "hypot" "x:r y:=" Same;
        Erf "erf" "x:r" Same;
        Erfc "erfc" "x:r" Same;
        Gamma "gamma" "x:r" Same;
        LogGamma "log_gamma" "x:r" Same;
        BesselJ "bessel_jn" "n:i x:r" Second;
        BesselY "bessel_yn" "n:i x:r" Second;
        Ichar "ichar" "c:s kind?:i." Integer;
        Char "char" "i:i kind?:i." Character;
        Adjustl "adjustl" "string:s" Same;
        Adjustr "adjustr" "string:s" Same;
        LenTrim "len_trim" "string:s kind?:i." Integer;
        Index "index" "string:s substring:= back?:l kind?:i." Integer;
        Scan "scan" "string:s set:= back?:l kind?:i." Integer;
        Verify "verify" "string:s set:= back?:l kind?:i." Integer;
        Random "real$random" "mold:r" Same;
    }
    Inquiry {
        Len "len" "string:s kind?:i." Integer;
        Size "size" "array:*[] dim?:i. kind?:i." Integer;
        Shape "shape" "source:* kind?:i." Integer;
        Lbound "lbound" "array:*[] dim?:i. kind?:i." Integer;
        Ubound "ubound" "array:*[] dim?:i. kind?:i." Integer;
        Rank "rank" "a:*" Integer;
        StorageSize "storage_size" "a:* kind?:i." Integer;
        Allocated "allocated" "array:*" Logical;
        Associated "associated" "pointer:* target?:*" Logical;
        Present "present" "a:*" Logical;
        IsContiguous "is_contiguous" "array:*[]" Logical;
        SameTypeAs "same_type_as" "a:* b:*" Logical;
        ExtendsTypeOf "extends_type_of" "a:* mold:*" Logical;
        Loc "loc" "x:*" Address;
    }
    Transformational {
        Sum "sum" "array:irc[] dim?:i. mask?:l" Same;
        Product "product" "array:irc[] dim?:i. mask?:l" Same;
        Maxval "maxval" "array:irs[] dim?:i. mask?:l" Same;
        Minval "minval" "array:irs[] dim?:i. mask?:l" Same;
        Iall "iall" "array:i[] dim?:i. mask?:l" Same;
        Iany "iany" "array:i[] dim?:i. mask?:l" Same;
        Iparity "iparity" "array:i[] dim?:i. mask?:l" Same;
        All "all" "mask:l[] dim?:i." Same;
        Any "any" "mask:l[] dim?:i." Same;
        Parity "parity" "mask:l[] dim?:i." Same;
        Reduce "reduce$with" "array:*[] dim?:i. mask?:l identity?:=. call:=." Same;
        Count "count" "mask:l[] dim?:i. kind?:i." Integer;
        Maxloc "maxloc" "array:irs[] dim?:i. mask?:l kind?:i. back?:l." Integer;
        Minloc "minloc" "array:irs[] dim?:i. mask?:l kind?:i. back?:l." Integer;
        Locate "mask$locate" "array:l[] dim?:i. mask?:l kind?:i. back?:l." Integer;
        Matmul "matmul" "matrix_a:ircl[] matrix_b:=[]" Same;
        Transpose "transpose" "matrix:*[]" Same;
        Reshape "reshape" "source:*[] shape:i[] pad?:=[] order?:i[]" Same;
        Spread "spread" "source:* dim:i. ncopies:i." Same;
        Pack "pack" "array:*[] mask:l vector?:=[]" Same;
        Unpack "unpack" "vector:*[] mask:l[] field:=" Same;
        Cshift "cshift" "array:*[] shift:i dim?:i." Same;
        Eoshift "eoshift" "array:*[] shift:i boundary?:= dim?:i." Same;
        Transfer "transfer" "source:* mold:* size?:i." Second;
        Trim "trim" "string:s." Same;
        Repeat "repeat" "string:s. ncopies:i." Same;
    }
    Subroutine {
        MoveAlloc "move_alloc" "from:* to:*" Nothing;
        PointAt "point$at" "address:i. fptr:* shape?:i[] lower?:i[]" Nothing;
    }
}

impl Intrinsic {
    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    pub fn class(self) -> Class {
        Self::FACTS[self as usize].0
    }

    pub fn parameters(self) -> &'static [Parameter] {
        PARAMETERS[self as usize].get()
    }

    pub fn operands(self) -> impl Iterator<Item = &'static Parameter> {
        self.parameters().iter().filter(|parameter| parameter.name != "kind")
    }

    pub fn result_rule(self) -> ResultRule {
        Self::FACTS[self as usize].1
    }

    /// Whether it combines elements, along its second operand `dim` if that is present.
    pub fn is_reduction(self) -> bool {
        (Intrinsic::Sum as usize..=Intrinsic::Count as usize).contains(&(self as usize))
    }

    pub fn is_transcendental(self) -> bool {
        (Intrinsic::Exp as usize..=Intrinsic::BesselY as usize).contains(&(self as usize))
    }

    pub fn is_location(self) -> bool {
        matches!(self, Intrinsic::Maxloc | Intrinsic::Minloc | Intrinsic::Locate)
    }

    /// For a function of one real: its name in C, and the code that folds it.
    pub fn real_function(self) -> Option<(&'static str, RealFunction)> {
        macro_rules! table {
            ($($variant:ident $function:ident)*) => {
                match self {
                    $(Intrinsic::$variant => Some((stringify!($function), libm::$function)),)*
                    _ => None,
                }
            };
        }
        table! {
            Truncate trunc  Round round  RoundEven rint  Floor floor  Ceiling ceil  Sqrt sqrt  Exp exp  Log log
            Log10 log10  Sin sin  Cos cos  Tan tan  Asin asin  Acos acos  Atan atan  Sinh sinh  Cosh cosh  Tanh tanh
            Asinh asinh  Acosh acosh  Atanh atanh  Erf erf  Erfc erfc  Gamma tgamma  LogGamma lgamma
        }
    }

    /// The same function of `real(16)`.
    pub fn quad_function(self) -> Option<quad::Function> {
        macro_rules! table {
            ($($variant:ident)*) => {
                match self {
                    $(Intrinsic::$variant => Some(quad::Function::$variant),)*
                    _ => None,
                }
            };
        }
        table! {
            Abs Truncate Round RoundEven Floor Ceiling Mod Sign Exponent Scale NextAfter Remainder Fma Modulo
            Sqrt Exp Log Log10 Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Atan2 Hypot Erf Erfc
            Gamma LogGamma
        }
    }

    pub fn complex_function(self) -> Option<ComplexFunction> {
        macro_rules! table {
            ($($variant:ident)*) => {
                match self {
                    $(Intrinsic::$variant => Some(ComplexFunction::$variant),)*
                    _ => None,
                }
            };
        }
        table!(Sqrt Exp Log Sin Cos Tan Sinh Cosh Tanh Asin Acos Atan Asinh Acosh Atanh)
    }
}

pub type RealFunction = fn(f64) -> f64;
