/* Exchanges that copy between grids. Their list of arrays is the targets, and then the sources. */
#include "exchange/exchange.h"

enum { MOST_PAIRS = SELV_MAX_EXCHANGE_ARRAYS / 2 };

static selv_status join(selv_array *const *to, selv_array *const *from, size_t count, selv_array **arrays) {
    if (count < 1 || count > MOST_PAIRS)
        return SELVI_INVALID("count is %zu, outside 1 to %d", count, MOST_PAIRS);
    if (!to || !from) return to ? SELVI_GIVEN(from) : SELVI_GIVEN(to);
    for (size_t i = 0; i < count; i++) {
        if (!to[i] || !from[i]) return SELVI_INVALID("%s[%zu] is NULL", to[i] ? "from" : "to", i);
        arrays[i] = to[i];
        arrays[count + i] = from[i];
    }
    return SELV_OK;
}

selv_status selv_exchange_create_copy(const selv_plan *plan, selv_array *const *to, selv_array *const *from,
                                      size_t count, const selv_exchange_options *options,
                                      selv_exchange **exchange) {
    selv_array *arrays[SELV_MAX_EXCHANGE_ARRAYS] = {NULL};
    selv_status status = join(to, from, count, arrays);
    if (!status && plan && !plan->source) status = SELVI_INVALID("plan is not from selv_plan_create_copy()");
    return SELVI_RESULT(selvi_exchange_create(plan, arrays, 2 * count, options, status, exchange));
}

selv_status selv_exchange_rebind_copy(selv_exchange *exchange, selv_array *const *to, selv_array *const *from,
                                      size_t count) {
    selv_array *arrays[SELV_MAX_EXCHANGE_ARRAYS];
    selv_status status = exchange ? join(to, from, count, arrays) : SELVI_GIVEN(exchange);
    if (!status && !exchange->spec.sources)
        status = SELVI_INVALID("the exchange is not from selv_exchange_create_copy()");
    if (!status && count != exchange->spec.sources)
        status = SELVI_INVALID("count is %zu, but the exchange has %zu pairs", count, exchange->spec.sources);
    return SELVI_RESULT(status ? status : selvi_exchange_rebind(exchange, arrays, 2 * count));
}

static selv_status check_array(const selv_array *array, const selv_stream *stream, const char *what) {
    const selv_status status = selvi_array_check_recordable(array, stream, what);
    if (status || !array || selvi_grid_of(array)) return status;
    return SELVI_INVALID("%s (\"%s\") is not an array of a grid", what, array->name);
}

/* A rank that cannot begin would leave the others waiting, so that is ruled out first. */
static selv_status run_once(selvi_world *world, selv_exchange *exchange, selv_stream *stream,
                            const selvi_facts *facts) {
    selv_status status = selvi_agree(world, selvi_exchange_check(exchange, false, stream), facts);
    if (status || !stream) return status;
    status = selv_exchange_run(exchange, stream);
    return selvi_agree(world, status || stream->recording ? status : selv_stream_synchronize(stream), facts);
}

selv_status selv_array_redistribute(selv_array *to, const selv_array *from, const selv_copy_options *options,
                                    selv_stream *stream) {
    const selv_context *const context = stream ? stream->context
                                        : to   ? to->context
                                        : from ? from->context
                                               : NULL;
    const selvi_facts facts = selvi_facts_of(__func__);
    selvi_world *world = NULL;
    selv_plan *plan = NULL;
    selv_exchange *exchange = NULL;
    selv_status status = context ? selvi_world_for_collective(context, &world) : SELVI_GIVEN(stream);
    if (status) return SELVI_RESULT(status);
    status = check_array(to, stream, "to");
    status = selvi_agree(world, status ? status : check_array(from, stream, "from"), &facts);
    if (status || !to || !from) return SELVI_RESULT(status);
    status = selv_plan_create_copy(selvi_grid_of(to), selvi_grid_of(from), options, &plan);
    if (!status)
        status =
            selv_exchange_create_copy(plan, &to, (selv_array *[]){(selv_array *)from}, 1, NULL, &exchange);
    if (!status) status = run_once(world, exchange, stream, &facts);
    selvi_exchange_release(exchange);
    selv_plan_destroy(plan);
    return SELVI_RESULT(status);
}
