/* The program's own numbers and texts. Each is a dataset in the root. */
#include "base/options.h"
#include "io/file.h"

#include <inttypes.h>
#include <string.h>

static selv_status write_values(selvi_item *item, selv_status status, const selvi_shape *shape,
                                const char *values) {
    selvi_checksum ours = {0};
    int64_t bytes = 0;
    if (!status && !selvi_shape_bytes(shape, &bytes))
        status = SELVI_FAIL(SELV_ERR_OVERFLOW, "count is too large");
    if (!status) selvi_checksum_add(&ours, values, shape->type, 0, bytes / selvi_type_size(shape->type));
    selvi_fact_hashed(&item->facts, "the type or the length", selvi_mix(shape->type, bytes));
    selvi_fact_hashed(&item->facts, "the values, which have to be the same on all of them", ours.ordered);
    status = selvi_item_agree(item, status);
    if (!status)
        status =
            selvi_item_agree(item, selvi_output_values(&item->file->output, item->name, shape, values, true));
    return selvi_item_close(item, status);
}

static selv_status check_numbers(selv_type type, const void *values, int64_t count) {
    if (type < SELV_TYPE_F32 || type > SELV_TYPE_U64)
        return SELVI_INVALID("type is %d, which is no scalar type", (int)type);
    const selv_status status = selvi_check_range("count", count, SELVI_MAX_INDEX);
    return status || !count ? status : SELVI_GIVEN(values);
}

selv_status selv_file_write_numbers(selv_file *file, const char *name, selv_type type, const void *values,
                                    int64_t count) {
    selvi_item item = {file, name, .writing = true};
    selv_status status = selvi_item_open(&item, SELV_ITEM_NUMBERS, __func__);
    if (!status) status = check_numbers(type, values, count);
    return SELVI_RESULT(
        write_values(&item, status, &(selvi_shape){type, count != 1, .extent = {count}}, values));
}

selv_status selv_file_write_text(selv_file *file, const char *name, const char *text) {
    selvi_item item = {file, name, .writing = true};
    selv_status status = selvi_item_open(&item, SELV_ITEM_TEXT, __func__);
    if (!status) status = SELVI_GIVEN(text);
    const selvi_shape shape = {SELV_TYPE_U8, .text_bytes = text ? (int64_t)strlen(text) + 1 : 0};
    return SELVI_RESULT(write_values(&item, status, &shape, text));
}

/* The caller's memory changes only once the checksum has been found right. */
static selv_status read_values(selvi_item *item, selv_status status, char *values, int64_t bytes) {
    char *read = NULL;
    status = selvi_item_read_values(item, status, "", &read);
    if (!status && bytes) memcpy(values, read, (size_t)bytes);
    free(read);
    return selvi_item_close(item, status);
}

selv_status selv_file_read_numbers(selv_file *file, const char *name, selv_type type, void *values,
                                   int64_t count) {
    selvi_item item = {file, name, .writing = false};
    selv_status status = selvi_item_open(&item, SELV_ITEM_NUMBERS, __func__);
    if (!status) status = check_numbers(type, values, count);
    if (!status && (item.stored->type != type || item.stored->extent[0] != count))
        status = SELVI_INVALID(
            "\"%s\" is %" PRId64 " x %s in the file, but the call asks for %" PRId64 " x %s", name,
            item.stored->extent[0], selvi_type_name(item.stored->type), count, selvi_type_name(type));
    return SELVI_RESULT(read_values(&item, status, values, status ? 0 : count * selvi_type_size(type)));
}

selv_status selv_file_read_text(selv_file *file, const char *name, char *text, size_t size) {
    selvi_item item = {file, name, .writing = false};
    selv_status status = selvi_item_open(&item, SELV_ITEM_TEXT, __func__);
    if (!status) status = SELVI_GIVEN(text);
    const int64_t length = status ? 0 : item.stored->extent[0];
    if (!status && size <= (size_t)length)
        status =
            SELVI_INVALID("\"%s\" has %" PRId64 " bytes and a final zero, but there is room for %zu in all",
                          name, length, size);
    status = read_values(&item, status, text, length);
    if (!status) text[length] = 0;
    return SELVI_RESULT(status);
}
