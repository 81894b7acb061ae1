# SELV_HDF5: sets HDF5_CPPFLAGS and HDF5_LIBS. A parallel HDF5 has to be the one that was built for this MPI.
AC_DEFUN([SELV_HDF5], [
AC_ARG_WITH([hdf5], [AS_HELP_STRING([--with-hdf5@<:@=PREFIX@:>@],
  [write checkpoints and files for ParaView, with HDF5 1.10.7 or later @<:@default: if found@:>@])], [], [with_hdf5=check])
selv_hdf5_summary="no: checkpoints and files for ParaView cannot be written or read"
AS_IF([test "$with_hdf5" != no], [
  HDF5_LIBS=-lhdf5
  AS_CASE([$with_hdf5], [yes|check], [], [
    AS_IF([test ! -f "$with_hdf5/include/hdf5.h"],
      [AC_MSG_ERROR([--with-hdf5=$with_hdf5 was given, but there is no $with_hdf5/include/hdf5.h])])
    selv_libdir=$with_hdf5/lib
    AS_IF([test -f "$with_hdf5/lib64/libhdf5.so"], [selv_libdir=$with_hdf5/lib64])
    HDF5_CPPFLAGS=-I$with_hdf5/include
    HDF5_LIBS="-L$selv_libdir -Wl,-rpath,$selv_libdir -lhdf5"])
  AC_MSG_CHECKING([for HDF5 1.10.7 or later])
  SELV_TRY_HDF5
  AS_CASE([$selv_linked:$with_hdf5], [no:yes|no:check], [
    # Debian has a package for each MPI, and its plain name stands for any one of them.
    SELV_TRY_LINK([$MPI_CPPFLAGS], [$MPI_LIBS], [#include <mpi.h>], [return OPEN_MPI;])
    AS_IF([test $selv_linked = yes], [selv_ours=openmpi selv_other=mpich], [selv_ours=mpich selv_other=openmpi])
    selv_linked=no
    for selv_package in hdf5-$selv_ours hdf5-serial hdf5; do
      HDF5_CPPFLAGS=`pkg-config --cflags $selv_package 2>/dev/null` || continue
      HDF5_LIBS=`pkg-config --libs $selv_package`
      AS_CASE([$HDF5_LIBS], [*/hdf5/$selv_other*], [continue])
      SELV_TRY_HDF5
      test $selv_linked = no || break
    done])
  AC_MSG_RESULT([$selv_linked])
  AS_IF([test $selv_linked = yes], [selv_hdf5_summary="yes: $HDF5_LIBS"],
    [test "$with_hdf5" = check], [HDF5_CPPFLAGS= HDF5_LIBS=],
    [AC_MSG_FAILURE([--with-hdf5 was given, but no HDF5 1.10.7 or later for this MPI can be linked])])])
AM_CONDITIONAL([WITH_HDF5], [test -n "$HDF5_LIBS"])
AC_SUBST([HDF5_CPPFLAGS])
AC_SUBST([HDF5_LIBS])
])

AC_DEFUN([SELV_TRY_HDF5], [
SELV_TRY_LINK([$HDF5_CPPFLAGS $MPI_CPPFLAGS], [$HDF5_LIBS $MPI_LIBS], [#include <hdf5.h>],
  [return H5Pset_file_locking(H5P_DEFAULT, 0, 1);])
])
