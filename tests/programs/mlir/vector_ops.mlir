// SIMD instructions of each lane type, and the scalar ops that back ends expand.

func.func @floats(%a: vector<2xf64>, %b: vector<4xf32>, %x: f32) {
  %two = arith.constant dense<[2.0, -0.5]> : vector<2xf64>
  %product = arith.mulf %a, %two : vector<2xf64>
  %rounded = math.floor %product : vector<2xf64>
  %less = arith.cmpf olt, %a, %two : vector<2xf64>
  %chosen = arith.select %less, %rounded, %a : vector<2xi1>, vector<2xf64>
  vector.print %chosen : vector<2xf64>
  %splat = vector.broadcast %x : f32 to vector<4xf32>
  %quotient = arith.divf %b, %splat : vector<4xf32>
  %size = math.absf %quotient : vector<4xf32>
  %root = math.sqrt %size : vector<4xf32>
  %larger = arith.maximumf %root, %b : vector<4xf32>
  vector.print %larger : vector<4xf32>
  %whole = arith.fptosi %b : vector<4xf32> to vector<4xi32>
  vector.print %whole : vector<4xi32>
  return
}

func.func @integers(%a: vector<16xi8>, %b: vector<8xi16>, %c: vector<2xi64>) {
  %three = arith.constant dense<3> : vector<16xi8>
  %shifted = arith.shrsi %a, %three : vector<16xi8>
  %least = arith.minui %shifted, %a : vector<16xi8>
  vector.print %least : vector<16xi8>
  %square = arith.muli %b, %b : vector<8xi16>
  %above = arith.cmpi ugt, %square, %b : vector<8xi16>
  %chosen = arith.select %above, %square, %b : vector<8xi1>, vector<8xi16>
  vector.print %chosen : vector<8xi16>
  %size = math.absi %c : vector<2xi64>
  %product = arith.muli %size, %c : vector<2xi64>
  vector.print %product : vector<2xi64>
  return
}

func.func @narrow(%bit: i1, %byte: i8, %wide: i128, %nan: f64) {
  %sum = arith.addi %bit, %bit : i1
  %below = arith.cmpi slt, %bit, %sum : i1
  vector.print %below : i1
  %leading = math.ctlz %byte : i8
  %trailing = math.cttz %byte : i8
  %counts = arith.subi %trailing, %leading : i8
  %least = arith.minsi %counts, %byte : i8
  vector.print %least : i8
  %size = math.absi %wide : i128
  %zeros = math.ctlz %size : i128
  %ones = math.ctpop %wide : i128
  %most = arith.maxui %zeros, %ones : i128
  %total = arith.addi %most, %zeros : i128
  %shown = arith.trunci %total : i128 to i64
  vector.print %shown : i64
  %one = arith.constant 1.0 : f64
  %ult = arith.cmpf ult, %nan, %one : f64
  %one_ = arith.cmpf one, %nan, %one : f64
  %ord = arith.cmpf ord, %one, %one : f64
  vector.print %ult : i1
  vector.print %one_ : i1
  vector.print %ord : i1
  return
}

func.func @main() {
  %a = arith.constant dense<[1.25, 7.0]> : vector<2xf64>
  %b = arith.constant dense<[1.0, -9.0, 0.0625, 36.5]> : vector<4xf32>
  %x = arith.constant 4.0 : f32
  call @floats(%a, %b, %x) : (vector<2xf64>, vector<4xf32>, f32) -> ()
  %bytes = arith.constant dense<[0, 1, -1, 127, -128, 8, 9, -9, 64, -64, 15, 16, 100, -100, 2, 3]> : vector<16xi8>
  %shorts = arith.constant dense<[0, 1, -1, 255, 256, -300, 32767, 181]> : vector<8xi16>
  %longs = arith.constant dense<[-3000000000, 5]> : vector<2xi64>
  call @integers(%bytes, %shorts, %longs) : (vector<16xi8>, vector<8xi16>, vector<2xi64>) -> ()
  %true = arith.constant true
  %byte = arith.constant 12 : i8
  %wide = arith.constant -1180591620717411303424 : i128
  %nan = arith.constant 0x7FF8000000000000 : f64
  call @narrow(%true, %byte, %wide, %nan) : (i1, i8, i128, f64) -> ()
  return
}
