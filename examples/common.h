/* What the example programs and the benchmarks share: stopping on an error, and reading arguments. */
#ifndef EXAMPLES_COMMON_H
#define EXAMPLES_COMMON_H

#include <selvage/mpi.h>

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static inline int world_rank(void) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

static inline int world_size(void) {
    int ranks = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    return ranks;
}

/* For a failure that may be this rank's alone. */
static inline _Noreturn void die(const char *message) {
    fprintf(stderr, "rank %d: %s\n", world_rank(), message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

/* For a failure that all ranks share. */
static inline _Noreturn void stop(int code, const char *message) {
    if (world_rank() == 0) fprintf(code ? stderr : stdout, "%s\n", message);
    MPI_Finalize();
    exit(code);
}

static inline void check(selv_status status) {
    if (status != SELV_OK) die(selv_error_message());
}

static inline void check_collective(selv_status status) {
    if (status != SELV_OK) stop(EXIT_FAILURE, selv_error_message());
}

static inline void *allocate(size_t count, size_t size) {
    void *const memory = calloc(count ? count : 1, size);
    if (!memory) die("out of memory");
    return memory;
}

/* The last entries of a table for next_option(). */
#define STANDARD_OPTIONS                                                     \
    {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, { \
        0                                                                    \
    }

/* Returns the next of the program's own options, or -1 after the last. It stops the program on --help, on
 * --version, and on an argument that the table does not have. */
static inline int next_option(int argc, char **argv, const struct option *options, const char *usage) {
    char version[64];
    opterr = world_rank() == 0;
    const int option = getopt_long(argc, argv, "h", options, NULL);
    snprintf(version, sizeof version, "Selvage %s", selv_version());
    if (option == 'h' || option == 'V') stop(0, option == 'h' ? usage : version);
    if (option == '?' || (option == -1 && optind < argc)) stop(2, usage);
    return option;
}

/* The whole number in `text`, or -1 if it is not one from 0 to `most`. */
static inline long number(const char *text, long most) {
    char *end = NULL;
    errno = 0;
    const long value = strtol(text, &end, 10);
    return errno || end == text || *end || value < 0 || value > most ? -1 : value;
}

/* The place of `word` among the words, in any letter case, or -1. */
static inline long choice(const char *word, const char *const *words, long count) {
    while (count-- && strcasecmp(word, words[count]) != 0) continue;
    return count;
}

/* The value of --max-box. */
static inline long max_box_named(const char *text) {
    if (number(text, 1000000) < 1) stop(2, "--max-box takes a whole number from 1 to 1000000");
    return number(text, 1000000);
}

static const char *const layout_names[] = {"", "aos", "soa", "aosoa", "", "auto"};

/* A selv_layout, or less than 1. */
static inline long layout_named(const char *word) {
    return *word ? choice(word, layout_names, SELV_LAYOUT_AUTO + 1) : 0;
}

#endif
