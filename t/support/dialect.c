#include "dialect.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static const double weights[2][2] = {{1, 2}, {3, 4}};

static const char *const places[] = {"home", "none"};
static time_t first_call, *latest = &first_call;
static struct counts { int calls; } counted = {0};

typedef struct {
    double x, y, z;
} double3;

#define WIDE(n) n##ULL

const char *only_for_the_host(void) {
    if (!counted.calls++) time(latest);
    return places[!getenv("HOME")];
}

SELV_INLINE double clamp(double x, double length) {
    return x < length ? x : length;
}

SELV_INLINE double dot(const double a[2], const double rows[][2]) {
    return a[0] * rows[1][0] + a[1] * rows[1][1];
}

SELV_TASK(step, SELV_OUT(double, answers), SELV_ARG(uint64_t, seed), SELV_ARG(callbacks, told)) {
    const int global = told.count, local = 2, half = 3, kernel = -4, private = 5;
    const unsigned long long next = seed * 6364136223846793005ULL + 1LLU;
    const long long int wide = -1;
    assert(seed % 2);
    SELV_AT(answers, 0) = (double)(seed * 6364136223846793005ull >> 40);
    SELV_AT(answers, 1) = (double)(next >> 33) + (double)sizeof wide + (double)sizeof(seed + 1LL);
    SELV_AT(answers, 2) = global + local + half + kernel + private;
    SELV_AT(answers, 3) = clamp(7, global);
    SELV_AT(answers, 4) = dot(weights[0], weights);
    SELV_AT(answers, 5) = sqrt(local) + pow(half, local);
    SELV_AT(answers, 6) = sqrt((float)local); /* NOLINT(performance-type-promotion-in-math-fn) */
    SELV_AT(answers, 7) = sqrtf((float)half) / (float)private + fmaxf(0, fabsf((float)kernel));
    SELV_AT(answers, 8) = abs(kernel) - private;
    SELV_AT(answers, 9) = (double)lround(-2.5) + (double)llabs(wide) + fmax(kernel, 0.5);
    SELV_ATOMIC_ADD(&SELV_AT(answers, 10), 1);
    register const double3 sizes = {__builtin_clzll(next >> 9), (double)(seed * WIDE(3) >> 60),
                                    sizeof(uint_fast32_t)};
    const struct counts same = {UINTPTR_MAX == UINT64_MAX};
    SELV_AT(answers, 11) = sizes.x + 100 * sizes.y + 1e4 * sizes.z + 1e6 * same.calls;
    printf("# printed %lld %3zu%% ll\n", wide, sizeof wide);
}

SELV_KERNEL_1D(add_list, (i), SELV_ARG(long_list, list), SELV_SUM(double, sum)) {
    *sum += list.at[i];
}

#define COUNTER(name) SELV_SHARED long long name

/* Every third team leaves early. */
SELV_TEAM_KERNEL_1D(count_odd, (team), (10), 64, SELV_SUM(int64_t, odd), SELV_SUM(float, teams)) {
    enum { KINDS = 2 };
    COUNTER(counts)[KINDS];
    SELV_TEAM_ONCE(team) *teams += 1;
    if (team.lo[0] % 30 == 0) return;
    SELV_TEAM_FOR(team, n, KINDS) counts[n] = 0;
    SELV_TEAM_FOR_1D(team, (i), 0) SELV_ATOMIC_ADD(&counts[i % KINDS], 1);
    SELV_TEAM_ONCE(team) *odd += counts[1];
}

SELV_INLINE double from_the_first(selv_team team) {
    SELV_SHARED double value;
    SELV_TEAM_ONCE(team) value = 1;
    return value; /* NOLINT(clang-analyzer-core.uninitialized.UndefReturn): the loop runs once */
}

SELV_TEAM_KERNEL_1D(shares_in_a_helper, (team), (1), 32, SELV_OUT(double, out)) {
    const double value = from_the_first(team);
    SELV_TEAM_ONCE(team) SELV_AT(out, 0) = value;
}
