print *, reshape([1, 2, 3], [2, 2]) ! error: 'reshape' needs as many elements as SHAPE asks for
