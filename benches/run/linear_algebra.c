// Two chained matrix products, a symmetric rank-k update, and matrix-vector products with a matrix and its transpose.
#include <stdio.h>
#include <stdlib.h>

enum { N = 300 };

static void multiply(int n, double c[n][n], double a[n][n], double b[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      c[i][j] = 0;
      for (int k = 0; k < n; k++) c[i][j] += a[i][k] * b[k][j];
    }
}

static void rank_update(int n, double *c, const double *a) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      double sum = 0.5 * c[i * n + j];
      for (int k = 0; k < n; k++) sum += a[i * n + k] * a[j * n + k];
      c[i * n + j] = sum;
    }
}

static void both_ways(size_t n, double a[n][n], const double *x, double *across, double *down) {
  for (size_t i = 0; i < n; i++) down[i] = 0;
  for (size_t i = 0; i < n; i++) {
    across[i] = 0;
    for (size_t j = 0; j < n; j++) across[i] += a[i][j] * x[j];
    for (size_t j = 0; j < n; j++) down[j] += a[i][j] * across[i];
  }
}

int main(void) {
  double(*a)[N] = malloc(sizeof(double[N][N])), (*b)[N] = malloc(sizeof(double[N][N]));
  double(*c)[N] = malloc(sizeof(double[N][N])), (*d)[N] = malloc(sizeof(double[N][N]));
  static double x[N], across[N], down[N];
  double total = 0;
  for (int round = 0; round < 5; round++) {
    for (int i = 0; i < N; i++) {
      x[i] = i % 5;
      for (int j = 0; j < N; j++) a[i][j] = (i * j + round) % 7, b[i][j] = (i + 2 * j) % 3;
    }
    multiply(N, c, a, b);
    multiply(N, d, c, b);
    rank_update(N, &d[0][0], &a[0][0]);
    for (int step = 0; step < 200; step++) {
      x[step] += 1;
      both_ways(N, a, x, across, down);
      total += down[step];
    }
    total += d[N - 1][round];
  }
  printf("%.1f\n", total);
  free(a), free(b), free(c), free(d);
}
