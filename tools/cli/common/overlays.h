/* The folder that `measure --overlay` fills. */
#ifndef DP_CLI_OVERLAYS_H
#define DP_CLI_OVERLAYS_H

#include <jansson.h>

#include "nets/decapod.h"
#include "tools/cli/common/photos.h"

typedef struct {
    json_t *paths; /* one for each photo */
} cli_overlays;

dp_status cli_make_overlay_folder(const char *folder, dp_error *err);

/* Makes the folder and names the overlays by their photos' paths, from where those part: tank/a.jpg
 * gets tank-a.overlay.jpg, and tank/a.png tank-a-2.overlay.jpg. Free them even after a failure. */
dp_status cli_overlays_open(const char *folder, const cli_photos *photos, cli_overlays *out,
                            dp_error *err);
void cli_overlays_free(cli_overlays *overlays);

/* NULL if they are not open. */
const char *cli_overlay_path(const cli_overlays *overlays, int index);

/* Draws on the frame's photo. One from a camera gets its time and number in its name. */
dp_status cli_overlay_save(const cli_overlays *overlays, int index, dp_frame *frame,
                           const dp_animals *animals, const dp_row_layout *layout, dp_error *err);

#endif
