versions {
    1
    1
}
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
section a = 1 { flag wide = 0 }
section b = 1 {}
layout plain { directory a, b }
record Item {
    blocks[u8] tag u8 size u8 {
        one = 1 { a: u8 }
        two = 1 { b: u8 }
    }
}
