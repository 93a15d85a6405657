"""The headers that belong to the language or the platform, and the one that declares each name in `std`."""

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

#
# Only names that a library may declare in a file which several of its headers share are listed.
# For any other, the library's own files tell. `new` and `typeid` stand for the syntax that needs their headers.
_NAMES = {
    "algorithm": """adjacent_find all_of any_of binary_search clamp copy copy_backward copy_if copy_n count
        count_if equal equal_range fill fill_n find find_end find_first_of find_if find_if_not for_each
        for_each_n generate generate_n includes inplace_merge is_heap is_permutation is_sorted iter_swap
        lexicographical_compare lower_bound make_heap max max_element merge min min_element minmax
        minmax_element mismatch move_backward next_permutation none_of nth_element partial_sort partition
        partition_point pop_heap prev_permutation push_heap remove_copy remove_copy_if remove_if replace
        replace_if reverse reverse_copy rotate sample search set_difference set_intersection set_union shuffle
        sort sort_heap stable_partition stable_sort swap_ranges transform unique unique_copy upper_bound""",
    "array": "array to_array",
    "atomic": """atomic atomic_bool atomic_flag atomic_int atomic_thread_fence memory_order
        memory_order_acq_rel memory_order_acquire memory_order_relaxed memory_order_release
        memory_order_seq_cst""",
    "chrono": "chrono chrono_literals",
    "compare": "partial_ordering strong_ordering weak_ordering",
    "complex": "complex",
    "condition_variable": "condition_variable condition_variable_any cv_status",
    "coroutine": "coroutine_handle coroutine_traits suspend_always suspend_never",
    "cstddef": "byte max_align_t nullptr_t ptrdiff_t size_t",
    "deque": "deque",
    "exception": "current_exception exception exception_ptr make_exception_ptr rethrow_exception terminate",
    "filesystem": "filesystem",
    "forward_list": "forward_list",
    "fstream": "basic_filebuf basic_fstream basic_ifstream basic_ofstream filebuf fstream ifstream ofstream",
    "functional": """bind cref equal_to function greater greater_equal hash invoke less less_equal mem_fn minus
        multiplies not_equal_to not_fn placeholders plus ref reference_wrapper""",
    "initializer_list": "initializer_list",
    "iomanip": "get_time put_time quoted setfill setprecision setw",
    "ios": """basic_ios boolalpha dec fixed hex ios ios_base left noskipws oct right scientific showpoint
        streamoff streamsize uppercase""",
    "istream": "basic_iostream basic_istream iostream istream wistream ws",
    "iterator": """advance back_insert_iterator back_inserter begin bidirectional_iterator_tag cbegin cend
        distance end forward_iterator_tag front_inserter input_iterator_tag inserter istream_iterator
        istreambuf_iterator iterator iterator_traits make_move_iterator next ostream_iterator
        ostreambuf_iterator output_iterator_tag prev random_access_iterator_tag rbegin rend reverse_iterator""",
    "limits": "numeric_limits",
    "list": "list",
    "locale": "ctype locale numpunct use_facet wstring_convert",
    "map": "map multimap",
    "memory": """addressof align allocate_shared allocator allocator_traits const_pointer_cast default_delete
        destroy_at dynamic_pointer_cast enable_shared_from_this make_shared make_unique pointer_traits
        shared_ptr static_pointer_cast uninitialized_copy uninitialized_fill unique_ptr weak_ptr""",
    "mutex": "adopt_lock call_once defer_lock lock_guard mutex once_flag recursive_mutex scoped_lock unique_lock",
    "new": "bad_alloc launder new nothrow",
    "numeric": "accumulate adjacent_difference gcd inner_product iota lcm partial_sum reduce",
    "optional": "make_optional nullopt optional",
    "ostream": "basic_ostream endl ends flush ostream wostream",
    "queue": "priority_queue queue",
    "random": """bernoulli_distribution default_random_engine mt19937 mt19937_64 normal_distribution random_device
        uniform_int_distribution uniform_real_distribution""",
    "ranges": "views",
    "ratio": "micro milli nano ratio",
    "regex": "regex regex_match regex_replace regex_search smatch",
    "set": "multiset set",
    "span": "span",
    "sstream": """basic_istringstream basic_ostringstream basic_stringbuf basic_stringstream istringstream
        ostringstream stringbuf stringstream wostringstream wstringstream""",
    "stack": "stack",
    "stdexcept": """domain_error invalid_argument length_error logic_error out_of_range overflow_error range_error
        runtime_error""",
    "streambuf": "basic_streambuf streambuf",
    "string": """basic_string char_traits getline stod stof stoi stol stoll stoul stoull string string_literals
        to_string u16string u32string wstring""",
    "string_view": "basic_string_view string_view string_view_literals wstring_view",
    "system_error": "errc error_category error_code generic_category system_category system_error",
    "thread": "jthread this_thread thread",
    "tuple": "apply forward_as_tuple ignore make_tuple tie tuple",
    "typeinfo": "bad_cast type_info typeid",
    "unordered_map": "unordered_map unordered_multimap",
    "unordered_set": "unordered_multiset unordered_set",
    "utility": """as_const declval exchange forward in_place index_sequence integer_sequence make_index_sequence
        make_pair move pair piecewise_construct swap""",
    "variant": "holds_alternative monostate variant visit",
    "vector": "vector",
}

STANDARD_HEADER_OF = {name: header for header, names in _NAMES.items() for name in names.split()}
# The headers whose classes derive from those of another, and so cannot do without it.
_BEYOND_ISTREAM = ("fstream", "iostream", "sstream")
IMPLIED_BY = {
    "istream": _BEYOND_ISTREAM,
    "ostream": ("istream", *_BEYOND_ISTREAM),
    "ios": ("istream", "ostream", *_BEYOND_ISTREAM),
    "streambuf": _BEYOND_ISTREAM,
}
# Those that <iosfwd> declares.
STREAM_NAMES = frozenset(
    name
    for name, header in STANDARD_HEADER_OF.items()
    if header in ("fstream", "ios", "istream", "ostream", "sstream", "streambuf")
    and name.endswith(("stream", "buf", "ios"))
)


def is_of_the_system(spelling: str) -> bool:
    """Whether a compiler is likely to have the header, if the project has none of the name."""
    return (
        spelling in STANDARD
        or spelling in PLATFORM
        or spelling in LIBC
        or bool(_OF_A_COMPILER.fullmatch(spelling))
    )
