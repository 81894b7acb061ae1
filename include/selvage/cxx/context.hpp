/**
 * @file
 * The handles of contexts, streams, events, allocators and graphs. Include this header through <selvage.hpp>.
 */
#ifndef SELVAGE_CXX_CONTEXT_HPP
#define SELVAGE_CXX_CONTEXT_HPP

#include <selvage/cxx/handle.hpp>

namespace selv {

/** A selv_stream. */
class stream : public handle<selv_stream, selv_stream_destroy> {
  public:
    using handle::handle;
    stream() noexcept = default;
    explicit stream(selv_context *context) : handle(std::in_place, selv_stream_create, context) {
    }
    /** Wrap the program's own `cudaStream_t` or `hipStream_t`. */
    static stream wrap(selv_context *context, void *native) {
        return stream(detail::result_of<selv_stream *>(selv_stream_wrap, context, native));
    }

    void synchronize() const {
        check(selv_stream_synchronize(*this));
    }
    void wait(selv_event *event) const {
        check(selv_stream_wait(*this, event));
    }
    void *native() const noexcept {
        return selv_stream_native(*this);
    }

  private:
    friend class context;
};

/** A selv_event. */
class event : public handle<selv_event, selv_event_destroy> {
  public:
    using handle::handle;
    event() noexcept = default;
    explicit event(selv_context *context) : handle(std::in_place, selv_event_create, context) {
    }

    void record(selv_stream *stream) const {
        check(selv_event_record(*this, stream));
    }
    bool test() const {
        return detail::result_of<int>(selv_event_test, get());
    }
    void synchronize() const {
        check(selv_event_synchronize(*this));
    }
};

/** A selv_allocator: a pool, an arena or a plain allocator. selv::allocator puts standard containers on top
 * of it. */
class memory_resource : public handle<selv_allocator, selv_allocator_destroy> {
  public:
    using handle::handle;
    memory_resource() noexcept = default;
    explicit memory_resource(selv_context *context, const selv_allocator_options &options = {})
        : handle(std::in_place, selv_allocator_create, context, &options) {
    }

    selv_allocator_info query() const {
        return detail::result_of<selv_allocator_info>(selv_allocator_query, get());
    }
    void trim(size_t keep = 0) const {
        check(selv_allocator_trim(*this, keep));
    }

  private:
    friend class context;
};

/** A selv_context. */
class context : public handle<selv_context, selv_context_destroy> {
  public:
    using handle::handle;
    context() noexcept = default;
    /** Create a context for the ranks of a communicator. Collective. */
    explicit context(MPI_Comm comm, const selv_context_options &options = {})
        : handle(std::in_place, selv_context_create_mpi, comm, &options) {
    }
    /** Create a context that does not use MPI. */
    static context without_mpi(const selv_context_options &options = {}) {
        return context(detail::result_of<selv_context *>(selv_context_create, &options));
    }

    /** Return the context's own stream. The handle only borrows it, so the context has to outlive its use. */
    selv::stream stream() const noexcept {
        selv::stream own;
        own.borrow(selv_context_stream(*this));
        return own;
    }
    /** Return the context's own pool for a memory space, borrowed in the same way. */
    memory_resource allocator(selv_space space) const noexcept {
        memory_resource own;
        own.borrow(selv_context_allocator(*this, space));
        return own;
    }
    selv_context_info query() const {
        return detail::result_of<selv_context_info>(selv_context_query, get());
    }
    selv_mpi_info query_mpi() const {
        return detail::result_of<selv_mpi_info>(selv_context_query_mpi, get());
    }
    void synchronize() const {
        check(selv_context_synchronize(*this));
    }
};

/** A selv_graph. */
class graph : public handle<selv_graph, selv_graph_destroy> {
  public:
    using handle::handle;
    graph() noexcept = default;
    /** Record the work that `body()` gives to the stream. If it throws, the recording is dropped. */
    template <class Body> graph(selv_stream *on, Body &&body) : handle(record(on, body)) {
    }

    void launch(selv_stream *stream) const {
        check(selv_graph_launch(*this, stream));
    }

  private:
    template <class Body> static selv_graph *record(selv_stream *stream, Body &body) {
        check(selv_graph_begin(stream));
        try {
            body();
        } catch (...) {
            selv_graph *dropped = nullptr;
            selv_graph_end(stream, &dropped);
            const graph destroyed_by_unwinding(dropped);
            throw;
        }
        return detail::result_of<selv_graph *>(selv_graph_end, stream);
    }
};

/** A selv_topology. */
class topology : public handle<selv_topology, selv_topology_destroy> {
  public:
    using handle::handle;
    topology() noexcept = default;
    /** Load an hwloc XML file, or without a path this node. */
    static topology load(const char *path = nullptr) {
        return topology(detail::result_of<selv_topology *>(selv_topology_load, path));
    }
};

} // namespace selv

#endif
