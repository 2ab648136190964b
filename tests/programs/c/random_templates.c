// Seeded templates for scanf and strftime. Valid ones give a digest of their results; broken ones must only come back.
#include <stdio.h>
#include <string.h>
#include <time.h>

#define ROUNDS 3000
#define PICK(list) list[below(sizeof list / sizeof *list)]

static unsigned state = 1, digest;

static unsigned below(unsigned limit) { return ((state = state * 1664525 + 1013904223) >> 8) % limit; }

static void absorb(const void *bytes, size_t count) {
  for (size_t i = 0; i < count; i++) digest = digest * 31 + ((const unsigned char *)bytes)[i];
}

static const char *directives[] = {"%d", "%3d", "%hhu", "%hd", "%lld", "%o", "%*d", "%s", "%2s", "%c", "%3c", "%n",
                                   "%[a-c1]", "%2[^, ]", "%[]x]", "%*[ ]", "%%", " ", ",", "a", "%f", "%lg"};
static const char *words[] = {"12", "-7", "+3", " ", "  \n", ",", "abc", "1.5", "%", "]", "0", "077 ", "2.5e3 "};
static const char *fields[] = {"%Y", "%m", "%d", "%e", "%j", "%a", "%B", "%U", "%V", "%G", "%I", "%p", "%F", "%c", "%%", "-"};
static const char scraps[] = "%%%%[]^-*0199hlLjzdixfacspnEO: \xff";

int main(void) {
  static union { char bytes[512]; double aligned; } places[4];
  for (int round = 0; round < ROUNDS; round++) {
    char template[64] = "", text[64] = "", written[40];
    time_t moment = below(1 << 24) * 120;
    for (int i = 0; i < 4; i++) strcat(template, PICK(directives)), strcat(text, PICK(words));
    memset(places, 0, sizeof places);
    int count = sscanf(text, template, places, places + 1, places + 2, places + 3);
    absorb(&count, sizeof count);
    for (int i = 0; i < count; i++) absorb(places + i, 16);
    template[0] = 0;
    for (int i = 0; i < 4; i++) strcat(template, PICK(fields));
    absorb(written, strftime(written, sizeof written, template, gmtime(&moment)));
    for (int i = 0; i < 8; i++) template[i] = PICK(scraps);
    template[8] = 0;
    sscanf(text, template, places, places + 1, places + 2, places + 3);
    strftime(written, sizeof written, template, gmtime(&moment));
  }
  printf("%u\n", digest);
}
