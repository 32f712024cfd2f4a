// The fibers of one block, and their barriers.
//
// A warp runs on until all its lanes stand at a block barrier, and launches take lanes, warps and
// blocks now forwards and now backwards, so that a missing barrier shows.
#include "tests/gpu/emulator/threads.h"

#include "common/base/base.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

// The odd stack size spreads the tops of the stacks over the cache's sets.
constexpr int WARP = 32;
constexpr int MAX_THREADS = 1024;
constexpr int STACK_BYTES = (256 << 10) + 320;

Index3 threadIdx, blockIdx, blockDim, gridDim;
void *block_shared;

#ifdef __x86_64__
// swapcontext makes a system call, which would be most of a kernel's time.
typedef void *Context; // its stack pointer
void context_switch(Context *from, Context *to);
__asm__(".pushsection .text\n.local context_switch\ncontext_switch:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov (%rsi), %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n.popsection");

static void context_make(Context *context, char *stack, void (*start)()) {
    void **top = (void **)(stack + STACK_BYTES);
    top[-2] = (void *)start;
    *context = top - 8;
}
#else
#include <ucontext.h>
typedef ucontext_t Context;
#define context_switch swapcontext

static void context_make(Context *context, char *stack, void (*start)()) {
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(context, start, 0);
}
#endif

typedef struct {
    uint32_t alive, runnable, meeting; // a bit per lane
    uint32_t masks[WARP];
    uint64_t offers[WARP];
    Meeting met;
} Warp;

static struct {
    const EmulatedKernel *kernel;
    const void *arguments;
    int warp_count, thread, made;
    bool backwards;
    Tally counting, counted;
    Warp warps[MAX_THREADS / WARP];
    Index3 indices[MAX_THREADS];
    Context host, fibers[MAX_THREADS];
} block;

void emulator_abort(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("emulated GPU: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (block.kernel)
        fprintf(stderr, " in %s, block (%u, %u, %u), thread (%u, %u)", block.kernel->name,
                blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y);
    fputc('\n', stderr);
    abort();
}

// Lets go every group of lanes that has fully met.
static void warp_release(Warp *warp) {
    for (uint32_t left = warp->meeting; left;) {
        uint32_t mask = warp->masks[__builtin_ctz(left)], group = 0;
        for (int lane = 0; lane < WARP; lane++)
            group |= (uint32_t)(warp->masks[lane] == mask) << lane;
        group &= left;
        left &= ~group;
        if (group == (mask & warp->alive))
            warp->runnable |= group;
    }
    if (!warp->runnable)
        emulator_abort("not all lanes of a mask reach the same shuffle, vote or __syncwarp");
    warp->meeting &= ~warp->runnable;
    memcpy(warp->met.values, warp->offers, sizeof warp->offers);
    for (int lane = 0; lane < WARP; lane++)
        warp->met.lanes[lane] = warp->masks[lane] & warp->runnable;
}

// Opens the block's barrier; false if every thread has ended.
static bool block_release() {
    uint32_t alive = 0;
    for (int i = 0; i < block.warp_count; i++)
        alive |= block.warps[i].runnable = block.warps[i].alive;
    block.counted = block.counting;
    block.counting = (Tally){};
    return alive;
}

static int first_warp() { return block.backwards ? block.warp_count - 1 : 0; }

// Passes on to the next thread that can run, or back to the host after the last.
static void fiber_yield(Context *from, int index) {
    for (;;) {
        Warp *warp = &block.warps[index];
        if (!warp->runnable && warp->meeting)
            warp_release(warp);
        if (warp->runnable) {
            int lane = block.backwards ? 31 - __builtin_clz(warp->runnable)
                                       : __builtin_ctz(warp->runnable);
            warp->runnable &= ~(1U << lane);
            block.thread = index * WARP + lane;
            threadIdx = block.indices[block.thread];
            context_switch(from, &block.fibers[block.thread]);
            return;
        }
        index += block.backwards ? -1 : 1;
        if (index < 0 || index == block.warp_count) {
            if (!block_release()) {
                context_switch(from, &block.host);
                return;
            }
            index = first_warp();
        }
    }
}

static void thread_yield() { fiber_yield(&block.fibers[block.thread], block.thread / WARP); }

static void fiber_main() {
    for (;;) {
        block.kernel->run(block.arguments);
        block.warps[block.thread / WARP].alive &= ~(1U << block.thread % WARP);
        thread_yield();
    }
}

Tally block_barrier(bool vote) {
    block.counting.arrived++;
    block.counting.agreed += vote;
    thread_yield();
    return block.counted;
}

const Meeting *warp_meet(uint32_t mask, uint64_t value) {
    Warp *warp = &block.warps[block.thread / WARP];
    int lane = block.thread % WARP;
    if (!(mask >> lane & 1))
        emulator_abort("a lane is not in its own mask %08x", mask);
    warp->masks[lane] = mask;
    warp->offers[lane] = value;
    warp->meeting |= 1U << lane;
    thread_yield();
    return &warp->met;
}

uint32_t warp_alive() { return block.warps[block.thread / WARP].alive; }

static void fibers_prepare(int threads) {
    static char *stacks;
    if (!stacks)
        stacks = mmap(nullptr, (size_t)MAX_THREADS * STACK_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stacks == MAP_FAILED)
        emulator_abort("no memory for the threads' stacks");
    for (; block.made < threads; block.made++)
        context_make(&block.fibers[block.made], stacks + (size_t)block.made * STACK_BYTES,
                     fiber_main);
    for (int i = 0; i < threads; i++)
        block.indices[i] = (Index3){i % blockDim.x, i / blockDim.x, 0};
    block.warp_count = CEIL_DIV(threads, WARP);
}

void grid_run(const EmulatedKernel *kernel, Index3 grid, Index3 shape, size_t shared,
              const void *arguments) {
    int threads = (int)(shape.x * shape.y);
    gridDim = grid;
    blockDim = shape;
    fibers_prepare(threads);
    if (posix_memalign(&block_shared, 16, shared))
        emulator_abort("no shared memory");
    block.kernel = kernel;
    block.arguments = arguments;
    static uint32_t order = 1; // a fixed sequence that no loop of launches keeps step with
    order = order * 1664525 + 1013904223;
    block.backwards = order >> 31;

    uint64_t count = (uint64_t)grid.x * grid.y * grid.z;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t at = block.backwards ? count - 1 - i : i;
        blockIdx = (Index3){at % grid.x, at / grid.x % grid.y, at / grid.x / grid.y};
        memset(block_shared, 0xff, shared); // NaN
        for (int w = 0; w < block.warp_count; w++)
            block.warps[w].alive = threads - w * WARP >= WARP ? ~0U : (1U << threads % WARP) - 1;
        block_release();
        fiber_yield(&block.host, first_warp());
    }
    block.kernel = nullptr;
    free(block_shared);
}
