# Building for other CPUs; part of the Makefile.
.PHONY: board bench-arm

# A cross compiler that finds none of our libraries gets Debian's, unpacked under $(SYSROOTS).
export SYSROOTS ?= $(BUILD)/sysroot
ifneq ($(filter-out $(shell cc -print-multiarch 2>/dev/null),$(TRIPLET)),)
ifeq ($(shell $(CC) -print-file-name=libjansson.so 2>/dev/null)$(NO_LIBRARIES),libjansson.so)
SYSROOT := $(abspath $(SYSROOTS)/$(TRIPLET))
FOREIGN_LIBS := $(SYSROOT)/usr/lib/$(TRIPLET)
COMPILE += $(patsubst %,-isystem $(SYSROOT)/usr/include/%,. $(TRIPLET) $(TRIPLET)/openblas-serial)
LINK += -L$(FOREIGN_LIBS) -L$(FOREIGN_LIBS)/openblas-serial -Wl,-rpath-link,$(FOREIGN_LIBS)

.PHONY: foreign-libraries # the script knows when there is nothing to do
$(FOR_TARGET): | foreign-libraries
foreign-libraries:
	@tools/make/fetch-libraries $(TRIPLET) $(SYSROOT)
endif
endif

# Any ARMv8.0 core runs what this builds.
BOARD_CC ?= $(if $(filter aarch64,$(CPU)),$(CC),aarch64-linux-gnu-gcc)
BOARD := $(BUILD)/board
FOR_BOARD = BUILD=$(BOARD) CC='$(BOARD_CC)' STATIC=yes \
            CFLAGS='-O2 -ffunction-sections -fdata-sections -fno-asynchronous-unwind-tables \
                    -fno-unwind-tables'

board:
	@tools/make/install-packages board
	@$(AGAIN) -s $(FOR_BOARD) $(BOARD)/decapod $(BOARD)/engine_only
	@wc -c $(BOARD)/decapod $(BOARD)/engine_only | head -n 2

bench-arm: board
	@tools/make/install-packages modelling
	@cc -O2 -shared -fPIC bench/count.c -o $(BUILD)/count.so
	@python3 -m bench.arm --build $(BUILD) $(BENCH)

ifdef STATIC
PROGRAM := $(filter-out %/cli/fit.o %/cli/fit/page.o,$(PROGRAM)) $(call objects,tools/board/*.c)
LEFT_OUT := dlopen sqlite3Fts3Init sqlite3Fts5Init sqlite3RtreeInit # tools/board says why
PROGRAM_LIBS := -static -s -Wl,--gc-sections $(LEFT_OUT:%=-Wl,--wrap=%) $(APPLYING_LIBS)
endif

$(BUILD)/engine_only: $(call objects,tools/examples/engine_only.c weights/*.c) $(ENGINE) \
                      $(filter %/no_dlopen.o,$(PROGRAM))
	$(LINK) $^ $(PROGRAM_LIBS) -o $@
