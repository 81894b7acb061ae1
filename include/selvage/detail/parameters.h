/* A kernel's parameters: their table, and the part that each kind has in each place where they are listed. */
#ifndef SELVAGE_DETAIL_PARAMETERS_H
#define SELVAGE_DETAIL_PARAMETERS_H

#include <selvage/detail/each.h>
#include <selvage/record.h>
#include <selvage/view.h>

/* The reductions have the values of their selv_op. */
enum {
    SELV_ACCESS_VALUE_,
    SELV_ACCESS_SUM_,
    SELV_ACCESS_MIN_,
    SELV_ACCESS_MAX_,
    SELV_ACCESS_CONSTANT_,
    SELV_ACCESS_IN_,
    SELV_ACCESS_OUT_,
    SELV_ACCESS_INOUT_,
    SELV_ACCESS_NESTED_,
    SELV_ACCESS_JAGGED_IN_,
    SELV_ACCESS_JAGGED_INOUT_,
    SELV_ACCESS_LEVEL_ = 256 /* added for each level of nesting */
};

typedef struct selv_parameter_ {
    const char *name;
    int access, depth;
    const selv_record *record;
    selv_type type, result_type; /* of a reduction's partial results, and of its last */
    int is_pointer;
    size_t offset, size; /* in the struct of arguments, or for a reduction in that of totals */
} selv_parameter_;

typedef struct selv_jagged_argument_ {
    selv_view view;
    selv_rows_view rows;
} selv_jagged_argument_;

#define SELV_PART_(part, kind, ...) SELV_##kind##part(__VA_ARGS__)
#define SELV_ROW_(kernel, kind, access, qualifier, record, type, name)    \
    {#name, (access) % SELV_ACCESS_LEVEL_, (access) / SELV_ACCESS_LEVEL_, \
     SELV_##kind##ROW_(kernel, access, record, type, name)},

#define SELV_TYPE_OF_(type)                                                                         \
    (selv_type)((type)0.5 > 0 ? SELV_TYPE_F32 + (sizeof(type) > 4)                                  \
                              : ((type)-1 > 0 ? SELV_TYPE_U8 : SELV_TYPE_I8) + (sizeof(type) > 1) + \
                                    (sizeof(type) > 2) + (sizeof(type) > 4))
#define SELV_CURSOR_ {selv_first_, selv_i_, selv_j_, selv_k_}, NULL, NULL

/* The type of a reduction's partial results, which for a sum of floats is double; and whether a type is a
 * pointer. */
#ifdef __cplusplus
template <class T, bool sum> struct selv_partial_ { typedef T type; };
template <> struct selv_partial_<float, true> { typedef double type; };
template <class T> struct selv_is_pointer_ { static constexpr int value = 0; };
template <class T> struct selv_is_pointer_<T *> { static constexpr int value = 1; };
#define SELV_PARTIAL_(access, T) selv_partial_<T, access == SELV_ACCESS_SUM_>::type
#define SELV_IS_POINTER_(type) selv_is_pointer_<type>::value
#else
#define SELV_PARTIAL_(access, T)                                                                           \
    __typeof__(__builtin_choose_expr(access == SELV_ACCESS_SUM_ && __builtin_types_compatible_p(T, float), \
                                     0.0, (T)0))
#define SELV_IS_POINTER_(type) (__builtin_classify_type(*(type *)0) == 5)
#endif

/* At run time the library defines this template, which puts in the constants of the argument at an offset. */
#ifdef SELV_RUN_TIME_
#define SELV_FIX_(name, to) selv_fix_<offsetof(selv_all_arguments_, name)>(to);
#else
#define SELV_FIX_(name, to)
#endif
#define SELV_CONSTANTS_(name, view)                                                 \
    int32_t name##_constants_[] = {selv_known_, selv_arguments_->view.record_size}; \
    SELV_FIX_(name, name##_constants_)

#define SELV_ARRAY_FORMAL_(access, qualifier, record, type, name) , qualifier selv_array *name
#define SELV_ARRAY_ENTRY_(access, qualifier, record, type, name) name,
#define SELV_ARRAY_MEMBER_(access, qualifier, record, type, name) selv_view name;
#define SELV_ARRAY_TOTAL_(...)
#define SELV_ARRAY_STORE_(...)
#define SELV_ARRAY_LOAD_(access, qualifier, record, type, name) \
    SELV_CONSTANTS_(name, name)                                 \
    const type name = {selv_view_known_(selv_arguments_->name, name##_constants_), SELV_CURSOR_};
#define SELV_ARRAY_TAKE_(access, qualifier, record, type, name) , SELV_UNUSED_ type name
#define SELV_ARRAY_PASS_(access, qualifier, record, type, name) , name
#define SELV_ARRAY_SHORTEN_(access, qualifier, record, type, name) \
    selv_run_ = selv_run_in_tile_(&selv_copy_.name, selv_first_, selv_j_, selv_k_, selv_run_);
#define SELV_ARRAY_ENTER_BOX_(access, qualifier, record, type, name) \
    selv_enter_box_(selv_copy_.name, selv_own_.box);
#define SELV_ARRAY_FOLD_(...)
#define SELV_ARRAY_FINISH_(...)
#define SELV_ARRAY_ADD_(...)
#define SELV_ARRAY_ROW_(kernel, access, record, type, name)                                       \
    &record##_record, SELV_TYPE_RECORD, SELV_TYPE_RECORD, 0, offsetof(kernel##_arguments_, name), \
        sizeof(selv_view)

#define SELV_JAGGED_FORMAL_(access, qualifier, record, type, name) , qualifier selv_jagged *name
#define SELV_JAGGED_ENTRY_ SELV_ARRAY_ENTRY_
#define SELV_JAGGED_MEMBER_(access, qualifier, record, type, name) selv_jagged_argument_ name;
#define SELV_JAGGED_TOTAL_(...)
#define SELV_JAGGED_STORE_(...)
#define SELV_JAGGED_LOAD_(access, qualifier, record, type, name)                        \
    SELV_CONSTANTS_(name, name.view)                                                    \
    const type name = {selv_view_known_(selv_arguments_->name.view, name##_constants_), \
                       selv_arguments_->name.rows, SELV_CURSOR_};
#define SELV_JAGGED_TAKE_ SELV_ARRAY_TAKE_
#define SELV_JAGGED_PASS_ SELV_ARRAY_PASS_
#define SELV_JAGGED_SHORTEN_(access, qualifier, record, type, name) \
    SELV_ARRAY_SHORTEN_(access, qualifier, record, type, name.view)
#define SELV_JAGGED_ENTER_BOX_(...)
#define SELV_JAGGED_FOLD_(...)
#define SELV_JAGGED_FINISH_(...)
#define SELV_JAGGED_ADD_(...)
#define SELV_JAGGED_ROW_ SELV_ARRAY_ROW_

#define SELV_VALUE_FORMAL_(access, qualifier, record, type, name) , type name
#define SELV_VALUE_ENTRY_(...) NULL,
#define SELV_VALUE_MEMBER_(access, qualifier, record, type, name) type name;
#define SELV_VALUE_TOTAL_(...)
#define SELV_VALUE_STORE_(access, qualifier, record, type, name) selv_arguments_.name = name;
#define SELV_VALUE_LOAD_(access, qualifier, record, type, name) \
    type name = selv_arguments_->name;                          \
    SELV_FIX_(name, &name)
#define SELV_VALUE_TAKE_ SELV_ARRAY_TAKE_
#define SELV_VALUE_PASS_ SELV_ARRAY_PASS_
#define SELV_VALUE_SHORTEN_(...)
#define SELV_VALUE_ENTER_BOX_(...)
#define SELV_VALUE_FOLD_(...)
#define SELV_VALUE_FINISH_(...)
#define SELV_VALUE_ADD_(...)
#define SELV_VALUE_ROW_(kernel, access, record, type, name)                                                \
    NULL, SELV_TYPE_RECORD, SELV_TYPE_RECORD, SELV_IS_POINTER_(type), offsetof(kernel##_arguments_, name), \
        sizeof(type)

#define SELV_TOTAL_FORMAL_(access, qualifier, record, type, name) , type *name
#define SELV_TOTAL_ENTRY_ SELV_ARRAY_ENTRY_
#define SELV_TOTAL_MEMBER_(...)
#define SELV_TOTAL_TOTAL_(access, qualifier, record, type, name) \
    SELV_PARTIAL_(access, type) name;                            \
    SELV_STATIC_ASSERT_(sizeof(type) <= 8, "the reduction " #name " is wider than 64 bits");
#define SELV_TOTAL_STORE_(...)
/* A body that sums floats gets a float for its own index alone, which is then added to the double. */
#define SELV_WIDENED_(type, name) (sizeof selv_totals_->name > sizeof(type))
#define SELV_TOTAL_LOAD_(access, qualifier, record, type, name) \
    type name##_term_ = 0;                                      \
    type *const name = SELV_WIDENED_(type, name) ? &name##_term_ : (type *)(void *)&selv_totals_->name;
#define SELV_TOTAL_ADD_(access, qualifier, record, type, name) \
    if (SELV_WIDENED_(type, name))                             \
        selv_totals_->name =                                   \
            (SELV_PARTIAL_(access, type))(selv_totals_->name + (SELV_PARTIAL_(access, type))name##_term_);
#define SELV_TOTAL_TAKE_(access, qualifier, record, type, name) , SELV_UNUSED_ type *name
#define SELV_TOTAL_PASS_ SELV_ARRAY_PASS_
#define SELV_TOTAL_SHORTEN_(...)
#define SELV_TOTAL_ENTER_BOX_(...)
#define SELV_TOTAL_FOLD_(access, qualifier, record, type, name)           \
    selv_fold_block_((selv_op)access, selv_totals_.name, selv_all_.again, \
                     &selv_given_.selv_partials_[blockIdx.x].name);
#define SELV_TOTAL_FINISH_(access, qualifier, record, type, name)                                          \
    selv_fold_blocks_((selv_op)access, selv_given_.selv_identity_.name, &selv_given_.selv_partials_->name, \
                      sizeof selv_totals_, &selv_results_.totals.name);
#define SELV_TOTAL_ROW_(kernel, access, record, type, name)                   \
    NULL, SELV_TYPE_OF_(SELV_PARTIAL_(access, type)), SELV_TYPE_OF_(type), 0, \
        offsetof(kernel##_totals_, name), sizeof(SELV_PARTIAL_(access, type))

#endif
