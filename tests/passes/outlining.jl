# terrace emit julia
function sums!(y, x::Vector{T}, a, half) where T
    total, least = zero(T), typemax(T)
    @inbounds @simd for i in eachindex(x)
        y[i] = a * x[i]
        total = total + T(2) * y[i]
        least = min(least, x[i])
    end
    for i in 1:half
        y[i] = y[i+half]
    end
    for i in 2:length(y)
        y[i] += y[i-1]
    end
    total, least
end

count = floor(Int, 100_000 + rand())
x, y = collect(1.0 * k for k in 1:count), zeros(count)
for i in 1:count
    x[i] -= 3
end
println(sums!(y, x, 2, count ÷ 2), " ", y[end])
