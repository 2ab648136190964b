// terrace opt

func.func @newer(%t: tensor<4xf32>, %x: i32, %p: !llvm.ptr, %i: index, %m: memref<2x2xf32, 1>) {
  %buffer = bufferization.to_buffer %t read_only : tensor<4xf32> to memref<4xf32>
  %aligned = memref.assume_alignment %buffer, 16 : memref<4xf32>
  %back = bufferization.to_tensor %aligned restrict : memref<4xf32> to tensor<4xf32>
  %tiles = tensor.empty() : tensor<2x2xf32>
  %packed = linalg.pack %back inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<4xf32> -> tensor<2x2xf32>
  %grown = linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  %byte = arith.trunci %x overflow<nsw> : i32 to i8
  %half = arith.divsi %x, %x exact : i32
  %field = llvm.getelementptr inbounds|nuw %p[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<"pair", (i32, ptr<3>)>
  %row, %column = affine.delinearize_index %i into (2, 2) : index, index
  %weights = arith.constant dense_resource<weights> : tensor<2xf32>
  "other.op"(%x) <{kept = #other.text<as written>}> : (i32) -> vector<[4]x2xbf16> loc("input.py":3:1)
  return
}

{-#
  dialect_resources: { builtin: { weights: "0x040000000000803F00000040" } }
#-}
