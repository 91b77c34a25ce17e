/* How every fallible call reports: a status, and a sentence that names the culprit. */
#ifndef DP_STATUS_H
#define DP_STATUS_H

typedef enum {
    DP_OK,
    DP_BAD_ARGUMENT, /* the call itself asks for something impossible */
    DP_BAD_FILE,     /* a file is unreadable, damaged or past a limit */
    DP_BAD_DATA,     /* well-formed input that cannot be used */
    DP_NO_MEMORY,
} dp_status;

typedef struct {
    char message[512];
} dp_error;

#endif
