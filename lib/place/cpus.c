#include "place/cpus.h"

#include "base/host.h"
#include "base/settings.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <sched.h>
#include <string.h>

_Static_assert(sizeof(unsigned long) == 8, "a word of a set has 64 bits");

int selvi_cpus_first(const selvi_cpus *set) {
    for (int w = 0; w < SELVI_CPU_WORDS; w++) {
        if (set->words[w]) return 64 * w + __builtin_ctzl(set->words[w]);
    }
    return -1;
}

selvi_cpus selvi_cpus_both(const selvi_cpus *a, const selvi_cpus *b) {
    selvi_cpus both;
    for (int w = 0; w < SELVI_CPU_WORDS; w++) both.words[w] = a->words[w] & b->words[w];
    return both;
}

/* Spaces, line ends, no-break spaces and byte-order marks. */
static const char *skip_blanks(const char *at) {
    for (;;) {
        const size_t blank = isspace((unsigned char)*at)           ? 1
                             : strncmp(at, "\xc2\xa0", 2) == 0     ? 2
                             : strncmp(at, "\xef\xbb\xbf", 3) == 0 ? 3
                                                                   : 0;
        if (!blank) return at;
        at += blank;
    }
}

static bool read_number(const char **at, long *number) {
    char *end = NULL;
    if (!isdigit((unsigned char)**at)) return false;
    *number = strtol(*at, &end, 10);
    *at = skip_blanks(end);
    return true;
}

static selv_status add_range(long first, long last, const selvi_cpus *all, const char *what,
                             selvi_cpus *set) {
    char known[128];
    for (long n = first; n <= last; n++) {
        if (n < SELVI_MOST_CPUS && selvi_cpus_has(all, (int)n)) {
            selvi_cpus_add(set, (int)n);
            continue;
        }
        selvi_cpus_format(all, known, sizeof known);
        return SELVI_INVALID("the node has no %s %ld; it has %s", what, n, *known ? known : "none");
    }
    return SELV_OK;
}

selv_status selvi_cpus_parse(const char *text, const selvi_cpus *all, const char *what, selvi_cpus *set) {
    const char *at = skip_blanks(text);
    selv_status status = SELV_OK;
    *set = (selvi_cpus){{0}};
    for (bool more = *at; !status && more;) {
        long first = 0, last = 0;
        bool valid = read_number(&at, &first);
        last = first;
        if (valid && *at == '-') valid = (at = skip_blanks(at + 1), read_number(&at, &last));
        if (!valid)
            return SELVI_INVALID("the %s list \"%.64s\" is malformed; write numbers and ranges, as in 0-7,16",
                                 what, text);
        if (last < first) return SELVI_INVALID("the %s range %ld-%ld runs backwards", what, first, last);
        status = add_range(first, last, all, what, set);
        more = *at;
        if (*at == ',') at = skip_blanks(at + 1);
    }
    return status;
}

void selvi_cpus_format(const selvi_cpus *set, char *text, size_t size) {
    static const char more[] = ",8191-8191,...";
    *text = 0;
    for (int first = 0, last = 0; first < SELVI_MOST_CPUS; first = ++last) {
        if (!selvi_cpus_has(set, first)) continue;
        while (last + 1 < SELVI_MOST_CPUS && selvi_cpus_has(set, last + 1)) last++;
        if (strlen(text) + sizeof more > size) {
            selvi_append(text, size, ",...");
            return;
        }
        selvi_append(text, size, "%s%d", *text ? "," : "", first);
        if (last > first) selvi_append(text, size, "-%d", last);
    }
}

static selvi_cpus cpus_of(pid_t thread) {
    selvi_cpus set = {{0}};
    sched_getaffinity(thread, sizeof set, (cpu_set_t *)(void *)&set);
    return set;
}

selvi_cpus selvi_cpus_own(void) {
    return cpus_of(0);
}

static bool bind_thread(pid_t thread, const selvi_cpus *near) {
    const selvi_cpus own = cpus_of(thread), kept = selvi_cpus_both(&own, near);
    return sched_setaffinity(thread, sizeof kept,
                             (const cpu_set_t *)(const void *)(selvi_cpus_first(&kept) < 0 ? near : &kept)) ==
           0;
}

bool selvi_cpus_bind(const selvi_cpus *near) {
    if (!bind_thread(0, near)) return false;
    DIR *const threads = opendir("/proc/self/task");
    for (const struct dirent *entry = NULL; threads && (entry = readdir(threads));) {
        if (isdigit((unsigned char)*entry->d_name)) bind_thread((pid_t)strtol(entry->d_name, NULL, 10), near);
    }
    if (threads) closedir(threads);
    return true;
}

/* Slurm's comes last, because another launcher inside a Slurm job inherits it with the wrong value. */
int selvi_launcher_rank(const char **source) {
    static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                                        "MVP_COMM_WORLD_LOCAL_RANK",  "MPI_LOCALRANKID",
                                        "PALS_LOCAL_RANKID",          "FLUX_TASK_LOCAL_ID",
                                        "JSM_NAMESPACE_LOCAL_RANK",   "SLURM_LOCALID"};
    for (size_t n = 0; n < SELVI_LENGTH(names); n++) {
        int64_t rank = -1;
        if (selvi_setting_number(names[n], INT_MAX / 2, &rank) || rank < 0) continue;
        *source = names[n];
        return (int)rank;
    }
    return -1;
}
