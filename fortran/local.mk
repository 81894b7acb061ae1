# The source is installed too, since a compiled module serves only the compiler that made it.
FORTRAN_SOURCES = fortran/selvage.F90 fortran/arrays.inc fortran/c_side.inc fortran/contexts.inc fortran/exchanges.inc \
	fortran/files.inc fortran/pointing.inc fortran/typed.inc
fortrandir = $(pkgdatadir)/fortran
dist_fortran_DATA = $(FORTRAN_SOURCES)

if WITH_FORTRAN
AM_FCFLAGS = $(FORTRAN_FLAGS) -I$(top_srcdir)/fortran
lib_LTLIBRARIES += libselvage_fortran.la
libselvage_fortran_la_SOURCES = fortran/selvage.F90
libselvage_fortran_la_LIBADD = libselvage.la
libselvage_fortran_la_LDFLAGS = -release $(PACKAGE_VERSION)
pkgconfig_DATA += share/selvage-fortran.pc
fortranmoduledir = $(pkgincludedir)
fortranmodule_DATA = $(FORTRAN_MODULE)
CLEANFILES += $(FORTRAN_MODULE)
fortran/selvage.lo: $(FORTRAN_SOURCES)
$(FORTRAN_MODULE): fortran/selvage.lo ;

FORTRAN_PROGRAM_LIBS = libselvage_fortran.la libselvage.la $(GPU_LIBS)
EXAMPLES += examples/fortran/heat
examples_fortran_heat_SOURCES = examples/fortran/heat.f90
examples_fortran_heat_LDADD = $(FORTRAN_PROGRAM_LIBS)
examples/fortran/heat.$(OBJEXT) t/fortran.$(OBJEXT): fortran/selvage.lo
endif
