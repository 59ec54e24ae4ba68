// Locals in nested blocks, one of which hides another.
int main(int count, char **words) {
  int zebra = count, apple = 2;
  for (int fig = 0; fig < 1; fig++) zebra += fig;
  for (int row = 0; row < 1; row++) {
    int mango = row + apple;
    int kiwi = mango * zebra;
    {
      int apple = kiwi;
      int fig = apple + 1;

      zebra += fig;
    }
  }
  int last = zebra;
  return last == 0 && words;
}
