versions {
    1
    2
}

hook md5: digest

table names of string sorted since 2
table tags of string
table paths of Path sorted

record Path {
    steps: list[u8] of ref names u8
}

record Call {
    callee: ref names u8
}

record Use {
    blocks[u8] tag u8 size u8 {
        first = 1 { named: ref tags u8 }
    }
}

file Calls {
    magic "C"
    version u8
    names: list[u8] of cstring
    paths: list[u8] of Path
    favorites: list[u8] of ref paths u8
    sized[u8] { calls: stream of Call }
    index[u8] of calls by callee sorted {
        key u8
        offset u8
    }
}

file Hashed {
    magic "H"
    names: list[u8] of hash md5 uleb64
    paths: list[u8] of Path
}

file Tagged {
    magic "T"
    tags: list[u8] of cstring
    uses: list[end] of Use
}
