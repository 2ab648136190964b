func.func @f(%a: tensor<2x3xf32>, %b: tensor<4x2xf32>, %c: tensor<2x2xf32>) {
  %0 = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<4x2xf32>) outs(%c : tensor<2x2xf32>) -> tensor<2x2xf32> // error: has operand #1 with an extent of 4 where another has 3
  return
}
// -----
func.func @f(%a: memref<4xf32>, %k: memref<2xf32>, %out: memref<4xf32>) {
  linalg.conv_1d ins(%a, %k : memref<4xf32>, memref<2xf32>) outs(%out : memref<4xf32>) // error: reaches index 4 of operand #0
  return
}
// -----
func.func @f(%m: memref<4x4xf32>) {
  %0 = memref.subview %m[1, 1] [2, 2] [1, 1] : memref<4x4xf32> to memref<2x2xf32> // error: needs a result with the layout strided<[4, 1], offset: 5>
  return
}
// -----
func.func @f(%v: vector<2x3xf32>) {
  %0 = vector.transpose %v, [1, 0] : vector<2x3xf32> to vector<2x3xf32> // error: has a result of shape [2, 3], but needs [3, 2]
  return
}
// -----
func.func @f(%a: tensor<2x2xf64>, %b: tensor<3xf64>) {
  %0 = mg.add %a, %b : tensor<2x2xf64>, tensor<3xf64> -> tensor<2x2xf64> // error: has a second operand of shape [3], but needs [2, 2]
  return
}
// -----
func.func @f(%t: tensor<2xf32>) {
  "toy.print"(%t) : (tensor<2xf32>) -> () // error: 'toy.print' cannot be compiled on tensors
  return
}
// -----
llvm.func @f() {
  llvm.inline_asm "nop", "" : () -> () // error: 'llvm.inline_asm' reads and prints, but cannot be compiled
  llvm.return
}
// -----
memref.global "private" @table : memref<2xi32> = dense<7>
%table = memref.get_global @table : memref<2xi32> // error: cannot be compiled at the top level of a module
