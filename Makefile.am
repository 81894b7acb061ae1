ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(top_srcdir)/include -DSELV_OWN_BUILD_ $(MPI_CPPFLAGS)
AM_CFLAGS = -std=gnu11 $(WARNING_CFLAGS) $(SIMD_CFLAGS)

EXTRA_DIST = autogen.sh quickstart build-aux/embed-sources.awk build-aux/gpu-compile t/support/readme.awk t/support/summary.sh
EXAMPLES =
BENCHMARKS =
CLEANFILES =

# The programs of the build tree are plain executables, not libtool's scripts, so that any launcher runs them.
AM_LDFLAGS = -no-install
PROGRAM_LIBS = libselvage.la $(GPU_LIBS) $(MPI_LIBS) -lm
# Programs in C++ are linked by CC too, which may be what links MPI.
CXX_LIBS = -lstdc++

# NAME.kernel.lo is NAME.c, .cpp or .cu, compiled for the GPU if the build has one. List each in KERNEL_OBJECTS.
# For OpenCL, a program's NAME.c goes through selvage-embed first.
KERNEL_OBJECTS =
if WITH_GPU
COMPILE_KERNELS = $(SHELL) $(top_srcdir)/build-aux/gpu-compile $(GPU_BACKEND) $(GPUCC) $(GPUCC_FLAGS) $(GPUCC_WARNINGS)
COMPILE_CXX_KERNELS = $(COMPILE_KERNELS) $(MPI_FOR_CXX)
else
COMPILE_KERNELS = $(CC) $(CPPFLAGS) $(AM_CFLAGS) $(CFLAGS)
COMPILE_CXX_KERNELS = $(CXX) $(CPPFLAGS) -std=c++17 $(filter-out %-prototypes,$(WARNING_CFLAGS)) $(SIMD_CFLAGS) \
	$(CXXFLAGS) $(MPI_FOR_CXX)
endif
# The dependency file gets its target from sed, because hipcc takes the NAME.lo of -MT for an archive.
KERNEL_RULE = $(AM_V_GEN)$(MKDIR_P) $(@D) && $(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile \
	$(if $(filter %.cpp,$<),$(COMPILE_CXX_KERNELS),$(COMPILE_KERNELS)) -I$(top_srcdir)/include -DSELV_OWN_BUILD_ -MMD -MP -MF $@.d $(OBJECT_FLAVOUR) -c -o $@ $< && \
	sed '1s|^[^:]*:|$@:|' $@.d >$(@:.lo=.d) && rm $@.d
kernels/%.kernel.lo: kernels/%.c
	$(KERNEL_RULE)
if WITH_OPENCL
KERNEL_SOURCE = .embedded.c
else
KERNEL_SOURCE = .c
endif
%.kernel.lo: %$(KERNEL_SOURCE)
	$(KERNEL_RULE)
%.kernel.lo: %.cpp
	$(KERNEL_RULE)
%.kernel.lo: %.cu
	$(KERNEL_RULE)
# Not a plain -include, which Automake would take for its own.
$(eval -include $$(wildcard */*.kernel.d */*/*.kernel.d */*.embedded.d */*/*.embedded.d))
CLEANFILES += $(KERNEL_OBJECTS) $(KERNEL_OBJECTS:.lo=.d) $(KERNEL_OBJECTS:.lo=.o) \
	$(KERNEL_OBJECTS:.kernel.lo=.embedded.c) $(KERNEL_OBJECTS:.kernel.lo=.embedded.d) \
	$(foreach object,$(KERNEL_OBJECTS),$(dir $(object)).libs/$(notdir $(object:.lo=.o)))

include lib/local.mk
include share/local.mk
include fortran/local.mk
include tools/local.mk
include examples/local.mk
include bench/local.mk
include t/local.mk

# `make` leaves the examples and the benchmarks out. The tests run them, so `make check` builds them.
check_PROGRAMS += $(EXAMPLES) $(BENCHMARKS)
.PHONY: examples bench
examples: $(EXAMPLES)
bench: $(BENCHMARKS)
