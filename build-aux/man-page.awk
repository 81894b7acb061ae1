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

# The heading of a run of @param, @return, @retval or @see lines.
function heading(tag) {
    if (tag != last_tag) emit(".PP\n.B " headings[tag])
    last_tag = tag
}

# The lines of the last comment, as paragraphs, list items, examples and tagged entries.
function prose(n, line, example, words) {
    last_tag = ""
    for (n = 1; n <= lines; n++) {
        line = comment[n]
        if (!example) sub(/^ +/, "", line)
        split(line, words, " ")
        if (line == "@code" || line == "@endcode") {
            emit((example = line == "@code") ? ".RS 4\n.EX" : ".EE\n.RE")
        } else if (example) {
            emit(escaped(line))
        } else if (line == "") {
            if (n < lines) emit(".PP")
        } else if (sub(/^@(param|retval) +[^ ]+ +/, "", line)) {
            heading(words[1])
            emit(".TP\n.B " escaped(words[2]) "\n" emboldened(escaped(line)))
        } else {
            if (sub(/^@(return|see) +/, "", line)) heading(words[1])
            else if (sub(/^- /, "", line)) emit(".IP \\(bu 2")
            emit(emboldened(escaped(line)))
        }
    }
    lines = 0
}

# The names that a line of a struct or an enum declares, with commas between them.
function declared(line, parts, count, n, list) {
    if (match(line, /\(\*[a-z_]+\)/)) return substr(line, RSTART + 2, RLENGTH - 3)
    gsub(/\[[^]]*\]| = .*|[,;]$/, "", line)
    count = split(line, parts, /, /)
    for (n = 1; n <= count; n++) {
        sub(/.*[ *]/, "", parts[n])
        list = list (n > 1 ? ", " : "") parts[n]
    }
    return list
}

# A declaration, its comment, and the comments of its members.
function end_entry(indented) {
    if (code != "") emit(".PP\n.EX\n" code ".EE")
    indented = code != "" && (lines || members != "")
    if (indented) emit(".RS 4")
    prose()
    body = body members
    if (indented) emit(".RE")
    code = members = ""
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

BEGIN {
    headings["@param"] = "Parameters:"
    headings["@return"] = "Returns:"
    headings["@retval"] = "Errors:"
    headings["@see"] = "See also:"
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

# A member's comment stands above it or after it. Either kind is taken out of the code, and listed below it.
depth && /^ +\/\*\* ?/ { describing = 1 }
describing {
    line = $0
    describing = !sub(/ *\*\/$/, "", line)
    sub(/^ *(\/\*\*|\*) ?/, "", line)
    if (line != "") description = description emboldened(escaped(line)) "\n"
    next
}
depth && match($0, / *\/\*\*< /) {
    description = emboldened(escaped(substr($0, RSTART + RLENGTH, length($0) - RSTART - RLENGTH - 2))) "\n"
    $0 = substr($0, 1, RSTART - 1)
}
description != "" {
    members = members ".TP\n.B " declared($0) "\n" description
    description = ""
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
/^(SELV_API .*[a-z]\(|typedef (struct|enum|union|uint|hip|SELV_GPU)|enum )/ && !/^typedef [a-z]* [a-z_]*_ |^enum .*_[ ,]/ {
    declaring = 1
}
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
    print ".nh\n.ad l" # a hyphen would seem to be part of a name
    if (section == 3) print ".SH SYNOPSIS\n.B #include <" header ">"
    printf ".SH %s\n%s", section == 3 ? "DESCRIPTION" : "SYNOPSIS", body
    print ".SH SEE ALSO\n.BR " (page == "selvage" ? "selvage\\-base" : "selvage") " (3)"
}
