// Views of memrefs, vectors of several dimensions, parallel loops, and the types that no back end has.

memref.global "private" @grid : memref<3x4xi32> = dense<[[0, 1, 2, 3], [10, 11, 12, 13], [20, 21, 22, 23]]>
memref.global "private" @halves : memref<2xf16> = dense<[0.1, 65504.0]>

func.func private @forget_rank(%m: memref<2x2xi32, strided<[8, 2], offset: ?>>) -> memref<*xi32> {
  %any = memref.cast %m : memref<2x2xi32, strided<[8, 2], offset: ?>> to memref<*xi32>
  return %any : memref<*xi32>
}

func.func @views(%one: index) {
  %c0 = arith.constant 0 : index
  %none = arith.constant -1 : i32
  %grid = memref.get_global @grid : memref<3x4xi32>
  %corners = memref.subview %grid[0, %one] [2, 2] [2, 2] : memref<3x4xi32> to memref<2x2xi32, strided<[8, 2], offset: ?>>
  %any = func.call @forget_rank(%corners) : (memref<2x2xi32, strided<[8, 2], offset: ?>>) -> memref<*xi32>
  %rank = memref.rank %any : memref<*xi32>
  vector.print %rank : index
  %copy = memref.alloc() : memref<2x2xi32>
  %target = memref.cast %copy : memref<2x2xi32> to memref<*xi32>
  memref.copy %any, %target : memref<*xi32> to memref<*xi32>
  %flat = memref.collapse_shape %copy [[0, 1]] : memref<2x2xi32> into memref<4xi32>
  %longer = memref.realloc %flat : memref<4xi32> to memref<8xi32>
  %four = vector.load %longer[%c0] : memref<8xi32>, vector<4xi32>
  vector.print %four : vector<4xi32>
  memref.dealloc %longer : memref<8xi32>

  %mask = vector.create_mask %one, %rank : vector<2x3xi1>
  %block = vector.transfer_read %grid[%rank, %rank], %none : memref<3x4xi32>, vector<2x3xi32>
  %turned = vector.transfer_read %grid[%one, %one], %none, %mask {permutation_map = affine_map<(i, j) -> (j, i)>}
      : memref<3x4xi32>, vector<3x2xi32>
  vector.print %block : vector<2x3xi32>
  vector.print %turned : vector<3x2xi32>
  %start = arith.constant dense<100> : vector<2x2xi32>
  %product = vector.contract {
      indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} %block, %turned, %start : vector<2x3xi32>, vector<3x2xi32> into vector<2x2xi32>
  %row = vector.extract %product[1] : vector<2xi32> from vector<2x2xi32>
  %mixed = vector.shuffle %row, %four [5, 0, 2] : vector<2xi32>, vector<4xi32>
  vector.print %product : vector<2x2xi32>
  vector.print %mixed : vector<3xi32>

  %sum, %most = affine.parallel (%i, %j) = (0, 1) to (3, 4) step (1, 2) reduce ("addi", "ori") -> (i32, i32) {
    %element = affine.load %grid[%i, %j] : memref<3x4xi32>
    affine.yield %element, %element : i32, i32
  }
  %total = scf.parallel (%i) = (%c0) to (%rank) step (%one) init (%sum) -> i32 {
    scf.reduce(%most : i32) {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      scf.reduce.return %c : i32
    }
  }
  vector.print %total : i32
  return
}

// Not the C library's function of this name, which the op inside it calls.
func.func @exp(%x: f64) -> f64 {
  %y = math.exp %x : f64
  return %y : f64
}

func.func @numbers(%seven: i5, %wide: i47) {
  %nine = arith.constant 9 : i5
  %wrapped = arith.addi %seven, %nine : i5
  %quotient = arith.divui %wrapped, %seven : i5
  %zeros = math.ctlz %seven : i5
  %square = arith.muli %wide, %wide : i47
  %unsigned = arith.uitofp %wrapped : i5 to f32
  vector.print %wrapped : i5
  vector.print %quotient : i5
  vector.print %zeros : i5
  vector.print %square : i47
  vector.print %unsigned : f32

  %c0 = arith.constant 0 : index
  %halves = memref.get_global @halves : memref<2xf16>
  %pair = vector.load %halves[%c0] : memref<2xf16>, vector<2xf16>
  %tripled = arith.constant dense<3.0> : vector<2xf16>
  %rounded = arith.mulf %pair, %tripled : vector<2xf16>
  %shown = arith.extf %rounded : vector<2xf16> to vector<2xf32>
  vector.print %shown : vector<2xf32>
  %third = arith.constant 0.333333 : f32
  %coarse = arith.truncf %third : f32 to bf16
  %again = arith.extf %coarse : bf16 to f64
  %grown = func.call @exp(%again) : (f64) -> f64
  vector.print %grown : f64

  %z = complex.constant [-3.0, 4.0] : complex<f64>
  %root = complex.sqrt %z : complex<f64>
  %turned = complex.exp %root : complex<f64>
  %ratio = complex.div %turned, %z : complex<f64>
  %real = complex.re %ratio : complex<f64>
  %length = complex.abs %ratio : complex<f64>
  vector.print %real : f64
  vector.print %length : f64
  return
}

func.func @main() {
  %one = index.constant 1
  %seven = arith.constant 7 : i5
  %wide = arith.constant 123456789 : i47
  func.call @views(%one) : (index) -> ()
  func.call @numbers(%seven, %wide) : (i5, i47) -> ()
  return
}
