/* What a timing depends on besides the model, as Linux tells it. */
#ifndef DP_MACHINE_H
#define DP_MACHINE_H

typedef struct {
    char cpu[128];        /* its name; on ARM, the board's, or else the architecture */
    char governor[128];   /* of that core's clock; empty if it has none, as in a virtual machine */
    const char *compiler; /* that built the library */
} dp_machine;

/* /proc and /sys are looked for under `root`, which is "" but in a test. */
dp_machine dp_machine_describe(const char *root, int core);

/* The most that this process has had in memory so far; 0 if that is not known. */
double dp_peak_resident_mb(void);

#endif
