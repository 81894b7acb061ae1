/* The kernel behind selv::parallel_for(). Its loops are those of the C macros, for one parameter of the kind
 * PACK_ that stands for all of the body's. */
#ifndef SELVAGE_DETAIL_LOOP_HPP
#define SELVAGE_DETAIL_LOOP_HPP

#include <selvage/detail/loop_parameters.hpp>

#include <atomic>
#include <cstring>
#include <tuple>

#define SELV_PACK_ (PACK_, 0, , , , )
#define SELV_PACK_TILING_(...) | (0 | ... | tiling(slot<n>(selv_copy_)))
#define SELV_PACK_SHORTEN_(...) \
    ((selv_run_ = shorten(slot<n>(selv_copy_), selv_first_, SELV_ROW_INDICES_, selv_run_)), ...);
#define SELV_PACK_ENTER_BOX_(...) (enter_box(slot<n>(selv_copy_), selv_own_.box), ...);
#define SELV_PACK_REDUCE_(use, ...) use##PACK_
#define SELV_COMBINE_PACK_ (combine<n, Parameters>(*selv_to_, *selv_from_), ...);
#define SELV_LEAVE_PARTIAL_PACK_ (leave_partial<n, Parameters>(selv_totals_, *selv_given_, *selv_all_), ...);
#define SELV_FINISH_PACK_ (finish<n, Parameters>(selv_totals_, *selv_given_, *selv_all_, selv_words_), ...);

/* The layouts fold only if the body is inlined into each instance. */
#define SELV_LAMBDA_ROWS_ SELV_CELLS_ROWS_
#define SELV_LAMBDA_TILES_ SELV_CELLS_TILES_
#define SELV_LAMBDA_INLINING_ __attribute__((flatten))
#define SELV_LAMBDA_TUNING_

namespace selv::detail {

template <class... Types> struct type_list {};

template <class Result, class Class, class... Types>
type_list<Types...> types_in(Result (Class::*)(Types...) const);
template <class Result, class Class, class... Types>
type_list<Types...> types_in(Result (Class::*)(Types...));
template <class Body> using signature_of = decltype(types_in(&Body::operator()));

template <class Body, class = void> inline constexpr bool has_one_signature = false;
template <class Body> inline constexpr bool has_one_signature<Body, std::void_t<signature_of<Body>>> = true;

/* The library copies arguments as bytes, and selv_launch_closure_() keeps what they point to. On the host,
 * nvcc makes every lambda for a GPU such an owner. */
#ifdef SELV_DEVICE_PASS_
template <class Body, bool = true> struct stored_body {
#else
template <class Body, bool = std::is_trivially_copyable_v<Body>> struct stored_body {
#endif
    Body body;
    SELV_METHOD_ const Body &get() const {
        return body;
    }
};
template <class Body> struct stored_body<Body, false> {
    alignas(Body) unsigned char bytes[sizeof(Body)];
    SELV_METHOD_ const Body &get() const {
        return *reinterpret_cast<const Body *>(bytes);
    }
};

SELV_INLINE int tiling(const selv_view_map_ &map) {
    return selv_tiling_(&map);
}
SELV_INLINE int tiling(const selv_jagged_argument_ &jagged) {
    return selv_tiling_(&jagged.map);
}
SELV_INLINE int tiling(const void * /* result */) {
    return 0;
}

template <class Slot>
SELV_INLINE int64_t shorten(SELV_UNUSED_ const Slot &given, SELV_CELLS_6_(i, j, k, l, m, n), int64_t run) {
    if constexpr (std::is_same_v<Slot, selv_view_map_>)
        run = selv_run_in_tile_(&given, i, j, k, l, m, n, run);
    if constexpr (std::is_same_v<Slot, selv_jagged_argument_>)
        run = selv_run_in_tile_(&given.map, i, j, k, l, m, n, run);
    return run;
}

template <class Whole, class Part> SELV_METHOD_ size_t offset_in(const Whole &whole, const Part &part) {
    return static_cast<size_t>(reinterpret_cast<const char *>(&part) -
                               reinterpret_cast<const char *>(&whole));
}

/* A kernel under one name. The library keeps pointers to it, so it lasts as long as the process. */
struct named_kernel {
    std::string name;
    selv_kernel_ kernel;
    named_kernel *next;
};

inline const selv_kernel_ *kernel_named(const char *name, const selv_kernel_ &kernel,
                                        std::atomic<named_kernel *> &all) {
    if (!name) throw error(SELV_ERR_ARGUMENT, "selv::parallel_for: name is NULL");
    for (const named_kernel *it = all; it; it = it->next) {
        if (it->name == name) return &it->kernel;
    }
    auto *const made = new named_kernel{name, kernel, all};
    made->kernel.name = made->name.c_str();
    while (!all.compare_exchange_weak(made->next, made)) continue;
    return &made->kernel;
}

inline const char *parameter_name(size_t n) {
#define SELV_ARGUMENT_NAME_(none, number) "argument " #number,
    static const char *const names[] = {SELV_EACH_(SELV_ARGUMENT_NAME_, ~, (1), (2), (3), (4), (5), (6), (7),
                                                   (8), (9), (10), (11), (12), (13), (14), (15), (16))};
    return n < std::size(names) ? names[n] : "a later argument";
}

#ifdef SELV_GPU_COMPILER_
template <class Slot> static __device__ __forceinline__ void enter_box(Slot &given, uint32_t box) {
    if constexpr (std::is_same_v<Slot, selv_view_map_>) selv_enter_box_(&given, box);
}

/* CUDA takes about 2 ns longer to launch a kernel for each letter of its mangled name. So this is named after
 * the short `call`, not after its loop. */
template <class Call, int layout, class Tiles>
static __global__ __launch_bounds__(SELV_TILE_THREADS_) void run(const SELV_IN_PLACE_ Tiles which,
                                                                 const typename Call::all given) {
    using arguments = typename Call::type::self_arguments_;
    Call::type::self_block_(&which.all, std::is_same_v<Tiles, selv_tile_list_>,
                            reinterpret_cast<const arguments *>(&given), layout, nullptr);
}
#endif

template <class Call, class Body, int axes, class Sequence, class... Parameters> struct loop;
template <class Call, class Body, int axes, size_t... n, class... Parameters>
struct loop<Call, Body, axes, std::index_sequence<n...>, Parameters...> {
    struct self_totals_ : leaf<n, typename Parameters::total>... {
        char end;
    };
  struct slots : leaf<n, typename Parameters::slot>... {};
    struct self_arguments_ {
        self_totals_ *selv_partials_;
        char *selv_scratch_;
        self_totals_ selv_identity_;
        slots all;
        stored_body<Body> body;
    };
    struct self_checks_ : leaf<n, typename Parameters::checks>... {
        char end;
    };
    struct self_checked_arguments_ {
        self_arguments_ arguments;
        self_checks_ checks;
    };
    static constexpr int self_axes_ = axes;
    static constexpr bool self_reduces_ = sizeof(self_totals_) > 1,
                          self_scatters_ = (Parameters::scatters || ...);
    static constexpr int self_threads_ = SELV_TILE_THREADS_;

    template <size_t m, class T> SELV_INLINE leaf<m, T> &part(leaf<m, T> &it) {
        return it;
    }
    template <size_t m, class T> SELV_INLINE const leaf<m, T> &part(const leaf<m, T> &it) {
        return it;
    }
    template <size_t m, class Arguments> SELV_INLINE auto &slot(Arguments &given) {
        return part<m>(given.all).value;
    }

    template <class... Loaded>
    SELV_INLINE __attribute__((flatten)) void invoke(const Body &body, const selv_cursor_ &at,
                                                     Loaded &&...loaded) {
        if constexpr (axes == 1) body(at.i, loaded...);
        if constexpr (axes == 2) body(at.i, at.j, loaded...);
        if constexpr (axes == 3) body(at.i, at.j, at.k, loaded...);
        if constexpr (axes == 4) body(at.i, at.j, at.k, at.l, loaded...);
        if constexpr (axes == 5) body(at.i, at.j, at.k, at.l, at.m, loaded...);
        if constexpr (axes == 6) body(at.i, at.j, at.k, at.l, at.m, at.n, loaded...);
    }
    SELV_INLINE void self_once_(const self_arguments_ *given, SELV_UNUSED_ const self_checks_ *checks,
                                SELV_UNUSED_ self_totals_ *totals, SELV_UNUSED_ int32_t known, int64_t first,
                                SELV_CELLS_1_(i), const selv_team * /* team */) {
        const selv_cursor_ at = {first, i, SELV_ROW_INDICES_};
        invoke(given->body.get(), at,
               Parameters::template load<n>(slot<n>(*given), checks, part<n>(*totals), known, at)...);
    }

    template <size_t m, class Parameter>
    static void combine(SELV_UNUSED_ self_totals_ &to, SELV_UNUSED_ const self_totals_ &from) {
        if constexpr (!std::is_void_v<typename Parameter::total>)
            part<m>(to).value = Parameter{}(part<m>(to).value, part<m>(from).value);
    }
    SELV_HOST_(LAMBDA_, self, SELV_PACK_)

#ifdef SELV_GPU_COMPILER_
    template <size_t m, class Parameter>
    static __device__ __forceinline__ void leave_partial(SELV_UNUSED_ const self_totals_ &totals,
                                                         SELV_UNUSED_ const self_arguments_ &given,
                                                         SELV_UNUSED_ const selv_blocks_ &all) {
        if constexpr (!std::is_void_v<typename Parameter::total>)
            selv_leave_partial_(part<m>(totals).value, Parameter{}, self_threads_, all.again,
                                &part<m>(given.selv_partials_[blockIdx.x]).value);
    }
    template <size_t m, class Parameter>
    static __device__ __forceinline__ void
    finish(SELV_UNUSED_ const self_totals_ &totals, SELV_UNUSED_ const self_arguments_ &given,
           SELV_UNUSED_ const selv_blocks_ &all, SELV_UNUSED_ uint32_t *words) {
        if constexpr (!std::is_void_v<typename Parameter::total>)
            selv_finish_total_(part<m>(given.selv_identity_).value, Parameter{}, self_threads_, all,
                               &part<m>(*given.selv_partials_).value, sizeof totals, slot<m>(given),
                               reinterpret_cast<char *>(words) + offset_in(totals, part<m>(totals)));
    }
    SELV_BLOCK_(CELLS_, axes, self, SELV_PACK_)
    template <int layout, class Tiles>
    static int self_start_(void *stream, const selv_blocks_ *all, const void *given) {
        return selv_start_(reinterpret_cast<const void *>(run<Call, layout, Tiles>), stream, all, given);
    }
#endif

    template <size_t m, class Parameter> static selv_parameter_ describe(const self_checked_arguments_ &all) {
        const self_arguments_ &given = all.arguments;
        selv_parameter_ it = Parameter::describe();
        it.name = parameter_name(m);
        it.offset = offset_in(given, slot<m>(given));
        it.total_offset = offset_in(given.selv_identity_, part<m>(given.selv_identity_));
        it.checks_offset = offset_in(all, part<m>(all.checks));
        return it;
    }
    static const selv_kernel_ *kernel(const char *name, const self_checked_arguments_ &given) {
        static std::atomic<named_kernel *> names;
        static const selv_parameter_ table[] = {describe<n, Parameters>(given)..., {}};
        static const selv_kernel_ unnamed = {axes,
                                             SELV_CHECKED_,
                                             self_scatters_,
                                             SELV_NEEDS_AVX2_,
                                             self_threads_,
                                             {0, 0, 0},
                                             nullptr,
                                             table,
                                             sizeof...(n),
                                             sizeof given,
                                             sizeof(SELV_GPU_ARGUMENTS_(self)),
                                             offset_in(given, given.arguments.selv_identity_),
                                             sizeof(self_totals_),
                                             nullptr,
                                             self_combine_,
                                             SELV_HOST_TABLE_(self),
                                             SELV_COMPILED_FOR_,
                                             SELV_GPU_TABLE_(self)};
        return kernel_named(name, unnamed, names);
    }

    static void put(const Body &body, self_arguments_ &given) {
        std::memcpy(static_cast<void *>(&given.body), static_cast<const void *>(&body), sizeof body);
    }
    static const void *copy_body(void *arguments) noexcept try {
        auto &given = *static_cast<self_arguments_ *>(arguments);
        const Body *const copy = new Body(given.body.get());
        put(*copy, given);
        return copy;
    } catch (...) {
        return nullptr;
    }
    static void destroy_body(const void *copy) noexcept {
        delete static_cast<const Body *>(copy);
    }

    template <class... Arguments>
    static selv_status launch(const char *name, selv_stream *stream, const selv_range &range,
                              const Body &body, const Arguments &...arguments) {
        static const selv_closure_ops_ closure = {copy_body, destroy_body};
        alignas(self_checked_arguments_) unsigned char bytes[sizeof(self_checked_arguments_)] = {};
        auto &given = *reinterpret_cast<self_checked_arguments_ *>(bytes);
        put(body, given.arguments);
        const void *const objects[] = {Parameters::object(arguments)..., nullptr};
        const selv_call_ it = {kernel(name, given), stream, &range, objects, bytes};
        return std::is_trivially_copyable_v<Body> ? selv_launch_(&it) : selv_launch_closure_(&it, &closure);
    }
};

template <class Body, class... Arguments> struct call {
    template <class... Types, size_t... n, int axes = int{sizeof...(Types)} - int{sizeof...(n)}>
    static loop<call, Body, axes, std::index_sequence<n...>,
                parameter_for<std::tuple_element_t<axes + n, std::tuple<Types...>>, Arguments>...>
    loop_for(type_list<Types...> signature, std::index_sequence<n...> numbers);

    using type = decltype(loop_for(signature_of<Body>{}, std::index_sequence_for<Arguments...>{}));
    using all = typename type::SELV_GPU_ARGUMENTS_(self);
};

template <class Body, class... Types, class... Arguments>
selv_status launch(const char *name, selv_stream *stream, const selv_range &range, const Body &body,
                   type_list<Types...> /* signature */, const Arguments &...arguments) {
    constexpr int axes = int{sizeof...(Types)} - int{sizeof...(Arguments)};
    constexpr int indices = (0 + ... + std::is_integral_v<Types>);
    constexpr bool fits = axes >= 1 && axes <= SELV_MAX_AXES && axes == indices;
    static_assert(fits, "a loop's body takes 1 to 6 indices, and then a view or a reference for each "
                        "argument that follows it");
    static_assert(sizeof...(Arguments) <= SELV_MOST_PARAMETERS_, "a loop has at most 64 arguments");
    static_assert(alignof(Body) <= 16, "what a loop's body captures is aligned to at most 16 bytes");
    if constexpr (fits)
        return call<Body, Arguments...>::type::launch(name, stream, range, body, arguments...);
    return SELV_ERR_ARGUMENT;
}

} // namespace selv::detail

#endif
