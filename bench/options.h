/* How the benchmarks that do without MPI read their arguments. */
#ifndef BENCH_OPTIONS_H
#define BENCH_OPTIONS_H

#include <selvage.h>

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

/* The last entries of a table for next_option(). */
#define STANDARD_OPTIONS                                                     \
    {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, { \
        0                                                                    \
    }

static inline _Noreturn void show_usage(int code, const char *usage) {
    fputs(usage, code ? stderr : stdout);
    exit(code);
}

/* Returns the next of the program's own options, or -1 after the last. It stops the program on --help, on
 * --version, on an option that the table does not have, and if there are not exactly `operands` other
 * arguments. */
static inline int next_option(int argc, char **argv, const struct option *options, int operands,
                              const char *usage) {
    const int option = getopt_long(argc, argv, "h", options, NULL);
    if (option == 'h') show_usage(0, usage);
    if (option == 'V') exit(printf("Selvage %s\n", selv_version()) < 0);
    if (option == '?' || (option == -1 && argc - optind != operands)) show_usage(2, usage);
    return option;
}

#endif
