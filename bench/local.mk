BENCHMARKS += bench/halo
HALO_KERNELS = bench/halo_kernels.kernel.lo bench/boxes_kernels.kernel.lo bench/axes_kernels.kernel.lo
KERNEL_OBJECTS += $(HALO_KERNELS)
EXTRA_DIST += bench/chart.sh bench/halo_kernels.c bench/halo_gpu.cu bench/vendor.h bench/boxes_kernels.c bench/boxes_gpu.cu \
	bench/axes_kernels.c bench/axes_gpu.cu
bench_halo_SOURCES = bench/halo.c bench/halo.h bench/halo_datatypes.c bench/halo_fields.c bench/halo_kernels.h \
	bench/halo_packed.c bench/halo_regions.c bench/halo_regions.h bench/halo_selvage.c bench/timing.h \
	bench/boxes.h bench/halo_boxes.c bench/axes.h bench/halo_axes.c bench/halo_ways.c bench/halo_ways.h
bench_halo_CPPFLAGS = $(AM_CPPFLAGS) $(PETSC_CPPFLAGS)
bench_halo_LDADD = $(HALO_KERNELS) $(PETSC_LIBS) $(PROGRAM_LIBS)
bench_halo_DEPENDENCIES = $(HALO_KERNELS) libselvage.la
if WITH_GPU
HALO_KERNELS += bench/halo_gpu.kernel.lo bench/boxes_gpu.kernel.lo bench/axes_gpu.kernel.lo
bench_halo_SOURCES += bench/halo_ipc.c
bench_halo_CPPFLAGS += -DBENCH_WITH_GPU
endif
if WITH_PETSC
bench_halo_SOURCES += bench/halo_petsc.c
bench_halo_CPPFLAGS += -DBENCH_WITH_PETSC
endif

BENCHMARKS += bench/step
STEP_KERNELS = bench/step_kernels.kernel.lo
KERNEL_OBJECTS += $(STEP_KERNELS)
EXTRA_DIST += bench/step_kernels.c bench/step_gpu.cu
bench_step_SOURCES = bench/step.c bench/step_gpu.h bench/step_kernels.h bench/timing.h
bench_step_CPPFLAGS = $(AM_CPPFLAGS)
bench_step_LDADD = $(STEP_KERNELS) $(PROGRAM_LIBS)
bench_step_DEPENDENCIES = $(STEP_KERNELS) libselvage.la
if WITH_GPU
STEP_KERNELS += bench/step_gpu.kernel.lo
bench_step_CPPFLAGS += -DBENCH_WITH_GPU
endif

BENCHMARKS += bench/plan
bench_plan_SOURCES = bench/plan.c bench/plan.h bench/plan_boxes.c bench/plan_growth.c bench/plan_mpi.c bench/timing.h
bench_plan_LDADD = $(PROGRAM_LIBS)

BENCHMARKS += bench/particles
PARTICLES_KERNELS = bench/particles_kernels.kernel.lo
KERNEL_OBJECTS += $(PARTICLES_KERNELS)
EXTRA_DIST += bench/particles_kernels.c bench/particles_gpu.cu
bench_particles_SOURCES = bench/particles.c bench/particles.h bench/particles_gpu.h bench/particles_index.c \
	bench/particles_kernels.h bench/particles_migrate.c bench/timing.h
bench_particles_CPPFLAGS = $(AM_CPPFLAGS)
bench_particles_LDADD = $(PARTICLES_KERNELS) $(PROGRAM_LIBS)
bench_particles_DEPENDENCIES = $(PARTICLES_KERNELS) libselvage.la
if WITH_GPU
PARTICLES_KERNELS += bench/particles_gpu.kernel.lo
bench_particles_CPPFLAGS += -DBENCH_WITH_GPU
endif

BENCHMARKS += bench/alloc
ALLOC_KERNELS = bench/alloc_kernels.kernel.lo
KERNEL_OBJECTS += $(ALLOC_KERNELS)
EXTRA_DIST += bench/alloc_kernels.c bench/alloc_gpu.cu
bench_alloc_SOURCES = bench/alloc.c bench/alloc.h bench/alloc_gpu.h bench/alloc_kernels.h bench/alloc_large.c bench/alloc_pairs.c \
	bench/alloc_prefetch.c bench/alloc_replay.c bench/options.h bench/require.h bench/timing.h bench/trace.c bench/trace.h
bench_alloc_CPPFLAGS = $(AM_CPPFLAGS)
bench_alloc_LDADD = $(ALLOC_KERNELS) $(PROGRAM_LIBS)
bench_alloc_DEPENDENCIES = $(ALLOC_KERNELS) libselvage.la
if WITH_GPU
ALLOC_KERNELS += bench/alloc_gpu.kernel.lo
bench_alloc_CPPFLAGS += -DBENCH_WITH_GPU
endif

BENCHMARKS += bench/layout
LAYOUT_KERNELS = bench/layout_kernels.kernel.lo
KERNEL_OBJECTS += $(LAYOUT_KERNELS)
EMBEDDED_OBJECTS += bench/layout_blur.embedded.lo
EXTRA_DIST += bench/layout_kernels.c bench/layout_blur.c bench/layout_gpu.cu
bench_layout_SOURCES = bench/layout.c bench/layout_cpu.c bench/layout_kernels.h bench/layout_raw.h \
	bench/options.h bench/race.h bench/require.h bench/timing.h bench/vectors.h
bench_layout_CPPFLAGS = $(AM_CPPFLAGS)
bench_layout_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
bench_layout_LDADD = $(LAYOUT_KERNELS) bench/layout_blur.embedded.lo $(PROGRAM_LIBS)
bench_layout_DEPENDENCIES = $(LAYOUT_KERNELS) bench/layout_blur.embedded.lo libselvage.la
if WITH_GPU
LAYOUT_KERNELS += bench/layout_gpu.kernel.lo
bench_layout_CPPFLAGS += -DBENCH_WITH_GPU
endif

BENCHMARKS += bench/kernels
KERNELS_KERNELS = bench/kernels_kernels.kernel.lo
KERNEL_OBJECTS += $(KERNELS_KERNELS)
EXTRA_DIST += bench/kernels_kernels.c bench/kernels_gpu.cu
bench_kernels_SOURCES = bench/kernels.c bench/kernels_cpu.c bench/kernels_kernels.h bench/race.h bench/vectors.h
bench_kernels_CPPFLAGS = $(AM_CPPFLAGS)
bench_kernels_LDADD = $(KERNELS_KERNELS) $(PROGRAM_LIBS)
bench_kernels_DEPENDENCIES = $(KERNELS_KERNELS) libselvage.la
if WITH_GPU
KERNELS_KERNELS += bench/kernels_gpu.kernel.lo
bench_kernels_CPPFLAGS += -DBENCH_WITH_GPU
endif

EXTRA_DIST += bench/lambdas_kernels.cpp
if HAVE_CXX
BENCHMARKS += bench/lambdas
KERNEL_OBJECTS += bench/lambdas_kernels.kernel.lo
bench_lambdas_SOURCES = bench/lambdas.c bench/lambdas_kernels.h bench/race.h
bench_lambdas_LDADD = bench/lambdas_kernels.kernel.lo $(PROGRAM_LIBS) $(CXX_LIBS)
bench_lambdas_DEPENDENCIES = bench/lambdas_kernels.kernel.lo libselvage.la
endif

BENCHMARKS += bench/io
KERNEL_OBJECTS += bench/io_kernels.kernel.lo
EXTRA_DIST += bench/io_kernels.c
bench_io_SOURCES = bench/io.c bench/io_kernels.h bench/timing.h
bench_io_CPPFLAGS = $(AM_CPPFLAGS) -D_GNU_SOURCE
bench_io_LDADD = bench/io_kernels.kernel.lo $(PROGRAM_LIBS)
bench_io_DEPENDENCIES = bench/io_kernels.kernel.lo libselvage.la

BENCHMARKS += bench/place
bench_place_SOURCES = bench/place.c bench/options.h bench/require.h bench/timing.h
bench_place_LDADD = libselvage.la
