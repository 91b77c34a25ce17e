/* glibc reserves 64 MB of addresses for each thread's own heap, as long as any are to be had. Under
 * `ulimit -v` that leaves none for the photos and stacks that come later, so there all share one.
 */
#include <malloc.h>
#include <sys/resource.h>

#ifdef M_ARENA_MAX
__attribute__((constructor)) static void share_a_heap_if_addresses_are_scarce(void)
{
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
}
#endif
