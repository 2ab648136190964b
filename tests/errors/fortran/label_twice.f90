10 continue
10 continue ! error: label 10 is defined twice
