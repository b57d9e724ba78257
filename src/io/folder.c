#include "io/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#ifdef __APPLE__
#define st_atim st_atimespec
#define st_ctim st_ctimespec
#define st_mtim st_mtimespec
#endif

#define LISTING "files.txt"
#define HEADING "# files that evoke wrote for result "
#define DRAFT ".evoke-draft-"
#define READY ".evoke-ready"
#define REPLACED ".evoke-replaced" /* the old listing, kept in READY */

/* A result or an export without these does not look whole, so they go first and come last. */
static const char *const records[] = {"run.json", "dataset_description.json", "README",
                                      "tables.mat", "participants.tsv"};

typedef struct {
    const char *heading; /* null if there is no listing */
    name_list names;     /* sorted */
} listing;

uint64_t folder_identify(uint64_t identity, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        identity = (identity ^ ((const unsigned char *)bytes)[i]) * UINT64_C(1099511628211) + 1;
    return identity;
}

/* A table's columns, or a model's parts at any depth. */
static uint64_t identify_items(uint64_t identity, const evoke_value *value)
{
    const char *const *texts = value->items;
    if (value->kind == EVOKE_BYTES)
        return folder_identify(identity, value->items, value->count);
    if (value->kind == EVOKE_NUMBERS)
        return folder_identify(identity, value->items, value->count * sizeof(double));
    for (size_t row = 0; value->kind == EVOKE_TEXTS && row < value->count; row++)
        identity = folder_identify(identity, texts[row], strlen(texts[row]) + 1);
    const bool named = value->kind == EVOKE_MAP;
    for (size_t i = 0; (named || value->kind == EVOKE_LIST) && i < value->count; i++) {
        const evoke_value *item = (const evoke_value *)value->items + i;
        const char *name = named ? item->name : "";
        identity = identify_items(folder_identify(identity, name, strlen(name) + 1), item);
    }
    return identity;
}

uint64_t folder_identify_file(uint64_t identity, file_content file)
{
    return file.value ? identify_items(identity, file.value)
                      : folder_identify(identity, file.bytes, file.size);
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

/* Syncing is much faster if all the files are already on their way to the disk. */
static int start_writeback(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)place;
    const int descriptor = kind == FTW_F ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor >= 0) {
#ifdef SYNC_FILE_RANGE_WRITE
        sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
#endif
        close(descriptor);
    }
    return 0;
}

static int sync_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return !file_sync(path);
}

static evoke_status sync_folder(const char *path, evoke_error *error)
{
    return file_sync(path) ? EVOKE_OK
                           : FAIL(error, "cannot write in %s: %s", path, strerror(errno));
}

static bool is_listed(const listing *files, const char *name)
{
    return files->names.count &&
           bsearch(&name, files->names.items, files->names.count, sizeof name, text_compare);
}

static evoke_status read_listing(memory_pool *pool, const char *path, listing *files,
                                 evoke_error *error)
{
    file_content file;
    *files = (listing){0};
    TRY(pool_check(pool, error));
    if (!file_exists(path))
        return EVOKE_OK;
    TRY(file_read_back(pool, path, &file, error));
    if (strncmp(file.bytes, HEADING, strlen(HEADING)) != 0)
        return EVOKE_OK;
    char *rest = NULL;
    files->heading = strtok_r((char *)file.bytes, "\r\n", &rest);
    /* A listing that came from elsewhere must not reach outside its folder. */
    for (const char *name; (name = strtok_r(NULL, "\r\n", &rest));)
        if (*name != '/' && !strstr(name, ".."))
            APPEND(files->names, pool, name);
    if (files->names.count)
        qsort(files->names.items, files->names.count, sizeof(char *), text_compare);
    return EVOKE_OK;
}

static const char *heading_of(const result_folder *folder)
{
    return pool_format(folder->pool, HEADING "%016" PRIx64, folder->identity);
}

/* Holds the folder's lock until it is closed. Where the file system has no locks, there is none. */
static int lock_folder(const char *path, int how)
{
    const int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0 || flock(descriptor, how) == 0 || how == LOCK_EX)
        return descriptor;
    close(descriptor);
    return -1;
}

/* A replacement must not stick halfway, nor reach the files of another folder through a link. */
static evoke_status check_subfolders(memory_pool *pool, const char *target, const name_list *names,
                                     evoke_error *error)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->items[i];
        const size_t folder_length = (size_t)(path_name(name) - name);
        if (i > 0 && strncmp(name, names->items[i - 1], folder_length) == 0)
            continue;
        while (strchr(name, '/')) {
            name = path_folder(pool, name);
            const char *path = path_join(pool, target, name);
            struct stat about;
            if (lstat(path, &about) == 0 && S_ISLNK(about.st_mode))
                return REFUSE(error,
                              "%s is a link, and evoke replaces nothing through one; remove it, or "
                              "choose another folder with -o",
                              path);
            if (file_is_folder(path) && access(path, W_OK | X_OK) != 0)
                return FAIL(error, "cannot write in %s: %s", path, strerror(errno));
        }
    }
    return pool_check(pool, error);
}

static evoke_status move_out(memory_pool *pool, const char *target, const char *name,
                             evoke_error *error)
{
    const char *from = pool_format(pool, "%s/" READY "/%s", target, name),
               *to = path_join(pool, target, name);
    TRY(file_make_folders(pool, path_folder(pool, to), error));
    if (rename(from, to) == 0 || errno == ENOENT)
        return EVOKE_OK; /* it was moved last time */
    return FAIL(error, "cannot write %s: %s", to, strerror(errno));
}

static bool is_record(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(records); i++)
        if (strcmp(name, records[i]) == 0)
            return true;
    return false;
}

static void remove_old(memory_pool *pool, const char *target, const char *name, const listing *new)
{
    const bool returns = is_listed(new, name);
    const char *successor = pool_format(pool, "%s/" READY "/%s", target, name);
    if (pool->exhausted || (returns && !file_exists(successor)))
        return; /* the new one was moved here last time */
    unlink(path_join(pool, target, name));
    while (!returns && strchr(name, '/'))
        rmdir(path_join(pool, target, name = path_folder(pool, name))); /* only if empty */
}

/* All the old files go before any new one comes, so that no reader meets a mixture. */
static evoke_status exchange_files(memory_pool *pool, const char *target, const listing *new,
                                   evoke_error *error)
{
    const char *list = path_join(pool, target, LISTING),
               *replaced = path_join(pool, target, READY "/" REPLACED);
    listing old;
    TRY(read_listing(pool, file_exists(replaced) ? replaced : list, &old, error));
    TRY(check_subfolders(pool, target, &old.names, error));
    TRY(check_subfolders(pool, target, &new->names, error));
    TRY(sync_folder(target, error));
    for (size_t i = 0; i < COUNT_OF(records); i++)
        if (is_listed(&old, records[i]))
            remove_old(pool, target, records[i], new);
    if (old.heading && rename(list, replaced) != 0 && errno != ENOENT)
        return FAIL(error, "cannot write %s: %s", list, strerror(errno));
    for (size_t i = 0; i < old.names.count; i++)
        if (!is_record(old.names.items[i]))
            remove_old(pool, target, old.names.items[i], new);
    for (size_t i = 0; i < new->names.count; i++)
        if (!is_record(new->names.items[i]))
            TRY(move_out(pool, target, new->names.items[i], error));
    for (size_t i = COUNT_OF(records); i-- > 0;)
        TRY(move_out(pool, target, records[i], error));
    TRY(move_out(pool, target, LISTING, error));
    return sync_folder(target, error);
}

static evoke_status roll_forward(memory_pool *pool, const char *target, evoke_error *error)
{
    const char *ready = path_join(pool, target, READY);
    listing new;
    TRY(read_listing(pool, path_join(pool, ready, LISTING), &new, error));
    const evoke_status status = new.heading ? exchange_files(pool, target, &new, error) : EVOKE_OK;
    if (status == EVOKE_FAILED)
        return FAIL(error,
                    "%s. The new result is whole, but not all in place; once that is mended, any "
                    "command that opens %s finishes the move",
                    pool_format(pool, "%s", error->message), target);
    TRY(status);
    remove_tree(ready);
    return EVOKE_OK;
}

evoke_status folder_settle(memory_pool *pool, const char *path, evoke_error *error)
{
    const int lock = lock_folder(path, LOCK_EX);
    if (lock < 0)
        return EVOKE_OK;
    const evoke_status status = roll_forward(pool, path, error);
    close(lock);
    return status;
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* An older file that was moved into its place shows only in the time of its status. */
static bool changed_since(const char *path, const struct stat *then)
{
    struct stat now;
    return lstat(path, &now) == 0 &&
           (is_later(now.st_mtim, then->st_mtim) || is_later(now.st_ctim, then->st_ctim));
}

static evoke_status check_replaceable(const result_folder *folder, const name_list *incoming,
                                      evoke_error *error)
{
    memory_pool *pool = folder->pool;
    listing old;
    struct stat about;
    TRY(read_listing(pool, path_join(pool, folder->target, LISTING), &old, error));
    /* A repeat of the same result, from its own run.json, writes its inputs back as they were. */
    const bool repeated = old.heading && strcmp(old.heading, heading_of(folder)) == 0;
    for (size_t i = 0; !repeated && i < old.names.count; i++)
        if (file_is_input(pool, path_join(pool, folder->target, old.names.items[i])))
            return REFUSE(error,
                          "%s holds a different result, whose %s is an input and would be lost; "
                          "choose another folder with -o",
                          folder->target, old.names.items[i]);
    if (old.heading && !folder->overwrite) {
        if (!repeated || stat(path_join(pool, folder->target, LISTING), &about) != 0)
            return REFUSE(error,
                          "%s holds a different result; choose another folder with -o, or replace "
                          "it with --overwrite",
                          folder->target);
        for (size_t i = 0; i < old.names.count; i++)
            if (changed_since(path_join(pool, folder->target, old.names.items[i]), &about))
                return REFUSE(error,
                              "%s/%s has been edited; choose another folder with -o, or replace it "
                              "with --overwrite",
                              folder->target, old.names.items[i]);
    }
    for (size_t i = 0; i <= incoming->count; i++) {
        const char *name = i < incoming->count ? incoming->items[i] : LISTING,
                   *path = path_join(pool, folder->target, name);
        const bool ours = i < incoming->count ? is_listed(&old, name) : old.heading != NULL;
        if (lstat(path, &about) == 0 ? !ours || S_ISDIR(about.st_mode) : errno == ENOTDIR)
            return REFUSE(error,
                          "%s is in the way, and evoke did not write it; move it, or choose "
                          "another folder with -o",
                          path);
    }
    TRY(check_subfolders(pool, folder->target, &old.names, error));
    return check_subfolders(pool, folder->target, incoming, error);
}

/* A draft whose lock is free was left by a run that was killed. */
static evoke_status remove_abandoned(memory_pool *pool, const char *parent, evoke_error *error)
{
    name_list names;
    TRY(file_list(pool, parent, &names, error));
    for (size_t i = 0; i < names.count; i++) {
        if (strncmp(names.items[i], DRAFT, strlen(DRAFT)) != 0)
            continue;
        const char *path = path_join(pool, parent, names.items[i]);
        struct stat about;
        const int lock = lock_folder(path, LOCK_EX | LOCK_NB);
        /* Locks may not reach across the machines of a cluster, so it must also have lain a day. */
        if (lock >= 0 && fstat(lock, &about) == 0 &&
            difftime(time(NULL), about.st_mtime) > 24 * 3600)
            remove_tree(path);
        if (lock >= 0)
            close(lock);
    }
    return EVOKE_OK;
}

static void discard(void *object)
{
    const result_folder *folder = object;
    if (folder->draft)
        remove_tree(folder->draft);
    if (folder->lock >= 0)
        close(folder->lock);
}

evoke_status folder_open(memory_pool *pool, const char *target, uint64_t identity, bool overwrite,
                         result_folder **opened, evoke_error *error)
{
    size_t length = strlen(target);
    while (length > 1 && target[length - 1] == '/')
        length--;
    if (length == 0 || strcmp(target, "-") == 0)
        return REFUSE(error, "a result is a folder; give its name with -o");
    result_folder *folder;
    ALLOCATE(folder, pool, 1);
    *folder = (result_folder){.pool = pool,
                              .target = pool_copy(pool, target, length),
                              .identity = identity,
                              .overwrite = overwrite,
                              .lock = -1};
    const bool exists = file_is_folder(folder->target);
    if (!exists && file_exists(folder->target))
        return REFUSE(error, "%s is a file; a result needs a folder", folder->target);
    const char *parent = exists ? folder->target : path_folder(pool, folder->target);
    TRY(file_make_folders(pool, parent, error));
    TRY(folder_settle(pool, folder->target, error));
    TRY(check_replaceable(folder, &(name_list){0}, error));
    TRY(remove_abandoned(pool, parent, error));
    char *draft = (char *)pool_format(pool, "%s/" DRAFT "XXXXXX", parent);
    TRY(pool_check(pool, error));
    TRY(pool_adopt(pool, folder, discard, error));
    if (!g_mkdtemp_full(draft, 0777))
        return FAIL(error, "cannot write in %s: %s", parent, strerror(errno));
    folder->draft = draft;
    folder->lock = lock_folder(draft, LOCK_EX);
    *opened = folder;
    return EVOKE_OK;
}

evoke_status folder_add(const result_folder *folder, const char *name, const text_buffer *text,
                        evoke_error *error)
{
    const char *path = path_join(text->pool, folder->draft, name);
    TRY(file_make_folders(text->pool, path_folder(text->pool, path), error));
    if (file_append(path, text->bytes, text->length))
        return EVOKE_OK;
    return FAIL(error, "cannot write %s/%s: %s", folder->target, name, strerror(errno));
}

static evoke_status list_draft(const result_folder *folder, const char *inside, name_list *files,
                               evoke_error *error)
{
    name_list names;
    TRY(file_list(folder->pool, path_join(folder->pool, folder->draft, inside), &names, error));
    for (size_t i = 0; i < names.count; i++) {
        const char *name = path_join(folder->pool, inside, names.items[i]);
        if (file_is_folder(path_join(folder->pool, folder->draft, name)))
            TRY(list_draft(folder, name, files, error));
        else
            APPEND(*files, folder->pool, name);
    }
    return pool_check(folder->pool, error);
}

evoke_status folder_list_draft(const result_folder *folder, name_list *files, evoke_error *error)
{
    return list_draft(folder, ".", files, error);
}

static evoke_status replace(result_folder *folder, const name_list *files, evoke_error *error)
{
    TRY(roll_forward(folder->pool, folder->target, error));
    TRY(check_replaceable(folder, files, error));
    if (rename(folder->draft, path_join(folder->pool, folder->target, READY)) != 0)
        return FAIL(error, "cannot write %s: %s", folder->target, strerror(errno));
    folder->draft = NULL;
    return roll_forward(folder->pool, folder->target, error);
}

/* A draft that was deleted is made again by the next file added to it, without the earlier ones. */
static bool is_first_draft(const result_folder *folder)
{
    struct stat opened, named;
    return fstat(folder->lock, &opened) == 0 && stat(folder->draft, &named) == 0 &&
           opened.st_ino == named.st_ino;
}

evoke_status folder_publish(result_folder *folder, evoke_error *error)
{
    name_list files = {0};
    text_buffer text = {.pool = folder->pool};
    if (!is_first_draft(folder))
        return FAIL(error, "the draft of %s was deleted while it was being written; run again",
                    folder->target);
    const char *parent = path_folder(folder->pool, folder->target);
    TRY(folder_list_draft(folder, &files, error));
    text_add(&text, "%s\n", heading_of(folder));
    for (size_t i = 0; i < files.count; i++)
        text_add(&text, "%s\n", files.items[i]);
    TRY(folder_add(folder, LISTING, &text, error));
    /* Otherwise a power cut could keep the renames and lose the contents. */
    if (nftw(folder->draft, start_writeback, 16, FTW_PHYS) != 0 ||
        nftw(folder->draft, sync_entry, 16, FTW_DEPTH | FTW_PHYS) != 0)
        return FAIL(error, "cannot write %s: %s", folder->target, strerror(errno));
    if (!file_exists(folder->target) && rename(folder->draft, folder->target) == 0) {
        folder->draft = NULL;
        flock(folder->lock, LOCK_UN);
        return sync_folder(parent, error);
    }
    const int lock = lock_folder(folder->target, LOCK_EX);
    if (lock < 0)
        return FAIL(error, "cannot write %s: %s", folder->target, strerror(errno));
    const evoke_status status = replace(folder, &files, error);
    close(lock);
    return status;
}

evoke_status folder_amend(const char *path, const char *name, const text_buffer *text,
                          evoke_error *error)
{
    memory_pool *pool = text->pool;
    const char *file = path_join(pool, path, name), *list = path_join(pool, path, LISTING),
               *line = pool_format(pool, "%s\n", name);
    listing files;
    TRY(read_listing(pool, list, &files, error));
    const bool listed = is_listed(&files, name);
    if (!listed && file_exists(file))
        return REFUSE(
            error, "%s is in the way, and evoke did not write it; move it, or name a file with -o",
            file);
    TRY(file_make_folders(pool, path_folder(pool, file), error));
    struct stat before;
    if (!listed && files.heading && stat(list, &before) == 0) {
        /* The listing keeps its time, by which edited files are told. */
        const bool added = file_append(list, line, strlen(line));
        const int cause = errno;
        /* Half a name would spoil the next one. */
        if (added || truncate(list, before.st_size) == 0)
            utimensat(AT_FDCWD, list, (struct timespec[]){before.st_atim, before.st_mtim}, 0);
        if (!added)
            return FAIL(error, "cannot write %s: %s", list, strerror(cause));
    }
    return file_write(pool, file, text->bytes, text->length, error);
}
