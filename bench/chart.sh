#!/bin/sh
# Draws the output of bench/halo --tsv as SVG: each named method's time over that of selvage.
#   bench/halo --tsv | bench/chart.sh source-to-ghosts fused >docs/halo.svg
exec awk -F '\t' -v methods="selvage $*" '
!($1 in seen) { seen[$1]; cases[++count] = $1 }
{ time[$1, $2] = $3 }
END {
    bars = split(methods, method, " ")
    split("#1b6ca8 #d9822b #8a8f98 #5a9e6f", colour, " ")
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"640\" height=\"%d\" font-family=\"sans-serif\" font-size=\"12\">\n", 40 + count * (16 * bars + 12)
    print "<rect width=\"100%\" height=\"100%\" fill=\"white\"/>"
    print "<text x=\"10\" y=\"20\" font-weight=\"bold\">Time of a halo update, with Selvage as 1</text>"
    for (c = 1; c <= count; c++) {
        y = 34 + (c - 1) * (16 * bars + 12)
        printf "<text x=\"10\" y=\"%d\">%s</text>\n", y + 11, cases[c]
        for (m = 1; m <= bars; m++) {
            width = 160 * time[cases[c], method[m]] / time[cases[c], "selvage"]
            printf "<rect x=\"70\" y=\"%d\" width=\"%d\" height=\"14\" fill=\"%s\"/>", y, width, colour[m]
            printf "<text x=\"%d\" y=\"%d\">%s</text>\n", 76 + width, y + 11, method[m]
            y += 16
        }
    }
    print "</svg>"
}'
