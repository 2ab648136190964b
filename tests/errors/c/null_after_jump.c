int main(int count, char **words) {
  int *pointer = count > 5 ? &count : 0, sum = 0;
  if (count < 5) goto inside;
  sum = *pointer;
  while (sum < 9) {
    sum += *pointer; // fails: null_after_jump.c:6: error: null pointer dereference
  inside:
    sum++;
  }
}
