select case (n)
case ('a') ! error: this case is character, but the selector is integer
end select
