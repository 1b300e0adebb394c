/* Lets a `struct NAME *` that has a NAME_free function be declared with AUTO(NAME). */
#ifndef CSSIM_CLEANUP_H
#define CSSIM_CLEANUP_H

#include <glib.h>

#define DEFINE_AUTO(name)                                    \
    static inline void name##_cleanup(struct name **pointer) \
    {                                                        \
        if (*pointer) {                                      \
            name##_free(*pointer);                           \
        }                                                    \
    }

#define AUTO(name) __attribute__((cleanup(name##_cleanup))) struct name *

#endif
