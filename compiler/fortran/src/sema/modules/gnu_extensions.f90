! GNU intrinsics that need statements of their own. A program sees these names without a USE.
module gnu_extensions
  implicit none
  private
  public :: etime, dtime, secnds, time, time8, mclock, idate, itime, fdate, unlink

  interface etime
    procedure etime_function, etime_subroutine
  end interface
  interface dtime
    procedure dtime_function, dtime_subroutine
  end interface
  interface fdate
    procedure fdate_function, fdate_subroutine
  end interface

contains

  real function etime_function(values) result(total)
    real, intent(out) :: values(:)
    call cpu_time(total)
    values(1:2) = [total, 0.0]
  end function

  subroutine etime_subroutine(values, time)
    real, intent(out) :: values(:), time
    time = etime_function(values)
  end subroutine

  real function dtime_function(values) result(elapsed)
    real, intent(out) :: values(:)
    real, save :: before = 0
    elapsed = etime_function(values) - before
    before = before + elapsed
    values(1) = elapsed
  end function

  subroutine dtime_subroutine(values, time)
    real, intent(out) :: values(:), time
    time = dtime_function(values)
  end subroutine

  real function secnds(x)
    real, intent(in) :: x
    integer :: now(8)
    call date_and_time(values=now)
    secnds = modulo(3600*now(5) + 60*now(6) + now(7) + now(8)/1000.0 - x, 86400.0)
  end function

  ! Days since 1970, counting years from March so that a leap day comes last.
  integer function day_number(now)
    integer, intent(in) :: now(8)
    integer :: year
    year = now(1) - merge(1, 0, now(2) < 3)
    day_number = 365*year + year/4 - year/100 + year/400 + (153*mod(now(2) + 9, 12) + 2)/5 + now(3) - 719469
  end function

  integer(8) function time8()
    integer :: now(8)
    call date_and_time(values=now)
    time8 = 86400_8*day_number(now) + 3600*now(5) + 60*(now(6) - now(4)) + now(7)
  end function

  integer function time()
    time = int(time8())
  end function

  integer function mclock()
    mclock = int(1d6*second())
  end function

  subroutine idate(values)
    integer, intent(out) :: values(:)
    integer :: now(8)
    call date_and_time(values=now)
    values(1:3) = now(3:1:-1)
  end subroutine

  subroutine itime(values)
    integer, intent(out) :: values(:)
    integer :: now(8)
    call date_and_time(values=now)
    values(1:3) = now(5:7)
  end subroutine

  character(len=24) function fdate_function() result(date)
    character(len=*), parameter :: days = 'ThuFriSatSunMonTueWed', months = 'JanFebMarAprMayJunJulAugSepOctNovDec'
    integer :: now(8), day
    call date_and_time(values=now)
    day = modulo(day_number(now), 7)
    write (date, '(a, 1x, a, i3, 1x, 2(i2.2, ":"), i2.2, i5)') days(3*day + 1:3*day + 3), &
      months(3*now(2) - 2:3*now(2)), now(3), now(5:7), now(1)
  end function

  subroutine fdate_subroutine(date)
    character(len=*), intent(out) :: date
    date = fdate_function()
  end subroutine

  subroutine unlink(path, status)
    character(len=*), intent(in) :: path
    integer, intent(out), optional :: status
    integer :: unit, outcome
    open (newunit=unit, file=path, status='old', iostat=outcome)
    if (outcome == 0) close (unit, status='delete', iostat=outcome)
    if (present(status)) status = outcome
  end subroutine
end module
