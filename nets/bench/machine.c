#include "nets/bench/machine.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#ifdef __clang__
#define COMPILER __VERSION__
#else
#define COMPILER "gcc " __VERSION__
#endif

/* What follows `key` and its colon, on the first line that starts with it. */
static bool read_entry(const char *root, const char *name, const char *key, char *out, size_t size)
{
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s%s", root, name);
    FILE *file = fopen(line, "re");
    if (!file)
        return false;
    bool found = false;
    while (!found && fgets(line, sizeof line, file))
        found = strncmp(line, key, strlen(key)) == 0;
    fclose(file);
    if (found) {
        const char *value = line + strlen(key) + strspn(line + strlen(key), ": \t");
        snprintf(out, size, "%.*s", (int)strcspn(value, "\n"), value);
    }
    return found;
}

dp_machine dp_machine_describe(const char *root, int core)
{
    dp_machine machine = {.compiler = COMPILER};
    struct utsname system;
    if (!read_entry(root, "/proc/device-tree/model", "", machine.cpu, sizeof machine.cpu) &&
        !read_entry(root, "/proc/cpuinfo", "model name", machine.cpu, sizeof machine.cpu) &&
        uname(&system) == 0)
        snprintf(machine.cpu, sizeof machine.cpu, "%s", system.machine);
    char name[96];
    snprintf(name, sizeof name, "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_governor", core);
    read_entry(root, name, "", machine.governor, sizeof machine.governor);
    return machine;
}

/* getrusage would count the memory of the process that started this one. */
double dp_peak_resident_mb(void)
{
    char kib[32] = "";
    read_entry("", "/proc/self/status", "VmHWM", kib, sizeof kib);
    return (double)strtoll(kib, NULL, 10) * 1024 / 1e6;
}
