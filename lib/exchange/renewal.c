#include "exchange/renewal.h"

#include "exchange/check.h"
#include "exchange/write_check.h"

selv_status selvi_renewal_prepare(selvi_renewal *renewal, selv_exchange *exchange, selv_plan *next) {
    selvi_exchange_spec *const spec = &exchange->spec;
    selv_plan *const own = spec->plan;
    spec->plan = next;
    selv_status status = selvi_comm_state_follow(exchange->comm, &renewal->comm);
    if (!status && exchange->checker)
        status = selvi_checker_create(next, exchange->checker, &renewal->checker);
    if (!status && exchange->write_check) status = selvi_write_check_create(spec, &renewal->write_check);
    spec->plan = own;
    return status;
}

void selvi_renewal_commit(selvi_renewal *renewal, selv_exchange *exchange) {
    selvi_exchange_spec *const spec = &exchange->spec;
    const selvi_renewal old = {exchange->comm, exchange->checker, exchange->write_check};
    exchange->comm = renewal->comm;
    exchange->checker = renewal->checker;
    exchange->write_check = renewal->write_check;
    *renewal = old;
    exchange->comm->holds_tag = true;
    old.comm->holds_tag = false;
    selvi_exchange_note_plan(exchange);
    selvi_exchange_bind(exchange, spec->arrays, spec->count);
}

void selvi_renewal_finish(selvi_renewal *renewal) {
    selvi_checker_destroy(renewal->checker);
    selvi_write_check_destroy(renewal->write_check);
    selvi_comm_state_destroy(renewal->comm);
}
