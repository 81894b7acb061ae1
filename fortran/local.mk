# The source is installed too, since a compiled module serves only the compiler that made it.
FORTRAN_SOURCES = fortran/selvage.F90 fortran/arguments.inc fortran/arrays.inc fortran/c_bridge.inc fortran/c_calls.inc \
	fortran/c_types.inc fortran/contexts.inc fortran/copies.inc fortran/directives.inc fortran/exchanges.inc \
	fortran/files.inc fortran/grids.inc fortran/indices.inc fortran/managed.inc fortran/pointing.inc \
	fortran/ranges.inc fortran/reducing.inc fortran/reductions.inc fortran/swarms.inc fortran/typed.inc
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

if WITH_FORTRAN_OFFLOAD
EXAMPLES += examples/fortran/offload-openmp examples/fortran/offload-openacc
examples_fortran_offload_openmp_SOURCES = examples/fortran/offload.F90
examples_fortran_offload_openmp_FCFLAGS = $(AM_FCFLAGS) -fopenmp $(OFFLOAD_FLAGS)
examples_fortran_offload_openmp_LDADD = $(FORTRAN_PROGRAM_LIBS)
examples_fortran_offload_openacc_SOURCES = examples/fortran/offload.F90
examples_fortran_offload_openacc_FCFLAGS = $(AM_FCFLAGS) -fopenacc $(OFFLOAD_FLAGS)
examples_fortran_offload_openacc_LDADD = $(FORTRAN_PROGRAM_LIBS)
$(examples_fortran_offload_openmp_OBJECTS) $(examples_fortran_offload_openacc_OBJECTS): fortran/selvage.lo
endif
