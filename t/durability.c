/* Whatever goes wrong while a checkpoint is written, the one before it stays whole; and damage is found.
 *   durability FOLDER          runs the tests
 *   durability FOLDER RANK N   replaces the checkpoint, but that rank is killed at its Nth call of the system
 *   durability FOLDER check    prints which checkpoint is there */
#include "io/staging.h"
#include "support/files.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

enum { OLD = 1, NEW = 1000000 };

static random_grid on;
static selv_array *field;

static struct {
    long countdown;
    bool kills, lasts, struck, renamed;
    int unflushed; /* a descriptor that has been written since its last fsync(), or -1 */
} fault = {.unflushed = -1};

static bool strikes(void) {
    if (!(fault.struck && fault.lasts) && (!fault.countdown || --fault.countdown)) return false;
    if (fault.kills) raise(SIGKILL);
    errno = fault.lasts ? ENOSPC : EIO;
    return fault.struck = true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*): the linker's names
ssize_t __real_pwrite(int file, const void *bytes, size_t count, off_t offset),
    __wrap_pwrite(int file, const void *bytes, size_t count, off_t offset);
ssize_t __real_pread(int file, void *bytes, size_t count, off_t offset),
    __wrap_pread(int file, void *bytes, size_t count, off_t offset);
int __real_fsync(int file), __wrap_fsync(int file);
int __real_rename(const char *from, const char *to), __wrap_rename(const char *from, const char *to);

/* The system may always take fewer bytes than it is given. */
ssize_t __wrap_pwrite(int file, const void *bytes, size_t count, off_t offset) {
    fault.unflushed = file;
    return strikes() ? -1 : __real_pwrite(file, bytes, count > 1000 ? count - 99 : count, offset);
}

ssize_t __wrap_pread(int file, void *bytes, size_t count, off_t offset) {
    return strikes() ? -1 : __real_pread(file, bytes, count > 1000 ? count - 99 : count, offset);
}

int __wrap_fsync(int file) {
    if (file == fault.unflushed) fault.unflushed = -1;
    return strikes() ? -1 : __real_fsync(file);
}

int __wrap_rename(const char *from, const char *to) {
    expect(fault.unflushed < 0);
    fault.renamed = !strikes();
    return fault.renamed ? __real_rename(from, to) : -1;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl*)

/* It looks only at the status of closing, as a program may. */
static selv_status write_checkpoint(int64_t salt) {
    selv_file *file = NULL;
    number_points(&on, field, salt, 0);
    const selv_status status = selv_file_create(ctx, path_of("run.h5"), &file);
    if (status) return status;
    selv_file_write(file, "u", field, NULL, stream);
    selv_file_write_numbers(file, "salt", SELV_TYPE_I64, &salt, 1);
    return selv_file_close(file);
}

/* Whatever it reads without an error has to be right. */
static selv_status read_checkpoint(const char *name, int64_t *salt) {
    selv_file *file = NULL;
    selv_status status = selv_file_open(ctx, path_of(name), &file);
    if (!status) status = selv_file_read_numbers(file, "salt", SELV_TYPE_I64, salt, 1);
    must(selv_array_zero(field, stream));
    if (!status) status = selv_file_read(file, "u", field, NULL, stream);
    expect(status || has_numbered_points(&on, field, *salt, 0));
    must(selv_file_close(file));
    return status;
}

static int64_t salt_on_disk(void) {
    int64_t salt = 0;
    must(read_checkpoint("run.h5", &salt));
    return salt;
}

static bool anywhere(bool here) {
    int any = here;
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    return any;
}

static void plant(int victim, long call, bool lasts) {
    fault.countdown = rank == victim ? call : 0;
    fault.lasts = lasts;
    fault.struck = fault.renamed = false;
}

/* Only a failure to flush the folder comes after the new file has its name. */
static void sweep_writes(int victim, bool lasts) {
    long call = 1;
    for (bool struck = true; struck; call++) {
        plant(victim, call, lasts);
        const selv_status status = write_checkpoint(NEW);
        const bool renamed = anywhere(fault.renamed);
        struck = anywhere(fault.struck);
        if (struck) refused(status, SELV_ERR_FILE, lasts ? "No space left" : "Input/output error");
        expect(struck || (!status && fault.unflushed < 0));
        plant(victim, 0, false);
        expect(salt_on_disk() == (renamed ? NEW : OLD) && count_files("run.h5") == 1);
        if (renamed) must(write_checkpoint(OLD));
    }
    expect(call > (lasts ? 8 : 2));
}

static void failed_writes(void) {
    const selvi_io_limits usual = selvi_io_limit;
    must(write_checkpoint(OLD));
    sweep_writes(0, true);
    sweep_writes(ranks - 1, false);
    selvi_io_limit = (selvi_io_limits){200, 200, 300, 300, 200};
    sweep_writes(ranks - 1, true);
    selvi_io_limit = usual;
}

static void failed_reads(void) {
    long call = 1;
    for (bool struck = true; struck; call++) {
        int64_t salt = 0;
        plant(0, call, false);
        const selv_status status = read_checkpoint("run.h5", &salt);
        struck = anywhere(fault.struck);
        expect(status == (struck ? SELV_ERR_FILE : SELV_OK));
    }
    plant(0, 0, false);
    expect(call > 8);
}

static void limited_size(void) {
    struct rlimit usual;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    for (int victim = 0; victim < ranks; victim++) {
        if (rank == victim) expect(setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max}) == 0);
        selvi_io_limit.long_run = 0;
        const selv_status status = write_checkpoint(NEW);
        expect(setrlimit(RLIMIT_FSIZE, &usual) == 0);
        refused(status, SELV_ERR_FILE, "File too large");
        expect(salt_on_disk() == OLD && count_files("run.h5") == 1);
    }
}

static void damage(void) {
    size_t size = 0, refusals = 0, trials = 0;
    char *const bytes = bytes_of("run.h5", &size);
    int64_t salt = 0;
    for (size_t at = 0; at < size; at += 1 + hash(at, 1) % 60, trials++) {
        const char bit = (char)(1 << hash(at, 2) % 8);
        bytes[at] = (char)(bytes[at] ^ bit);
        if (!rank) store_bytes("bad.h5", bytes, size);
        bytes[at] = (char)(bytes[at] ^ bit);
        MPI_Barrier(MPI_COMM_WORLD);
        const selv_status status = read_checkpoint("bad.h5", &salt);
        expect(status == SELV_ERR_FORMAT || (!status && salt == OLD));
        refusals += status != SELV_OK;
    }
    expect(refusals > trials * 3 / 4);
    for (size_t left = size - 1;; left = left * 4 / 5) {
        if (!rank) store_bytes("bad.h5", bytes, left);
        MPI_Barrier(MPI_COMM_WORLD);
        refused(read_checkpoint("bad.h5", &salt), SELV_ERR_FORMAT, left > 100 ? "truncated" : "damaged");
        if (!left) break;
    }
    free(bytes);
}

int main(int argc, char **argv) {
    start_mpi(&argc, &argv);
    folder = argv[1];
    on = chosen_division(&SELV_GRID(.extent = {ranks > 2 ? 12 : 6, 3, 3}, .ranks = {ranks}), ctx);
    must(selv_grid_array_create(on.grid, &SELV_ARRAY(.record = &cell_record), &field));
    if (argc == 4) {
        selvi_io_limit.long_run = 200;
        fault.kills = true;
        plant((int)strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10), false);
        must(write_checkpoint(NEW));
    } else if (argc == 3) {
        const int64_t salt = salt_on_disk();
        if (!rank) puts(salt == OLD ? "old" : "new");
    } else {
        test(failed_writes,
             "a full disk or a failed call on one rank fails all, and leaves the old file whole");
        test(failed_reads, "a failed read on one rank fails all");
        test(damage, "a truncated file is refused, and so is any flipped bit that matters");
        test(limited_size, "a limit on the size of files leaves the old one whole");
    }
    must(selv_array_release(field));
    must(selv_grid_destroy(on.grid));
    return done();
}
