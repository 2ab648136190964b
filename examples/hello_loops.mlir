// Hello from MLIR: a loop that sums squares
func.func @sum_of_squares(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %total = scf.for %i = %zero to %n step %one iter_args(%sum = %zero) -> (i32) : i32 {
    %square = arith.muli %i, %i : i32
    %next = arith.addi %sum, %square : i32
    scf.yield %next : i32
  }
  return %total : i32
}

func.func @main() {
  vector.print str "Hello from MLIR!\n"
  %n = arith.constant 11 : i32
  %total = func.call @sum_of_squares(%n) : (i32) -> i32
  vector.print %total : i32
  return
}
