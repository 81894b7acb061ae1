# Prints the program of the README: awk -f THIS README.md
/^```/ { inside = /^```c$/; next }
inside
