/* A kernel's parameters: their table, and the part that each kind has in each place where they are listed. */
#ifndef SELVAGE_DETAIL_PARAMETERS_H
#define SELVAGE_DETAIL_PARAMETERS_H

#include <selvage/record.h>
#include <selvage/scatter.h>
#include <selvage/view.h>

#ifndef SELV_OWN_BUILD_
#pragma GCC system_header
#endif

/* The first three reductions have the values of their selv_op. */
enum {
    SELV_ACCESS_VALUE_,
    SELV_ACCESS_SUM_,
    SELV_ACCESS_MIN_,
    SELV_ACCESS_MAX_,
    SELV_ACCESS_CUSTOM_,
    SELV_ACCESS_SUMS_,
    SELV_ACCESS_SCRATCH_,
    SELV_ACCESS_CONSTANT_,
    SELV_ACCESS_IN_,
    SELV_ACCESS_OUT_,
    SELV_ACCESS_INOUT_,
    SELV_ACCESS_SCATTER_,
    SELV_ACCESS_NESTED_,
    SELV_ACCESS_JAGGED_IN_,
    SELV_ACCESS_JAGGED_INOUT_,
    SELV_ACCESS_LEVEL_ = 256 /* added for each level of nesting */
};

typedef struct selv_parameter_ {
    const char *name;
    int access, depth;
    size_t offset; /* in the struct of arguments */
    size_t size;   /* of a value, a result, or an element of scratch memory */
    const selv_record *record;
    int is_pointer;
    selv_type type,
        total_type;       /* of a result, and of its partial ones; SELV_TYPE_RECORD for the program's own */
    size_t total_offset;  /* in the struct of totals */
    size_t checks_offset; /* of an array's selv_view_checks_, from the start of the arguments */
} selv_parameter_;

typedef struct selv_jagged_argument_ {
    selv_view_map_ map;
    selv_rows_view rows;
} selv_jagged_argument_;

typedef struct selv_scratch_argument_ {
    int64_t count, offset;
} selv_scratch_argument_;

/*
 * A parameter is the tuple (kind, access, a, b, type, name), in which `a` and `b` are:
 *
 * - for an array, its qualifier and its record. Its `type` is the end of the name of its view.
 * - for a reduction, its operator and its identity.
 * - for an array of sums or scratch memory, nothing and the count.
 *
 * SELV_PARTS_(FORMAL_, kernel, ...) gives SELV_ARRAY_FORMAL_(kernel, access, a, b, type, name) for an array,
 * and so on. The parts are:
 *
 * TYPES_      declarations before the kernel
 * FORMAL_     the launcher's parameter
 * ROW_        the rest of its selv_parameter_
 * STORE_      puts a value into the arguments
 * MEMBER_     its member of the arguments
 * CHECKS_     its member of the checks, which follow the arguments
 * TOTAL_      its member of the totals
 * LOAD_       makes what the body gets, and TAKE_ declares that
 * SHORTEN_    keeps a run within one of its tiles
 * TILING_     adds what selv_tiling_() says of it to a mask
 * ENTER_BOX_  replaces its view with that of one of many boxes
 * REDUCE_     hands a reduction's parts to the macro `kernel`, and is empty for other kinds
 */
#define SELV_PARTS_(part, kernel, ...) SELV_MAP_(SELV_OPEN_PART_, part, kernel, __VA_ARGS__)
#define SELV_OPEN_PART_(part, kernel, tuple) SELV_CALL_(SELV_PART_, part, kernel, SELV_OPEN_ tuple)
#define SELV_PART_(part, kernel, kind, ...) SELV_##kind##part(kernel, __VA_ARGS__)
#define SELV_NOTHING_(...)

/* These are alike for all kinds. */
#define SELV_PASS_(kernel, kind, access, a, b, type, name) , name
#define SELV_SCATTERS_(kernel, kind, access, a, b, type, name) || (access) == SELV_ACCESS_SCATTER_
#define SELV_ENTRY_(kernel, kind, access, a, b, type, name) SELV_##kind##OBJECT_(name),
#define SELV_ROW_(kernel, kind, access, a, b, type, name)                 \
    {#name, (access) % SELV_ACCESS_LEVEL_, (access) / SELV_ACCESS_LEVEL_, \
     offsetof(kernel##_arguments_, name), SELV_##kind##ROW_(kernel, access, a, b, type, name)},

#define SELV_TYPE_OF_(type)                                                                         \
    (selv_type)((type)0.5 > 0 ? SELV_TYPE_F32 + (sizeof(type) > 4)                                  \
                              : ((type)-1 > 0 ? SELV_TYPE_U8 : SELV_TYPE_I8) + (sizeof(type) > 1) + \
                                    (sizeof(type) > 2) + (sizeof(type) > 4))
#define SELV_NO_TYPES_ SELV_TYPE_RECORD, SELV_TYPE_RECORD

/* The type of a reduction's partial results, which for a sum of floats is double; and whether a type is a
 * pointer. */
#ifdef __cplusplus
template <class T, bool sum> struct selv_partial_ { typedef T type; };
template <> struct selv_partial_<float, true> { typedef double type; };
template <class T> struct selv_is_pointer_ { static constexpr int value = 0; };
template <class T> struct selv_is_pointer_<T *> { static constexpr int value = 1; };
#define SELV_PARTIAL_(access, T) decltype(selv_partial_<T, access == SELV_ACCESS_SUM_>::type())
#define SELV_IS_POINTER_(type) selv_is_pointer_<type>::value
template <class T> struct selv_unqualified_ { typedef T type; };
template <class T> struct selv_unqualified_<const T> { typedef T type; };
#define SELV_UNQUALIFIED_(T) selv_unqualified_<T>::type
#define SELV_SET_(member)
#else
#define SELV_UNQUALIFIED_(T) __typeof__((void)0, *(T *)0)
#define SELV_PARTIAL_(access, T)                                                                           \
    __typeof__(__builtin_choose_expr(access == SELV_ACCESS_SUM_ && __builtin_types_compatible_p(T, float), \
                                     0.0, (T)0))
#define SELV_IS_POINTER_(type) (__builtin_classify_type(*(type *)0) == 5)
#define SELV_SET_(member) .member =
#endif

/* At run time the library defines this function, which puts in the constants of the argument at an offset. */
#ifdef SELV_RUN_TIME_
#define SELV_FIX_(kernel, name, to) selv_fix_(offsetof(kernel##_arguments_, name), to);
#else
#define SELV_FIX_(kernel, name, to)
#endif
#define SELV_CONSTANTS_(kernel, name, map)                                         \
    int32_t name##_constants_[] = {selv_known_, selv_arguments_->map.record_size}; \
    SELV_FIX_(kernel, name, name##_constants_)
#define SELV_KNOWN_VIEW_(name, map)                           \
    SELV_SET_(view)                                           \
    selv_view_known_(SELV_COPY_OF_MAP_(selv_arguments_->map), \
                     SELV_CHECKS_(selv_known_) ? &selv_checks_->name : NULL, name##_constants_)
#define SELV_ROW_INDICES_ selv_j_, selv_k_, selv_l_, selv_m_, selv_n_
#define SELV_NO_CURSOR_ 0, 0, 0, 0, 0, 0, 0
#define SELV_CURSOR_ SELV_SET_(cursor_){selv_first_, selv_i_, SELV_ROW_INDICES_}, NULL, NULL

/* The checks that follow a kernel's arguments, and the type that a GPU is passed. */
#define SELV_CHECKS_AFTER_(kernel, arguments) \
    (&((const kernel##_checked_arguments_ *)(const void *)(arguments))->checks)
#ifdef SELV_CHECK_BOUNDS
#define SELV_GPU_ARGUMENTS_(kernel) kernel##_checked_arguments_
#else
#define SELV_GPU_ARGUMENTS_(kernel) kernel##_arguments_
#endif

#define SELV_ARRAY_TYPES_(kernel, access, qualifier, record, type, name) \
    SELV_NAME_VIEW_(record, type, kernel##_view_of_##name##_)
#define SELV_ARRAY_FORMAL_(kernel, access, qualifier, record, type, name) , qualifier selv_array *name
#define SELV_ARRAY_OBJECT_(name) name
#define SELV_ARRAY_ROW_(kernel, access, qualifier, record, type, name) \
    0, SELV_FIND_RECORD_(record), 0, SELV_NO_TYPES_, 0, offsetof(kernel##_checked_arguments_, checks.name)
#define SELV_ARRAY_STORE_ SELV_NOTHING_
#define SELV_ARRAY_MEMBER_(kernel, access, qualifier, record, type, name) selv_view_map_ name;
#define SELV_ARRAY_CHECKS_(kernel, access, qualifier, record, type, name) selv_view_checks_ name;
#define SELV_ARRAY_TOTAL_ SELV_NOTHING_
#define SELV_ARRAY_LOAD_(kernel, access, qualifier, record, type, name) \
    SELV_CONSTANTS_(kernel, name, name)                                 \
    const kernel##_view_of_##name##_ name = {SELV_KNOWN_VIEW_(name, name), SELV_CURSOR_};
#define SELV_ARRAY_TAKE_(kernel, access, qualifier, record, type, name) \
    , SELV_UNUSED_ kernel##_view_of_##name##_ name
#define SELV_ARRAY_SHORTEN_(kernel, access, qualifier, record, type, name) \
    selv_run_ = selv_run_in_tile_(&selv_copy_.name, selv_first_, SELV_ROW_INDICES_, selv_run_);
#define SELV_ARRAY_TILING_(kernel, access, qualifier, record, type, name) | selv_tiling_(&selv_copy_.name)
#define SELV_ARRAY_ENTER_BOX_(kernel, access, qualifier, record, type, name) \
    selv_enter_box_(&selv_copy_.name, selv_own_.box);
#define SELV_ARRAY_REDUCE_ SELV_NOTHING_

#define SELV_SCATTER_TYPES_ SELV_ARRAY_TYPES_
#define SELV_SCATTER_FORMAL_ SELV_ARRAY_FORMAL_
#define SELV_SCATTER_OBJECT_ SELV_ARRAY_OBJECT_
#define SELV_SCATTER_ROW_ SELV_ARRAY_ROW_
#define SELV_SCATTER_STORE_ SELV_NOTHING_
#define SELV_SCATTER_MEMBER_ SELV_ARRAY_MEMBER_
#define SELV_SCATTER_CHECKS_ SELV_ARRAY_CHECKS_
#define SELV_SCATTER_TOTAL_ SELV_NOTHING_
#define SELV_SCATTER_LOAD_(kernel, access, qualifier, record, type, name) \
    SELV_CONSTANTS_(kernel, name, name)                                   \
    const kernel##_view_of_##name##_ name = {                             \
        SELV_SET_(needs_SELV_SCATTER_){SELV_KNOWN_VIEW_(name, name), SELV_CURSOR_}};
#define SELV_SCATTER_TAKE_ SELV_ARRAY_TAKE_
#define SELV_SCATTER_SHORTEN_ SELV_ARRAY_SHORTEN_
#define SELV_SCATTER_TILING_ SELV_ARRAY_TILING_
#define SELV_SCATTER_ENTER_BOX_ SELV_ARRAY_ENTER_BOX_
#define SELV_SCATTER_REDUCE_ SELV_NOTHING_

#define SELV_JAGGED_TYPES_ SELV_ARRAY_TYPES_
#define SELV_JAGGED_FORMAL_(kernel, access, qualifier, record, type, name) , qualifier selv_jagged *name
#define SELV_JAGGED_OBJECT_ SELV_ARRAY_OBJECT_
#define SELV_JAGGED_ROW_ SELV_ARRAY_ROW_
#define SELV_JAGGED_STORE_ SELV_NOTHING_
#define SELV_JAGGED_MEMBER_(kernel, access, qualifier, record, type, name) selv_jagged_argument_ name;
#define SELV_JAGGED_CHECKS_ SELV_ARRAY_CHECKS_
#define SELV_JAGGED_TOTAL_ SELV_NOTHING_
#define SELV_JAGGED_LOAD_(kernel, access, qualifier, record, type, name)       \
    SELV_CONSTANTS_(kernel, name, name.map)                                    \
    const kernel##_view_of_##name##_ name = {SELV_KNOWN_VIEW_(name, name.map), \
                                             SELV_SET_(rows) selv_arguments_->name.rows, SELV_CURSOR_};
#define SELV_JAGGED_TAKE_ SELV_ARRAY_TAKE_
#define SELV_JAGGED_SHORTEN_(kernel, access, qualifier, record, type, name) \
    SELV_ARRAY_SHORTEN_(kernel, access, qualifier, record, type, name.map)
#define SELV_JAGGED_TILING_(kernel, access, qualifier, record, type, name) \
    | selv_tiling_(&selv_copy_.name.map)
#define SELV_JAGGED_ENTER_BOX_ SELV_NOTHING_
#define SELV_JAGGED_REDUCE_ SELV_NOTHING_

#define SELV_VALUE_TYPES_ SELV_NOTHING_
#define SELV_VALUE_FORMAL_(kernel, access, a, b, type, name) , type name
#define SELV_VALUE_OBJECT_(name) NULL
#define SELV_VALUE_ROW_(kernel, access, a, b, type, name) \
    sizeof(type), NULL, SELV_IS_POINTER_(type), SELV_NO_TYPES_, 0, 0
#define SELV_VALUE_STORE_(kernel, access, a, b, type, name) selv_arguments_.arguments.name = name;
#define SELV_VALUE_MEMBER_(kernel, access, a, b, type, name) SELV_UNQUALIFIED_(type) name;
#define SELV_VALUE_CHECKS_ SELV_NOTHING_
#define SELV_VALUE_TOTAL_ SELV_NOTHING_
#define SELV_VALUE_LOAD_(kernel, access, a, b, type, name) \
    SELV_UNQUALIFIED_(type) name = selv_arguments_->name;  \
    SELV_FIX_(kernel, name, &name)
#define SELV_VALUE_TAKE_(kernel, access, a, b, type, name) , SELV_UNUSED_ type name
#define SELV_VALUE_SHORTEN_ SELV_NOTHING_
#define SELV_VALUE_TILING_ SELV_NOTHING_
#define SELV_VALUE_ENTER_BOX_ SELV_NOTHING_
#define SELV_VALUE_REDUCE_ SELV_NOTHING_

/* A sum, a minimum or a maximum, whose identity the library sets. Its argument is the place of the result, or
 * NULL if the host takes that. A body that sums floats gets a float for its own index alone, which is then
 * added to the double. */
#define SELV_NUMBER_TYPES_(kernel, access, combine, start, type, name) \
    SELV_STATIC_ASSERT_(sizeof(type) <= 8, "the reduction " #name " is wider than 64 bits");
#define SELV_NUMBER_FORMAL_(kernel, access, combine, start, type, name) , type *name
#define SELV_NUMBER_OBJECT_ SELV_ARRAY_OBJECT_
#define SELV_NUMBER_ROW_(kernel, access, combine, start, type, name)                        \
    sizeof(type), NULL, 0, SELV_TYPE_OF_(type), SELV_TYPE_OF_(SELV_PARTIAL_(access, type)), \
        offsetof(kernel##_totals_, name), 0
#define SELV_NUMBER_STORE_ SELV_NOTHING_
#define SELV_NUMBER_MEMBER_(kernel, access, combine, start, type, name) type *name;
#define SELV_NUMBER_CHECKS_ SELV_NOTHING_
#define SELV_NUMBER_TOTAL_(kernel, access, combine, start, type, name) SELV_PARTIAL_(access, type) name;
#define SELV_WIDENED_(type, name) (sizeof selv_own_totals_->name > sizeof(type))
#define SELV_NUMBER_LOAD_(kernel, access, combine, start, type, name) \
    type name##_term_ = 0;                                            \
    type *const name = SELV_WIDENED_(type, name) ? &name##_term_ : (type *)(void *)&selv_own_totals_->name;
#define SELV_NUMBER_TAKE_(kernel, access, combine, start, type, name) , SELV_UNUSED_ type *const name
#define SELV_NUMBER_SHORTEN_ SELV_NOTHING_
#define SELV_NUMBER_TILING_ SELV_NOTHING_
#define SELV_NUMBER_ENTER_BOX_ SELV_NOTHING_
#define SELV_NUMBER_REDUCE_(use, access, combine, start, type, name) \
    use##NUMBER_(SELV_PARTIAL_(access, type), combine, type, name)

/* A reduction with an operator and an identity of its own. */
#define SELV_CUSTOM_TYPES_(kernel, access, combine, start, type, name) \
    SELV_STATIC_ASSERT_(sizeof(type) <= 256, "the reduction " #name " has more than 256 bytes");
#define SELV_CUSTOM_FORMAL_ SELV_NUMBER_FORMAL_
#define SELV_CUSTOM_OBJECT_ SELV_ARRAY_OBJECT_
#define SELV_CUSTOM_ROW_(kernel, access, combine, start, type, name) \
    sizeof(type), NULL, 0, SELV_NO_TYPES_, offsetof(kernel##_totals_, name), 0
#define SELV_CUSTOM_STORE_(kernel, access, combine, start, type, name) \
    selv_arguments_.arguments.selv_identity_.name = (start);
#define SELV_CUSTOM_MEMBER_ SELV_NUMBER_MEMBER_
#define SELV_CUSTOM_CHECKS_ SELV_NOTHING_
#define SELV_CUSTOM_TOTAL_(kernel, access, combine, start, type, name) type name;
#define SELV_CUSTOM_LOAD_(kernel, access, combine, start, type, name) \
    type *const name = &selv_own_totals_->name;
#define SELV_CUSTOM_TAKE_ SELV_NUMBER_TAKE_
#define SELV_CUSTOM_SHORTEN_ SELV_NOTHING_
#define SELV_CUSTOM_TILING_ SELV_NOTHING_
#define SELV_CUSTOM_ENTER_BOX_ SELV_NOTHING_
#define SELV_CUSTOM_REDUCE_(use, access, combine, start, type, name) use##CUSTOM_(type, combine, type, name)

/* Its total only marks the kernel as one with reductions. */
#define SELV_SUMS_TYPES_ SELV_NUMBER_TYPES_
#define SELV_SUMS_FORMAL_ SELV_NUMBER_FORMAL_
#define SELV_SUMS_OBJECT_ SELV_ARRAY_OBJECT_
#define SELV_SUMS_ROW_(kernel, access, a, number, type, name) \
    sizeof(type), NULL, 0, SELV_TYPE_OF_(type), SELV_TYPE_OF_(type), 0, 0
#define SELV_SUMS_STORE_(kernel, access, a, number, type, name) \
    selv_arguments_.arguments.name.count_ = (int64_t)(number);
#define SELV_SUMS_MEMBER_(kernel, access, a, number, type, name) selv_sums name;
#define SELV_SUMS_CHECKS_ SELV_NOTHING_
#define SELV_SUMS_TOTAL_(kernel, access, a, number, type, name) char name;
#define SELV_SUMS_LOAD_(kernel, access, a, number, type, name) \
    const selv_sums name = selv_own_sums_(selv_arguments_->name, (type)0.5 > 0);
#define SELV_SUMS_TAKE_(kernel, access, a, number, type, name) , SELV_UNUSED_ selv_sums name
#define SELV_SUMS_SHORTEN_ SELV_NOTHING_
#define SELV_SUMS_TILING_ SELV_NOTHING_
#define SELV_SUMS_ENTER_BOX_ SELV_NOTHING_
#define SELV_SUMS_REDUCE_ SELV_NOTHING_

#define SELV_SCRATCH_TYPES_ SELV_NOTHING_
#define SELV_SCRATCH_FORMAL_ SELV_NOTHING_
#define SELV_SCRATCH_OBJECT_ SELV_VALUE_OBJECT_
#define SELV_SCRATCH_ROW_(kernel, access, a, number, type, name) sizeof(type), NULL, 0, SELV_NO_TYPES_, 0, 0
#define SELV_SCRATCH_STORE_(kernel, access, a, number, type, name) \
    selv_arguments_.arguments.name.count = (int64_t)(number);
#define SELV_SCRATCH_MEMBER_(kernel, access, a, number, type, name) selv_scratch_argument_ name;
#define SELV_SCRATCH_CHECKS_ SELV_NOTHING_
#define SELV_SCRATCH_TOTAL_ SELV_NOTHING_
#define SELV_SCRATCH_LOAD_(kernel, access, a, number, type, name)                                      \
    SELV_STATIC_ASSERT_(kernel##_has_teams_, "only a team kernel can have the scratch memory " #name); \
    type *const name = (type *)(void *)(selv_team_->scratch_ + selv_arguments_->name.offset);
#define SELV_SCRATCH_TAKE_(kernel, access, a, number, type, name) , SELV_UNUSED_ type *name
#define SELV_SCRATCH_SHORTEN_ SELV_NOTHING_
#define SELV_SCRATCH_TILING_ SELV_NOTHING_
#define SELV_SCRATCH_ENTER_BOX_ SELV_NOTHING_
#define SELV_SCRATCH_REDUCE_ SELV_NOTHING_

/* The arguments of the launcher, which has none for scratch memory. */
#define SELV_FORWARD_(kernel, kind, access, a, b, type, name) \
    SELV_SECOND_(SELV_HIDDEN_##kind, SELV_PASS_)(kernel, kind, access, a, b, type, name)
#define SELV_HIDDEN_SCRATCH_ ~, SELV_NOTHING_

#endif
