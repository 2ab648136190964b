struct Node { int value; struct Node *next; };

int main(void) {
  struct Node last = {1, 0}, *node = &last;
  node->value++;
  node = node->next;
  return node->value; // fails: null_pointer.c:7: error: null pointer dereference
}
