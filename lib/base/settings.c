#include "base/settings.h"

#include "base/arith.h"
#include "base/host.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

const char *selvi_trim(const char *text, size_t *length) {
    while (isspace((unsigned char)*text)) text++;
    *length = strlen(text);
    while (*length && isspace((unsigned char)text[*length - 1])) --*length;
    return text;
}

const char *selvi_setting_span(const char *name, size_t *length) {
    const char *const given = getenv(name);
    const char *const start = selvi_trim(given ? given : "", length);
    if (*length == strlen("auto") && strncasecmp(start, "auto", *length) == 0) *length = 0;
    return start;
}

/* A value that is too long ends in dots, so that no reader takes its start for the whole. */
selvi_setting selvi_setting_text(const char *name) {
    selvi_setting value = {""};
    size_t length = 0;
    const char *const start = selvi_setting_span(name, &length);
    const size_t most = sizeof value.text - sizeof "...";
    snprintf(value.text, sizeof value.text, "%.*s%s", (int)SELVI_MIN(length, most), start,
             length > most ? "..." : "");
    return value;
}

selv_status selvi_setting_word(const char *name, const char *const *words, size_t count, int *index) {
    const selvi_setting value = selvi_setting_text(name);
    if (!*value.text) return SELV_OK;
    char choices[256] = "";
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(value.text, words[i]) == 0) {
            *index = (int)i;
            return SELV_OK;
        }
        selvi_append(choices, sizeof choices, "%s%s", i ? ", " : "", words[i]);
    }
    return SELVI_FAIL(SELV_ERR_SETTING, "%s is \"%s\"; the choices are %s", name, value.text, choices);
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
    const selvi_setting value = selvi_setting_text(name);
    if (!*value.text) return SELV_OK;
    char *end = NULL;
    const int64_t given = strtoll(value.text, &end, 10);
    if (*end || given < 0 || given > most)
        return SELVI_FAIL(SELV_ERR_SETTING, "%s is \"%s\", not a whole number from 0 to %" PRId64, name,
                          value.text, most);
    *number = given;
    return SELV_OK;
}

/* Reads a decimal number, and returns the unit that follows it, or NULL if there is no number. strtod() would
 * take its decimal point from the program's locale. */
static const char *read_decimal(const char *text, double *number) {
    static const char digits[] = "0123456789";
    const size_t whole = strspn(text, digits), point = text[whole] == '.';
    const size_t fraction = strspn(text + whole + point, digits), length = whole + point + fraction;
    double scaled = 0, scale = 1;
    for (size_t n = 0; n < length; n++) {
        if (n != whole) scaled = 10 * scaled + (text[n] - '0');
        if (n > whole) scale *= 10;
    }
    *number = scaled / scale;
    return whole + fraction ? text + length + strspn(text + length, " \t") : NULL;
}

selv_status selvi_setting_bytes(const char *name, int64_t *bytes) {
    static const char prefixes[] = "KMGT";
    const selvi_setting value = selvi_setting_text(name);
    if (!*value.text) return SELV_OK;
    double size = 0;
    const char *unit = read_decimal(value.text, &size);
    const char *const prefix = unit && *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        size *= (double)((int64_t)1024 << 10 * (prefix - prefixes));
        unit += 1 + (tolower((unsigned char)unit[1]) == 'i');
    }
    if (!unit || (*unit && strcasecmp(unit, "B") != 0) || size > (double)SELVI_MAX_INDEX ||
        (!prefix && strchr(value.text, '.')))
        return SELVI_FAIL(
            SELV_ERR_SETTING,
            "%s is \"%s\", not a size: give a whole number of bytes, or a number with K, M, G or "
            "T, such as 512M, 1.5G or 2GiB",
            name, value.text);
    *bytes = (int64_t)size;
    return SELV_OK;
}

selv_status selvi_setting_seconds(const char *name, double *seconds) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
    const selvi_setting value = selvi_setting_text(name);
    if (!*value.text) return SELV_OK;
    double time = 0;
    const char *const unit = read_decimal(value.text, &time);
    /* A capital M is the suffix of a size, so it is not taken for minutes. */
    for (size_t u = 0; unit && strcmp(unit, "M") != 0 && u < SELVI_LENGTH(units); u++) {
        if (strcasecmp(unit, units[u].name) != 0) continue;
        *seconds = time * units[u].seconds;
        return SELV_OK;
    }
    return SELVI_FAIL(SELV_ERR_SETTING,
                      "%s is \"%s\", not a time: give a whole number of seconds, or a number with s, m or h, "
                      "such as 90s, 2.5m or 1h",
                      name, value.text);
}
