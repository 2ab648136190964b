values = zeros(2)
push!(values, 1) # error: 'push!' is not defined in this program, nor in the subset
