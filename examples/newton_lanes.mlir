// Four square roots at once, by Newton's method on vectors
func.func @roots(%squares: vector<4xf32>) -> vector<4xf32> {
  %half = arith.constant dense<0.5> : vector<4xf32>
  %roots = affine.for %round = 0 to 12 iter_args(%guess = %squares) -> vector<4xf32> {
    %other = arith.divf %squares, %guess : vector<4xf32>
    %sum = arith.addf %guess, %other : vector<4xf32>
    %mean = arith.mulf %sum, %half : vector<4xf32>
    affine.yield %mean : vector<4xf32>
  }
  return %roots : vector<4xf32>
}

func.func @main() {
  %squares = arith.constant dense<[2.0, 9.0, 100.0, 1024.0]> : vector<4xf32>
  %roots = func.call @roots(%squares) : (vector<4xf32>) -> vector<4xf32>
  vector.print %roots : vector<4xf32>
  %total = vector.reduction <add>, %roots : vector<4xf32> into f32
  vector.print %total : f32
  return
}
