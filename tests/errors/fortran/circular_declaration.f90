integer :: a(size(a)) ! error: the declaration of 'a' depends on itself
