# make fuzz [FUZZ_SECONDS=N] [FUZZ_TARGETS="adhoc darling-mcpd/rpc"]
#
# Each file in tests/fuzz/ is a libFuzzer target.  One in tests/fuzz/PROGRAM/
# takes what it needs from that program's own files.  NAME.dict is a target's
# dictionary, and seeds/NAME/ its first inputs.

FUZZ_SECONDS ?= 60
FUZZ_ALL := $(patsubst tests/fuzz/%.c,%,$(call sources_in,tests/fuzz))
FUZZ_TARGETS ?= $(FUZZ_ALL)
FUZZ_PACKAGES := $(BUILD_PACKAGES) clang libclang-rt-dev
# The target for URLs compares with libcurl's parser.
FUZZ_LIBS := -lcurl
FUZZ_BUILD ?= build/fuzz

.PHONY: fuzz fuzz-run
fuzz:
	@scripts/install-packages $(FUZZ_PACKAGES)
	@$(MAKE) fuzz-run SANITIZE=1 QUIET=1 BUILD=$(FUZZ_BUILD) CC=clang \
	    CFLAGS="-O1 -g -fsanitize=fuzzer-no-link"

define fuzz_rule
$(BUILD)/targets/$(1): $(call objects_of,tests/fuzz/$(1).c \
    $(filter-out %/main.c,$($(2)_SOURCES))) $(LIBRARY)
	@mkdir -p $$(@D)
	@rm -f $$@.a && $(AR) qcs $$@.a $$(filter %.o,$$^)
	@$$(LINK) -fsanitize=fuzzer -Wl,--no-gc-sections -o $$@ $$< $$@.a \
	    $(LIBRARY) $($(2)_LIBS) $(LIBRARY_LIBS) $(FUZZ_LIBS)
endef
$(foreach target,$(FUZZ_ALL), \
	$(eval $(call fuzz_rule,$(target),$(patsubst %/,%,$(dir $(target))))))

fuzz-run: $(FUZZ_TARGETS:%=$(BUILD)/targets/%)
	@for name in $(FUZZ_TARGETS); do \
	    corpus=$(BUILD)/corpus/$$name; mkdir -p $$corpus; \
	    dict=$$(ls tests/fuzz/$$name.dict 2>/dev/null); \
	    $(BUILD)/targets/$$name -max_total_time=$(FUZZ_SECONDS) \
	        -timeout=10 -artifact_prefix=$$corpus- $${dict:+-dict=$$dict} \
	        $$corpus $$(ls -d tests/fuzz/seeds/$$name 2>/dev/null) \
	        >$$corpus.log 2>&1 || \
	        { tail -n 40 $$corpus.log; echo "FAILED $$name"; failed=1; }; \
	    echo "$$name: $$(tail -n 1 $$corpus.log)"; \
	done; exit $${failed:-0}
