// The kernel's interface for watching system calls, also where its headers are older than 5.19.
#pragma once

#include <linux/ioctl.h>
#include <linux/seccomp.h>
#include <seccomp.h>

#ifndef SECCOMP_IOCTL_NOTIF_RECV
#define SECCOMP_FILTER_FLAG_NEW_LISTENER (1UL << 3)
#define SECCOMP_IOCTL_NOTIF_RECV _IOWR('!', 0, seccomp_notif)
#define SECCOMP_IOCTL_NOTIF_SEND _IOWR('!', 1, seccomp_notif_resp)
#endif
#ifndef SECCOMP_USER_NOTIF_FLAG_CONTINUE
#define SECCOMP_USER_NOTIF_FLAG_CONTINUE (1UL << 0)
#endif
#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif
