// terrace opt --lower-affine --insert-checks; opt --lower-affine --convert-scf-to-cf --finalize-memref-to-llvm --convert-to-llvm
func.func @shift(%m: memref<?xf32>, %n: index) {
  affine.for %i = 1 to %n {
    %x = affine.load %m[%i] : memref<?xf32>
    affine.store %x, %m[%i - 1] : memref<?xf32>
  }
  return
}
