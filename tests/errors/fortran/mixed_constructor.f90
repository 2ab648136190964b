print *, [1, 2.0] ! error: this array constructor mixes integer and real
