/* spacing-room.h - how much more memory the process may take
 * SPDX-License-Identifier: LGPL-2.1-or-later
 *
 * This runs inside a collection, where another thread may be stopped in malloc. So it uses no stdio stream.
 */

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define NO_LIMIT ((size_t)-1)

/* Empty if there is no such file. */
static char *
text_of(const char *path, char *text, size_t size)
{
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  const ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
  if (file >= 0)
    close(file);
  text[length > 0 ? length : 0] = 0;
  return text;
}

/* The least of the limits in the FILEs of the control group that follows MARK, and of those around it. */
static size_t
limit_of_group(const char *mark, const char *root, const char *file)
{
  char groups[2048], path[2200], text[32], *group = strstr(text_of("/proc/self/cgroup", groups, sizeof groups), mark);
  size_t least = NO_LIMIT, limit;
  if (group == NULL)
    return least;
  group += strlen(mark);
  for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
    *end = 0;
    snprintf(path, sizeof path, "%s%s/%s", root, group, file);
    if ((limit = strtoull(text_of(path, text, sizeof text), NULL, 10)))
      least = smaller(least, limit);
  }
  return least;
}

static size_t
soft_limit(int resource)
{
  struct rlimit limit;
  return getrlimit(resource, &limit) || limit.rlim_cur == RLIM_INFINITY ? NO_LIMIT : limit.rlim_cur;
}

static size_t
left_of(size_t limit, size_t used)
{
  return limit > used ? limit - used : 0;
}

/* By the limits on its address space, its data and its control group. */
static size_t
room_of_process(void)
{
  static size_t group;
  const size_t space = soft_limit(RLIMIT_AS), data = soft_limit(RLIMIT_DATA), page = sysconf(_SC_PAGESIZE);
  size_t mapped = 0, resident = 0, written = 0;
  char text[200];
  if (group == 0)
    group = smaller(limit_of_group("0::", "/sys/fs/cgroup", "memory.max"),
                    limit_of_group(":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"));
  if (smaller(smaller(space, data), group) != NO_LIMIT)
    sscanf(text_of("/proc/self/statm", text, sizeof text), "%zu %zu %*s %*s %*s %zu", &mapped, &resident, &written);
  return smaller(smaller(left_of(space, mapped * page), left_of(data, written * page)), left_of(group, resident * page));
}

/* The most that it has had in memory so far. */
static size_t
peak_of_process(void)
{
  struct rusage usage;
  return getrusage(RUSAGE_SELF, &usage) ? 0 : (size_t)usage.ru_maxrss * 1024;
}
