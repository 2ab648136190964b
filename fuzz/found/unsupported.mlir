func.func @widen(%small: f8E4M3FN) -> bf16 {
  %wide = arith.extf %small : f8E4M3FN to bf16
  return %wide : bf16
}
// =====
func.func @copy(%from: memref<4xf32>, %to: memref<4xf32>, %tag: memref<1xi32>, %n: index) {
  affine.dma_start %from[0], %to[0], %tag[0], %n : memref<4xf32>, memref<4xf32>, memref<1xi32>
  return
}
