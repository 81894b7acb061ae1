/* The C side of the tests. A program prints unnumbered results, which tap.sh numbers and labels. */
#ifndef T_SUPPORT_TAP_H
#define T_SUPPORT_TAP_H

#include <selvage.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#define T_NORETURN [[noreturn]]
#else
#define T_NORETURN _Noreturn
#endif

#define LENGTH(array) (sizeof(array) / sizeof(array)[0])

/* Fails the current test, which goes on. */
#define expect(condition) t_expect(condition, __FILE__, __LINE__, #condition)
/* The same unless the call gives this status, with a message that holds `words`. */
#define refused(call, status, words) t_refused(call, status, words, __FILE__, __LINE__)
/* Ends the program if the call fails. */
#define must(call) ((call) == SELV_OK ? (void)0 : t_bail(__FILE__, __LINE__, selv_error_message()))

bool t_expect(bool holds, const char *file, int line, const char *text);
void t_refused(selv_status got, selv_status wanted, const char *words, const char *file, int line);
T_NORETURN void t_bail(const char *file, int line, const char *message);

/* Under MPI these are collective, and a test passes only if it does on all ranks. */
void test(void (*body)(void), const char *sentence);
void test_if(bool possible, const char *otherwise, void (*body)(void), const char *sentence);
int done(void);

/* The context that SELV_BACKEND names, with its own stream. done() destroys it. */
extern selv_context *ctx;
extern selv_stream *stream;
extern selv_context_info ctx_info;
extern int rank, ranks;
void start(void);
/* What start_mpi() asks of MPI, and afterwards what it got. */
extern int threading;
void start_mpi(int *argc, char ***argv);
bool backend_is(const char *name);
/* Whether ranks can map each other's memory. */
bool has_peer(void);
/* An OpenCL device may have no pinned memory. The second then gives `otherwise`. */
bool has_pinned(void);
selv_space pinned_or(selv_space otherwise);
/* The space, or on such a device its own memory in the place of pinned. */
selv_space usable(selv_space space);
/* The neighbours in a ring of all ranks. */
int rank_above(void);
int rank_below(void);

void *t_calloc(size_t count, size_t size);
selv_allocator_info info_of(selv_allocator *allocator);
/* In any allocator, those for messages and plans included. */
bool has_live_blocks(selv_context *context);

/* A number from lo to hi, both included. */
int64_t draw(uint64_t *state, int64_t lo, int64_t hi);
uint64_t hash(uint64_t a, uint64_t b);

#ifdef __cplusplus
}
#endif
#endif
