# make install and make deb. Included by the Makefile.

LIBDIR ?= $(PREFIX)/lib
SYSCONFDIR ?= /etc
HERE := daemon/packaging
TO = $(DESTDIR)$(PREFIX)
FILL = sed -e 's|@PREFIX@|$(PREFIX)|; s|@SYSCONFDIR@|$(SYSCONFDIR)|; s|@VERSION@|$(VERSION)|' \
	-e 's|@LIBDIR@|$(patsubst $(PREFIX)/%,$${prefix}/%,$(LIBDIR))|'

.PHONY: install deb

install: all ## install under DESTDIR and PREFIX (/usr/local)
	install -Dt $(TO)/bin $(B)/pkseedd $(B)/pkseed
	install -Dm644 -t $(DESTDIR)$(LIBDIR) $(B)/libpkseed.a $(B)/$(SONAME)
	ln -sf $(SONAME) $(DESTDIR)$(LIBDIR)/libpkseed.so
	install -Dm644 -t $(TO)/include common/pkseed.h
	$(FILL) $(HERE)/pkseed.pc.in | install -Dm644 /dev/stdin $(DESTDIR)$(LIBDIR)/pkgconfig/pkseed.pc
	$(FILL) $(HERE)/pkseedd.service.in | install -Dm644 /dev/stdin $(TO)/lib/systemd/system/pkseedd.service
	install -Dm644 $(HERE)/sysusers.conf $(TO)/lib/sysusers.d/pkseed.conf
	install -Dm644 $(HERE)/completion.bash $(TO)/share/bash-completion/completions/pkseed
	ln -sf pkseed $(TO)/share/bash-completion/completions/pkseedd
	install -Dm644 -t $(TO)/share/man/man1 docs/man/pkseed.1
	install -Dm644 -t $(TO)/share/man/man3 docs/man/libpkseed.3
	install -Dm644 -t $(TO)/share/man/man8 docs/man/pkseedd.8
	install -Dm644 -t $(TO)/share/pkseed/sql/mysql sql/mysql/*.sql
	install -Dm644 -t $(TO)/share/pkseed/sql/postgresql sql/postgresql/*.sql
	install -Dm644 -t $(TO)/share/pkseed docs/prometheus/alerts.yml
	install -Dm644 -t $(TO)/share/doc/pkseed docs/*.md
	install -Dm644 -t $(TO)/share/doc/pkseed/examples docs/examples/*.*
	install -Dm644 -t $(TO)/share/doc/pkseed/examples/typescript docs/examples/typescript/*.*
	$(B)/pkseedd --print-config | install -Dm644 /dev/stdin $(TO)/share/pkseed/pkseed.ini

deb: all ## build a Debian package in build/
	@common/packages.sh deb
	rm -rf $(B)/deb
	@$(MAKE) --no-print-directory -s install DESTDIR=$(B)/deb/debian/pkseed PREFIX=/usr \
		SYSCONFDIR=/etc LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	$(HERE)/make-deb.sh $(B) $(VERSION)
