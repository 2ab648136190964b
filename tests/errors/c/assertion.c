#include <assert.h>

int main(int count, char **arguments) {
  assert(count == 2); // fails: assertion.c:4: error: in main, the assertion 'count == 2' failed
}
