/* Creating, opening and closing checkpoints. */
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

static void destroy(selv_file *file) {
    if (!file) return;
    const selvi_failure kept = selvi_failure_of(SELV_ERR_FILE);
    selvi_output_close(&file->output);
    selvi_raw_close(&file->input);
    selvi_catalog_finish(&file->catalog);
    selvi_context_release(file->context);
    free(file);
    selvi_failure_raise(&kept);
}

static selv_status create(selv_file *file, selvi_world *world, const char *path, selvi_facts *facts) {
    const int64_t version = SELV_FILE_VERSION;
    const selv_status status = selvi_output_create(&file->output, world, SELV_OK, path, facts);
    if (status) return status;
    return selvi_agree(
        world, selvi_output_attribute(&file->output, ".", "selvage_format", SELV_TYPE_I64, 0, &version),
        facts);
}

/* Without O_NONBLOCK a named pipe would keep the call waiting. */
static selv_status open_input(selvi_raw_file *input) {
    struct stat found;
    const selv_status status = selvi_raw_open(input, input->path, O_RDONLY | O_NONBLOCK);
    if (status || (fstat(input->descriptor, &found) == 0 && S_ISREG(found.st_mode))) return status;
    return SELVI_FAIL(SELV_ERR_FILE, "cannot open \"%.500s\", which is not a regular file", input->path);
}

static selv_status open_file(selv_file *file, selvi_world *world, const char *path, selvi_facts *facts) {
    selv_status status = selvi_raw_name(&file->input, path, facts);
    if (!status) status = selvi_metadata_available();
    status = selvi_agree(world, status ? status : open_input(&file->input), facts);
    return status ? status : selvi_catalog_load(&file->catalog, world, &file->input, facts);
}

static selv_status start(selv_context *context, const char *path, bool writing, selvi_facts facts,
                         selv_file **file) {
    selvi_world *world = NULL;
    selv_file *made = NULL;
    selv_status status = selvi_world_for_collective(context, &world);
    if (status) return status;
    status = file ? SELVI_NEW(made, 1) : SELVI_GIVEN(file);
    if (status) return selvi_agree(world, status, &facts);
    made->context = selvi_context_retain(context);
    made->writing = writing;
    status = (writing ? create : open_file)(made, world, path, &facts);
    if (status)
        destroy(made);
    else
        *file = made;
    return status;
}

selv_status selv_file_create(selv_context *context, const char *path, selv_file **file) {
    return SELVI_RESULT(start(context, path, true, selvi_facts_of(__func__), file));
}

selv_status selv_file_open(selv_context *context, const char *path, selv_file **file) {
    return SELVI_RESULT(start(context, path, false, selvi_facts_of(__func__), file));
}

static selv_status commit(selv_file *file, selvi_facts facts) {
    selvi_world *world = NULL;
    selv_status status = selvi_world_for_collective(file->context, &world);
    if (status) return status;
    selvi_fact_hashed(&facts, "the file", selvi_mix_text(0, file->output.partial));
    if (file->failure.status)
        status = SELVI_FAIL(file->failure.status, "the new file is discarded, since a write has failed: %s",
                            file->failure.cause);
    return selvi_output_commit(&file->output, status, &facts);
}

selv_status selv_file_close(selv_file *file) {
    const selv_status status =
        SELVI_RESULT(file && file->writing ? commit(file, selvi_facts_of(__func__)) : SELV_OK);
    destroy(file);
    return status;
}

selv_status selv_file_discard(selv_file *file) {
    destroy(file);
    return SELV_OK;
}
