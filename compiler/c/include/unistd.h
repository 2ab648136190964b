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
#define F_OK 0
#define X_OK 1
#define W_OK 2
#define R_OK 4
#define _SC_PAGESIZE 30
#define _SC_PAGE_SIZE 30
#define _SC_NPROCESSORS_ONLN 84
long read(int, void *, size_t);
long write(int, const void *, size_t);
int close(int);
off_t lseek(int, off_t, int);
int ftruncate(int, off_t);
int isatty(int);
int unlink(const char *);
long pread(int, void *, size_t, off_t);
long pwrite(int, const void *, size_t, off_t);
int fsync(int);
int fdatasync(int);
int fchown(int, unsigned, unsigned);
int access(const char *, int);
int rmdir(const char *);
long readlink(const char *, char *, size_t);
char *getcwd(char *, size_t);
unsigned geteuid(void);
int getpagesize(void);
long sysconf(int);
_Noreturn void _exit(int);
int getpid(void);
unsigned sleep(unsigned);
int usleep(unsigned);
extern char *optarg;
extern int optind, opterr, optopt;
int getopt(int, char *const *, const char *);
#endif
