# make install | uninstall [PREFIX=/usr/local] [DESTDIR=], and make dist for the source tarball.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
HEADERS := $(wildcard include/evoke/*.h)
SHARED_NAME := $(call shared_name,.$(VERSION))

# Quoted, so that a prefix may hold spaces.
TO_PREFIX = '$(DESTDIR)$(PREFIX)'
TO_LIBDIR = '$(DESTDIR)$(LIBDIR)'

.PHONY: install uninstall dist

# Part of `all`, so that `sudo make install` has nothing left to build.
all: $(BUILD)/evoke.1
$(BUILD)/evoke.1: make/man.sh $(BUILD)/evoke
	@sh make/man.sh $(BUILD)/evoke > $@

install: all
	install -d $(addprefix $(TO_PREFIX)/,bin include/evoke share/man/man1) $(TO_LIBDIR)/pkgconfig
	install -m 755 $(BUILD)/evoke $(TO_PREFIX)/bin
	install -m 644 $(BUILD)/evoke.1 $(TO_PREFIX)/share/man/man1
	install -m 644 $(HEADERS) $(TO_PREFIX)/include/evoke
	install -m 644 $(BUILD)/libevoke.a $(TO_LIBDIR)
	install -m 755 $(BUILD)/libevoke.so $(TO_LIBDIR)/$(SHARED_NAME)
	ln -sf $(SHARED_NAME) $(TO_LIBDIR)/$(SONAME)
	ln -sf $(SONAME) $(TO_LIBDIR)/$(call shared_name,)
	sh make/pkgconfig.sh '$(PREFIX)' '$(LIBDIR)' $(VERSION) '$(LDFLAGS) $(LIBRARY_LINKS)' \
		> $(TO_LIBDIR)/pkgconfig/evoke.pc
	chmod 644 $(TO_LIBDIR)/pkgconfig/evoke.pc

uninstall:
	rm -f $(addprefix $(TO_PREFIX)/,bin/evoke share/man/man1/evoke.1 $(HEADERS)) \
		$(addprefix $(TO_LIBDIR)/,libevoke.a $(call shared_name,) $(SONAME) $(SHARED_NAME) \
		pkgconfig/evoke.pc)
	rmdir $(TO_PREFIX)/include/evoke 2>/dev/null || true

# Of the last commit, so that a tarball is always of a version that can be named.
dist:
	@mkdir -p dist
	git archive --prefix=evoke-$(VERSION)/ -o dist/evoke-$(VERSION).tar.gz HEAD
