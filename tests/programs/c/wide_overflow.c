// Checked arithmetic into 128 bits.
#include <stdio.h>

int main(void) {
  unsigned long long most = -1;
  unsigned __int128 natural;
  __int128 whole;
  printf("%d %d ", __builtin_mul_overflow(most, most, &natural), __builtin_mul_overflow(most, most, &whole));
  printf("%d %d ", __builtin_mul_overflow(most, -2, &natural), __builtin_mul_overflow(most, -2, &whole));
  printf("%d %d\n", __builtin_sub_overflow(1u, most, &natural), __builtin_add_overflow(most, most, &whole));
}
