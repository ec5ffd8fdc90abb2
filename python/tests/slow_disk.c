/* Preloaded: fdatasync takes 50 ms, waits while a file named "stall" exists, and says "synced". */
#include <sys/syscall.h>
#include <unistd.h>

int fdatasync(int file) {
    do {
        usleep(50000);
    } while (access("stall", F_OK) == 0);
    int result = syscall(SYS_fdatasync, file);
    return write(2, "synced\n", 7) == 7 ? result : -1;
}
