#include "io/members.h"

#include "base/options.h"

#include <inttypes.h>
#include <string.h>

const char *selvi_type_name(selv_type type) {
    static const char *const names[] = {"",      "float", "double", "int8",   "int16", "int32",
                                        "int64", "uint8", "uint16", "uint32", "uint64"};
    return names[type];
}

selv_status selvi_check_name(const char *name, const char *what) {
    if (!name || !*name) return SELVI_INVALID("%s is %s", what, name ? "empty" : "NULL");
    if (strlen(name) >= SELVI_NAME_SIZE)
        return SELVI_INVALID("%s has more than %d bytes", what, SELVI_NAME_SIZE - 1);
    for (const unsigned char *c = (const unsigned char *)name; *c; c++) {
        if (*c < ' ' || *c == 0x7f) return SELVI_INVALID("%s contains a control character", what);
    }
    if (strchr(name, '/')) return SELVI_INVALID("%s, \"%s\", contains a slash", what, name);
    return *name == '.' ? SELVI_INVALID("%s, \"%s\", starts with a dot", what, name) : SELV_OK;
}

selv_status selvi_member_rename(selvi_io_member *member, const char *prefix, const char *name) {
    char whole[SELVI_NAME_SIZE + 1];
    snprintf(whole, sizeof whole, "%s%s%s", prefix ? prefix : "", prefix ? "." : "", name);
    const selv_status status = selvi_check_name(whole, "the name of a member");
    if (!status) memcpy(member->name, whole, sizeof member->name);
    return status;
}

static selvi_io_member *find_from(const selvi_io_members *members, size_t first, const char *name) {
    for (size_t m = first; m < members->count; m++) {
        if (strcmp(members->at[m].name, name) == 0) return &members->at[m];
    }
    return NULL;
}

const selvi_io_member *selvi_members_find(const selvi_io_members *members, const char *name) {
    return find_from(members, 0, name);
}

/* Adds a run to the member from `first` on that has the name of `like`, or else to a new one. */
static selv_status add_run(selvi_io_members *members, size_t first, const selvi_io_member *like,
                           selvi_run run) {
    selvi_io_member *member = find_from(members, first, like->name);
    if (!member && SELVI_PUSH(members, *like)) return SELV_ERR_MEMORY;
    if (!member) member = &members->at[members->count - 1];
    if (member->type != run.type)
        return SELVI_INVALID("two members of \"%s\" are called \"%s\"", like->array->name, like->name);
    member->components += run.count;
    return SELVI_PUSH(&member->runs, run);
}

selv_status selvi_members_add(selvi_io_members *members, const selv_array *array, const char *prefix) {
    const size_t first = members->count;
    selv_status status = SELV_OK;
    SELVI_EACH(named, &array->element.names) {
        selvi_io_member like = {.array = array, .type = named->run.type};
        if (!*named->name)
            return SELVI_INVALID("a member of \"%s\" has no name, or one of more than %zu bytes", array->name,
                                 sizeof named->name - 1);
        if (!status) status = selvi_member_rename(&like, prefix, named->name);
        if (!status) status = add_run(members, first, &like, named->run);
    }
    return status;
}

static bool is_unlisted(const selvi_element *element, const selvi_run *run) {
    SELVI_EACH(listed, &element->runs) {
        if (listed->offset == run->offset) return false;
    }
    return true;
}

/* Its name holds a checksum of where the words lie, so that only a record with the same gaps finds it. */
static selv_status add_words(selvi_io_members *members, const selv_array *array, const char *prefix,
                             selv_type type) {
    const size_t first = members->count;
    const selvi_io_member like = {.array = array, .type = type, .unlisted = true};
    selvi_checksum places = {0};
    int64_t words = 0;
    SELVI_EACH(run, &array->element.all_runs) {
        if (run->type != type || !is_unlisted(&array->element, run)) continue;
        if (add_run(members, first, &like, *run)) return SELV_ERR_MEMORY;
        for (int32_t n = 0; n < run->count; n++) {
            const int64_t end = selvi_run_after(*run, n + 1).offset;
            selvi_checksum_add(&places, (const char *)&end, SELV_TYPE_I64, (uint64_t)words++, 1);
        }
    }
    if (words)
        snprintf(members->at[first].name, SELVI_NAME_SIZE, ".unlisted-%.200s%s%d-%016" PRIx64,
                 prefix ? prefix : "", prefix ? "-" : "", selvi_type_size(type), places.ordered);
    return SELV_OK;
}

selv_status selvi_members_add_unlisted(selvi_io_members *members, const selv_array *array,
                                       const char *prefix) {
    selv_status status = SELV_OK;
    for (selv_type type = SELV_TYPE_U8; !status && type <= SELV_TYPE_U64; type++)
        status = add_words(members, array, prefix, type);
    return status;
}

static bool is_picked_by(const selvi_io_member *member, const char *pick) {
    const size_t length = strlen(pick);
    return !member->unlisted && strncmp(member->name, pick, length) == 0 &&
           (!member->name[length] || member->name[length] == '.');
}

static selv_status check_pick(const selvi_io_members *members, const char *pick, size_t index) {
    char known[SELVI_CAUSE_SIZE / 2] = "";
    if (!pick) return SELVI_INVALID("options->members[%zu] is NULL", index);
    SELVI_EACH(member, members) {
        if (is_picked_by(member, pick)) return SELV_OK;
        if (!member->unlisted) selvi_append(known, sizeof known, "%s%s", *known ? ", " : "", member->name);
    }
    return SELVI_INVALID("options->members[%zu] is \"%.255s\", but the members are %s", index, pick, known);
}

selv_status selvi_members_pick(selvi_io_members *members, const char *const *picks, size_t count) {
    selv_status status = selvi_check_range("options->member_count", (int64_t)count, SELV_MAX_SCALARS);
    if (!status && !picks != !count)
        return SELVI_INVALID("options gives only one of members and member_count");
    SELVI_EACH(member, members) {
        if (selvi_members_find(members, member->name) != member)
            return SELVI_INVALID("two members would be called \"%s\"; give their arrays different names",
                                 member->name);
    }
    for (size_t p = 0; !status && p < count; p++) status = check_pick(members, picks[p], p);
    if (status || !count) return status;
    size_t kept = 0;
    SELVI_EACH(member, members) {
        bool picked = false;
        for (size_t p = 0; p < count; p++) picked |= is_picked_by(member, picks[p]);
        if (picked)
            members->at[kept++] = *member;
        else
            free(member->runs.at);
    }
    members->count = kept;
    return SELV_OK;
}

int64_t selvi_members_widest(const selvi_io_members *members) {
    int64_t widest = 1;
    SELVI_EACH(member, members) widest = SELVI_MAX(widest, selvi_io_member_bytes(member));
    return widest;
}

uint64_t selvi_members_hash(const selvi_io_members *members) {
    uint64_t hash = 0;
    SELVI_EACH(member, members)
        hash = selvi_mix(selvi_mix(selvi_mix_text(hash, member->name), member->type), member->components);
    return hash;
}

void selvi_members_finish(selvi_io_members *members) {
    SELVI_EACH(member, members) free(member->runs.at);
    free(members->at);
}
