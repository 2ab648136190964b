// exp, logarithms and pow: exact and special cases, identities across the whole range, and digits that every target shares.
#include <math.h>
#include <stdio.h>

int main(void) {
    volatile double special[] = {0, -0.0, 1, -1, 2, -3, 0.5, 10, 1e-310, 709.5, -745, 1e300, INFINITY, -INFINITY, NAN};
    for (int i = 0; i < 15; i++, putchar('\n')) {
        double x = special[i], results[19] = {exp(x), log(x), expf(x), logf(x)};
        for (int j = 0; j < 15; j++) results[4 + j] = pow(x, special[j]);
        for (int j = 0; j < 19; j++) printf(isnan(results[j]) ? " nan" : " %.13g", results[j]);
    }
    int inexact = 0, far = 0;
    for (volatile int base = -15; base <= 15; base++) {
        double product = 1;
        for (int power = 0; power <= 13; power++, product *= base) inexact += pow(base, power) != product || (power < 7 && powf(base, power) != product);
    }
    for (double x = -700; x < 700; x += 0.0137) far += fabs(log(exp(x)) - x) > 3e-16 * (1 + fabs(x)) || fabs(pow(exp(x), 0.5) / exp(x / 2) - 1) > 5e-16;
    for (volatile int power = -120; power <= 120; power++) {
        inexact += log2(ldexp(1, power)) != power || log2f(ldexpf(1, power)) != power;
        if (power >= 0 && power <= 22) inexact += log10(pow(10, power)) != power || log10f(pow(10, power)) != power;
    }
    for (float x = 1e-37f; x < 1e37f; x *= 1.013f) {
        double wide = log(x), results[] = {logf(x), log2f(x) * M_LN2, log10f(x) * M_LN10, log2(x) * M_LN2, log10(x) * M_LN10};
        for (int i = 0; i < 5; i++) far += fabs(results[i] / wide - 1) > (i < 3 ? 6.1e-8 : 5e-16);
        far += fabs(powf(x, -0.9f) / pow(x, -0.9f) - 1) > 6.1e-8 || fabs(expf(wide) / exp((float)wide) - 1) > 6.1e-8;
    }
    volatile double third = 1.0 / 3;
    printf("%d %d %.17g %.17g %.17g\n", inexact, far, exp(third), log(1 + third / 1000), pow(third, 123.456));
}
