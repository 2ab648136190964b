scale(x, factor) = x[factor] # error: there is no method getindex(::Vector{Float64}, ::Float64)
scale(zeros(2), 1)
scale(zeros(2), 1.0)
