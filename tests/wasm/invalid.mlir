wasmssa.func @stray() {
  wasmssa.br 3 // error: the label 3 is not in scope
}

// -----

wasmssa.func @short() -> i32 {
  %0 = wasmssa.block {
    wasmssa.br 0 // error: does not pass what the label 0 takes
  } label 0 -> i32
  wasmssa.return %0 : i32
}

// -----

wasmssa.func @root(%0: i32) -> i32 {
  %1 = wasmssa.sqrt %0 : i32 // error: cannot take this type
  wasmssa.return %1 : i32
}

// -----

wasmssa.func @foreign() { // error: cannot hold 'arith.constant'
  %0 = arith.constant 1 : i32
  wasmssa.return
}

// -----

wasmstack.func @mixed : () -> i32 {
  wasmstack.const 1 : i32
  wasmstack.const 2.0 : f64
  wasmstack.add i32 // error: type mismatch
}

// -----

wasmstack.func @lost : () -> () {
  wasmstack.call @nowhere // error: @nowhere is not a declared function
}

// -----

wasmstack.func @far : () -> () {
  wasmstack.local_get 7 // error: unknown local 7
}

// -----

wasmstack.data @table {size = 2, value = "abc"} // error: lie outside its size
