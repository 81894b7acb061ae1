TEST_EXTENSIONS = .t
T_LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/t/support/summary.sh \
	$(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
AM_T_LOG_DRIVER_FLAGS = --color-tests no
TESTS = t/0000-layers.t t/0100-context.t t/0105-runtime.t t/0110-strict.t t/0115-caught.t t/0120-place.t t/0125-tools.t t/0127-acceptance.t \
	t/0200-memory.t t/0205-slabs.t t/0210-managed.t t/0220-backend.t t/0230-checkers.t \
	t/0300-mover.t t/0310-arrays.t t/0312-containers.t t/0313-overlaps.t t/0314-algorithms.t t/0316-bins.t \
	t/0320-cxx.t t/0322-cxx-mistakes.t t/0325-signedness.t t/0330-kernels.t t/0332-complex.t t/0335-stale-views.t t/0336-layouts.t t/0338-mistakes.t t/0340-ptx.t \
	t/0400-grids.t t/0410-halo.t t/0412-many-boxes.t t/0413-axes.t t/0414-copies.t t/0416-reductions.t t/0418-fill-ghosts.t \
	t/0420-protocol.t t/0421-ordered.t t/0422-threads.t t/0423-graphs.t \
	t/0424-allreduce.t t/0425-transports.t t/0426-devices.t t/0427-limits.t t/0428-nccl.t \
	t/0430-misuse.t t/0432-belonging.t t/0433-accesses.t \
	t/0435-check.t t/0440-adopt.t t/0442-unlisted.t t/0444-nans.t \
	t/0450-messages.t t/0452-buffers.t t/0454-swaps.t t/0456-deadlocks.t t/0458-dropped.t \
	t/0460-compile.t t/0465-opencl.t t/0470-indices.t t/0480-migrate.t t/0482-deliveries.t t/0485-particles.t t/0487-ghosts.t \
	t/0488-renewal.t t/0490-sweep.t t/0492-restart.t t/0493-durability.t t/0494-formats.t t/0495-arguments.t t/0497-soak.t \
	t/0500-mg.t t/0502-ft.t t/0503-amr.t t/0504-plaquette.t t/0505-lbm.t t/0506-md.t t/0507-mesh.t \
	t/0508-port.t t/0509-checkpoints.t \
	t/0510-bench-halo.t t/0515-bench-particles.t t/0520-bench-alloc.t t/0525-bench-layout.t t/0528-profile.t t/0530-readme.t t/0535-docs.t \
	t/0536-headers.t t/0540-fortran.t t/0545-directives.t t/0550-nodes.t
EXTRA_DIST += $(TESTS) t/support/tap.sh t/support/published.sh t/support/kernels.c t/support/checked.c t/support/handwritten.c \
	t/support/graph.c t/support/embedded.c t/support/host_only.c t/fixtures/cell.h t/fixtures/docs.h t/fixtures/docs.hpp t/fixtures/headers.h \
	t/support/axes_kernels.c t/support/box_kernels.c t/fixtures/loops.cu t/fixtures/two-sockets.xml t/fixtures/format-1/sample.h5 \
	t/fixtures/format-1/axes.h5 \
	t/support/read_samples.py t/support/reducing_kernels.c t/support/reducing_kernels.h

# Builds the test programs without running them.
.PHONY: check-programs
check-programs: all
	$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS) $(check_DATA)

check_DATA = t/config.sh
check_LTLIBRARIES = t/libsupport.la
t_libsupport_la_SOURCES = t/support/tap.c t/support/tap.h t/support/kernels.h t/support/ring.c t/support/ring.h \
	t/support/plain_backend.c t/support/plain_backend.h t/support/scenario.c t/support/scenario.h \
	t/support/scenario_values.c t/support/cells.c t/support/cells.h t/support/kit.c t/support/kit.h \
	t/support/random_grid.c t/support/random_grid.h t/support/sums.c t/support/sums.h t/support/transfers.c t/support/transfers.h \
	t/support/files.c t/support/files.h examples/backend/worker.c examples/backend/worker.h
t_libsupport_la_LDFLAGS =
t_libsupport_la_LIBADD = t/support/kernels.kernel.lo
t_libsupport_la_DEPENDENCIES = t/support/kernels.kernel.lo
KERNEL_OBJECTS += t/support/kernels.kernel.lo t/support/reducing_kernels.kernel.lo

# The defaults, which only the tests use: every other program sets its own.
LDADD = t/support/with_worker.$(OBJEXT) t/libsupport.la $(PROGRAM_LIBS)
check_PROGRAMS = t/backends t/mg-with-worker t/context t/arrays t/grids t/halo t/protocol t/misuse t/faults \
	t/memory t/memory_mpi t/pool_random t/managed t/backend t/misstep \
	t/containers t/jagged t/algorithms t/kernels t/loops t/adopt t/messages t/placement \
	t/arguments t/soak t/bins t/check t/counts t/indices t/migrate t/particles t/transports \
	t/caught t/slabs t/overlaps t/stale_views t/belonging t/unlisted t/nans t/buffers t/swaps t/deadlocks t/departed \
	t/dropped t/ghosts
check_PROGRAMS += t/accesses t/deliveries t/threads t/mappings t/limits t/nodes t/info-with-faults
check_PROGRAMS += t/allreduce t/graphs t/nccl t/ordered t/renewal
t_info_with_faults_SOURCES = $(tools_selvage_info_SOURCES) t/support/spoiling_mpi.c
t_info_with_faults_LDADD = $(PROGRAM_LIBS)
KERNEL_OBJECTS += t/support/graph.kernel.lo
t_transports_SOURCES = t/transports.c t/support/graph.h
t_transports_LDADD = t/support/graph.kernel.lo $(LDADD)
t_placement_CPPFLAGS = $(AM_CPPFLAGS) -D_GNU_SOURCE
KERNEL_OBJECTS += t/support/checked.kernel.lo t/support/handwritten.kernel.lo
t_kernels_SOURCES = t/kernels.c t/support/checked.h
t_kernels_LDADD = t/support/checked.kernel.lo $(LDADD)
t_stale_views_SOURCES = t/stale_views.c t/support/checked.h
t_stale_views_LDADD = t/support/checked.kernel.lo $(LDADD)
t_loops_SOURCES = t/loops.c t/support/handwritten.h
t_loops_LDADD = t/support/handwritten.kernel.lo $(LDADD)
check_PROGRAMS += t/box_arrays t/box_ranges t/complex t/copies t/file_refusals t/samples
KERNEL_OBJECTS += t/support/box_kernels.kernel.lo t/support/axes_kernels.kernel.lo
check_PROGRAMS += t/axes
t_axes_SOURCES = t/axes.c t/support/axes_kernels.h
t_axes_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_axes_LDADD = t/support/axes_kernels.kernel.lo $(INSIDE)
t_box_ranges_SOURCES = t/box_ranges.c t/support/box_kernels.h
t_box_ranges_LDADD = t/support/axes_kernels.kernel.lo t/support/box_kernels.kernel.lo $(LDADD)
t_complex_LDADD = t/support/box_kernels.kernel.lo $(LDADD)
check_PROGRAMS += t/fill_ghosts t/layouts t/reductions t/teams
t_layouts_LDADD = t/support/reducing_kernels.kernel.lo $(LDADD)
t_reductions_LDADD = t/support/reducing_kernels.kernel.lo $(LDADD)
t_teams_LDADD = t/support/reducing_kernels.kernel.lo $(LDADD)
t_backends_SOURCES = t/support/backends.c

t_mg_with_worker_SOURCES = $(examples_mpi_mg_SOURCES) t/support/with_worker.c
t_mg_with_worker_LDADD = t/libsupport.la $(examples_mpi_mg_LDADD)
t_mg_with_worker_DEPENDENCIES = t/libsupport.la $(examples_mpi_mg_DEPENDENCIES)

# These look inside the library.
check_PROGRAMS += t/strict t/place t/mover t/compile t/sweep t/devices t/vendors t/finalize t/runtime t/boxes
# libtool drops the run-time paths of a convenience library, so its libraries are named again.
INSIDE = t/support/with_worker.$(OBJEXT) t/libsupport.la lib/libcore.la $(HWLOC_LIBS) $(HDF5_LIBS) $(GPU_LIBS) $(MPI_LIBS) -lm
t_strict_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_strict_LDADD = $(INSIDE)
t_strict_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS)
t_place_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_place_LDADD = $(INSIDE)
t_place_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS)
t_mover_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_mover_LDADD = $(INSIDE)
t_mover_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS)
t_devices_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_devices_LDADD = $(INSIDE)
t_devices_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS)
t_vendors_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_vendors_LDADD = $(INSIDE)
t_vendors_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS) -export-dynamic
t_finalize_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_finalize_LDADD = $(INSIDE)
t_finalize_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS)
t_runtime_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_runtime_LDADD = $(INSIDE)
t_runtime_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS)
t_boxes_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_boxes_LDADD = $(INSIDE)
t_boxes_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS)
check_PROGRAMS += t/restart t/durability
t_restart_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_restart_LDADD = $(INSIDE)
t_restart_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS)
t_durability_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_durability_LDADD = $(INSIDE)
t_durability_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS) -Wl,--wrap=pwrite,--wrap=pread,--wrap=fsync,--wrap=rename
check_PROGRAMS += t/nccl-mocked
t_nccl_mocked_SOURCES = t/nccl.c t/support/capable.h t/support/mock_nccl.c
t_nccl_mocked_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_nccl_mocked_LDADD = $(INSIDE)
t_nccl_mocked_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS) -export-dynamic
WRAP_ALLOCATIONS = -Wl,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=posix_memalign,--wrap=free
t_sweep_SOURCES = t/sweep.c t/support/faulty.c t/support/faulty.h
t_sweep_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_sweep_LDADD = t/support/reducing_kernels.kernel.lo t/support/axes_kernels.kernel.lo $(INSIDE)
t_sweep_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS) $(WRAP_ALLOCATIONS) -Wl,--wrap=selvi_ipc_is_unmapped
EXTRA_DIST += t/support/global.c
EMBEDDED_OBJECTS += t/support/global.embedded.lo t/support/embedded.embedded.lo t/support/host_only.embedded.lo
t_compile_SOURCES = t/compile.c t/support/embedded.h
t_compile_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_compile_LDADD = t/support/global.embedded.lo t/support/embedded.embedded.lo t/support/host_only.embedded.lo $(INSIDE)
t_compile_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS)

EXTRA_DIST += t/support/dialect.c
EMBEDDED_OBJECTS += t/support/dialect.embedded.lo
if WITH_OPENCL
check_PROGRAMS += t/opencl_devices t/opencl_source
t_opencl_source_SOURCES = t/opencl_source.c t/support/dialect.h
t_opencl_source_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_opencl_source_LDADD = t/support/dialect.embedded.lo $(INSIDE)
t_opencl_source_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS)
t_opencl_devices_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_opencl_devices_LDADD = t/support/dialect.embedded.lo t/support/checked.kernel.lo t/support/reducing_kernels.kernel.lo $(INSIDE)
t_opencl_devices_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS) -Wl,--wrap=selvi_opencl_load
endif
clean-local:
	rm -rf t/cache

if WITH_PNG
check_PROGRAMS += t/decode-png
t_decode_png_SOURCES = t/support/decode_png.c
t_decode_png_LDADD = $(PNG_LIBS)
endif

if WITH_FORTRAN
check_PROGRAMS += t/fortran
t_fortran_SOURCES = t/fortran.F90 t/fortran_arrays.inc t/fortran_plans.inc
t/fortran.$(OBJEXT): t/fortran_arrays.inc t/fortran_plans.inc
t_fortran_LDADD = $(FORTRAN_PROGRAM_LIBS)
endif

check_PROGRAMS += t/directives
t_directives_CPPFLAGS = $(INTERNAL_CPPFLAGS)
t_directives_LDADD = $(INSIDE)
t_directives_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS) -export-dynamic
if WITH_OFFLOAD
check_PROGRAMS += t/offload-openmp t/offload-openacc
t_offload_openmp_SOURCES = t/offload.c
t_offload_openmp_CFLAGS = $(AM_CFLAGS) -fopenmp $(OFFLOAD_FLAGS)
t_offload_openacc_SOURCES = t/offload.c
t_offload_openacc_CFLAGS = $(AM_CFLAGS) -fopenacc $(OFFLOAD_FLAGS)
endif

EXTRA_DIST += t/cxx.cpp t/cxx_handles.cpp t/cxx_loops.cpp t/support/throws.hpp
if HAVE_CXX
check_PROGRAMS += t/cxx t/cxx_handles t/cxx_loops
KERNEL_OBJECTS += t/cxx.kernel.lo t/cxx_handles.kernel.lo t/cxx_loops.kernel.lo
t_cxx_SOURCES =
t_cxx_LDADD = t/cxx.kernel.lo $(LDADD) $(CXX_LIBS)
t_cxx_handles_SOURCES =
t_cxx_handles_LDADD = t/cxx_handles.kernel.lo $(LDADD) $(CXX_LIBS)
t_cxx_loops_SOURCES =
t_cxx_loops_LDADD = t/cxx_loops.kernel.lo $(LDADD) $(CXX_LIBS)
endif
