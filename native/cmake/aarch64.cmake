# Cross-compiles for 64-bit Arm and runs the tests under qemu-user (Debian: g++-aarch64-linux-gnu, qemu-user).
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
# Armv8.2 with NEON, like the Kunpeng 920 of Ascend servers. On qemu's default CPU, OpenBLAS takes its path
# for the matrix extension (SME), and the products come out wrong.
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu)
