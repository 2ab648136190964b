// Structured control flow, affine maps, memrefs with dynamic shapes, and the ops that are expanded.
#tiles = affine_map<(d0)[s0] -> (d0 floordiv 3 + s0, (d0 - 7) mod 4, d0 ceildiv 2)>
#band = affine_set<(d0, d1) : (d0 - d1 >= 0, d1 + 1 - d0 >= 0)>
!grid = memref<?x?xi32>
!view = memref<?x?xi32, strided<[?, ?], offset: ?>>

memref.global "private" @counter : memref<i64> = dense<40>

func.func private @corner(%grid: !view) -> (i32, index) {
  %c1 = arith.constant 1 : index
  %columns = memref.dim %grid, %c1 : !view
  %last = arith.subi %columns, %c1 : index
  %value = memref.load %grid[%c1, %last] : !view
  return %value, %columns : i32, index
}

func.func private @grids(%rows: index, %columns: index) {
  %grid = memref.alloc(%rows, %columns) {alignment = 64} : !grid
  %copy = memref.alloca(%rows, %columns) : !grid
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to %columns {
      %cell = affine.if #band(%i, %j) -> i32 {
        %one = arith.constant 1 : i32
        affine.yield %one : i32
      } else {
        %sum = affine.apply affine_map<(i, j) -> (i * 10 + j)>(%i, %j)
        %narrow = arith.index_cast %sum : index to i32
        affine.yield %narrow : i32
      }
      affine.store %cell, %grid[%i, symbol(%columns) - %j - 1] : !grid
    }
  }
  memref.copy %grid, %copy : !grid to !grid
  memref.dealloc %grid : !grid
  %view = memref.cast %copy : !grid to !view
  %pair:2 = func.call @corner(%view) : (!view) -> (i32, index)
  vector.print %pair#0 : i32
  vector.print %pair#1 : index
  affine.for %j = max affine_map<()[s0] -> (1, s0 - 9)>()[%columns] to min affine_map<()[s0] -> (s0, 4)>()[%columns] step 2 {
    %cell = affine.load %copy[2, %j] : !grid
    vector.print %cell : i32
  }
  return
}

func.func private @divisions(%a: i32, %b: i32) {
  %floor = arith.floordivsi %a, %b : i32
  %ceiling = arith.ceildivsi %a, %b : i32
  %unsigned = arith.ceildivui %a, %b : i32
  %low, %high = arith.mulsi_extended %a, %b : i32
  %sum, %carry = arith.addui_extended %a, %b : i32, i1
  %power = math.ipowi %a, %b : i32
  %base = arith.sitofp %a : i32 to f64
  %real = math.fpowi %base, %b : f64, i32
  vector.print %floor : i32 punctuation <comma>
  vector.print %ceiling : i32 punctuation <comma>
  vector.print %unsigned : i32 punctuation <comma>
  vector.print %high : i32 punctuation <comma>
  vector.print %carry : i1 punctuation <comma>
  vector.print %power : i32 punctuation <comma>
  vector.print %real : f64
  return
}

func.func private @halve(%n: index) -> index {
  %c2 = arith.constant 2 : index
  %half = arith.divui %n, %c2 : index
  return %half : index
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  func.call @grids(%c3, %c5) : (index, index) -> ()

  %minus_seven = arith.constant -7 : i32
  %three = arith.constant 3 : i32
  %minus_two = arith.constant -2 : i32
  func.call @divisions(%minus_seven, %three) : (i32, i32) -> ()
  func.call @divisions(%minus_seven, %minus_two) : (i32, i32) -> ()

  %least = affine.min #tiles(%c5)[%c3]
  %most = affine.max #tiles(%c5)[%c3]
  vector.print %least : index
  vector.print %most : index

  %step = func.constant @halve : (index) -> index
  %start = arith.constant 100 : index
  %count = scf.while (%n = %start, %trips = %c0) : (index, index) -> index {
    %more = arith.cmpi ne, %n, %c0 : index
    %next = scf.execute_region -> index {
      cf.cond_br %more, ^again, ^stop
    ^again:
      %half = func.call_indirect %step(%n) : (index) -> index
      scf.yield %half : index
    ^stop:
      scf.yield %trips : index
    }
    scf.condition(%more) %next : index
  } do {
  ^bb0(%n: index):
    scf.yield %n, %c5 : index, index
  }
  vector.print %count : index

  scf.for %i = %c0 to %c3 step %c1 {
    %word = scf.index_switch %i -> i32
    case 0 {
      scf.yield %three : i32
    }
    case 2 {
      scf.yield %minus_two : i32
    }
    default {
      scf.yield %minus_seven : i32
    }
    %counter = memref.get_global @counter : memref<i64>
    %old = memref.load %counter[] : memref<i64>
    %wide = arith.extsi %word : i32 to i64
    %new = arith.addi %old, %wide : i64
    memref.store %new, %counter[] : memref<i64>
    vector.print %new : i64
  }
  return
}
