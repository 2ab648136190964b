// Rescanning, quoting, pasting, variadic macros and conditionals.
#include <stdio.h>

#define QUOTE(...) #__VA_ARGS__
#define SHOW(...) puts(QUOTE(__VA_ARGS__))
#define GLUE(a, b) a##b
#define JOIN(a, b) GLUE(a, b)
#define NOTHING
#define ping pong ping
#define pong ping pong
#define twice(x) x * again
#define again(x) twice(x)
#define call(f) f(3)
#define list(first, ...) [first __VA_OPT__(, and __VA_ARGS__) ]
#define gnu(format, rest...) say(format, ##rest)
#define hashes # ## #
#define spl\
it 12\
34

#if -1 < 0u || defined missing || (0 && 1 / 0)
#error "an unsigned comparison, and an operand that is not evaluated"
#elif 'A' == 65 && defined(GLUE) && (1 ? 2 : 3) << 40 > 0xffffffff && !UNKNOWN
#define BRANCH "second"
#if 0
#bad directive, and don't mind the quote
#else
#define INNER "inner"
#endif
#else
#define BRANCH "third"
#endif

#define HEADER <string.h>
#include HEADER
#pragma push_macro("INNER")
#undef INNER
#pragma pop_macro("INNER")

int main(void) <%
  SHOW(ping, pong);
  SHOW(twice(2)(9));
  SHOW(call(twice), twice, twice NOTHING(1));
  SHOW(GLUE(,) GLUE(a,) GLUE(, b) GLUE(+, =) GLUE(1, e5) GLUE(NOTHING, x) JOIN(NOTHING, x));
  SHOW(list(1) list(1, 2, (3, 4)) list(1, NOTHING));
  SHOW(gnu("a") gnu("b", 1, 2));
  SHOW(  spaced   /* out */ "quo\"te\n" '\'' a hashes b);
  printf("%s %s %d %d %d\n", BRANCH, INNER, split, __LINE__, (int)strlen(__func__));
  SHOW(__COUNTER__ __COUNTER__);
#line 500 "elsewhere.c"
  printf("%s:%d\n", __FILE__, __LINE__);
%>
