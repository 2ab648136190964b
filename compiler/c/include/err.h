#ifndef _ERR_H
#define _ERR_H
void warn(const char *, ...);
void warnx(const char *, ...);
_Noreturn void err(int, const char *, ...);
_Noreturn void errx(int, const char *, ...);
void vwarn(const char *, __builtin_va_list);
void vwarnx(const char *, __builtin_va_list);
_Noreturn void verr(int, const char *, __builtin_va_list);
_Noreturn void verrx(int, const char *, __builtin_va_list);
#endif
