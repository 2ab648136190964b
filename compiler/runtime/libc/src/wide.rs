//! Arithmetic on `i128` that generated code calls. Rust's `compiler_builtins` has it under the usual names, and the
//! references here bring it into the object.

macro_rules! keep {
    ($($($name:ident)+: fn($($parameter:ty),+) -> $result:ty;)*) => {
        $(keep!(@group $($name)+; ($(_: $parameter),+) -> $result);)*
    };
    (@group $($name:ident)+; $parameters:tt -> $result:ty) => {
        const _: () = {
            unsafe extern "C" {
                $(fn $name $parameters -> $result;)+
            }
            #[used]
            static KEPT: &[unsafe extern "C" fn $parameters -> $result] = &[$($name),+];
        };
    };
}

keep! {
    __multi3 __divti3 __udivti3 __modti3 __umodti3: fn(i128, i128) -> i128;
    __ashlti3 __lshrti3 __ashrti3: fn(i128, u32) -> i128;
    __floattisf __floatuntisf: fn(i128) -> f32;
    __floattidf __floatuntidf: fn(i128) -> f64;
    __fixsfti __fixunssfti: fn(f32) -> i128;
    __fixdfti __fixunsdfti: fn(f64) -> i128;
}
