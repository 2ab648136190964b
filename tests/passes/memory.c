// terrace emit optimized -O2
struct Point { double x, y; };
void touch(int *);

static struct Point flipped(struct Point p) { return (struct Point){p.y, p.x}; }

// The structs leave memory, and the call disappears.
double promoted(double x, double y) {
  struct Point p = {x, y}, q = flipped(p);
  return q.x - q.y;
}

// A store of another type cannot change *count, so it is loaded once.
int one_load(int *count, double *total) {
  int before = *count;
  *total = 0;
  return before + *count;
}

// This store can, and so can a call once the address has escaped.
int three_loads(int *count, int *other) {
  int local = *count;
  *other = 0;
  touch(&local);
  return local + *count;
}

// Two floats travel in one register, and neither goes through memory.
struct Pair { float x, y; };
static float dot(struct Pair a, struct Pair b) { return a.x * b.x + a.y * b.y; }
float square(float x, float y) { return dot((struct Pair){x, y}, (struct Pair){x, y}); }
