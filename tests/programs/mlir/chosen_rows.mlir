// Parts of a vector at positions that are known only at run time.
func.func @main() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %cube = arith.constant dense<[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]> : vector<2x2x2xi32>
  scf.for %i = %zero to %two step %one {
    %plane = vector.extract %cube[%i] : vector<2x2xi32> from vector<2x2x2xi32>
    %row = vector.extract %cube[1, %i] : vector<2xi32> from vector<2x2x2xi32>
    %number = vector.extract %cube[%i, 1, %i] : i32 from vector<2x2x2xi32>
    %with_row = vector.insert %row, %cube[0, %i] : vector<2xi32> into vector<2x2x2xi32>
    %with_both = vector.insert %number, %with_row[1, %i, 0] : i32 into vector<2x2x2xi32>
    vector.print %plane : vector<2x2xi32>
    vector.print %with_both : vector<2x2x2xi32>
  }
  return
}
