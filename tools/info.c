/* selvage-info: under a launcher, shows the build, each rank's place, the devices, and what MPI takes. */
#include "info.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: mpirun -n RANKS selvage-info [--check | --json] [--early]\n"
    "  --check     test the placement and each transport, and give a verdict in the exit status\n"
    "  --json      print JSON in place of tables\n"
    "  --early     choose each GPU before MPI_Init, as selv_device_choose() does\n"
    "  -h, --help  print this text\n"
    "  --version   print the version\n";

typedef struct settings {
    bool check, json, early;
} settings;

typedef struct row {
    char host[64], backend[32];
    selv_placement place;
} row;

typedef struct report {
    selv_context_info context;
    selv_mpi_info mpi;
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int takes_managed; /* -1 if there is none */
    int devices;
    row *rows;
} report;

static void check(selv_status status) {
    if (!status) return;
    fprintf(stderr, "selvage-info: %s\n", selv_error_message());
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static const char *locality_of(const selv_placement *place) {
    static const char *const names[] = {"unknown", "local", "remote"};
    return place->device < 0 ? "-" : names[place->locality];
}

static selv_device_info device_of(const report *all, int index) {
    selv_device_info info = SELV_INIT(selv_device_info);
    check(selv_device_query(all->context.backend, index, &info));
    return info;
}

static int widest(int width, const char *text) {
    return (int)strlen(text) > width ? (int)strlen(text) : width;
}

static void print_rows(const report *all) {
    int hosts = 4, cpus = 4;
    for (const row *one = all->rows; one < all->rows + all->mpi.ranks; one++) {
        hosts = widest(hosts, one->host);
        cpus = widest(cpus, one->place.cpus);
    }
    printf("\n%4s  %-*s  %-*s  %-24s  %-8s  %-12s  %s\n", "rank", hosts, "host", cpus, "CPUs", "GPU",
           "locality", "network", "reason");
    for (const row *one = all->rows; one < all->rows + all->mpi.ranks; one++) {
        char gpu[96] = "-";
        if (one->place.device >= 0)
            snprintf(gpu, sizeof gpu, "%s:%d %s", one->backend, one->place.device, one->place.pci_id);
        printf("%4d  %-*s  %-*s  %-24s  %-8s  %-12s  %s\n", (int)(one - all->rows), hosts, one->host, cpus,
               one->place.cpus, gpu, locality_of(&one->place), *one->place.nic ? one->place.nic : "-",
               one->place.reason);
    }
}

/* If there is none, asking for the first says why. */
static void print_devices(const char *backend) {
    selv_device_info device = SELV_INIT(selv_device_info);
    int count = 0;
    if (selv_device_count(backend, &count)) return;
    printf("\nThe %s devices of rank 0:\n", backend);
    for (int d = 0; d < count || !d; d++) {
        if (selv_device_query(backend, d, &device))
            printf("      %s\n", strchr(selv_error_message(), ' ') + 1);
        else
            printf("%4d  %s, %.1f GiB  %s %s\n", d, device.name, (double)device.memory / (1 << 30),
                   device.pci_id, device.uuid);
    }
}

static void print_text(const report *all) {
    printf("Selvage %s\n%s\nMPI: %s\n", selv_version(), selv_build_summary(), all->library);
    printf("takes device memory: %s\n  because %s\ntakes managed memory: %s\n",
           all->mpi.gpu_aware ? "yes" : "no", all->mpi.gpu_aware_reason,
           all->takes_managed < 0 ? "there is none"
           : all->takes_managed   ? "yes"
                                  : "no");
    print_devices(all->context.backend);
    if (strcmp(all->context.backend, "opencl") != 0) print_devices("opencl");
    print_rows(all);
}

static void put_string(const char *text, size_t length) {
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)text; length--; c++)
        printf(*c == '"' || *c == '\\' ? "\\%c" : *c < ' ' || *c > '~' ? "\\u%04x" : "%c", *c);
    putchar('"');
}

/* An empty text is null. */
static void put_member(const char *before, const char *name, const char *text) {
    printf("%s\"%s\": ", before, name);
    if (*text) put_string(text, strlen(text));
    if (!*text) fputs("null", stdout);
}

static const char *truth(int value) {
    return value < 0 ? "null" : value ? "true" : "false";
}

static void put_build(void) {
    fputs(",\n \"build\": {", stdout);
    for (const char *line = selv_build_summary(); *line; line += strcspn(line, "\n") + 1) {
        const char *const value = line + strcspn(line, ":") + 2;
        put_string(line, strcspn(line, ":"));
        fputs(": ", stdout);
        put_string(value, strcspn(value, "\n"));
        fputs(value[strcspn(value, "\n") + 1] ? ", " : "}", stdout);
    }
}

static void put_row(const row *one, int rank) {
    const selv_placement *const place = &one->place;
    printf("%s\n  {\"rank\": %d", rank ? "," : "", rank);
    put_member(", ", "host", one->host);
    put_member(", ", "cpus", place->cpus);
    put_member(", ", "backend", one->backend);
    printf(place->device < 0 ? ", \"device\": null" : ", \"device\": %d", place->device);
    put_member(", ", "pci_id", place->pci_id);
    put_member(", ", "locality", place->device < 0 ? "" : locality_of(place));
    put_member(", ", "nic", place->nic);
    printf(", \"sharers\": %d, \"idle\": %d, \"poor\": %s", place->sharers, place->idle, truth(place->poor));
    put_member(", ", "reason", place->reason);
    putchar('}');
}

static void print_json(const report *all) {
    put_member("{", "version", selv_version());
    put_build();
    put_member(",\n \"mpi\": {", "library", all->library);
    printf(", \"takes_device_memory\": %s, \"takes_managed_memory\": %s", truth(all->mpi.gpu_aware),
           truth(all->takes_managed));
    put_member(", ", "reason", all->mpi.gpu_aware_reason);
    fputs("},\n \"devices\": [", stdout);
    for (int d = 0; d < all->devices; d++) {
        const selv_device_info device = device_of(all, d);
        printf("%s\n  {\"index\": %d, \"memory\": %zu", d ? "," : "", d, device.memory);
        put_member(", ", "backend", all->context.backend);
        put_member(", ", "name", device.name);
        put_member(", ", "pci_id", device.pci_id);
        put_member(", ", "uuid", device.uuid);
        putchar('}');
    }
    fputs("],\n \"ranks\": [", stdout);
    for (int r = 0; r < all->mpi.ranks; r++) put_row(&all->rows[r], r);
    puts("]}");
}

/* As in selv_mpi_takes(), managed memory goes to MPI only where it is host memory. */
static report gather(selv_context *context) {
    report all = {.context = SELV_INIT(selv_context_info), .mpi = SELV_INIT(selv_mpi_info)};
    row own = {.place = SELV_INIT(selv_placement)};
    char host[MPI_MAX_PROCESSOR_NAME] = "";
    int length = 0;
    check(selv_context_query(context, &all.context));
    check(selv_context_query_mpi(context, &all.mpi));
    check(selv_context_placement(context, &own.place));
    check(selv_device_count(all.context.backend, &all.devices));
    all.takes_managed = all.context.managed ? all.context.host_memory : -1;
    MPI_Get_library_version(all.library, &length);
    all.library[strcspn(all.library, ",\n")] = 0;
    MPI_Get_processor_name(host, &length);
    snprintf(own.host, sizeof own.host, "%.63s", host);
    snprintf(own.backend, sizeof own.backend, "%s", all.context.backend);
    all.rows = calloc(all.mpi.rank ? 1 : (size_t)all.mpi.ranks, sizeof own);
    if (!all.rows) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    MPI_Gather(&own, sizeof own, MPI_BYTE, all.rows, sizeof own, MPI_BYTE, 0, MPI_COMM_WORLD);
    return all;
}

static _Noreturn void show_usage(int code) {
    fputs(usage, code ? stderr : stdout);
    exit(code);
}

static settings read_arguments(int argc, char **argv) {
    static const struct option options[] = {
        {"check", no_argument, NULL, 'c'},   {"json", no_argument, NULL, 'j'},
        {"early", no_argument, NULL, 'e'},   {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'V'}, {0}};
    settings given = {0};
    for (int option = 0; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        if (option == 'h') show_usage(0);
        if (option == 'V') exit(printf("Selvage %s\n", selv_version()) < 0);
        if (option == '?') show_usage(2);
        given.check |= option == 'c';
        given.json |= option == 'j';
        given.early |= option == 'e';
    }
    if (given.check && given.json) fputs("selvage-info: --check has no JSON form\n", stderr);
    if (optind < argc || (given.check && given.json)) show_usage(2);
    return given;
}

static int show_job(bool json, char early_failure[TEXT_SIZE]) {
    selv_context *context = NULL;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (count_texts(early_failure)) {
        if (!rank) fprintf(stderr, "selvage-info: %s\n", early_failure);
        return EXIT_FAILURE;
    }
    const selv_status status = selv_context_create_mpi(MPI_COMM_WORLD, NULL, &context);
    if (status && !rank) fprintf(stderr, "selvage-info: %s\n", selv_error_message());
    const report all = status ? (report){0} : gather(context);
    if (!status && !rank) (json ? print_json : print_text)(&all);
    free(all.rows);
    selv_context_destroy(context);
    return status ? EXIT_FAILURE : 0;
}

int main(int argc, char **argv) {
    const settings given = read_arguments(argc, argv);
    char early_failure[TEXT_SIZE] = "";
    if (given.early && selv_device_choose(NULL, NULL))
        snprintf(early_failure, sizeof early_failure, "%s", selv_error_message());
    MPI_Init(&argc, &argv);
    const int code = given.check ? check_job(early_failure) : show_job(given.json, early_failure);
    MPI_Finalize();
    return code;
}
