// terrace opt --affine-loop-fusion --affine-loop-tile=tile-size=8; opt -pass-pipeline=builtin.module(func.func(affine-loop-unroll{unroll-factor=2},canonicalize))

func.func @joined(%a: memref<20xf32>, %b: memref<20xf32>, %x: f32) {
  affine.for %i = 0 to 19 {
    affine.store %x, %a[%i + 1] : memref<20xf32>
  }
  affine.for %i = 0 to 19 {
    %behind = affine.load %a[%i] : memref<20xf32>
    affine.store %behind, %b[%i] : memref<20xf32>
  }
  return
}

func.func @only_the_outer_loop_is_tiled(%m: memref<16x16xf32>) {
  affine.for %i = 1 to 9 {
    affine.for %j = 0 to 2 {
      %above = affine.load %m[%i - 1, %j + 1] : memref<16x16xf32>
      affine.store %above, %m[%i, %j] : memref<16x16xf32>
    }
  }
  return
}
