#include <stdio.h>
#include <unistd.h>
struct point { int x, y; };
typedef int triple[3];

int square(int side) {
  int area = side * side;
  return area;
}

#ifdef ON_DEVICE
void kernel(void) {
  square(9);
}
#endif

int main(int argc, char **argv) {
  struct point corner = {3, 4}, *pointer = &corner;
  triple three = {7, 8, 9};
  const char *word = "lane";
  int total = 0, lane = 5;

  for (int i = 0; i < 4; i++) {
    int lane = square(i);
    total += lane;
  }
  printf("total %d\n", total);
  if (argc > 1 && argv[1][0] == 's')
    for (;;) usleep(1000);
  if (argc > 1)
    *(volatile int *)8 = lane;
  return total - 4;
}
