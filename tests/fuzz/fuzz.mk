# libFuzzer on our own parsers; part of the Makefile. docs/formats.md says how to use it.
.PHONY: fuzz fuzz-short fuzz-seeds

FUZZ_SECONDS ?= 3600
FUZZ_CORPUS ?= $(BUILD)/fuzz/corpus

# $(1) is the fuzzer. It is linked with the library that test-sanitized builds.
define fuzz_with
	@tools/make/install-packages build fuzz
	@$(AGAIN) -s fuzz-seeds
	@$(AGAIN) -s BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' $(BUILD)/sanitized/$(1)
	@tests/fuzz/run $(BUILD)/sanitized/$(1) $(BUILD)/fuzz/seeds $(2)
endef

fuzz:
	$(call fuzz_with,fuzzer,$(FUZZ_CORPUS) $(FUZZ_SECONDS) $(HARNESS))

fuzz-short:
	$(call fuzz_with,short-fuzzer,$(BUILD)/fuzz/short short)

fuzz-seeds: $(BUILD)/decapod $(BUILD)/render $(BUILD)/tiny-models
	tests/fuzz/make-seeds $(BUILD) $(BUILD)/fuzz/seeds

$(BUILD)/tiny-models: $(call objects,tests/fuzz/tiny_models.c tests/fuzz/packing.c \
                                     $(call helpers,engine/)) $(BUILD)/libdecapod.a
	$(LINK) $^ $(LIBS) -o $@

# Clang compiles these again, so that their branches guide the fuzzer. The rest is only sanitized.
PARSERS := weights/*.c engine/shapes.c nets/audit/record_file.c \
           $(patsubst %,geometry/%.c,frames/stream frames/y4m scale/scale_file depth/intrinsics) \
           $(patsubst %,regress/%.c,table cells spelling fit_read)
USERS := engine/ops/*.c nets/heads/*.c nets/audit/compare.c nets/watch/places.c \
         $(patsubst %,engine/%.c,graph plan homes context) \
         $(patsubst %,nets/%.c,runner detect check entries) \
         $(patsubst %,geometry/%.c,resize/placement photo/container photo/exif photo/read_*) \
         $(patsubst %,regress/%.c,sheets photo_names columns gather study fit predict*)
guided = $(patsubst %.c,$(BUILD)/obj/%.guided.o,$(wildcard $(1)))

# The code adds 0 to null pointers, as C2y allows.
$(BUILD)/obj/%.guided.o: %.c $(FOR_TARGET)
	@mkdir -p $(@D)
	clang $(LANGUAGE:-fopenmp=-fopenmp-simd) $(CFLAGS) $(EXACT) -w -MMD -MP -gline-tables-only \
	    -fsanitize=fuzzer-no-link -fno-sanitize=pointer-overflow -fno-sanitize-coverage=trace-cmp \
	    -c $< -o $@

$(BUILD)/fuzzer: $(call guided,$(USERS))
$(BUILD)/fuzzer $(BUILD)/short-fuzzer: $(call guided,$(PARSERS)) $(BUILD)/libdecapod.a \
        $(call objects,$(filter-out %/tiny_models.c,$(wildcard tests/fuzz/*.c)))
	clang $(CFLAGS) -fsanitize=fuzzer -no-pie -Wl,--wrap=aligned_alloc $(filter %.o,$^) \
	    $(filter %.a,$^) $(LIBS) $(if $(IS_GCC),-lgomp,-fopenmp) -o $@
