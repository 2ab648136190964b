! The Mandelbrot set, written to a picture file
program mandelbrot_picture
  implicit none
  integer, parameter :: width = 360, height = 260, most = 60
  integer :: steps(width, height), i, j, unit

  do concurrent (j = 1:height, i = 1:width)
    steps(i, j) = escape_time(cmplx(-2.2 + 3.0*i/width, -1.1 + 2.2*j/height))
  end do

  open (newunit=unit, file='mandelbrot.ppm', status='replace')
  write (unit, '(a, /, i0, 1x, i0, /, i0)') 'P3', width, height, 255
  write (unit, '(3i4)') ((colour(steps(i, j)), i = 1, width), j = 1, height)
  close (unit)
  print '(a, i0, a)', 'Wrote mandelbrot.ppm; ', nint(100.0*count(steps == most)/size(steps)), '% of it is in the set.'

contains

  pure integer function escape_time(c) result(n)
    complex, intent(in) :: c
    complex :: z
    z = 0
    do n = 0, most - 1
      z = z*z + c
      if (z%re**2 + z%im**2 > 4) return
    end do
  end function escape_time

  pure function colour(n) result(rgb)
    integer, intent(in) :: n
    integer :: rgb(3)
    real :: t
    t = real(n)/most
    rgb = nint(255*[9*(1 - t)*t**3, 15*(1 - t)**2*t**2, 8.5*(1 - t)**3*t])
  end function colour

end program mandelbrot_picture
