// Streams: every mode, mixed reading and writing, positions, errors, and the order of things at exit.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void first(void) { puts("registered first"); }
static void second(void) { puts("registered second"); }

int main(void) {
    atexit(first);
    atexit(second);
    char line[32];
    FILE *file = fopen("notes.txt", "w");
    fprintf(file, "alpha\nbeta\n");
    printf("%ld %d\n", ftell(file), fgetc(file));
    fclose(file);
    file = fopen("notes.txt", "a");
    fputs("gamma", file);
    printf("%ld\n", ftell(file));
    fclose(file);

    file = fopen("notes.txt", "r+");
    printf("%s", fgets(line, sizeof line, file));
    fseek(file, 0, SEEK_CUR);
    fputc('Z', file);
    rewind(file);
    while (fgets(line, 4, file)) printf("[%s]", line);
    printf("\n%d %d\n", feof(file) != 0, ferror(file) != 0);
    ungetc('!', file);
    printf("%d ", feof(file));
    printf("%c\n", getc(file));
    fseek(file, -3, SEEK_END);
    printf("%d\n", (int)fread(line, 2, 5, file));
    fclose(file);

    printf("%d\n", rename("notes.txt", "moved.txt"));
    file = fopen("notes.txt", "r");
    printf("%d %s\n", !file, strerror(errno));
    file = fopen("moved.txt", "wx");
    printf("%d %s\n", !file, strerror(errno));
    printf("%d\n", remove("moved.txt"));

    static int numbers[20000], again[20000];
    for (int i = 0; i < 20000; i++) numbers[i] = i * i;
    file = tmpfile();
    fwrite(numbers, sizeof *numbers, 3, file);
    fwrite(numbers + 3, sizeof *numbers, 19997, file);
    rewind(file);
    printf("%d ", (int)fread(again, sizeof *again, 20000, file));
    printf("%d %ld\n", memcmp(numbers, again, sizeof numbers), ftell(file));
    printf("%d %d\n", time(NULL) > 1700000000, clock() >= 0);
}
