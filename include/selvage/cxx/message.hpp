/**
 * @file
 * Arrays in the program's own MPI calls. Include this header through <selvage.hpp>.
 *
 * These two own a struct instead of a handle, and can be neither copied nor moved.
 */
#ifndef SELVAGE_CXX_MESSAGE_HPP
#define SELVAGE_CXX_MESSAGE_HPP

#include <selvage/cxx/handle.hpp>

namespace selv {

/** An open selv_mpi_buffer, whose `data`, `count` and `type` are the arguments of an MPI call. */
class mpi_buffer : public selv_mpi_buffer {
  public:
    /** As selv_array_open_buffer(). The stream has to outlive the buffer. */
    mpi_buffer(selv_array *array, selv_stream *stream, const selv_mpi_buffer_options &options = {})
        : selv_mpi_buffer{}, stream_(stream) {
        check(selv_array_open_buffer(array, &options, this, stream));
    }
    mpi_buffer(const mpi_buffer &) = delete;
    mpi_buffer &operator=(const mpi_buffer &) = delete;
    ~mpi_buffer() {
        detail::destroy_safely(close_now, this);
    }

    /** Close the buffer now, and throw if that fails. */
    void close() {
        check(close_now(this));
    }

  private:
    static selv_status close_now(mpi_buffer *it) {
        return it->state_ ? selv_mpi_buffer_close(it, it->stream_) : SELV_OK;
    }
    selv_stream *stream_;
};

/** A selv_message, which describes an array's raw storage. */
class message : public selv_message {
  public:
    /** As selv_array_message(). */
    explicit message(const selv_array *array, const selv_part &part = {}) : selv_message{} {
        check(selv_array_message(array, &part, this));
    }
    message(const message &) = delete;
    message &operator=(const message &) = delete;
    ~message() {
        selv_message_free(this);
    }
};

} // namespace selv

#endif
