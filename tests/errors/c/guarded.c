struct Entry { struct { const int key; } parts[2]; };
void release(int *);

void change(struct Entry *to, struct Entry *from) {
  *to = *from; // error: this has a const member
  goto late; // error: this jump enters the scope of a variable with a cleanup
  int held __attribute__((cleanup(release))) = 0;
late:;
}
