// Compiled by clang. It needs no C library, so that it links for every target.
#include "shared.h"
#include <stdarg.h>

DEFINE(theirs, ours)

#ifdef __APPLE__
long write(int descriptor, const void *data, unsigned long size);
#else
static void system_call(long x86_64, long aarch64, long a, long b, long c) {
#ifdef __x86_64__
    __asm__ volatile("syscall" : "+a"(x86_64) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
#else
    register long x8 __asm__("x8") = aarch64, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
#endif
}

#define write(descriptor, data, size) system_call(1, 64, descriptor, (long)(data), size)
int main(void);

#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void _start(void) { system_call(60, 93, main(), 0, 0); }
#endif

void *memcpy(void *to, const void *from, unsigned long size) {
    while (size--) ((char *)to)[size] = ((const char *)from)[size];
    return to;
}

void *memset(void *to, int byte, unsigned long size) {
    while (size--) ((char *)to)[size] = byte;
    return to;
}

void __bzero(void *to, unsigned long size) { memset(to, 0, size); }

void bzero(void *to, unsigned long size) { memset(to, 0, size); }

static void put(char character) { write(1, &character, 1); }

static void put_number(long number) {
    if (number < 0) put('-'), number = -number;
    if (number > 9) put_number(number / 10);
    put('0' + number % 10);
}

// Prints a line. In the format, i is an int, l a long, d a whole double and s a string.
void say(const char *format, ...) {
    va_list list;
    va_start(list, format);
    for (; *format; format++) {
        if (*format == 'i') put_number(va_arg(list, int));
        if (*format == 'l') put_number(va_arg(list, long));
        if (*format == 'd') put_number(va_arg(list, double));
        if (*format == ' ') put(' ');
        if (*format == 's')
            for (const char *text = va_arg(list, const char *); *text; text++) put(*text);
    }
    va_end(list);
    put('\n');
}

int main(void) {
    ours_calls();
    theirs_calls();
    return 0;
}
