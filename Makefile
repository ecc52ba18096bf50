# `make help` lists the targets. B=DIR builds elsewhere; CFLAGS and LDFLAGS are yours.
B ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3

VERSION := $(shell sed -n 's/.*PKSEED_VERSION "\(.*\)"/\1/p' common/base/version.h)
SONAME := libpkseed.so.1

LIBRARY_PC := libzmq jansson
DAEMON_PC := $(LIBRARY_PC) sqlite3 libmicrohttpd inih libsystemd glib-2.0 libsodium gnutls libutf8proc
CONSOLE_PC := $(LIBRARY_PC) ncursesw hiredis glib-2.0 libsodium libutf8proc
libs = $(shell pkg-config --libs $(1)) -lunistring -lm -pthread

# MYSQL_PREFIX=DIR builds against the libmysqlclient there, in place of the system's.
ifdef MYSQL_PREFIX
MYSQL_CFLAGS := -I$(dir $(firstword $(wildcard $(MYSQL_PREFIX)/include/mysql.h $(MYSQL_PREFIX)/include/*/mysql.h)))
MYSQL_LIBS := $(MYSQL_PREFIX)/lib/libmysqlclient.so -Wl,-rpath,$(MYSQL_PREFIX)/lib
else
MYSQL_CFLAGS := $(shell pkg-config --cflags mysqlclient 2>/dev/null)
MYSQL_LIBS = $(shell pkg-config --libs mysqlclient)
endif

# PostgreSQL is left out where there is no libpq, or with LIBPQ=no.
LIBPQ ?= $(shell pkg-config --exists libpq && echo yes)
ifeq ($(LIBPQ),yes)
DAEMON_PC += libpq
DRIVER_FLAGS := -DPKSEED_WITH_LIBPQ
else
LEFT_OUT := $(B)/daemon/store/drivers/postgresql/%
endif
DAEMON_LIBS = $(MYSQL_LIBS) $(call libs,$(DAEMON_PC))

# Other people's headers are system headers, so that only our own code draws warnings.
PC_CFLAGS := $(patsubst -I%,-isystem %,$(filter -I%,$(MYSQL_CFLAGS) \
	$(shell pkg-config --cflags $(DAEMON_PC) $(CONSOLE_PC) 2>/dev/null)))
OUR_CFLAGS := -std=c11 -D_GNU_SOURCE -I. -I$(B) $(PC_CFLAGS) $(DRIVER_FLAGS) -Wall -Wextra -pthread

objects = $(filter-out $(LEFT_OUT),$(patsubst %.c,$(B)/%.o,$(wildcard $(1))))
LIBRARY := $(call objects,common/client/*.c $(addprefix common/base/,fault.c text.c paths.c))
COMMON := $(call objects,common/*/*.c common/*/*/*.c)
ENGINE := $(call objects,$(foreach layer,engine admin generators counters requests runtime store,\
	daemon/$(layer)/*.c daemon/$(layer)/*/*.c daemon/$(layer)/*/*/*.c))
DAEMON := $(call objects,daemon/*.c daemon/listeners/*.c daemon/listeners/*/*.c) $(ENGINE)
CONSOLE := $(call objects,console/*.c console/*/*.c console/*/*/*.c)
SCHEMAS := $(patsubst %.sql,$(B)/%.inc,$(wildcard sql/*/*.sql))

.PHONY: all run reference jar clean help
all: $(B)/pkseedd $(B)/pkseed $(B)/libpkseed.a $(B)/libpkseed.so ## build into build/

$(B)/%.o: %.c | $(SCHEMAS)
	@mkdir -p $(@D)
	$(CC) $(OUR_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@
$(LIBRARY): OUR_CFLAGS += -fPIC -fno-semantic-interposition

# So that installing libpq is noticed by the next make.
$(B)/daemon/store/drivers/schemes/schemes.o: $(B)/libpq-$(LIBPQ)
$(B)/libpq-$(LIBPQ):
	@mkdir -p $(@D) && rm -f $(B)/libpq-* && touch $@

$(SCHEMAS): $(B)/%.inc: %.sql
	@mkdir -p $(@D)
	sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $< >$@

$(B)/pkseedd: $(DAEMON) $(COMMON)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(DAEMON_LIBS) -o $@

$(B)/pkseed: $(CONSOLE) $(COMMON)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(call libs,$(CONSOLE_PC)) -lcsv -o $@

# Only pkseed_* is left visible, so that our helpers never clash with an application's names.
$(B)/libpkseed.o: $(LIBRARY)
	$(LD) -r $^ -o $@
	objcopy --wildcard --keep-global-symbol='pkseed_*' $@

$(B)/libpkseed.a: $(B)/libpkseed.o
	$(AR) rcs $@ $^

$(B)/libpkseed.so: $(B)/libpkseed.o
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) $^ $(call libs,$(LIBRARY_PC)) \
		-o $(B)/$(SONAME)
	ln -sf $(SONAME) $@

run: ## install what is missing, build, start a daemon and open the console
	@common/packages.sh build
	@$(MAKE) --no-print-directory -s -j$$(nproc) all
	@console/run.sh $(B)

reference: $(B)/pkseed ## make docs/reference.md, and the clients' methods, from the table of operations
	$(B)/pkseed --reference >$(B)/reference.md
	cp $(B)/reference.md docs/reference.md
	$(B)/pkseed --openapi >$(B)/openapi.json
	$(PYTHON) common/protocol/make_clients.py $(B)/openapi.json common

jar: $(B)/pkseed.jar ## build the Java client from Debian's packages, with no network

# Maven writes to its repository, so it is given links to Debian's.
$(B)/pkseed.jar: common/java/pom.xml $(wildcard common/java/src/main/java/pkseed/*.java)
	@common/packages.sh java
	rm -rf $(B)/java && mkdir -p $(B) && cp -r common/java $(B)/java
	cp -rs /usr/share/maven-repo $(B)/java/repository
	cd $(B)/java && mvn -q -o -Dmaven.repo.local=repository resources:resources compiler:compile jar:jar
	cp $(B)/java/target/pkseed-$(VERSION).jar $@

clean: ## remove build/
	rm -rf $(B)

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t16

-include daemon/packaging/install.mk tests/tests.mk
-include $(wildcard $(B)/*/*.d $(B)/*/*/*.d $(B)/*/*/*/*.d $(B)/*/*/*/*/*.d $(B)/planted/*/*/*/*/*.d)
