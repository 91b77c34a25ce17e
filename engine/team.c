#include "engine/team.h"

#include <fenv.h>
#include <omp.h>
#include <sched.h>
#include <stdbool.h>

enum { SPINS_BEFORE_YIELDING = 2000 };

static void wait_a_little(int *spins)
{
    if (*spins >= SPINS_BEFORE_YIELDING) {
        sched_yield(); /* the thread that we wait for may need this core */
        return;
    }
    ++*spins;
#if defined __x86_64__
    __builtin_ia32_pause();
#elif defined __aarch64__
    __asm__ volatile("yield");
#endif
}

/* The owner takes from the front of a share and helpers from the back; -1 if it is empty. */
static int claim(_Atomic uint64_t *share, bool own)
{
    uint64_t range = atomic_load(share);
    while ((uint32_t)range < range >> 32)
        if (atomic_compare_exchange_weak(share, &range, own ? range + 1 : range - (1ull << 32)))
            return own ? (int)(uint32_t)range : (int)(range >> 32) - 1;
    return -1;
}

/* `task` and `work` are read only after a claim, when the leader cannot have moved on. */
static bool work_off(dp_team *team, int thread)
{
    int done = 0;
    for (int i = 0; i < team->threads; i++) {
        _Atomic uint64_t *share = &team->shares[(thread + i) % team->threads].range;
        for (int task; (task = claim(share, i == 0)) >= 0; done++)
            team->task(team->work, task, thread);
    }
    if (done)
        atomic_fetch_sub(&team->unfinished, done);
    return done > 0;
}

void dp_team_run(dp_team *team, dp_task *task, void *work, int count)
{
    if (count == 1 || team->threads == 1) {
        for (int i = 0; i < count; i++)
            task(work, i, 0);
        return;
    }
    team->task = task;
    team->work = work;
    atomic_store(&team->unfinished, count);
    for (int i = team->threads - 1; i >= 0; i--) {
        uint64_t first = (uint64_t)count * i / team->threads;
        uint64_t end = (uint64_t)count * (i + 1) / team->threads;
        atomic_store(&team->shares[i].range, first | end << 32);
    }
    work_off(team, 0);
    for (int spins = 0; atomic_load(&team->unfinished);)
        wait_a_little(&spins);
}

static void follow(dp_team *team, int thread)
{
    for (int spins = 0; !atomic_load(&team->dismissed);) {
        if (work_off(team, thread))
            spins = 0;
        else
            wait_a_little(&spins);
    }
}

void dp_team_gather(dp_team *team, void (*lead)(void *), void *argument)
{
    atomic_store(&team->dismissed, false);
#pragma omp parallel num_threads(team->threads)
    {
        fenv_t hosts;
        fegetenv(&hosts);
        fesetenv(FE_DFL_ENV);
        if (omp_get_thread_num() == 0) {
            lead(argument);
            atomic_store(&team->dismissed, true);
        } else {
            follow(team, omp_get_thread_num());
        }
        fesetenv(&hosts);
    }
}
