#ifndef _UNISTD_H
#define _UNISTD_H
#include <sys/types.h>
#define NULL ((void *)0)
#define STDIN_FILENO 0
#define STDOUT_FILENO 1
#define STDERR_FILENO 2
#define SEEK_SET 0
#define SEEK_CUR 1
#define SEEK_END 2
long read(int, void *, size_t);
long write(int, const void *, size_t);
int close(int);
off_t lseek(int, off_t, int);
int ftruncate(int, off_t);
int isatty(int);
int unlink(const char *);
_Noreturn void _exit(int);
int getpid(void);
unsigned sleep(unsigned);
int usleep(unsigned);
extern char *optarg;
extern int optind, opterr, optopt;
int getopt(int, char *const *, const char *);
#endif
