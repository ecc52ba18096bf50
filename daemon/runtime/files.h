#pragma once

#include "common/base/fault.h"

/* Makes the folder and its parents, private to the owner. */
bool files_make_folder(const char *path, fault *why);

/* Refuses a file that anyone may write. NULL passes, and so does a file that is not there, which
 * its reader reports. */
bool files_check_protected(const char *path, fault *why);

/* Locks PATH + SUFFIX for as long as the returned descriptor is open. -1 if another daemon has it,
 * with a message that calls it `what`. */
int files_lock(const char *path, const char *suffix, const char *what, fault *why);
