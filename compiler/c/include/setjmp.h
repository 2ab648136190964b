#ifndef _SETJMP_H
#define _SETJMP_H
typedef void *jmp_buf[4];
int setjmp(jmp_buf);
void longjmp(jmp_buf, int);
#define setjmp setjmp
typedef jmp_buf sigjmp_buf;
#define _setjmp setjmp
#define _longjmp longjmp
#define sigsetjmp(buffer, saves_mask) setjmp(buffer)
#define siglongjmp longjmp
#endif
