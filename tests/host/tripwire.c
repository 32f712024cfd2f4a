// Preloaded into a program, this ends it with status 70 if JACK's process callback allocates,
// locks, prints or touches a file. What CUDA does inside a launch is let through.
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <jack/jack.h>
#include <stddef.h>
#include <sys/syscall.h>

// The functions below are declared here alone, with a signature that serves them all.
typedef long Word;
typedef Word Function(Word, Word, Word, Word, Word, Word);
long syscall(long number, ...);
char *strstr(const char *, const char *);
size_t strlen(const char *);

static thread_local bool watching __attribute__((tls_model("initial-exec")));

static void text_print(const char *text) { syscall(SYS_write, 2, text, strlen(text)); }

static void tripwire_check(const char *function, void *caller) {
    if (!watching)
        return;
    watching = false;
    Dl_info place = {};
    dladdr(caller, &place);
    // The loader allocates a thread's variables for CUDA's modules at the thread's first launch.
    if (!strstr(place.dli_fname, "libcu") && !strstr(place.dli_fname, "libtacet-cuda") &&
        !strstr(place.dli_fname, "ld-linux")) {
        const char *parts[] = {"tripwire: the audio callback called ", function, " from ",
                               place.dli_fname, "\n"};
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
            text_print(parts[i]);
        syscall(SYS_exit_group, 70);
    }
}

// A call that is let through may make others in its turn.
#define WATCH_AS(name, find)                                                                       \
    Function watched_##name __asm__(#name);                                                        \
    Word watched_##name(Word a, Word b, Word c, Word d, Word e, Word f) {                          \
        static Function *real;                                                                     \
        bool was = watching;                                                                       \
        tripwire_check(#name, __builtin_return_address(0));                                        \
        real = real ? real : (Function *)(find);                                                   \
        Word result = real(a, b, c, d, e, f);                                                      \
        watching = was;                                                                            \
        return result;                                                                             \
    }
#define WATCH(name) WATCH_AS(name, dlsym(RTLD_NEXT, #name))
// dlsym itself allocates, so the allocator is reached by glibc's other names for it.
#define WATCH_ALLOCATOR(name)                                                                      \
    Function __libc_##name;                                                                        \
    WATCH_AS(name, __libc_##name)

WATCH_ALLOCATOR(malloc)
WATCH_ALLOCATOR(calloc)
WATCH_ALLOCATOR(realloc)
WATCH_ALLOCATOR(memalign)
WATCH_ALLOCATOR(free)
WATCH(posix_memalign)
WATCH(aligned_alloc)
WATCH(mmap)
WATCH(mmap64)
WATCH(pthread_mutex_lock)
WATCH(pthread_rwlock_rdlock)
WATCH(pthread_rwlock_wrlock)
WATCH(pthread_cond_wait)
WATCH(pthread_join)
WATCH(sem_wait)
WATCH(nanosleep)
WATCH(open)
WATCH(open64)
WATCH(fopen)
WATCH(fopen64)
WATCH(read)
WATCH(write)
WATCH(fwrite)
WATCH(fputs)
WATCH(puts)
WATCH(fflush)
WATCH(vasprintf) // `say` and every error go through this

static JackProcessCallback process; // the same for every client of a program

static int process_watch(jack_nframes_t frames, void *context) {
    static bool announced;
    if (!announced)
        text_print("tripwire: watching\n");
    announced = watching = true;
    int status = process(frames, context);
    watching = false;
    return status;
}

int jack_set_process_callback(jack_client_t *client, JackProcessCallback callback, void *context) {
    typeof(jack_set_process_callback) *real = dlsym(RTLD_NEXT, "jack_set_process_callback");
    process = callback;
    return real(client, process_watch, context);
}
