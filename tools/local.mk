bin_PROGRAMS = tools/selvage-embed tools/selvage-info tools/selvage-place
tools_selvage_info_SOURCES = tools/info.c tools/info.h tools/info_check.c tools/info_links.c
tools_selvage_info_LDADD = $(PROGRAM_LIBS)
tools_selvage_info_LDFLAGS =
tools_selvage_place_SOURCES = tools/place.c tools/place.h tools/place_svg.c
tools_selvage_place_LDADD = libselvage.la
tools_selvage_place_LDFLAGS =
tools_selvage_embed_SOURCES = tools/embed.c
tools_selvage_embed_CPPFLAGS = -include config.h -DSELVI_INCLUDEDIR='"$(includedir)"'
tools_selvage_embed_LDADD =
tools_selvage_embed_LDFLAGS =

# NAME.embedded.lo is NAME.c through selvage-embed and the C compiler. List each in EMBEDDED_OBJECTS.
EMBEDDED_OBJECTS =
%.embedded.c: %.c tools/selvage-embed$(EXEEXT)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && tools/selvage-embed -I$(top_srcdir)/include -MF $*.embedded.d -o $@ $<
%.embedded.lo: %.embedded.c
	$(AM_V_CC)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile $(CC) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS) \
		$(OBJECT_FLAVOUR) -c -o $@ $<
.PRECIOUS: %.embedded.c
CLEANFILES += $(foreach suffix,.lo .o .c .d,$(EMBEDDED_OBJECTS:.lo=$(suffix)))
