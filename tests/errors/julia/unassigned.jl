function f(x)
    if x > 0
        y = x
    end
    y + 1 # fails: unassigned.jl:5: error: a variable here is used before it is assigned
end
f(1), f(0)
