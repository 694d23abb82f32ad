table names of string
record Call { callee: ref names }
file Calls {
    calls: list[u8] of Call
    names: list[u8] of cstring
}
