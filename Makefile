# decapod. README.md lists the targets; everything is written under $(BUILD).
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config

# Same bits everywhere: no contraction and no fast-math, whatever CFLAGS says.
EXACT := -ffp-contract=off -fno-fast-math -fno-math-errno
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)
LANGUAGE := -std=c11 -D_GNU_SOURCE -I. -fopenmp
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(EXACT) -fPIC \
          -fno-semantic-interposition -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -fopenmp

TARGET := $(shell $(CC) -dumpmachine)
BLAS_DIR := /usr/lib/$(shell $(CC) -print-multiarch)/openblas-serial
LIBS := -lstb -lexif -ljansson -lcsv -lsvm -L$(BLAS_DIR) -Wl,-rpath,$(BLAS_DIR) -lopenblas -lm

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
LIBRARY := $(call objects,$(wildcard engine/base/*.c geometry/*.c regress/*.c))

all: $(BUILD)/libdecapod.a

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

$(BUILD)/libdecapod.a: $(LIBRARY)
	rm -f $@ && $(AR) rcs $@ $^

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

$(BUILD)/decapod: $(call objects,$(wildcard tools/cli/*.c)) $(BUILD)/libdecapod.a
	$(LINK) $^ $(LIBS) -o $@

$(BUILD)/render: $(call objects,$(wildcard tools/demo/*.c)) $(BUILD)/libdecapod.a
	$(LINK) $^ $(LIBS) -o $@

# tests/FOLDER/test_NAME.c is a cmocka program; the folder's other C files are its helpers.
helpers = $(filter-out $(wildcard tests/$(1)test_*.c),$(wildcard tests/$(1)*.c))
.SECONDEXPANSION:
.SECONDARY:
$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $$(call objects,$$(call helpers,$$(dir $$*))) \
                  $(BUILD)/libdecapod.a
	@mkdir -p $(@D)
	$(LINK) $^ -lcmocka $(LIBS) -o $@

$(BUILD)/libdecapod.so: $(LIBRARY)
	$(LINK) -shared $^ $(LIBS) -o $@
