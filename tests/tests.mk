# The test and lint targets; part of the Makefile.
.PHONY: test test-c test-full test-sanitized lint lint-quick tidy run-c-tests

PYTEST = BUILD=$(BUILD) CC='$(CC)' .venv/bin/python -m pytest
# The tests start more threads than there are cores, which libgomp's spinning makes very slow.
test test-c test-full test-sanitized: export GOMP_SPINCOUNT := 2000
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

# One small rendered photo of each species, which every build's C tests share.
export SPECIMENS ?= $(BUILD)/specimens
$(SPECIMENS): $(BUILD)/render
	for species in $(patsubst tools/demo/%_scenes.c,%,$(wildcard tools/demo/*_scenes.c)); do \
	    $< $$species $@/$$species 1 2 256 256 || exit; \
	done
	touch $@

# A locale with a decimal comma, for the tests of a host program that sets one.
export LOCALES ?= $(BUILD)/locales
$(LOCALES):
	@mkdir -p $@
	localedef -i de_DE -f UTF-8 $@/de_DE.UTF-8 || { rm -r $@; false; }

test: test-c
	@tools/make/install-packages python modelling
	$(call python_with,test)
	$(PYTEST) -m 'not slow'

test-c:
	@tools/make/install-packages build c-tests
	@$(AGAIN) -s all $(SPECIMENS) $(LOCALES) $(BUILD)/tell-stories $(BUILD)/exact-run
	@$(AGAIN) -s run-c-tests run-cross-tests

test-full: export FULL := yes
test-full: test test-sanitized fuzz-short
	@tools/make/install-packages browser
	$(PYTEST) -m slow

test-sanitized:
	@tools/make/install-packages build c-tests
	@$(AGAIN) -s $(SPECIMENS) $(LOCALES)
	@$(AGAIN) -s BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' $(BUILD)/sanitized/decapod run-c-tests

# tests/FOLDER/test_NAME.c is a cmocka program; the folder's other C files are its helpers.
C_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/*/test_*.c))
helpers = $(filter-out $(wildcard tests/$(1)test_*.c),$(wildcard tests/$(1)*.c))
.SECONDEXPANSION:
$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $$(call objects,$$(call helpers,$$(dir $$*))) \
                  $(BUILD)/libdecapod.a
	@mkdir -p $(@D)
	$(LINK) $^ $(WRAPPED:%=-Wl,--wrap=%) -lcmocka $(LIBS) -o $@

$(BUILD)/tests/memory/%: WRAPPED := malloc calloc realloc reallocarray aligned_alloc strdup \
                                    strndup asprintf

$(BUILD)/tell-stories: $(call objects,tests/stories/tell.c $(call helpers,engine/)) \
                       $(BUILD)/libdecapod.a
	$(LINK) $^ $(LIBS) -o $@

$(BUILD)/exact-run: $(call objects,tests/audit/exact_run.c) $(BUILD)/libdecapod.a
	$(LINK) $^ $(LIBS) -o $@

# The program with one portable kernel replaced by a patched copy, which tests/audit writes.
$(BUILD)/faulty/%: $(BUILD)/faulty/%.c $(PROGRAM) $(BUILD)/libdecapod.a
	$(COMPILE) -O0 -DDP_ISA_portable -c $< -o $@.o
	$(LINK) $@.o $(filter-out $<,$^) $(PROGRAM_LIBS) -o $@

run-c-tests: $(C_TESTS)
	@set -e; for test in $^; do echo $$test; $$test; done

include tests/cross/cross.mk

include tests/same_bits/builds.mk

include tests/fuzz/fuzz.mk

C_FILES := $(wildcard $(addsuffix *.[ch],engine/ engine/*/ weights/ geometry/ geometry/*/ regress/ \
                                         nets/ nets/*/ tools/*/ tools/cli/*/ tests/ tests/*/ bench/))
TIDY_ISA := $(firstword $(ISAS_$(CPU)) portable)
$(BUILD)/tidy/%.ok: %.c $(filter %.h,$(C_FILES)) .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $< -- $(LANGUAGE) -idirafter nets -DDP_ISA_$(TIDY_ISA) \
	    $(FLAGS_$(TIDY_ISA)) > $@ 2>&1 || { cat $@; false; }

lint: lint-quick
	@$(AGAIN) -k tidy

lint-quick:
	@tools/make/install-packages build c-tests python lint
	$(call python_with,test)
	@clang-format --dry-run -Werror $(C_FILES)
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy --config-file tools/python/pyproject.toml tools/python/decapod bench

tidy: $(patsubst %.c,$(BUILD)/tidy/%.ok,$(filter %.c,$(C_FILES)))
