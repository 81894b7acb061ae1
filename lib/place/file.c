/* Loading a topology, and saying what is wrong with a file that hwloc would only refuse. */
#include "place/topology.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { MOST_BYTES = 64 << 20 };

typedef SELVI_LIST(char) text;

/* Drops what editors add: carriage returns, a byte-order mark, blank lines before the start, and UTF-16's
 * zeros. */
static selv_status read_text(FILE *file, text *all) {
    size_t bytes = 0;
    for (int c = 0; (c = getc(file)) != EOF;) {
        if (++bytes > MOST_BYTES)
            return SELVI_INVALID("it is over %d MiB, which no topology is", MOST_BYTES >> 20);
        const bool lead = !all->count && (c > '~' || c <= ' ');
        if (c && c != '\r' && !lead && SELVI_PUSH(all, (char)c)) return SELV_ERR_MEMORY;
    }
    if (ferror(file)) return SELVI_INVALID("%s", strerror(errno));
    return all->count ? SELVI_PUSH(all, 0) : SELVI_INVALID("the file is empty");
}

/* hwloc's own parser knows UTF-8 alone, and by now the text is that. */
static void drop_declaration(char *xml) {
    char *const end = strncmp(xml, "<?xml", strlen("<?xml")) == 0 ? strstr(xml, "?>") : NULL;
    char *const encoding = end ? strstr(xml, "encoding") : NULL;
    if (encoding && encoding < end) memset(encoding, ' ', (size_t)(end - encoding));
}

static selv_status read_xml(selv_topology *topology, char *xml) {
    const char *const root = strstr(xml, "<topology"), *const mark = "<topology version=\"";
    if (*xml != '<' || !(root || strstr(xml, "<!DOCTYPE topology")))
        return SELVI_INVALID("it is not a topology; write one with lstopo --whole-io FILE.xml");
    if (!root || !strstr(root, "</topology>"))
        return SELVI_INVALID("the file is cut short: it has no </topology>");
    const long version = strncmp(root, mark, strlen(mark)) == 0 ? strtol(root + strlen(mark), NULL, 10) : 1;
    drop_declaration(xml);
    const selv_status status = selvi_topology_read(topology, xml);
    if (status != SELV_ERR_ARGUMENT || version <= selvi_topology_version()) return status;
    return SELVI_FAIL(
        SELV_ERR_UNAVAILABLE,
        "its XML version %ld is too new for this hwloc %d; export it with lstopo --export-xml-flags v%d",
        version, selvi_topology_version(), selvi_topology_version());
}

static selv_status read_file(selv_topology *topology, const char *path) {
    FILE *const file = fopen(path, "rb");
    text all = {0};
    selv_status status = file ? read_text(file, &all) : SELVI_INVALID("%s", strerror(errno));
    if (file) fclose(file);
    if (!status) status = read_xml(topology, all.at);
    free(all.at);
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
