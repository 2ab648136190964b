function keep(f)
    global saved = f
    return 0
end
function main()
    x = 1
    keep(() -> x) # error: store or return a closure of their caller's local variables
    x = 2
    println(saved())
end
main()
