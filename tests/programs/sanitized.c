/* One fault per argument, for the host's sanitizers. */
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int table[4];

static void fill(int *cells, int count) {
    for (int i = 0; i <= count; i++)
        cells[i] = i;
}

static void clear(char *bytes, size_t size) {
    memset(bytes, 0, size);
}

static int add(int left, int right) {
    return left + right;
}

static void *bump(void *cell) {
    int step = 3;
    *(int *)cell += step;
    return NULL;
}

static void walk(void) {
    for (int *to = table, n = 0; n < 9; n++) {
        *to++ = n;
    }
}

int main(int argc, char **argv) {
    int *heap = calloc(8, sizeof *heap);
    if (!strcmp(argv[1], "loop")) fill(heap, 8);
    if (!strcmp(argv[1], "memset")) clear((char *)heap, 40);
    if (!strcmp(argv[1], "global")) walk();
    if (!strcmp(argv[1], "overflow")) add(INT_MAX, argc);
    if (!strcmp(argv[1], "race")) {
        pthread_t workers[2];
        for (int n = 0; n < 2; n++) pthread_create(&workers[n], NULL, bump, heap);
        for (int n = 0; n < 2; n++) pthread_join(workers[n], NULL);
    }
    for (int n = 2; n < argc; n++) printf("%s=%s\n", argv[n], getenv(argv[n]) ? getenv(argv[n]) : "");
    return 0;
}
