// A program may define the library's names. Its allocator serves the library too; its other functions do not.
int printf(const char *format, ...);
char *strdup(const char *text);
int puts(const char *text);

static _Alignas(16) char arena[1 << 16];
static unsigned long used;

void *malloc(unsigned long size) {
    used += (size + 15) / 16 * 16;
    return arena + used - (size + 15) / 16 * 16;
}

void free(void *block) {}

int write(int value) { return value + 1; }

double sin = 2.5;

int main(void) {
    char *volatile text = "copied";
    char *copy = strdup(text);
    puts(copy);
    printf("%d %d %.1f\n", copy >= arena && copy < arena + sizeof arena, write(1), sin);
}
