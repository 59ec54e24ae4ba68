/* Linked into the static binary by dist.sh.
 *
 * To look up a user, a static glibc loads the modules that the machine's nsswitch.conf names, such as sss or ldap.
 * They belong to another glibc, and may crash it. Only the built-in readers of /etc/passwd and /etc/group are safe. */
#include <nss.h>

__attribute__((constructor)) static void read_accounts_from_files(void) {
  __nss_configure_lookup("passwd", "files");
  __nss_configure_lookup("group", "files");
}
