// Functions for add.c to call, and one of its own that they call back.

func.func @add(%a: tensor<2x2xf64>, %b: tensor<2x2xf64>) -> tensor<2x2xf64> {
  %sum = mg.add %a, %b : tensor<2x2xf64>, tensor<2x2xf64> -> tensor<2x2xf64>
  return %sum : tensor<2x2xf64>
}

func.func private @show_row(memref<?xf32, strided<[?], offset: ?>>) attributes {llvm.emit_c_interface}

func.func @double_column(%matrix: memref<?x?xf32>, %column: index) -> (memref<?xf32>, i32) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %rows = memref.dim %matrix, %c0 : memref<?x?xf32>
  %part = memref.subview %matrix[0, %column] [%rows, 1] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[?], offset: ?>>
  func.call @show_row(%part) : (memref<?xf32, strided<[?], offset: ?>>) -> ()
  %doubled = memref.alloc(%rows) : memref<?xf32>
  linalg.add ins(%part, %part : memref<?xf32, strided<[?], offset: ?>>, memref<?xf32, strided<[?], offset: ?>>) outs(%doubled : memref<?xf32>)
  %count = arith.index_cast %rows : index to i32
  return %doubled, %count : memref<?xf32>, i32
}

llvm.mlir.global internal constant @format("%d and %.1f\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32

func.func @report(%whole: i32, %real: f64) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %written = llvm.call @printf(%format, %whole, %real) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32, f64) -> i32
  return
}
