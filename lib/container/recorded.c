/* Arrays as the dependencies of a graph. */
#include "container/array.h"

typedef struct recorded_array {
    selvi_dependency base;
    uint64_t generation;
} recorded_array;

static selv_status check(const selvi_dependency *dependency) {
    const selv_array *const array = dependency->object;
    if (array->generation == ((const recorded_array *)dependency)->generation) return SELV_OK;
    return SELVI_FAIL(SELV_ERR_STATE,
                      "\"%s\" has been resized or converted since it was recorded, or its particles or "
                      "ghosts have been replaced; record the graph again",
                      array->name);
}

static selv_status enter(selvi_dependency *dependency, selv_stream *stream, selvi_pass pass) {
    return pass == SELVI_CAPTURE ? SELV_OK : selvi_array_use(dependency->object, stream);
}

static void release(selvi_dependency *dependency, SELV_UNUSED_ uint64_t streams) {
    selv_array_release((selv_array *)dependency->object);
}

void selvi_array_record(const selv_array *array, selvi_recording *recording) {
    static const selvi_dependency_ops ops = {.check = check, .enter = enter, .release = release};
    if (selvi_recording_find(recording, array)) return;
    recorded_array *const it =
        (recorded_array *)selvi_recording_add_dependency(recording, sizeof *it, &ops, array);
    if (!it) return;
    it->generation = array->generation;
    selv_array_retain((selv_array *)array);
}
