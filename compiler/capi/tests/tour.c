// Regions, branches, walking, passes and errors.

#include <assert.h>
#include <string.h>
#include "terrace.h"

static TerraceModule *m;

static void expect_error(const char *part) {
  assert(terrace_error(m) && strstr(terrace_error(m), part));
  assert(!terrace_type(m, "i32").id);
  terrace_clear_error(m);
}

static TerraceValue constant(TerraceType type, int64_t number) {
  TerraceOp op = terrace_add_op(m, TERRACE_ARITH_CONSTANT, NULL, 0, &type, 1);
  terrace_set_attribute(m, op, "value", terrace_integer_attribute(m, type, number));
  return terrace_result(m, op, 0);
}

static int count(TerraceOp op, TerraceOpcode opcode) {
  TerraceOpInfo info = terrace_op_info(m, op);
  int found = info.opcode == opcode;
  for (size_t region = 0; region < info.region_count; region++) {
    TerraceBlock block;
    for (size_t index = 0; (block = terrace_block(m, op, region, index)).id; index++)
      for (TerraceOp inner = terrace_first_op(m, block); inner.id; inner = terrace_next_op(m, inner)) found += count(inner, opcode);
  }
  return found;
}

int main(void) {
  assert(!terrace_module_new("z80") && terrace_error(NULL) && !terrace_type(NULL, "i32").id);
  m = terrace_module_new("wasm32-wasi");
  TerraceType i32 = terrace_type(m, "i32"), grid = terrace_type(m, "memref<?x3xf64>");
  TerraceTypeInfo info = terrace_type_info(m, grid), element = terrace_type_info(m, terrace_type_part(m, grid, 0));
  assert(info.kind == TERRACE_TYPE_KIND_MEMREF && info.rank == 2 && terrace_type_extent(m, grid, 0) == -1);
  assert(element.kind == TERRACE_TYPE_KIND_FLOAT && element.bits == 64 && !strcmp(terrace_type_text(m, i32), "i32"));

  // The sum of 1 to 9, which a branch passes to the return.
  terrace_set_source(m, "sum.toy", "sum\nloop\n");
  terrace_set_location(m, 4, 8);
  TerraceBlock entry = terrace_add_function(m, "main", terrace_function_type(m, NULL, 0, &i32, 1));
  TerraceValue one = constant(i32, 1), bounds[] = {one, constant(i32, 10), one, constant(i32, 0)};
  TerraceOp loop = terrace_add_op(m, TERRACE_SCF_FOR, bounds, 4, &i32, 1);
  TerraceValue total = terrace_result(m, loop, 0);
  TerraceBlock last = terrace_add_block(m, &i32, 1), body = terrace_add_region(m, loop, (TerraceType[]){i32, i32}, 2);
  terrace_add_successor(m, terrace_add_op(m, TERRACE_CF_BR, NULL, 0, NULL, 0), last, &total, 1);
  terrace_append_to(m, last);
  terrace_add_op(m, TERRACE_FUNC_RETURN, (TerraceValue[]){terrace_argument(m, last, 0)}, 1, NULL, 0);
  terrace_append_to(m, body);
  TerraceValue terms[] = {terrace_argument(m, body, 0), terrace_argument(m, body, 1)};
  TerraceValue sum = terrace_result(m, terrace_add_op(m, TERRACE_ARITH_ADDI, terms, 2, &i32, 1), 0);
  assert(!terrace_emit(m, "wat", NULL));
  expect_error("sum.toy:2");
  terrace_add_op(m, TERRACE_SCF_YIELD, &sum, 1, NULL, 0);

  TerraceOp first = terrace_first_op(m, entry), function = terrace_item(m, 0);
  assert(terrace_defining_op(m, terrace_operand(m, loop, 0)).id == first.id && terrace_op_info(m, loop).line == 2);
  assert(terrace_attribute_integer(m, terrace_op_attribute(m, first, "value")) == 1);
  assert(!strcmp(terrace_attribute_name(m, terrace_op_attribute(m, function, "sym_name")), "main"));
  assert(terrace_successor(m, terrace_next_op(m, loop), 0).id == last.id && terrace_value_type(m, sum).id == i32.id);
  assert(count(function, TERRACE_SCF_FOR) == 1 && !terrace_item(m, 1).id && !strcmp(terrace_op_name(m, loop), "scf.for"));
  assert(strstr(terrace_emit(m, "wat", NULL), "i32.add"));

  assert(terrace_run_passes(m, "--convert-scf-to-cf --cse"));
  assert(count(terrace_item(m, 0), TERRACE_SCF_FOR) == 0 && count(terrace_item(m, 0), TERRACE_CF_COND_BR) > 0);
  terrace_op_info(m, loop);
  expect_error("earlier handles");
  terrace_run_passes(m, "--polish");
  expect_error("polish");
  terrace_type(m, "memref<");
  expect_error("memref<");
  terrace_parse(m, "bad.f90", "print *, (\nend");
  expect_error("bad.f90:1");
  terrace_emit(m, "asm", NULL);
  expect_error("no stage 'asm'");
  terrace_append_to(m, terrace_block(m, terrace_item(m, 0), 0, 0));
  terrace_add_op(m, 0xfefe, NULL, 0, NULL, 0);
  expect_error("no opcode");
  assert(!memcmp(terrace_emit(m, "executable", NULL), "\0asm", 4));
  terrace_module_free(m);
}
