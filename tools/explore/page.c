#include "explore/page.h"

#include <string.h>

#define OPENING "<!DOCTYPE html><!-- cssim report -->\n"
#define LIBRARY_FILE "/usr/share/javascript/chart.js/chart.min.js"
#define LICENCE_FILE "/usr/share/doc/libjs-chart.js/copyright"

#define EMBED(name, file)                                                                \
    __asm__(".pushsection .rodata\n" #name ":\n"                                         \
            ".incbin \"" CSSIM_SOURCE_FOLDER "/tools/explore/page/" file "\"\n.byte 0\n" \
            ".global " #name "\n.hidden " #name "\n.popsection");                        \
    extern const char name[]

EMBED(page_style, "report.css");
EMBED(page_parts, "parts.js");
EMBED(page_script, "report.js");

char *page_load_library(GError **error)
{
    g_autofree char *library = NULL;
    g_autofree char *licence = NULL;

    if (!g_file_get_contents(LIBRARY_FILE, &library, NULL, error) ||
        !g_file_get_contents(LICENCE_FILE, &licence, NULL, error)) {
        g_prefix_error(error, "the report needs the package libjs-chart.js: ");
        return NULL;
    }
    g_autofree char *notice = g_markup_escape_text(licence, -1);
    return g_strdup_printf(
        "<footer><details><summary>The charts are drawn by Chart.js, under this "
        "licence</summary><pre>%s</pre></details></footer>\n<script>%s</script>\n",
        notice, library);
}

bool page_may_replace(const char *path, GError **error)
{
    g_autoptr(GMappedFile) file =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_mapped_file_new(path, false, NULL) : NULL;
    size_t size = file ? g_mapped_file_get_length(file) : 0;

    return !g_file_test(path, G_FILE_TEST_EXISTS) || (file && size == 0) ||
           (size > strlen(OPENING) &&
            !memcmp(g_mapped_file_get_contents(file), OPENING, strlen(OPENING))) ||
           fail(error, "%s is there already, and is no report; give another -o", path);
}

bool page_write(const char *path, const char *library, json_object *data, GError **error)
{
    g_autoptr(GString) json =
        g_string_new(json_object_to_json_string_ext(data, JSON_C_TO_STRING_PLAIN));

    /* With no '<' in it, no name can end the element that holds the data. */
    g_string_replace(json, "<", "\\u003c", 0);
    g_autofree char *page = g_strdup_printf(
        OPENING "<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
                "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
                "<title>cssim report</title>\n<style>%s</style></head>\n"
                "<body><main><noscript>This report needs JavaScript.</noscript></main>\n%s"
                "<script type=\"application/json\" id=\"data\">%s</script>\n"
                "<script>%s%s</script></body></html>\n",
        page_style, library, json->str, page_parts, page_script);
    return g_file_set_contents(path, page, -1, error);
}
