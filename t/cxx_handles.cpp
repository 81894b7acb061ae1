// The ownership of C++ handles, also when only one rank has an exception.
#include "support/throws.hpp"

#include <filesystem>
#include <numeric>

static std::string folder;

static void copies_share_and_moves_empty() {
    selv::array<double> a(ctx, SELV_ARRAY(.extent = {3})), b = a;
    selv::any_array untyped = a;
    a.import_from(std::array<double, 3>{1, 2, 3}, stream);
    expect(b.query().references == 3 && b.get_element({2}, stream) == 3 && b.clone().get() != b.get());
    selv::array<double> c = std::move(a);
    expect(!a.get() && c.get() == b.get()); // NOLINT(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
    b = c.slice(SELV_BOX(.lo = {1}, .hi = {3}));
    untyped.reset();
    expect(b.to_vector(stream) == (std::vector<double>{2, 3}) && c.query().references == 2);
    selv::jagged<float> rows(ctx, SELV_ROWS(.count = 2, .each = 3)), same = selv::jagged<float>::share(rows);
    rows = {};
    same.flat().fill(4, stream);
    expect(same.query().references == 1 && same.flat().to_vector(stream) == std::vector<float>(6, 4));
    static_assert(!std::is_copy_constructible_v<selv::exchange> &&
                  std::is_nothrow_move_assignable_v<selv::context>);
}

static void failures_throw_the_message() {
    const selv::array<double> a(ctx, SELV_ARRAY(.extent = {3, 2}, .name = "mine"));
    throws(selv::context::without_mpi(SELV_CONTEXT(.backend = "abacus")), SELV_ERR_ARGUMENT, "abacus");
    throws(selv::array<float>::share(a), SELV_ERR_ARGUMENT, "\"mine\" holds selv_f64");
    throws(a.import_from(std::vector<double>(5), stream), SELV_ERR_ARGUMENT,
           "5 values, but \"mine\" needs 6");
    throws(a.resize({4}, stream), SELV_ERR_ARGUMENT, "1 entries, but \"mine\" has 2 axes");
    throws(selv::array<int>().zero(stream), SELV_ERR_ARGUMENT, "is NULL");
    throws(selv::grid(ctx, SELV_GRID(.extent = {4 + int64_t{rank}})), SELV_ERR_MISMATCH, "extent");
    expect(a.query().references == 1);
}

// Each of these may be destroyed after the context.
static void every_object_has_a_handle() {
    selv::context context(MPI_COMM_WORLD);
    const selv::stream queue(context);
    const selv::event event(context);
    const selv::memory_resource pool(context, SELV_ALLOCATOR(.space = pinned_or(SELV_SPACE_HOST)));
    const selv::grid grid(context, SELV_GRID(.extent = {2 * int64_t{ranks}}, .periodic = {1}));
    const selv::array<double> x(context, SELV_ARRAY(.extent = {1}, .allocator = pool)), u(grid), v(grid);
    const selv::swarm swarm(context, {x}, SELV_SWARM(.grid = grid));
    x.fill(2 * rank + 2.25, queue);
    swarm.migrate(queue);
    const selv::plan ghosts = swarm.add_ghosts(0.5, queue);
    const selv::exchange halo(ghosts, {x});
    swarm.renew_ghosts(0.5, ghosts, {halo}, queue);
    halo.run(queue);
    event.record(queue);
    event.synchronize();
    expect(event.test() && swarm.query().ghosts == 1 && x.view()(1) == 2 * rank + 2.25 &&
           pool.query().live > 0);
    u.fill(rank, queue);
    selv::exchange::copy(selv::plan::copy(grid, grid, SELV_COPY(.shift = {2})), {v}, {u}).run(queue);
    {
        const selv::mpi_buffer buffer(v, queue);
        expect(*static_cast<double *>(buffer.data) == rank_below());
        MPI_Allreduce(MPI_IN_PLACE, buffer.data, buffer.count, buffer.type, MPI_MAX, MPI_COMM_WORLD);
    }
    expect(v.get_element({1}, queue) == ranks - 1 && selv::message(v).count == 2);
    context.reset();
}

static void a_checkpoint_is_kept_unless_it_throws() {
    const std::string path = folder + "/cxx.h5";
    const selv::array<int32_t> u(selv::grid(ctx, SELV_GRID(.extent = {ranks})));
    const auto write = [&](int32_t value) {
        selv::file::create(ctx, path, [&](const selv::file &file) {
            u.fill(value, stream);
            file.write("u", u, stream);
            if (value == 2) throw selv::error(SELV_ERR_STATE, "on purpose");
        });
    };
    write(1);
    throws(write(2), SELV_ERR_STATE, "on purpose");
    selv::file::open(ctx, path).read("u", u, stream);
    expect(u.get_element({0}, stream) == 1);
}

struct field {
    selv::context context{MPI_COMM_WORLD};
    selv::stream queue{context};
    selv::grid grid{context, SELV_GRID(.extent = {128, 128, 2 * int64_t{ranks}}, .periodic = {0, 0, 1},
                                       .ranks = {1, 1, ranks})};
    selv::array<double> u{grid, SELV_ARRAY(.ghost = {0, 0, 1})};
    selv::exchange halo;

    explicit field(selv_transport transport)
        : halo(selv::plan::halo(grid, SELV_HALO(.width = {0, 0, 1})), {u},
               SELV_EXCHANGE(.transport = transport)) {
        halo.run(queue);
        queue.synchronize();
        MPI_Barrier(MPI_COMM_WORLD);
    }
};

struct mishap {};

// The others are in a call of the program's own while rank 0 unwinds, and only then go on with the exchange.
static void unwind_alone(selv_transport transport, void (*before)(field &)) {
    bool told = !rank;
    try {
        field it(transport);
        if (!rank) {
            before(it);
            throw mishap();
        }
        MPI_Barrier(MPI_COMM_WORLD);
        for (int round = 0; round < 4; round++) {
            it.halo.run(it.queue);
            it.queue.synchronize();
        }
    } catch (const mishap &) {
        MPI_Barrier(MPI_COMM_WORLD);
    } catch (const selv::error &error) {
        told = error.status() == SELV_ERR_PEER || error.status() == SELV_ERR_MISMATCH;
    }
    expect(told);
}

static void one_rank_unwinds_between_begin_and_end() {
    for (const selv_transport transport : {SELV_TRANSPORT_AUTO, SELV_TRANSPORT_STAGED})
        unwind_alone(transport, [](field &it) { it.halo.begin(it.queue); });
}

static void one_rank_unwinds_with_a_round_queued() {
    unwind_alone(SELV_TRANSPORT_PEER, [](field &it) { it.halo.run(it.queue); });
}

template <class Body> static std::string errors_of(Body body) {
    std::array<char, 4096> text{};
    FILE *const errors = std::exchange(stderr, fmemopen(text.data(), text.size() - 1, "w"));
    body();
    fclose(std::exchange(stderr, errors));
    return text.data();
}

static void one_rank_unwinds_with_a_profile() {
    setenv("SELV_PROFILE", "1", 1);
    errors_of([] { unwind_alone(SELV_TRANSPORT_AUTO, [](field &) {}); });
    unsetenv("SELV_PROFILE");
}

static size_t open_descriptors() {
    using folder_entries = std::filesystem::directory_iterator;
    return static_cast<size_t>(std::distance(folder_entries("/proc/self/fd"), folder_entries()));
}

// On `strict` each buffer that the neighbours map has a descriptor. Any later context frees what has been
// left.
static void one_rank_leaves_early() {
    selv::context::without_mpi().reset();
    const size_t before = open_descriptors();
    {
        const field it(SELV_TRANSPORT_AUTO);
        if (rank) MPI_Barrier(MPI_COMM_WORLD);
    }
    if (!rank) MPI_Barrier(MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    const size_t left = open_descriptors();
    selv::context::without_mpi().reset();
    if (backend_is("strict")) expect((rank || left > before) && open_descriptors() == before);
}

// Its script reads the table. The last rank prints its own rows, since the others do not come to its reset().
static int leave_early_with_a_profile(int argc, char **argv) {
    start_mpi(&argc, &argv);
    setenv("SELV_PROFILE", "1", 1);
    {
        selv::context mine(MPI_COMM_WORLD);
        const selv::array<double> u(mine, SELV_ARRAY(.extent = {4}));
        if (rank) MPI_Barrier(MPI_COMM_WORLD);
        if (rank == ranks - 1 && std::string(argv[2]) == "reset") mine.reset();
    }
    if (!rank) MPI_Barrier(MPI_COMM_WORLD);
    return done();
}

static void an_exchange_in_flight_goes_with_its_scope() {
    field it(SELV_TRANSPORT_AUTO);
    it.halo.begin(it.queue);
    throws(it.halo.reset(), SELV_ERR_STATE, "in flight");
    expect(errors_of([&] { it.halo = {}; }).find("in flight") != std::string::npos);
    it.u.convert(SELV_AOS, it.queue);
    expect(it.u.query().references == 1);
}

static void a_late_failure_is_printed() {
    const auto overrun = [](selv_context *context) {
        const selv::array<double> u(context, SELV_ARRAY(.extent = {4}));
        selv::parallel_for(
            "overrun", selv_context_stream(context), u.owned(),
            SELV_LAMBDA(int64_t i, selv::view<double> v) { v(i + 1) = 0; }, u);
    };
    expect(errors_of([&] { overrun(selv::context::without_mpi()); }).find("overrun") != std::string::npos);
    expect(errors_of([&] {
               SELV_SCOPED(selv_context) *context = selv::context::without_mpi().release();
               overrun(context);
           }).find("overrun") != std::string::npos);
    expect(errors_of([] { selv::context::without_mpi(); }).empty());
}

// If the exception came out, the context's destructor would wait for a lock that the loop has left held.
static int throw_in_a_loop() {
    std::set_terminate([] { _Exit(0); });
    const selv::context context = selv::context::without_mpi();
    const selv::array<double> u(context, SELV_ARRAY(.extent = {4}));
    selv::parallel_for(
        "throw", context.stream(), u.owned(), SELV_LAMBDA(int64_t) {
#ifndef SELV_DEVICE_PASS_
            std::rethrow_exception(std::make_exception_ptr(std::runtime_error("in a loop")));
#endif
        });
    context.synchronize();
    return 1;
}

using managed = std::vector<int, selv::allocator<int>>;

int main(int argc, char **argv) try {
    static managed early(100); // before any context, and destroyed after main()
    if (argc < 2) return throw_in_a_loop();
    if (argc > 2) return leave_early_with_a_profile(argc, argv);
    start_mpi(&argc, &argv);
    folder = argv[1];
    test(copies_share_and_moves_empty, "copies of arrays share them, and a move leaves the handle empty");
    test(failures_throw_the_message, "a failure throws the status and the message, and leaks nothing");
    test(every_object_has_a_handle, "every kind of object has a handle, which may outlive the context's");
    test_if(strstr(selv_build_summary(), "HDF5: yes"), "no HDF5", a_checkpoint_is_kept_unless_it_throws,
            "a checkpoint is kept, unless writing it throws");
    test(one_rank_unwinds_between_begin_and_end,
         "one rank unwinds alone with an exchange in flight, and the others are told");
    test_if(backend_is("strict") || backend_is("cuda"), "its streams wait for no other rank",
            one_rank_unwinds_with_a_round_queued, "so it does while its stream waits for them");
    test(one_rank_unwinds_with_a_profile, "so it does under SELV_PROFILE");
    test(one_rank_leaves_early,
         "one rank leaves its scope long before the others, and what they map is freed later");
    test(an_exchange_in_flight_goes_with_its_scope,
         "an exchange in flight cannot be reset, but can be destroyed");
    test_if(backend_is("strict"), "it checks no bounds", a_late_failure_is_printed,
            "a failure that only the end of a scope sees is printed");
    const field survivor(SELV_TRANSPORT_AUTO);
    survivor.halo.begin(survivor.queue);
    std::iota(early.begin(), early.end(), 0);
    return done(); // which finalises MPI
} catch (const std::exception &error) {
    t_bail(__FILE__, __LINE__, error.what());
}
