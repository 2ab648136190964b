integer :: a[*]
print *, lcobound(a) ! error: the intrinsic 'lcobound' is not supported
