#define SIZE 1
#define SIZE 2 // warning: macro 'SIZE' is redefined
#define QUOTE(x) #y // error: '#' must be followed by a macro parameter
#if 1 / 0 // error: division by zero in '#if'
#endif
#endif // error: '#endif' has no matching '#if'
#inclde <stdio.h> // error: '#inclde' is not a preprocessor directive
#include "absent.h" // error: the header 'absent.h' was not found
