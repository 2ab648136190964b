end subroutine ! error: this END has nothing to close
