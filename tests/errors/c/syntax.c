// Each mistake is reported once, and parsing goes on after it.
int first(void) {
  int a = 1 // error: expected ';'
  int b = (a + ; // error: expected an expression, found ';'
  for (a = 0; a < ; a++) { b++; } // error: expected an expression
  a = 08; // error: '08' is not a valid number
  b = “quoted”; // error: cannot appear here
  else a++; // error: this 'else' has no 'if'
  return a @ b; // error: the character '@' cannot appear here
}

struct Point { int x, y; } // error: expected ';' or a name after this type
int second(void) { return 0; }
