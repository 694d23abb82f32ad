hook md5: digest

table keys of string

file Archive {
    directory[u8] {
        kind u8
        flags u8
        offset u8
        size u8
    }
}

section Keys = 1 {
    flag hashed = 0
    if hashed {
        keys: list[u8] of hash md5 u64
    } else {
        keys: list[u8] of cstring
    }
}

section Uses = 2 {
    uses: list[u8] of ref keys u8
}

layout plain {
    directory Keys, Uses
}
