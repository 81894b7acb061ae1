/**
 * @file
 * The handles of grids, plans, exchanges and swarms. Include this header through <selvage.hpp>.
 */
#ifndef SELVAGE_CXX_EXCHANGE_HPP
#define SELVAGE_CXX_EXCHANGE_HPP

#include <selvage/cxx/handle.hpp>

#include <vector>

namespace selv {

/** Arrays of any records, such as `{u, v}`. */
using array_list = std::vector<selv_array *>;

/** A selv_grid. Creating one is collective. */
class grid : public handle<selv_grid, selv_grid_destroy> {
  public:
    using handle::handle;
    grid() noexcept = default;
    grid(selv_context *context, const selv_grid_options &options)
        : handle(std::in_place, selv_grid_create, context, &options) {
    }
    /** As selv_grid_create_cart(). */
    grid(selv_context *context, MPI_Comm cart, const selv_grid_options &options)
        : handle(std::in_place, selv_grid_create_cart, context, cart, &options) {
    }

    grid coarsen(const selv_coarsen_options &options = {}) const {
        return grid(detail::result_of<selv_grid *>(selv_grid_coarsen, get(), &options));
    }
    selv_grid_info query() const {
        return detail::result_of<selv_grid_info>(selv_grid_query, get());
    }
};

/** A selv_plan. Each of its static functions is the collective C call `selv_plan_create_` of that name. */
class plan : public handle<selv_plan, selv_plan_destroy> {
  public:
    using handle::handle;
    plan() noexcept = default;
    static plan halo(const selv_grid *grid, const selv_halo_options &options) {
        return plan(detail::result_of<selv_plan *>(selv_plan_create_halo, grid, &options));
    }
    static plan copy(const selv_grid *to, const selv_grid *from, const selv_copy_options &options = {}) {
        return plan(detail::result_of<selv_plan *>(selv_plan_create_copy, to, from, &options));
    }
    static plan lists(selv_context *context, const selv_lists_options &options) {
        return plan(detail::result_of<selv_plan *>(selv_plan_create_lists, context, &options));
    }
    static plan owners(selv_context *context, const selv_owners_options &options) {
        return plan(detail::result_of<selv_plan *>(selv_plan_create_owners, context, &options));
    }
    static plan ids(selv_context *context, const selv_ids_options &options) {
        return plan(detail::result_of<selv_plan *>(selv_plan_create_ids, context, &options));
    }

    selv_range core() const noexcept {
        return selv_plan_core(*this);
    }
    selv_range rim() const noexcept {
        return selv_plan_rim(*this);
    }
    selv_range boundary() const noexcept {
        return selv_plan_boundary(*this);
    }
};

/** A selv_exchange. Creating one is collective. If it is destroyed in flight, its neighbours get
 * SELV_ERR_PEER. */
class exchange : public handle<selv_exchange, selv_exchange_destroy> {
  public:
    using handle::handle;
    exchange() noexcept = default;
    exchange(const selv_plan *plan, const array_list &arrays, const selv_exchange_options &options = {})
        : handle(std::in_place, selv_exchange_create, plan, arrays.data(), arrays.size(), &options) {
    }
    /** As selv_exchange_create_copy(). Lists that differ in length count as empty, and so fail on all ranks.
     */
    static exchange copy(const selv_plan *plan, const array_list &to, const array_list &from,
                         const selv_exchange_options &options = {}) {
        return exchange(
            detail::result_of<selv_exchange *>(selv_exchange_create_copy, plan, to.data(), from.data(),
                                               to.size() == from.size() ? to.size() : 0, &options));
    }

    void rebind(const array_list &arrays) const {
        check(selv_exchange_rebind(*this, arrays.data(), arrays.size()));
    }
    void begin(selv_stream *stream) const {
        check(selv_exchange_begin(*this, stream));
    }
    bool test() const {
        return detail::result_of<int>(selv_exchange_test, get());
    }
    void end(selv_stream *stream) const {
        check(selv_exchange_end(*this, stream));
    }
    void run(selv_stream *stream) const {
        check(selv_exchange_run(*this, stream));
    }
    void tune(selv_stream *stream) const {
        check(selv_exchange_tune(*this, stream));
    }
};

/** A selv_swarm. Creating one is collective. */
class swarm : public handle<selv_swarm, selv_swarm_destroy> {
  public:
    using handle::handle;
    swarm() noexcept = default;
    swarm(selv_context *context, const array_list &arrays, const selv_swarm_options &options = {})
        : handle(std::in_place, selv_swarm_create, context, arrays.data(), arrays.size(), &options) {
    }

    void migrate(selv_stream *stream) const {
        check(selv_swarm_migrate(*this, stream));
    }
    /** As selv_swarm_add_ghosts(). It returns the ghost plan. */
    plan add_ghosts(double distance, selv_stream *stream) const {
        return plan(detail::result_of<selv_plan *>(selv_swarm_add_ghosts, get(), distance, stream));
    }
    void renew_ghosts(double distance, selv_plan *ghosts, const std::vector<selv_exchange *> &exchanges,
                      selv_stream *stream) const {
        check(selv_swarm_renew_ghosts(*this, distance, ghosts, exchanges.data(), exchanges.size(), stream));
    }
    void drop_ghosts() const {
        check(selv_swarm_drop_ghosts(*this));
    }
    selv_range owned() const noexcept {
        return selv_swarm_owned(*this);
    }
    selv_swarm_info query() const {
        return detail::result_of<selv_swarm_info>(selv_swarm_query, get());
    }
};

} // namespace selv

#endif
