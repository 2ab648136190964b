subroutine s
end subroutine
subroutine s ! error: 's' is defined twice
end subroutine
