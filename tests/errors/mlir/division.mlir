func.func @main() {
  %zero = arith.constant 0 : i32
  %quotient = arith.divsi %zero, %zero : i32 // fails: division.mlir:3: error: integer division by zero
  return
}
