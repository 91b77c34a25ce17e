# Installing and packaging; part of the Makefile.
.PHONY: install install-runtime uninstall dist deb wheel

LIBDIR ?= $(PREFIX)/lib
TO_PREFIX = $(DESTDIR)$(PREFIX)
TO_LIBDIR = $(DESTDIR)$(LIBDIR)
TO_MODELS = $(TO_PREFIX)/share/decapod
TO_COMPLETIONS = $(TO_PREFIX)/share/bash-completion/completions
REFRESH_LINKER = $(if $(DESTDIR),,test "$$(id -u)" != 0 || PATH=$$PATH:/sbin ldconfig)
PACKAGES ?= $(BUILD)

# The demo's models are of no use on real animals, and some are AGPL, so they stay in the checkout.
MODELS := shrimp.safetensors README.md

# The part that a wheel holds too. The program looks for its models in ../share/decapod.
install-runtime: $(BUILD)/decapod $(BUILD)/libdecapod.so
	install -D -m 755 $(STRIPPING) -t '$(TO_PREFIX)/bin' $(BUILD)/decapod
	install -D -m 644 $(STRIPPING) $(BUILD)/libdecapod.so '$(TO_LIBDIR)/$(SONAME)'
	install -D -m 644 -t '$(TO_MODELS)' $(MODELS:%=weights/starter/%)
	install -d '$(TO_PREFIX)/share/doc/decapod'
	cat tools/package/copyright LICENSE | \
	    install -m 644 /dev/stdin '$(TO_PREFIX)/share/doc/decapod/copyright'

install: all install-runtime
	install -D -m 644 -t '$(TO_PREFIX)/include' $(BUILD)/include/decapod.h
	install -m 644 -t '$(TO_LIBDIR)' $(BUILD)/libdecapod.a
	ln -sf $(SONAME) '$(TO_LIBDIR)/libdecapod.so'
	sed 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|; s|@LIBS@|$(LIBS)|' \
	    tools/package/decapod.pc.in | install -D -m 644 /dev/stdin '$(TO_LIBDIR)/pkgconfig/decapod.pc'
	install -D -m 644 -t '$(TO_PREFIX)/share/man/man1' docs/decapod.1
	install -D -m 644 tools/package/completion.bash '$(TO_COMPLETIONS)/decapod'
	install -m 644 -t '$(TO_PREFIX)/share/doc/decapod' README.md
	install -D -m 644 -t '$(TO_PREFIX)/share/doc/decapod/docs' $(filter-out %.1,$(wildcard docs/*.*))
	$(REFRESH_LINKER)

# Models that a user has put beside ours stay.
uninstall:
	rm -f $(MODELS:%='$(TO_MODELS)/%')
	test ! -d '$(TO_MODELS)' || rmdir --ignore-fail-on-non-empty '$(TO_MODELS)'
	rm -rf '$(TO_PREFIX)/share/doc/decapod'
	rm -f $(foreach file,bin/decapod include/decapod.h share/man/man1/decapod.1,'$(TO_PREFIX)/$(file)') \
	    $(foreach file,$(SONAME) libdecapod.so libdecapod.a pkgconfig/decapod.pc,'$(TO_LIBDIR)/$(file)') \
	    '$(TO_COMPLETIONS)/decapod'
	$(REFRESH_LINKER)

# Only what is committed, so that no photo or result that lies in the checkout goes with it.
dist:
	@test -e .git || { echo 'make dist packs the last commit, so it needs a git checkout' >&2; false; }
	@git diff --quiet HEAD || echo 'Changes that are not committed are left out.' >&2
	@mkdir -p $(PACKAGES)
	git archive --prefix=decapod-$(VERSION)/ -o $(PACKAGES)/decapod-$(VERSION).tar.gz HEAD

deb wheel:
	@tools/make/install-packages build $@
	@$(AGAIN) -s all
	@+tools/package/$@ $(BUILD)/$@ $(PACKAGES) $(VERSION)
