#error stop here ! error: stop here
