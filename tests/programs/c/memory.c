// The allocator, the memory and string functions at every small size and offset, sorting, and a large local array.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static unsigned hash;

static void absorb(const unsigned char *bytes, size_t size) {
    while (size--) hash = hash * 31 + *bytes++;
}

static int sign(int value) { return (value > 0) - (value < 0); }

static void moves(void) {
    static _Alignas(4096) unsigned char room[6000];
    for (int size = 0; size < 2600; size += size < 140 ? 1 : 409)
        for (int from = 0; from < 70; from += 9) {
            for (int i = 0; i < 2 * size + 160; i++) room[i] = i % 251 + 1;
            memmove(room + 33, room + from, size);
            memcpy(room + size + 80, room + from, size);
            hash += sign(memcmp(room + from, room + size + 80, size + 1));
            room[from + size] = 0;
            hash += strlen((char *)room + from) + !memchr(room + from, 90, size) + !strchr((char *)room + from, 77);
            memcpy(room + 4090 - size / 2, room + from, size + 1);
            room[4090] += from % 2;
            hash += sign(strcmp((char *)room + from, (char *)room + 4090 - size / 2));
            absorb(room, 2 * size + 160);
            memset(room + from, size, size);
            absorb(room, size + 80);
        }
    printf("moves %u\n", hash);
}

static void blocks(void) {
    unsigned char *held[200] = {0};
    size_t sizes[200] = {0};
    int misaligned = 0;
    for (int step = 0; step < 6000; step++) {
        int slot = rand() % 200;
        size_t size = 1 + rand() % (step % 50 ? 700 : 90000);
        if (step % 3 == 0) {
            held[slot] = realloc(held[slot], size);
            absorb(held[slot], size < sizes[slot] ? size : sizes[slot]);
        } else {
            absorb(held[slot], sizes[slot]);
            free(held[slot]);
            held[slot] = step % 3 == 1 ? calloc(size, 1) : aligned_alloc(64, (size + 63) / 64 * 64);
            if (step % 3 == 1) absorb(held[slot], size);
            else misaligned += (uintptr_t)held[slot] % 64 != 0;
        }
        misaligned += (uintptr_t)held[slot] % 16 != 0;
        memset(held[slot], step, sizes[slot] = size);
    }
    for (size_t size = 3 << 20; size < 5 << 20; size += 700001) {
        unsigned char *zeros = calloc(size, 1);
        for (size_t i = 0; i < size; i++) hash += zeros[i];
        free(memset(zeros, 1, size));
    }
    volatile size_t everything = -100;
    printf("blocks %u %d %d %d\n", hash, misaligned, !malloc(everything), !calloc(everything, 4));
}

struct Entry { char key, order[2]; };

static int by_key(const void *left, const void *right) { return *(const char *)left - *(const char *)right; }

static long large_local(void) {
    volatile char array[20 << 20];
    _Alignas(256) char aligned[3] = {1};
    array[0] = 1, array[sizeof array - 1] = 2;
    return array[0] + array[sizeof array - 1] + (uintptr_t)aligned % 256;
}

int main(void) {
    moves();
    blocks();
    struct Entry entries[] = {{'c', "1"}, {'a', "2"}, {'c', "3"}, {'b', "4"}, {'a', "5"}};
    qsort(entries, 5, sizeof *entries, by_key);
    for (int i = 0; i < 5; i++) printf("%c%s ", entries[i].key, entries[i].order);
    printf("%s\n", ((struct Entry *)bsearch("b", entries, 5, sizeof *entries, by_key))->order);
    char words[] = ",one,,two three", padded[6];
    for (char *word = strtok(words, ", "); word; word = strtok(NULL, ", ")) printf("<%s>", word);
    printf(" %s %s %d %d\n", strstr("aaab", "aab"), strrchr("a/b/c", '/'), (int)strspn("abcd", "ba"), strncpy(padded, "ab", 6)[5]);
    printf("%ld\n", large_local());
}
