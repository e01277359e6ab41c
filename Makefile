# Everything is written under $(BUILD).
BUILD ?= build
CFLAGS ?= -O2 -g
# The programs are one static file, so that it can be copied to hosts that have nothing.
STATIC ?= -static
STRIP ?= strip

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wvla -Wundef -Wwrite-strings
# No contraction into fused multiply-adds: results must not vary with the processor.
LANGUAGE = -std=c11 -D_GNU_SOURCE -Ilib -pthread -ffp-contract=off -fno-math-errno
LIBS = -lz -lm
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

PROGRAMS = $(filter-out tbon meanshift-segment,$(basename $(notdir $(wildcard cmd/*.c))))
LIB_SOURCES = $(wildcard lib/*/*.c)
TEST_SOURCES = $(wildcard t/unit/*.c t/tools/*.c)
C_FILES = $(wildcard cmd/*.c lib/*/*.[ch] t/*/*.[ch] examples/*.c examples/*/*.c)
SHELL_FILES = $(wildcard .ci/run t/*.bats t/*.bash t/*.sh t/*/*.bats t/*/*.bash t/*/*.sh examples/*.sh \
	examples/*/*.sh share/*.sh share/*.bash)
MAN_PAGES = $(wildcard man/*.[1-8])

OBJ = $(BUILD)/obj
BIN = $(BUILD)/bin
ARCHIVE = $(OBJ)/layers.a
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--gc-sections
BATS = TBON_BUILD=$(abspath $(BUILD)) bats --print-output-on-failure

.PHONY: all test-programs test test-sanitize test-data bench lint lint-format lint-shell lint-man clean \
	FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(addprefix $(BIN)/,tbon $(PROGRAMS) $(basename $(notdir $(wildcard cmd/meanshift-segment.c))))

$(OBJ)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -I$(OBJ) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -ffunction-sections -MMD -MP \
		-c -o $@ $<

$(ARCHIVE): $(LIB_SOURCES:%.c=$(OBJ)/%.o)
	@rm -f $@
	@$(AR) qcs $@ $^

# The multi-call program: each main is renamed, and cmd/tbon.c picks one by the name it runs under.
$(OBJ)/cmd/%.renamed.o: $(OBJ)/cmd/%.o
	objcopy --redefine-sym main=$(subst -,_,$*)_main $< $@

$(OBJ)/programs.def: FORCE
	@mkdir -p $(@D)
	@printf '%s\n' $(foreach p,$(PROGRAMS),'PROGRAM("$p", $(subst -,_,$p)_main)') > $@.new
	@cmp -s $@.new $@ || cp $@.new $@

$(OBJ)/cmd/tbon.o: $(OBJ)/programs.def

$(OBJ)/tbon: $(OBJ)/cmd/tbon.o $(PROGRAMS:%=$(OBJ)/cmd/%.renamed.o) $(ARCHIVE)
	$(LINK) $(STATIC) -o $@ $^ $(LIBS)

$(BIN)/tbon: $(OBJ)/tbon
	@mkdir -p $(@D)
	cp $< $@.new && $(STRIP) $@.new && mv $@.new $@

$(PROGRAMS:%=$(BIN)/%): | $(BIN)/tbon
	ln -sf tbon $@

$(BIN)/meanshift-segment: $(OBJ)/cmd/meanshift-segment.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lpng -ljpeg $(LIBS)

$(BUILD)/t/%: $(OBJ)/t/%.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -Wl,--as-needed -lpng -ljpeg $(LIBS)

test-programs: all $(TEST_SOURCES:%.c=$(BUILD)/%)

TESTS = t
test: test-programs
	@sh t/setup.sh test
	$(BATS) $(TESTS)

test-sanitize:
	TBON_SANITIZED=1 $(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='-O1 -g $(SANITIZERS)' STATIC= \
		STRIP=true test

DATA = ../shared/data
test-data: test-programs
	TBON_DATA=$(abspath $(DATA)) $(BATS) t/data

# A benchmark's C file that needs a peer's compiler is in t/bench/peers, and its script builds it.
BENCH = $(basename $(notdir $(wildcard t/bench/*.sh)))
bench: test-programs $(patsubst %.c,$(BUILD)/%,$(wildcard t/bench/*.c))
	@sh t/setup.sh bench
	@status=0; for name in $(BENCH); do \
		echo "== $$name"; \
		TBON_BUILD=$(abspath $(BUILD)) TBON_DATA=$(abspath $(DATA)) bash t/bench/$$name.sh || status=1; \
	done; exit $$status

lint: lint-format lint-shell lint-man $(patsubst %.c,$(BUILD)/lint/%.ok,$(filter %.c,$(C_FILES)))

lint-format:
	clang-format --dry-run --Werror $(C_FILES)

lint-shell:
	shellcheck -x $(SHELL_FILES)

lint-man:
	mandoc -Tlint -Wwarning $(MAN_PAGES)

$(BUILD)/lint/%.ok: %.c .clang-tidy $(OBJ)/programs.def
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) -I$(OBJ) $(WARNINGS) -Werror -O2 -MMD -MP -MT $@ -MF $(@:.ok=.d) -S \
		-o /dev/null $<
	clang-tidy --quiet $< -- $(LANGUAGE) -I$(OBJ) $(WARNINGS)
	@touch $@

clean:
	rm -rf $(BUILD)

-include $(wildcard $(foreach d,$(OBJ) $(BUILD)/lint,$d/*/*.d $d/*/*/*.d))
