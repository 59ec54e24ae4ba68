/* One fault per argument, for record.sh. */
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

int table[4];
long hits;
pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;

static void *bump(void *cell) { *(int *)cell += 1; return NULL; }
static void lose(size_t size) { char *volatile block = malloc(size); block = NULL; }
static void lock_both(pthread_mutex_t *outer, pthread_mutex_t *inner) {
    pthread_mutex_lock(outer);
    pthread_mutex_lock(inner);
    pthread_mutex_unlock(inner);
    pthread_mutex_unlock(outer);
}

int main(int argc, char **argv) {
    const char *fault = argv[1];
    int *heap = calloc(8, sizeof *heap), local[4] = {0}, *volatile null = NULL;
    if (!strcmp(fault, "heap")) heap[argc + 7] = 1;
    if (!strcmp(fault, "stack")) hits = local[argc + 2];
    if (!strcmp(fault, "global")) table[argc + 2] = 1;
    if (!strcmp(fault, "memset")) memset(heap, 0, 20 * argc);
    if (!strcmp(fault, "segv")) *null = 1;
    if (!strcmp(fault, "leak")) { lose(48); lose(20); }
    if (!strcmp(fault, "undefined")) { hits = INT_MAX - 1 + argc; hits = 1 << (argc * 20); }
    if (!strcmp(fault, "deadlock")) { lock_both(&first, &second); lock_both(&second, &first); }
    if (!strcmp(fault, "race")) {
        pthread_t worker;
        pthread_create(&worker, NULL, bump, heap);
        heap[0] = 2;
        pthread_join(worker, NULL);
    }
    free(heap);
    if (!strcmp(fault, "freed")) hits = heap[1];
    if (!strcmp(fault, "twice")) free(heap);
    return 0;
}
