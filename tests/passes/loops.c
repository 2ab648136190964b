// terrace emit optimized -O2
// The product moves out, and the loop runs on vectors after a test that the arrays are apart.
void scaled(float *out, const float *in, float a, float b, int n) {
  for (int i = 0; i < n; i++) out[i] = in[i] * (a * b);
}

// Each element needs the one before, so this stays scalar.
void running(int *a, int n) {
  for (int i = 1; i < n; i++) a[i] += a[i - 1];
}

// A floating-point sum keeps its order, and a division that may trap stays behind its test.
double ordered(const double *a, int n, int d) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += a[i];
  for (int i = 0; i < n; i++)
    if (d) sum += 100 / d;
  return sum;
}
