#include "io/file.h"

#include "io/shipped.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_MEGABYTES = 1024 };

/* A digital search tree, which branches on the bits of the inode's number. */
typedef struct file_input {
    dev_t device;
    ino_t inode;
    struct file_input *children[2];
} file_input;

static file_input **find_input(memory_pool *pool, const struct stat *about)
{
    file_input **place = &pool->inputs;
    for (ino_t bits = about->st_ino;
         *place && ((*place)->inode != about->st_ino || (*place)->device != about->st_dev);
         bits >>= 1)
        place = &(*place)->children[bits & 1];
    return place;
}

evoke_status file_protect(memory_pool *pool, const char *path, evoke_error *error)
{
    struct stat about;
    if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &about) : stat(path, &about)) != 0 ||
        !S_ISREG(about.st_mode))
        return EVOKE_OK;
    file_input **place = find_input(pool, &about);
    if (!*place) {
        ALLOCATE(*place, pool, 1);
        **place = (file_input){.device = about.st_dev, .inode = about.st_ino};
    }
    return EVOKE_OK;
}

bool file_is_input(memory_pool *pool, const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && *find_input(pool, &about);
}

evoke_status file_check_output(memory_pool *pool, const char *output, evoke_error *error)
{
    if (output && strcmp(output, "-") != 0 && file_is_input(pool, output))
        return REFUSE(error, "%s is the input, and would be lost; write to another file", output);
    return EVOKE_OK;
}

static evoke_status read_stream(memory_pool *pool, FILE *stream, file_content *file,
                                evoke_error *error)
{
    const size_t most = (size_t)MOST_MEGABYTES << 20;
    struct stat about = {0};
    size_t expected = fstat(fileno(stream), &about) == 0 ? (size_t)about.st_size : 0;
    LIST(char) bytes = {0};
    while (expected <= most) {
        RESERVE(bytes, pool, expected + 4096);
        bytes.count +=
            fread(bytes.items + bytes.count, 1, bytes.capacity - bytes.count - 1, stream);
        if (ferror(stream))
            return REFUSE(error, "cannot read %s: %s", file->name, strerror(errno));
        if (feof(stream)) {
            file->bytes = bytes.items;
            file->size = bytes.count;
            return EVOKE_OK;
        }
        expected = bytes.count;
    }
    return REFUSE(error, "%s is larger than the limit of %d MB; split it", file->name,
                  MOST_MEGABYTES);
}

bool file_in_memory(const char *path)
{
    return path && strncmp(path, EVOKE_MEMORY, strlen(EVOKE_MEMORY)) == 0;
}

evoke_status file_hand_over(memory_pool *pool, const evoke_value *value, evoke_error *error)
{
    TRY(pool_check(pool, error));
    if (!pool->memory || !pool->memory->receive)
        return REFUSE(error, "an output in " EVOKE_MEMORY " needs a function to receive it");
    pool->memory->receive(pool->memory->context, value);
    return EVOKE_OK;
}

evoke_status file_read_back(memory_pool *pool, const char *path, file_content *file,
                            evoke_error *error)
{
    for (size_t i = 0; file_in_memory(path) && pool->memory && i < pool->memory->held_count; i++) {
        const evoke_value *value = &pool->memory->held[i];
        if (strcmp(value->name, path) != 0)
            continue;
        *file = value->kind == EVOKE_BYTES ? (file_content){path, value->items, value->count, NULL}
                                           : (file_content){path, "", 0, value};
        return EVOKE_OK;
    }
    const bool piped = strcmp(path, "-") == 0;
    *file = (file_content){.name = piped ? "standard input" : path, .bytes = ""};
    FILE *stream = piped ? stdin : fopen(path, "rb");
    if (!stream)
        return REFUSE(error, "cannot read %s: %s", path, strerror(errno));
    const evoke_status status = read_stream(pool, stream, file, error);
    if (!piped)
        fclose(stream);
    return status;
}

evoke_status file_read(memory_pool *pool, const char *path, file_content *file, evoke_error *error)
{
    TRY(file_read_back(pool, path, file, error));
    return file_protect(pool, path, error);
}

evoke_status file_as_text(file_content *file, evoke_error *error)
{
    const char *end;
    if (!g_utf8_validate_len(file->bytes, file->size, &end)) {
        size_t line = 1;
        for (const char *byte = file->bytes; byte < end; byte++)
            line += *byte == '\n';
        return REFUSE(
            error,
            "%s:%zu: this is not UTF-8 text; save it as UTF-8 (in a spreadsheet, \"CSV UTF-8\")",
            file->name, line);
    }
    if (strncmp(file->bytes, "\xEF\xBB\xBF", 3) == 0) {
        file->bytes += 3;
        file->size -= 3;
    }
    return EVOKE_OK;
}

evoke_status file_decode(memory_pool *pool, file_content *file, const char *encoding,
                         const char *option, evoke_error *error)
{
    if (encoding && !file->value) {
        char *text =
            g_convert(file->bytes, (gssize)file->size, "UTF-8", encoding, NULL, &file->size, NULL);
        if (!text)
            return REFUSE(
                error, "%s cannot be read as '%s'; give %s a name such as utf-16, latin1 or cp1252",
                file->name, encoding, option);
        file->bytes = text;
        TRY(pool_adopt(pool, text, g_free, error));
    }
    const evoke_status status = file_as_text(file, error);
    return status == EVOKE_OK
               ? status
               : REFUSE(error, "%s, or name its encoding, as in %s utf-16 or %s cp1252",
                        pool_format(pool, "%s", error->message), option, option);
}

/* Writes and closes; false, with errno set, if either fails. */
static bool write_all(int descriptor, const char *bytes, size_t size)
{
    if (descriptor < 0)
        return false;
    while (size > 0) {
        const ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            break;
        bytes += written;
        size -= (size_t)written;
    }
    const int cause = errno;
    if (close(descriptor) != 0)
        return false;
    errno = cause;
    return size == 0;
}

bool file_append(const char *path, const void *bytes, size_t size)
{
    return write_all(open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666), bytes, size);
}

bool file_sync(const char *path)
{
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno == EACCES; /* a folder may be open to writing alone */
    /* EINVAL is a file system that has nothing to sync. */
    const bool synced = fsync(descriptor) == 0 || errno == EINVAL;
    const int cause = errno;
    close(descriptor);
    errno = cause;
    return synced;
}

evoke_status file_write(memory_pool *pool, const char *path, const void *bytes, size_t size,
                        evoke_error *error)
{
    if (!path || strcmp(path, "-") == 0) {
        TRY(pool_check(pool, error));
        return write_all(dup(STDOUT_FILENO), bytes, size)
                   ? EVOKE_OK
                   : FAIL(error, "cannot write to standard output: %s", strerror(errno));
    }
    if (file_in_memory(path))
        return file_hand_over(
            pool, &(evoke_value){.kind = EVOKE_BYTES, .items = bytes, .count = size}, error);
    TRY(file_check_output(pool, path, error));
    /* A link stays, and the file that it leads to is replaced. A device, a pipe or a name for an
     * open file, such as /dev/stdout, is written through. */
    const bool open_file = strncmp(path, "/dev/", 5) == 0 || strncmp(path, "/proc/", 6) == 0;
    const char *real = open_file ? path : path_absolute(pool, path);
    char *draft = (char *)pool_format(pool, "%s/.evoke-XXXXXX", path_folder(pool, real));
    TRY(pool_check(pool, error));
    struct stat about;
    const bool through = lstat(real, &about) == 0 && !S_ISREG(about.st_mode);
    const int descriptor = through ? open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666)
                                   : g_mkstemp_full(draft, O_WRONLY, 0666);
    if (write_all(descriptor, bytes, size) &&
        (through || (file_sync(draft) && rename(draft, real) == 0)))
        return EVOKE_OK;
    const evoke_status status = FAIL(error, "cannot write %s: %s", path, strerror(errno));
    if (!through && descriptor >= 0)
        unlink(draft);
    return status;
}

evoke_status file_make_folders(memory_pool *pool, const char *path, evoke_error *error)
{
    TRY(pool_check(pool, error));
    if (file_is_folder(path))
        return EVOKE_OK;
    if (strchr(path, '/'))
        TRY(file_make_folders(pool, path_folder(pool, path), error));
    if (mkdir(path, 0777) != 0 && !(errno == EEXIST && file_is_folder(path)))
        return FAIL(error, "cannot make the folder %s: %s", path, strerror(errno));
    return EVOKE_OK;
}

static evoke_status read_names(memory_pool *pool, DIR *folder, name_list *names, evoke_error *error)
{
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            APPEND(*names, pool, pool_format(pool, "%s", entry->d_name));
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, text_compare);
    return pool_check(pool, error);
}

evoke_status file_list(memory_pool *pool, const char *folder, name_list *names, evoke_error *error)
{
    *names = (name_list){0};
    DIR *opened = opendir(folder);
    if (!opened)
        return REFUSE(error, "cannot read the folder %s: %s", folder, strerror(errno));
    const evoke_status status = read_names(pool, opened, names, error);
    closedir(opened);
    return status;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool file_is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

const char *path_join(memory_pool *pool, const char *folder, const char *path)
{
    if (*path == '/' || strcmp(folder, ".") == 0)
        return path;
    return pool_format(pool, "%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", path);
}

const char *path_absolute(memory_pool *pool, const char *path)
{
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? pool_format(pool, "%s", resolved) : path;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_folder(memory_pool *pool, const char *path)
{
    const size_t length = (size_t)(path_name(path) - path);
    return length == 0 ? "." : length == 1 ? "/" : pool_copy(pool, path, length - 1);
}

const char *path_stem(memory_pool *pool, const char *path)
{
    const char *name = path_name(path), *dot = strrchr(name, '.');
    return dot && dot != name ? pool_copy(pool, name, (size_t)(dot - name)) : name;
}

const char *path_entity(memory_pool *pool, const char *path, const char *key)
{
    const char *name = path_name(path);
    const size_t length = strlen(key);
    for (const char *found = name; (found = strstr(found, key)); found++)
        if ((found == name || found[-1] == '_') && found[length] == '-')
            return pool_copy(pool, found + length + 1, strcspn(found + length + 1, "_."));
    return NULL;
}

const char *file_shipped(const char *name)
{
    for (const shipped_text *shipped = shipped_texts; shipped->name; shipped++)
        if (strcmp(shipped->name, name) == 0)
            return shipped->text;
    return NULL;
}

evoke_status file_read_or_shipped(memory_pool *pool, const char *folder, const char *name,
                                  file_content *file, evoke_error *error)
{
    const char *path = path_join(pool, folder, name), *shipped = file_shipped(name);
    if (shipped && (!file_exists(path) || file_is_folder(path))) {
        *file = (file_content){name, shipped, strlen(shipped), NULL};
        return EVOKE_OK;
    }
    if (file_exists(path) || strpbrk(name, "./") || strcmp(name, "-") == 0)
        return file_read(pool, path, file, error);
    name_list names = {0};
    for (const shipped_text *each = shipped_texts; each->name; each++)
        APPEND(names, pool, each->name);
    return REFUSE(error, "there is no file or shipped example '%s'; %s", name,
                  text_suggest(pool, name, names.items, names.count));
}
