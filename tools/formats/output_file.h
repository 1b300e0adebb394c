/*
 * A file that the user has named, which replaces an earlier one only once it is whole. A pipe, a
 * device or a symbolic link, such as /dev/stdout, is written in place. Each failure sets errno.
 */
#ifndef CSSIM_OUTPUT_FILE_H
#define CSSIM_OUTPUT_FILE_H

#include <stdbool.h>
#include <stdio.h>

struct output_file {
    FILE *stream;
    char *place;
    struct draft *draft; /* NULL where it is written in place */
};

struct output_file *output_file_open(const char *path);

/* Frees it. If any write has failed, the earlier file stays. */
bool output_file_close(struct output_file *file);

/* Frees it, and leaves the earlier file. */
void output_file_discard(struct output_file *file);

/* All of it in one step. */
bool output_file_put(const char *path, const char *text);

#endif
