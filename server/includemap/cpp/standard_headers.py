"""The headers that belong to the language or the platform."""

import re

# C++98 to C++26
_CXX = """
algorithm any array atomic barrier bit bitset cassert ccomplex cctype cerrno cfenv cfloat charconv chrono
cinttypes ciso646 climits clocale cmath codecvt compare complex concepts condition_variable contracts
coroutine csetjmp csignal cstdalign cstdarg cstdbool cstddef cstdint cstdio cstdlib cstring ctgmath ctime
cuchar cwchar cwctype debugging deque exception execution expected filesystem flat_map flat_set format
forward_list fstream functional future generator hazard_pointer hive initializer_list inplace_vector
iomanip ios iosfwd iostream istream iterator latch limits linalg list locale map mdspan memory
memory_resource meta mutex new numbers numeric optional ostream print queue random ranges ratio rcu regex
scoped_allocator semaphore set shared_mutex simd source_location span spanstream sstream stack stacktrace
stdexcept stdfloat stop_token streambuf string string_view strstream syncstream system_error
text_encoding thread tuple type_traits typeindex typeinfo unordered_map unordered_set utility valarray
variant vector version
"""
# C89 to C23, without .h
_C = """
assert complex ctype errno fenv float inttypes iso646 limits locale math setjmp signal stdalign stdarg
stdatomic stdbit stdbool stdckdint stddef stdint stdio stdlib stdnoreturn string tgmath threads time
uchar wchar wctype
"""
# POSIX, without .h
_POSIX = """
aio arpa/inet cpio devctl dirent dlfcn endian fcntl fmtmsg fnmatch ftw glob grp iconv langinfo libgen
libintl monetary mqueue ndbm net/if netdb netinet/in netinet/tcp nl_types poll pthread pwd regex sched
search semaphore spawn strings stropts sys/ipc sys/mman sys/msg sys/resource sys/select sys/sem sys/shm
sys/socket sys/stat sys/statvfs sys/time sys/times sys/types sys/uio sys/un sys/utsname sys/wait syslog
tar termios trace ulimit unistd utime utmpx wordexp
"""
# Usually installed with a system or a compiler, though a project may carry its own; without .h
_PLATFORM = """
Python alloca altivec arm_neon byteswap bzlib conio cpuid crtdbg crypt cuda cuda_runtime curses cxxabi
direct dirent dwarf elf emmintrin err error execinfo expat features gelf getopt glib gmp ifaddrs
immintrin intrin io jni jpeglib libelf link lzma malloc math memory mntent mpi ncurses numa omp paths
pcap png process pty resolv sqlite3 syscall sysexits tchar ucontext unwind util utmp values windows
winsock winsock2 ws2tcpip x86intrin xmmintrin zlib zstd
"""
# The C library's, beyond POSIX. A project's file of such a name is a stand-in for one of its parts; without .h
_LIBC = """
sys/auxv sys/cdefs sys/endian sys/epoll sys/errno sys/event sys/eventfd sys/fcntl sys/file sys/inotify
sys/ioctl sys/mount sys/param sys/poll sys/prctl sys/ptrace sys/random sys/signal sys/statfs sys/syscall
sys/sysctl sys/sysinfo sys/sysmacros sys/timeb sys/timerfd sys/unistd sys/vfs sys/xattr
"""
# What GCC and Clang keep in folders of their own, and the folders in which systems keep theirs.
_OF_A_COMPILER = re.compile(
    r"(?:\w*intrin|arm_(?:acle|sve|mve|fp16|bf16|cmse)|riscv_vector|wasm_simd128|mm_malloc|mm3dnow|quadmath\w*"
    r"|openacc|omp-tools|gcov|stdfix|stdint-gcc|syslimits|varargs|cet|(?:sanitizer|fuzzer|xray)/\w+)\.h"
)
SYSTEM_FOLDERS = ("sys/", "bits/", "gnu/", "arpa/", "netinet/", "machine/")

LIBC = frozenset(f"{name}.h" for name in _LIBC.split())
STANDARD = frozenset(_CXX.split()) | {f"{name}.h" for name in (_C + _POSIX).split()}
PLATFORM = frozenset(f"{name}.h" for name in _PLATFORM.split()) - STANDARD
# Each inclusion of these redefines `assert` by the current NDEBUG.
REPEATABLE = frozenset({"assert.h", "cassert"})


def is_of_the_system(spelling: str) -> bool:
    """Whether a compiler is likely to have the header, if the project has none of the name."""
    return (
        spelling in STANDARD
        or spelling in PLATFORM
        or spelling in LIBC
        or bool(_OF_A_COMPILER.fullmatch(spelling))
    )


def is_iso(name: str) -> bool:
    """Whether every C or C++ compiler has a header of this name."""
    return name in STANDARD and ("." not in name or f"c{name.removesuffix('.h')}" in STANDARD)
