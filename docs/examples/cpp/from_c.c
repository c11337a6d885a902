#include <fitline/fitline.h>
#include <stdio.h>

int main(void) {
  const fitline_api* api = fitline_get_api();
  const double values[] = {0, 0, 3, 4, 6, 8};
  const fitline_points points = fitline_interleaved(values, 3, 2);
  fitline_result line;
  double direction[2];
  if (api->fit(&points, &line) != FITLINE_OK) return 1;
  api->get(&line, "direction", direction, 2);
  printf("direction %g %g\n", direction[0], direction[1]);
  return 0;
}
