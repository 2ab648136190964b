# Black-Scholes and the kernels of LLaMA, in single precision, as plain loops.
using Printf

function normal(x)
    k = 1 / (1 + 0.2316419f0 * abs(x))
    tail = exp(-x^2 / 2) / sqrt(2f0 * π) * k * (0.31938153f0 + k * (-0.356563782f0 + k * (1.781477937f0 + k * (-1.821255978f0 + k * 1.330274429f0))))
    return x < 0 ? tail : 1 - tail
end

function black_scholes!(call, put, spot, strike, years, rate, volatility)
    @inbounds for i in eachindex(call)
        spread = volatility * sqrt(years[i])
        d1 = (log(spot[i] / strike[i]) + (rate + volatility^2 / 2) * years[i]) / spread
        discounted = strike[i] * exp(-rate * years[i])
        call[i] = spot[i] * normal(d1) - discounted * normal(d1 - spread)
        put[i] = call[i] + discounted - spot[i]
    end
end

function embed!(x, table, token, dim)
    for i in 1:dim
        x[i] = table[(token-1)*dim+i]
    end
end

function rmsnorm!(out::Vector{Float32}, x::Vector{Float32}, weight::Vector{Float32})
    squares = 0f0
    for i in 1:length(x)
        squares += x[i] * x[i]
    end
    scale = 1 / sqrt(squares / length(x) + 1f-5)
    for i in 1:length(x)
        out[i] = weight[i] * (scale * x[i])
    end
end

function matvec!(out, w, x)
    for row in 1:length(out)
        total = 0f0
        for column in 1:length(x)
            total += w[column, row] * x[column]
        end
        out[row] = total
    end
end

function rope!(x, position, half)
    for i in 1:half
        angle = position / 10000f0^(Float32(i - 1) / half)
        a, b = x[i], x[i+half]
        x[i] = a * cos(angle) - b * sin(angle)
        x[i+half] = a * sin(angle) + b * cos(angle)
    end
end

# A recurrence, which must stay as it is.
function running_sum!(x)
    for i in 2:length(x)
        x[i] += x[i-1]
    end
end

function main(n, dim)
    spot, call, put = Float32[80 + i % 41 for i in 1:n], zeros(Float32, n), zeros(Float32, n)
    black_scholes!(call, put, spot, fill(100f0, n), Float32[0.25 + i % 8 / 4 for i in 1:n], 0.03f0, 0.2f0)
    @printf("%.3f %.3f %.3f\n", call[1], call[end], put[n÷2])
    x, normed, out = zeros(Float32, dim), zeros(Float32, dim), zeros(Float32, dim)
    embed!(x, Float32[i % 13 - 6 for i in 1:3dim], 2, dim)
    rmsnorm!(normed, x, fill(0.5f0, dim))
    matvec!(out, Float32[(i * j % 5 - 2) / 16 for i in 1:dim, j in 1:dim], normed)
    rope!(out, 3, dim ÷ 2)
    running_sum!(out)
    @printf("%.3f %.3f %.2f\n", normed[7], out[2], out[end])
end

main(5000, 256)
