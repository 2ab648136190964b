//! Undefined behaviour as a value.

use terrace_dialects::{key, llvm};
use terrace_ir::*;

dialect! { 28 "ub";
    POISON "poison" llvm::NULLARY.attrs(&[allowed(key::VALUE, AttrForm::Default("#ub.poison"))]), "A value that must not be used.";
}
