// A batch job that does what its first argument says. Tests find lines by the words in their comments.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int copy(void) {
    for (int letter; (letter = getchar()) != EOF;) putchar(letter);
    fputs("to stderr\n", stderr);
    return 0;
}

static int crash(int *cell) {
    const char *title = "\033]0;owned\007\302\233";
    return *cell + title[0]; // crash
}

static void *rest(void *nothing) {
    for (;;) pause(); // rest
}

// Ends by itself in the end, in case a test was killed.
static int hang(void) {
    pthread_t worker;
    int round = 7;
    pid_t child = fork();
    alarm(300);
    if (!child) rest(NULL);
    pthread_create(&worker, NULL, rest, NULL);
    printf("%d %d %d\n", getpid(), getppid(), child);
    fflush(stdout);
    return pthread_join(worker, NULL) + round; // hang
}

static volatile sig_atomic_t handled;
static void handle(int number) { handled++; }

int main(int count, char **arguments) {
    const char *job = arguments[1];
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    if (!strcmp(job, "copy")) return copy();
    if (!strcmp(job, "exit")) return atoi(arguments[2]);
    if (!strcmp(job, "raise")) return raise(atoi(arguments[2]));
    if (!strcmp(job, "crash")) return crash(NULL);
    if (!strcmp(job, "abort")) abort(); // abort
    if (!strcmp(job, "deaf")) sigprocmask(SIG_BLOCK, &interrupt, NULL);
    if (!strcmp(job, "hang") || !strcmp(job, "deaf")) return hang();
    signal(SIGUSR1, handle);
    signal(SIGTERM, handle);
    signal(SIGPIPE, SIG_IGN);
    for (int *number = (int[]){SIGUSR1, SIGTERM, SIGPIPE, SIGCONT, 0}; *number; number++) raise(*number);
    return handled != 2;
}
