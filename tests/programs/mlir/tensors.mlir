// A tensor is a value: whatever is done in place, nothing that is still in use may change.

func.func private @show(%t: tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %none = arith.constant -1 : i32
  %v = vector.transfer_read %t[%c0], %none : tensor<4xi32>, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func private @set(%t: tensor<4xi32>, %at: index, %value: i32) -> tensor<4xi32> {
  %new = tensor.insert %value into %t[%at] : tensor<4xi32>
  return %new : tensor<4xi32>
}

func.func @twice(%t: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>) {
  return %t, %t : tensor<4xi32>, tensor<4xi32>
}

// Branches: one edge passes the tensor on, and the other drops it.
func.func private @count_down(%t: tensor<4xi32>, %n: index) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %kept = arith.addi %t, %t : tensor<4xi32>
  cf.br ^test(%n, %kept : index, tensor<4xi32>)
^test(%i: index, %now: tensor<4xi32>):
  %more = arith.cmpi sgt, %i, %c0 : index
  cf.cond_br %more, ^step, ^done
^step:
  %next = arith.subi %i, %c1 : index
  %sum = arith.addi %now, %kept : tensor<4xi32>
  cf.br ^test(%next, %sum : index, tensor<4xi32>)
^done:
  return %now : tensor<4xi32>
}

func.func @values() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %nine = arith.constant 9 : i32
  %first = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %second = func.call @set(%first, %c0, %nine) : (tensor<4xi32>, index, i32) -> tensor<4xi32>
  %third = func.call @set(%second, %c1, %nine) : (tensor<4xi32>, index, i32) -> tensor<4xi32>
  %view = tensor.cast %third : tensor<4xi32> to tensor<?xi32>
  %fourth = tensor.insert %nine into %third[%c2] : tensor<4xi32>
  %back = tensor.cast %view : tensor<?xi32> to tensor<4xi32>
  func.call @show(%first) : (tensor<4xi32>) -> ()
  func.call @show(%second) : (tensor<4xi32>) -> ()
  func.call @show(%back) : (tensor<4xi32>) -> ()
  func.call @show(%fourth) : (tensor<4xi32>) -> ()

  // The loop swaps two tensors, writes one on some trips only, and reads the tensor that it started from.
  %pair:2 = func.call @twice(%second) : (tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>)
  %swapped:2 = scf.for %i = %c0 to %c4 step %c1 iter_args(%a = %pair#0, %b = %pair#1) -> (tensor<4xi32>, tensor<4xi32>) {
    %odd = index.remu %i, %c2
    %is_odd = index.cmp ne(%odd, %c0)
    %old = tensor.extract %pair#0[%c0] : tensor<4xi32>
    %written = scf.if %is_odd -> tensor<4xi32> {
      %doubled = arith.addi %old, %old : i32
      %new = tensor.insert %doubled into %a[%i] : tensor<4xi32>
      scf.yield %new : tensor<4xi32>
    } else {
      scf.yield %a : tensor<4xi32>
    }
    scf.yield %b, %written : tensor<4xi32>, tensor<4xi32>
  }
  func.call @show(%swapped#0) : (tensor<4xi32>) -> ()
  func.call @show(%swapped#1) : (tensor<4xi32>) -> ()
  %counted = func.call @count_down(%first, %c2) : (tensor<4xi32>, index) -> tensor<4xi32>
  func.call @show(%counted) : (tensor<4xi32>) -> ()

  // An op that reads its own output backwards must not write in place.
  %reversed = linalg.generic {indexing_maps = [affine_map<(i) -> (3 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%counted : tensor<4xi32>) outs(%counted : tensor<4xi32>) {
  ^bb0(%in: i32, %out: i32):
    %difference = arith.subi %in, %out : i32
    linalg.yield %difference : i32
  } -> tensor<4xi32>
  func.call @show(%reversed) : (tensor<4xi32>) -> ()

  %tiled = scf.forall (%i) = (0) to (4) step (2) shared_outs(%whole = %first) -> tensor<4xi32> {
    %part = tensor.extract_slice %reversed[%i] [2] [1] : tensor<4xi32> to tensor<2xi32>
    %squares = arith.muli %part, %part : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %squares into %whole[%i] [2] [1] : tensor<2xi32> into tensor<4xi32>
    }
  }
  %buffer = bufferization.to_memref %tiled : memref<4xi32>
  %now = bufferization.to_tensor %buffer restrict : memref<4xi32>
  func.call @show(%now) : (tensor<4xi32>) -> ()
  return
}

func.func private @show_matrix(%t: tensor<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %none = arith.constant -1.0 : f32
  %rows = tensor.dim %t, %c0 : tensor<?x?xf32>
  scf.for %row = %c0 to %rows step %c1 {
    %v = vector.transfer_read %t[%row, %c0], %none : tensor<?x?xf32>, vector<5xf32>
    vector.print %v : vector<5xf32>
  }
  return
}

func.func @shapes() {
  %zero = arith.constant 0.0 : f32
  %a = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %padded = tensor.pad %a low[1, 0] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<2x3xf32> to tensor<4x4xf32>
  %image = tensor.expand_shape %padded [[0, 1], [2, 3]] output_shape [1, 4, 4, 1] : tensor<4x4xf32> into tensor<1x4x4x1xf32>
  %filter = arith.constant dense<[[[[1.0]], [[10.0]]], [[[100.0]], [[0.5]]]]> : tensor<2x2x1x1xf32>
  %blank = tensor.splat %zero : tensor<1x2x2x1xf32>
  %convolved = linalg.conv_2d_nhwc_hwcf {strides = dense<[2, 1]> : tensor<2xi64>, dilations = dense<[1, 2]> : tensor<2xi64>}
      ins(%image, %filter : tensor<1x4x4x1xf32>, tensor<2x2x1x1xf32>) outs(%blank : tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
  %window = tensor.empty() : tensor<2x2xf32>
  %pooled = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>, dilations = dense<1> : tensor<2xi64>}
      ins(%image, %window : tensor<1x4x4x1xf32>, tensor<2x2xf32>) outs(%blank : tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
  %left = tensor.collapse_shape %convolved [[0, 1], [2, 3]] : tensor<1x2x2x1xf32> into tensor<2x2xf32>
  %right = tensor.extract_slice %pooled[0, 0, 0, 0] [1, 2, 2, 1] [1, 1, 1, 1] : tensor<1x2x2x1xf32> to tensor<2x2xf32>
  %turned = linalg.transpose ins(%right : tensor<2x2xf32>) outs(%window : tensor<2x2xf32>) permutation = [1, 0]
  %both = tensor.concat dim(1) %left, %turned : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<?x?xf32>
  func.call @show_matrix(%both) : (tensor<?x?xf32>) -> ()

  %tiles = tensor.empty() : tensor<2x1x2x2xf32>
  %packed = tensor.pack %a padding_value(%zero : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 2]
      into %tiles : tensor<2x3xf32> -> tensor<2x1x2x2xf32>
  %flat = tensor.collapse_shape %packed [[0, 1], [2, 3]] : tensor<2x1x2x2xf32> into tensor<2x4xf32>
  %unpacked = tensor.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 2]
      into %a : tensor<2x1x2x2xf32> -> tensor<2x3xf32>
  %shares = linalg.softmax dimension(1) ins(%unpacked : tensor<2x3xf32>) outs(%a : tensor<2x3xf32>) -> tensor<2x3xf32>
  %shown = tensor.cast %flat : tensor<2x4xf32> to tensor<?x?xf32>
  func.call @show_matrix(%shown) : (tensor<?x?xf32>) -> ()
  %also = tensor.cast %shares : tensor<2x3xf32> to tensor<?x?xf32>
  func.call @show_matrix(%also) : (tensor<?x?xf32>) -> ()
  return
}

func.func @main() {
  func.call @values() : () -> ()
  func.call @shapes() : () -> ()
  return
}
