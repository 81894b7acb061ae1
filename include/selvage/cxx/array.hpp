/**
 * @file
 * The handles of arrays and jagged arrays. Include this header through <selvage.hpp>.
 */
#ifndef SELVAGE_CXX_ARRAY_HPP
#define SELVAGE_CXX_ARRAY_HPP

#include <selvage/cxx/handle.hpp>
#include <selvage/cxx/view.hpp>

#include <initializer_list>
#include <vector>

namespace selv {

/** A selv_array of any record. Copies share the array, and `const` applies to the handle, not to the
 * elements. */
class any_array : public shared_handle<selv_array, selv_array_release, selv_array_retain> {
  public:
    using shared_handle::shared_handle;

    selv_array_info query() const {
        return detail::result_of<selv_array_info>(selv_array_query, get());
    }
    selv_strided_member query_member(selv_member member = SELV_WHOLE) const {
        return detail::result_of<selv_strided_member>(selv_array_query_member, get(), member);
    }
    selv_shape owned_shape() const {
        return detail::result_of<selv_shape>(selv_array_owned_shape, get());
    }
    selv_range owned() const noexcept {
        return selv_array_owned(*this);
    }
    selv_range stored() const noexcept {
        return selv_array_stored(*this);
    }
    selv_range boundary(int axis, int direction) const noexcept {
        return selv_array_boundary(*this, axis, direction);
    }

    void fill_ghosts(selv_stream *stream) const {
        check(selv_array_fill_ghosts(*this, stream));
    }
    void zero(selv_stream *stream) const {
        check(selv_array_zero(*this, stream));
    }
    /** As selv_array_copy(). */
    void copy_from(const selv_array *from, selv_stream *stream) const {
        check(selv_array_copy(*this, from, stream));
    }
    void convert(selv_layout layout, selv_stream *stream) const {
        check(selv_array_convert(*this, layout, stream));
    }
    void resize(std::initializer_list<int64_t> extent, selv_stream *stream) const {
        check(selv_array_resize(*this, for_each_axis(extent), stream));
    }
    void prefetch(int location, selv_stream *stream) const {
        check(selv_array_prefetch(*this, nullptr, location, stream));
    }

  protected:
    const int64_t *for_each_axis(std::initializer_list<int64_t> list) const {
        const selv_array_info info = query();
        if (list.size() == static_cast<size_t>(info.axes)) return list.begin();
        throw error(SELV_ERR_ARGUMENT, "selv::array: the list has " + std::to_string(list.size()) +
                                           " entries, but \"" + info.name + "\" has " +
                                           std::to_string(info.axes) + " axes");
    }
};

/**
 * An array of `T`, which is a number, a complex number, a struct with a SELV_RECORD(), or a std::array of
 * those. `double[]` and the like stand for as many components as the option `components` says.
 */
template <class T> class array : public any_array {
  public:
    /** The type of a host value: `T`, or for `double[]` one component. */
    using value_type = std::conditional_t<detail::is_vector<T>, std::remove_extent_t<T>, T>;

    array() noexcept = default;
    /** As selv_array_create(). The options need no `record`. */
    array(selv_context *context, selv_array_options options)
        : any_array(std::in_place, selv_array_create, context, typed(options)) {
    }
    /** As selv_grid_array_create(). */
    explicit array(const selv_grid *grid, selv_array_options options = {})
        : any_array(std::in_place, selv_grid_array_create, grid, typed(options)) {
    }
    /** Share an array that C has made, which has to hold `T`. The caller keeps its own reference. */
    static array share(selv_array *other) {
        check(selv_array_check_record_(other, detail::record_of<T>()));
        return array(retained(other));
    }

    array clone(const selv_clone_options &options = {}) const {
        return array(detail::result_of<selv_array *>(selv_array_clone, get(), &options));
    }
    array slice(const selv_box &cells) const {
        return array(detail::result_of<selv_array *>(selv_array_slice, get(), &cells));
    }
    array box(int64_t index) const {
        return array(detail::result_of<selv_array *>(selv_array_box, get(), index));
    }

    /** As selv_array_view(), for host code or a hand-written kernel. */
    selv::view<T> view() const {
        selv::view<T> made{};
        check(selv_array_view(get(), detail::record_of<T>(), &made.view_));
        return made;
    }

    /** Set every cell, including the ghost cells, in stream order. */
    void fill(const value_type &value, selv_stream *stream) const {
        static_assert(!detail::is_vector<T>, "fill such an array with selv_array_fill() or a loop");
        check(selv_array_fill(*this, nullptr, &value, stream));
    }
    /** As selv_array_get(). */
    value_type get_element(std::initializer_list<int64_t> index, selv_stream *stream) const {
        static_assert(!detail::is_vector<T>, "read such an element with selv_array_get()");
        value_type value{};
        check(selv_array_get(*this, for_each_axis(index), &value, stream));
        return value;
    }
    /** As selv_array_import() for the owned cells, from a contiguous host container with exactly their
     * values. */
    template <class Values> void import_from(const Values &values, selv_stream *stream) const {
        const value_type *const first = std::data(values);
        if (std::size(values) != value_count())
            throw error(SELV_ERR_ARGUMENT, "selv::array::import_from: there are " +
                                               std::to_string(std::size(values)) + " values, but \"" +
                                               query().name + "\" needs " + std::to_string(value_count()));
        check(selv_array_import(*this, nullptr, first, stream));
    }
    /** As selv_array_export() for the owned cells. */
    std::vector<value_type> to_vector(selv_stream *stream) const {
        std::vector<value_type> values(value_count());
        check(selv_array_export(*this, nullptr, values.data(), stream));
        return values;
    }

  private:
    explicit array(selv_array *owned_reference) noexcept : any_array(owned_reference) {
    }
    static const selv_array_options *typed(selv_array_options &options) {
        options.record = detail::record_of<T>();
        return &options;
    }
    size_t value_count() const {
        return static_cast<size_t>(owned_shape().elements) * (query().record_size / sizeof(value_type));
    }
};

/** A selv_jagged of `T`. Copies share it. */
template <class T> class jagged : public shared_handle<selv_jagged, selv_jagged_release, selv_jagged_retain> {
  public:
    jagged() noexcept = default;
    /** As selv_jagged_create(). The options need no `record`. */
    jagged(selv_context *context, const selv_rows &rows, selv_array_options elements = {})
        : shared_handle(create(context, rows, elements)) {
    }
    /** Share a jagged array that C has made, which has to hold `T`. The caller keeps its own reference. */
    static jagged share(selv_jagged *other) {
        check(selv_array_check_record_(selv_jagged_flat(other), detail::record_of<T>()));
        return jagged(retained(other));
    }

    selv_jagged_info query() const {
        return detail::result_of<selv_jagged_info>(selv_jagged_query, get());
    }
    selv_range rows() const noexcept {
        return selv_jagged_rows(*this);
    }
    array<T> flat() const {
        return array<T>::share(selv_jagged_flat(*this));
    }

  private:
    explicit jagged(selv_jagged *owned_reference) noexcept : shared_handle(owned_reference) {
    }
    static selv_jagged *create(selv_context *context, const selv_rows &rows, selv_array_options &elements) {
        elements.record = detail::record_of<T>();
        return detail::result_of<selv_jagged *>(selv_jagged_create, context, &rows, &elements);
    }
};

} // namespace selv

#endif
