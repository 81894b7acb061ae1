EXAMPLES += examples/mpi/mg
KERNEL_OBJECTS += examples/mpi/mg_kernels.kernel.lo
EXTRA_DIST += examples/mpi/mg_kernels.c
examples_mpi_mg_SOURCES = examples/common.h examples/mpi/mg.c examples/mpi/mg_charges.c \
	examples/mpi/mg_charges.h examples/mpi/mg_kernels.h
examples_mpi_mg_LDADD = examples/mpi/mg_kernels.kernel.lo $(PROGRAM_LIBS)
examples_mpi_mg_DEPENDENCIES = examples/mpi/mg_kernels.kernel.lo libselvage.la

EXAMPLES += examples/mpi/lbm
KERNEL_OBJECTS += examples/mpi/lbm_kernels.kernel.lo
EXTRA_DIST += examples/mpi/lbm_kernels.c
examples_mpi_lbm_SOURCES = examples/common.h examples/mpi/lbm.c examples/mpi/lbm_kernels.h \
	examples/mpi/picture.c examples/mpi/picture.h examples/mpi/restart.h
examples_mpi_lbm_CPPFLAGS = $(AM_CPPFLAGS) -include config.h
examples_mpi_lbm_LDADD = examples/mpi/lbm_kernels.kernel.lo $(PNG_LIBS) $(PROGRAM_LIBS)
examples_mpi_lbm_DEPENDENCIES = examples/mpi/lbm_kernels.kernel.lo libselvage.la

EXAMPLES += examples/mpi/md
KERNEL_OBJECTS += examples/mpi/md_kernels.kernel.lo
EXTRA_DIST += examples/mpi/md_kernels.c
examples_mpi_md_SOURCES = examples/common.h examples/mpi/md.c examples/mpi/md_input.c examples/mpi/md_input.h \
	examples/mpi/md_kernels.h examples/mpi/restart.h
examples_mpi_md_LDADD = examples/mpi/md_kernels.kernel.lo $(PROGRAM_LIBS)
examples_mpi_md_DEPENDENCIES = examples/mpi/md_kernels.kernel.lo libselvage.la

EXAMPLES += examples/mpi/mesh
KERNEL_OBJECTS += examples/mpi/mesh_kernels.kernel.lo
EXTRA_DIST += examples/mpi/mesh_kernels.c
examples_mpi_mesh_SOURCES = examples/common.h examples/mpi/mesh.c examples/mpi/mesh_kernels.h
examples_mpi_mesh_LDADD = examples/mpi/mesh_kernels.kernel.lo $(PROGRAM_LIBS)
examples_mpi_mesh_DEPENDENCIES = examples/mpi/mesh_kernels.kernel.lo libselvage.la

EXAMPLES += examples/mpi/ft
KERNEL_OBJECTS += examples/mpi/ft_kernels.kernel.lo
EXTRA_DIST += examples/mpi/ft_kernels.c
examples_mpi_ft_SOURCES = examples/common.h examples/mpi/ft.c examples/mpi/ft_kernels.h
examples_mpi_ft_LDADD = examples/mpi/ft_kernels.kernel.lo $(PROGRAM_LIBS)
examples_mpi_ft_DEPENDENCIES = examples/mpi/ft_kernels.kernel.lo libselvage.la

EXAMPLES += examples/mpi/plaquette
KERNEL_OBJECTS += examples/mpi/plaquette_kernels.kernel.lo
EXTRA_DIST += examples/mpi/plaquette_kernels.c
examples_mpi_plaquette_SOURCES = examples/common.h examples/mpi/plaquette.c examples/mpi/plaquette_kernels.h
examples_mpi_plaquette_LDADD = examples/mpi/plaquette_kernels.kernel.lo $(PROGRAM_LIBS)
examples_mpi_plaquette_DEPENDENCIES = examples/mpi/plaquette_kernels.kernel.lo libselvage.la

EXAMPLES += examples/mpi/amr
KERNEL_OBJECTS += examples/mpi/amr_kernels.kernel.lo
EXTRA_DIST += examples/mpi/amr_kernels.c
examples_mpi_amr_SOURCES = examples/common.h examples/mpi/amr.c examples/mpi/amr_kernels.h
examples_mpi_amr_LDADD = examples/mpi/amr_kernels.kernel.lo $(PROGRAM_LIBS)
examples_mpi_amr_DEPENDENCIES = examples/mpi/amr_kernels.kernel.lo libselvage.la

EXAMPLES += examples/port/plain examples/port/adopted examples/port/jacobi
KERNEL_OBJECTS += examples/port/jacobi_kernels.kernel.lo
EXTRA_DIST += examples/port/jacobi_kernels.c
examples_port_plain_SOURCES = examples/port/plain.c examples/port/problem.h
examples_port_plain_LDADD = $(MPI_LIBS) -lm
examples_port_adopted_SOURCES = examples/port/adopted.c examples/port/adoption.h
examples_port_adopted_LDADD = $(PROGRAM_LIBS)
examples_port_jacobi_SOURCES = examples/port/jacobi.c examples/port/jacobi_kernels.h
examples_port_jacobi_LDADD = examples/port/jacobi_kernels.kernel.lo $(PROGRAM_LIBS)
examples_port_jacobi_DEPENDENCIES = examples/port/jacobi_kernels.kernel.lo libselvage.la

# The Kokkos program is built by .ci/outside.
EXTRA_DIST += examples/cxx/heat.cpp examples/cxx/kokkos.cpp
if HAVE_CXX
EXAMPLES += examples/cxx/heat
KERNEL_OBJECTS += examples/cxx/heat.kernel.lo
examples_cxx_heat_SOURCES =
examples_cxx_heat_LDADD = examples/cxx/heat.kernel.lo $(PROGRAM_LIBS) $(CXX_LIBS)
examples_cxx_heat_DEPENDENCIES = examples/cxx/heat.kernel.lo libselvage.la
endif

EXTRA_DIST += examples/outside/CMakeLists.txt examples/outside/Makefile.am examples/outside/configure.ac \
	examples/outside/ranks.cpp
