/* Loading a topology, and saying why hwloc has refused a file, which hwloc itself does not. */
#include "place/topology.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* The major version that the start of a file states, or 0. */
static long xml_version(const char *start) {
    static const char tag[] = "<topology version=\"";
    const char *const found = strstr(start, tag);
    return found ? strtol(found + strlen(tag), NULL, 10) : 0;
}

static selv_status explain_refusal(const char *path) {
    char start[512] = "";
    FILE *const file = fopen(path, "r");
    const int error = !file || (!fread(start, 1, sizeof start - 1, file) && ferror(file)) ? errno : 0;
    if (file) fclose(file);
    if (error) return SELVI_INVALID("%s", strerror(error));
    if (xml_version(start) > selvi_topology_version())
        return SELVI_FAIL(
            SELV_ERR_UNAVAILABLE,
            "its XML version %ld is too new for this hwloc %d; export it with lstopo --export-xml-flags v%d",
            xml_version(start), selvi_topology_version(), selvi_topology_version());
    return SELVI_INVALID("it is not a whole topology as lstopo --whole-io FILE.xml writes it, in UTF-8 with "
                         "LF line ends; HWLOC_XML_VERBOSE=1 shows where hwloc stops");
}

static selv_status read_file(selv_topology *topology, const char *path) {
    selv_status status = selvi_topology_read(topology, path);
    if (status == SELV_ERR_ARGUMENT) status = explain_refusal(path);
    return status ? SELVI_FAIL(status, "%.300s: %s", path, selvi_cause()) : SELV_OK;
}

selv_status selvi_topology_load(const char *path, selv_topology **topology) {
    selv_topology *made = NULL;
    selv_status status = SELVI_NEW(made, 1);
    if (!status) status = path ? read_file(made, path) : selvi_topology_read(made, NULL);
    if (status)
        selv_topology_destroy(made);
    else
        *topology = made;
    return status;
}

selv_status selv_topology_load(const char *path, selv_topology **topology) {
    return SELVI_RESULT(topology ? selvi_topology_load(path, topology) : SELVI_GIVEN(topology));
}
