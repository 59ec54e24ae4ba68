struct pair { int left, right; };

int main(void) {
  struct pair pair = {0, 0};
  for (int i = 0; i < 100000; i++)
    pair.left += i;
  return pair.right;
}
