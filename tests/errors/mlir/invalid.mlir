func.func @syntax(%a: i32) -> i32 {
  %b = arith.addi %a %a : i32 // error: expected ',', found '%a'
  return %b : i32
}
// -----
func.func @mistyped(%a: i32, %b: i64) -> i32 {
  %c = arith.addi %a, %b : i32 // error: %b has type i64, but is used as i32
  return %c : i32
}
// -----
func.func @wrong_class(%a: f32) -> f32 {
  %b = arith.addi %a, %a : f32 // error: needs an integer for 'lhs', not f32
  return %b : f32
}
// -----
func.func @undefined() -> i32 {
  return %nothing : i32 // error: the value %nothing is not defined
}
// -----
func.func @not_dominated(%c: i1) -> i32 {
  cf.cond_br %c, ^make, ^use
^make:
  %x = arith.constant 1 : i32
  cf.br ^use
^use:
  return %x : i32 // error: does not dominate
}
// -----
func.func @wrong_result(%a: i32) -> i64 {
  return %a : i32 // error: has operands (i32), but needs (i64)
}
// -----
func.func @no_terminator() {
  %x = arith.constant 1 : i32 // error: is not a terminator
}
// -----
func.func @missing_block() {
  cf.br ^away // error: the block ^away is not defined
}
// -----
func.func @missing_argument() {
  cf.br ^next // error: has branch arguments (), but needs (i32)
^next(%x: i32):
  return
}
// -----
func.func @calls_nothing() {
  func.call @absent() : () -> () // error: refers to @absent, which is not declared
  return
}
// -----
func.func @rank(%m: memref<4x4xf32>, %i: index) -> f32 {
  %x = memref.load %m[%i] : memref<4x4xf32> // error: has 1 indices for a memref of rank 2
  return %x : f32
}
// -----
func.func @yield(%n: index, %x: f32) {
  %r = scf.for %i = %n to %n step %n iter_args(%y = %x) -> f32 { // error: has yielded values (index), but needs (f32)
    scf.yield %i : index
  }
  return
}
// -----
func.func @too_large() {
  %x = arith.constant 256 : i8 // error: does not fit in i8
  return
}
// -----
func.func @no_point() {
  %x = arith.constant 1 : f32 // error: needs a decimal point
  return
}
// -----
func.func @other_dialect() {
  gpu.barrier // error: the 'gpu' dialect is not supported
  return
}
// -----
func.func @generic_op() {
  "toy.print"() : () -> () // error: 'toy.print' is not an op that can be compiled
  return
}
// -----
func.func @pasted() {
  %x = arith.constant −1 : i32 // error: the character '−' (U+2212)
  return
}
// -----
module attributes {llvm.target_triple = "wasm32-unknown-wasi"} { // error: made for 4-byte pointers
}
// -----
%stray = llvm.mlir.zero : i32 // error: cannot be compiled at the top level
