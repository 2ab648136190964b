program p
  end do ! error: this statement does not belong to any open construct
end program
