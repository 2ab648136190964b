# Terrace has moved the independent loops of this program into kernels. Run it with `julia --threads=auto`.

# Runs `kernel(chunk, arguments...)` on fixed chunks of `indices`, and gives the results in order. A kernel that writes
# to an array which is also another of its arguments runs in one piece.
function launch(kernel, indices, written, arguments...; serial=false)
    overlaps(array) = count(other -> other isa AbstractArray && Base.mightalias(array, other), arguments) > 1
    (serial || isempty(indices) || any(overlaps, written)) && return Any[kernel(indices, arguments...)]
    chunks = Iterators.partition(indices, cld(length(indices), 64))
    return fetch.([Threads.@spawn(kernel(chunk, arguments...)) for chunk in chunks])
end

parallel_for(kernel, indices, written, arguments...; serial=false) =
    (launch(kernel, indices, written, arguments...; serial); nothing)

function parallel_reduce(kernel, indices, operators, initial, written, arguments...; serial=false)
    neutral(operator, value) = operator === (+) ? zero(value) : operator === (*) ? one(value) : value
    parts = launch(kernel, indices, written, map(neutral, operators, initial)..., arguments...; serial)
    return foldl((all, part) -> map((operator, x, y) -> operator(x, y), operators, all, part), parts; init=initial)
end
