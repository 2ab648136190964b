# The part of Julia's library that is not built into the compiler. A call comes here if no built-in operation takes
# its types. Each definition is one line, or runs from `function` to an unindented `end`.

# Numbers

zero(::Type{T}) where {T<:Number} = T(0)
zero(x::Number) = zero(typeof(x))
zero(a::Array) = zeros(eltype(a), size(a))
one(::Type{T}) where {T<:Number} = T(1)
one(x::Number) = one(typeof(x))
oftype(x, y) = convert(typeof(x), y)
float(x::Number) = x / 1
float(::Type{T}) where {T<:Number} = typeof(zero(T) / 1)
promote_type(::Type{S}, ::Type{T}) where {S<:Number,T<:Number} = typeof(max(zero(S), zero(T)))
typemin(x::Number) = typemin(typeof(x))
typemax(x::Number) = typemax(typeof(x))
eps() = eps(Float64)
eps(::Type{Float64}) = 2.220446049250313e-16
eps(::Type{Float32}) = 1.1920929f-7
floatmax(::Type{Float64}) = 1.7976931348623157e308
floatmax(::Type{Float32}) = 3.4028235f38
floatmin(::Type{Float64}) = 2.2250738585072014e-308
floatmin(::Type{Float32}) = 1.1754944f-38
identity(x) = x
inv(x::Number) = 1 / x
abs2(x::Number) = x * x
sign(x::Number) = x > 0 ? one(x) : x < 0 ? -one(x) : x
copysign(x::AbstractFloat, y::Real) = _copysign(x, oftype(x, y))
copysign(x::Signed, y::Real) = copysign(1.0, y) < 0 ? -abs(x) : abs(x)
ifelse(condition::Bool, x, y) = condition ? x : y
clamp(x, low, high) = min(max(x, low), high)
minmax(x, y) = (min(x, y), max(x, y))
muladd(x, y, z) = x * y + z
iszero(x::Number) = x == 0
isone(x::Number) = x == 1
isnan(x::Number) = x != x
isinf(x::Number) = abs(x) == Inf
isfinite(x::Number) = abs(x) < Inf
isinteger(x::Number) = x - trunc(x) == 0
iseven(x::Integer) = x & 1 == 0
isodd(x::Integer) = x & 1 == 1
isnothing(x) = x === nothing
floor(::Type{T}, x::Number) where {T<:Integer} = T(floor(x))
ceil(::Type{T}, x::Number) where {T<:Integer} = T(ceil(x))
trunc(::Type{T}, x::Number) where {T<:Integer} = T(trunc(x))
round(::Type{T}, x::Number) where {T<:Integer} = T(round(x))
function round(x::Number; digits)
    y = float(x)
    scale = oftype(y, 10.0^abs(digits))
    rounded = digits < 0 ? round(y / scale) * scale : round(y * scale) / scale
    isfinite(rounded) ? rounded : y
end
round(x::Number; sigdigits) = x == 0 || !isfinite(x) ? float(x) : round(x; digits=sigdigits - 1 - floor(Int, log10(abs(x))))
atan(y::Number, x::Number) = _atan(y, x)
log(base::Number, x::Number) = log(x) / log(base)
exp10(x::Number) = 10^float(x)
erfc(x::Number) = oftype(float(x), _ccall("erfc", Float64(x)))
hypot(x::Number, y::Number) = oftype(float(x + y), _ccall("hypot", Float64(x), Float64(y)))
sincos(x::Number) = (sin(x), cos(x))
deg2rad(x::Number) = x * (oftype(float(x), pi) / 180)
rad2deg(x::Number) = x / oftype(float(x), pi) * 180
div(x::Number, y::Number) = round((x - rem(x, y)) / y)
div(x::Unsigned, y::Int) = y < 0 ? -div(x, -y % UInt) : div(x, y % UInt)
div(x::Int, y::Unsigned) = (x < 0 ? -div(-x % UInt, y) : div(x % UInt, y)) % Int
rem(x::Unsigned, y::Int) = rem(x, abs(y) % UInt)
rem(x::Int, y::Unsigned) = (x < 0 ? -rem(-x % UInt, y) : rem(x % UInt, y)) % Int
function mod(x::Number, y::Number)
    r = rem(x, y)
    r != 0 && (r < 0) != (y < 0) ? r + y : r isa AbstractFloat ? copysign(r, oftype(r, y)) : r
end
mod(x::Unsigned, y::Int) = mod(Int(rem(x, y)), y)
mod(x::Int, y::Unsigned) = x < 0 && rem(x, y) != 0 ? (y + rem(x, y)) % UInt : rem(x, y) % UInt
mod1(x::Number, y::Number) = (r = mod(x, y); r == 0 ? oftype(r, y) : r)
fld(x::Number, y::Number) = div(x - mod(x, y), y)
cld(x::Number, y::Number) = div(x - mod(x, -y), y)
divrem(x::Number, y::Number) = (div(x, y), rem(x, y))
function gcd(x::T, y::T) where {T<:Integer}
    while y != 0
        x, y = y, rem(x, y)
    end
    abs(x)
end
lcm(x::Integer, y::Integer) = x == 0 ? x : abs(x * div(y, gcd(x, y)))
function isqrt(x::Integer)
    root = trunc(typeof(x), sqrt(x))
    root * root <= x ? root : root - one(x)
end
factorial(n::Int) = 0 <= n <= 20 ? prod(1:n) : error("factorial needs a number from 0 to 20")
function (^)(x::Integer, n::Integer)
    n < 0 && abs(x) != 1 && error("DomainError: an integer cannot be raised to a negative power")
    result, n = one(x), abs(n)
    while n > 0
        isodd(n) && (result *= x)
        x *= x
        n >>= 1
    end
    result
end
(<<)(x::Integer, n::Integer) = n < 0 ? _shift_right(x, -Int(n)) : _shift_left(x, Int(n))
(>>)(x::Integer, n::Integer) = n < 0 ? _shift_left(x, -Int(n)) : _shift_right(x, Int(n))
(>>>)(x::Integer, n::Integer) = n < 0 ? _shift_left(x, -Int(n)) : _shift_zeros(x, Int(n))
_tolerance(::Type{T}) where {T} = T <: AbstractFloat ? sqrt(eps(T)) : 0
isapprox(x, y) = isapprox(x, y; atol=0, rtol=max(_tolerance(eltype(x)), _tolerance(eltype(y))))
isapprox(x, y; atol) = atol > 0 ? isapprox(x, y; atol, rtol=0) : isapprox(x, y)
isapprox(x, y; rtol) = isapprox(x, y; atol=0, rtol)
isapprox(x, y; atol, rtol) = x == y || (isfinite(norm(x - y)) && norm(x - y) <= max(atol, rtol * max(norm(x), norm(y))))
time() = _ccall("rtclock")
time_ns() = trunc(UInt, time() * 1e9)
nthreads() = 1

# Equality

(==)(x, y) = x === y
(!=)(x, y) = !(x == y)
(==)(x::AbstractArray, y::AbstractArray) = size(x) == size(y) && all(k -> x[k] == y[k], 1:length(x))
(==)(x::Tuple, y::Tuple) = length(x) == length(y) && all(k -> x[k] == y[k], 1:length(x))
in(x, values) = any(value -> value == x, values)
in(x::Integer, range::UnitRange) = _start(range) <= x <= _stop(range)

# Making arrays

similar(a::AbstractArray) = similar(a, eltype(a), size(a))
similar(a::AbstractArray, ::Type{T}) where {T} = similar(a, T, size(a))
similar(a::AbstractArray, extents::Integer...) = similar(a, eltype(a), extents)
similar(a::AbstractArray, extents::Tuple) = similar(a, eltype(a), extents)
similar(::AbstractArray, ::Type{T}, extents::Integer...) where {T} = Array{T}(undef, extents)
similar(::AbstractArray, ::Type{T}, extents::Tuple) where {T} = Array{T}(undef, extents)
_extents(given) = length(given) == 1 && given[1] isa Tuple ? given[1] : given
fill(x, extents...) = fill!(Array{typeof(x)}(undef, _extents(extents)), x)
zeros(extents...) = fill(0.0, _extents(extents))
zeros(::Type{T}, extents...) where {T} = fill(T(0), _extents(extents))
ones(extents...) = fill(1.0, _extents(extents))
ones(::Type{T}, extents...) where {T} = fill(T(1), _extents(extents))
trues(extents...) = fill(true, _extents(extents))
falses(extents...) = fill(false, _extents(extents))
function fill!(a::Array, x)
    for k in 1:length(a)
        a[k] = x
    end
    a
end
function copyto!(target::Array, source)
    length(target) < length(source) && error("BoundsError: the target of a copy is too short")
    for k in 1:length(source)
        target[k] = source[k]
    end
    target
end
copy(a::Array) = collect(a)
deepcopy(a::Array) = collect(a)
collect(values) = copyto!(Array{eltype(values)}(undef, _size(values)), values)
convert(::Type{Vector{T}}, a::Vector) where {T} = map(T, a)
convert(::Type{Matrix{T}}, a::Matrix) where {T} = map(T, a)
vec(a::Array) = _reshape(a, (length(a),))
function reshape(a::Array, given...)
    prod(_extents(given)) == length(a) && minimum(_extents(given)) >= 0 || error("DimensionMismatch: the new shape has another length")
    _reshape(a, _extents(given))
end
reverse(a::Vector) = a[end:-1:1]
reverse(range::AbstractRange) = last(range):-step(range):first(range)
permutedims(a::Matrix) = [a[j, i] for i in axes(a, 2), j in axes(a, 1)]
_from_rows(elements, rows, columns) = permutedims(_reshape(elements, (columns, rows)))
function map(f, values)
    result = Array{_result_type(f, eltype(values))}(undef, _size(values))
    for k in 1:length(values)
        result[k] = f(values[k])
    end
    result
end
function _tabulate(f, rows::AbstractVector, columns::AbstractVector)
    result = Array{_result_type(f, eltype(rows), eltype(columns))}(undef, length(rows), length(columns))
    for j in 1:length(columns), i in 1:length(rows)
        result[i, j] = f(rows[i], columns[j])
    end
    result
end

# Random numbers, from a generator that is not Julia's

rand() = _ccall("drand48")
rand(::Type{T}) where {T<:AbstractFloat} = min(T(rand()), 1 - eps(T) / 2)
rand(values::AbstractArray) = values[1+floor(Int, rand() * length(values))]
rand(extents::Integer...) = _drawn(rand, Float64, extents)
rand(source::Union{Type,AbstractArray}, extents::Integer...) = _drawn(rand, source, extents)
randn() = sqrt(-2 * log(1 - rand())) * cos(2pi * rand())
randn(::Type{T}) where {T<:AbstractFloat} = T(randn())
randn(extents::Integer...) = _drawn(randn, Float64, extents)
randn(source::Type, extents::Integer...) = _drawn(randn, source, extents)
_drawn(draw, source, extents) = map(_ -> draw(source), falses(extents))

# Indices and slices

size(a::AbstractArray, dimension::Integer) = dimension > ndims(a) ? 1 : size(a)[dimension]
_size(values::AbstractArray) = size(values)
_size(values::AbstractArray, dimension) = size(values, dimension)
_size(values::Tuple) = (length(values),)
axes(a::AbstractArray, dimension::Integer) = 1:size(a, dimension)
eachindex(values) = 1:length(values)
eachindex(a, b) = length(a) == length(b) ? eachindex(a) : error("DimensionMismatch: the arrays have different lengths")
eachindex(a, b, c) = eachindex(eachindex(a, b), c)
firstindex(values) = 1
lastindex(values) = length(values)
isempty(values) = length(values) == 0
first(values) = values[1]
first(range::AbstractRange) = _start(range)
last(values) = values[end]
last(range::AbstractRange) = _start(range) + (length(range) - 1) * step(range)
_axis(index::Union{Integer,AbstractRange,Vector{<:Signed}}, extent) = index isa Integer ? (index:index) : index
_axis(::Colon, extent) = 1:extent
getindex(a::Array, index::Union{Colon,AbstractRange,Vector{<:Signed}}) = map(k -> a[k], _axis(index, length(a)))
function getindex(a::Matrix, i, j)
    block = _tabulate((i, j) -> a[i, j], _axis(i, size(a, 1)), _axis(j, size(a, 2)))
    i isa Integer || j isa Integer ? vec(block) : block
end
setindex!(a::Array, values::AbstractArray, index) = _assign!(a, values, index)
setindex!(a::Matrix, values::AbstractArray, i, j) = _assign!(a, values, i, j)
_check_count(x, count) = x isa AbstractArray && length(x) != count && error("DimensionMismatch: the two sides have different sizes")
function _assign!(a::Array, x)
    x isa AbstractArray ? copyto!(a, _shape(a, x) == size(a) ? x : a) : fill!(a, x)
end
function _assign!(a::Array, x, index)
    places, x = _axis(index, length(a)), x isa Array ? copy(x) : x
    _check_count(x, length(places))
    for k in 1:length(places)
        a[places[k]] = _at(x, k)
    end
    a
end
function _assign!(a::Matrix, x, i, j)
    rows, columns, x = _axis(i, size(a, 1)), _axis(j, size(a, 2)), x isa Array ? copy(x) : x
    _check_count(x, length(rows) * length(columns))
    for column in 1:length(columns), row in 1:length(rows)
        a[rows[row], columns[column]] = _at(x, row + (column - 1) * length(rows))
    end
    a
end

# Broadcasting, of numbers and of arrays that have one shape

_at(x::Number, k) = x
_at(a::AbstractArray, k) = a[k]
_shape(x::Number, y::Number) = x
_shape(a::AbstractArray, ::Number) = size(a)
_shape(::Number, a::AbstractArray) = size(a)
function _shape(a::AbstractArray, b::AbstractArray)
    size(a) == size(b) || error("DimensionMismatch: Terrace broadcasts only over arrays of one shape, not ", size(a), " and ", size(b))
    size(a)
end
broadcast(f, x) = x isa AbstractArray ? map(f, x) : f(x)
function broadcast(f, x, y)
    x isa Number && y isa Number && return f(x, y)
    result = Array{_result_type(f, eltype(x), eltype(y))}(undef, _shape(x, y))
    for k in 1:length(result)
        result[k] = f(_at(x, k), _at(y, k))
    end
    result
end
function broadcast(f, x, y, z)
    places = broadcast((_, _) -> 0, broadcast((_, _) -> 0, x, y), z)
    places isa Number ? f(x, y, z) : reshape(map(k -> f(_at(x, k), _at(y, k), _at(z, k)), eachindex(places)), size(places))
end
(+)(a::AbstractArray, b::AbstractArray) = a .+ b
(-)(a::AbstractArray, b::AbstractArray) = a .- b
(-)(a::Array) = map(-, a)
(*)(x::Number, a::Array) = x .* a
(*)(a::Array, x::Number) = a .* x
(/)(a::Array, x::Number) = a ./ x
(*)(x::AbstractString, y::AbstractString) = string(x, y)

# Reductions, from first to last

_widened(x::Number) = x isa Unsigned ? UInt(x) : x isa Integer ? Int(x) : x
function _fold(operator, f, values, result)
    for value in values
        result = operator(result, f(value))
    end
    result
end
_nonempty(values) = isempty(values) ? error("ArgumentError: reducing over an empty collection is not allowed") : values
sum(f, values) = _fold(+, f, values, _widened(zero(_result_type(f, eltype(values)))))
prod(f, values) = _fold(*, f, values, _widened(one(_result_type(f, eltype(values)))))
maximum(f, values) = _fold(max, f, _nonempty(values), typemin(_result_type(f, eltype(values))))
minimum(f, values) = _fold(min, f, _nonempty(values), typemax(_result_type(f, eltype(values))))
count(f, values) = sum(value -> f(value) ? 1 : 0, values)
mean(f, values) = sum(f, values) / length(values)
function any(f, values)
    for value in values
        f(value) && return true
    end
    false
end
all(f, values) = !any(value -> !f(value), values)
sum(values) = sum(identity, values)
prod(values) = prod(identity, values)
maximum(values) = maximum(identity, values)
minimum(values) = minimum(identity, values)
count(values) = count(identity, values)
mean(values) = mean(identity, values)
any(values) = any(identity, values)
all(values) = all(identity, values)
extrema(values) = (minimum(values), maximum(values))
function _position(value, values)
    for k in 1:length(values)
        values[k] === value && return k
    end
    length(values)
end
argmax(values::AbstractVector) = _position(maximum(values), values)
argmin(values::AbstractVector) = _position(minimum(values), values)
dot(a::AbstractArray, b::AbstractArray) = sum(k -> a[k] * b[k], eachindex(a, b))
norm(x::Number) = abs(float(x))
norm(a::AbstractArray) = sqrt(sum(x -> abs2(float(x)), a))
(*)(a::Matrix, x::Vector) = vec(a * reshape(x, length(x), 1))
function (*)(a::Matrix, b::Matrix)
    size(a, 2) == size(b, 1) || error("DimensionMismatch: the matrices have the sizes ", size(a), " and ", size(b))
    c = zeros(typeof(_widened(false) + zero(eltype(a)) * zero(eltype(b))), size(a, 1), size(b, 2))
    for j in 1:size(b, 2), k in 1:size(a, 2), i in 1:size(a, 1)
        c[i, j] += a[i, k] * b[k, j]
    end
    c
end

# Printing and errors

throw(problem::String) = error(problem)
ArgumentError(message) = "ArgumentError: $message"
DimensionMismatch(message) = "DimensionMismatch: $message"
ErrorException(message) = message
_show_named(name, x) = (print(name, " = "); _show(x); println())
_show(text::String) = print("\"", text, "\"")
_show(range::UnitRange) = print(first(range), ":", last(range))
_show(range::StepRange) = print(first(range), ":", step(range), ":", last(range))
function _show(values::Tuple)
    print("(")
    for k in 1:length(values)
        k > 1 && print(", ")
        _show(values[k])
    end
    print(length(values) == 1 ? ",)" : ")")
end
function _show(a::Union{Vector,Matrix})
    a isa Matrix && isempty(a) && return print(typeof(a), "(undef, ", size(a, 1), ", ", size(a, 2), ")")
    (eltype(a) <: Union{Int,Float64} && !isempty(a)) || print(eltype(a))
    print("[")
    for i in 1:size(a, 1), j in 1:size(a, 2)
        j > 1 ? print(" ") : i > 1 && print(a isa Vector ? ", " : "; ")
        _show_element(a[i+(j-1)*size(a, 1)])
    end
    print(a isa Matrix && size(a, 2) == 1 ? ";;]" : "]")
end
