/* Which cores the threads take, on made-up machines, and how they share the work. */
#include "tests/unit.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "engine/base/numbers.h"
#include "engine/quota.h"
#include "engine/team.h"
#include "nets/bench/machine.h"

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): given, then expected */
    const char *name;
    int capacities[8], frequencies[8]; /* 0 for no such file */
    unsigned mask;                     /* 0 for all eight */
    int asked;
    const char *files[4][2];
    int threads;
    const char *cores;
    bool confined, uneven;
} machine;

#define RK3588 .capacities = {414, 414, 414, 414, 1024, 1024, 1024, 1024}
#define GROUPS "proc/self/cgroup"
#define CGROUP "sys/fs/cgroup/"

/* clang-format off */
static const machine MACHINES[] = {
    {"nothing known", .threads = 8, "0-7"},
    {"big and little", RK3588, .threads = 4, "4-7", true},
    {"fewer threads than big cores", RK3588, .asked = 1, .threads = 1, "4-7", true},
    {"more threads than big cores", RK3588, .asked = 6, .threads = 6, "0-7", false, true},
    {"only little cores allowed", RK3588, .mask = 0x0b, .threads = 3, "0-1,3"},
    {"some of each allowed", RK3588, .mask = 0xa3, .threads = 2, "5,7", true},
    {"one big core allowed", RK3588, .mask = 0x1f, .threads = 1, "4", true},
    {"three tiers", {284, 284, 284, 284, 780, 780, 780, 1024}, .threads = 4, "4-7", true, true},
    {"a slow middle tier", {160, 160, 160, 160, 498, 498, 1024, 1024}, .threads = 4, "4-7", true, true},
    {"a lone prime core", {700, 700, 700, 700, 700, 700, 700, 1024}, .threads = 8, "0-7", false, true},
    {"little cores with the faster clock", {592, 592, 1024, 1024, 1024, 1024},
     {2016, 2016, 1608, 1608, 1608, 1608}, 0x3f, .threads = 4, "2-5", true},
    {"tiers by clock alone", {1024, 1024, 1024, 1024, 1024, 1024},
     {1416, 1416, 1416, 1416, 1800, 1800}, 0x3f, .threads = 2, "4-5", true},
    {"one design, binned", .frequencies = {5881, 4800, 5200, 5600, 5000, 5881, 5400, 5700},
     .threads = 8, "0-7"},
    {"a core of unknown speed", {0, 414, 1024, 1024}, .mask = 0x0f, .threads = 4, "0-3"},
    {"version 2, bound from above", RK3588,
     .files = {{GROUPS, "0::/a/b\n"}, {CGROUP "a/b/cpu.max", "max 100000\n"},
               {CGROUP "a/cpu.max", "250000 100000\n"}}, 3, "4-7", true},
    {"version 2, in a container",
     .files = {{GROUPS, "0::/\n"}, {CGROUP "cpu.max", "20000 100000\n"}}, 1, "0-7"},
    {"version 2, threads asked for", .asked = 3,
     .files = {{GROUPS, "0::/\n"}, {CGROUP "cpu.max", "20000 100000\n"}}, 3, "0-7"},
    {"version 1, in a container",
     .files = {{GROUPS, "3:cpuset:/\n2:cpu,cpuacct:/docker/1\n0::/\n"},
               {CGROUP "cpu/cpu.cfs_quota_us", "100000\n"},
               {CGROUP "cpu/cpu.cfs_period_us", "50000\n"}}, 2, "0-7"},
    {"version 1, another group's quota",
     .files = {{GROUPS, "3:cpuset:/a\n2:cpu:/\nrubbish\n"}, {CGROUP "cpu/cpu.cfs_quota_us", "-1\n"},
               {CGROUP "cpu/a/cpu.cfs_quota_us", "1000\n"},
               {CGROUP "cpu/a/cpu.cfs_period_us", "1000\n"}}, 8, "0-7"},
};
/* clang-format on */

static void write_file(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static void write_speed(const char *root, int core, const char *leaf, int speed)
{
    char name[96], text[16];
    snprintf(name, sizeof name, "sys/devices/system/cpu/cpu%d/%s", core, leaf);
    snprintf(text, sizeof text, "%d\n", speed);
    if (speed)
        write_file(root, name, text);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void chooses_cores(void **state)
{
    const machine *m = *state;
    char root[] = "/tmp/decapod-cores-XXXXXX";
    assert_non_null(mkdtemp(root));
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    for (int core = 0; core < 8; core++) {
        if (!m->mask || m->mask >> core & 1)
            CPU_SET(core, &allowed);
        write_speed(root, core, "cpu_capacity", m->capacities[core]);
        write_speed(root, core, "cpufreq/cpuinfo_max_freq", m->frequencies[core] * 1000);
    }
    for (int i = 0; i < DP_COUNT(m->files) && m->files[i][0]; i++)
        write_file(root, m->files[i][0], m->files[i][1]);
    dp_cores cores = dp_cores_choose_under(root, &allowed, m->asked);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    dp_threads described = dp_cores_describe(&cores);
    assert_int_equal(described.count, m->threads);
    assert_string_equal(described.cores, m->cores);
    assert_int_equal(cores.confined, m->confined);
    assert_int_equal(cores.uneven, m->uneven);
}

static void names_the_cpu_and_its_governor(void **state)
{
    (void)state;
    char root[] = "/tmp/decapod-cores-XXXXXX";
    assert_non_null(mkdtemp(root));
    dp_machine bare = dp_machine_describe(root, 4);
    write_file(root, "proc/cpuinfo", "model\t\t: 1\nmodel name\t: A CPU\nmodel name\t: another\n");
    write_file(root, "sys/devices/system/cpu/cpu4/cpufreq/scaling_governor", "ondemand\n");
    dp_machine desktop = dp_machine_describe(root, 4);
    write_file(root, "proc/device-tree/model", "A board");
    dp_machine board = dp_machine_describe(root, 0);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    assert_true(*bare.cpu && !*bare.governor && !*board.governor);
    assert_string_equal(desktop.cpu, "A CPU");
    assert_string_equal(desktop.governor, "ondemand");
    assert_string_equal(board.cpu, "A board");
}

static void keeps_to_the_tightest_memory_limit(void **state)
{
    (void)state;
    char root[] = "/tmp/decapod-cores-XXXXXX";
    assert_non_null(mkdtemp(root));
    write_file(root, GROUPS, "4:memory:/job\n0::/a/b\n");
    write_file(root, CGROUP "a/b/memory.max", "max\n");
    write_file(root, CGROUP "a/memory.max", "9000000\n");
    write_file(root, CGROUP "memory/memory.limit_in_bytes", "9223372036854771712\n");
    assert_int_equal(dp_memory_quota(root), 9000000);
    write_file(root, CGROUP "memory/job/memory.limit_in_bytes", "7000000\n");
    assert_int_equal(dp_memory_quota(root), 7000000);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

enum { TASKS = 40 };

typedef struct {
    dp_team team;
    dp_task *task;
    atomic_int done, on_follower, most_cores;
} trial;

static void lead(void *argument)
{
    trial *t = argument;
    dp_team_run(&t->team, t->task, t, TASKS);
}

static void run(trial *t, dp_cores cores, dp_task *task)
{
    *t = (trial){.team.cores = cores, .task = task};
    dp_team_gather(&t->team, lead, t);
    assert_int_equal(t->done, TASKS);
}

static int cores_allowed(cpu_set_t *set)
{
    sched_getaffinity(0, sizeof *set, set);
    return CPU_COUNT(set);
}

static void count_cores(void *work, int task, int thread)
{
    (void)task, (void)thread;
    trial *t = work;
    cpu_set_t set;
    for (int most = t->most_cores, own = cores_allowed(&set); most < own;)
        atomic_compare_exchange_weak(&t->most_cores, &most, own);
    t->done++;
}

static void threads_stay_on_their_cores_or_do_without(void **state)
{
    (void)state;
    static trial t;
    cpu_set_t before, after;
    int all = cores_allowed(&before);
    dp_cores cores = {.threads = 2, .confined = true};
    CPU_SET(sched_getcpu(), &cores.set);
    run(&t, cores, count_cores);
    assert_int_equal(t.most_cores, 1);
    cores_allowed(&after);
    assert_true(CPU_EQUAL(&before, &after));

    CPU_ZERO(&cores.set); /* the kernel refuses cores that do not exist */
    CPU_SET(CPU_SETSIZE - 1, &cores.set);
    CPU_SET(CPU_SETSIZE - 2, &cores.set);
    run(&t, cores, count_cores);
    assert_int_equal(t.most_cores, all);
}

static void the_default_follows_the_mask(void **state)
{
    (void)state;
    cpu_set_t before, one = {{0}};
    cores_allowed(&before);
    int core = sched_getcpu();
    CPU_SET(core, &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    dp_threads threads = dp_threads_for(0);
    sched_setaffinity(0, sizeof before, &before);
    assert_int_equal(threads.count, 1);
    assert_int_equal(strtol(threads.cores, NULL, 10), core);
}

/* The follower stalls in its first task until the leader has done every other. */
static void stall_follower(void *work, int task, int thread)
{
    (void)task;
    trial *t = work;
    t->on_follower += thread != 0;
    for (int naps = 0; naps < 10000 && (thread ? t->done < TASKS - 1 : !t->on_follower); naps++)
        usleep(1000);
    t->done++;
}

static void others_take_a_stalled_threads_share(void **state)
{
    (void)state;
    static trial t;
    run(&t, (dp_cores){.threads = 2}, stall_follower);
    assert_int_equal(t.on_follower, 1);
}

static void nap(void *argument)
{
    clock_t start = clock();
    usleep(300000);
    *(double *)argument = (double)(clock() - start) / CLOCKS_PER_SEC;
}

static void followers_sleep_while_the_leader_is_away(void **state)
{
    (void)state;
    static dp_team team = {.cores.threads = 3};
    double cpu_seconds;
    dp_team_gather(&team, nap, &cpu_seconds);
    assert_true(cpu_seconds < 0.05);
}

int main(void)
{
    enum { OTHERS = 6 };
    struct CMUnitTest tests[OTHERS + DP_COUNT(MACHINES)] = {
        cmocka_unit_test(threads_stay_on_their_cores_or_do_without),
        cmocka_unit_test(the_default_follows_the_mask),
        cmocka_unit_test(names_the_cpu_and_its_governor),
        cmocka_unit_test(keeps_to_the_tightest_memory_limit),
        cmocka_unit_test(others_take_a_stalled_threads_share),
        cmocka_unit_test(followers_sleep_while_the_leader_is_away),
    };
    for (int i = 0; i < DP_COUNT(MACHINES); i++)
        tests[OTHERS + i] = (struct CMUnitTest){MACHINES[i].name, chooses_cores,
                                                .initial_state = (void *)&MACHINES[i]};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
