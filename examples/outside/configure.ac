# Builds an example against an installed Selvage: autoreconf -i -I PREFIX/share/aclocal; ./configure --with-selvage=PREFIX
AC_INIT([outside], [1])
AM_INIT_AUTOMAKE([foreign subdir-objects])
AC_PROG_CC([mpicc cc])
SELVAGE_CHECK([0.1])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
