/* Times loops with C++ lambdas against the same kernels from the macros. */
#include "lambdas_kernels.h"
#include "race.h"

static void compare(const setup *at, loop does, selv_layout layout) {
    static const char *const names[] = {"stencil", "push", "relax", "dot"}, *const layouts[] = {
                                                                                "", "aos", "soa", "aosoa"};
    const int64_t side = at->count % 65536 ? 32 : 256;
    bench *const on =
        open_loop(at->context, does,
                  &SELV_ARRAY(.extent = {side, side, at->count / side / side}, .ghost = {1, 1, 1},
                              .layout = layout, .row_alignment = SELV_ALIGN_AUTO));
    double microseconds[2];
    with_macro(on);
    const double expected = take_digest(on);
    with_lambda(on);
    require(expected > 0 && take_digest(on) == expected, "the lambda and the macro disagree");
    race(at, on, with_lambda, with_macro, microseconds);
    report(names[does], layouts[layout], microseconds);
    close_loop(on);
}

static void time_all(setup at) {
    heading("microseconds", "lambda", "macro");
    compare(&at, STENCIL, SELV_SOA);
    compare(&at, DOT, SELV_SOA);
    for (loop does = PUSH; does <= RELAX; does++) {
        for (selv_layout layout = SELV_AOS; layout <= SELV_AOSOA; layout++) compare(&at, does, layout);
    }
}

int main(int argc, char **argv) {
    return run_races(argc, argv, "usage: lambdas" RACE_USAGE, time_all);
}
