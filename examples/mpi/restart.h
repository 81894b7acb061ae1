/* What the examples that write checkpoints share. */
#ifndef EXAMPLES_MPI_RESTART_H
#define EXAMPLES_MPI_RESTART_H

#include "../common.h"

/* The values of --checkpoint, --restart and --vtk, or NULL. */
typedef struct file_names {
    const char *checkpoint, *restart, *vtk;
} file_names;

#define FILE_OPTIONS                                                                           \
    {"checkpoint", required_argument, NULL, 'C'}, {"restart", required_argument, NULL, 'R'}, { \
        "vtk", required_argument, NULL, 'K'                                                    \
    }

#define FILE_USAGE                                                                    \
    "  --checkpoint  write the state at the end to an HDF5 file\n"                    \
    "  --restart     continue from such a file; --steps counts from the very start\n" \
    "  --vtk         write the state at the end for ParaView, to a file NAME.vtkhdf"

static inline void take_file_option(file_names *names, int option) {
    if (option == 'C') names->checkpoint = optarg;
    if (option == 'R') names->restart = optarg;
    if (option == 'K') names->vtk = optarg;
}

/* Tries the paths before the run, which a bad one would otherwise waste. */
static inline void try_outputs(selv_context *context, const file_names *names) {
    const char *const paths[] = {names->checkpoint, names->vtk};
    for (int n = 0; n < 2; n++) {
        selv_file *file = NULL;
        if (paths[n]) check_collective(selv_file_create(context, paths[n], &file));
        check(selv_file_discard(file));
    }
}

/* It has to be from 0 to `most`. */
static inline long read_number(selv_file *file, const char *name, long most) {
    char message[128];
    int64_t value = 0;
    check_collective(selv_file_read_numbers(file, name, SELV_TYPE_I64, &value, 1));
    snprintf(message, sizeof message, "the checkpoint has %s %ld, but this run allows at most %ld", name,
             (long)value, most);
    if (value < 0 || value > most) stop(EXIT_FAILURE, message);
    return value;
}

/* A setting that the checkpoint decides. `given` is that of the command line, or negative. */
static inline long read_setting(selv_file *file, const char *name, long given, long most) {
    char message[128];
    const long value = read_number(file, name, most);
    snprintf(message, sizeof message, "--%s differs from that of the checkpoint; leave it out", name);
    if (given >= 0 && given != value) stop(EXIT_FAILURE, message);
    return value;
}

/* A failure shows when the file is closed. */
static inline void write_number(selv_file *file, const char *name, int64_t value) {
    selv_file_write_numbers(file, name, SELV_TYPE_I64, &value, 1);
}

#endif
