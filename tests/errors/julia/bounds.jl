A = zeros(2, 3)
println(A[3, 1]) # fails: bounds.jl:2: error: BoundsError: index 3 is outside the bounds 1:2
