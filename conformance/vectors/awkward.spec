//! Names and comments that must not break generated code: """ ''' */ /* \N \x \u {0} ??/
//! A line that ends in a backslash \

/// Ends in a quote"
option lambda

/// */ int x = 1; /*
table template of string

/// \
table namespace of string sorted

/// """ + str(1 / 0) + """
record Error {
    /// A backslash and spaces \  
    class: u8
    /// ??/
    def: u8
    type: u8
    self: u8
    int: u8
    list: list[u8] of u8
    bytes: bytes[1]
    str: cstring
    field: list[u8] of None
    errno: u8
    linux: u8
    std: u8
    tie: u8
    new: ref namespace
    rt: u8
}

record None {
    r_size: size u8
    out: u8
    r: u8 if out == 1
    w: string[r_size]
    fn: u8 if lambda
}

record Reader {
    reader: u8
    operator: Vec
}

record Vec {
    len: u8
}

file File {
    magic "\"\\?"
    namespace: list[u8] of cstring
    template: list[u8] of cstring
    version_: u8
    options: u8
    write: Error
    read: Reader
}

file Settings {
    magic "S"
    directory[u8] {
        kind u8
        flags u8
        offset u8
        size u8
        flag while = 0
    }
}

section sections = 1 {
    flag rank = 1
    flags: u8
    continue: u8 if rank
}

layout switch {
    directory sections
}
