// Exercises every kind of counter and value site.

struct Shape {
  virtual int side_count() const = 0;
};
struct Triangle : Shape {
  int side_count() const override { return 3; }
};
struct Square : Shape {
  int side_count() const override { return 4; }
};

static int halve(int x) { return x % 2 == 0 && x > 10 ? x / 2 : x; }
static int increment(int x) { return x + 1; }
int never_called(int x) { return x ? 1 : 3; }

int main(int argc, char **) {
  Triangle triangle;
  Square square;
  char buffer[64] = {};
  int sum = 0;
  for (int i = 0; i < 1000; i++) {
    int (*volatile call)(int) = i % 3 ? halve : increment;
    const Shape *volatile shape = &square;
    if (i % 7 == 0)
      shape = &triangle;
    __builtin_memset(buffer, 0, i % 9 + argc);
    sum += call(i) + shape->side_count() + buffer[i % 64];
  }
  return sum == 0;
}
