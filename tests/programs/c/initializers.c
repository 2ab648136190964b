// The same initializers for static and automatic objects: designators, omitted braces, strings and addresses.
#include <stddef.h>
#include <stdio.h>

struct Point { int x, y; };
struct Shape {
  char name[6];
  struct Point corners[2];
  union { short code; struct { char low, high; }; };
  unsigned filled : 1, : 2;
  int layer : 5;
};

static int numbers[] = {10, 20, [5] = 60, 70, [1] = 21};
static int twice(int n) { return 2 * n; }
static struct { int *at; const char *text; int (*action)(int); struct Point *point; } links[] = {
    {&numbers[5] + 1, "literal" + 3, twice, &(struct Point){.y = 4}},
    [2].at = numbers,
};
static struct { int count; short items[]; } flexible = {3, {7, 8, 9}};

static void show(const struct Shape *s) {
  printf("%.6s (%d %d) (%d %d) %d %d %d\n", s->name, s->corners[0].x, s->corners[0].y, s->corners[1].x, s->corners[1].y,
         s->code, s->filled, s->layer);
}

#define CHECK(...) do { \
    static struct Shape fixed = __VA_ARGS__; \
    struct Shape automatic = __VA_ARGS__; \
    show(&fixed), show(&automatic); \
  } while (0)

int main(void) {
  CHECK({0});
  CHECK({"flat", 1, 2, 3, 4, 5, 1, -6});
  CHECK({"filled", {{1}, {2, 3}}, {9}});
  CHECK({.corners[0].y = 1, 2, 3, .high = 1, .name = {'a', 'b'}, .layer = 15});
  CHECK({.corners = {{1, 2}, {3, 4}}, .corners[0] = {.y = 9}, .name = {"brace"}});
  CHECK({.corners[0 ... 1] = {5, 6}});

  printf("%zu: %d %d %d\n", sizeof numbers / sizeof *numbers, numbers[1], numbers[2], numbers[6]);
  printf("%d %s %d %d %d %d\n", *links->at, links->text, links->action(4), links->point->y, !links[1].at, *links[2].at);
  printf("%d %zu %zu\n", flexible.items[2], sizeof flexible, offsetof(struct Shape, corners[1].y));

  for (int round = 0; round < 2; round++) {
    int table[40] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18};
    struct Point p = {round, 5}, pair[2] = {p, {p.y}};
    p = (struct Point){p.y, p.x};
    printf("%d %d %d %d %d %d\n", table[17]++, table[39]++, pair[0].y, pair[1].x, p.x, (int[]){4, 5, 6}[round]);
  }
  int next = 4, same[2][2] = {[0 ... 1][0 ... 1] = next++};
  printf("%d %d %d\n", same[0][0], same[1][1], next);
  char text[] = "é\0x" "yz";
  printf("%zu %zu %x %x\n", sizeof text, sizeof(u"a😀"), (unsigned)L"é"[0], (unsigned)U"\U0001F600"[0]);
}
