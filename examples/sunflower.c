// A sunflower, drawn as an SVG file
#include <math.h>
#include <stdio.h>

enum { SEEDS = 600 };

int main(void) {
  const double golden_angle = M_PI * (3 - sqrt(5));
  FILE *svg = fopen("sunflower.svg", "w");
  if (!svg) return 1;

  fputs("<svg xmlns='http://www.w3.org/2000/svg' viewBox='-160 -160 320 320' width='320' height='320'>\n", svg);
  for (int n = 1; n <= SEEDS; n++) {
    double radius = 6.2 * sqrt(n), angle = n * golden_angle;
    fprintf(svg, "<circle cx='%.1f' cy='%.1f' r='%.1f' fill='hsl(%d 85%% 50%%)'/>\n", radius * cos(angle),
            radius * sin(angle), 2.5 + radius / 70, 15 + 35 * n / SEEDS);
  }
  fputs("</svg>\n", svg);
  fclose(svg);
  printf("Wrote %d seeds, %.1f degrees apart, to sunflower.svg\n", SEEDS, golden_angle * 180 / M_PI);
}
