/* Between parallel regions, libgomp's threads spin for milliseconds before they sleep. That burns a
 * core between frames, and beside a busy process it keeps our other threads from theirs. Only the
 * environment can shorten it, so libgomp is linked into the program and this runs before it. */
#include <stdlib.h>

__attribute__((constructor(101))) static void spin_briefly(void)
{
    if (!getenv("OMP_WAIT_POLICY"))
        setenv("GOMP_SPINCOUNT", "2000", 0);
}
