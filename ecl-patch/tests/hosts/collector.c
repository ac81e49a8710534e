/* What a host sets in the collector holds. Each setting gets a process. */
#include <ecl/ecl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define MEGABYTE (1u << 20)
enum { NOTHING, SWITCH, LEAST, DIVISOR, LISTENER, LATER_LISTENER, SETTINGS };

static int ends;

static void
hear(GC_EventType event)
{
  ends += event == GC_EVENT_END;
}

static void
churn(void)
{
  cl_eval(ecl_read_from_cstring("(dotimes (i 20000) (make-list 1000))"));
}

static int
holds(int setting, char **argv)
{
  size_t spacing;
  if (setting == SWITCH && (ecl_gfcache_set_collection_spacing(0) != 1 || ecl_gfcache_set_collection_spacing(0) != 0))
    return 0;
  if (setting == LEAST)
    GC_set_min_bytes_allocd(6 * MEGABYTE + 1);
  if (setting == DIVISOR)
    GC_set_free_space_divisor(6);
  if (setting == LISTENER)
    GC_set_on_collection_event(hear);
  cl_boot(1, argv);
  ends = 0;
  cl_eval(ecl_read_from_cstring("(clos::give-spacing-times 5000 1000)"));
  churn();
  if (setting == LATER_LISTENER) {
    GC_set_on_collection_event(hear);
    churn();
  }
  spacing = GC_get_min_bytes_allocd();
  printf("Setting %d gives a spacing of %zu.\n", setting, spacing);
  fflush(stdout);
  switch (setting) {
  case SWITCH:
    return spacing < 4 * MEGABYTE && Null(cl_eval(ecl_read_from_cstring("(gfcache:collection-spacing-p)")));
  case LEAST:
    return spacing == 6 * MEGABYTE + 1;
  case DIVISOR:
    return spacing == 1 && GC_get_free_space_divisor() == 6;
  case LATER_LISTENER:
    return spacing == 1 && ends > 0;
  default:
    return spacing > 12 * MEGABYTE && (ends > 0) == (setting == LISTENER);
  }
}

int
main(int argc, char **argv)
{
  (void)argc;
  for (int setting = 0, status; setting < SETTINGS; setting++) {
    if (fork() == 0)
      _exit(holds(setting, argv) ? 7 : 1);
    if (wait(&status) < 0 || !WIFEXITED(status) || WEXITSTATUS(status) != 7)
      return 1;
  }
  return 0;
}
