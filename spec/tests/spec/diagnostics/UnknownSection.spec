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
section names = 1 {}
layout plain { directory name }
