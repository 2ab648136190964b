function f() ! warning: the result 'f' is never given a value
end function
