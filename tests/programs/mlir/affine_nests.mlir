// Loops for the affine passes: some may be tiled or fused, and some must be left as they are.

func.func @product(%a: memref<6x6xi32>, %b: memref<6x6xi32>, %c: memref<6x6xi32>, %n: index) {
  %zero = arith.constant 0 : i32
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 6 {
      affine.store %zero, %c[%i, %j] : memref<6x6xi32>
    }
  }
  affine.for %i = 0 to %n {
    affine.for %j = 0 to 6 {
      affine.for %k = 0 to 6 {
        %x = affine.load %a[%i, %k] : memref<6x6xi32>
        %y = affine.load %b[%k, %j] : memref<6x6xi32>
        %old = affine.load %c[%i, %j] : memref<6x6xi32>
        %term = arith.muli %x, %y : i32
        %new = arith.addi %old, %term : i32
        affine.store %new, %c[%i, %j] : memref<6x6xi32>
      }
    }
  }
  return
}

// Each element needs one that is up and to the right, so the two loops cannot be tiled together.
func.func @skewed(%m: memref<6x6xi32>) {
  affine.for %i = 1 to 6 {
    affine.for %j = 0 to 5 {
      %above = affine.load %m[%i - 1, %j + 1] : memref<6x6xi32>
      %own = affine.load %m[%i, %j] : memref<6x6xi32>
      %sum = arith.addi %above, %own : i32
      affine.store %sum, %m[%i, %j] : memref<6x6xi32>
    }
  }
  return
}

// The second loop reads ahead of the first, so they cannot be fused.
func.func @ahead(%m: memref<6x6xi32>) {
  affine.for %i = 0 to 5 {
    %x = affine.load %m[%i, 0] : memref<6x6xi32>
    affine.store %x, %m[%i, 1] : memref<6x6xi32>
  }
  affine.for %i = 0 to 5 {
    %x = affine.load %m[%i + 1, 1] : memref<6x6xi32>
    affine.store %x, %m[%i, 2] : memref<6x6xi32>
  }
  return
}

func.func private @mix(%hash: i32, %x: i32) -> i32 {
  %c31 = arith.constant 31 : i32
  %scaled = arith.muli %hash, %c31 : i32
  %is_negative = arith.cmpi slt, %scaled, %x : i32
  cf.cond_br %is_negative, ^less, ^more
^less:
  %difference = arith.subi %scaled, %x : i32
  return %difference : i32
^more:
  %sum = arith.addi %scaled, %x : i32
  return %sum : i32
}

func.func @digest(%m: memref<6x6xi32>, %from: index, %to: index) {
  %zero = arith.constant 0 : i32
  %hash = affine.for %at = %from to %to step 2 iter_args(%so_far = %zero) -> i32 {
    %x = affine.load %m[%at floordiv 6, %at mod 6] : memref<6x6xi32>
    %next = func.call @mix(%so_far, %x) : (i32, i32) -> i32
    affine.yield %next : i32
  }
  vector.print %hash : i32
  return
}

memref.global "private" @a : memref<6x6xi32> = uninitialized
memref.global "private" @c : memref<6x6xi32> = dense<7>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c35 = arith.constant 35 : index
  %a = memref.get_global @a : memref<6x6xi32>
  %c = memref.get_global @c : memref<6x6xi32>
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to 6 {
      %place = affine.apply affine_map<(i, j) -> (i * 7 - j * 3)>(%i, %j)
      %value = arith.index_cast %place : index to i32
      affine.store %value, %a[%i, %j] : memref<6x6xi32>
    }
  }
  func.call @product(%a, %a, %c, %c5) : (memref<6x6xi32>, memref<6x6xi32>, memref<6x6xi32>, index) -> ()
  func.call @skewed(%c) : (memref<6x6xi32>) -> ()
  func.call @ahead(%c) : (memref<6x6xi32>) -> ()
  func.call @digest(%c, %c0, %c35) : (memref<6x6xi32>, index, index) -> ()
  func.call @digest(%c, %c5, %c35) : (memref<6x6xi32>, index, index) -> ()
  func.call @digest(%c, %c35, %c5) : (memref<6x6xi32>, index, index) -> ()
  return
}
