print *, (1, 2) < (3, 4) ! error: the operator < does not apply to complex and complex
