# The prelude's functions that the other programs leave out.
using LinearAlgebra
near(x) = round(x, sigdigits=9)
println(near.([cbrt(5), exp2(0.5), exp10(2), expm1(0.1), log(2, 10), log1p(1), atan(1, -2), hypot(3, 4), sinh(1), acosh(2), deg2rad(90), rad2deg(1), sin(π)]))
println((sign(-2.5), clamp(7, 1, 5), ifelse(true, 1, 2.0), muladd(2, 3, 4.0), minmax(2, 1), abs2(-3), ceil(Int, 1.2), trunc(-1.7), inv(4), copysign(2, -1.0)))
println((mod1(6, 3), mod(-1.5, 1), mod(-1, 0x05), 0x07 % -4, -7 ÷ 0x02, divrem(7, -2), fld(7.5, 2), lcm(4, 6), isqrt(99), factorial(20), 2.0^-3, (-1)^-3, ~5, count_ones(7)))
println((isnan(0 / 0), isinf(-Inf32), isfinite(1), isodd(-3), isinteger(2.0), iszero(0f0), isapprox(1, 1.1; atol=0.2), isapprox([1.0], [1.1]; rtol=0.01), 0.1f0 == 0.1))
println((float(3), float(Int32), one(2f0), oftype(1f0, 2), promote_type(Int, Float32), typemin(Int8), typemax(UInt16), eps(Float32), floatmax(Float64), convert(Int, 2.0), 300 % UInt8))
v = [3, 1, 2]
println((reverse(v), reverse(1:2:6), first(v), last(2:3:9), v[[3, 1]], v[2:end], extrema(v), argmin(v), prod(v), count(isodd, v), any(v .> 2), all(x -> x > 1, v), 5 in v))
println((-v, v + v, 2v, v / 2, clamp.(v, 2, 2), map(Float32, v), copyto!(zeros(4), v), trues(2), zero(v), size(similar(v, Float32, 2, 3)), isempty(1:0), last(axes(v, 1)), size(v, 2)))
M = [1 2; 3 4]
println((M * M, permutedims(M), vec(M), M[:, 2], M[1:1, :], sum(i * j for i in 1:2, j in 1:3), Matrix{Float32}(undef, 0, 2), convert(Matrix{Float64}, M), (1, 2) == (1, 2.0)))
for (x, y) in zip(v, 10:-1:1)
    print(string(x, "/", y) * " ")
end
println((0 <= rand() < 1, rand(2:2), typeof(rand(Float32, 2, 2)), size(randn(3)), typeof(randn(Float32)), time() > 0))
