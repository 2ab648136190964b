// Sines and cosines around the range that has a reduction of its own, at its hardest angles too, and vanishing powers.
#include <math.h>
#include <stdio.h>

volatile double angles[] = {1599999.5, 1600000, -2345678.25, 5419351, 80143857, -165707065, 245850922,
                            411557987, 534483448, 1068966896, 1599999999, 1600000000};

int main(void) {
  for (int i = 0; i < 12; i++) printf("%.15g %.15g\n", sin(angles[i]), cos(angles[i]));
  int far = 0;
  for (float x = 1e-30f; x < 3e6f; x *= 1.003f)
    far += fabs(sinf(-x) / sin(-x) - 1) > 6.1e-8 || fabs(cosf(x) / cos(x) - 1) > 6.1e-8;
  printf("%d %g %g\n", far, sinf(-0.0 * angles[1]), cosf(0.0 * angles[1]));
  double sum = 0;
  for (int i = 0; i < 1000; i++) sum += sin(angles[1] + 1234567.0 * i) * (i % 7) + cos(-angles[1] - 765432.5 * i);
  printf("%.11f\n%g %g %g\n", sum, pow(0.5, angles[1]), pow(-0.5, angles[3]), pow(0.5, angles[1] - 1598926));
}
