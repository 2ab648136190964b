#ifndef _SCHED_H
#define _SCHED_H
// A program has one thread, and no say in how it is scheduled.
static inline int sched_yield(void) { return 0; }
#endif
