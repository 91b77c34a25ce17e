# Prints a header with the project's headers that it includes in place, each once.
function emit(line,    quoted, path) {
    if (line ~ /^#include "/) {
        split(line, quoted, "\"")
        path = quoted[2]
        if (!seen[path]++)
            while ((getline line < path) > 0)
                emit(line)
    } else if (line !~ /^#include </ || !seen[line]++) {
        print line
    }
}

{ emit($0) }
