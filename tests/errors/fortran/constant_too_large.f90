integer, parameter :: a(100000000) = [(i, i = 1, 100000000)] ! error: more than 4194304 elements
end
