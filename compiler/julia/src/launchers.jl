# Terrace has moved the independent loops of this program into kernels. Run it with `julia --threads=auto`.
module Kernels
export parallel_for, parallel_reduce

# Runs `kernel(chunk, arguments...)` on fixed chunks of `indices`, and gives the results in order. It runs in one piece
# if it writes to packed bits, or to an array that is also another of its arguments.
function launch(kernel, indices, written, arguments...; serial=false)
    shared(array) = count(other -> other isa AbstractArray && Base.mightalias(array, other), arguments) > 1
    if serial || isempty(indices) || any(array -> array isa BitArray || shared(array), written)
        return [kernel(indices, arguments...)]
    end
    chunks = Iterators.partition(indices, cld(length(indices), 64))
    return fetch.([Threads.@spawn(kernel(chunk, arguments...)) for chunk in chunks])
end

parallel_for(arguments...; serial=false) = (launch(arguments...; serial); nothing)

function parallel_reduce(kernel, indices, operators, initial, written, arguments...; serial=false)
    neutral(operator, value) = operator === (+) ? zero(value) : operator === (*) ? one(value) : value
    parts = launch(kernel, indices, written, map(neutral, operators, initial)..., arguments...; serial)
    return foldl((all, part) -> map((operator, x, y) -> operator(x, y), operators, all, part), parts; init=initial)
end
end
using .Kernels
