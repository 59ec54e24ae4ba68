// Does what its first argument says. Tests find lines by the words in their comments.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ, *program_invocation_name;
volatile long ticks;

static void print_in_hex(const char *label, const char *text) {
    printf("%s ", label);
    while (*text) printf("%02x", (unsigned char)*text++);
    printf("\n");
}

static int describe(char **arguments) {
    while (*arguments) print_in_hex("arg", *arguments++);
    for (char **variable = environ; *variable; variable++) print_in_hex("env", *variable);
    print_in_hex("name", program_invocation_name);
    print_in_hex("cwd", getcwd(NULL, 0));
    return 0;
}

// Ends by itself in the end, in case a test was killed.
static int tick(void) {
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    alarm(300);
    // Only once: an adapter that is killed while it passes output on leaves half a message.
    printf(".\n");
    for (;;) {
        usleep(20000);
        ticks++; // tick
    }
}

static int imitate(void) {
    fputs("*stopped,reason=\"exited\"\n1^done\n^done\n(gdb) \n\xff\xfe bad\n", stdout);
    fflush(stdout);
    fputs("no newline", stderr);
    return 3; // imitated
}

static int flood(long lines) {
    for (long line = 0; line != lines; line++) printf("%07ld é..............................................\n", line);
    return 0;
}

static int outlive_child(void) {
    if (fork() == 0) return 7;
    wait(NULL);
    return 5; // outlived
}

static int leave_child(void) {
    pid_t child = fork();
    // A group of its own spares the child the hang-up at the parent's exit.
    setpgid(child, child);
    if (child) return 5;
    usleep(300000);
    return 7;
}

// One child stays in the group, one ignores the hang-up, and one leaves its parent, session and environment.
static int breed(void) {
    for (int kind = 0; kind < 3; kind++) {
        int told[2], pid;
        if (pipe(told)) return 1;
        if (fork() == 0) {
            if (kind > 0) signal(SIGHUP, SIG_IGN);
            if (kind > 1 && (setsid() < 0 || fork())) _exit(0);
            pid = getpid();
            if (write(told[1], &pid, sizeof pid) > 0) execle("/bin/sleep", "sleep", "300", NULL, (char *[]){NULL});
            _exit(1);
        }
        if (read(told[0], &pid, sizeof pid) > 0) printf("child %d\n", pid);
    }
    printf("bred\n");
    return fflush(stdout);
}

static int echo(void) {
    for (int letter; (letter = getchar()) != EOF;) putchar(letter);
    fflush(stdout);
    fputs("complaint\n", stderr);
    return 0;
}

static int greet(void) {
    char name[32];
    printf("name? ");
    if (scanf("%31s", name) != 1) return 1;
    printf("hello %s\n", name);
    return tick();
}

int main(int count, char **arguments) {
    const char *job = count > 1 ? arguments[1] : "";
    int answer = 42;
    if (!strcmp(job, "describe")) return describe(arguments + 2); // chosen
    if (!strcmp(job, "tick")) return tick();
    if (!strcmp(job, "imitate")) return imitate();
    if (!strcmp(job, "flood")) return flood(atol(arguments[2]));
    if (!strcmp(job, "fork")) return outlive_child();
    if (!strcmp(job, "orphan")) return leave_child();
    if (!strcmp(job, "breed")) return breed() || (count < 3 && tick());
    if (!strcmp(job, "echo")) return echo();
    if (!strcmp(job, "greet")) return greet();
    if (!strcmp(job, "crash")) return *(volatile int *)NULL; // crash
    return answer;
}
