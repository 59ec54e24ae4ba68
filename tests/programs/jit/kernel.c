static int twice(int value) {
  return 2 * value;
}

int kernel(int input) {
  int doubled = twice(input);
  int result = doubled + 1;
  return result;
}
