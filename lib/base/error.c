#include "base/error.h"

#include <stdio.h>
#include <string.h>

static _Thread_local struct {
    char cause[SELVI_CAUSE_SIZE];
    char message[SELVI_CAUSE_SIZE + 128];
} last;

void selvi_set_cause_v(const char *format, va_list arguments) {
    char cause[SELVI_CAUSE_SIZE];
    vsnprintf(cause, sizeof cause, format, arguments);
    memcpy(last.cause, cause, strlen(cause) + 1);
}

void selvi_set_cause(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    selvi_set_cause_v(format, arguments);
    va_end(arguments);
}

const char *selvi_cause(void) {
    return last.cause;
}

selvi_failure selvi_failure_of(selv_status status) {
    selvi_failure failure = {status, ""};
    if (status) memcpy(failure.cause, last.cause, strlen(last.cause));
    return failure;
}

selv_status selvi_failure_raise(const selvi_failure *failure) {
    return failure->status ? SELVI_FAIL(failure->status, "%s", failure->cause) : SELV_OK;
}

void selvi_set_call(const char *call) {
    snprintf(last.message, sizeof last.message, "%.120s: %s", call, last.cause);
}

const char *selv_error_message(void) {
    return last.message;
}

const char *selv_status_name(selv_status status) {
    switch (status) {
    case SELV_OK: return "SELV_OK";
    case SELV_ERR_ARGUMENT: return "SELV_ERR_ARGUMENT";
    case SELV_ERR_STATE: return "SELV_ERR_STATE";
    case SELV_ERR_MEMORY: return "SELV_ERR_MEMORY";
    case SELV_ERR_OVERFLOW: return "SELV_ERR_OVERFLOW";
    case SELV_ERR_MISMATCH: return "SELV_ERR_MISMATCH";
    case SELV_ERR_UNAVAILABLE: return "SELV_ERR_UNAVAILABLE";
    case SELV_ERR_SETTING: return "SELV_ERR_SETTING";
    case SELV_ERR_DEVICE: return "SELV_ERR_DEVICE";
    case SELV_ERR_MPI: return "SELV_ERR_MPI";
    case SELV_ERR_PEER: return "SELV_ERR_PEER";
    case SELV_ERR_BOUNDS: return "SELV_ERR_BOUNDS";
    case SELV_ERR_COMPILE: return "SELV_ERR_COMPILE";
    case SELV_ERR_TIMEOUT: return "SELV_ERR_TIMEOUT";
    case SELV_ERR_FILE: return "SELV_ERR_FILE";
    case SELV_ERR_FORMAT: return "SELV_ERR_FORMAT";
    }
    return "(not a status)";
}

#define TEXT(x) #x
#define DOTTED(a, b, c) TEXT(a) "." TEXT(b) "." TEXT(c)

const char *selv_version(void) {
    return DOTTED(SELV_VERSION_MAJOR, SELV_VERSION_MINOR, SELV_VERSION_PATCH);
}

const char *selv_build_summary(void) {
    return SELVI_BUILD_SUMMARY;
}
