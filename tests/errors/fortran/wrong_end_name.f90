program first
end program second ! error: expected 'END PROGRAM first', found 'second'
