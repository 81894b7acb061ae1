#include "base/options.h"

#include "base/arith.h"
#include "base/host.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

/* Beyond this a struct_size is garbage, and not to be followed. */
enum { LARGEST_STRUCT = 4096 };

static selv_status size_of(const void *theirs, const char *name, size_t *size) {
    memcpy(size, theirs, sizeof *size);
    if (*size > sizeof(size_t) && *size <= LARGEST_STRUCT && *size % sizeof(size_t) == 0) return SELV_OK;
    return SELVI_INVALID("%s->struct_size is %zu: start the struct from SELV_INIT()", name, *size);
}

selv_status selvi_struct_read(void *ours, size_t size, const void *theirs, const char *name) {
    memset(ours, 0, size);
    if (!theirs) return SELV_OK;
    size_t given = 0;
    const selv_status status = size_of(theirs, name, &given);
    if (status) return status;
    for (size_t at = size; at < given; at++) {
        if (((const unsigned char *)theirs)[at])
            return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "%s sets a member that Selvage %s lacks", name,
                              selv_version());
    }
    memcpy(ours, theirs, SELVI_MIN(size, given));
    return SELV_OK;
}

selv_status selvi_check_reserved(selv_status status, const int *reserved, const char *name) {
    return status || !*reserved ? status : SELVI_INVALID("%s->reserved is not 0", name);
}

selv_status selvi_struct_write(void *theirs, const void *ours, size_t size, const char *name) {
    if (!theirs) return SELVI_INVALID("%s is NULL", name);
    size_t room = 0;
    const selv_status status = size_of(theirs, name, &room);
    if (status) return status;
    memset(theirs, 0, room);
    memcpy(theirs, ours, SELVI_MIN(size, room));
    memcpy(theirs, &room, sizeof room);
    return SELV_OK;
}

selv_status selvi_check_range(const char *name, int64_t value, int64_t most) {
    if (value >= 0 && value <= most) return SELV_OK;
    return SELVI_INVALID("%s is %" PRId64 ", outside 0 to %" PRId64, name, value, most);
}

const char *selvi_setting(const char *name) {
    const char *const text = getenv(name);
    return text && *text ? text : NULL;
}

selv_status selvi_setting_word(const char *name, const char *const *words, size_t count, int *index) {
    const char *const text = selvi_setting(name);
    if (!text) return SELV_OK;
    char choices[256] = "";
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *index = (int)i;
            return SELV_OK;
        }
        selvi_append(choices, sizeof choices, "%s%s", i ? ", " : "", words[i]);
    }
    return SELVI_FAIL(SELV_ERR_SETTING, "%s is \"%.64s\"; the choices are %s", name, text, choices);
}

selv_status selvi_setting_choice(const char *name, selv_choice option, selv_choice *choice) {
    static const char *const words[] = {"auto", "yes", "no", "on", "off", "true", "false", "1", "0"};
    if ((unsigned)option > SELV_NO)
        return SELVI_INVALID("the option for %s is %d, not a selv_choice", name, (int)option);
    int index = (int)option;
    const selv_status status =
        option ? SELV_OK : selvi_setting_word(name, words, SELVI_LENGTH(words), &index);
    if (!status) *choice = !index ? SELV_AUTO : index % 2 ? SELV_YES : SELV_NO;
    return status;
}

selv_status selvi_setting_number(const char *name, int64_t most, int64_t *number) {
    static const char suffixes[] = "KMG";
    const char *const text = selvi_setting(name);
    if (!text) return SELV_OK;
    char *end = NULL;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    bool valid = !errno && end != text && value >= 0;
    const char *const suffix = *end ? strchr(suffixes, toupper((unsigned char)*end)) : NULL;
    if (suffix) {
        valid = valid && selvi_scale(&value, (int64_t)1024 << (10 * (suffix - suffixes)));
        end++;
    }
    if (!valid || *end || value > most)
        return SELVI_FAIL(SELV_ERR_SETTING, "%s is \"%.64s\", not a whole number from 0 to %" PRId64, name,
                          text, most);
    *number = value;
    return SELV_OK;
}
