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
section a = 1 {}
section b = 2 {}
layout short {
    directory a, b
    bytes a
}
layout long {
    directory a
    bytes a, a(cold)
}
layout odd { directory a(packed) }
