# What other build systems, and a cluster's staff, need of an installed copy.
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = share/selvage.pc
cmakedir = $(libdir)/cmake/Selvage
cmake_DATA = share/SelvageConfig.cmake share/SelvageConfigVersion.cmake
aclocaldir = $(datadir)/aclocal
dist_aclocal_DATA = share/selvage.m4
pkgdata_DATA = share/modulefile
dist_pkgdata_DATA = share/slurm.sh
EXTRA_DIST += share/SelvageConfig.cmake.in share/modulefile.in share/spack/selvage/package.py
CLEANFILES += share/SelvageConfig.cmake share/modulefile

# Only make knows the folders in full.
share/SelvageConfig.cmake share/modulefile: %: $(srcdir)/%.in Makefile
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	sed $(foreach name,prefix bindir libdir includedir datadir mandir,-e 's|[@]$(name)@|$($(name))|g') $< | \
		./config.status --file=- >$@

dist_doc_DATA = CHANGELOG.md LICENSE README.md
manualdir = $(docdir)/docs
dist_manual_DATA = docs/algorithms.md docs/architecture.md docs/backends.md docs/boxes.md docs/building.md docs/checking.md \
	docs/axes.md docs/clusters.md docs/containers.md docs/copies.md docs/cxx.md docs/directives.md docs/exchange.md docs/fortran.md docs/graphs.md docs/kernels.md \
	docs/layouts.md docs/opencl.md docs/teams.md docs/reductions.md \
	docs/limits.md docs/memory.md docs/mpi.md docs/particles.md docs/performance.md docs/placement.md docs/porting.md docs/recipes.md \
	docs/checkpoints.md docs/file-format.md docs/settings.md docs/terms.md docs/transports.md \
	docs/cells.svg docs/core-rim.svg docs/halo.svg docs/sides.svg docs/staggering.svg docs/vorticity.png

# The pages come from the headers and from the tools' usage, and ship in the tarball.
HEADER_PAGES = man/selvage.3 $(patsubst include/selvage/%.h,man/selvage-%.3,$(filter %.h,$(pkginclude_HEADERS)))
dist_man3_MANS = $(HEADER_PAGES)
dist_man1_MANS = man/selvage-embed.1 man/selvage-info.1 man/selvage-place.1
MAINTAINERCLEANFILES = $(dist_man1_MANS) $(dist_man3_MANS)
EXTRA_DIST += build-aux/man-page.awk
MAN_PAGE = $(AM_V_GEN)$(MKDIR_P) man && $(AWK) -v page=$(basename $(@F)) -v section=$(subst .,,$(suffix $@)) \
	-v header=$(lastword $(subst include/, ,$<)) -f $(srcdir)/build-aux/man-page.awk $< >$@.new && mv $@.new $@
man/selvage.3: include/selvage.h build-aux/man-page.awk
	$(MAN_PAGE)
man/selvage-%.3: include/selvage/%.h build-aux/man-page.awk
	$(MAN_PAGE)
man/selvage-%.1: tools/%.c build-aux/man-page.awk
	$(MAN_PAGE)

# Each function gets a page that points to its header's. This lists them as `page function`.
FUNCTION_PAGES = $(AWK) -F '[ ,]+' 'FNR == 3 { for (n = 2; $$n ~ /^selv_/; n++) print $$1, $$n }'
install-data-hook: $(HEADER_PAGES)
	$(FUNCTION_PAGES) $^ | while read -r page name; do \
		echo ".so man3/$$page.3" >"$(DESTDIR)$(man3dir)/$$name.3" && chmod 644 "$(DESTDIR)$(man3dir)/$$name.3" || exit; done
uninstall-local: $(HEADER_PAGES)
	$(FUNCTION_PAGES) $^ | while read -r page name; do rm -f "$(DESTDIR)$(man3dir)/$$name.3"; done

EXTRA_DIST += t/installed.sh
installcheck-local: t/config.sh
	srcdir='$(srcdir)' $(SHELL) $(srcdir)/t/installed.sh '$(DESTDIR)' '$(bindir)' '$(includedir)' '$(libdir)'
