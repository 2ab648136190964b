int main(int count, char **arguments) {
  return 10 % (count - 1); // fails: division.c:2: error: integer division by zero
}
