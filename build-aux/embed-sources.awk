# Writes the files that it is given as the C table selvi_own_sources, under the names that include them.
BEGIN {
    print "#include <selvage/kernel.h>\n\n#pragma GCC diagnostic ignored \"-Woverlength-strings\""
    print "extern const selv_file_ selvi_own_sources[];\nconst selv_file_ selvi_own_sources[] = {"
}
FNR == 1 {
    name = FILENAME
    if (!sub(/.*include\/selvage/, "selvage", name) || name ~ /kernels\/[^\/]*$/) sub(/.*\//, "", name)
    printf "%s{\"%s\",\n", NR == 1 ? "" : "},\n", name
}
{
    gsub(/\\/, "&&")
    gsub(/["?]/, "\\\\&")
    print "\"" $0 "\\n\""
}
END { print "},\n{NULL, NULL}};" }
