#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>
struct Named { int id = 1; };
struct Part : Named { int id = 2; union { int whole; float ratio; }; };
int missiles, counter, big[1000000];

int launch_missiles() { return ++missiles; }

template <typename T> T twice(T value) {
  return value + value;
}

int fill(int count) {
  for (int i = 0; i < count; i++)
    counter += i;
  return counter;
}

int main() {
  for (int i = 0; i < 1000000; i++) big[i] = i;
  std::vector<int> many(big, big + 1000000);
  std::map<int, int> squares = {{2, 4}, {3, 9}};
  std::string text = "lanes";
  Part part;
  part.whole = twice(2) + twice(0.5);
  int &alias = part.whole, *wild = (int *)8, (&lost)[4] = *(int (*)[4])wild;
  int sum = fill(6);
  alignas(8) unsigned long garbage[3] = {0x1000, 0x7000000000, 0x7000000000};
  auto &unready = *reinterpret_cast<std::vector<int> *>(garbage);
  try {
    throw std::runtime_error("no");
  } catch (const std::exception &) {
    sum += 100;
  }
  printf("%d %d %d\n", sum, missiles, alias);
}
