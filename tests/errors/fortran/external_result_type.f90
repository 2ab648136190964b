print *, area(2) ! error: 'area' returns integer, but here its type is real
end
integer function area(n)
  area = n*n
end function
