program a
end program
program b ! error: this is a second main program
end program
