func.func @main() {
  %false = arith.constant false
  cf.assert %false, "sizes differ" // fails: assertion.mlir:3: error: assertion failed: sizes differ
  return
}
