// Collatz sequences, with branches and block arguments
func.func @steps_to_one(%start: i64) -> i64 {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c3 = arith.constant 3 : i64
  cf.br ^test(%start, %c0 : i64, i64)
^test(%n: i64, %steps: i64):
  %is_one = arith.cmpi eq, %n, %c1 : i64
  cf.cond_br %is_one, ^done, ^step
^step:
  %more = arith.addi %steps, %c1 : i64
  %is_odd = arith.trunci %n : i64 to i1
  cf.cond_br %is_odd, ^odd, ^even
^odd:
  %triple = arith.muli %n, %c3 : i64
  %up = arith.addi %triple, %c1 : i64
  cf.br ^test(%up, %more : i64, i64)
^even:
  %down = arith.shrui %n, %c1 : i64
  cf.br ^test(%down, %more : i64, i64)
^done:
  return %steps : i64
}

func.func @main() {
  %c1 = arith.constant 1 : i64
  %limit = arith.constant 10000 : i64
  %best, %most = scf.for %n = %c1 to %limit step %c1 iter_args(%best = %c1, %most = %c1) -> (i64, i64) : i64 {
    %steps = func.call @steps_to_one(%n) : (i64) -> i64
    %is_longer = arith.cmpi sgt, %steps, %most : i64
    %new_best = arith.select %is_longer, %n, %best : i64
    %new_most = arith.maxsi %steps, %most : i64
    scf.yield %new_best, %new_most : i64, i64
  }
  vector.print str "The longest sequence below 10000 starts at "
  vector.print %best : i64
  vector.print str "Steps: "
  vector.print %most : i64
  return
}
