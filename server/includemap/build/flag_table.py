"""The table of compiler flags: how each is spelt, what it is for, and what it does to preprocessing.

A flag that is not here makes a figure an estimate, and is never passed to a compiler.
"""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    """What an option is for."""

    INPUT = auto()  # a source or an object
    ACTION = auto()  # where the compiler stops
    OUTPUT = auto()
    SIDE_FILE = auto()  # dependency files, dumps, temporary files, compiled modules
    TRACE = auto()
    PROFILE = auto()
    DIAGNOSTIC_FORMAT = auto()
    DEBUG_INFO = auto()
    LINK = auto()
    ASSEMBLER = auto()
    LTO = auto()
    SANITIZER = auto()
    OPTIMIZATION = auto()
    WARNING = auto()

    DEFINE = auto()
    UNDEFINE = auto()
    STANDARD = auto()
    LANGUAGE = auto()
    CHARSET = auto()
    TARGET = auto()
    ARCHITECTURE = auto()  # Apple's -arch

    QUOTE_FOLDER = auto()
    USER_FOLDER = auto()
    SYSTEM_FOLDER = auto()
    LAST_FOLDER = auto()  # searched after the compiler's own
    FRAMEWORK_FOLDER = auto()
    PREFIX = auto()
    PREFIXED_USER_FOLDER = auto()
    PREFIXED_SYSTEM_FOLDER = auto()
    FOLDER_IN_SYSROOT = auto()
    SPLIT = auto()  # the -I folders before it serve only the quoted form
    NO_STANDARD_FOLDERS = auto()
    SYSROOT = auto()
    HEADER_SYSROOT = auto()  # for headers, it overrides SYSROOT
    WINDOWS_SDK = auto()
    GCC_INSTALLATION = auto()
    GPU_INSTALLATION = auto()
    HOST_COMPILER = auto()
    SPECS = auto()
    OVERLAY = auto()

    FORCED = auto()
    MACROS_ONLY = auto()  # a forced include whose code is dropped
    PRECOMPILED_FILE = auto()
    USED_PRECOMPILED = auto()  # the header that ends the precompiled part of a unit
    MADE_PRECOMPILED = auto()
    PRECOMPILED_SETTING = auto()

    OTHER = auto()
    UNKNOWN = auto()

    __hash__ = object.__hash__  # Enum's own is written in Python, and a large database needs millions


SEARCH_FOLDERS = frozenset(
    {Kind.QUOTE_FOLDER, Kind.USER_FOLDER, Kind.SYSTEM_FOLDER, Kind.LAST_FOLDER, Kind.FRAMEWORK_FOLDER}
)
FORCED_FILES = frozenset({Kind.FORCED, Kind.MACROS_ONLY})
PRECOMPILED = frozenset(
    {Kind.PRECOMPILED_FILE, Kind.USED_PRECOMPILED, Kind.MADE_PRECOMPILED, Kind.PRECOMPILED_SETTING}
)


class Effect(Enum):
    """What an option does to preprocessing, and how we learn it."""

    NONE = auto()
    READ = auto()  # includemap interprets it
    # The compiler is asked with it. Such a flag must load no code, start no program and write no file.
    ASK = auto()
    ASK_FOLDER = auto()  # it changes the compiler's own folders; `build.trust` says when it is passed
    UNKNOWN = auto()
    UNKNOWN_SEARCH = auto()  # unknown, and it may change where headers are found

    __hash__ = object.__hash__


class Form(Enum):
    """Where an option's value is. The names are those of Clang's option table."""

    FLAG = auto()  # none, or after `=`
    JOINED = auto()  # the rest of the word
    SEPARATE = auto()  # the next word, or after `=`
    JOINED_OR_SEPARATE = auto()


class Row(NamedTuple):
    """Options of one kind and effect. Each column lists spellings, separated by white space.

    `-fx` and `-mx` also stand for `-fno-x` and `-mno-x`.
    """

    kind: Kind
    effect: Effect
    flag: str = ""
    joined: str = ""
    separate: str = ""
    either: str = ""  # joined or separate


class Entry(NamedTuple):
    """One spelling of a row."""

    name: str
    kind: Kind
    effect: Effect
    form: Form


class Option(NamedTuple):
    """One argument of a command, with its value."""

    kind: Kind
    effect: Effect
    name: str  # as the table spells it
    value: str
    words: tuple[str, ...]  # as written, with `via`
    via: str = ""  # the flag that forwards it to another tool, such as -Xclang or `-Wp,`

    @property
    def text(self) -> str:
        return " ".join(self.words)

    def with_value(self, value: str) -> tuple[str, ...]:
        """The words of this option with another value. For options that take theirs as the next word."""
        return forwarded(self.via, (self.name, value))


def forwarded(via: str, words: tuple[str, ...]) -> tuple[str, ...]:
    """The driver arguments that forward these words through `via`."""
    if not via or via.endswith(":"):
        return tuple(via + word for word in words)
    if via != "-Wp,":
        return tuple(one for word in words for one in (via, word))
    return forwarded("-Xpreprocessor", words) if "," in "".join(words) else (via + ",".join(words),)


class Table:
    """Finds the entry of a word. If two rows have the same spelling, the later one wins."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._entries = {
            name: Entry(name, row.kind, row.effect, form)
            for row in rows
            for form, names in zip(Form, (row.flag, row.joined, row.separate, row.either), strict=True)
            for name in names.split()
        }
        self._joined: dict[str, list[Entry]] = {}  # by their first two characters, longest first
        for name, entry in sorted(self._entries.items(), reverse=True):
            if entry.form in (Form.JOINED, Form.JOINED_OR_SEPARATE):
                self._joined.setdefault(name[:2], []).append(entry)

    def entry(self, word: str) -> Entry | None:
        if (found := self._listed(word)) or not word.startswith(("-fno-", "-mno-")):
            return found
        positive = self._listed(word[:2] + word[5:])
        if not positive or positive.form not in (Form.FLAG, Form.JOINED):
            return None
        return positive._replace(name=word[:5] + positive.name[2:])

    def _listed(self, word: str) -> Entry | None:
        prefixes = (one for one in self._joined.get(word[:2], ()) if word.startswith(one.name))
        return self._entries.get(word) or self._entries.get(word.partition("=")[0]) or next(prefixes, None)


_TARGET_FEATURES = """
    -m16 -m31 -m32 -m64 -mx32 -march -mcpu -mtune -mfpu -mfpmath -mfloat-abi -mabi -mcmodel -mcode-model -mmcu
    -msoft-float -mhard-float -msingle-float -mdouble-float -mbig-endian -mlittle-endian -mbig -mlittle -EB -EL
    -mmacos-version-min -mmacosx-version-min -mios-version-min -miphoneos-version-min -mtvos-version-min
    -mios-simulator-version-min -mwatchos-version-min -mtargetos -mandroid -mbionic -mglibc -mmusl -muclibc
    -municode -mthreads -mms-bitfields -mwindows -mconsole -mdll -mwin32
    -mmmx -m3dnow -m3dnowa -m80387 -mx87 -mssse3 -mfma -mfma4 -mf16c -mxop -maes -mvaes -mpclmul -mvpclmulqdq -msha
    -msha512 -msm3 -msm4 -mgfni -mbmi -mbmi2 -mlzcnt -mpopcnt -mabm -madx -mtbm -mcx16 -mcrc32 -mmovbe -mrdrnd
    -mrdseed -mrdpid -mrtm -mhle -mfxsr -mfsgsbase -mprfchw -mprefetchwt1 -mclflushopt -mclwb -mclzero -mcldemote
    -mwaitpkg -mshstk -msahf -mpku -msgx -mlwp -mmwaitx -mmovdiri -mmovdir64b -menqcmd -mserialize -mtsxldtrk
    -muintr -mptwrite -mpconfig -mwbnoinvd -mhreset -mkl -mwidekl -mevex512 -mapxf -mgeneral-regs-only -mrtd
    -malign-double -m96bit-long-double -m128bit-long-double
    -mthumb -marm -mthumb-interwork -munaligned-access -mstrict-align -mcmse -mfp16-format -mbranch-protection
    -msve-vector-bits -msign-return-address -moutline-atomics -moutline -mapcs -mapcs-frame -msched-prolog -mtp
    -mfdpic -mlong-calls -mword-relocations -mpure-code -mexecute-only -msingle-pic-base -mpic-register
    -mpic-data-is-text-relative -mimplicit-it -mimplicit-float -mcrc -mmovt
    -mrelax -msave-restore -msmall-data-limit -mdiv -mfdiv -mexplicit-relocs -mriscv-attribute -misa-spec
    -mrvv-vector-bits -maltivec -mvsx -mcrypto -mhtm -mmma -mpcrel -mprefixed -mspe -mmultiple -mstring -mfloat128
    -msecure-plt -mtraceback -mprofile-kernel -mpointers-to-nested-functions -mzarch -mvx -mzvector -mbackchain
    -mpacked-stack -mmsa -mdsp -mdspr2 -mabicalls -mlsx -mlasx -mlongcalls -mtext-section-literals
    -mcall-prologues -msimd128 -mrelaxed-simd -matomics -mbulk-memory -msign-ext -mmutable-globals
    -mnontrapping-fptoint -mexception-handling -mmultivalue -mreference-types -mtail-call
"""
_LANGUAGE_FEATURES = """
    -ansi -pthread -undef -stdlib -nostdinc++ -nobuiltininc -nocudainc -nogpuinc --no-default-config
    --driver-mode=gcc --driver-mode=g++ --driver-mode=cl
    -fexceptions -fcxx-exceptions -fnon-call-exceptions -fsjlj-exceptions -fseh-exceptions -fdwarf-exceptions
    -fwasm-exceptions -frtti -frtti-data -fpic -fPIC -fpie -fPIE -fropi -frwpi -fopenmp -fopenmp-simd
    -fopenmp-version -fopenacc -ffast-math -ffinite-math-only -fmath-errno -funsafe-math-optimizations
    -fassociative-math -freciprocal-math -fsigned-zeros -ftrapping-math -frounding-math -fsignaling-nans
    -fhonor-nans -fhonor-infinities -fapprox-func -ffp-contract -ffp-model -ffp-eval-method -ffp-exception-behavior
    -fexcess-precision -fcx-limited-range -fcx-fortran-rules -fsingle-precision-constant -ffixed-point
    -fsigned-char -funsigned-char -fshort-wchar -fshort-enums -fchar8_t -fexec-charset -fwide-exec-charset
    -ffreestanding -fhosted -fbuiltin -finline -fgnu89-inline -fgnu-keywords -fasm -foperator-names -fweak
    -fstack-protector -fstack-protector-all -fstack-protector-strong -fstack-protector-explicit -fcf-protection
    -fhardened -fcoroutines -fcoroutines-ts -fconcepts -fconcepts-ts -fcontracts -fmodules-ts -fgnu-tm
    -fimplicit-constexpr -fsized-deallocation -faligned-new -faligned-allocation -fthreadsafe-statics
    -fnew-inheriting-ctors -fnew-ttp-matching -frelaxed-template-template-args -fexperimental-library -fblocks
    -fobjc-arc -fobjc-weak -fobjc-exceptions -fobjc-runtime -fconstant-cfstrings -fpascal-strings
    -fapplication-extension -fdefine-target-os-macros -fms-extensions -fms-compatibility -fdeclspec
    -fms-compatibility-version -fmsc-version -fms-runtime-lib -fgnuc-version -fabi-version -fclang-abi-compat
    -fasynchronous-unwind-tables -funwind-tables -fdwarf2-cfi-asm -fleading-underscore -fenable-matrix
"""
# These act after preprocessing, and set no macro.
_HARMLESS_FLAGS = """
    -pipe -v -H -P -C -CC -no-canonical-prefixes -fcanonical-system-headers -Qunused-arguments -Qn -Qy
    -integrated-as -no-integrated-as -fintegrated-as -fintegrated-cc1 -nocudalib -nogpulib --ccache-skip
    -enable-trivial-auto-var-init-zero-knowing-it-will-be-removed-from-clang
    -faccess-control -faddrsig -faggressive-loop-optimizations -fallow-store-data-races -fassume-sane-operator-new
    -fauto-inc-dec -fbit-tests -fbracket-depth -fbranch-count-reg -fcaller-saves -fcheck-new -fcode-hoisting
    -fcombine-stack-adjustments -fcommon -fcompare-elim -fcomplete-member-pointers -fconserve-stack
    -fcprop-registers -fcrossjumping -fdata-sections -fdce -fdefault-inline -fdefer-pop -fdelayed-branch
    -fdelayed-template-parsing -fdelete-dead-exceptions -fdelete-null-pointer-checks -fdenormal-fp-math
    -fdirect-access-external-data -fdollars-in-identifiers -fdse -fearly-inlining -felide-constructors
    -femulated-tls -fenforce-eh-specs -fexpensive-optimizations -fext-numeric-literals -fextended-identifiers
    -fextern-tls-init -ffinite-loops -ffloat-store -ffold-simple-inlines -ffor-scope -fforce-addr
    -fforce-emit-vtables -fforward-propagate -ffunction-cse -ffunction-sections -fglobal-isel -fgnu-unique
    -fguess-branch-probability -fhoist-adjacent-loads -fident -fimplement-inlines -fimplicit-inline-templates
    -fimplicit-templates -findirect-inlining -fivopts -fjump-tables -flarge-source-files
    -flax-vector-conversions -flifetime-dse -flimit-function-alignment -flive-patching -flive-range-shrinkage
    -flra-remat -fmin-function-alignment -fnonansi-builtins -fnothrow-opt -fobjc-call-cxx-cdtors
    -fomit-frame-pointer -fpack-struct -fpartial-inlining -fpass-plugin -fpatchable-function-entry
    -fpcc-struct-return -fpeel-loops -fpeephole -fpeephole2 -fpermissive -fplan9-extensions -fplt
    -fpredictive-commoning -fprefetch-loop-arrays -fprintf-return-value -frandom-seed -free -freg-struct-return
    -frename-registers -frerun-cse-after-loop -fsection-anchors -fsemantic-interposition -fsigned-bitfields
    -fslp-vectorize -fstack-check -fstack-clash-protection -fstack-reuse -fstack-size-section -fstdarg-opt
    -fstore-merging -fstrength-reduce -fstrong-eval-order -fsync-libcalls -fthread-jumps -ftls-model
    -ftoplevel-reorder -ftracer -ftrampolines -ftrapv -ftrivial-auto-var-init -funit-at-a-time
    -funsafe-loop-optimizations -funsigned-bitfields -funswitch-loops -fuse-cxa-atexit
    -fuse-init-array -fvariable-expansion-in-unroller -fvect-cost-model -fvectorize -fweb -fwrapv -fwrapv-pointer
    -fzero-call-used-regs -fzero-initialized-in-bss -fzero-init-padding-bits -fabi-compat-version -fanalyzer
    -fno-modules -fno-implicit-modules -fno-implicit-module-maps -fno-cxx-modules -fmodule-name -fmodule-map-file
    -fmodule-map-file-home-is-cwd -fmodules-decluse -fmodules-strict-decluse
    -fautolink -fdiscard-value-names -fembed-bitcode -fembed-bitcode-marker -fparse-all-comments -fpointer-tbaa
    -fpreserve-as-comments -fstruct-path-tbaa -fforce-dwarf-frame -fc++-static-destructors -fobjc-link-runtime
    -maccumulate-outgoing-args -masm -mcld -mdirect-extern-access -mfancy-math-387 -mfp-ret-in-387
    -mfunction-return -mharden-sls -mieee-fp -mincoming-stack-boundary -minline-all-stringops -mmanual-endbr
    -momit-leaf-frame-pointer -mprefer-avx128 -mprefer-vector-width -mpreferred-stack-boundary -mrecip -mred-zone
    -mregparm -mskip-rax-setup -mstack-alignment -mstack-arg-probe -mstackrealign -mtls-dialect
    -mtls-direct-seg-refs -mvzeroupper -mbranches-within-32B-boundaries -mglobal-merge -mrelax-all
    -mincremental-linker-compatible -mconstructor-aliases -fmodule-file -fprebuilt-module-path
    --system-header-prefix --no-system-header-prefix
"""
_HARMLESS_PREFIXES = """
    -falign- -fanalyzer- -fcall-saved- -fcall-used- -fconstexpr- -fcse- -fdevirtualize -fgcse -fgraphite
    -fharden- -fif-conversion -finline- -fipa- -fira- -fisolate- -fkeep- -floop- -fmerge- -fmodulo-sched
    -fmove-loop- -foptimize- -freorder- -fsched -fsel-sched -fselective- -fshrink-wrap -fsplit- -fssa- -fstrict-
    -ftemplate- -ftree- -funique- -funroll- -fvisibility
    -mindirect-branch -mretpoline -mstack-protector-guard -mfix-
"""

GCC_ROWS = (
    Row(Kind.ACTION, Effect.NONE, "-c -S -E -M -MM -fsyntax-only -emit-llvm --compile --precompile"),
    Row(Kind.OUTPUT, Effect.NONE, separate="--output", either="-o"),
    Row(
        Kind.SIDE_FILE,
        Effect.NONE,
        """-MD -MMD -MP -MG -MV --write-dependencies --write-user-dependencies -sys-header-deps -save-temps
        --save-temps -save-stats --save-stats -fstack-usage -fcallgraph-info -fsave-optimization-record
        -ftime-trace-granularity -fmem-report -fproc-stat-report -fmodule-output -fmodule-mapper -fmodule-only
        -fmodules-reduced-bmi""",
        joined="-fdump- -fopt-info -foptimization-record- -fdeps- -ftime-report -fcrash-diagnostics",
        separate="""-dependency-file -serialize-diagnostics --serialize-diagnostics -serialize-diagnostic-file
        -dumpbase -dumpbase-ext -dumpdir -aux-info -index-store-path -index-unit-output-path -gen-cdb-fragment-path""",
        either="-MF -MT -MQ -MJ",
    ),
    Row(Kind.TRACE, Effect.NONE, "-ftime-trace"),
    Row(
        Kind.PROFILE,
        Effect.NONE,
        """--coverage -coverage -p -pg -ftest-coverage -fbranch-probabilities -fauto-profile -fcondition-coverage
        -mfentry -mrecord-mcount -mnop-mcount""",
        joined="-fprofile -fcoverage- -finstrument-function",
    ),
    Row(Kind.PROFILE, Effect.ASK, "-fprofile-generate -fprofile-instr-generate -fcs-profile-generate"),
    Row(
        Kind.DIAGNOSTIC_FORMAT,
        Effect.NONE,
        """-fcolor-diagnostics -fansi-escape-codes -fcaret-diagnostics -fmessage-length -fshow-column -ftabstop
        -fshow-source-location -fshow-overloads -fspell-checking -felide-type -fpretty-templates -fmax-errors
        -ferror-limit -fmacro-backtrace-limit -ftrack-macro-expansion -fconcepts-diagnostics-depth""",
        joined="-fdiagnostics- -Rpass -Rno-pass",
    ),
    Row(
        Kind.DEBUG_INFO,
        Effect.NONE,
        """-ffile-prefix-map -fmacro-prefix-map -ffile-compilation-dir -ffile-reproducible -fverbose-asm
        -fstandalone-debug -flimit-debug-info -fworking-directory -fuse-ctor-homing -debug-info-kind""",
        joined="""-g -fdebug-prefix-map -fdebug-types- -fdebug-info- -fdebug-macro -fdebug-default-version -frecord-
        -fvar-tracking -feliminate-unused-debug- -femit-struct-debug- -femit-class-debug-""",
        separate="-fdebug-compilation-dir",
    ),
    Row(
        Kind.LINK,
        Effect.NONE,
        """-shared -static -static-pie -pie -no-pie -rdynamic -s -r -nostdlib -nostdlib++ -nostartfiles -nolibc
        -nodefaultlibs -dynamiclib -bundle -fuse-ld --ld-path -rtlib --rtlib -unwindlib --unwindlib""",
        joined="-Wl, -static-lib -shared-lib",
        separate="-Xlinker -framework -weak_framework -rpath -install_name -undefined -u -z -e",
        either="-l -L -T",
    ),
    Row(Kind.ASSEMBLER, Effect.NONE, joined="-Wa,", separate="-Xassembler"),
    Row(
        Kind.LTO,
        Effect.NONE,
        """-ffat-lto-objects -fuse-linker-plugin -fwhole-program -fwhole-program-vtables -fsplit-lto-unit
        -fvirtual-function-elimination -funified-lto""",
        joined="-flto",
    ),
    Row(Kind.SANITIZER, Effect.ASK, "-fsanitize -fsanitize-coverage"),
    Row(Kind.SANITIZER, Effect.NONE, "-fasan-shadow-offset", joined="-fsanitize-"),
    Row(Kind.OPTIMIZATION, Effect.ASK, joined="-O"),
    Row(Kind.WARNING, Effect.NONE, "-w -pedantic --pedantic", joined="-W"),
    # These decide __DEPRECATED and Clang's __has_extension.
    Row(Kind.WARNING, Effect.ASK, "-Wdeprecated -Wno-deprecated -pedantic-errors"),
    Row(Kind.DEFINE, Effect.READ, separate="--define-macro --define", either="-D"),
    Row(Kind.UNDEFINE, Effect.READ, separate="--undefine-macro --undefine", either="-U"),
    Row(Kind.STANDARD, Effect.ASK, separate="-std --std"),
    Row(Kind.LANGUAGE, Effect.READ, separate="--language", either="-x"),
    Row(Kind.CHARSET, Effect.READ, "-finput-charset"),
    Row(Kind.TARGET, Effect.ASK, "--target", separate="-target"),
    Row(Kind.ARCHITECTURE, Effect.ASK, separate="-arch"),
    Row(Kind.QUOTE_FOLDER, Effect.READ, either="-iquote"),
    Row(
        Kind.USER_FOLDER,
        Effect.READ,
        separate="--include-directory --include-path --include_path",
        either="-I",
    ),
    Row(Kind.SYSTEM_FOLDER, Effect.READ, separate="--system-include --system_include_dir", either="-isystem"),
    Row(Kind.LAST_FOLDER, Effect.READ, separate="--include-directory-after", either="-idirafter"),
    Row(Kind.FRAMEWORK_FOLDER, Effect.READ, either="-F -iframework"),
    Row(Kind.PREFIX, Effect.READ, separate="--include-prefix", either="-iprefix"),
    Row(
        Kind.PREFIXED_USER_FOLDER,
        Effect.READ,
        separate="--include-with-prefix-before",
        either="-iwithprefixbefore",
    ),
    Row(Kind.FOLDER_IN_SYSROOT, Effect.READ, either="-iwithsysroot"),
    # These are searched, but at a place that depends on the compiler, the target or the language.
    Row(
        Kind.SYSTEM_FOLDER,
        Effect.UNKNOWN,
        separate="-internal-isystem -internal-externc-isystem",
        either="-cxx-isystem -stdlib++-isystem",
    ),
    Row(Kind.LAST_FOLDER, Effect.UNKNOWN, either="-isystem-after"),
    Row(
        Kind.PREFIXED_SYSTEM_FOLDER,
        Effect.UNKNOWN,
        separate="--include-with-prefix --include-with-prefix-after",
        either="-iwithprefix",
    ),
    Row(Kind.SPLIT, Effect.READ, "-I- --include-barrier"),
    Row(Kind.NO_STANDARD_FOLDERS, Effect.ASK, "-nostdinc -nostdlibinc --no-standard-includes"),
    Row(Kind.SYSROOT, Effect.ASK_FOLDER, separate="--sysroot"),
    Row(Kind.HEADER_SYSROOT, Effect.ASK_FOLDER, either="-isysroot"),
    Row(
        Kind.GCC_INSTALLATION,
        Effect.ASK_FOLDER,
        "--gcc-install-dir",
        separate="--gcc-toolchain -gcc-toolchain",
    ),
    Row(Kind.GPU_INSTALLATION, Effect.ASK_FOLDER, "--cuda-path --rocm-path --hip-path"),
    # A specs file can run any program. These come with the compiler, which finds them by name in its own folders.
    Row(
        Kind.SPECS,
        Effect.ASK,
        " ".join(
            f"{lead}specs={name}.specs"
            for lead in ("-", "--")
            for name in ("nano", "nosys", "rdimon", "picolibc")
        ),
    ),
    Row(Kind.SPECS, Effect.UNKNOWN_SEARCH, separate="-specs --specs"),
    Row(Kind.OVERLAY, Effect.UNKNOWN_SEARCH, either="-ivfsoverlay -vfsoverlay --vfsoverlay"),
    Row(Kind.FORCED, Effect.READ, separate="--include --pre-include --preinclude", either="-include"),
    Row(Kind.MACROS_ONLY, Effect.READ, separate="--imacros", either="-imacros"),
    Row(Kind.MADE_PRECOMPILED, Effect.READ, "-emit-pch"),
    Row(Kind.PRECOMPILED_FILE, Effect.READ, separate="-include-pch"),
    Row(
        Kind.PRECOMPILED_SETTING,
        Effect.NONE,
        "-Winvalid-pch -fno-validate-pch -building-pch-with-obj",
        joined="-fpch-",
    ),
    Row(
        Kind.OTHER,
        Effect.ASK,
        _TARGET_FEATURES + _LANGUAGE_FEATURES,
        joined="-msse -mavx -mamx- -mxsave -mlong-double- -mpower -mips -fbuiltin- -ffixed-",
    ),
    Row(
        Kind.OTHER,
        Effect.NONE,
        _HARMLESS_FLAGS,
        joined=_HARMLESS_PREFIXES,
        separate="--param -mllvm -Xanalyzer -ftrapv-handler -meabi",
    ),
    # Listed for the word that they take, or because a spelling above would match them.
    Row(
        Kind.UNKNOWN,
        Effect.UNKNOWN,
        "-fno-dollars-in-identifiers",
        joined="-ObjC -objc -object -openmp -gcc- -gen- -gpu",
        separate="""-wrapper -imultilib -imultiarch -mthread-model -load -plugin -add-plugin -triple -Xcuda-ptxas
        -Xcuda-fatbinary -Xopenmp-target -Xoffload-linker""",
    ),
    Row(
        Kind.UNKNOWN,
        Effect.UNKNOWN_SEARCH,
        "-remap",
        separate="--config --prefix -resource-dir -working-directory -ccc-install-dir",
        either="-B -iframeworkwithsysroot",
    ),
)

NVCC_ROWS = (
    *GCC_ROWS,
    Row(Kind.HOST_COMPILER, Effect.READ, separate="-ccbin --compiler-bindir"),
    Row(Kind.OUTPUT, Effect.NONE, separate="--output-file"),
    Row(Kind.DEBUG_INFO, Effect.NONE, "-lineinfo --generate-line-info"),
    Row(
        Kind.OTHER,
        Effect.NONE,
        "-forward-unknown-to-host-compiler --forward-unknown-to-host-compiler",
        separate="""-arch --gpu-architecture -code --gpu-code -gencode --generate-code -Xptxas --ptxas-options -Xcudafe
        -Xfatbin -Xnvlink -maxrregcount --maxrregcount --threads -cudart --cudart -diag-suppress --diag-suppress""",
    ),
)

ARMCC_ROWS = (*GCC_ROWS, Row(Kind.LAST_FOLDER, Effect.READ, either="-J"))

# Of cl and clang-cl, which take `-` for `/` too.
MSVC_ROWS = (
    Row(Kind.ACTION, Effect.NONE, "/c /E /EP /P /Zs"),
    Row(Kind.OUTPUT, Effect.NONE, joined="/Fo", either="/Fo:"),
    Row(
        Kind.SIDE_FILE,
        Effect.NONE,
        "/FS",
        joined="/Fd /Fa /FA /Fe /Fi /Fm /FR /Fr /showIncludes /doc",
        either="/sourceDependencies /scanDependencies /ifcOutput /reference /ifcSearchDir /ifcMap /stdIfcDir",
    ),
    Row(Kind.DIAGNOSTIC_FORMAT, Effect.NONE, "/nologo /FC /WL", joined="/diagnostics: /errorReport:"),
    Row(Kind.DEBUG_INFO, Effect.NONE, "/Z7 /Zi /ZI /Zo /Zf /JMC /Brepro", joined="/ZH: /pathmap:"),
    Row(Kind.OPTIMIZATION, Effect.ASK, joined="/O"),
    Row(Kind.WARNING, Effect.NONE, "/external:anglebrackets", joined="/W /w /external:W /external:templates"),
    Row(Kind.DEFINE, Effect.READ, either="/D"),
    Row(Kind.UNDEFINE, Effect.READ, either="/U"),
    Row(Kind.STANDARD, Effect.ASK, joined="/std:"),
    Row(Kind.LANGUAGE, Effect.READ, "/TC /TP", either="/Tc /Tp"),
    Row(Kind.CHARSET, Effect.READ, "/utf-8", joined="/source-charset:"),
    Row(Kind.USER_FOLDER, Effect.READ, either="/I"),
    Row(Kind.SYSTEM_FOLDER, Effect.READ, either="/external:I /imsvc"),
    Row(Kind.NO_STANDARD_FOLDERS, Effect.ASK, "/X"),
    Row(Kind.WINDOWS_SDK, Effect.ASK_FOLDER, either="/winsysroot /vctoolsdir /winsdkdir"),
    Row(Kind.OVERLAY, Effect.UNKNOWN_SEARCH, either="/vfsoverlay"),
    Row(Kind.FORCED, Effect.READ, either="/FI"),
    Row(Kind.USED_PRECOMPILED, Effect.READ, joined="/Yu"),
    Row(Kind.MADE_PRECOMPILED, Effect.READ, joined="/Yc"),
    Row(Kind.PRECOMPILED_SETTING, Effect.NONE, joined="/Fp /Yl"),
    Row(
        Kind.OTHER,
        Effect.ASK,
        "/MD /MDd /MT /MTd /LD /LDd /GR /GR- /GX /GX- /J /u /Zl /permissive /permissive- /openmp /openmp- /kernel",
        joined="/arch: /Zc: /fp: /EH /volatile: /openmp:",
        either="/winsdkversion /vctoolsversion",
    ),
    Row(
        Kind.OTHER,
        Effect.NONE,
        """/bigobj /sdl /sdl- /GS /GS- /Gy /Gy- /Gw /Gw- /GF /GF- /GL /GL- /Gm- /Gd /GA /GT /Qspectre /Qpar /hotpatch
        /validate-charset /validate-charset- /analyze- /interface /internalPartition /ifcOnly""",
        joined="/MP /RTC /Zm /Zp /Gs /vm /vd /guard: /favor: /cgthreads /execution-charset:",
    ),
    Row(Kind.UNKNOWN, Effect.UNKNOWN_SEARCH, joined="/external:env", either="/diasdkdir"),
)
