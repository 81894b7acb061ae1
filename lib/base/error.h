/* The per-thread message. The cause is written where it is known; the public call adds its name. */
#ifndef SELVI_BASE_ERROR_H
#define SELVI_BASE_ERROR_H

#include <selvage/base.h>

#include <stdarg.h>

enum { SELVI_CAUSE_SIZE = 768 };

/* Its arguments may include selvi_cause(). */
void selvi_set_cause(const char *format, ...) __attribute__((format(printf, 1, 2)));
void selvi_set_cause_v(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));
const char *selvi_cause(void);
void selvi_set_call(const char *call);

/* A status with its cause, to be reported later, or by another thread or rank. */
typedef struct selvi_failure {
    selv_status status;
    char cause[SELVI_CAUSE_SIZE];
} selvi_failure;

/* Takes this thread's cause, unless the status is SELV_OK. */
selvi_failure selvi_failure_of(selv_status status);

/* Makes the cause this thread's again, and gives the status. */
selv_status selvi_failure_raise(const selvi_failure *failure);

/* A macro, so that readers and analysers see which status comes out. */
#define SELVI_FAIL(status, ...) (selvi_set_cause(__VA_ARGS__), (selv_status)(status))
#define SELVI_INVALID(...) SELVI_FAIL(SELV_ERR_ARGUMENT, __VA_ARGS__)

/* Fails if the argument is NULL, naming it. */
#define SELVI_GIVEN(argument) ((argument) ? SELV_OK : SELVI_INVALID("%s is NULL", #argument))

static inline selv_status selvi_name_call(const char *call, selv_status status) {
    if (status) selvi_set_call(call);
    return status;
}

/* What every public function returns through. */
#define SELVI_RESULT(status) selvi_name_call(__func__, status)

#endif
