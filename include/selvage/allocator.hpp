/**
 * @file
 * A standard C++17 allocator on top of any Selvage allocator.
 *
 * @code
 * std::vector<double, selv::allocator<double>> managed(1000);
 * selv::allocator<double> pinned(selv_context_allocator(ctx, SELV_SPACE_PINNED), stream);
 * std::vector<double, selv::allocator<double>> values(1000, 1.0, pinned);
 * @endcode
 *
 * A standard container constructs its elements on the host, so give it host, pinned or managed memory. Every
 * call in this header is local and thread-safe.
 */
#ifndef SELVAGE_ALLOCATOR_HPP
#define SELVAGE_ALLOCATOR_HPP

#include <selvage/managed.h>
#include <selvage/memory.h>

#include <cstdio>
#include <limits>
#include <new>
#include <type_traits>

namespace selv {

/** The exception of a failed allocation: a std::bad_alloc that carries Selvage's status and message. */
class bad_alloc : public std::bad_alloc {
  public:
    explicit bad_alloc(selv_status status) noexcept : status_(status) {
        std::snprintf(message_, sizeof message_, "%s", selv_error_message());
    }

    /** Return the text that selv_error_message() gave for the failure. */
    const char *what() const noexcept override {
        return message_;
    }
    /** Return the status of the failed call. */
    selv_status status() const noexcept {
        return status_;
    }

  private:
    selv_status status_;
    char message_[1024];
};

/** An allocator for standard containers that takes its memory from a selv_allocator. */
template <class T> class allocator {
  public:
    using value_type = T;
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;

    /** Take managed memory from selv_managed_alloc(). It needs no context, and may outlive any. */
    allocator() noexcept = default;

    /**
     * Wrap a Selvage allocator. Neither handle is owned, and both must outlive every container that uses this
     * allocator.
     *
     * @param stream  the stream on which memory is freed, so that kernels queued there may outlast the
     *                container. If it is null, all kernels must have finished before the container frees its
     *                memory.
     */
    explicit allocator(selv_allocator *source, selv_stream *stream = nullptr) noexcept
        : source_(source), stream_(stream), managed_(false) {
    }

    /** Make an allocator for another type, with the same source and stream. */
    template <class U>
    allocator(const allocator<U> &other) noexcept
        : source_(other.source_), stream_(other.stream_), managed_(other.managed_) {
    }

    /** Allocate memory for `count` objects. It is idle, so the host may use it at once. Failure throws. */
    [[nodiscard]] T *allocate(std::size_t count) {
        if (count > std::numeric_limits<std::size_t>::max() / sizeof(T)) throw std::bad_array_new_length();
        selv_block_options options = SELV_INIT(selv_block_options);
        options.alignment = alignof(T);
        void *block = nullptr;
        const selv_status status = managed_
                                       ? selv_managed_alloc(count * sizeof(T), alignof(T), &block)
                                       : selv_alloc(source_, count * sizeof(T), &options, nullptr, &block);
        if (status != SELV_OK) throw bad_alloc(status);
        return static_cast<T *>(block);
    }

    /** Free memory from allocate(), once the work queued on the allocator's stream so far has finished. */
    void deallocate(T *block, std::size_t /* count */) noexcept {
        managed_ ? selv_managed_free(block) : selv_free(source_, block, stream_);
    }

    /** Return the Selvage allocator, borrowed, or null for the default one. */
    selv_allocator *source() const noexcept {
        return source_;
    }
    /** Return the stream on which memory is freed, borrowed, or null. */
    selv_stream *stream() const noexcept {
        return stream_;
    }

  private:
    template <class U> friend class allocator;
    selv_allocator *source_ = nullptr;
    selv_stream *stream_ = nullptr;
    bool managed_ = true; /* a source that is null by mistake has to fail */
};

/** Allocators are equal if they have the same source and stream. They can then free each other's memory. */
template <class T, class U> bool operator==(const allocator<T> &a, const allocator<U> &b) noexcept {
    return a.source() == b.source() && a.stream() == b.stream();
}

/** Allocators differ if their sources or their streams do. */
template <class T, class U> bool operator!=(const allocator<T> &a, const allocator<U> &b) noexcept {
    return !(a == b);
}

} // namespace selv

#endif
