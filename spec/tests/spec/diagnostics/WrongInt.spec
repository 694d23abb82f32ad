hook md5: digest
hook tree: order
table a of string
table b of string
file Names {
    magic uleb32 = 7 either order
    n: count uleb32
    a: list[n] of hash md5 u32
    b: list[end] of hash md5 u64be ordered by tree
}
