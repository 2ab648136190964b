// terrace opt --convert-mg-to-affine --sccp --mem2reg --lift-cf-to-scf --loop-invariant-code-motion --canonicalize

func.func @add(%a: tensor<2x2xf64>, %b: tensor<2x2xf64>) -> tensor<2x2xf64> {
  %sum = mg.add %a, %b : tensor<2x2xf64>, tensor<2x2xf64> -> tensor<2x2xf64>
  %negated = mg.neg %sum : tensor<2x2xf64> -> tensor<2x2xf64>
  return %negated : tensor<2x2xf64>
}

// %same is 1 on every trip, which only an optimistic analysis finds.
func.func @count(%n: i32, %k: i32) -> (i32, i32) {
  %one = arith.constant 1 : i32
  %slot = memref.alloca() : memref<i32>
  memref.store %one, %slot[] : memref<i32>
  cf.br ^test(%one : i32)
^test(%same: i32):
  %i = memref.load %slot[] : memref<i32>
  %more = arith.cmpi slt, %i, %n : i32
  cf.cond_br %more, ^body, ^done
^body:
  %stride = arith.muli %k, %k : i32
  %next = arith.addi %i, %stride : i32
  memref.store %next, %slot[] : memref<i32>
  %again = arith.muli %same, %same : i32
  cf.br ^test(%again : i32)
^done:
  return %i, %same : i32, i32
}
