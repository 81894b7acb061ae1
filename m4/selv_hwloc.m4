# SELV_HWLOC: sets HWLOC_CPPFLAGS and HWLOC_LIBS.
AC_DEFUN([SELV_HWLOC], [
AC_ARG_WITH([hwloc], [AS_HELP_STRING([--with-hwloc@<:@=PREFIX@:>@],
  [give each rank a GPU near its CPUs, with hwloc 2.1 or later @<:@default: if found@:>@])], [], [with_hwloc=check])
selv_hwloc_summary="no: GPUs are spread evenly, without regard to distance"
AS_IF([test "$with_hwloc" != no], [
  HWLOC_LIBS=-lhwloc
  AS_CASE([$with_hwloc], [yes|check], [], [
    AS_IF([test ! -f "$with_hwloc/include/hwloc.h"],
      [AC_MSG_ERROR([--with-hwloc=$with_hwloc was given, but there is no $with_hwloc/include/hwloc.h])])
    selv_libdir=$with_hwloc/lib
    AS_IF([test -f "$with_hwloc/lib64/libhwloc.so"], [selv_libdir=$with_hwloc/lib64])
    HWLOC_CPPFLAGS=-I$with_hwloc/include
    HWLOC_LIBS="-L$selv_libdir -Wl,-rpath,$selv_libdir -lhwloc"])
  AC_MSG_CHECKING([for hwloc 2.1 or later])
  SELV_TRY_LINK([$HWLOC_CPPFLAGS], [$HWLOC_LIBS], [#include <hwloc.h>],
    [return hwloc_topology_set_flags(0, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);])
  AC_MSG_RESULT([$selv_linked])
  AS_IF([test $selv_linked = yes], [
    AC_DEFINE([SELVI_WITH_HWLOC], [1], [Define to place ranks with hwloc.])
    selv_hwloc_summary=yes
  ], [test "$with_hwloc" = check], [HWLOC_LIBS=],
    [AC_MSG_FAILURE([--with-hwloc was given, but hwloc 2.1 or later cannot be linked])])])
AC_SUBST([HWLOC_CPPFLAGS])
AC_SUBST([HWLOC_LIBS])
])
