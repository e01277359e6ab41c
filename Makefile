# make               the programs, in build/bin; like all building, this installs nothing
# make demo          the case study on a local tree
# make test          the tests; TESTS=t/NAME.bats for some
# make test-sanitize, test-threads   again, under AddressSanitizer and UBSan, or ThreadSanitizer
# make test-slow     the tests that take long
# make test-data     the tests on the public data sets in DATA
# make test-install  installation from a clone, the tarball and the package
# make test-slurm, test-netns        for root: real Slurm; links that are cut
# make test-musl, test-portable      the tests with musl; builds for glibc 2.28 and aarch64
# make lint, fuzz (FUZZ=NAME, FUZZ_SECONDS=600), bench (BENCH=NAME)
# make install, uninstall (PREFIX, DESTDIR), dist, deb
# The demo and the checks first get the packages that they need, with t/setup.sh.

BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
# The programs are one static file, so that it can be copied to hosts that have nothing.
STATIC ?= -static
# Tables for unwinding would be a twentieth of that file; with -g, debuggers have their own.
SMALL = $(if $(STATIC),-fno-asynchronous-unwind-tables)
STRIP ?= strip
OBJCOPY ?= objcopy
JOBS ?= $(shell nproc)
DATA = ../shared/data

VERSION := $(shell sed -n 's/.*TBON_VERSION "\(.*\)"/\1/p' lib/cli/cli.h)
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wformat=2 -Wvla -Wundef -Wwrite-strings
# No contraction into fused multiply-adds: results must not vary with the processor.
LANGUAGE = -std=c11 -D_GNU_SOURCE -Ilib -Ilib/api -iquote . -I$(OBJ) -pthread -ffp-contract=off -fno-math-errno
BUNDLED_LIBS = -ldeflate -lpcre2-8
LIBS = $(BUNDLED_LIBS) -lz -lm
IMAGE_LIBS = -Wl,--as-needed -lpng -ljpeg
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

HAVE_IMAGES := $(shell $(CC) $(CPPFLAGS) -include stdio.h -include png.h -include jpeglib.h \
	-E -x c /dev/null > /dev/null 2>&1 && echo yes)
IMAGE_SOURCES = lib/image/image_file.c lib/image/jpeg_file.c lib/image/png_file.c
LIB_SOURCES = $(filter-out $(if $(HAVE_IMAGES),,$(IMAGE_SOURCES)),$(wildcard lib/*/*.c))
PROGRAM_PARTS = $(wildcard cmd/*/*.c)

names = $(sort $(basename $(notdir $(wildcard $1))))
PROGRAMS = $(filter-out tbon meanshift-segment,$(call names,cmd/*.c))
EXECUTABLES = tbon $(if $(HAVE_IMAGES),$(call names,cmd/meanshift-segment.c))
FUZZ = $(filter-out replay,$(call names,t/fuzz/*.c))
BENCH = $(call names,t/bench/*.sh)
C_FILES = $(wildcard cmd/*.c cmd/*/*.[ch] lib/*/*.[ch] t/*/*.[ch] examples/*.c examples/*/*.c)
SHELL_FILES = $(wildcard .ci/run t/*.bats t/*.bash t/*.sh t/*/*.bats t/*/*.bash t/*/*.sh \
	t/samples/*/*sh \
	examples/*.sh examples/*.sbatch examples/*/*.sh share/*.sh share/*.bash)
MAN_PAGES = $(wildcard man/*.[1-8])

OBJ = $(BUILD)/obj
BIN = $(BUILD)/bin
ARCHIVE = $(OBJ)/layers.a
LIBRARY = $(BUILD)/lib/libtbon.a
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -Wl,--gc-sections
SETUP = sh t/setup.sh build
# For a make that follows the set-up, and so sees what it installed.
AFRESH = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))
HARNESS = TBON_BUILD="$(abspath $(BUILD))" TBON_DATA="$(abspath $(DATA))" \
	PATH="$$PATH:$(CURDIR)/build/unpacked/usr/bin"
BATS = env -u MAKEFLAGS -u MAKELEVEL $(HARNESS) bats --print-output-on-failure \
	$(if $(filter 1,$(JOBS)),,--jobs $(JOBS) --no-parallelize-within-files)

.PHONY: all demo test-programs test test-sanitize test-threads test-slow test-data test-install \
	test-slurm test-netns test-musl test-portable lint lint-all lint-format lint-shell lint-man \
	fuzz bench install uninstall dist deb clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

# Building

all: $(addprefix $(BIN)/,$(EXECUTABLES) $(PROGRAMS)) $(LIBRARY)
	$(if $(HAVE_IMAGES),,@echo 'meanshift-segment is left out: it needs libpng-dev and libjpeg-dev')

# objcopy, below, cannot change the names in objects made for link-time optimisation.
$(OBJ)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(SMALL) $(CPPFLAGS) $(CFLAGS) -fno-lto -ffunction-sections \
		-MMD -MP -c -o $@ $<

$(ARCHIVE): $(patsubst %.c,$(OBJ)/%.o,$(LIB_SOURCES) $(PROGRAM_PARTS))
	@rm -f $@
	@$(AR) qcs $@ $^

# The multi-call program: each main is renamed, and cmd/tbon.c picks one by the name it runs under.
$(OBJ)/cmd/%.renamed.o: $(OBJ)/cmd/%.o
	$(OBJCOPY) --redefine-sym main=$(subst -,_,$*)_main $< $@

$(OBJ)/programs.def: FORCE
	@mkdir -p $(@D)
	@printf '%s\n' $(foreach p,$(PROGRAMS),'PROGRAM("$p", $(subst -,_,$p)_main)') > $@.new
	@cmp -s $@.new $@ || cp $@.new $@

$(OBJ)/cmd/tbon.o: $(OBJ)/programs.def

$(OBJ)/tbon: $(OBJ)/cmd/tbon.o $(PROGRAMS:%=$(OBJ)/cmd/%.renamed.o) $(ARCHIVE)
	$(LINK) $(STATIC) -o $@ $^ $(LIBS)

$(OBJ)/meanshift-segment: $(OBJ)/cmd/meanshift-segment.o $(ARCHIVE)
	$(LINK) -o $@ $^ $(IMAGE_LIBS) $(LIBS)

$(EXECUTABLES:%=$(BIN)/%): $(BIN)/%: $(OBJ)/%
	@mkdir -p $(@D)
	cp $< $@.new && $(STRIP) $@.new && mv $@.new $@

$(PROGRAMS:%=$(BIN)/%): | $(BIN)/tbon
	ln -sf tbon $@

# The public library is one object in which only tbon_* is global, so that no other name can clash.
# It holds what it uses of BUNDLED_LIBS, so that its users need not link them.
$(LIBRARY): $(patsubst %.c,$(OBJ)/%.o,$(wildcard lib/api/*.c)) $(ARCHIVE)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -r -nostdlib -o $(OBJ)/libtbon.o $^ $(BUNDLED_LIBS)
	$(OBJCOPY) --wildcard --keep-global-symbol='tbon_*' $(OBJ)/libtbon.o
	$(AR) rcs $@ $(OBJ)/libtbon.o

demo:
	@$(SETUP)
	@$(MAKE) $(AFRESH) -s all
	cd $(BUILD) && PATH="$$PWD/bin:$$PATH" "$(CURDIR)/examples/case-study.sh"

clean:
	rm -rf $(BUILD)

# Testing

$(BUILD)/t/%: $(OBJ)/t/%.o $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(IMAGE_LIBS) $(LIBS)

FUZZ_MAIN = $(OBJ)/t/fuzz/replay.o
$(FUZZ:%=$(BUILD)/t/fuzz/%): $(BUILD)/%: $(OBJ)/%.o $(filter %.o,$(FUZZ_MAIN)) $(ARCHIVE)
	@mkdir -p $(@D)
	$(LINK) -o $@ $(filter-out %.o,$(FUZZ_MAIN)) $^ $(IMAGE_LIBS) $(LIBS)

test-programs: all $(patsubst %.c,$(BUILD)/%,$(wildcard t/unit/*.c t/tools/*.c)) \
	$(FUZZ:%=$(BUILD)/t/fuzz/%)

TESTS = t
test:
	@$(SETUP) test $(NEEDS)
	@$(MAKE) $(AFRESH) -s test-programs
	@$(WRAPPER) $(BATS) $(TESTS)

sanitized = BUILD=$(BUILD)/$1 CFLAGS='-O1 -g $2' STATIC= STRIP=true TBON_SANITIZED=$1

test-sanitize:
	@$(MAKE) $(AFRESH) test $(call sanitized,address,$(SANITIZERS))

# These test what runs on one thread, or only repeat the reading that others test.
UNTHREADED = t/tbon-spawn% t/mbfd-% t/tree% $(patsubst %,t/%.bats,commands fuzz groups layouts \
	manual release scalability tbon-plot tbon-topo toolchain values)
test-threads: TESTS = $(filter-out $(UNTHREADED),$(wildcard t/*.bats)) t/tbon-spawn-in-node.bats
test-threads:
	@$(MAKE) $(AFRESH) test TESTS='$(TESTS)' $(call sanitized,thread,-fsanitize=thread)

test-slow:
	@$(MAKE) $(AFRESH) test TESTS=t/slow

test-data:
	@$(MAKE) $(AFRESH) test TESTS=t/data NEEDS=coinor-cbc

test-install:
	@$(MAKE) $(AFRESH) test TESTS=t/install NEEDS='dist clang'

test-slurm:
	@$(MAKE) $(AFRESH) test TESTS=t/slurm NEEDS=slurm WRAPPER=t/slurm/cluster.sh JOBS=1

test-netns:
	@$(MAKE) $(AFRESH) test TESTS=t/netns NEEDS=netns

MUSL = $(abspath $(BUILD))/musl
test-musl:
	@$(SETUP) portable
	@CC=musl-gcc t/portable/libraries.sh $(MUSL)/libraries images
	@CPATH=$(MUSL)/libraries/include LIBRARY_PATH=$(MUSL)/libraries/lib \
		$(MAKE) $(AFRESH) test BUILD=$(BUILD)/musl CC=musl-gcc

test-portable:
	@$(MAKE) $(AFRESH) test TESTS=t/portable NEEDS=portable

FUZZ_SECONDS = 600
fuzz:
	@$(SETUP) fuzz
	@$(MAKE) $(AFRESH) -s -k $(FUZZ:%=fuzz-%) CC=clang FUZZ_MAIN=-fsanitize=fuzzer \
		$(call sanitized,fuzz,$(SANITIZERS) -fsanitize=fuzzer-no-link)

# An input that fails is left in the target's corpus, where the tests replay it.
fuzz-%: $(BUILD)/t/fuzz/%
	mkdir -p $(BUILD)/corpus/$*
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=25 -report_slow_units=25 \
		-artifact_prefix=t/fuzz/corpus/$*/ $(BUILD)/corpus/$* t/fuzz/corpus/$* 2> $<.log || \
		{ tail -n 60 $<.log; exit 1; }
	echo "$*: $$(tail -n 1 $<.log)"

# A C file that needs a peer's compiler is in t/bench/peers, and its benchmark builds it.
bench:
	@$(SETUP) test bench
	@$(MAKE) $(AFRESH) -s test-programs $(patsubst %.c,$(BUILD)/%,$(wildcard t/bench/*.c))
	@status=0; for name in $(BENCH); do \
		echo "== $$name"; $(HARNESS) bash t/bench/$$name.sh || status=1; \
	done; exit $$status

lint:
	@$(SETUP) lint
	@$(MAKE) $(AFRESH) -s -k lint-all

lint-all: lint-format lint-shell lint-man $(patsubst %.c,$(BUILD)/lint/%.ok,$(filter %.c,$(C_FILES)))

lint-format:
	clang-format --dry-run --Werror $(C_FILES) $(wildcard t/bench/peers/*.c)

lint-shell:
	shellcheck -x $(SHELL_FILES)

lint-man:
	mandoc -Tlint -Wwarning $(MAN_PAGES)

$(BUILD)/lint/%.ok: %.c .clang-tidy | $(OBJ)/programs.def
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -Werror -O2 -MMD -MP -MT $@ -MF $(@:.ok=.d) -S -o /dev/null $<
	clang-tidy --quiet $< -- $(LANGUAGE) $(WARNINGS) -fno-caret-diagnostics
	@touch $@

# Installing

TO = "$(DESTDIR)$(PREFIX)"
COMPLETIONS = share/bash-completion/completions
COMMANDS = $(call names,cmd/*.c)
installed_page = share/man/man$(subst .,,$(suffix $1))/$(notdir $1)

install: all
	install -d $(addprefix $(TO)/,bin include lib/pkgconfig $(COMPLETIONS) share/tbon/share)
	install $(EXECUTABLES:%=$(BIN)/%) $(TO)/bin
	for name in $(PROGRAMS); do ln -sf tbon $(TO)/bin/$$name || exit; done
	install -m 644 lib/api/tbon.h $(TO)/include
	install -m 644 $(LIBRARY) $(TO)/lib
	sed 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' share/tbon.pc.in | \
		install -m 644 /dev/stdin $(TO)/lib/pkgconfig/tbon.pc
	install -m 644 share/completion.bash $(TO)/$(COMPLETIONS)/tbon
	for name in $(filter-out tbon,$(COMMANDS)); do ln -sf tbon $(TO)/$(COMPLETIONS)/$$name || exit; done
	$(foreach page,$(MAN_PAGES),install -Dm 644 $(page) $(TO)/$(call installed_page,$(page)) &&) true
	cp -R examples $(wildcard README) $(TO)/share/tbon
	$(foreach table,$(wildcard share/*.csv),cp $(table) $(TO)/share/tbon/share &&) true
	chmod -R u=rwX,go=rX $(TO)/share/tbon

uninstall:
	rm -f $(addprefix $(TO)/,$(COMMANDS:%=bin/%) $(COMMANDS:%=$(COMPLETIONS)/%) \
		include/tbon.h lib/libtbon.a lib/pkgconfig/tbon.pc \
		$(foreach page,$(MAN_PAGES),$(call installed_page,$(page))))
	rm -rf $(TO)/share/tbon

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/tbon-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--transform 's,^,tbon-$(VERSION)/,S' .ci .clang-format .clang-tidy .gitignore Makefile \
		$(wildcard README) cmd examples lib man share t

deb:
	@$(SETUP) dpkg-dev
	rm -rf $(BUILD)/deb
	@$(MAKE) $(AFRESH) -s install DESTDIR=$(BUILD)/deb/debian/tbon PREFIX=/usr
	sh share/package-deb.sh $(BUILD)/deb $(VERSION)

-include $(wildcard $(foreach d,$(OBJ) $(BUILD)/lint,$d/*/*.d $d/*/*/*.d))
