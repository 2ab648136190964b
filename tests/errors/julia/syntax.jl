struct Point # error: type definitions are not in the subset
    x::Float64
end
using Plots # error: packages such as Plots are not in the subset
function f(x)
    x + * 2 # error: expected an expression, found '*'
end
y = A' # error: adjoints are not in the subset
z = 1 // 2 # error: rational numbers are not in the subset
w = point.x # error: fields and modules are not in the subset
try # error: 'try' blocks are not in the subset
end
