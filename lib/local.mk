include_HEADERS = include/selvage.h include/selvage.hpp
pkginclude_HEADERS = \
	include/selvage/algorithm.h include/selvage/allocator.hpp include/selvage/array.h include/selvage/atomic.h \
	include/selvage/backend.h include/selvage/base.h include/selvage/complex.h include/selvage/context.h \
	include/selvage/copy.h include/selvage/directives.h include/selvage/exchange.h include/selvage/file.h include/selvage/vtk.h \
	include/selvage/gpu.h include/selvage/graph.h include/selvage/grid.h include/selvage/indices.h include/selvage/jagged.h \
	include/selvage/kernel.h include/selvage/layout.h include/selvage/loops.h include/selvage/managed.h \
	include/selvage/memory.h include/selvage/message.h include/selvage/minmax.h include/selvage/mpi.h include/selvage/place.h \
	include/selvage/reduction.h include/selvage/scatter.h include/selvage/scope.h include/selvage/team.h \
	include/selvage/range.h include/selvage/record.h include/selvage/swarm.h include/selvage/view.h
detaildir = $(pkgincludedir)/detail
detail_HEADERS = \
	include/selvage/detail/address.h include/selvage/detail/each.h include/selvage/detail/launch.h \
	include/selvage/detail/folds.h include/selvage/detail/gpu_instances.h include/selvage/detail/host_instances.h \
	include/selvage/detail/literal.h include/selvage/detail/misuse.h include/selvage/detail/view_types.h \
	include/selvage/detail/parameters.h include/selvage/detail/tiles.h \
	include/selvage/detail/loop.hpp include/selvage/detail/loop_parameters.hpp include/selvage/detail/records.hpp \
	include/selvage/detail/references.hpp
cxxdir = $(pkgincludedir)/cxx
cxx_HEADERS = \
	include/selvage/cxx/adopt.hpp include/selvage/cxx/array.hpp include/selvage/cxx/context.hpp \
	include/selvage/cxx/exchange.hpp include/selvage/cxx/file.hpp include/selvage/cxx/handle.hpp \
	include/selvage/cxx/message.hpp include/selvage/cxx/parallel_for.hpp include/selvage/cxx/view.hpp

INTERNAL_CPPFLAGS = -include config.h -I$(top_srcdir)/lib -I$(top_srcdir)/kernels $(AM_CPPFLAGS) \
	$(HWLOC_CPPFLAGS) $(HDF5_CPPFLAGS) $(OPENCL_CPPFLAGS) $(GPU_CPPFLAGS)

# The objects form a library of their own so that tests can reach the symbols that libselvage hides.
noinst_LTLIBRARIES = lib/libcore.la
lib_libcore_la_CPPFLAGS = $(INTERNAL_CPPFLAGS) $(OBJECT_FLAVOUR)
lib_libcore_la_CFLAGS = $(AM_CFLAGS) $(VISIBILITY_CFLAGS) $(OPENMP_CFLAGS)
lib_libcore_la_LIBADD = $(LIBRARY_KERNELS) $(HWLOC_LIBS) $(HDF5_LIBS) $(GPU_LIBS) $(MPI_LIBS) -lm
lib_libcore_la_LDFLAGS =
lib_libcore_la_DEPENDENCIES = $(LIBRARY_KERNELS)
lib_libcore_la_SOURCES = \
	$(KERNEL_INCLUDES) kernels/gather_host.c kernels/transpose_host.c \
	lib/base/arith.h lib/base/box.c lib/base/box.h lib/base/error.c lib/base/error.h lib/base/host.c lib/base/host.h \
	lib/base/cleanup.c lib/base/cleanup.h lib/base/options.c lib/base/options.h lib/base/settings.c lib/base/settings.h \
	lib/backend/capabilities.h lib/backend/compiler.h lib/backend/cpu.c lib/backend/device.c lib/backend/device.h \
	lib/backend/cache.c lib/backend/cache.h lib/backend/prelude.c lib/backend/prelude.h lib/backend/tiling.c lib/backend/tiling.h \
	lib/backend/declarations.c lib/backend/declarations.h lib/backend/tokens.c lib/backend/tokens.h \
	lib/backend/flags.h lib/backend/pending.c lib/backend/pending.h lib/backend/recording.c lib/backend/recording.h \
	lib/backend/registry.c lib/backend/registry.h lib/backend/shared.c lib/backend/shared.h lib/backend/strict.c \
	lib/backend/strict.h lib/backend/strict_flags.c lib/backend/strict_graphs.c lib/backend/strict_memory.c \
	lib/backend/strict_memory.h lib/backend/strict_node.c lib/backend/strict_node.h lib/backend/strict_streams.c \
	lib/backend/threads.c lib/backend/threads.h lib/backend/watchdog.c lib/backend/watchdog.h lib/backend/work.c \
	lib/memory/alloc.c lib/memory/allocator.c lib/memory/allocator.h lib/memory/arena.c lib/memory/bins.h \
	lib/memory/block.h lib/memory/flag_pages.c lib/memory/flag_pages.h lib/memory/hints.c lib/memory/hints.h \
	lib/memory/internal.h lib/memory/ipc.c lib/memory/ipc.h lib/memory/live.c lib/memory/live.h lib/memory/pointer.c \
	lib/memory/pool.c lib/memory/report.c lib/memory/slab.c lib/memory/slab_index.c lib/memory/watch.c \
	lib/place/affinity.c lib/place/affinity.h lib/place/assign.c lib/place/cpus.c lib/place/cpus.h lib/place/file.c \
	lib/place/hwloc.c lib/place/launcher.c lib/place/launcher.h lib/place/place.c lib/place/place.h \
	lib/place/preview.c lib/place/topology.c lib/place/topology.h \
	lib/context/allocator.c lib/context/blocks.c lib/context/choice.c lib/context/context.c lib/context/context.h \
	lib/context/faults.c lib/context/graph.c lib/context/progress.c lib/context/progress.h lib/context/stream.c \
	lib/context/layouts.c lib/context/layouts.h lib/context/profile.c lib/context/profile.h \
	lib/context/default_pool.c lib/context/directives.c lib/context/directives.h lib/context/profile_table.c lib/context/tables.c \
	lib/move/combine.c lib/move/copy.c lib/move/copy.h lib/move/entries.c lib/move/entries.h lib/move/host.c \
	lib/move/line.c lib/move/line.h lib/move/map.c lib/move/mover.c lib/move/mover.h lib/move/nest.c lib/move/nest.h \
	lib/move/primitives.c lib/move/runner.c lib/move/runner.h lib/move/schedule.c lib/move/storage.c \
	lib/move/storage.h \
	lib/container/access.c lib/container/access.h lib/container/adopt.c lib/container/array.c lib/container/array.h \
	lib/container/array_hints.c lib/container/checks.c lib/container/copy.c lib/container/element.c \
	lib/container/element.h lib/container/host.c lib/container/jagged.c lib/container/jagged.h \
	lib/container/member.c lib/container/nested.c lib/container/particles.c lib/container/particles.h \
	lib/container/recorded.c lib/container/resize.c lib/container/rows.c lib/container/slice.c lib/container/use.c \
	lib/container/clone.c lib/container/layout.c lib/container/mapped.c lib/container/mapped.h lib/container/strided.c lib/container/ranges.c \
	lib/container/value.c lib/container/view.c lib/container/box_algorithms.c lib/container/box_set.c \
	lib/container/box_set.h lib/container/many_boxes.c lib/container/many_boxes.h \
	lib/compute/bin.c lib/compute/checked.c lib/compute/handwritten.c lib/compute/launch.c lib/compute/launch.h \
	lib/compute/members.c lib/compute/order.c lib/compute/reduce.h lib/compute/source.c lib/compute/totals.c \
	lib/compute/chunks.c lib/compute/closure.c lib/compute/instance.c lib/compute/results.c lib/compute/results.h lib/compute/scatter.c \
	lib/compute/scatter.h lib/compute/teams.c lib/compute/line.c lib/compute/many_boxes.c lib/compute/variant.c lib/compute/variant.h \
	lib/mpi/abort.c lib/mpi/profile.c lib/mpi/profile.h \
	lib/mpi/all_ranks.c lib/mpi/agree.c lib/mpi/agree.h lib/mpi/aware.c lib/mpi/buffer.c lib/mpi/compile.c lib/mpi/departure.c \
	lib/mpi/departure.h lib/mpi/handshake.c lib/mpi/handshake.h lib/mpi/memory.c lib/mpi/message.c lib/mpi/nccl.c \
	lib/mpi/nccl.h lib/mpi/nccl_library.c lib/mpi/nccl_library.h lib/mpi/node.c lib/mpi/node.h lib/mpi/pattern.c \
	lib/mpi/pattern.h lib/mpi/placement.c lib/mpi/probe.c lib/mpi/probe.h lib/mpi/reduce.c lib/mpi/sparse.c \
	lib/mpi/sparse.h lib/mpi/stall.c lib/mpi/stall.h lib/mpi/vendors.c lib/mpi/vendors.h lib/mpi/world.c \
	lib/mpi/world.h \
	lib/grid/box_tree.c lib/grid/box_tree.h lib/grid/cart.c lib/grid/cart.h lib/grid/grid.c lib/grid/grid.h \
	lib/grid/neighbours.c lib/grid/partition.c lib/grid/partition.h lib/grid/box_list.c lib/grid/cover.c lib/grid/cover.h lib/grid/curve.c \
	lib/grid/curve.h lib/grid/own_boxes.c \
	lib/plan/directory.c lib/plan/halo.c lib/plan/index.c lib/plan/index.h lib/plan/plan.c lib/plan/plan.h \
	lib/plan/copy.c lib/plan/pairs.c lib/plan/pairs.h lib/plan/ranges.c lib/plan/regions.c lib/plan/sides.c lib/plan/sides.h \
	lib/transport/alltoallv.c lib/transport/alltoallv.h lib/transport/buffer.c lib/transport/buffer.h \
	lib/transport/channel.c lib/transport/channel.h lib/transport/choice.c lib/transport/choice.h \
	lib/transport/direct.c lib/mpi/finalize.c lib/mpi/finalize.h lib/transport/layout.c \
	lib/transport/messages.c lib/transport/messages.h lib/transport/nccl.c lib/transport/peer.c lib/transport/peer.h \
	lib/transport/peer_handshake.c lib/transport/reduction.c lib/transport/reduction.h lib/transport/round.c \
	lib/transport/self.c lib/transport/signals.c lib/transport/signals.h lib/transport/staged.c \
	lib/transport/transport.h \
	lib/transfer/allreduce.c lib/transfer/broadcast.c lib/transfer/payload.c lib/transfer/payload.h \
	lib/transfer/send.c \
	lib/exchange/array_set.c lib/exchange/array_set.h lib/exchange/check.c lib/exchange/check.h \
	lib/exchange/comm_state.c lib/exchange/comm_state.h lib/exchange/copy.c lib/exchange/create.c lib/exchange/exchange.c \
	lib/exchange/exchange.h lib/exchange/jagged.c lib/exchange/members.c lib/exchange/pack_boxes.c \
	lib/exchange/pack_indices.c lib/exchange/packer.h lib/exchange/progress.c lib/exchange/recorded.c \
	lib/exchange/recorded.h lib/exchange/renewal.c lib/exchange/renewal.h lib/exchange/report.c lib/exchange/round.c \
	lib/exchange/fill_ghosts.c lib/exchange/round.h lib/exchange/tune.c lib/exchange/write_check.c lib/exchange/write_check.h \
	lib/particles/domain.c lib/particles/ghosts.c lib/particles/images.c lib/particles/migrate.c \
	lib/particles/owners.c lib/particles/route.c lib/particles/swarm.c lib/particles/swarm.h lib/particles/undo.c \
	lib/io/arrays.c lib/io/catalog.c lib/io/checksum.c lib/io/checksum.h lib/io/file.c lib/io/file.h lib/io/item.c \
	lib/io/jagged.c lib/io/level.c lib/io/level.h lib/io/members.c lib/io/members.h lib/io/metadata.h \
	lib/io/output.c lib/io/output.h lib/io/particles.c lib/io/particles.h lib/io/parts.c lib/io/parts.h \
	lib/io/raw.c lib/io/raw.h lib/io/read_item.c lib/io/staging.c lib/io/staging.h lib/io/swarm.c \
	lib/io/transfer.c lib/io/transfer.h lib/io/two_phases.c lib/io/two_phases.h lib/io/values.c lib/io/vtk.c \
	lib/io/vtk.h lib/io/vtk_grids.c lib/io/vtk_swarm.c lib/io/write_item.c \
	lib/fortran/arrays.c lib/fortran/bridge.c lib/fortran/bridge.h lib/fortran/parts.c lib/fortran/swarms.c
if WITH_HDF5
lib_libcore_la_SOURCES += lib/io/hdf5_calls.c lib/io/hdf5_calls.h lib/io/hdf5_read.c lib/io/hdf5_write.c
else
lib_libcore_la_SOURCES += lib/io/hdf5_absent.c
endif

KERNEL_INCLUDES = kernels/allreduce.h kernels/chunks.h kernels/gather.h kernels/kernel.h kernels/map.h kernels/move.h \
	kernels/numbers.h kernels/reduce.h kernels/route.h kernels/rows.h kernels/sort.h kernels/steps.h kernels/sums.h \
	kernels/transpose.h kernels/planes.h kernels/words.h
KERNEL_FILES = kernels/allreduce.c kernels/chunks.c kernels/gather.c kernels/map.c kernels/move.c kernels/reduce.c \
	kernels/route.c kernels/rows.c kernels/sort.c kernels/steps.c kernels/sums.c kernels/transpose.c
EXTRA_DIST += $(KERNEL_FILES) kernels/primitives.cu
LIBRARY_KERNELS = $(KERNEL_FILES:.c=.kernel.lo)
KERNEL_OBJECTS += $(LIBRARY_KERNELS)
if WITH_GPU
LIBRARY_KERNELS += kernels/primitives.kernel.lo
lib_libcore_la_SOURCES += \
	lib/backend/gpu.c lib/backend/gpu.h lib/backend/gpu_flags.c lib/backend/gpu_graphs.c lib/backend/gpu_hints.c \
	lib/backend/gpu_launch.c lib/backend/gpu_modules.c lib/backend/gpu_ranges.c lib/backend/gpu_rtc.c kernels/vendor.h kernels/primitives.h
endif

if WITH_OPENCL
lib_libcore_la_SOURCES += \
	lib/backend/opencl.c lib/backend/opencl.h lib/backend/opencl_compiler.c lib/backend/opencl_devices.c \
	lib/backend/opencl_dialect.c lib/backend/opencl_launch.c lib/backend/opencl_loader.c lib/backend/opencl_log.c \
	lib/backend/opencl_memory.c \
	lib/backend/opencl_source.c lib/backend/opencl_source.h \
	kernels/opencl.h kernels/opencl_entry.h
nodist_lib_libcore_la_SOURCES = kernels/sources.c
endif
# OpenCL's own two come first.
kernels/sources.c: build-aux/embed-sources.awk kernels/opencl.h kernels/opencl_entry.h $(KERNEL_INCLUDES) $(KERNEL_FILES) \
	$(filter %.h,$(pkginclude_HEADERS) $(detail_HEADERS))
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(AWK) -f $^ >$@.new && mv $@.new $@
CLEANFILES += kernels/sources.c

lib_LTLIBRARIES = libselvage.la
libselvage_la_SOURCES =
# Named again, because libtool drops the run-time paths of a convenience library.
libselvage_la_LIBADD = lib/libcore.la $(HWLOC_LIBS) $(HDF5_LIBS) $(GPU_LIBS) $(MPI_LIBS) -lm
# The soname holds the release, because programs have to be recompiled for each.
libselvage_la_LDFLAGS = -release $(PACKAGE_VERSION) -export-symbols-regex '^selv_' $(OPENMP_CFLAGS)
