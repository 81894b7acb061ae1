noinst_PROGRAMS += examples/mpi/mg
KERNEL_OBJECTS += examples/mpi/mg_kernels.kernel.lo
EXTRA_DIST += examples/mpi/mg_kernels.c
examples_mpi_mg_SOURCES = examples/common.h examples/mpi/mg.c examples/mpi/mg_charges.c \
	examples/mpi/mg_charges.h examples/mpi/mg_kernels.h
examples_mpi_mg_LDADD = examples/mpi/mg_kernels.kernel.lo $(PROGRAM_LIBS)
examples_mpi_mg_DEPENDENCIES = examples/mpi/mg_kernels.kernel.lo libselvage.la

noinst_PROGRAMS += examples/mpi/lbm
KERNEL_OBJECTS += examples/mpi/lbm_kernels.kernel.lo
EXTRA_DIST += examples/mpi/lbm_kernels.c
examples_mpi_lbm_SOURCES = examples/common.h examples/mpi/lbm.c examples/mpi/lbm_kernels.h \
	examples/mpi/picture.c examples/mpi/picture.h
examples_mpi_lbm_LDADD = examples/mpi/lbm_kernels.kernel.lo $(PROGRAM_LIBS)
examples_mpi_lbm_DEPENDENCIES = examples/mpi/lbm_kernels.kernel.lo libselvage.la

noinst_PROGRAMS += examples/mpi/md
KERNEL_OBJECTS += examples/mpi/md_kernels.kernel.lo
EXTRA_DIST += examples/mpi/md_kernels.c
examples_mpi_md_SOURCES = examples/common.h examples/mpi/md.c examples/mpi/md_input.c examples/mpi/md_input.h \
	examples/mpi/md_kernels.h
examples_mpi_md_LDADD = examples/mpi/md_kernels.kernel.lo $(PROGRAM_LIBS)
examples_mpi_md_DEPENDENCIES = examples/mpi/md_kernels.kernel.lo libselvage.la

noinst_PROGRAMS += examples/mpi/mesh
KERNEL_OBJECTS += examples/mpi/mesh_kernels.kernel.lo
EXTRA_DIST += examples/mpi/mesh_kernels.c
examples_mpi_mesh_SOURCES = examples/common.h examples/mpi/mesh.c examples/mpi/mesh_kernels.h
examples_mpi_mesh_LDADD = examples/mpi/mesh_kernels.kernel.lo $(PROGRAM_LIBS)
examples_mpi_mesh_DEPENDENCIES = examples/mpi/mesh_kernels.kernel.lo libselvage.la
