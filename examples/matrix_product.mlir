// A matrix product as an affine loop nest
memref.global "private" constant @left : memref<2x3xf32> = dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]>
memref.global "private" constant @right : memref<3x4xf32> = dense<[[1.0, 0.0, 2.0, 0.5], [0.0, 1.0, 2.0, 0.5], [1.0, 1.0, 2.0, 0.5]]>

func.func @multiply(%a: memref<2x3xf32>, %b: memref<3x4xf32>, %c: memref<2x4xf32>) {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to 2 {
    affine.for %j = 0 to 4 {
      %dot = affine.for %k = 0 to 3 iter_args(%sum = %zero) -> f32 {
        %x = affine.load %a[%i, %k] : memref<2x3xf32>
        %y = affine.load %b[%k, %j] : memref<3x4xf32>
        %product = arith.mulf %x, %y : f32
        %next = arith.addf %sum, %product : f32
        affine.yield %next : f32
      }
      affine.store %dot, %c[%i, %j] : memref<2x4xf32>
    }
  }
  return
}

func.func @main() {
  %a = memref.get_global @left : memref<2x3xf32>
  %b = memref.get_global @right : memref<3x4xf32>
  %c = memref.alloc() : memref<2x4xf32>
  func.call @multiply(%a, %b, %c) : (memref<2x3xf32>, memref<3x4xf32>, memref<2x4xf32>) -> ()

  %first = arith.constant 0 : index
  affine.for %i = 0 to 2 {
    %row = vector.load %c[%i, %first] : memref<2x4xf32>, vector<4xf32>
    vector.print %row : vector<4xf32>
  }
  memref.dealloc %c : memref<2x4xf32>
  return
}
