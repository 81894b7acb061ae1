#include "place/cpus.h"

#include "base/host.h"
#include "base/settings.h"

#include <ctype.h>
#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <regex.h>
#include <sched.h>
#include <string.h>

#ifdef SELVI_WITH_HWLOC
#include <hwloc.h>
#endif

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

#ifdef SELVI_WITH_HWLOC
#define NUMBER "(0|[1-9][0-9]{0,3})"
#define RANGE NUMBER "(-" NUMBER ")?"

/* hwloc skips text that it cannot read, takes 010 for octal and wraps large numbers, so it is given only
 * lists of this form. */
static regex_t list_form;
static bool list_form_compiled;

static void compile_list_form(void) {
    list_form_compiled = !regcomp(&list_form, "^(" RANGE "(, *" RANGE ")*)?$", REG_EXTENDED | REG_NOSUB);
}

/* hwloc would take such a range for an empty one. */
static bool runs_backwards(const char *list) {
    for (char *end = NULL; *list; list = *end ? end + 1 : end) {
        const long first = strtol(list, &end, 10);
        if (*end == '-' && strtol(end + 1, NULL, 10) < first) return true;
    }
    return false;
}

static selv_status check_list(const char *text, const char *what) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_list_form);
    if (!list_form_compiled) return SELVI_FAIL(SELV_ERR_MEMORY, "there is no memory to read a %s list", what);
    if (regexec(&list_form, text, 0, NULL, 0) != 0)
        return SELVI_INVALID(
            "the %s list \"%.64s\" is malformed; write numbers and ranges below %d, as in 0-7,16", what, text,
            SELVI_MOST_CPUS);
    if (runs_backwards(text))
        return SELVI_INVALID("the %s list \"%.64s\" has a range that runs backwards", what, text);
    return SELV_OK;
}

static selv_status copy_members(hwloc_const_bitmap_t members, const selvi_cpus *all, const char *what,
                                selvi_cpus *set) {
    *set = (selvi_cpus){{0}};
    for (int n = -1; (n = hwloc_bitmap_next(members, n)) >= 0; selvi_cpus_add(set, n)) {
        if (n < SELVI_MOST_CPUS && selvi_cpus_has(all, n)) continue;
        char known[128];
        selvi_cpus_format(all, known, sizeof known);
        return SELVI_INVALID("the node has no %s %d; it has %s", what, n, *known ? known : "none");
    }
    return SELV_OK;
}

selv_status selvi_cpus_parse(const char *text, const selvi_cpus *all, const char *what, selvi_cpus *set) {
    selv_status status = check_list(text, what);
    if (status) return status;
    hwloc_bitmap_t members = hwloc_bitmap_alloc();
    if (members && hwloc_bitmap_list_sscanf(members, text) == 0)
        status = copy_members(members, all, what, set);
    else
        status = SELVI_FAIL(SELV_ERR_MEMORY, "hwloc cannot read the %s list \"%.64s\"", what, text);
    hwloc_bitmap_free(members);
    return status;
}
#else
selv_status selvi_cpus_parse(SELV_UNUSED_ const char *text, SELV_UNUSED_ const selvi_cpus *all,
                             SELV_UNUSED_ const char *what, SELV_UNUSED_ selvi_cpus *set) {
    return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "Selvage was configured without hwloc");
}
#endif

void selvi_cpus_format(const selvi_cpus *set, char *text, size_t size) {
    static const char more[] = ",8191-8191,...";
    *text = 0;
    for (int first = 0, last = 0; first < SELVI_MOST_CPUS; first = ++last) {
        if (!set->words[first / 64]) last = first | 63; /* most words are empty */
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
