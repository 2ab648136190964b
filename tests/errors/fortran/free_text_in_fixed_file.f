print *, 1 ! error: in fixed form, columns 1 to 5 hold only a statement label
end
