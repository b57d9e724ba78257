/* A wheel has a private copy of fontconfig, whose settings would be sought where it was built.
 * They lie beside it instead (make/wheel/bundle.py). */
#include "figure/fonts.h"

#include <dlfcn.h>
#include <fontconfig/fontconfig.h>
#include <glib.h>
#include <pthread.h>

static void use_bundled_settings(void)
{
    Dl_info library;
    if (!dladdr((void *)FcConfigCreate, &library))
        return;
    char *folder = g_path_get_dirname(library.dli_fname),
         *path = g_build_filename(folder, "evoke-fonts", "fonts.conf", NULL);
    FcConfig *settings = g_file_test(path, G_FILE_TEST_EXISTS) ? FcConfigCreate() : NULL;
    if (settings) {
        if (FcConfigParseAndLoad(settings, (const FcChar8 *)path, FcFalse))
            FcConfigSetCurrent(settings);
        FcConfigDestroy(settings);
    }
    g_free(path);
    g_free(folder);
}

void fonts_prepare(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, use_bundled_settings);
}
