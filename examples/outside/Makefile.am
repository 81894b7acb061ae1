noinst_PROGRAMS = jacobi
jacobi_SOURCES = ../port/jacobi.c
jacobi_CFLAGS = $(SELVAGE_CFLAGS)
jacobi_LDADD = kernels.o $(SELVAGE_LIBS) -lm
CLEANFILES = kernels.o

kernels.o: $(srcdir)/../port/jacobi_kernels.c
	$(SELVAGE_KERNEL_COMPILER) -c $(srcdir)/../port/jacobi_kernels.c -o $@
