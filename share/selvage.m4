# serial 1
# SELVAGE_CHECK([LEAST-VERSION], [IF-FOUND], [IF-NOT-FOUND])
#
# Adds --with-selvage=PREFIX, and sets SELVAGE_CFLAGS, SELVAGE_LIBS and SELVAGE_KERNEL_COMPILER. The last compiles a file of
# kernels when given -c FILE. The library has to link with CC, which brings MPI. Unless IF-NOT-FOUND is given, a failure stops
# configure.
AC_DEFUN([SELVAGE_CHECK], [
AC_REQUIRE([AC_PROG_CC])
AC_ARG_WITH([selvage], [AS_HELP_STRING([--with-selvage=PREFIX], [where Selvage is installed])], [], [with_selvage=yes])
AC_ARG_VAR([PKG_CONFIG], [the pkg-config program])
AC_PATH_TOOL([PKG_CONFIG], [pkg-config], [false])
selvage_path=$PKG_CONFIG_PATH
AS_CASE([$with_selvage], [yes|no], [], [selvage_path=$with_selvage/lib/pkgconfig:$with_selvage/lib64/pkgconfig:$selvage_path])
selvage_ask() {
  PKG_CONFIG_PATH=$selvage_path $PKG_CONFIG "$[]@" 'selvage >= m4_default([$1], [0])' 2>&AS_MESSAGE_LOG_FD
}
AC_MSG_CHECKING([for Selvage])
selvage_found=no
AS_IF([test "$with_selvage" != no && selvage_ask --exists], [
  SELVAGE_CFLAGS=`selvage_ask --cflags`
  SELVAGE_KERNEL_COMPILER=`selvage_ask --variable=kernel_compiler`
  selvage_libdir=`selvage_ask --variable=libdir`
  selvage_saved_CPPFLAGS=$CPPFLAGS selvage_saved_LIBS=$LIBS
  AC_LANG_PUSH([C])
  for selvage_kind in "" --static; do
    SELVAGE_LIBS="`selvage_ask --libs $selvage_kind` -Wl,-rpath,$selvage_libdir"
    CPPFLAGS="$SELVAGE_CFLAGS $selvage_saved_CPPFLAGS" LIBS="$SELVAGE_LIBS $selvage_saved_LIBS"
    AC_LINK_IFELSE([AC_LANG_PROGRAM([@%:@include <selvage/mpi.h>], [return selv_context_create_mpi(MPI_COMM_WORLD, 0, 0);])],
      [selvage_found=yes; break])
  done
  AC_LANG_POP([C])
  CPPFLAGS=$selvage_saved_CPPFLAGS LIBS=$selvage_saved_LIBS])
AC_MSG_RESULT([$selvage_found])
AS_IF([test $selvage_found = yes], [$2], [
  SELVAGE_CFLAGS= SELVAGE_LIBS= SELVAGE_KERNEL_COMPILER=
  m4_default([$3], [AC_MSG_FAILURE([Selvage $1 was not found, or $CC does not link it with MPI. Try --with-selvage=PREFIX CC=mpicc])])])
AC_SUBST([SELVAGE_CFLAGS])
AC_SUBST([SELVAGE_LIBS])
AC_SUBST([SELVAGE_KERNEL_COMPILER])
])
