// With optimisation, none of these arrays is in memory.
__attribute__((noinline)) int use(int value) {
  __asm__ volatile("" : "+r"(value));
  return value;
}

int main(int argc, char **argv) {
  float gone[100];
  int held[3] = {argc, argc + 1, argc + 2};
  use(held[0]);
  return use(held[1]) + use(held[2]) == 0;
}
