// Keeps SIGINT from the debugger in the way that its argument names. It exits with 9 if that signal ever reaches it.
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

volatile long ticks;
volatile int is_done;

int main(int count, char **arguments) {
    const char *way = arguments[1];
    struct timespec tick = {0, 20000000};
    struct signalfd_siginfo taken;
    sigset_t interrupt;
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    alarm(300);
    signal(SIGINT, strcmp(way, "ignore") ? SIG_DFL : SIG_IGN);
    if (strcmp(way, "ignore") && strcmp(way, "plain")) sigprocmask(SIG_BLOCK, &interrupt, NULL);
    int signals = strcmp(way, "signalfd") ? -1 : signalfd(-1, &interrupt, SFD_NONBLOCK);
    printf("ready\n");
    fflush(stdout);
    while (!is_done) {
        if (!strcmp(way, "sigwait") ? sigtimedwait(&interrupt, NULL, &tick) == SIGINT
                                    : (nanosleep(&tick, NULL), read(signals, &taken, sizeof taken) > 0))
            return 9;
        ticks++; // tick
    }
    sigpending(&interrupt);
    return sigismember(&interrupt, SIGINT) ? 9 : 0;
}
