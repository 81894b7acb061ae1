noinst_PROGRAMS += bench/halo
HALO_KERNELS = bench/halo_kernels.kernel.lo
KERNEL_OBJECTS += $(HALO_KERNELS)
EXTRA_DIST += bench/halo_kernels.c bench/halo_gpu.cu bench/vendor.h
bench_halo_SOURCES = bench/halo.c bench/halo.h bench/halo_datatypes.c bench/halo_kernels.h bench/halo_packed.c \
	bench/halo_regions.h bench/halo_selvage.c bench/timing.h
bench_halo_CPPFLAGS = $(AM_CPPFLAGS) $(PETSC_CPPFLAGS)
bench_halo_LDADD = $(HALO_KERNELS) $(PETSC_LIBS) $(PROGRAM_LIBS)
bench_halo_DEPENDENCIES = $(HALO_KERNELS) libselvage.la
if WITH_GPU
HALO_KERNELS += bench/halo_gpu.kernel.lo
bench_halo_CPPFLAGS += -DBENCH_WITH_GPU
endif
if WITH_PETSC
bench_halo_SOURCES += bench/halo_petsc.c
bench_halo_CPPFLAGS += -DBENCH_WITH_PETSC
endif
