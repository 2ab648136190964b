asr.program @p attributes {flags = #asr.flags<defined>, link_name = "MAIN__"} {
  asr.symtab {
    asr.variable @n() : !asr.integer<4>
  }
  asr.body {
    %0 = asr.var @m : !asr.integer<4> // error: needs a variable that is declared
    asr.assign(%0, %0)
  }
}
// -----
asr.program @p attributes {flags = #asr.flags<defined>, link_name = "MAIN__"} {
  asr.symtab {
    asr.variable @n() : !asr.integer<4>
  }
  asr.body {
    %0 = asr.var @n : !asr.integer<4>
    %1 = asr.constant(1.0 : f32) : !asr.real<4>
    asr.assign(%0, %1) // error: needs operands and regions that fit it
  }
}
// -----
asr.program @p attributes {flags = #asr.flags<defined>, link_name = "MAIN__"} {
  asr.symtab {
    asr.variable @n() : !asr.integer<4>
  }
  asr.body {
    %0 = asr.var @n : !asr.integer<4>
    %1 = asr.concat %0, %0 : !asr.integer<4> // error: needs operands and a result of types that fit it
    asr.assign(%0, %1)
  }
}
// -----
asr.program @p attributes {flags = #asr.flags<defined>, link_name = "MAIN__"} {
  asr.symtab {
    asr.variable @n() : !asr.integer<4>
  }
  asr.body {
    asr.goto 10 // error: needs a label that it can reach
  }
}
