# Turns a public header into its manual page, or the usage text of a tool into its own: awk -v page=NAME -v section=N -f THIS FILE

function escaped(text, parts, count, n) {
    count = split(text, parts, /\\/)
    text = parts[1]
    for (n = 2; n <= count; n++) text = text "\\e" parts[n]
    gsub(/-/, "\\-", text)
    return text ~ /^[.']/ ? "\\&" text : text
}

function emit(line) { body = body line "\n" }

function emboldened(text) {
    while (sub(/`/, "\001", text) && sub(/`/, "\002", text)) continue
    gsub(/\001/, "\\fB", text)
    gsub(/\002/, "\\fR", text)
    return text
}

# The lines of the last comment, as paragraphs, list items, examples and statuses.
function prose(n, line, example, words) {
    for (n = 1; n <= lines; n++) {
        line = comment[n]
        if (example != (line ~ /^    /) && line != "") emit((example = !example) ? ".RS\n.EX" : ".EE\n.RE\n.PP")
        if (!example) sub(/^ +/, "", line)
        if (line == "") {
            if (n < lines) emit(example ? "" : ".PP")
        } else if (example) {
            emit(escaped(substr(line, 5)))
        } else if (sub(/^@retval +/, "", line)) {
            split(line, words, " ")
            sub(/^[A-Z_]+ +/, "", line)
            emit(".TP\n.B " words[1] "\n" emboldened(escaped(line)))
        } else {
            if (sub(/^- /, "", line)) emit(".IP \\(bu 2")
            emit(emboldened(escaped(line)))
        }
    }
    if (example) emit(".EE\n.RE")
    lines = 0
}

function end_entry() {
    if (code != "") emit(".PP\n.EX\n" code ".EE")
    if (lines && code != "") emit(".RS 4")
    if (lines) prose(); else code = ""
    if (code != "") emit(".RE")
    code = ""
}

function end_comment(n, title) {
    if (comment[1] ~ /^@file/) {
        for (n = 1; n < lines; n++) comment[n] = comment[n + 1]
        lines--
        for (n = 1; n <= lines && summary !~ /[.:]( |$)/; n++) summary = summary (n > 1 ? " " : "") comment[n]
        sub(/[.:]( .*|$)/, "", summary)
        prose()
    } else if (comment[1] ~ /^@/) {
        for (n = 1; n <= lines; n++) gsub(/ *@[{}]/, "", comment[n])
        title = comment[1]
        comment[1] = ""
        if (sub(/^ *@name /, "", title)) emit(".SS " escaped(title))
        if (lines > 1) prose()
        lines = 0
    }
}

section == 1 {
    if (NR == 1) {
        summary = $0
        gsub(/^\/\* *([a-z-]*: )?|\.? *\*\/$/, "", summary)
    }
    if (/usage\[\] =/) inside = 1
    if (inside && match($0, /".*"/)) code = code substr($0, RSTART + 1, RLENGTH - 2)
    if (/";$/) inside = 0
    next
}

!depth && !continued && /^\/\*\*/ { end_entry(); documenting = 1 }
documenting {
    line = $0
    closes = sub(/ *\*\/$/, "", line)
    sub(/^(\/\*\*| \*) ?/, "", line)
    if (line != "" || (lines && !closes)) comment[++lines] = line
    if (closes) { documenting = 0; end_comment() }
    next
}

# The bodies of macros and of inline functions are left out, and so is all that ends in an underscore.
continued { continued = /\\$/; next }
hidden { hidden = !/^}/; next }
/^#define/ {
    continued = /\\$/
    match($0, /^#define [A-Za-z0-9_]+(\([^)]*\))?/)
    line = !continued && $2 !~ /\(/ ? $0 : substr($0, 1, RLENGTH)
    if ($2 ~ /^SELV_[A-Z0-9_]*[A-Z0-9](\(|$)/ && !defined[$2]++) code = code escaped(line) "\n"
    next
}
/^(static inline|SELV_INLINE) .*[a-z0-9]\(.*{$/ {
    line = $0
    sub(/ {$/, ";", line)
    code = code escaped(line) "\n"
    hidden = 1
    next
}
/^(SELV_API .*[a-z]\(|typedef (struct|enum|union|uint)|enum )/ && !/^typedef [a-z]* [a-z_]*_ / { declaring = 1 }
declaring {
    line = $0
    if (sub(/^SELV_API /, "", line)) {
        match(line, /selv_[a-z0-9_]*\(/)
        names = names ", " substr(line, RSTART, RLENGTH - 1)
    } else if (!depth) {
        sub(/^         /, "", line)
    }
    code = code escaped(line) "\n"
    depth += gsub(/[{]/, "", line) - gsub(/[}]/, "", line)
    declaring = depth || !/;( *\/\*.*)?$/
    next
}
/^$/ { end_entry() }

END {
    if (section == 1) {
        count = split(code, rows, /\\n/)
        code = ""
        for (n = 1; n <= count; n++) if (rows[n] != "") code = code escaped(rows[n]) "\n"
    }
    end_entry()
    print ".TH " toupper(page) " " section " \"\" Selvage \"Selvage Manual\"\n.SH NAME"
    print page names " \\- " escaped(summary)
    if (section == 3) print ".SH SYNOPSIS\n.B #include <" header ">"
    printf ".SH %s\n%s", section == 3 ? "DESCRIPTION" : "SYNOPSIS", body
    print ".SH SEE ALSO\n.BR " (page == "selvage" ? "selvage\\-base" : "selvage") " (3)"
}
