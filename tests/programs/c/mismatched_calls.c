// Calls that do not match their callee, as old code makes them. Machines do not mind, so Wasm must not either.
int printf(const char *format, ...);
void puts(const char *text);
long long abs(long long value);

static int total;

static int add(int value) { return total += value; }
static void reset(void) { total = 0; }
static double half(double value) { return value / 2; }

int main(void) {
    void (*volatile actions[])(int, int) = {(void (*)(int, int))add, (void (*)(int, int))reset};
    int (*volatile exact)(int) = add;
    double (*volatile real)(double) = half;
    puts("ignored result");
    actions[0](5, 6);
    printf("%d ", total);
    actions[1](7, 8);
    printf("%d %g %d\n", exact(2), real(3), (int)abs(-4));
}
