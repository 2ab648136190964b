// Calls the functions of add.mlir in both of the forms that upstream gives them.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { double *allocated, *aligned; int64_t offset, sizes[2], strides[2]; } Doubles;
typedef struct { float *allocated, *aligned; int64_t offset, sizes[2], strides[2]; } Matrix;
typedef struct { float *allocated, *aligned; int64_t offset, size, stride; } Row;
typedef struct { Row row; int32_t count; } Column;

Doubles add(double *, double *, int64_t, int64_t, int64_t, int64_t, int64_t,
            double *, double *, int64_t, int64_t, int64_t, int64_t, int64_t);
void _mlir_ciface_double_column(Column *result, Matrix *matrix, int64_t column);
void report(int32_t whole, double real);

void _mlir_ciface_show_row(Row *row) {
  for (int64_t i = 0; i < row->size; i++) printf("%g ", row->aligned[row->offset + i * row->stride]);
  printf("\n");
}

int main(void) {
  double a[] = {1, 2, 3, 4}, b[] = {5, 6, 7, 8};
  Doubles sum = add(a, a, 0, 2, 2, 2, 1, b, b, 0, 2, 2, 2, 1);
  for (int64_t i = 0; i < sum.sizes[0]; i++) {
    for (int64_t j = 0; j < sum.sizes[1]; j++) printf("%g ", sum.aligned[i * sum.strides[0] + j * sum.strides[1]]);
    printf("\n");
  }
  free(sum.allocated);

  float numbers[] = {1, 2, 3, 4, 5, 6};
  Matrix matrix = {numbers, numbers, 0, {3, 2}, {2, 1}};
  Column column;
  _mlir_ciface_double_column(&column, &matrix, 1);
  _mlir_ciface_show_row(&column.row);
  free(column.row.allocated);
  report(column.count, 0.5);
  return 0;
}
