#ifndef _SYS_RESOURCE_H
#define _SYS_RESOURCE_H
#include <sys/time.h>
// All CPU time counts as the user's.
struct rusage { struct timeval ru_utime, ru_stime; };
#define RUSAGE_SELF 0
int getrusage(int, struct rusage *);
#endif
