// An MPI job. Its argument makes one rank misbehave. Tests find lines by the words in their comments.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int count, char **arguments) {
    const char *job = count > 1 ? arguments[1] : "";
    int rank, total = 0, *nowhere = NULL;
    alarm(300);
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int mine = 10 * (rank + 1); // ranked
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 3 && !strcmp(job, "crash")) mine = *nowhere; // crash
    if (rank == 3 && !strcmp(job, "quit")) exit(5);
    if (rank == 3 && !strcmp(job, "hang")) {
        printf("hanging\n");
        fflush(stdout);
        for (;;) sleep(1); // hang
    }
    MPI_Allreduce(&mine, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // reduce
    printf("rank %d has %d, %s\n", rank, total, getenv("WORD") ? getenv("WORD") : "no word"); // reduced
    MPI_Finalize();
    if (rank == 3)
        return 0; // last
    return 0;
}
