#include "support/own_files.h"

#include <glib.h>

char *own_file(const char *name)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *relative = g_build_filename("..", CSSIM_OWN_FOLDER, name, NULL);

    return g_canonicalize_filename(relative, program);
}
