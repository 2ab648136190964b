// terrace opt --canonicalize --cse --dce
func.func @folds(%x: i32) -> (i32, i32, i1) {
  %c2 = arith.constant 2 : i32
  %c8 = arith.constant 8 : i32
  %ten = arith.addi %c2, %c8 : i32
  %up = arith.addi %ten, %x : i32
  %back = arith.subi %up, %ten : i32
  %eighth = arith.divui %back, %c8 : i32
  %less = arith.cmpi slt, %c2, %x : i32
  %wide = arith.extui %less : i1 to i32
  %again = arith.cmpi ne, %wide, %c2 : i32
  return %back, %eighth, %again : i32, i32, i1
}

func.func @repeats(%a: f64, %b: f64) -> f64 {
  %first = arith.addf %a, %b : f64
  %second = arith.addf %b, %a : f64
  %product = arith.mulf %first, %second : f64
  return %product : f64
}

// x + 0.0 is not x for -0.0, a third has no exact inverse, and a division that may trap stays though it is unused.
func.func @stays(%x: f64, %n: i32, %d: i32) -> f64 {
  %zero = arith.constant 0.0 : f64
  %three = arith.constant 3.0 : f64
  %sum = arith.addf %x, %zero : f64
  %third = arith.divf %sum, %three : f64
  %unused = arith.divsi %n, %d : i32
  return %third : f64
}
