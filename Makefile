# README.md lists the targets. Everything is written under $(BUILD), but for Python's .venv.
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
VERSION := $(shell sed -n 's/^.define DP_VERSION "\(.*\)"/\1/p' nets/decapod.h)
SONAME := libdecapod.so.0

# Same bits everywhere: no contraction and no fast-math, whatever CFLAGS says.
EXACT := -ffp-contract=off -fno-fast-math -fno-math-errno
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wno-psabi \
            $(WERROR)
LANGUAGE := -std=c11 -D_GNU_SOURCE -I. -fopenmp
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(EXACT) -fPIC \
          -fno-semantic-interposition -MMD -MP
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -fopenmp

TRIPLET := $(shell $(CC) -print-multiarch 2>/dev/null)
CPU := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
IS_GCC := $(if $(findstring clang,$(shell $(CC) --version 2>/dev/null)),,yes)
ifneq ($(filter arm%,$(CPU)),)
LANGUAGE += -D_FILE_OFFSET_BITS=64 -D_TIME_BITS=64
endif

# Debian keeps OpenBLAS's serial build in a folder of its own.
BLAS_DIR := /usr/lib/$(TRIPLET)/openblas-serial
APPLYING_LIBS := -ljpeg -lpng -lz -lexif -ljansson -lcsv -lunistring -lsqlite3 -lm
LIBS := -lsvm -L$(BLAS_DIR) -Wl,-rpath,$(BLAS_DIR) -lopenblas $(APPLYING_LIBS)

# Each kernel is compiled once for each instruction set of the target.
ISAS_x86_64 := avx2 avx512
ISAS_aarch64 := neon
ISAS := portable $(ISAS_$(CPU))
FLAGS_avx2 := -mavx2 -mfma -mprfchw
FLAGS_avx512 := -mavx512f -mavx512bw -mfma -mprfchw

# These only add a product of bytes to one of those, and share its float kernels.
DOTS_x86_64 := avxvnni avx512vnni
DOTS_aarch64 := neondot
DOTS := $(DOTS_$(CPU))
FLAGS_avxvnni := -DDP_ISA_avx2 $(FLAGS_avx2) -mavxvnni
FLAGS_avx512vnni := -DDP_ISA_avx512 $(FLAGS_avx512) -mavx512vnni
FLAGS_neondot := -DDP_ISA_neon -march=armv8.2-a+dotprod

# GCC's schedulers hoist loads until the sums spill, and undo the order of simd/neon_feed.h.
ifdef IS_GCC
%/gemm.neon.o: ORDER := -fno-schedule-insns -fno-schedule-insns2
%/winograd.neon.o: ORDER := -fno-schedule-insns
# For x86 it leaves independent chains one after another, unless it is asked to interleave them.
%/activate.avx2.o %/activate.avx512.o %/attention.avx2.o %/attention.avx512.o: \
    ORDER := -fschedule-insns -fsched-pressure
endif

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard $(1)))
kernels = $(patsubst %.c,$(BUILD)/obj/%.$(1).o,$(wildcard engine/kernels/*.c))
dot_kernels = $(patsubst %,$(BUILD)/obj/engine/kernels/%.$(1).o,int8 table)
ENGINE := $(call objects,engine/*.c engine/base/*.c engine/ops/*.c) \
          $(foreach isa,$(ISAS),$(call kernels,$(isa))) \
          $(foreach isa,$(DOTS),$(call dot_kernels,$(isa)))
# The kernels once more, to tell what they do. Only a program that asks for a story links them.
FLAGS_recording := -Os
STORY := $(call objects,engine/story/*.c) $(call kernels,recording)
PROBES := $(call objects,engine/probes/limits.c) \
          $(patsubst %,$(BUILD)/obj/engine/probes/probes.%.o,$(ISAS) $(DOTS))
LIBRARY := $(ENGINE) $(STORY) $(PROBES) \
           $(call objects,weights/*.c geometry/*.c geometry/*/*.c regress/*.c nets/*.c nets/*/*.c)
PROGRAM := $(call objects,tools/cli/*.c tools/cli/*/*.c)
PROGRAM_LIBS := $(LIBS)
ifdef IS_GCC # tools/cli/common/idle.c says why
PROGRAM_LIBS += $(wildcard $(shell $(CC) -print-file-name=libgomp.a 2>/dev/null))
endif

# For targets that first install what the build needs, and so must start make afresh.
AGAIN = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

.PHONY: all demo clean another-cpu
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/decapod $(BUILD)/libdecapod.a $(BUILD)/libdecapod.so $(BUILD)/include/decapod.h

# Objects for one CPU are not taken for another's.
FOR_TARGET := $(BUILD)/obj/for-$(CPU)
$(FOR_TARGET): $(if $(wildcard $(FOR_TARGET)),,another-cpu)
	@mkdir -p $(@D) && rm -f $(@D)/for-* && touch $@

include tools/make/board.mk

$(BUILD)/obj/%.o: %.c $(FOR_TARGET)
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

# The assembler reads these, so the compiler's list of dependencies lacks them.
$(BUILD)/obj/tools/cli/report/page.o: $(wildcard tools/cli/report/*.css tools/cli/report/*.js)

define kernel_rule
$$(BUILD)/obj/%.$(1).o: %.c $$(FOR_TARGET)
	@mkdir -p $$(@D)
	$$(COMPILE) -DDP_ISA_$(1) $$(FLAGS_$(1)) $$(ORDER) -c $$< -o $$@
endef
$(foreach isa,$(ISAS) $(DOTS) recording,$(eval $(call kernel_rule,$(isa))))

$(BUILD)/libdecapod.a: $(LIBRARY)
	rm -f $@ && $(AR) rcs $@ $^

$(BUILD)/libdecapod.so: $(LIBRARY)
	$(LINK) -shared -Wl,-soname,$(SONAME) $^ $(LIBS) -o $@
	ln -sf $(@F) $(BUILD)/$(SONAME)

$(BUILD)/decapod: $(PROGRAM) $(BUILD)/libdecapod.a
	$(LINK) $^ $(PROGRAM_LIBS) -o $@

$(BUILD)/render: $(call objects,tools/demo/*.c) $(BUILD)/libdecapod.a | $(BUILD)/gantry
	$(LINK) $^ $(LIBS) -o $@

$(BUILD)/gantry: $(call objects,tools/examples/gantry.c tools/demo/lobster.c tools/demo/figure.c \
                                tools/demo/paint.c) $(BUILD)/libdecapod.a
	$(LINK) $^ -ljpeg -lm -o $@

$(BUILD)/include/decapod.h: $(wildcard */*.h engine/*/*.h geometry/*/*.h nets/*/*.h) \
                            tools/make/join-headers.awk
	@mkdir -p $(@D)
	awk -f tools/make/join-headers.awk nets/decapod.h > $@

# $(1) is one of the package's extras.
define python_with
	test -x .venv/bin/uv || { python3 -m venv .venv && .venv/bin/pip install -q uv; }
	.venv/bin/uv pip install -q --python .venv/bin/python -e 'tools/python[$(1)]'
endef

demo:
	@tools/make/install-packages build
	@$(AGAIN) -s all $(BUILD)/render
	@tools/demo/run $(BUILD)

clean:
	rm -rf $(BUILD)

include tools/make/install.mk bench/bench.mk tests/tests.mk
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
