/* The units in which intervals are written. */
#pragma once

#include "base/buffer.h"

#define MONTHS_FAULT "months and years have no fixed length; they can only move or bucket a time"

enum { DAY_SECONDS = 86400 };

/* The seconds in "hour", "days" and the like; minus the months in a longer unit; 0 if no unit. */
double time_unit_seconds(struct span word);
