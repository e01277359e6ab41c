/* The limit that a container, a service or a batch job puts on processor time. */
#pragma once

/* How many processors' worth of time this process's cgroup may use, or INFINITY. */
double cgroup_quota(void);
