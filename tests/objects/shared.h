// Both sides of the boundary define the same functions, under the names that SIDE gives, and call the other's.

struct Pair { int count; float weight; };
struct Floats { double x, y; };
struct Mixed { double x; long n; };
struct Odd { long items[3]; };
struct Aligned { _Alignas(16) long first; long rest[3]; };
struct Large { long items[40]; };

void say(const char *format, ...);

#define DECLARE(SIDE) \
    extern int SIDE##_counter; \
    struct Pair SIDE##_pair(struct Pair pair, signed char small, unsigned short medium); \
    struct Floats SIDE##_floats(struct Floats floats, struct Mixed mixed); \
    struct Large SIDE##_large(int before, struct Large large, int after); \
    long SIDE##_many(int a, int b, int c, int d, int e, int f, int g, int h, char i, short j, int k, long l); \
    long SIDE##_padded(struct Odd odd, struct Aligned aligned); \
    void SIDE##_calls(void);

#define DEFINE(SIDE, OTHER) \
    int SIDE##_counter = 7; \
    int *SIDE##_pointer = &OTHER##_counter; \
    struct Pair SIDE##_pair(struct Pair pair, signed char small, unsigned short medium) { \
        return (struct Pair){pair.count + small + medium, pair.weight * 2}; \
    } \
    struct Floats SIDE##_floats(struct Floats floats, struct Mixed mixed) { \
        return (struct Floats){floats.y + mixed.x, floats.x + mixed.n}; \
    } \
    struct Large SIDE##_large(int before, struct Large large, int after) { \
        large.items[0] += before; \
        large.items[39] += after; \
        return large; \
    } \
    long SIDE##_many(int a, int b, int c, int d, int e, int f, int g, int h, char i, short j, int k, long l) { \
        return a + b + c + d + e + f + g + h + i * 100 + j * 1000 + k * 10000 + l * 100000; \
    } \
    long SIDE##_padded(struct Odd odd, struct Aligned aligned) { return odd.items[2] + aligned.first; } \
    void SIDE##_calls(void) { \
        struct Pair pair = OTHER##_pair((struct Pair){1, 2.5f}, -3, 60000); \
        struct Floats floats = OTHER##_floats((struct Floats){1, 2}, (struct Mixed){30, 400}); \
        struct Large (*volatile indirect)(int, struct Large, int) = OTHER##_large; \
        struct Large large = {{5, [39] = 6}}, changed = indirect(10, large, 20); \
        large.items[0] = OTHER##_padded((struct Odd){{0, 0, 2}}, (struct Aligned){3}); \
        say("s i d d d", #SIDE, pair.count, pair.weight, floats.x, floats.y); \
        say("l l l l", large.items[0], large.items[39], changed.items[0], changed.items[39]); \
        OTHER##_counter++; \
        say("l i", OTHER##_many(1, 1, 1, 1, 1, 1, 1, 1, 2, 3, 4, 5), *SIDE##_pointer); \
        say("i d i d i d i d i d i d i d i d i d", 1, 2., -3, 4., 5, 6., 7, 8., 9, 10., 11, 12., 13, 14., 15, 16., 17, 18.); \
    }

DECLARE(ours)
DECLARE(theirs)
