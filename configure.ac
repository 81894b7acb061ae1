AC_PREREQ([2.69])
AC_INIT([Selvage], [0.2.0], [], [selvage])
AC_CONFIG_SRCDIR([include/selvage.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
dnl The rules for kernels are pattern rules, which need GNU make.
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC([cc gcc clang])
AC_PROG_CXX
AC_USE_SYSTEM_EXTENSIONS
AC_PROG_AWK
AM_PROG_AR
SELV_FORTRAN_WRAPPER
AC_PROG_FC([ftn mpifort mpif90])
SELV_FORTRAN
LT_INIT
SELV_FORTRAN_LIBTOOL
# One position-independent object serves both libraries, so libtool is told to compile each file only once.
AS_IF([test "$enable_shared" = yes], [OBJECT_FLAVOUR=-shared], [OBJECT_FLAVOUR=-static])
AC_SUBST([OBJECT_FLAVOUR])

AC_SEARCH_LIBS([pthread_rwlock_init], [pthread], [], [AC_MSG_ERROR([POSIX threads were not found])])
AC_SEARCH_LIBS([dlsym], [dl], [], [AC_MSG_ERROR([dlsym was not found])])
AC_CHECK_HEADERS([valgrind/memcheck.h])

SELV_COMPILER
SELV_MPI
SELV_HWLOC
SELV_HDF5
SELV_GPU
SELV_OPENCL
SELV_PETSC
SELV_PNG
SELV_OFFLOAD

AC_DEFINE_UNQUOTED([SELVI_BUILD_SUMMARY],
  ["back ends: $selv_backends\\nGPU code for: ${selv_archs:-none}\\nOpenMP: ${selv_openmp_summary%%:*}\\nhwloc: ${selv_hwloc_summary%%:*}\\nHDF5: ${selv_hdf5_summary%%:*}\\n"],
  [What selv_build_summary() gives.])

AC_CONFIG_FILES([Makefile share/selvage.pc share/selvage-fortran.pc share/SelvageConfigVersion.cmake t/config.sh])
AC_OUTPUT

AS_ECHO(["
Selvage $PACKAGE_VERSION
  prefix       $prefix
  libraries    shared: $enable_shared, static: $enable_static
  C compiler   $CC $CFLAGS
  back ends    $selv_backends
  GPU          $selv_gpu_summary
  MPI          $selv_mpi_summary
  launcher     ${MPIEXEC:-none found: set MPIEXEC to run the tests}
  Fortran      $selv_fortran_summary
  OpenMP       $selv_openmp_summary
  hwloc        $selv_hwloc_summary
  HDF5         $selv_hdf5_summary
  libpng       $selv_png_summary
"])
