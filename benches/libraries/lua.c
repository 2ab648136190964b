// Lua at work: calls, tables, sorting, strings and garbage.
#include "lauxlib.h"
#include "lualib.h"

static const char script[] =
    "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end\n"
    "local function tree(depth) return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)} end\n"
    "local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end\n"
    "local numbers, seed, nodes, words, counts, area = {}, 7, 0, {}, {}, 0.0\n"
    "for i = 1, 150000 do seed = seed * 48271 % 2147483647; numbers[i] = seed end\n"
    "table.sort(numbers)\n"
    "for _ = 1, 12 do nodes = nodes + size(tree(14)) end\n"
    "for i, number in ipairs(numbers) do words[i] = string.format('w%x', number % 5000) end\n"
    "for word in table.concat(words, ' '):gmatch('%w+') do counts[word] = (counts[word] or 0) + 1 end\n"
    "for i = 1, 4000000 do area = area + 4 / (1 + (i / 4000000) ^ 2) end\n"
    "print(fib(31), numbers[75000], nodes, counts.w2a, string.format('%.5f', area / 4000000))\n";

int main(void) {
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  return luaL_dostring(state, script);
}
