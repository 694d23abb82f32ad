file Archive {
    magic "A"
    directory[u8] {
        kind u8
        flags u8
        offset u32
        size u32
        flag packed = 0
        flag cold = 1 groups
    }
}
table names of string
section names = 1 { names: list[u8] of cstring }
section calls = 2 { callee: ref names }
layout backwards { directory calls, names }
layout nameless { directory calls }
