// All shortest paths, an edit distance, a knapsack, and Gauss-Seidel relaxation.
#include <stdio.h>

enum { NODES = 400, LETTERS = 4000, CAPACITY = 20000, GRID = 300 };

static int distance[NODES][NODES], rows[2][LETTERS + 1], best[CAPACITY + 1];
static char first[LETTERS], second[LETTERS];
static double grid[GRID][GRID];

static int least(int a, int b) { return a < b ? a : b; }

static long long shortest_paths(int round) {
  for (int i = 0; i < NODES; i++)
    for (int j = 0; j < NODES; j++) distance[i][j] = (i + j) % 13 ? 999 : (i * j + round) % 29 + 1;
  for (int k = 0; k < NODES; k++)
    for (int i = 0; i < NODES; i++)
      for (int j = 0; j < NODES; j++) distance[i][j] = least(distance[i][j], distance[i][k] + distance[k][j]);
  long long sum = 0;
  for (int i = 0; i < NODES; i++)
    for (int j = 0; j < NODES; j++) sum += distance[i][j];
  return sum;
}

static int edit_distance(int round) {
  for (int i = 0; i < LETTERS; i++) first[i] = "acgt"[i * i / 7 % 4], second[i] = "acgt"[(i * 5 + round) / 3 % 4];
  for (int j = 0; j <= LETTERS; j++) rows[0][j] = j;
  for (int i = 1; i <= LETTERS; i++) {
    int *row = rows[i % 2], *above = rows[1 - i % 2];
    row[0] = i;
    for (int j = 1; j <= LETTERS; j++)
      row[j] = least(least(above[j], row[j - 1]) + 1, above[j - 1] + (first[i - 1] != second[j - 1]));
  }
  return rows[LETTERS % 2][LETTERS];
}

static int knapsack(int round) {
  for (int room = 0; room <= CAPACITY; room++) best[room] = 0;
  for (int item = 0; item < 1500; item++) {
    int weight = 20 + item * 37 % 200, worth = (item * 91 + round) % 300;
    for (int room = CAPACITY; room >= weight; room--)
      if (best[room - weight] + worth > best[room]) best[room] = best[room - weight] + worth;
  }
  return best[CAPACITY];
}

static double relax(void) {
  for (int i = 0; i < GRID; i++) grid[0][i] = grid[i][0] = i % 9;
  for (int step = 0; step < 60; step++)
    for (int i = 1; i < GRID - 1; i++)
      for (int j = 1; j < GRID - 1; j++)
        grid[i][j] = (grid[i - 1][j] + grid[i][j - 1] + grid[i][j + 1] + grid[i + 1][j]) / 4;
  return grid[5][7];
}

int main(void) {
  for (int round = 0; round < 3; round++) {
    long long paths = shortest_paths(round);
    int edits = edit_distance(round), worth = knapsack(round);
    printf("%lld %d %d %.6f\n", paths, edits, worth, relax());
  }
}
