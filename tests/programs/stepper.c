// For the benchmark: a loop to step through, with 22 locals, beside as many threads as the argument says.
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static void *rest(void *unused) {
  for (;;) pause();
  return unused;
}

static void work(void) {
  int a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;
  unsigned i = 9, j = 10, k = 11, l = 12;
  long m = 13, n = 14, o = 15, p = 16;
  double q = 0.5, r = 1.5, s = 2.5, t = 3.5;
  char u = 'u';
  int *v = &a;
  for (;;) {
    i += j; // the breakpoint
    m ^= n;
    q += r;
    a = b + c + d + e + f + g + h;
    k += l + (unsigned)(o + p + s + t + u + *v);
  }
}

int main(int argc, char **argv) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 17);
  for (int count = argc > 1 ? atoi(argv[1]) : 1; count > 1; count--) {
    pthread_t thread;
    pthread_create(&thread, &small, rest, NULL);
  }
  work();
}
