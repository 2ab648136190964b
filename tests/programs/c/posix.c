// Files by name and by descriptor, mappings, the environment, and the corners of the standard library.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <tgmath.h>
#include <unistd.h>
#include <utime.h>
#include <wchar.h>

static void files(void) {
  struct stat status;
  char name[] = "folder/fileXXXXXX", text[8] = "", *here = getcwd(0, 0);
  int made = mkdir("folder", 0755), again = mkdir("folder", 0755);
  printf("%d %d %d %c\n", made, again, errno == EEXIST, *here);
  int file = mkstemp(name);
  dprintf(file, "%s-%d", "abc", 123);
  pwrite(file, "X", 1, 1);
  pread(file, text, 3, 0);
  printf("%s %d %d %d\n", text, (int)lseek(file, 0, SEEK_CUR), fsync(file), (fcntl(file, F_GETFL) & O_ACCMODE) == O_RDWR);
  char *view = mmap(0, 7, PROT_READ, MAP_PRIVATE, file, 0), *zeros = mmap(0, 9000, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  printf("%.7s %d", view, ++zeros[8999]);
  printf(" %d\n", munmap(view, 7) + munmap(zeros, 9000));
  utime(name, &(struct utimbuf){1000, 2000});
  fstat(file, &status);
  printf("%d %d %d\n", S_ISREG(status.st_mode), (int)status.st_size, (int)status.st_mtime);
  stat("folder", &status);
  printf("%d %d %d\n", S_ISDIR(status.st_mode), access(name, R_OK), rmdir("folder"));
  printf("%d", close(file) + remove(name));
  printf(" %d", remove("folder"));
  printf(" %d", stat("folder", &status));
  printf(" %d %d\n", errno == ENOENT, access(tmpnam(0), F_OK));
}

static void farewell(void) { puts("quick"), fflush(stdout); }

int main(void) {
  files();
  for (const char *const *path = (const char *[]){"/usr/lib/", "name", "/", "a/b", "", 0}; *path; path++)
    printf("[%s %s]", dirname(strdup(*path)), basename(strdup(*path)));
  setenv("FRUIT", "fig", 1), setenv("FRUIT", "kiwi", 0);
  printf("\n%s", getenv("FRUIT"));
  unsetenv("FRUIT");
  printf(" %d\n", !getenv("FRUIT"));
  wchar_t *end;
  long whole = wcstol(L" -0x1Fé 2", &end, 0);
  printf("%ld %d %g %s %s\n", whole, *end, wcstod(end + 1, 0), strcasestr("a Needle", "nEE"), (char *)memmem("abcabd", 6, "abd", 3));
  printf("%d %d %d\n", rand_r(&(unsigned){5}), fegetround() == FE_TONEAREST, nexttowardf(1, 1 + 1e-12) > 1);
  printf("%d %d %g %g %g\n", (int)sizeof sqrt(2.0f), (int)sizeof pow(2.0f, 2), cimag(sqrt(-4 + 0 * I)), fabs(3 + 4 * I), fmax(1, 2.5f));
  seed48((unsigned short[]){1, 2, 3});
  printf("%ld %.6f\n", mrand48(), erand48((unsigned short[]){4, 5, 6}));
  for (volatile double x = -1000, result; x <= 1000; x += 1000) {
    int errors[] = {(errno = 0, result = log(x), errno), (errno = 0, result = exp(x), errno)};
    printf("%d %d%c", errors[0], errors[1], x > 0 ? '\n' : ' ');
  }
  struct rusage usage;
  if (getrusage(RUSAGE_SELF, &usage) || usage.ru_utime.tv_usec >= 1000000) puts("no usage");
  at_quick_exit(farewell);
  quick_exit(0);
}
