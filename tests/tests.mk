# Tests, checks and benchmarks. Included by the Makefile.

UNITS := $(patsubst tests/unit/%.c,$(B)/%,$(wildcard tests/unit/*.c))
FUZZERS := $(patsubst tests/fuzz/%.c,fuzz_%,$(wildcard tests/fuzz/*.c))
# The sources that have a planted bug's switch are compiled again for the simulator, with it live.
PLANTED := $(shell grep -rlw --include='*.c' PLANTED daemon)
EXPLORER := $(call objects,tests/sim/*.c tests/explorer/*.c tests/explorer/*/*.c console/transfer/*.c console/files/workbook.c) \
	$(patsubst %.c,$(B)/planted/%.o,$(PLANTED)) \
	$(filter-out $(call objects,$(PLANTED) common/client/*.c),$(ENGINE) $(COMMON))
LINK = $(CC) $(CFLAGS) $(LDFLAGS)
REMAKE = $(MAKE) --no-print-directory -s -j$$(nproc)
RIG = PKSEED_BUILD=$(B) PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=tests:common/python/src $(PYTHON)
PYTEST = $(RIG) -m pytest -q --tb=short -rfEs
TESTS ?= tests/e2e tests/explorer tests/torture
MARKS ?= not slow
# Tests mostly wait, so there are more workers than cores; fewer where each test costs more.
WORKERS ?= 7
FUZZ_SECONDS ?= 10
SANITIZE := -O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all

.PHONY: test test-slow test-programs test-asan test-tsan test-typescript test-postgresql test-newest-postgresql \
	test-oracle test-cluster oracle-mysql torture failovers explore fuzz \
	lint lint-installed format bench capture

$(UNITS): $(B)/%: $(B)/tests/unit/%.o $(ENGINE) $(COMMON)
	$(LINK) $^ $(DAEMON_LIBS) -lcmocka -o $@

$(B)/planted/%.o: %.c | $(SCHEMAS)
	@mkdir -p $(@D)
	$(CC) $(OUR_CFLAGS) $(CPPFLAGS) $(CFLAGS) -DPKSEED_SIMULATOR -MMD -MP -c $< -o $@

$(B)/explorer: $(EXPLORER)
	$(LINK) $^ $(DAEMON_LIBS) -o $@ \
		-Wl,--wrap=sqlite3_prepare_v2,--wrap=sqlite3_finalize,--wrap=sqlite3_close

$(B)/library_driver: $(B)/tests/e2e/library_driver.o
$(B)/example: $(B)/docs/examples/client.o
$(B)/lease_bench: $(B)/tests/bench/lease_bench.o
$(B)/echo: $(B)/tests/bench/echo.o
$(B)/relay: $(B)/tests/bench/relay.o
$(B)/starved_driver: $(B)/tests/e2e/starved_driver.o
$(B)/starved_driver: LINK += -Wl,--wrap=calloc
$(B)/case_driver: $(B)/tests/e2e/clients/case_driver.o
$(addprefix $(B)/,library_driver starved_driver case_driver example lease_bench echo relay): $(B)/libpkseed.a
	$(LINK) $(filter %.o,$^) $< $(call libs,$(LIBRARY_PC)) -o $@
$(B)/docs/examples/client.o: OUR_CFLAGS += -Icommon

$(B)/hiredis_driver: $(B)/tests/e2e/hiredis_driver.o
	$(LINK) $^ $(call libs,hiredis) -o $@

$(B)/sql_load: $(B)/tests/bench/sql_load.o $(B)/console/bench/load_results.o $(ENGINE) $(COMMON)
	$(LINK) $^ $(DAEMON_LIBS) -o $@

$(B)/clock_shift.so $(B)/power_cut.so $(B)/kill_at_write.so: $(B)/%.so: tests/rig/%.c | $(SCHEMAS)
	$(CC) -D_GNU_SOURCE -O2 -shared -fPIC $< -o $@

$(B)/fuzz_zmtp: $(addprefix $(B)/daemon/listeners/zeromq/,zmtp.o curve.o keys.o) $(B)/daemon/listeners/holders.o
$(B)/fuzz_resp: $(B)/daemon/listeners/redis/resp.o
$(B)/fuzz_%: $(B)/tests/fuzz/%.o $(ENGINE) $(COMMON)
	$(LINK) -fsanitize=fuzzer $^ $(DAEMON_LIBS) -o $@

JAVA_SOURCE := $(wildcard common/java/src/main/java/pkseed/*.java) docs/examples/KeyService.java
JAVA_TESTS := $(wildcard tests/e2e/clients/*.java tests/bench/*.java)
JARS := $(subst $() ,:,$(patsubst %,/usr/share/java/%.jar,gson jeromq spring3-context spring3-beans spring3-core))
JAVAC = javac --release 11 -encoding UTF-8 -cp $(JARS)

$(B)/classes: $(JAVA_SOURCE) $(JAVA_TESTS)
	$(JAVAC) -d $@ $^
	@touch $@

test-programs: all $(UNITS) $(addprefix $(B)/,explorer library_driver starved_driver hiredis_driver example \
	case_driver classes clock_shift.so power_cut.so kill_at_write.so)

test: ## install what the tests need, and run them (TESTS=... picks some)
	@common/packages.sh build test
	@$(REMAKE) test-programs
	@set -e; for unit in $(UNITS); do $$unit; done
	$(PYTEST) -n $(WORKERS) -m '$(MARKS)' $(TESTS)

test-slow: ## the long tests that `test` leaves out, on every store: a torture, killed imports, packages
	PKSEED_TEST_STORES='sqlite mysql postgresql' $(MAKE) --no-print-directory test WORKERS=5 MARKS=slow

# To save time, the sanitizers share the stores out. Tests of one database alone run under both.
test-asan: ## the same under AddressSanitizer and UndefinedBehaviorSanitizer
	ASAN_OPTIONS=verify_asan_link_order=0 PKSEED_HISTORIES=100 PKSEED_TEST_STORES='sqlite postgresql' \
		$(MAKE) --no-print-directory test \
		B=$(B)/asan WORKERS=5 MARKS= CFLAGS='$(SANITIZE) -fsanitize=address,undefined' \
		TESTS='$(TESTS) --ignore tests/e2e/system/test_install.py --ignore tests/e2e/clients \
		-k "not planted and (not slow or torture or explorer)"'

# ThreadSanitizer cannot follow a child that starts threads after a fork, nor GLib's own allocator.
test-tsan: ## the daemon and the library under ThreadSanitizer
	G_SLICE=always-malloc TSAN_OPTIONS='suppressions=$(CURDIR)/tests/tsan.supp halt_on_error=1' \
		PKSEED_TEST_STORES=mysql $(MAKE) --no-print-directory test B=$(B)/tsan WORKERS=5 CFLAGS='-O1 -g -fsanitize=thread' \
		TESTS='tests/e2e --ignore tests/e2e/clients -k "not (install or console or children)"'

test-typescript: ## make a TypeScript client from the OpenAPI description, with npm's packages, and run it
	@common/packages.sh build test node
	@$(REMAKE) all
	$(PYTEST) tests/typescript

fuzz: ## run each libFuzzer target for FUZZ_SECONDS
	@common/packages.sh build lint
	@$(REMAKE) B=$(B)/fuzz CC=clang CFLAGS='$(SANITIZE) -fsanitize=address,undefined,fuzzer-no-link' \
		$(addprefix $(B)/fuzz/,$(FUZZERS))
	@set -e; cd $(B)/fuzz; for target in $(FUZZERS); do \
		mkdir -p corpus/$$target; split -l1 --filter='tr -d "\n" >$$FILE' \
			$(CURDIR)/tests/fuzz/samples.txt corpus/$$target/; \
		./$$target corpus/$$target -max_total_time=$(FUZZ_SECONDS) 2>log || { cat log; exit 1; }; \
		echo "$$target: $$(tail -n1 log)"; done

torture: ## three daemons and a database through 200 faults and 100 million values
	@common/packages.sh build test
	@$(REMAKE) test-programs
	$(RIG) -m torture.run $(TORTURE_FLAGS)

failovers: ## promote a real replica that is behind, 100 times, under load (FAILOVER_FLAGS=--help)
	@common/packages.sh build test
	@$(REMAKE) all
	$(RIG) -m torture.failovers $(FAILOVER_FLAGS)

MINUTES ?= 30
STORE ?= any
SEED ?= 0

explore: ## search for duplicates for MINUTES, on STORE, from SEED (EXPLORE_FLAGS=--help)
	@common/packages.sh build test
	@$(REMAKE) $(B)/explorer
	$(RIG) -m explorer.run --minutes $(MINUTES) --store $(STORE) --seed $(SEED) $(EXPLORE_FLAGS)

# A folder with Oracle's bin/mysqld, include/ and lib/. micromamba fills it if it is empty.
ORACLE_MYSQL ?= $(abspath $(B))/oracle-mysql

oracle-mysql:
	@test -x $(ORACLE_MYSQL)/bin/mysqld || command -v micromamba >/dev/null || \
		{ echo 'Install micromamba, or set ORACLE_MYSQL to a MySQL 9 installation.'; exit 1; }
	@test -x $(ORACLE_MYSQL)/bin/mysqld || \
		micromamba create -q -y -p $(ORACLE_MYSQL) -c conda-forge mysql-server=9.6 mysql-devel=9.6

# The failover tests set replication up in MariaDB's words.
test-oracle: oracle-mysql ## build against Oracle's client, and run the store tests on Oracle's server
	PKSEED_TEST_MYSQL=$(ORACLE_MYSQL) $(MAKE) --no-print-directory test B=$(B)/oracle WORKERS=5 \
		MYSQL_PREFIX=$(ORACLE_MYSQL) TESTS='tests/e2e --ignore tests/e2e/clients \
		--ignore tests/e2e/recovery/test_failover.py \
		-k "(mysql or tls or database) and not (console or postgresql)"'

test-postgresql: ## the end-to-end tests, the explorer and the torture, on Debian's PostgreSQL
	PKSEED_TEST_STORES=postgresql $(MAKE) --no-print-directory test MARKS= TESTS='$(TESTS) -k postgresql'

# Not in build/: under root the server runs as nobody, who may have no way in there.
test-newest-postgresql: ## the end-to-end tests on conda-forge's PostgreSQL, which micromamba installs
	@command -v micromamba >/dev/null || { echo 'Install micromamba first.'; exit 1; }
	set -e; folder=$$(mktemp -d); trap 'rm -rf "$$folder"' EXIT; chmod a+rx "$$folder"; \
		micromamba create -q -y -p "$$folder/newest" -c conda-forge postgresql; \
		PKSEED_TEST_POSTGRESQL="$$folder/newest" $(MAKE) --no-print-directory test-postgresql TESTS=tests/e2e

test-cluster: oracle-mysql ## lose the primary of a Group Replication cluster under load, and write to two Galera nodes
	@common/packages.sh build test
	@$(REMAKE) test-programs
	PKSEED_TEST_MYSQL=$(ORACLE_MYSQL) $(PYTEST) -s tests/cluster/test_cluster.py
	$(PYTEST) tests/cluster/test_galera.py

bench: ## measure against echo, Redis, nginx and MariaDB (BENCH_FLAGS=--help)
	@common/packages.sh build test bench
	@$(REMAKE) all $(addprefix $(B)/,echo relay lease_bench sql_load classes clock_shift.so)
	$(RIG) -m bench.run $(BENCH_FLAGS)

capture: all ## save every console screen in build/screens, and the README's in docs/
	$(RIG) tests/capture.py $(B)/screens
	cp $(B)/screens/tenant.svg docs/images/

C_FILES = $(shell find common console daemon docs tests -name '*.[ch]')

lint: ## clang-format, the compiler's strict warnings, the layers, clang-tidy, flake8, mypy, Checkstyle and javac's warnings
	@common/packages.sh build test lint
	@$(MAKE) --no-print-directory lint-installed

# A second make, because include paths are looked up when it starts.
lint-installed: $(SCHEMAS)
	@clang-format --dry-run --Werror $(C_FILES)
	$(REMAKE) B=$(B)/strict CFLAGS='-O2 -Wconversion -Werror' all
	$(PYTHON) tests/layers.py $(B)/strict
	@printf '%s\n' $(filter %.c,$(C_FILES)) | xargs -P$$(nproc) -I{} \
		clang-tidy --quiet {} -- $(OUR_CFLAGS) -Icommon -fno-caret-diagnostics
	$(PYTHON) -m flake8 tests docs common
	$(PYTHON) -m mypy --config-file .mypy.ini
	checkstyle -c .checkstyle.xml $(JAVA_SOURCE) $(JAVA_TESTS) docs/examples/Client.java
	$(JAVAC) -Xlint:all,-path -Werror -d $(B)/strict/classes $(JAVA_SOURCE) docs/examples/Client.java

format: ## apply clang-format
	@clang-format -i $(C_FILES)
