/**
 * @file
 * A standard C++17 allocator over any Selvage allocator.
 *
 *     selv::allocator<double> managed(selv_context_allocator(context, SELV_SPACE_MANAGED), stream);
 *     std::vector<double, selv::allocator<double>> x(1000, 1.0, managed);
 *
 * A standard container constructs its elements on the host, so give it host, pinned or managed memory.
 * All calls are local and thread-safe.
 */
#ifndef SELVAGE_ALLOCATOR_HPP
#define SELVAGE_ALLOCATOR_HPP

#include <selvage/memory.h>

#include <cstdio>
#include <limits>
#include <new>
#include <type_traits>

namespace selv {

/** What a failed allocation throws: a std::bad_alloc that keeps the status and the message. */
class bad_alloc : public std::bad_alloc {
  public:
    explicit bad_alloc(selv_status status) noexcept : status_(status) {
        std::snprintf(message_, sizeof message_, "%s", selv_error_message());
    }

    const char *what() const noexcept override {
        return message_;
    }
    selv_status status() const noexcept {
        return status_;
    }

  private:
    selv_status status_;
    char message_[1024];
};

template <class T> class allocator {
  public:
    using value_type = T;
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;

    /**
     * Borrows both handles, which must outlive every container that uses it. Memory is idle when it is
     * handed out. It is freed on `stream`, so kernels queued there may outlast the container; with no
     * stream, they must not.
     */
    explicit allocator(selv_allocator *source, selv_stream *stream = nullptr) noexcept
        : source_(source), stream_(stream) {
    }

    template <class U>
    allocator(const allocator<U> &other) noexcept : allocator(other.source(), other.stream()) {
    }

    [[nodiscard]] T *allocate(std::size_t count) {
        if (count > std::numeric_limits<std::size_t>::max() / sizeof(T)) throw std::bad_array_new_length();
        selv_block_options options = SELV_INIT(selv_block_options);
        options.alignment = alignof(T);
        void *block = nullptr;
        const selv_status status = selv_alloc(source_, count * sizeof(T), &options, nullptr, &block);
        if (status != SELV_OK) throw bad_alloc(status);
        return static_cast<T *>(block);
    }

    void deallocate(T *block, std::size_t /* count */) noexcept {
        selv_free(source_, block, stream_);
    }

    selv_allocator *source() const noexcept {
        return source_;
    }
    selv_stream *stream() const noexcept {
        return stream_;
    }

  private:
    selv_allocator *source_;
    selv_stream *stream_;
};

/** Equal allocators can free each other's memory, with the same ordering. */
template <class T, class U> bool operator==(const allocator<T> &a, const allocator<U> &b) noexcept {
    return a.source() == b.source() && a.stream() == b.stream();
}

template <class T, class U> bool operator!=(const allocator<T> &a, const allocator<U> &b) noexcept {
    return !(a == b);
}

} // namespace selv

#endif
