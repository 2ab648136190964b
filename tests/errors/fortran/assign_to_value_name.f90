associate (x => 1 + 2)
  x = 4 ! error: 'x' stands for a value that cannot be changed
end associate
