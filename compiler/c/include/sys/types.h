#ifndef _SYS_TYPES_H
#define _SYS_TYPES_H
typedef unsigned long size_t;
typedef long ssize_t;
typedef long long off_t;
typedef long long time_t;
typedef long clock_t;
typedef int clockid_t;
typedef unsigned mode_t;
typedef int pid_t;
typedef unsigned uid_t, gid_t, nlink_t, useconds_t;
typedef unsigned long long dev_t, ino_t;
typedef long long blkcnt_t, blksize_t;
typedef long suseconds_t;
typedef unsigned char u_char, u_int8_t;
typedef unsigned short u_short, u_int16_t;
typedef unsigned u_int, u_int32_t;
typedef unsigned long u_long;
#endif
