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
section big = 256 { flag wide = 8 }
layout plain { directory big }
record Item {
    seal: u8 = 300
    month: u8 in 1..256
    kind: u8
    a: u8 if kind == 256
    align 0
}
