#include <stdio.h>
#include <stdlib.h>
#include "terrace.h"

int main(void) {
  TerraceModule *m = terrace_module_new(NULL);

  // int square(int n) { return n * n; }
  TerraceType i32 = terrace_type(m, "i32");
  TerraceBlock entry = terrace_add_function(m, "square", terrace_function_type(m, &i32, 1, &i32, 1));
  TerraceValue n = terrace_argument(m, entry, 0);
  TerraceOp product = terrace_add_op(m, TERRACE_ARITH_MULI, (TerraceValue[]){n, n}, 2, &i32, 1);
  TerraceValue result = terrace_result(m, product, 0);
  terrace_add_op(m, TERRACE_FUNC_RETURN, &result, 1, NULL, 0);

  // Its caller can be in any of Terrace's languages.
  terrace_parse(m, "main.c", "#include <stdio.h>\nint square(int);\nint main(void) { printf(\"%d\\n\", square(12)); }");
  terrace_set_options(m, TERRACE_OPTIMIZE);
  size_t size;
  const char *bytes = terrace_emit(m, "executable", &size);
  if (terrace_error(m)) return fprintf(stderr, "%s\n", terrace_error(m)), 1;

  FILE *file = fopen("square", "wb");
  fwrite(bytes, 1, size, file);
  fclose(file);
  terrace_module_free(m);
  return system("chmod +x square && ./square") != 0;
}
