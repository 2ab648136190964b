using Printf, LinearAlgebra
#= Types that change, dispatch, scope, #= nested comments =#
   tuples, closures and printing. =#
const N = 4
const Real32 = Float32
const SCALE = 2N + 0.5
counter = 0
table = zeros(Int, N)

"""
A docstring, with "quotes".
"""
function bump!(k=1, by=2k)
    global counter += by
    table[k] += 1
    counter
end

describe(x::Integer) = "integer"
describe(x::Bool) = "boolean"
describe(x::AbstractFloat) = "float"
describe(x::Vector{T}) where {T<:AbstractFloat} = "vector of $T"
describe(x::AbstractArray) = "array"
describe(x) = "other"
same(::T, ::T) where T = true
same(_, _) = false
fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
even(n) = n == 0 || odd(n - 1)
odd(n) = n != 0 && even(n - 1)
halve(n, x) = n == 0 ? x : halve(n - 1, x / 2)
total(values...) = sum(values)

function unstable(values)
    s = 0
    for v in values
        s += v
    end
    s
end

function find(values, wanted)
    found = nothing
    for (position, value) in enumerate(values)
        value == wanted || continue
        found = position
        break
    end
    found === nothing ? -1 : found + 100
end

function integrate(f, a, b, n)::Float32
    h::Float64 = 1
    h = (b - a) / n
    h * sum(f(a + (k - 0.5) * h) for k in 1:n)
end

function newton(a, start=a; tolerance::Float64=1e-9, steps=50)
    better(x) = (x + a / x) / 2
    x = start
    while abs(x^2 - a) > tolerance && (steps -= 1) >= 0
        x = better(x)
    end
    x
end

function collatz(n)
    steps = 0
    while true
        if n == 1
            return steps
        elseif iseven(n)
            n ÷= 2
        else
            n = 3n + 1
        end
        steps += 1
    end
end

# This would need 8 GB if arrays were not freed.
function churn()
    kept = [0.0]
    for round in 1:10_000
        fresh = Vector{Float64}(undef, 100_000)
        fresh[1] = kept[1] + round
        kept = round % 2 == 0 ? fresh : fresh[1:1]
    end
    kept[1]
end

println(bump!(), " ", bump!(3), " ", bump!(3, 0.5), " ", table, " ", SCALE)
for value in (1, true, 2.5f0, [1f0], [1 2; 3 4], 1:2, "text")
    print(describe(value), "; ")
end
println(same(1, 2), same(1, 2.0), " ", fib(20), " ", even(9), " ", halve(0, 3), " ", halve(2, 3), " ", total(1, 2, 3))
println(unstable(Float64[]), " ", unstable([0.5, 1]), " ", unstable(10:-3:1), " ", find([4, 5], 5), " ", find([4, 5], 6))
let width = 2
    println(integrate(x -> width * x^2, 0, 3, 100), " ", collatz(27), " ", churn())
end
square = x -> x^2
println("-"^3, square(newton(4)), " ", newton(2, 1; steps=1), " ", round.([newton(2, tolerance=0.1), 0.55], digits=1))
@show table[2] size(table)

for i in 1:3, j in i:3
    i * j > 3 && break
    print((i, j))
end
println()
println(7 ÷ 2, " ", -7 % 3, " ", mod(-7, 3), " ", fld(-7, 2), " ", cld(7, 2), " ", 2^62, " ", 2^-1, " ", -2^2, " ", 1/2N, " ", 7.5 % 2, " ", gcd(12, 18))
println(typemax(Int) + 1, " ", 1 << 70, " ", -8 >> 1, " ", -8 >>> 60, " ", 0xff + 0x01, " ", Int32(5) * 2, " ", -1 < 0x01, " ", 5 ⊻ 3, " ", 1 < 2 <= 2)
println((0.1 + 0.2, 1e6, 123456.7, 1e-5, 0.0001, -0.0, 1 / 0, NaN, 1.5f0, 1f10, 0x0a, "a\n", (1,), nothing), " ", 1f-7, " ", 2f0 * π)
println(round(2.5), " ", round(Int, 3.5), " ", floor(Int, -0.5), " ", round(π, digits=3), " ", max(1, 2.0, 0), " ", sqrt(2f0), " ", 0.1 + 0.2 ≈ 0.3)
println(typeof(1f0 + 1), " ", typeof(1f0 + 1.0), " ", typeof(table), " ", Real32(1) isa Real, " ", eltype(zeros(Real32, 1, 1)), " ", true + true)

A = [1.0 2 3
     4 -5 6]
x = collect(1.0 * k for k in 1:3)
y = x
y .= 2 .* x .+ 1
A[:, end] .= 0
A[1, 1:2] = [7, 8]
x[1], x[end] = x[end], x[1]
println(A, " ", A * x, " ", y, " ", size(A), " ", A[2, :], " ", x .> 4, " ", dot(x, x), " ", norm([3, 4]), " ", maximum(abs.(A)), " ", argmax(x))
println(Real32[1, 1e-5], " ", Int[], " ", ones(Int, 2, 1), " ", reshape(collect(1:4), 2, 2), " ", 1:2:6, " ", A == copy(A), " ", 2 in 1:3)
@printf("%5d|%-8.3f|%e|%s|%6s|%5.1f|%x%%\n", 42, π, 12345.678f0, x[1], "ab", -Inf, 255)
