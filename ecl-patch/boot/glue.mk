# glue.mk - building the glue into ECL. ECL's c/Makefile includes it.
# SPDX-License-Identifier: LGPL-2.1-or-later

.DEFAULT_GOAL := all

# configure.sh writes it.
include ../gfcache.mk

gfcache_files = $(wildcard $(addprefix $(srcdir)/gfcache/,$(1) */$(1) */*/$(1)))
GFCACHE_OBJS := $(patsubst $(srcdir)/%.c,%.o,$(call gfcache_files,*.c))
# ECL's clos/cache.o stays. Nothing here uses it, but its header is installed.
OBJS := $(filter-out clos/gfun.o clos/accessor.o,$(OBJS)) gfcache/glue.o
HFILES += $(HDIR)/gfcache-calls.h $(HDIR)/gfcache-identity.h $(srcdir)/gfcache/hooks.h
CFLAGS += -DECL_GFCACHE_BUILD -fno-plt

$(HDIR)/gfcache-%.h: $(srcdir)/gfcache/gfcache-%.h
	cp $< $@

# One object, since a linker takes from an archive nothing that only replaces a weak function.
gfcache/glue.o: $(GFCACHE_OBJS)
	$(TRUE_CC) -r -nostdlib -o $@ $(GFCACHE_OBJS)

$(GFCACHE_OBJS): $(call gfcache_files,*.h) $(HDIR)/gfcache-sites.h $(HDIR)/gfcache-floats.h $(HDIR)/gfcache-words.h $(HDIR)/gfcache-objects.h | gfcache-folders
.PHONY: gfcache-folders
gfcache-folders:
	mkdir -p $(sort $(dir $(GFCACHE_OBJS)))

# Intel's Skylake family decodes a jump anew each time if it touches a 32-byte boundary.
GFCACHE_PADDING := -Wa,-mbranches-within-32B-boundaries
GFCACHE_PADDING := $(shell $(CC) $(GFCACHE_PADDING) -c -x c /dev/null -o /dev/null 2>/dev/null && echo $(GFCACHE_PADDING))
$(GFCACHE_OBJS): CFLAGS += -I$(srcdir)/gfcache $(GFCACHE_CFLAGS) -DGFCACHE_LIBDIR='"$(libdir)"' \
  -fno-semantic-interposition -fno-jump-tables $(GFCACHE_PADDING)
# Otherwise a small function's time, ours or ECL's, moves by a tenth with the size of the code before it.
CFLAGS += -falign-functions=64
