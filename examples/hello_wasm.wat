;; Hello from WebAssembly, lifted to native code
(module
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1)
  (data (i32.const 16) "Hello, WebAssembly!\n")

  ;; Writes the end of the greeting, from this offset on.
  (func $greet (param $from i32)
    (i32.store (i32.const 0) (i32.add (i32.const 16) (local.get $from)))
    (i32.store (i32.const 4) (i32.sub (i32.const 20) (local.get $from)))
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))

  (func $main (export "_start")
    (call $greet (i32.const 0))
    (call $greet (i32.const 10))))
