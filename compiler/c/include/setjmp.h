#ifndef _SETJMP_H
#define _SETJMP_H
typedef void *jmp_buf[4];
int setjmp(jmp_buf);
void longjmp(jmp_buf, int);
#define setjmp setjmp
#endif
