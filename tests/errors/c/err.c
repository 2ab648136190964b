#include <err.h>
#include <stdio.h>

int main(void) {
  if (!fopen("absent", "r")) err(3, "open %d", 1); // fails: program: open 1: No such file or directory
}
