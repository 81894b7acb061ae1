#include <selvage.hpp>

#include "lambdas_kernels.h"

enum { SPEEDS = 19 };

struct particle {
    double x[3], v[3], mass;
};
SELV_RECORD(particle, SELV_F64(x), SELV_F64(v), SELV_F64(mass));

struct site {
    double f[SPEEDS];
};
SELV_RECORD(site, SELV_F64(f));

static SELV_KERNEL_3D(stencil, (i, j, k), SELV_IN(double, u), SELV_OUT(double, v), SELV_ARG(double, w)) {
    SELV_AT(v, i, j, k) = SELV_AT(u, i, j, k) +
                          w * (SELV_AT(u, i - 1, j, k) + SELV_AT(u, i + 1, j, k) + SELV_AT(u, i, j - 1, k) +
                               SELV_AT(u, i, j + 1, k) + SELV_AT(u, i, j, k - 1) + SELV_AT(u, i, j, k + 1));
}

static SELV_KERNEL_3D(push, (i, j, k), SELV_IN(particle, p), SELV_OUT(particle, q), SELV_ARG(double, w)) {
    SELV_UNROLL
    for (int a = 0; a < 3; a++)
        SELV_AT3(q, i, j, k, x[a]) =
            SELV_AT3(p, i, j, k, x[a]) + w * SELV_AT3(p, i, j, k, v[a]) * SELV_AT3(p, i, j, k, mass);
}

static SELV_KERNEL_3D(relax, (i, j, k), SELV_IN(site, u), SELV_OUT(site, v), SELV_ARG(double, w)) {
    site own;
    double rho = 0;
    SELV_UNROLL
    for (int q = 0; q < SPEEDS; q++)
        rho += own.f[q] = SELV_AT3(u, i + q % 3 - 1, j + q / 3 % 3 - 1, k + q / 9 - 1, f[q]);
    SELV_UNROLL
    for (int q = 0; q < SPEEDS; q++) SELV_AT3(v, i, j, k, f[q]) = own.f[q] + w * (rho - own.f[q]);
}

static SELV_KERNEL_3D(dot, (i, j, k), SELV_IN(double, u), SELV_IN(double, v), SELV_SUM(double, sum)) {
    *sum += SELV_AT(u, i, j, k) * (1 + SELV_AT(v, i, j, k));
}

static void number(const selv::array<double[]> &numbers, selv_stream *stream) {
    selv::parallel_for(
        "number", stream, numbers.stored(),
        SELV_LAMBDA(int64_t i, int64_t j, int64_t k, selv::view<double[]> u) {
            for (int64_t q = 0; q < u(i, j, k).size(); q++)
                u(i, j, k)[q] = static_cast<double>((i + 3 * j + 5 * k + q) & 15);
        },
        numbers);
}

template <class T> struct fields {
    selv::array<T> from, to;

    fields() = default;
    fields(selv_context *context, const selv_array_options &options)
        : from(context, options), to(context, options) {
        number(selv::array<double[]>::share(from), selv_context_stream(context));
    }
};

struct bench {
    loop does;
    selv_stream *stream;
    double w;
    fields<double> plain;
    fields<particle> particles;
    fields<site> sites;
    selv::array<double> result;
    selv_array *from, *to; /* one of those pairs */
};

template <class T>
static void open_fields(bench &it, fields<T> &pair, selv_context *context,
                        const selv_array_options &options) {
    pair = fields<T>(context, options);
    it.from = pair.from;
    it.to = pair.to;
}

bench *open_loop(selv_context *context, loop does, const selv_array_options *options) {
    auto it = std::make_unique<bench>();
    it->does = does;
    it->stream = selv_context_stream(context);
    it->w = 0.125;
    it->result = selv::array<double>(context, SELV_ARRAY(.extent = {1}));
    if (does == PUSH) open_fields(*it, it->particles, context, *options);
    if (does == RELAX) open_fields(*it, it->sites, context, *options);
    if (does == STENCIL || does == DOT) open_fields(*it, it->plain, context, *options);
    return it.release();
}

void close_loop(bench *on) {
    delete on;
}

double take_digest(const bench *on) {
    double sum = on->result.get_element({0}, on->stream), cells = 0;
    selv::parallel_for(
        "digest", on->stream, selv_array_owned(on->to),
        SELV_LAMBDA(int64_t i, int64_t j, int64_t k, selv::view<const double[]> u, double &s) {
            for (int64_t q = 0; q < u(i, j, k).size(); q++)
                s += u(i, j, k)[q] * static_cast<double>(1 + (i + j + k + q) % 3);
        },
        selv::array<double[]>::share(on->to), selv::sum_into(&cells));
    on->result.zero(on->stream);
    selv::check(selv_array_zero(on->to, on->stream));
    return sum + cells;
}

static double *result_of(const bench *on) {
    return static_cast<double *>(on->result.query().data);
}

void with_macro(const bench *on) {
    const selv_range range = selv_array_owned(on->from);
    const auto kernel = on->does == STENCIL ? stencil : on->does == PUSH ? push : relax;
    selv::check(on->does == DOT ? dot(on->stream, range, on->from, on->to, result_of(on))
                                : kernel(on->stream, range, on->from, on->to, on->w));
}

void with_lambda(const bench *on) {
    using selv::view;
    const selv_range range = selv_array_owned(on->from);
    const double w = on->w;
    if (on->does == STENCIL)
        selv::parallel_for(
            "stencil", on->stream, range,
            SELV_LAMBDA(int64_t i, int64_t j, int64_t k, view<const double> u, view<double> v) {
                v(i, j, k) = u(i, j, k) + w * (u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) +
                                               u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1));
            },
            on->plain.from, on->plain.to);
    if (on->does == PUSH)
        selv::parallel_for(
            "push", on->stream, range,
            SELV_LAMBDA(int64_t i, int64_t j, int64_t k, view<const particle> p, view<particle> q) {
                SELV_UNROLL
                for (int a = 0; a < 3; a++)
                    q(i, j, k).x[a] = p(i, j, k).x[a] + w * p(i, j, k).v[a] * p(i, j, k).mass;
            },
            on->particles.from, on->particles.to);
    if (on->does == RELAX)
        selv::parallel_for(
            "relax", on->stream, range,
            SELV_LAMBDA(int64_t i, int64_t j, int64_t k, view<const site> u, view<site> v) {
                site own;
                double rho = 0;
                SELV_UNROLL
                for (int q = 0; q < SPEEDS; q++)
                    rho += own.f[q] = u(i + q % 3 - 1, j + q / 3 % 3 - 1, k + q / 9 - 1).f[q];
                SELV_UNROLL
                for (int q = 0; q < SPEEDS; q++) v(i, j, k).f[q] = own.f[q] + w * (rho - own.f[q]);
            },
            on->sites.from, on->sites.to);
    if (on->does == DOT)
        selv::parallel_for(
            "dot", on->stream, range,
            SELV_LAMBDA(int64_t i, int64_t j, int64_t k, view<const double> u, view<const double> v,
                        double &sum) { sum += u(i, j, k) * (1 + v(i, j, k)); },
            on->plain.from, on->plain.to, selv::sum_into(result_of(on)));
}
