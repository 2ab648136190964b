call s(1) ! warning: the argument 'x' of 's' is real, but gets integer here
end
subroutine s(x)
end subroutine
