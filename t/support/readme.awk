# Writes the C blocks of the README to files: awk -v folder=FOLDER -f THIS README.md
# Each block starts with a comment that names its file.
/^```/ { inside = /^```c$/; file = ""; next }
inside && !file { file = folder "/" $2 }
inside { print >file }
