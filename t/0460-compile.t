#!/bin/sh
# shellcheck source=t/support/tap.sh
. "${srcdir:-.}/t/support/tap.sh"

for backend in $backends; do
    program "$backend" 3 t/compile "$scratch/$backend"
done

embed() {
    tools/selvage-embed -I"$top_srcdir/include" "$@" >"$output" 2>&1
}

# The file has a byte-order mark, CRLF and a trigraph, and its two headers share a name.
mkdir -p "$scratch/a b" "$scratch/other"
printf '#define FIRST 40 /* ??/ "\\" \303\251 */' >"$scratch/a b/part.h"
printf '#define SECOND EXTRA\n' >"$scratch/other/part.h"
printf '\357\273\277# include "part.h" // near\r\n#include <part.h>\r\n#include <selvage.h>\r\n%s\r\n' \
    'SELV_TASK(set, SELV_SUM(int, n)) { *n += FIRST + SECOND; }' >"$scratch/a b/kernels.c"
cat >"$scratch/main.c" <<'END'
#include <selvage.h>
SELV_DECLARE_TASK(set, SELV_SUM(int, n));
int main(void) {
    selv_context *context = NULL;
    int n = 0;
    if (selv_context_create(NULL, &context) || set(selv_context_stream(context), &n)) puts(selv_error_message());
    printf("result %d\n", n);
    return selv_context_destroy(context);
}
END
# shellcheck disable=SC2086 # CC may have options
embed -I "$scratch/other" -DEXTRA=2 -MF "$scratch/rule" -o "$scratch/embedded.c" "$scratch/a b/kernels.c" &&
    ./libtool --tag=CC --mode=link $CC -no-install -std=c11 -Wall -Werror -I"$top_srcdir/include" -I"$scratch/other" \
        "$scratch/embedded.c" "$scratch/main.c" libselvage.la $LINK_FLAGS -o "$scratch/program" >"$output" 2>&1
result $? "a program is built from an embedded file with the C compiler alone"
grep -qF 'a\ b/part.h' "$scratch/rule" && grep -qF other/part.h "$scratch/rule" && grep -qF selvage/view.h "$scratch/rule"
result $? "the rule for make names all that was included"
cp "$scratch/embedded.c" "$scratch/first.c"
for option in -MF --dependency-file=; do
    embed --include-directory="$scratch/other" --define-macro=EXTRA=2 "$option$scratch/again" --output="$scratch/embedded.c" \
        "$scratch/a b/kernels.c" && cmp "$scratch/embedded.c" "$scratch/first.c" && cmp "$scratch/rule" "$scratch/again" && rm "$scratch/again"
    result $? "the long options and ${option}FILE give the same files"
done
touch -d '1 minute ago' "$scratch/first.c"
$CC -fsyntax-only -I"$top_srcdir/include" -I"$scratch/other" "$scratch/first.c" >"$output" 2>&1
grep -q 'run selvage-embed again' "$output"
result $? "the compiler warns of an output that is older than its source"
rm -r "$scratch/other"
for backend in $backends; do
    [ "$backend" != worker ] || continue
    launch "$backend" 0 "$scratch/program" && grep -q '^result 42$' "$output"
    result $? "$backend: it runs, with its headers gone"
done

cp "$scratch/embedded.c" "$scratch/kept.c"
printf 'a\000b' >"$scratch/binary.c"
for input in missing.c binary.c "a b" embedded.c; do
    ! embed -o "$scratch/embedded.c" "$scratch/$input" && grep -q "^selvage-embed: .*$input: " "$output" &&
        cmp -s "$scratch/embedded.c" "$scratch/kept.c"
    result $? "the input $input is refused, and the earlier output stays"
done
! embed -o && grep -q '^usage' "$output"
result $? "an option without its value is refused"
finish
