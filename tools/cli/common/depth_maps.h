/* Which file of a folder is each photo's depth map. */
#ifndef DP_CLI_DEPTH_MAPS_H
#define DP_CLI_DEPTH_MAPS_H

#include "nets/depth_file.h"
#include "tools/cli/common/photos.h"

typedef struct {
    const char *place;
    cli_photos files;
    struct named_map *sorted; /* NULL where `place` is the one photo's file */
} cli_depth_maps;

/* `place` is a folder, or the one photo's file. Maps that lie among the photos are taken off that
 * list. Free `out` even after a failure. */
dp_status cli_depth_maps_list(const char *place, cli_photos *photos, cli_depth_maps *out,
                              dp_error *err);
void cli_depth_maps_free(cli_depth_maps *maps);

/* Loads the map of one of those photos. Their names agree but for extension, letter case, and the
 * words color, colour, rgb and depth. */
dp_status cli_depth_map_for(const cli_depth_maps *maps, const char *photo_path,
                            const dp_image *photo, dp_depth_map *out, dp_error *err);

/* That map's file; NULL if there is none, or no list. */
const char *cli_depth_map_path(const cli_depth_maps *maps, const char *photo_path);

#endif
