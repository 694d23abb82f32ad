record Caller { call: Call }
record Call {
    more: u8
    callee: Caller if more == 1
}
