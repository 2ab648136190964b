call s(1.0) ! warning: 's' takes 2 argument(s), but gets 1 here
end
subroutine s(x, y)
end subroutine
