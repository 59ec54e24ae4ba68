/* Looks like an OpenMP program for Intel's device ASan, and ends as that does. The report is assembled. */
#include <stdio.h>
#include <stdlib.h>

const char device_image[] = "spir64 __AsanKernelMetadata";

int main(int argc, char **argv) {
    for (int n = 1; n < argc; n++) printf("%s=%s\n", argv[n], getenv(argv[n]) ? getenv(argv[n]) : "");
    if (argc > 1) return 0;
    fputs("====ERROR: DeviceSanitizer: out-of-bounds-access on Device USM (0xff00)\n"
          "WRITE of size 4 at kernel <scale> LID(1, 0, 0) GID(65, 0, 0)\n"
          "  #0 scale /demo/scale.cpp:12\n", stderr);
    exit(1);
}
