// What is not supported is refused by name.
int _Complex z; // error: '_Complex' is only supported with floating types
_BitInt(7) small; // error: '_BitInt' is not supported yet
typedef int Lanes __attribute__((vector_size(12))); // error: a vector needs a power of two
int placed __attribute__((section("x"))); // error: the 'section' attribute is not supported yet

int main(void) {
  asm("nop"); // error: inline assembly is not supported
  int inner(void) { return 1; } // error: nested functions are not supported
  return __builtin_frame_address(0) != 0; // error: '__builtin_frame_address' is not supported yet
}
