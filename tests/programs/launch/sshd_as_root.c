// Preloaded into the tests' sshd. As root it needs an account and an empty folder to drop its privileges into, which a
// container lacks. This names others, so that the tests change nothing on the machine.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>

#define REAL(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

static const char *moved(const char *path) { return strcmp(path, "/var/empty") ? path : getenv("EMPTY_FOLDER"); }

struct passwd *getpwnam(const char *name) { return REAL(getpwnam)(strcmp(name, "sshd") ? name : "nobody"); }

int chroot(const char *path) { return REAL(chroot)(moved(path)); }

// Built against an old C library, sshd calls this for `stat`.
int __xstat(int version, const char *path, void *status) {
    int (*stat)(const char *, void *) = dlsym(RTLD_NEXT, "stat");
    return stat ? stat(moved(path), status) : REAL(__xstat)(version, moved(path), status);
}
