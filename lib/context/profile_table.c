/* Merges and prints the rows of a profile. */
#include "context/context.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

selvi_profile_row *selvi_profile_row_of(selvi_profile_rows *rows, const selvi_profile_key *key) {
    SELVI_EACH(row, rows) {
        if (memcmp(&row->key, key, sizeof *key) == 0) return row;
    }
    return SELVI_PUSH(rows, ((selvi_profile_row){.key = *key})) ? NULL : &rows->at[rows->count - 1];
}

void selvi_profile_merge(selvi_profile_table *table, const selvi_profile_row *row) {
    selvi_profile_row *const ours = selvi_profile_row_of(&table->rows, &row->key);
    table->incomplete |= !ours;
    if (!ours) return;
    ours->calls = SELVI_MAX(ours->calls, row->calls);
    ours->least = ours->ranks ? SELVI_MIN(ours->least, row->least) : row->least;
    ours->most = SELVI_MAX(ours->most, row->most);
    ours->sum += row->sum;
    ours->ranks += row->ranks;
}

static int by_kind_and_size(const void *a, const void *b) {
    const selvi_profile_row *const one = a, *const other = b;
    if (one->key.kind != other->key.kind) return SELVI_ORDER(one->key.kind, other->key.kind);
    return one->most != other->most ? SELVI_ORDER(other->most, one->most)
                                    : memcmp(&one->key, &other->key, sizeof one->key);
}

static void print_heading(selvi_profile_kind kind, int width, FILE *file) {
    if (kind == SELVI_POOL_ROW)
        fprintf(file, "\n%-*s %9s %11s %11s %11s\n", width, "pool", "space", "peak MiB", "min", "max");
    else if (kind != SELVI_UNUSED_NAME_ROW)
        fprintf(file, "\n%-*s %9s %11s %11s %11s  %-9s %s\n", width,
                kind == SELVI_KERNEL_ROW ? "kernel" : "exchange", "calls", "device ms", "min", "max",
                kind == SELVI_KERNEL_ROW ? "instance" : "", "layouts");
}

/* A rank without the row has spent nothing on it. */
static void print_row(const selvi_profile_row *row, int ranks, int width, FILE *file) {
    const selvi_profile_key *const key = &row->key;
    const double unit = key->kind == SELVI_POOL_ROW ? 1.0 / (1 << 20) : 1e3;
    const double mean = unit * row->sum / ranks, least = row->ranks < ranks ? 0 : unit * row->least,
                 most = unit * row->most;
    if (key->kind == SELVI_POOL_ROW)
        fprintf(file, "%-*s %9s %11.3f %11.3f %11.3f\n", width, key->name, key->instance, mean, least, most);
    else if (key->kind != SELVI_UNUSED_NAME_ROW)
        fprintf(file, "%-*s %9" PRId64 " %11.3f %11.3f %11.3f  %-9s %s\n", width, key->name, row->calls, mean,
                least, most, key->instance, key->layouts);
    else if (row->ranks == ranks && *key->name)
        fprintf(file, "\nSELV_LAYOUT names \"%s\", but no array with SELV_LAYOUT_AUTO has that name.\n",
                key->name);
    else if (row->ranks == ranks)
        fputs("\nSELV_LAYOUT has a layout for all arrays with SELV_LAYOUT_AUTO, but none has taken it.\n",
              file);
}

void selvi_profile_print(selvi_profile_table *table) {
    FILE *const file = stderr;
    const int ranks = table->ranks;
    int width = (int)strlen("exchange");
    if (table->rows.at) qsort(table->rows.at, table->rows.count, sizeof *table->rows.at, by_kind_and_size);
    SELVI_EACH(row, &table->rows) width = SELVI_MAX(width, (int)strlen(row->key.name));
    fprintf(file,
            "Selvage profile of %d rank%s on %s. Each figure is the mean over the ranks, then their min and "
            "max.\n",
            ranks, ranks == 1 ? "" : "s", table->backend);
    SELVI_EACH(row, &table->rows) {
        if (row == table->rows.at || row->key.kind != row[-1].key.kind)
            print_heading(row->key.kind, width, file);
        print_row(row, ranks, width, file);
    }
    if (table->incomplete) fputs("\nSome work could not be timed.\n", file);
    fflush(file);
    free(table->rows.at);
    *table = (selvi_profile_table){.backend = table->backend};
}
