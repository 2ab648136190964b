i = int(b'102') ! error: this is not a number in base 2
