// The llvm dialect as input: aggregates as values, initialised globals, variadic calls, and allocas in a loop.
!pair = !llvm.struct<(i32, array<2 x f64>)>

llvm.mlir.global private constant @format("%d %.1f %lld\0A\00")
llvm.mlir.global internal @table(dense<[[1, 2], [3, 4]]> : tensor<2x2xi16>) : !llvm.array<2 x array<2 x i16>>
llvm.mlir.global internal @cursor() : !llvm.struct<(i8, ptr)> {
  %empty = llvm.mlir.undef : !llvm.struct<(i8, ptr)>
  %table = llvm.mlir.addressof @table : !llvm.ptr
  %third = llvm.getelementptr %table[0, 1, 0] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<2 x array<2 x i16>>
  %whole = llvm.insertvalue %third, %empty[1] : !llvm.struct<(i8, ptr)>
  llvm.return %whole : !llvm.struct<(i8, ptr)>
}

llvm.func @printf(!llvm.ptr, ...) -> i32

llvm.func internal @bump(%pair: !pair) -> !pair {
  %x = llvm.extractvalue %pair[1, 1] : !pair
  %one = llvm.mlir.constant(1.5 : f64) : f64
  %sum = llvm.fadd %x, %one : f64
  %larger = llvm.intr.maxnum(%sum, %one) : (f64, f64) -> f64
  %result = llvm.insertvalue %larger, %pair[1, 1] : !pair
  llvm.return %result : !pair
}

llvm.func @main() -> i32 {
  %c0 = llvm.mlir.constant(0 : i64) : i64
  %c1 = llvm.mlir.constant(1 : i64) : i64
  %c3 = llvm.mlir.constant(3 : i64) : i64
  %zero = llvm.mlir.zero : !pair
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.br ^grow(%c0, %zero, %null : i64, !pair, !llvm.ptr)
^grow(%i: i64, %pair: !pair, %list: !llvm.ptr):
  // Each trip's node must be memory of its own.
  %node = llvm.alloca %c1 x !llvm.struct<(ptr, i64)> : (i64) -> !llvm.ptr
  %field = llvm.getelementptr inbounds %node[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(ptr, i64)>
  %next = llvm.add %i, %c1 overflow<nsw> : i64
  llvm.store %list, %node : !llvm.ptr, !llvm.ptr
  llvm.store %next, %field : i64, !llvm.ptr
  %bumped = llvm.call @bump(%pair) : (!pair) -> !pair
  %more = llvm.icmp "slt" %next, %c3 : i64
  llvm.cond_br %more, ^grow(%next, %bumped, %node : i64, !pair, !llvm.ptr), ^walk(%node : !llvm.ptr)
^walk(%at: !llvm.ptr):
  %cell = llvm.load %at : !llvm.ptr -> !llvm.struct<(ptr, i64)>
  %rest = llvm.extractvalue %cell[0] : !llvm.struct<(ptr, i64)>
  %number = llvm.extractvalue %cell[1] : !llvm.struct<(ptr, i64)>
  %cursor = llvm.mlir.addressof @cursor : !llvm.ptr
  %slot = llvm.getelementptr %cursor[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8, ptr)>
  %pointer = llvm.load %slot : !llvm.ptr -> !llvm.ptr
  %short = llvm.load volatile %pointer {alignment = 2 : i64} : !llvm.ptr -> i16
  %entry = llvm.sext %short : i16 to i32
  %real = llvm.extractvalue %bumped[1, 1] : !pair
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %written = llvm.call @printf(%format, %entry, %real, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32, f64, i64) -> i32
  llvm.switch %number : i64, ^walk(%rest : !llvm.ptr) [
    1: ^done
  ]
^done:
  %status = llvm.mlir.constant(0 : i32) : i32
  llvm.return %status : i32
}
