# Untyped loops that become kernels: GEMM, a stencil and a norm
function gemm!(C, A, B)
    for j in 1:size(B, 2), i in 1:size(A, 1)
        total = zero(eltype(C))
        for k in 1:size(A, 2)
            total += A[i, k] * B[k, j]
        end
        C[i, j] = total
    end
    return C
end

function jacobi!(new, old)
    rows, columns = size(old)
    for j in 2:columns-1
        for i in 2:rows-1
            new[i, j] = (old[i-1, j] + old[i+1, j] + old[i, j-1] + old[i, j+1]) / 4
        end
    end
end

function largest(x)
    most = zero(eltype(x))
    for i in eachindex(x)
        most = max(most, abs(x[i]))
    end
    return most
end

# Each function is compiled once for Float64, and once for Float32.
function main(T, n)
    A = T[(i + 2j) % 7 - 3 for i in 1:n, j in 1:n]
    old, new = gemm!(zeros(T, n, n), A, A), zeros(T, n, n)
    for _ in 1:10
        jacobi!(new, old)
        old, new = new, old
    end
    println(T, ": the largest is ", largest(old), ", and the middle starts ", old[n÷2, 2:4])
end

main(Float64, 96)
main(Float32, 96)
