/**
 * @file
 * Exceptions, and the ownership of Selvage's objects. Include this header through <selvage.hpp>.
 */
#ifndef SELVAGE_CXX_HANDLE_HPP
#define SELVAGE_CXX_HANDLE_HPP

#include <selvage/mpi.h>

#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

namespace selv {

/** The exception of a failed call. what() names the call, the argument and the cause. */
class error : public std::runtime_error {
  public:
    error(selv_status status, const std::string &message) : std::runtime_error(message), status_(status) {
    }

    /** Return the status of the failed call. */
    selv_status status() const noexcept {
        return status_;
    }

  private:
    selv_status status_;
};

/** Throw selv::error if a C call or a kernel's launcher has failed. */
inline void check(selv_status status) {
    if (status != SELV_OK) throw error(status, selv_error_message());
}

namespace detail {

/* Makes a C call whose last argument receives the result. */
template <class Result, class Call, class... Arguments>
Result result_of(Call call, Arguments &&...arguments) {
    Result result{};
    check(call(std::forward<Arguments>(arguments)..., &result));
    return result;
}

/* Only an exchange in flight survives a failed destruction. */
template <class Object> bool survives(selv_status status) noexcept {
    return status == SELV_ERR_STATE && std::is_same_v<Object, selv_exchange>;
}

/* The other ranks need not have the same exception. */
template <class Object> void destroy_safely(selv_status (*destroy)(Object *), Object *object) noexcept {
    if constexpr (std::is_same_v<Object, selv_context>) destroy = selv_context_leave_;
    if (!std::uncaught_exceptions()) {
        const selv_status status = destroy(object);
        selv_report_(status);
        if (!survives<Object>(status)) return;
    }
    selv_cleanup_begin();
    destroy(object);
    selv_cleanup_end();
}

} // namespace detail

/**
 * What every handle does. It owns one object, can be moved, and is empty by default and after a move.
 *
 * Its destructor prints a failure to standard error instead of throwing, and may run after MPI_Finalize().
 * While an exception unwinds the stack, it works as between selv_cleanup_begin() and selv_cleanup_end(), so
 * it involves no other rank.
 */
template <class Object, selv_status (*destroy)(Object *)> class handle {
  public:
    handle() noexcept = default;
    /** Take over an object from a C call. */
    explicit handle(Object *object) noexcept : object_(object) {
    }
    handle(handle &&other) noexcept
        : object_(std::exchange(other.object_, nullptr)), borrowed_(other.borrowed_) {
    }
    handle &operator=(handle &&other) noexcept {
        handle taken(std::move(other));
        std::swap(object_, taken.object_);
        std::swap(borrowed_, taken.borrowed_);
        return *this;
    }
    ~handle() {
        if (object_ && !borrowed_) detail::destroy_safely(destroy, object_);
    }

    /** Return the C pointer, borrowed, or null if the handle is empty. */
    Object *get() const noexcept {
        return object_;
    }
    /** The same, so that C calls take the handle as it is. */
    operator Object *() const noexcept {
        return object_;
    }
    /** Hand the object over to the caller, and leave the handle empty. */
    [[nodiscard]] Object *release() noexcept {
        return std::exchange(object_, nullptr);
    }
    /** Destroy the object now, and throw if that fails. An exchange in flight is refused, and stays. */
    void reset() {
        const selv_status status = borrowed_ ? SELV_OK : destroy(object_);
        if (!detail::survives<Object>(status)) object_ = nullptr;
        check(status);
    }

  protected:
    /* Makes the object with a C call. */
    template <class Create, class... Arguments>
    handle(std::in_place_t, Create create, Arguments &&...arguments)
        : object_(detail::result_of<Object *>(create, std::forward<Arguments>(arguments)...)) {
    }
    void borrow(Object *object) noexcept {
        *this = handle(object);
        borrowed_ = true;
    }

  private:
    Object *object_ = nullptr;
    bool borrowed_ = false;
};

/** The handle of an object whose references C counts. Its copies share the object. */
template <class Object, selv_status (*drop)(Object *), selv_status (*retain)(Object *)>
class shared_handle : public handle<Object, drop> {
  public:
    using handle<Object, drop>::handle;
    shared_handle() noexcept = default;
    shared_handle(const shared_handle &other) noexcept : handle<Object, drop>(retained(other.get())) {
    }
    shared_handle(shared_handle &&) noexcept = default;
    shared_handle &operator=(shared_handle other) noexcept {
        handle<Object, drop>::operator=(std::move(other));
        return *this;
    }
    ~shared_handle() = default;

  protected:
    static Object *retained(Object *object) noexcept {
        if (object) retain(object);
        return object;
    }
};

} // namespace selv

#endif
