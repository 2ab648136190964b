// The printf family, and numbers from text.
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
    const char *integers[] = {"%d", "%6d", "%-6d", "%06d", "%+d", "% d", "%.4d", "%08.4d", "%.0d", "%u", "%#x", "%#X",
                              "%#o", "%#.0o", "%#010x", "%hhd", "%hu"};
    int whole[] = {0, 42, -42, 2147483647, -2147483647 - 1};
    for (int i = 0; i < 5; i++, putchar('\n'))
        for (int j = 0; j < 17; j++) printf(integers[j], whole[i]), putchar('|');

    const char *reals[] = {"%f", "%.0f", "%#.0f", "%+012.3f", "%-10.1f", "%e", "%.0e", "%#.0E", "%g", "%.0g", "%#.3g",
                           "%.17g", "%G", "%a", "%.1a", "%.0a", "%015A"};
    double values[] = {0, -0.0, 0.5, 1.5, 2.5, 25, 0.125, 0.1, 9.9999996, 1e-5, 0.0001, 123456, 999999.5, -1e21, 4.9e-324, INFINITY, NAN};
    for (int i = 0; i < 17; i++, putchar('\n'))
        for (int j = 0; j < 17; j++) printf(reals[j], values[i]), putchar('|');
    printf("%f\n%.60f\n", 1e100, 0.1);

    char text[8];
    int count;
    printf("%5s|%-5s|%.2s|%*d|%*d|%.*f|%c|%%|%n", "ab", "ab", "abc", 4, 1, -4, 1, 2, 3.14159, 'x', &count);
    printf("%d %lld %llx %zu %ls\n", count, -9223372036854775807LL - 1, -1LL, sizeof(int), L"wide");
    printf("%d ", snprintf(text, sizeof text, "%s-%d", "abcde", 12345));
    printf("%s %d %d\n", text, snprintf(NULL, 0, "%.2000f", 1.0), snprintf(NULL, 0, "%300d", 1));

    const char *numbers[] = {"  -12abc", "0x1F", "017", "0x", "+", "9223372036854775808", "-9223372036854775808", "1e3",
                             "1e+", ".5", ".", "0x1.8p1", "1e400", "1e-400", "-INFINITY", "nanny", "0.1000000000000000055511151231257827"};
    for (int i = 0; i < 17; i++) {
        char *end;
        errno = 0;
        long long integer = strtoll(numbers[i], &end, 0);
        printf("%lld +%d %d, ", integer, (int)(end - numbers[i]), errno == ERANGE);
        errno = 0;
        double real = strtod(numbers[i], &end);
        printf("%.17g +%d %d\n", real, (int)(end - numbers[i]), errno == ERANGE);
    }
}
