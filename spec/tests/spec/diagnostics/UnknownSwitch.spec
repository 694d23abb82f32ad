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
option verbose
section head = 1 { flag wide = 4 }
layout plain { directory head }
record Item {
    a: u8 if verbos
    b: u8 if wide
    c: u8 if head.wid
    d: u8 if a
}
