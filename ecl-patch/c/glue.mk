# glue.mk - building the glue into ECL. ECL's c/Makefile includes it.
# SPDX-License-Identifier: LGPL-2.1-or-later

.DEFAULT_GOAL := all

GFCACHE_OBJS := $(patsubst $(srcdir)/%.c,%.o,$(wildcard $(srcdir)/gfcache/*.c $(srcdir)/gfcache/*/*.c))
# ECL's clos/cache.o stays. Nothing here uses it, but its header is installed.
OBJS := $(filter-out clos/gfun.o clos/accessor.o,$(OBJS)) $(GFCACHE_OBJS)
HFILES += $(HDIR)/gfcache-calls.h $(HDIR)/gfcache-identity.h $(srcdir)/gfcache/hooks.h
CFLAGS += -DECL_GFCACHE_BUILD

$(HDIR)/gfcache-%.h: $(srcdir)/gfcache/gfcache-%.h
	cp $< $@

$(GFCACHE_OBJS): $(wildcard $(srcdir)/gfcache/*.h $(srcdir)/gfcache/*/*.h) | gfcache-folders $(HDIR)/gfcache-sites.h $(HDIR)/gfcache-floats.h
.PHONY: gfcache-folders
gfcache-folders:
	mkdir -p $(sort $(dir $(GFCACHE_OBJS)))

# Intel's Skylake family decodes a jump anew each time if it touches a 32-byte boundary.
GFCACHE_PADDING := -Wa,-mbranches-within-32B-boundaries
GFCACHE_PADDING := $(shell $(CC) $(GFCACHE_PADDING) -c -x c /dev/null -o /dev/null 2>/dev/null && echo $(GFCACHE_PADDING))
$(GFCACHE_OBJS): CFLAGS += -I$(srcdir)/gfcache -fno-plt -fno-semantic-interposition -fno-jump-tables $(GFCACHE_PADDING)
# Otherwise an entry point's time moves by a tenth with the size of the code before it.
$(GFCACHE_OBJS): CFLAGS += -falign-functions=64
