#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

set -- "$top_srcdir"/include/selvage.h "$top_srcdir"/include/selvage/*.h "$top_srcdir"/include/selvage/*.hpp

# Each example becomes the file HEADER-LINE.c. Paragraphs that start a definition stay outside the function that holds the others.
awk -v folder="$scratch" '
/^ *\* @code$/ {
    name = FILENAME; sub(/.*\//, "", name)
    file = folder "/" name "-" FNR ".c"; outside = inside = ""; fresh = 1
    next
}
/^ *\* @endcode$/ {
    if (outside ~ /SELV_RECORD/) print "#define OWN_RECORDS" >file
    print "#include \"headers.h\"\n" outside "void fragment(void) {\n" inside "}" >file
    close(file); file = ""
}
file {
    sub(/^ *\* ?/, "")
    if (fresh) defining = /^(typedef|SELV_INLINE|SELV_KERNEL|SELV_TEAM_KERNEL|SELV_DECLARE|SELV_GPU_KERNEL)/
    fresh = $0 == ""
    if (defining) outside = outside $0 "\n"; else inside = inside $0 "\n"
}' "$@"

flags="-c -o $scratch/example.o -I$top_srcdir/include -I$top_srcdir/t/fixtures"
gpu_compiler=$(sed -n 's/^GPUCC = //p; s/^GPUCC_FLAGS = //p' Makefile)

# compiles LANGUAGE COMMAND...: the example in $file.
compiles() {
    language=$1
    shift
    # shellcheck disable=SC2086 # a list of options
    "$@" $flags "$file" >"$output" 2>&1
    result $? "$example compiles $language"
}

# shellcheck disable=SC2086 # the compiler is a command with options
compiles_as_cxx() {
    if [ -x t/cxx ]; then
        compiles "as C++" $CXX -x c++ -std=c++17 -Wall -Werror
    else
        skip "$example compiles as C++" "the build has no C++ compiler"
    fi
}

examples=0 hand_written=0
# shellcheck disable=SC2086 # the compilers are commands with options
for file in "$scratch"/*.c; do
    name=$(basename "$file" .c)
    example="the example at line ${name##*-} of ${name%-*}"
    examples=$((examples + 1))
    case $name in
    *.hpp-*) compiles_as_cxx ;;
    *) compiles "as C" $CC -std=c11 -Wall -Werror $MPI_CPPFLAGS ;;
    esac
    grep -q SELV_GPU_KERNEL "$file" || continue
    hand_written=$((hand_written + 1))
    if [ "$GPU_BACKEND" = no ]; then compiles_as_cxx; else compiles "for $GPU_BACKEND" $gpu_compiler; fi
done

marked=$(cat "$@" | grep -c '@code')
echo "$examples examples were found, of $marked that are marked; $hand_written have hand-written kernels" >"$output"
[ $examples -ge 25 ] && [ $examples -eq "$marked" ] && [ $hand_written -ge 2 ]
result $? "the examples are found"

# A macro that is defined in several branches of an #if needs its comment only at the first.
awk '
/^(SELV_API|SELV_INLINE|static inline) [^(]*[a-z0-9]\(/ || (/^#define SELV_[A-Z0-9_]*[A-Z0-9]([ (]|$)/ && !seen[$2]++) {
    if (!commented) print FILENAME ":" FNR ": " $0
}
!/^#if/ { commented = /^\/\*\* [^@].*\*\/$|^ \*\/$/ }' "$@" >"$output"
[ ! -s "$output" ]
result $? "every public function and macro has a comment of its own"

pages=./man
[ -f man/selvage.3 ] || pages=$top_srcdir/man
grep -E '@[a-z{}]|/\*\*' "$pages"/*.3 >"$output"
[ $? -eq 1 ] && grep -A1 -x '\.EX' "$pages/selvage-gpu.3" | grep -q '^typedef SELV_FIXED_VIEW'
result $? "the man pages show examples as code, and no markup of the comments"
finish
