goto 10 ! error: label 10 is inside a construct that cannot be entered by a jump
block
10 continue
end block
