// Members that hide each other, and values too long for a row.
#include <string>
struct Shape {
  int id = 1;
  virtual ~Shape() {}
  int own_id() {
    return id;
  }
};
struct Tagged { int id = 2; };
struct Box : Shape, Tagged { int id = 3, depth = 4; };
struct Point { int x, y; };

int look(Shape *shape, Shape &same) {
  std::string sentence = std::string(700, 'a') + "Z";
  const char *text = sentence.c_str();
  int squares[300];
  for (int i = 0; i < 300; i++) squares[i] = i * i;
  Point corner = {10, 20};
  return shape->own_id() + same.id + text[0] + squares[1] + corner.x;
}

int main() {
  Box box;
  return look(&box, box) == 0;
}
