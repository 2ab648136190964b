#ifndef _SYS_IOCTL_H
#define _SYS_IOCTL_H
// Programs include this on any Unix. It declares nothing, since the runtime has no device control.
#endif
