/* NVRTC or hipRTC, whose calls are alike. It is loaded on first use, so that other programs do without it. */
#include "backend/declarations.h"
#include "backend/gpu.h"
#include "base/host.h"

#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

typedef struct program *program;

typedef struct getter {
    int (*size)(program from, size_t *bytes);
    int (*get)(program from, char *to);
} getter;

static struct {
    void *library;
    char problem[256];
    int (*create)(program *made, const char *source, const char *name, int count, const char *const *texts,
                  const char *const *names);
    int (*compile)(program source, int count, const char *const *options);
    int (*destroy)(program *old);
    const char *(*explain)(int error);
    getter log, binary, portable;
    int (*count_targets)(int *count);
    int (*list_targets)(int *targets);
} rtc;

#ifdef SELVI_WITH_HIP
#define PREFIX "hiprtc"
#define BINARY "Code"
#define MAJOR HIP_VERSION_MAJOR
#define OTHER_LIBRARY "libamdhip64.so.%d" /* before HIP 5.3 it was part of the runtime */
#else
#define PREFIX "nvrtc"
#define BINARY "CUBIN"
#define MAJOR (CUDART_VERSION / 1000)
#define OTHER_LIBRARY SELVI_GPU_LIBDIR "/libnvrtc.so.%d"
#endif

#define FIND(function, name) (*(void **)&(function) = dlsym(rtc.library, PREFIX name))

#ifdef SELVI_WITH_HIP
static void open_builtins(void) {
}
#else
/* NVRTC opens this library by its bare name, which fails unless the toolkit is on the loader's path or the
 * library is open already. */
static void open_builtins(void) {
    int (*version)(int *major, int *minor) = NULL;
    int major = 0, minor = 0;
    Dl_info found;
    if (!FIND(version, "Version") || version(&major, &minor) || !dladdr(*(void **)&version, &found)) return;
    const char *const name = strrchr(found.dli_fname, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*slibnvrtc-builtins.so.%d.%d",
             name ? (int)(name + 1 - found.dli_fname) : 0, found.dli_fname, major, minor);
    dlopen(path, RTLD_LAZY);
}
#endif

static void open_library(void) {
    char names[2][512];
    snprintf(names[0], sizeof names[0], "lib" PREFIX ".so.%d", MAJOR);
    snprintf(names[1], sizeof names[1], OTHER_LIBRARY, MAJOR);
    for (int n = 0; n < 2 && !rtc.library; n++) {
        rtc.library = dlopen(names[n], RTLD_LAZY);
        if (!rtc.library && !n) snprintf(rtc.problem, sizeof rtc.problem, "%s", dlerror());
    }
    if (!rtc.library) return;
    open_builtins();
    const bool whole = FIND(rtc.create, "CreateProgram") && FIND(rtc.compile, "CompileProgram") &&
                       FIND(rtc.destroy, "DestroyProgram") && FIND(rtc.explain, "GetErrorString") &&
                       FIND(rtc.log.size, "GetProgramLogSize") && FIND(rtc.log.get, "GetProgramLog") &&
                       FIND(rtc.binary.size, "Get" BINARY "Size") && FIND(rtc.binary.get, "Get" BINARY);
    FIND(rtc.portable.size, "GetPTXSize");
    FIND(rtc.portable.get, "GetPTX");
    FIND(rtc.count_targets, "GetNumSupportedArchs");
    FIND(rtc.list_targets, "GetSupportedArchs");
    if (whole) return;
    snprintf(rtc.problem, sizeof rtc.problem, "%s", dlerror());
    rtc.library = NULL;
}

#ifdef SELVI_WITH_HIP
static const char *const options[] = {"-std=c++17", "-O3", "-w"};
static const char host_variable[] = ""; /* hipRTC refuses its use in any case */

static const getter *choose_target(const char *target, char *option, size_t size) {
    snprintf(option, size, "--gpu-architecture=%s", target);
    return &rtc.binary;
}
#else
/* The second lets declarations for the host stand in a kernel's headers; the third leaves only errors in the
 * log. The second would also give the device a copy of each variable, so the last makes the use of one an
 * error. */
static const char *const options[] = {"-std=c++17", "-default-device", "-w", "--diag-error=1444"};
static const char host_variable[] = "[[deprecated(\"" SELVI_MUTABLE_VARIABLE "\")]] ";

/* For a card that is newer than the toolkit, the driver finishes the compilation. */
static const getter *choose_target(const char *target, char *option, size_t size) {
    enum { MOST_TARGETS = 256 };
    const int wanted = (int)strtol(target, NULL, 10);
    int known[MOST_TARGETS], count = 0, best = 0;
    if (rtc.count_targets(&count) || count > MOST_TARGETS || rtc.list_targets(known)) count = 0;
    for (int n = 0; n < count; n++) {
        if (known[n] <= wanted && known[n] > best) best = known[n];
    }
    const bool native = !best || best == wanted;
    snprintf(option, size, "-arch=%s_%d", native ? "sm" : "compute", native ? wanted : best);
    return native ? &rtc.binary : &rtc.portable;
}
#endif

static selv_status rtc_status(int error) {
    return error ? SELVI_FAIL(SELV_ERR_DEVICE, PREFIX ": %s", rtc.explain(error)) : SELV_OK;
}

/* With a final 0, which `size` does not count. */
static selv_status fetch(const getter *what, program from, selvi_binary *to) {
    selv_status status = rtc_status(what->size(from, &to->size));
    if (!status) status = SELVI_NEW(to->bytes, to->size + 1);
    return status || !to->size ? status : rtc_status(what->get(from, to->bytes));
}

/* The caller frees `*marked`, even if this fails. */
static selv_status mark_variables(const char *text, char **marked) {
    selvi_token *tokens = NULL;
    selvi_text copy;
    selv_status status = selvi_tokens_read(text, &tokens);
    if (!status && !(status = selvi_text_open(&copy))) {
        for (selvi_declaration it = {.last = tokens}; selvi_declaration_next(&it);) {
            if (selvi_is_mutable(&it)) it.first->prefix = host_variable;
        }
        const selvi_token *it = tokens;
        do selvi_token_write(copy.out, ++it);
        while (it->kind);
        status = selvi_text_close(&copy);
        *marked = copy.chars;
    }
    free(tokens);
    return status;
}

static selv_status create(const char *source, const selv_file_ *files, program *made) {
    size_t count = 0;
    while (files[count].name) count++;
    char **const texts = selvi_calloc(2 * count, sizeof(char *));
    selv_status status = texts ? SELV_OK : SELV_ERR_MEMORY;
    for (size_t n = 0; !status && n < count; n++) {
        status = mark_variables(files[n].text, &texts[n]);
        texts[count + n] = (char *)files[n].name;
    }
    const char *const *const all = (const char *const *)texts;
    if (!status) status = rtc_status(rtc.create(made, source, "selvage.cu", (int)count, all, all + count));
    for (size_t n = 0; texts && n < count; n++) free(texts[n]);
    free(texts);
    return status;
}

static selv_status report_failure(program failed, int error, char **log) {
    selvi_binary text = {0};
    const selv_status status = fetch(&rtc.log, failed, &text);
    *log = text.bytes;
    return status ? status : SELVI_FAIL(SELV_ERR_COMPILE, "%s\n%s", rtc.explain(error), text.bytes);
}

selv_status selvi_gpu_compile(SELV_UNUSED_ void *state, const char *target, const char *source,
                              const selv_file_ *files, selvi_binary *binary, char **log) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_library);
    if (!rtc.library)
        return SELVI_FAIL(SELV_ERR_UNAVAILABLE, "compiling at run time needs " PREFIX ": %s", rtc.problem);
    char for_target[2 * SELVI_TARGET_SIZE];
    const char *all[SELVI_LENGTH(options) + 1] = {for_target};
    memcpy(all + 1, options, sizeof options);
    const getter *const code = choose_target(target, for_target, sizeof for_target);
    program made = NULL;
    selv_status status = create(source, files, &made);
    if (status) return status;
    const int error = rtc.compile(made, (int)SELVI_LENGTH(all), all);
    status = error ? report_failure(made, error, log) : fetch(code, made, binary);
    rtc.destroy(&made);
    return status;
}
