function g(x)
    inner(y) = x + y
    x = 2 # error: changes to inner functions, or to variables that closures use, such as 'x', are not in the subset
end
function h(total)
    sum(k -> total += k, 1:3) # error: closures that assign an outer variable are not in the subset
end
total = 0
for i in 1:3
    total += i # warning: this makes a new local 'total' that hides the global one
end
break # error: this belongs inside a loop
