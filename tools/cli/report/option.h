/* --report FILE.html. docs/reports.md describes the pages. */
#ifndef DP_CLI_REPORT_OPTION_H
#define DP_CLI_REPORT_OPTION_H

#include <stdbool.h>

enum { OPTION_REPORT = 0x2000 };

/* clang-format off */
#define REPORT_OPTION {"report", required_argument, NULL, OPTION_REPORT}
/* clang-format on */
#define REPORT_HELP "  --report FILE.html writes one page to read, print or mail\n"

/* Takes `optarg`; false, after a message, unless it names an HTML file. */
bool cli_report_path(const char **path);

#endif
