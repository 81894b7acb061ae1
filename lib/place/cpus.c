#include "place/cpus.h"

#include "base/host.h"

#include <pthread.h>
#include <regex.h>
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

#define DIGIT "[0-9a-fA-F]"
#define WORD "0x" DIGIT "{8}"

/* hwloc skips text that it cannot read, takes 010 for octal and wraps large numbers, so it is given only text
 * of these forms: a list, Slurm's mask, and its own mask, which has commas between words of 32 bits. */
static struct form {
    const char *pattern;
    int (*scan)(hwloc_bitmap_t set, const char *text);
    regex_t compiled;
} forms[] = {{"^(" RANGE "(, *" RANGE ")*)?$", .scan = hwloc_bitmap_list_sscanf},
             {"^0x" DIGIT "+$", .scan = hwloc_bitmap_taskset_sscanf},
             {"^0x" DIGIT "{1,8}(,(" WORD ")?)*,(" WORD "|0x0)$", .scan = hwloc_bitmap_sscanf}};
static size_t forms_compiled;

static void compile_forms(void) {
    for (struct form *it = forms; it < forms + SELVI_LENGTH(forms); it++)
        forms_compiled += !regcomp(&it->compiled, it->pattern, REG_EXTENDED | REG_NOSUB);
}

/* hwloc would take such a range for an empty one. */
static bool runs_backwards(const char *list) {
    for (char *end = NULL; *list; list = *end ? end + 1 : end) {
        const long first = strtol(list, &end, 10);
        if (*end == '-' && strtol(end + 1, NULL, 10) < first) return true;
    }
    return false;
}

static selv_status find_form(const char *text, const char *what, const struct form **form) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_forms);
    if (forms_compiled < SELVI_LENGTH(forms))
        return SELVI_FAIL(SELV_ERR_MEMORY, "there is no memory to read a %s list", what);
    for (*form = forms; regexec(&(*form)->compiled, text, 0, NULL, 0) != 0;) {
        if (++*form == forms + SELVI_LENGTH(forms))
            return SELVI_INVALID("the %s list \"%.64s\" is malformed; write numbers and ranges below %d, as "
                                 "in 0-7,16, or one mask, as in 0xff00",
                                 what, text, SELVI_MOST_CPUS);
    }
    if (*form == forms && runs_backwards(text))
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
    const struct form *form = NULL;
    selv_status status = find_form(text, what, &form);
    if (status) return status;
    hwloc_bitmap_t members = hwloc_bitmap_alloc();
    if (members && form->scan(members, text) == 0)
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
