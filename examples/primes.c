// Primes, by the sieve of Eratosthenes
#include <stdbool.h>
#include <stdio.h>

#define LIMIT 1000000

static bool composite[LIMIT + 1];

int main(void) {
  int count = 0, milestone = 10;
  for (int n = 2; n <= LIMIT; n++) {
    if (!composite[n]) {
      count++;
      for (int multiple = 2 * n; multiple <= LIMIT; multiple += n) {
        composite[multiple] = true;
      }
    }
    if (n == milestone) {
      printf("%6d primes up to %d\n", count, n);
      milestone *= 10;
    }
  }
  return 0;
}
