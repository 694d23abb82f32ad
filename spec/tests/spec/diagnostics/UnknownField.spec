record Item {
    kind: u8
    a: u8 if knd == 1
    b: u8 if later == 1
    later: u8
}
