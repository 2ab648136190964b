// fails: stack overflow
int descend(volatile char *above) {
    volatile char room[100000];
    room[0] = above ? above[0] : 1;
    return descend(room) + room[1];
}

int main(void) { return descend(0); }
