record Item {
    length: u8
    a: bytes[length]
    n: count u8
    sized[u8] { b: list[n] of u8 }
    c: bytes[uleb31]
}
