// A number that grows until it is an infinity, and then makes a NaN.
#include <stdio.h>

static double squared(double x) {
  printf("%g\n", x);
  double square = x * x;
  return square;
}

int main(void) {
  double books[2] = {0, 0};
  double debt = 2;
  for (int year = 0; year < 10; year++) {
    debt = squared(debt);
  }
  books[1] = debt - debt;
  return books[0];
}
