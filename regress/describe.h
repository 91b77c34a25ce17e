/* A fitted model in words. */
#ifndef DP_DESCRIBE_H
#define DP_DESCRIBE_H

#include <stddef.h>

#include "regress/fit_file.h"
#include "regress/train.h"

/* Such as "power: 0.031 * length^3.02; interval +-8.1%". */
void dp_describe(const dp_fit *fit, const dp_kind_model *model, const dp_recipe *recipe, char *text,
                 size_t size);

#endif
