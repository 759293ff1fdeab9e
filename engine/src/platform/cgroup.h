/* Linux's CPU quotas, which is how containers are given a share of a larger machine. */
#ifndef WEFT_PLATFORM_CGROUP_H
#define WEFT_PLATFORM_CGROUP_H

#include <stdint.h>

/* Lowers `cores` to the tightest quota on this process's cgroup and its ancestors, version 1 or 2,
 * rounded up. /proc and the mounts are looked for under `root`, which is "" outside tests. What
 * cannot be read or parsed sets no limit. */
uint32_t weft_cgroup_limit_cores(const char *root, uint32_t cores);

#endif
