# shellcheck shell=sh
# follows_the_log FILE: whether md has printed the log of the melt example of LAMMPS, 8 April 2021.
follows_the_log() {
    awk 'NR == FNR { wanted[$1] = $0; next }
         $1 in wanted && split(wanted[$1], row) == NF { for (n = 2; n <= NF; n++) good += ($n - row[n]) ^ 2 < 1e-12 }
         END { exit good != 24 }' - "$1" <<END && grep -q '^pairs 151788$' "$1"
0 3 -6.7733681 -2.2744931 -3.7033504
50 1.6842865 -4.8082494 -2.2824513 5.5666131
100 1.6712577 -4.7875609 -2.281301 5.6613913
150 1.6444751 -4.7471034 -2.2810074 5.8614211
200 1.6471542 -4.7509053 -2.2807916 5.8805431
250 1.6645597 -4.7774327 -2.2812174 5.7526089
END
}

# has_the_norm NORM FILE: whether mg has printed a norm that the NAS Parallel Benchmarks publish.
has_the_norm() {
    awk -v wanted="$1" '$1 == "norm" { error = $2 / wanted - 1; good = error * error < 1e-16 } END { exit !good }' "$2"
}
