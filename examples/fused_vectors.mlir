// A dialect of your own, with a fusion
// The vec ops come from the .dialect file beside this one. Its pattern shows in the pass apply-patterns.

func.func @step(%position: tensor<1000xf64>, %velocity: tensor<1000xf64>, %dt: f64) -> tensor<1000xf64> {
  %moved = vec.scale %dt * %velocity : tensor<1000xf64>
  %next = vec.add %position, %moved : tensor<1000xf64>
  return %next : tensor<1000xf64>
}

func.func @main() {
  %dt = arith.constant 0.25 : f64
  %position = arith.constant dense<1.0> : tensor<1000xf64>
  %velocity = tensor.generate {
  ^bb0(%i: index):
    %whole = arith.index_cast %i : index to i32
    %speed = arith.sitofp %whole : i32 to f64
    tensor.yield %speed : f64
  } : tensor<1000xf64>
  %next = func.call @step(%position, %velocity, %dt) : (tensor<1000xf64>, tensor<1000xf64>, f64) -> tensor<1000xf64>
  %squares = vec.mul %next, %next : tensor<1000xf64>
  %start = arith.constant 0 : index
  %padding = arith.constant 0.0 : f64
  %first = vector.transfer_read %squares[%start], %padding : tensor<1000xf64>, vector<5xf64>
  vector.print %first : vector<5xf64>
  return
}
