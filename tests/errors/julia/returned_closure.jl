keep(f) = f
function main()
    x = 1
    g = keep(y -> x + y) # error: return a closure of their caller's local variables
    x = 10
    println(g(1))
end
main()
