func.func @main() {
  %row = memref.alloca() : memref<4xi32>
  %seven = arith.constant 7 : i32
  affine.for %i = 0 to 5 {
    affine.store %seven, %row[%i] : memref<4xi32> // fails: out_of_bounds.mlir:5: error: out of bounds in dimension 0 of %row: index 4 is outside the bounds 0:3
  }
  return
}
