/* Seeded random graphs with odd shapes: one family for each kernel, and whole networks. */
#ifndef DP_TESTS_CASES_H
#define DP_TESTS_CASES_H

#include "engine/base/random.h"
#include "engine/op.h"

enum { MAX_CASE_NODES = 64 };

typedef struct {
    dp_graph graph;
    dp_tensor shapes[MAX_CASE_NODES];
    float *values[MAX_CASE_NODES]; /* an input's, or a node's weights and biases */
    dp_random random;
} test_case;

typedef struct {
    const char *name;
    dp_kernel_id kernel; /* the one that it is there to test */
    void (*build)(test_case *);
} case_family;

extern const case_family FAMILIES[];
extern const int FAMILY_COUNT;

/* All outputs get `demand`. Aborts if the graph is refused. */
test_case *case_create(const case_family *family, int seed, dp_demand demand);
void case_free(test_case *test);

#endif
