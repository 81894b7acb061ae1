/**
 * @file
 * The handle of a checkpoint. Include this header through <selvage.hpp>.
 */
#ifndef SELVAGE_CXX_FILE_HPP
#define SELVAGE_CXX_FILE_HPP

#include <selvage/cxx/handle.hpp>

namespace selv {

/** A selv_file. Its destructor is local, and keeps nothing that was written. Everything else is collective.
 */
class file : public handle<selv_file, selv_file_discard> {
  public:
    using handle::handle;
    file() noexcept = default;
    static file open(selv_context *context, const std::string &path) {
        return file(detail::result_of<selv_file *>(selv_file_open, context, path.c_str()));
    }
    /**
     * Write a checkpoint: create it, call `body(const file &)`, and close it. If that throws, an older file
     * of the same name stays. A destructor could neither report a failed close nor know that all ranks have
     * come.
     */
    template <class Body> static void create(selv_context *context, const std::string &path, Body &&body) {
        file made(detail::result_of<selv_file *>(selv_file_create, context, path.c_str()));
        body(std::as_const(made));
        check(selv_file_close(made.release()));
    }

    void write(const char *name, const selv_array *array, selv_stream *stream,
               const selv_item_options &options = {}) const {
        check(selv_file_write(*this, name, array, &options, stream));
    }
    void write(const char *name, const selv_swarm *swarm, selv_stream *stream,
               const selv_item_options &options = {}) const {
        check(selv_file_write_swarm(*this, name, swarm, &options, stream));
    }
    void read(const char *name, selv_array *array, selv_stream *stream,
              const selv_item_options &options = {}) const {
        check(selv_file_read(*this, name, array, &options, stream));
    }
    void read(const char *name, selv_swarm *swarm, selv_stream *stream,
              const selv_item_options &options = {}) const {
        check(selv_file_read_swarm(*this, name, swarm, &options, stream));
    }
};

} // namespace selv

#endif
