#include "tools/cli/batch/shard.h"

#include <stdlib.h>
#include <string.h>

#include "engine/base/hash.h"
#include "regress/text.h"
#include "tools/cli/cli.h"

enum { MOST_SHARDS = 1000000 };

bool cli_shard_read(const char *text, cli_shard *out)
{
    char *end;
    long number = strtol(text, &end, 10), count = *end == '/' ? strtol(end + 1, &end, 10) : 0;
    *out = (cli_shard){(int)number, (int)count};
    return (!*end && number >= 1 && number <= count && count <= MOST_SHARDS) ||
           !cli_refuse("--shard takes I/N, as in 3/8, with I from 1 to N and N up to %d, not '%s'",
                       MOST_SHARDS, text);
}

static bool has(cli_shard shard, const char *name, const char *end)
{
    uint64_t hash = 0;
    for (; name < end; name++)
        hash = dp_hash(&(char){dp_name_letter(*name)}, 1, hash);
    return !shard.count || (int)(hash % (uint64_t)shard.count) == shard.number - 1;
}

bool cli_shard_has_photo(cli_shard shard, const char *name)
{
    const char *dot = strrchr(name, '.');
    return has(shard, name, dot ? dot : strchr(name, '\0'));
}

bool cli_shard_has_group(cli_shard shard, const char *name)
{
    return has(shard, name, strchr(name, '\0'));
}
