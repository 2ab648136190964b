print *, “hello” ! error: expected an expression
end
